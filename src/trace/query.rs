//! Which identifiers a text that the user pasted may stand for.

use crate::identifier::Class;
use crate::identifier::ellipsis;
use crate::identifier::opaque::last_part;
use crate::identifier::opaque_word::{body_of, is_named_after, is_short_for};
use crate::index::{Index, Symbol};

/// The fewest characters of an id's body that pick it out.
const SHORTEST: usize = 4;

pub(super) struct Query<'a> {
    text: &'a str,
    /// What stands before the first ellipsis and after the last, if there is one.
    cut: Option<(&'a str, &'a str)>,
    /// A part of every identifier that can fit. A session without it need not be extracted.
    clue: &'a str,
}

impl<'a> Query<'a> {
    pub fn new(text: &'a str) -> Self {
        let text = text.trim().trim_matches(['`', '"', '\'']);
        let span = |(at, _)| Some(at..at + ellipsis::leading(&text[at..])?.len());
        let first = text.char_indices().find_map(span).map(|span| span.start);
        let last = text.char_indices().rev().find_map(span).map(|span| span.end);
        let cut = first.zip(last).map(|(first, last)| (&text[..first], &text[last..]));
        let telling = cut.map_or(text, |(head, tail)| {
            if head.contains(['/', '\\']) && tail.len() > 1 || head.is_empty() {
                tail
            } else {
                head
            }
        });
        let mut words = telling.rsplit(|c: char| !c.is_alphanumeric() && c != '.');
        Self { text, cut, clue: words.find(|word| !word.is_empty()).unwrap_or(telling) }
    }

    /// The text as a needle, in case it is no identifier at all.
    pub fn phrase(&self) -> &str {
        if self.cut.is_none() && !self.text.contains('\n') { self.text } else { "" }
    }

    /// Whether a finding's spelling is what was asked about.
    pub fn is(&self, spelling: &str) -> bool {
        self.text.eq_ignore_ascii_case(spelling)
    }

    pub fn may_be_in(&self, text: &str) -> bool {
        let is_hex = self.clue.bytes().all(|byte| byte.is_ascii_hexdigit());
        text.contains(self.clue)
            || is_hex
                && [self.clue.to_lowercase(), self.clue.to_uppercase()]
                    .iter()
                    .any(|clue| text.contains(clue))
    }

    /// Those of the `known` symbols that [`fits`](Self::fits) could pick from any part of them.
    pub fn may_fit(&self, index: &Index<'_>, known: &[Symbol]) -> Vec<Symbol> {
        known.iter().copied().filter(|&symbol| !self.fits(index, &[symbol]).is_empty()).collect()
    }

    /// The best kind of fit among the `known` symbols: longer ids, the same identifier, then the phrase.
    pub fn fits(&self, index: &Index<'_>, known: &[Symbol]) -> Vec<Symbol> {
        let catalog = &index.catalog;
        let select = |test: &dyn Fn(Symbol) -> bool| -> Vec<_> {
            known
                .iter()
                .copied()
                .filter(|&symbol| catalog.is_shown(symbol) && test(symbol))
                .collect()
        };
        let is_needle = |symbol| index.class_name(symbol) == "needle";
        let mut fits = whole_ids(
            index,
            select(&|symbol| {
                catalog.class(symbol).is_opaque() && self.fits_id(catalog.text(symbol))
            }),
        );
        if fits.is_empty() {
            fits = select(&|symbol| !is_needle(symbol) && self.fits_text(index, symbol));
        }
        if fits.is_empty() {
            let is_secret = || index.mask(self.text).contains(crate::identifier::credential::MASK);
            let is_phrase = |symbol| is_needle(symbol) && catalog.text(symbol) == self.text;
            fits = select(&|symbol| is_phrase(symbol) && !is_secret());
        }
        fits
    }

    fn fits_id(&self, id: &str) -> bool {
        let (head, tail) = self.cut.unwrap_or((self.text, ""));
        let [id, body, head, tail] = [id, body_of(id), head, tail].map(str::to_ascii_lowercase);
        let starts = head.match_indices([':', '-', '_', '/']).map(|(at, _)| at + 1);
        // A stem may stand behind a prefix or a date that the whole id was seen without.
        let mut stems = std::iter::once(&*head).chain(
            starts.map(|start| &head[start..]).filter(|stem| stem.len() >= 6 || stem.is_empty()),
        );
        let ends = |rest: &str| rest.ends_with(&tail);
        let in_body = head.len().saturating_sub(id.len() - body.len()).max(last_part(&head).len());
        in_body + tail.len() >= SHORTEST && id.strip_prefix(&head).is_some_and(ends)
            || stems.any(|stem| {
                stem.len() + tail.len() >= SHORTEST && body.strip_prefix(stem).is_some_and(ends)
            })
    }

    fn fits_text(&self, index: &Index<'_>, symbol: Symbol) -> bool {
        let text = index.catalog.text(symbol);
        let is_path = index.catalog.class(symbol) == Class::Path;
        match self.cut {
            Some((head, tail)) => text.strip_suffix(tail).is_some_and(|start| {
                let named = head.len() + tail.len() >= SHORTEST;
                named && (start.starts_with(head) || is_path && start.contains(&format!("/{head}")))
            }),
            None if is_path => {
                let whole = index.paths.whole(text);
                text == self.text
                    || whole == index.paths.whole(self.text)
                    || whole.ends_with(&format!("/{}", self.text))
            }
            None => text == self.text,
        }
    }
}

/// Drops the short forms of ids that are there whole, the bare bodies of records, and the names that
/// were made from a commit's hash.
fn whole_ids(index: &Index<'_>, mut symbols: Vec<Symbol>) -> Vec<Symbol> {
    let catalog = &index.catalog;
    let commits = symbols.iter().filter(|&&symbol| catalog.class(symbol) == Class::Hash);
    let commits: Vec<_> = commits.map(|&symbol| catalog.body(symbol)).collect();
    symbols.retain(|&symbol| {
        !commits.iter().any(|commit| is_named_after(catalog.body(symbol), commit))
    });
    symbols.sort_by_key(|&symbol| {
        std::cmp::Reverse((catalog.body(symbol), catalog.text(symbol).len()))
    });
    symbols.dedup_by(|short, whole| is_short_for(catalog.body(*short), catalog.body(*whole)));
    symbols.sort();
    symbols
}
