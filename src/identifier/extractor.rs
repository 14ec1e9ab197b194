//! The built-in classes together with the user's needles, classes and ignore patterns.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use regex::Regex;

use super::credential::Labelled;
use super::phrase::Phrases;
use super::plain::Plain;
use super::scan::scan_colourless;
use super::{Class, Mention, Names, Standing, Words, credential, needles, starts_with_ellipsis};
use crate::digest::hex_digest;

/// Raise this whenever the same text could give other identifiers than before.
const RULE_VERSION: u32 = 3;

/// Decides what counts as an identifier. Counts from different extractors do not compare.
///
/// ```
/// let mut extractor = compaudit::Extractor::default();
/// extractor.add_class("order", r"ORD\d{6}")?;
/// let found = extractor.identifiers("Refund ORD004211 in `src/refund.rs:40`.");
/// let found: Vec<_> = found.iter().map(|id| (&*id.class, &*id.text)).collect();
/// assert_eq!(found, [("order", "ORD004211"), ("path", "src/refund.rs")]);
/// # Ok::<(), compaudit::ExtractorError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Extractor {
    /// The names of [`Class::Own`].
    own: Vec<String>,
    patterns: Vec<(Class, Regex)>,
    needles: Vec<(Class, String)>,
    phrases: OnceLock<Phrases>,
    ignored: Vec<Regex>,
}

/// An identifier in a text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Identifier {
    /// The name of its class, such as `path`.
    pub class: String,
    /// Its spelling, without decoration.
    pub text: String,
    /// Where it stands, in bytes.
    pub span: Range<usize>,
}

/// Why a class or a pattern was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExtractorError {
    /// The regular expression does not compile.
    #[error("{0}")]
    Pattern(String),
    /// The name is a built-in class's, or is not lower-case letters, digits, `-` and `_`.
    #[error(
        "`{0}` cannot name a class: use lower-case letters, digits, `-` and `_`, and no built-in name"
    )]
    Name(String),
}

impl Extractor {
    /// Adds a class of the user's own, which takes its spans from the built-in ones. If the
    /// pattern has a group, the first one is the identifier.
    pub fn add_class(&mut self, name: &str, pattern: &str) -> Result<(), ExtractorError> {
        let plain = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_');
        let built_in =
            name == "needle" || Class::BUILT_IN.iter().any(|&c| self.class_name(c) == name);
        if name.is_empty() || !name.chars().all(plain) || built_in {
            return Err(ExtractorError::Name(name.to_owned()));
        }
        let pattern = compile(pattern)?;
        let class = self.own_class(name);
        self.patterns.push((class, pattern));
        Ok(())
    }

    /// Adds needles, one a line, each matched as a whole phrase. A `[name]` line starts a group,
    /// which is counted apart as the class `needle:name`.
    pub fn add_needles(&mut self, lines: &str) {
        needles::parse(lines).for_each(|(group, needle)| self.add_needle(group, needle));
    }

    pub(crate) fn add_needle(&mut self, group: Option<&str>, needle: &str) {
        let class = self.own_class(&group.map_or("needle".into(), |name| format!("needle:{name}")));
        self.needles.push((class, needle.to_owned()));
        self.phrases.take();
    }

    /// Leaves out every identifier and damaged spelling in which the pattern finds a match.
    pub fn ignore(&mut self, pattern: &str) -> Result<(), ExtractorError> {
        self.ignored.push(compile(pattern)?);
        Ok(())
    }

    /// The rule version and a digest of the configuration, such as `3-e3b0`.
    pub fn name(&self) -> String {
        let patterns =
            self.patterns.iter().map(|(class, regex)| [self.class_name(*class), regex.as_str()]);
        let needles = self.needles.iter().map(|(class, needle)| [self.class_name(*class), needle]);
        let ignored = self.ignored.iter().map(|regex| ["", regex.as_str()]);
        let mut parts: Vec<_> = patterns.chain(needles).chain(ignored).collect();
        parts.sort_unstable();
        format!("{RULE_VERSION}-{}", &hex_digest(parts.into_iter().flatten())[..4])
    }

    /// The names of all classes: the built-in ones, then needle groups and the user's own.
    pub fn classes(&self) -> Vec<&str> {
        let built_in = Class::BUILT_IN.iter().map(|&class| self.class_name(class));
        built_in.chain(self.own.iter().map(String::as_str)).collect()
    }

    /// Every identifier that a text mentions, in order. The text is taken for one that somebody
    /// wrote, so any opaque word in it is a `record`.
    pub fn identifiers(&self, text: &str) -> Vec<Identifier> {
        let mut found = Vec::new();
        self.mentions(text, &[], Names::Skipped, Words::Counted, &mut |mention| {
            if mention.standing == Standing::Counted && !self.ignores(&mention.text) {
                let class = self.class_name(mention.class).to_owned();
                found.push(Identifier {
                    class,
                    text: mention.text.into_owned(),
                    span: mention.span,
                });
            }
        });
        found.sort_by_key(|identifier| identifier.span.start);
        found
    }

    pub(crate) fn class_name(&self, class: Class) -> &str {
        match class {
            Class::Path => "path",
            Class::Url => "url",
            Class::Uuid => "uuid",
            Class::Hash => "hash",
            Class::Record => "record",
            Class::Ticket => "ticket",
            Class::Own(index) => &self.own[usize::from(index)],
        }
    }

    /// Whether the class is one that a pattern defines, whose identifiers may be cut.
    pub(crate) fn has_pattern(&self, class: Class) -> bool {
        self.patterns.iter().any(|(own, _)| *own == class)
    }

    pub(crate) fn ignores(&self, spelling: &str) -> bool {
        self.ignored.iter().any(|pattern| pattern.is_match(spelling))
    }

