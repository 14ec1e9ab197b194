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
        let is_path = |&symbol: &Symbol| catalog.class(symbol) == Class::Path;
        let named: Vec<_> = catalog.symbols().filter(is_path).collect();
        let mut firsts = FxHashMap::default();
        firsts.reserve(named.len());
        let mut spellings = Self::default();
        for symbol in named {
            let first = *firsts.entry(paths.key(catalog.text(symbol))).or_insert(symbol);
            if first != symbol {
                let slot = *spellings.slots.entry(first).or_insert_with(|| {
                    spellings.files.push(vec![first]);
                    spellings.files.len() - 1
                });
                spellings.files[slot].push(symbol);
                spellings.slots.insert(symbol, slot);
            }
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
