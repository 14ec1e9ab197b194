//! The text of a boundary's new summary, and safe ways to quote it.

use std::ops::Range;
use std::sync::OnceLock;

use compaudit_parsers::{EntryId, Role};

use super::{Damage, Scope};
use crate::identifier::plain::Plain;
use crate::identifier::{Names, Words, credential};
use crate::report::{Carrier, Excerpt, Location, Mark, Segment};

/// How many bytes of a line an excerpt keeps on each side.
const CONTEXT: usize = 120;

/// One entry of a new summary.
pub(crate) struct SummaryText {
    pub(super) entry: EntryId,
    /// Without colour codes.
    pub text: String,
    /// Whether a model wrote it, rather than the harness.
    pub by_model: bool,
    location: Location,
    /// Whether the text's lines are its file's lines.
    verbatim: bool,
    /// How many lines the summary's earlier entries have.
    lines_before: usize,
    /// In order, and apart from each other.
    secrets: Vec<Range<usize>>,
    line_feeds: OnceLock<Vec<usize>>,
}

pub(super) fn of(scope: &Scope<'_>) -> Vec<SummaryText> {
    let index = scope.index;
    let mut lines = 0;
    let part = |entry: EntryId| {
        let text = index.text(entry);
        let text =
            Plain::without_colour(&text).map_or_else(|| text.to_string(), |plain| plain.text);
        let lines_before = lines;
        lines += text.lines().count();
        SummaryText {
            entry,
            by_model: index.session.entries[entry].role == Role::Summary,
            location: index.locate(entry),
            verbatim: index.session.is_plain_text(index.session.entries[entry].stamp),
            lines_before,
            secrets: index.secrets(&text),
            line_feeds: OnceLock::new(),
            text,
        }
    };
    let sent = scope.after.entries.iter().filter(|sent| sent.carrier == Carrier::Summary);
    sent.map(|sent| sent.id).map(part).collect()
}

/// A summary from its last heading on that announces what comes next.
pub(super) fn next_step(summary: &str) -> Option<&str> {
    /// How far into its line a heading has those words, after a number, marks and "optional".
    const HEADING: usize = 36;
    let mut start = summary.len();
    let is_heading = |line: &str| {
        start -= line.len();
        let line = line.trim_start();
        let opening = line[..line.floor_char_boundary(HEADING)].to_lowercase().replace('_', " ");
        opening.contains("next step") && !opening.starts_with("</")
    };
    summary.split_inclusive('\n').rev().any(is_heading).then(|| &summary[start..])
}

impl SummaryText {
    /// The location of a span, and the rest of its line.
    pub fn place(&self, span: Range<usize>) -> (Location, Excerpt) {
        let feeds = self
            .line_feeds
            .get_or_init(|| memchr::memchr_iter(b'\n', self.text.as_bytes()).collect());
        let line = feeds.partition_point(|&feed| feed < span.start);
        let start = line.checked_sub(1).map_or(0, |last| feeds[last] + 1);
        let end = feeds.get(line).map_or(self.text.len(), |&feed| feed.max(span.end));
        // A long line is cut between words.
        let near = self.text.ceil_char_boundary(span.start.saturating_sub(CONTEXT));
        let far = self.text.floor_char_boundary(span.end + CONTEXT);
        let word_start = || self.text[near..span.start].find(' ').map_or(near, |at| near + at + 1);
        let word_end = || self.text[span.end..far].rfind(' ').map_or(far, |at| span.end + at);
        let start = if near > start { word_start() } else { start };
        let end = if far < end { word_end() } else { end };
        let mut location = self.location.clone();
        let mut number = self.lines_before + line + 1;
        if let Some(first) = location.line.as_mut().filter(|_| self.verbatim) {
            *first += line as u64;
            number = *first as usize;
        }
        let after = self.masked(span.end..end).trim_end().to_owned();
        (location, Excerpt { line: number, before: self.masked(start..span.start), after })
    }

    /// Whether any of the span is part of a credential.
    pub(super) fn is_secret(&self, span: Range<usize>) -> bool {
        self.secrets_in(span).next().is_some()
    }

    fn secrets_in(&self, span: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let secrets = &self.secrets;
        let from = &secrets[secrets.partition_point(|secret| secret.end <= span.start)..];
        from.iter()
            .take_while(move |secret| secret.start < span.end)
            .map(move |s| s.start.max(span.start) - span.start..s.end.min(span.end) - span.start)
    }

    fn masked(&self, span: Range<usize>) -> String {
        credential::replace(&self.text[span.clone()], self.secrets_in(span).collect()).into_owned()
    }
}

/// The whole summary, with its kept and damaged identifiers marked.
pub(super) fn segments(
    scope: &Scope<'_>,
    summary: &[SummaryText],
    damage: &[Damage],
) -> Vec<Segment> {
    let mut segments = Vec::new();
    for part in summary {
        let own = damage
            .iter()
            .flat_map(|damage| &damage.spans)
            .filter(|(entry, _)| *entry == part.entry);
        let mut marks: Vec<_> = own.map(|(_, span)| (span.clone(), Mark::Damaged)).collect();
        scope.index.extractor.mentions(
            &part.text,
            &[],
            Names::Reported,
            Words::Known,
            &mut |mention| {
                let symbol = scope.index.catalog.get(mention.class, &mention.text);
                if symbol.and_then(|symbol| scope.before.slot(symbol)).is_some() {
                    marks.push((mention.span, Mark::Kept));
                }
            },
        );
        marks.sort_by_key(|(span, _)| span.start);
        let mut push = |span: Range<usize>, mark| {
            segments.extend((!span.is_empty()).then(|| Segment { text: part.masked(span), mark }));
        };
        let mut from = 0;
        for (span, mark) in marks {
            if span.start >= from {
                push(from..span.start, None);
                from = span.end;
                push(span, Some(mark));
            }
        }
        push(from..part.text.len(), None);
        if !part.text.ends_with('\n') {
            segments.push(Segment { text: "\n".into(), mark: None });
        }
    }
    segments
}
