//! Which of a session's paths are spellings of one file.

use rustc_hash::FxHashMap;

use super::{Index, Symbol};
use crate::identifier::Class;

/// The files that a session spells in several ways.
#[derive(Default)]
pub(super) struct Spellings {
    /// Each file's symbols, in the order of first mention.
    files: Vec<Vec<Symbol>>,
    slots: FxHashMap<Symbol, usize>,
}

impl Spellings {
    fn new(index: &Index<'_>) -> Self {
        let Index { catalog, paths, .. } = index;
        let named = catalog.symbols().filter(|&symbol| catalog.class(symbol) == Class::Path);
        let mut keyed: Vec<_> = named.map(|own| (paths.key(catalog.text(own)), own)).collect();
        keyed.sort_unstable();
        let mut spellings = Self::default();
        for file in keyed.chunk_by(|a, b| a.0 == b.0).filter(|file| file.len() > 1) {
            let symbols: Vec<_> = file.iter().map(|&(_, symbol)| symbol).collect();
            spellings.slots.extend(symbols.iter().map(|&symbol| (symbol, spellings.files.len())));
            spellings.files.push(symbols);
        }
        spellings
    }
}

impl Index<'_> {
    /// The identifier in each way that the session spells it. Only a path has more than one.
    pub fn spellings(&self, symbol: Symbol) -> impl Iterator<Item = Symbol> {
        let Spellings { files, slots } = self.spellings.get_or_init(|| Spellings::new(self));
        let several = slots.get(&symbol).map(|&slot| &files[slot]);
        several.into_iter().flatten().copied().chain(several.is_none().then_some(symbol))
    }

    /// The one symbol that stands for all spellings of an identifier.
    pub fn file(&self, symbol: Symbol) -> Symbol {
        self.spellings(symbol).next().unwrap_or(symbol)
    }
}
