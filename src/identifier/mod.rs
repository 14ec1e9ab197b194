//! Finds identifiers in text.
//!
//! The built-in classes share one pass (`scan`), with a recogniser for each shape. Needles and the
//! user's own classes are matched apart.

pub(crate) mod chance;
pub(crate) mod concealment;
pub(crate) mod credential;
pub(crate) mod cues;
pub(crate) mod ellipsis;
pub(crate) mod escape;
mod extractor;
mod needles;
pub(crate) mod opaque;
pub(crate) mod opaque_word;
pub(crate) mod path;
pub(crate) mod phrase;
pub(crate) mod plain;
mod root;
mod scan;
mod sieve;
mod spaced;
mod stems;
mod ticket;
mod url;
mod word;

use std::borrow::Cow;
use std::ops::Range;

pub use extractor::{Extractor, ExtractorError, Identifier};
pub(crate) use scan::{Names, Words, scan};
pub(crate) use stems::Stems;
pub(crate) use word::starts_with_ellipsis;

/// What sort of thing an identifier names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Class {
    Path,
    Url,
    Uuid,
    Hash,
    Record,
    Ticket,
    /// A needle group or a class from the configuration, by its place in the extractor.
    Own(u16),
}

impl Class {
    pub const BUILT_IN: [Self; 6] =
        [Self::Path, Self::Url, Self::Uuid, Self::Hash, Self::Record, Self::Ticket];

    /// Whether its identifiers are random characters, which mean nothing once damaged.
    pub fn is_opaque(self) -> bool {
        matches!(self, Self::Uuid | Self::Hash | Self::Record)
    }
}

/// How a mention counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// An identifier in its own right.
    Counted,
    /// Present but not counted: an id inside a longer identifier, or a bare file name.
    Present,
    /// A credential that has an identifier's shape. It is never counted or shown.
    Secret,
}

/// One place where a text names something.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Mention<'a> {
    pub class: Class,
    pub standing: Standing,
    pub span: Range<usize>,
    /// The span's text, less any colour code, credential or doubled backslash in it.
    pub text: Cow<'a, str>,
}

impl Mention<'_> {
    /// The mention as it stands in the text from which a plain one was made.
    fn placed(self, plain: &plain::Plain) -> Mention<'static> {
        let text = Cow::Owned(self.text.into_owned());
        Mention { span: plain.original(self.span), text, ..self }
    }
}

#[cfg(test)]
pub(crate) mod table {
    //! Checks for each class's table of yes and no cases.

    use super::*;

    fn counted(text: &str) -> Vec<(Class, String)> {
        let mut found = Vec::new();
        scan(text, Names::Skipped, &mut |mention: Mention<'_>| {
            if mention.standing == Standing::Counted {
                found.push((mention.class, mention.text.into_owned()));
            }
        });
        found
    }

    /// Each text holds exactly one identifier: the given one, of that class.
    #[track_caller]
    pub fn yes(class: Class, cases: &[(&str, &str)]) {
        let wrong = cases.iter().filter(|(text, id)| counted(text) != [(class, id.to_string())]);
        let wrong: Vec<_> = wrong.map(|(text, _)| (text, counted(text))).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    /// No text holds any identifier.
    #[track_caller]
    pub fn no(cases: &[&str]) {
        let wrong: Vec<_> = cases.iter().flat_map(|text| counted(text)).collect();
        assert!(wrong.is_empty(), "{wrong:?}");
    }
}
