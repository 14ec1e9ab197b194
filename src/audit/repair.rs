//! What compaudit itself told the agent after a boundary, and whether that came in time.

use compaudit_parsers::EntryId;
use rustc_hash::FxHashMap;

use super::Scope;
use crate::index::Symbol;

/// When the agent was told something.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum When {
    InFirstRequest,
    /// Some harnesses let a hook speak only with the next prompt or tool result.
    Later(EntryId),
}

/// What compaudit's own text names, and when it first did.
#[derive(Default)]
pub(super) struct Told {
    /// By [file](crate::index::Index::file).
    identifiers: FxHashMap<Symbol, When>,
    /// Code spans, and the strings of a brief in JSON.
    quoted: FxHashMap<String, When>,
}

impl Told {
    pub fn new(scope: &Scope<'_>) -> Self {
        let first = scope.after.entries.iter().map(|sent| (sent.id, When::InFirstRequest));
        let later = scope.sequel.entries.iter().map(|&id| (id, When::Later(id)));
        let (index, mut told) = (scope.index, Self::default());
        for (id, when) in first.chain(later) {
            let Some(text) = index.own_text(id) else { continue };
            for noted in index.mentions(id).iter().filter(|noted| noted.is_in_own_text()) {
                told.identifiers.entry(index.file(noted.symbol)).or_insert(when);
            }
            for quoted in text.split(['`', '"']) {
                told.quoted.entry(quoted.to_owned()).or_insert(when);
            }
        }
        told
    }

    /// Whether it gave that file or id whole before the call, if there was one.
    pub fn gave(&self, file: Symbol, call: Option<EntryId>) -> bool {
        is_in_time(self.identifiers.get(&file), call)
    }

    /// Whether it quoted the text before the call, if there was one.
    pub fn quoted(&self, text: &str, call: Option<EntryId>) -> bool {
        is_in_time(self.quoted.get(text), call)
    }
}

fn is_in_time(told: Option<&When>, call: Option<EntryId>) -> bool {
    told.is_some_and(|&told| call.is_none_or(|call| told < When::Later(call)))
}
