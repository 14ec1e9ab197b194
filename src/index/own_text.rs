//! Finds compaudit's own words in a session, so that a summary is not credited with them.
//!
//! Stores outlive releases, so a wording that any release has used must stay known here. A harness
//! may wrap a hook's words in a tag, put a label in front, or append them to a tool's output; they
//! are therefore found by their text and not by their record.

use std::borrow::Cow;
use std::ops::Range;

use compaudit_parsers::{Action, EntryId, Role, commands};

use super::{Index, Reader};
use crate::identifier::cues::Cues;
use crate::identifier::path::base_name;

/// How the hook's advice to a summariser starts. It is one line.
pub(crate) const ADVICE: &str = "In the summary, copy each id, hash, path and URL whole";

pub(crate) const BRIEF: &str = "# Recovery brief for boundary ";

/// What the hook says while a boundary is not on disk yet.
const WARNING: &str = "Your context was compacted. Do not use an id or path";

/// Its passages have no shape that would show where they end.
pub(crate) const RECALL: &str = "# Recalled from this session's transcript";

/// The lines after a brief's last section that name no command.
const CLOSING: [&str; 2] = ["Left out: ", "Every identifier from before is in "];

/// The commands with which an agent fetches what it lost.
const FETCHING: [&str; 3] = ["recall", "recover", "trace"];

static OPENINGS: Cues = Cues::new(&[BRIEF, WARNING, ADVICE, RECALL]);

/// The parts of one entry that compaudit wrote.
#[derive(Debug, Default)]
pub(super) struct OwnText {
    /// In order, and apart from each other.
    spans: Vec<Range<usize>>,
    /// The closing lines among them. What they name, such as the ledger, is not the session's.
    closing: Vec<Range<usize>>,
}

impl OwnText {
    pub fn of(reader: Reader<'_>, id: EntryId, text: &str) -> Self {
        let (entry, mut own) = (&reader.session().entries[id], Self::default());
        // What a model copies from a brief is its own doing.
        if matches!(entry.role, Role::Summary | Role::Assistant | Role::ToolCall(_)) {
            return own;
        }
        for found in OPENINGS.find_all(text) {
            match &text[found.clone()] {
                _ if own.has(found.start) => {}
                BRIEF if !text[found.end..].starts_with(|c: char| c.is_ascii_digit()) => {}
                RECALL => own.spans.push(found.start..text.len()),
                _ => own.add(text, found.start),
            }
        }
        if own.is_empty() && entry.answers().is_some_and(|call| fetches(reader, call)) {
            own.spans.push(0..text.len());
        }
        own
    }

    /// Takes the lines from `start` on for as long as they have the shape of a brief: an opening
    /// paragraph, sections of list items, and closing lines.
    fn add(&mut self, text: &str, start: usize) {
        let (mut end, mut next) = (start, start);
        let mut takes_prose = true;
        for line in text[start..].split_inclusive('\n') {
            let span = next..next + line.len();
            next = span.end;
            if line.trim().is_empty() {
                takes_prose = false;
                continue;
            } else if line.starts_with("## ") {
                takes_prose = true;
            } else if line.starts_with(['-', ' ', '>']) && !line.starts_with("--") {
                takes_prose = false;
            } else if CLOSING.iter().any(|own| line.starts_with(own))
                || line.contains("`compaudit ")
            {
                takes_prose = false;
                self.closing.push(span.clone());
            } else if !takes_prose || line.starts_with("</") {
                break;
            }
            end = span.end;
            if line.starts_with(ADVICE) {
                break;
            }
        }
        self.spans.push(start..end);
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// Whether the byte at that offset is compaudit's.
    pub fn has(&self, offset: usize) -> bool {
        covers(&self.spans, offset)
    }

    pub fn is_closing(&self, offset: usize) -> bool {
        covers(&self.closing, offset)
    }
}

fn covers(spans: &[Range<usize>], offset: usize) -> bool {
    let next = spans.partition_point(|span| span.end <= offset);
    spans.get(next).is_some_and(|span| span.start <= offset)
}

/// Whether the call runs compaudit to fetch something.
fn fetches(reader: Reader<'_>, call: EntryId) -> bool {
    let session = reader.session();
    let Some(Action::Shell { command }) = session.entries[call].call().map(|call| &call.action)
    else {
        return false;
    };
    let runs = |words: &Vec<String>| {
        let program = words.first().map(|word| base_name(word).trim_end_matches(".exe"));
        program == Some("compaudit") && words.iter().any(|word| FETCHING.contains(&word.as_str()))
    };
    let text = reader.text(call);
    let script = text.get(command.clone()).unwrap_or_default();
    script.contains("compaudit") && commands(script).iter().any(runs)
}

impl<'a> Index<'a> {
    /// What compaudit wrote in the entry, if anything.
    pub fn own_text(&self, id: EntryId) -> Option<String> {
        let spans = &self.own.get(&id)?.spans;
        let text = self.text(id);
        Some(spans.iter().filter_map(|span| text.get(span.clone())).collect())
    }

    /// The entry's text, less what compaudit wrote in it.
    pub fn without_own_text(&self, id: EntryId) -> Cow<'a, str> {
        let text = self.text(id);
        let Some(own) = self.own.get(&id) else { return text };
        let starts = [0].into_iter().chain(own.spans.iter().map(|span| span.end));
        let ends = own.spans.iter().map(|span| span.start).chain([text.len()]);
        starts.zip(ends).filter_map(|(start, end)| text.get(start..end)).collect::<String>().into()
    }
}
