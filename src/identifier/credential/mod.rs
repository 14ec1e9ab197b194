//! Credentials, which are masked wherever text is shown and never become identifiers.
//!
//! Colour codes and escapes are taken off first, so that no recogniser has to know them. One search
//! then finds the few places worth a look. Each look either reads a bounded stretch or passes over
//! what it read, which keeps the whole linear.

mod assignment;
mod block;
mod command;
mod connection;
mod exchange;
mod extent;
mod field;
mod generated;
mod header;
mod label;
mod line;
mod login;
mod neighbours;
mod piped;
mod printed;
mod script;
mod separator;
mod shape;
mod stored;
#[cfg(test)]
mod tests;
mod value;
mod words;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use rustc_hash::FxHashSet;

pub(crate) use self::exchange::Typing;
pub(crate) use self::printed::Printing;
pub(super) use self::shape::{is_base64, is_key};
use super::cues::Cues;
use super::plain::Plain;

/// What stands in for a credential.
pub(crate) const MASK: &str = "[masked]";

/// Places in a text.
type Spans = Vec<Range<usize>>;

/// The places worth a look: part of each label, a URL, and the programs that take a password. The
/// search is for exact text, and stops wherever a cue's first three bytes stand. So letter cases are
/// spelled out, and each cue starts with a rare three.
#[rustfmt::skip]
static CUES: Cues = Cues::new(&[
    "oken", "OKEN", "key", "Key", "KEY", "ecret", "ECRET", "pass", "Pass", "PASS", "pwd", "Pwd",
    "PWD", "uth", "UTH", "psk", "PSK", "_PAT", "bearer", "Bearer", "BEARER", "edential", "EDENTIAL",
    "_pw", "_PW", "\tFALSE\t/", "\tTRUE\t/", "rl ", "ysql", "iadb", "Private-L", ":\\/", "://",
    "kie", "KIE", ":\\\\", "TIFIED", "tified", "SESSI", "SecureS", "&sig", "rl.e", "7z ", "7za ",
    "ogin", "ngo", "lcmd", "uitt", "zip ", "s-cli", "y-cli", "ldap", "udo -", "tp ", "tps ", " -u ",
    " -U ", "| su ", "| kinit", "yptsetup", "rar ", "nssl", "net use", "mqctl", "oetry",
]);

/// What the words and punctuation of one text show to be credentials.
#[derive(Debug, Default)]
pub(crate) struct Labelled {
    /// In order, and apart from each other.
    spans: Spans,
    /// Those that are to be masked wherever they stand.
    values: Vec<String>,
}

impl Labelled {
    /// Reads any text.
    pub fn of(text: &str) -> Self {
        let Some(plain) = Plain::without_colour(text) else { return Self::of_colourless(text) };
        Self::of_colourless(&plain.text).placed(&plain)
    }

    pub(super) fn of_colourless(text: &str) -> Self {
        let cue = next_cue(text, 0);
        match cue.as_ref().and_then(|_| Plain::unescaped(text)) {
            Some(plain) => {
                let mut found = Self::at(&plain.text, labelled(&plain.text)).placed(&plain);
                found.add(Self::at(text, with_backslashes(text, &plain)));
                found
            }
            None => Self::at(text, labelled_from(text, cue)),
        }
    }

    fn at(text: &str, spans: Spans) -> Self {
        if spans.is_empty() {
            return Self::default();
        }
        let values = spans.iter().map(|span| &text[span.clone()]);
        // The random part of `base64:…` or of a header's parameters may be met alone.
        let marks = |c: char| c.is_whitespace() || "\"':,;".contains(c);
        let parts = values
            .clone()
            .filter(|value| value.contains(marks))
            .flat_map(|value| value.split(marks));
        let values = values.chain(parts.filter(|part| shape::looks_random(part)));
        let values = values.filter(|value| value::is_unmistakable(value)).map(str::to_owned);
        Self { values: values.collect(), spans: merged(spans) }
    }

    /// Secrets that something other than their own text gives away.
    fn of_values<'a>(values: impl IntoIterator<Item = &'a str>) -> Self {
        let fits = |value: &&str| !value.contains('…') && !value.contains("...");
        Self {
            spans: Vec::new(),
            values: values.into_iter().filter(fits).map(Into::into).collect(),
        }
    }

    fn add(&mut self, other: Self) {
        if !other.spans.is_empty() {
            self.spans = merged([std::mem::take(&mut self.spans), other.spans].concat());
            self.values.extend(other.values);
        }
    }

    pub(super) fn placed(mut self, plain: &Plain) -> Self {
        self.spans.iter_mut().for_each(|span| *span = plain.original(span.clone()));
        self
    }

    /// The credentials that a span meets.
    pub(super) fn meeting(&self, span: Range<usize>) -> &[Range<usize>] {
        let from = &self.spans[self.spans.partition_point(|own| own.end <= span.start)..];
        &from[..from.partition_point(|own| own.start < span.end)]
    }

    /// A span of the text, masked.
    pub(super) fn mask<'a>(&self, text: &'a str, span: Range<usize>) -> Cow<'a, str> {
        let within = |own: &Range<usize>| {
            own.start.saturating_sub(span.start)..own.end.min(span.end) - span.start
        };
        replace(&text[span.clone()], self.meeting(span.clone()).iter().map(within).collect())
    }
}

