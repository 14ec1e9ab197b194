//! Paths that the extractor would not find in prose, such as those with spaces.
//!
//! They are known from the arguments of tool calls, and searched for as phrases in other text.

use compaudit_parsers::EntryId;
use rustc_hash::FxHashSet;

use super::own_text::OwnText;
use super::{Index, Noted, Symbol};
use crate::identifier::Standing;
use crate::identifier::phrase::Phrases;

/// Some of a session's irregular paths, ready to be searched for.
pub(crate) struct Irregular<'a> {
    index: &'a Index<'a>,
    symbols: Vec<Symbol>,
    phrases: Phrases,
}

impl<'a> Irregular<'a> {
    pub fn all(index: &'a Index<'a>) -> Self {
        Self::among(index, index.irregular.iter().copied())
    }

    /// Those of the symbols that are irregular paths.
    pub fn among(index: &'a Index<'a>, symbols: impl Iterator<Item = Symbol>) -> Self {
        let mut met = FxHashSet::default();
        let symbols = if index.irregular.is_empty() {
            Vec::new()
        } else {
            let irregular = symbols.filter(|symbol| index.irregular.contains(symbol));
            irregular.filter(|&symbol| met.insert(symbol)).collect()
        };
        let phrases = Phrases::new(symbols.iter().map(|&symbol| index.catalog.text(symbol)));
        Self { index, symbols, phrases }
    }

    /// The places where an entry has one of them whole.
    pub fn find(&self, id: EntryId) -> Vec<Noted> {
        if self.phrases.is_empty() {
            return Vec::new();
        }
        let text = self.index.text(id);
        let whole = self.phrases.find(&text).filter(|(_, span)| {
            !text[..span.start].ends_with(['/', '\\']) && !text[span.end..].starts_with(['/', '\\'])
        });
        let none = OwnText::default();
        let own_text = self.index.own.get(&id).unwrap_or(&none);
        whole
            .map(|(found, span)| {
                Noted::new(self.symbols[found], span.start, Standing::Present, own_text)
            })
            .collect()
    }

    /// All that an entry mentions: its identifiers, and then these paths.
    pub fn with_mentions(&self, id: EntryId) -> impl DoubleEndedIterator<Item = Noted> + use<'a> {
        self.index.mentions(id).iter().copied().chain(self.find(id))
    }
}
