//! Runs the extractor over a session's entries.

use compaudit_parsers::{Action, Entry, Session};
use rustc_hash::FxHashSet;

use super::catalog::{Catalog, Symbol};
use crate::Extractor;
use crate::identifier::credential::{Labelled, Secrets};
use crate::identifier::{Class, Names, Standing, scan};

/// An entry's first mention of an identifier.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Noted {
    pub symbol: Symbol,
    /// The offset in bytes, times two, plus one if the mention counts.
    packed: u32,
}

impl Noted {
    fn new(symbol: Symbol, offset: usize, counted: bool) -> Self {
        Self {
            symbol,
            packed: (offset.min(u32::MAX as usize / 2) as u32) << 1 | u32::from(counted),
        }
    }

    pub fn offset(self) -> usize {
        (self.packed >> 1) as usize
    }

    /// Whether it is an identifier in its own right, and not only present inside another.
    pub fn is_counted(self) -> bool {
        self.packed & 1 == 1
    }
}

/// The identifiers in consecutive entries.
#[derive(Default)]
pub(super) struct Extraction {
    pub catalog: Catalog,
    pub secrets: Secrets,
    pub noted: Vec<Noted>,
    /// Where each entry's mentions end in `noted`.
    pub ends: Vec<u32>,
    /// Path arguments that the extractor would not find in prose, such as those with spaces.
    pub irregular: FxHashSet<Symbol>,
    /// Where each symbol was last put in `noted`, to tell when an entry repeats it.
    places: Vec<usize>,
    /// The path arguments that have been tested for `irregular`.
    tested: FxHashSet<Symbol>,
}

impl Extraction {
    /// `wanted` says for each entry how to extract it, or that only its credentials matter.
    pub fn of(session: &Session, extractor: &Extractor, wanted: &[Option<Names>]) -> Self {
        let mut extraction = Self { ends: Vec::with_capacity(wanted.len()), ..Self::default() };
        for ((id, entry), &names) in session.entries.iter().zip(wanted) {
            let text = session.entries.text(id);
            match names {
                Some(names) => extraction.add(entry, &text, names, extractor),
                None => extraction.secrets.learn(Labelled::of(&text)),
            }
            extraction.ends.push(u32::try_from(extraction.noted.len()).unwrap_or(u32::MAX));
        }
        extraction.catalog.hide(&extraction.secrets, extractor);
        extraction
    }

    fn add(&mut self, entry: &Entry, text: &str, names: Names, extractor: &Extractor) {
        let Self { catalog, secrets, noted, irregular, places, tested, .. } = self;
        let (first, arguments) = (noted.len(), path_arguments(entry));
        let labelled = extractor.mentions(text, &arguments, names, &mut |mention| {
            let symbol = catalog.intern(&mention, extractor);
            let counted = mention.standing == Standing::Counted;
            places.resize(catalog.len(), usize::MAX);
            let place = &mut places[symbol.index()];
            if (first..noted.len()).contains(place) {
                noted[*place].packed |= u32::from(counted);
            } else {
                *place = noted.len();
                noted.push(Noted::new(symbol, mention.span.start, counted));
            }
        });
        secrets.learn(labelled);
        for path in arguments {
            let symbol = catalog.get(Class::Path, path);
            let Some(symbol) = symbol.filter(|&symbol| tested.insert(symbol)) else { continue };
            let mut regular = false;
            scan(path, Names::Reported, &mut |mention| regular |= mention.text == path);
            irregular.extend((!regular).then_some(symbol));
        }
    }
}

/// The paths that a tool call was given. A word with no `/` or `.` counts only if the tool reads
/// or edits files.
fn path_arguments(entry: &Entry) -> Vec<&str> {
    let Some(call) = entry.call() else { return Vec::new() };
    let of_files = matches!(call.action, Action::Read { .. } | Action::Edit);
    let names_something = |path: &&str| {
        path.contains(char::is_alphanumeric)
            && !path.contains(['*', '\n'])
            && !path.contains("://")
            && (of_files || path.contains(['/', '\\', '.']))
    };
    call.paths.iter().map(|path| path.trim_end_matches('/')).filter(names_something).collect()
}