/// The credentials that a session labels somewhere, and that are masked everywhere in it.
#[derive(Debug, Default)]
pub(crate) struct Secrets {
    values: FxHashSet<String>,
    searcher: OnceLock<Option<AhoCorasick>>,
}

impl Secrets {
    pub fn learn(&mut self, labelled: Labelled) {
        self.values.extend(labelled.values);
        self.searcher.take();
    }

    pub fn merge(&mut self, other: Self) {
        self.learn(Labelled { values: other.values.into_iter().collect(), ..Labelled::default() });
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.values.iter().map(String::as_str)
    }

    /// Where a text has credentials of any kind, in order and apart from each other.
    pub fn spans(&self, text: &str) -> Spans {
        let colourless = Plain::without_colour(text);
        let text = colourless.as_ref().map_or(text, |plain| &plain.text);
        let mut spans = match Plain::unescaped(text) {
            Some(plain) => {
                let found = self.in_plain(&plain.text).into_iter().map(|span| plain.original(span));
                // What looks like an escape may be a password's own characters.
                found.chain(with_backslashes(text, &plain)).chain(self.occurrences(text)).collect()
            }
            None => self.in_plain(text),
        };
        if let Some(plain) = &colourless {
            spans.iter_mut().for_each(|span| *span = plain.original(span.clone()));
        }
        merged(spans)
    }

    fn in_plain(&self, text: &str) -> Spans {
        let mut spans = labelled(text);
        spans.extend(shape::keys(text));
        spans.extend(self.occurrences(text));
        spans
    }

    /// Where the text has a known value. With no matcher, each value is searched for in turn.
    fn occurrences(&self, text: &str) -> Spans {
        let mut spans: Spans = match self.searcher() {
            Some(searcher) => searcher.find_iter(text).map(|found| found.range()).collect(),
            None => {
                let found = self.values().flat_map(|value| text.match_indices(value));
                found.map(|(at, value)| at..at + value.len()).collect()
            }
        };
        spans
            .retain(|span| value::is_unmistakable(&text[span.clone()]) || stands_alone(text, span));
        spans
    }

    /// `None` if there are no values, or too many for one matcher.
    fn searcher(&self) -> &Option<AhoCorasick> {
        self.searcher.get_or_init(|| {
            let mut builder = AhoCorasick::builder();
            builder.match_kind(MatchKind::LeftmostLongest);
            builder.kind(Some(AhoCorasickKind::ContiguousNFA));
            (!self.values.is_empty()).then(|| builder.build(&self.values).ok()).flatten()
        })
    }
}

/// Whether a span is a word of its own, and not part of a longer one, of a name or of a path.
fn stands_alone(text: &str, span: &Range<usize>) -> bool {
    let joins = |c: char| c.is_alphanumeric() || "-_/\\".contains(c);
    let before = &text[..span.start];
    let after = &text[span.end..];
    !before.strip_suffix('.').unwrap_or(before).ends_with(joins)
        && !after.strip_prefix('.').unwrap_or(after).starts_with(joins)
}

/// The generated passwords that hold what `unescaped` took for an escape. A text with more than a
/// few escapes really is an escaped one.
fn with_backslashes(text: &str, unescaped: &Plain) -> Spans {
    const FEW: usize = 3;
    let mut spans =
        if unescaped.edits() <= FEW && text.contains('\\') { labelled(text) } else { Vec::new() };
    spans.retain(|span| generated::holds_backslash(&text[span.clone()]));
    spans
}

/// The credentials that their surroundings give away, in a text with no colours or escapes.
fn labelled(text: &str) -> Spans {
    labelled_from(text, next_cue(text, 0))
}

fn next_cue(text: &str, from: usize) -> Option<Range<usize>> {
    CUES.find(text, from)
}

fn labelled_from(text: &str, mut next: Option<Range<usize>>) -> Spans {
    let (mut spans, mut from) = (Vec::from_iter(connection::without_scheme(text)), 0);
    while let Some(cue) = next {
        let reached = match text.as_bytes()[cue.start] {
            b':' => connection::url(text, cue.start, &mut spans),
            b'\t' => header::cookie_file(text, cue.end, &mut spans),
            b'&' => assignment::at(text, cue.start + 1, &mut spans),
            b'|' => assignment::at(text, cue.start + 2, &mut spans),
            b' ' => command::after_user(text, cue.end, &mut spans),
            _ => block::private_key(text, from, cue.clone(), &mut spans)
                .unwrap_or_else(|| assignment::at(text, cue.start, &mut spans)),
        };
        from = reached.max(cue.end);
        next = next_cue(text, from);
    }
    spans
}

/// The spans in order, with those that overlap made one.
pub(crate) fn merged(mut spans: Spans) -> Spans {
    spans.retain(|span| !span.is_empty());
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, last| {
        let overlaps = next.start < last.end;
        if overlaps {
            last.end = last.end.max(next.end);
        }
        overlaps
    });
    spans
}

/// The text with each of the spans, which are in order and apart, replaced by [`MASK`].
pub(crate) fn replace(text: &str, secrets: Spans) -> Cow<'_, str> {
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    let (mut masked, mut from) = (String::new(), 0);
    for span in secrets {
        masked.extend([&text[from..span.start], MASK]);
        from = span.end;
    }
    Cow::Owned(masked + &text[from..])
}

/// A text that belongs to no session, with every credential masked.
pub(crate) fn mask(text: &str) -> Cow<'_, str> {
    replace(text, Secrets::default().spans(text))
}