    /// Reports every mention in a text. `paths` are a tool call's path arguments, which are paths
    /// whatever they look like. The credentials that it had to find are returned.
    pub(crate) fn mentions<'a>(
        &self,
        text: &'a str,
        paths: &[&str],
        names: Names,
        words: Words<'_>,
        found: &mut impl FnMut(Mention<'a>),
    ) -> Labelled {
        let Some(plain) = Plain::without_colour(text) else {
            return self.colourless_mentions(text, paths, names, words, found);
        };
        let mut placed = |mention: Mention<'_>| found(mention.placed(&plain));
        self.colourless_mentions(&plain.text, paths, names, words, &mut placed).placed(&plain)
    }

    fn colourless_mentions<'a>(
        &self,
        text: &'a str,
        paths: &[&str],
        names: Names,
        words: Words<'_>,
        found: &mut impl FnMut(Mention<'a>),
    ) -> Labelled {
        let secrets = Labelled::of_colourless(text);
        let mention = |class, span: Range<usize>| {
            let secret = credential::is_key(&text[span.clone()])
                || !secrets.meeting(span.start..span.start + 1).is_empty();
            let standing = if secret { Standing::Secret } else { Standing::Counted };
            Mention {
                class,
                standing,
                text: if secret {
                    text[span.clone()].into()
                } else {
                    secrets.mask(text, span.clone())
                },
                span,
            }
        };
        let claimed = self.claims(text, paths);
        claimed.iter().for_each(|(class, span)| found(mention(*class, span.clone())));
        scan_colourless(text, &secrets, names, words, &mut |mut mention: Mention<'a>| {
            let next = claimed.partition_point(|(_, claim)| claim.end <= mention.span.start);
            let within = |(_, claim): &(Class, Range<usize>)| {
                claim.start < mention.span.end && !is_around(&mention.span, claim)
            };
            if mention.standing == Standing::Counted && claimed.get(next).is_some_and(within) {
                mention.standing = Standing::Present;
            }
            found(mention);
        });
        let phrases =
            self.phrases.get_or_init(|| Phrases::new(self.needles.iter().map(|(_, n)| n)));
        for (index, span) in phrases.find(text) {
            let text = Cow::Borrowed(&text[span.clone()]);
            found(Mention {
                class: self.needles[index].0,
                standing: Standing::Counted,
                span,
                text,
            });
        }
        secrets
    }

    /// The spans that patterns and path arguments take, in order and apart from each other.
    fn claims(&self, text: &str, paths: &[&str]) -> Vec<(Class, Range<usize>)> {
        let mut claims = Vec::new();
        for path in paths {
            let at = find_argument(text.as_bytes(), path.as_bytes());
            claims.extend(at.map(|at| (Class::Path, at..at + path.len())));
        }
        for (class, pattern) in &self.patterns {
            let spans =
                pattern.captures_iter(text).filter_map(|found| found.get(1).or(found.get(0)));
            let whole =
                |span: &Range<usize>| !span.is_empty() && !starts_with_ellipsis(&text[span.end..]);
            claims
                .extend(spans.map(|found| found.range()).filter(whole).map(|span| (*class, span)));
        }
        claims.sort_by_key(|(_, span)| span.start);
        claims.dedup_by(|(_, next), (_, last)| next.start < last.end);
        claims
    }

    fn own_class(&mut self, name: &str) -> Class {
        let index = self.own.iter().position(|own| own == name).unwrap_or(self.own.len());
        // Groups past the 65,536th share the last class rather than wrap around.
        let Ok(small) = u16::try_from(index) else { return Class::Own(u16::MAX) };
        if index == self.own.len() {
            self.own.push(name.to_owned());
        }
        Class::Own(small)
    }
}

/// A path is mostly a call's first argument, and is then found sooner than a searcher is built.
fn find_argument(text: &[u8], path: &[u8]) -> Option<usize> {
    const NEAR: usize = 24;
    let starts_at = |&at: &usize| text.get(at) == path.first() && text[at..].starts_with(path);
    (0..text.len().min(NEAR)).find(starts_at).or_else(|| memchr::memmem::find(text, path))
}

/// Whether `outer` holds `inner` and more, as a URL holds an order number.
fn is_around(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end && outer != inner
}

fn compile(pattern: &str) -> Result<Regex, ExtractorError> {
    Regex::new(pattern).map_err(|error| ExtractorError::Pattern(error.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(extractor: &Extractor, text: &str) -> Vec<String> {
        extractor.identifiers(text).iter().map(|id| format!("{} {}", id.class, id.text)).collect()
    }

    #[test]
    fn needles_match_as_whole_phrases_in_their_groups() {
        let mut extractor = Extractor::default();
        extractor.add_needles("rye\r\n\r\n[decisions]\r\nuse Postgres 16\r\n决定\r\n");
        assert_eq!(found(&extractor, "dryer, rye-bread, use Postgres 160"), [""; 0]);
        assert_eq!(
            found(&extractor, "--bread=rye; we use Postgres 16. 我们决定了"),
            ["needle rye", "needle:decisions use Postgres 16", "needle:decisions 决定"]
        );
    }

    #[test]
    fn an_own_class_takes_its_span_from_a_built_in_one() {
        let mut extractor = Extractor::default();
        extractor.add_class("incident", r"INC-\d+").unwrap();
        extractor.ignore("^/tmp/").unwrap();
        assert_eq!(
            found(&extractor, "INC-42, BILL-7, /tmp/a.log"),
            ["incident INC-42", "ticket BILL-7"]
        );
        assert!(extractor.add_class("path", "x").is_err());
        assert_ne!(extractor.name(), Extractor::default().name());
    }
}
