//! Makes entries of both sides, and tells what is new in the second.

use super::piece::{Part, Piece, Speaker};
use crate::model::Call;
use crate::model::SourceId;
use crate::timeline::{Calls, Earlier, Output};
use crate::{Entries, Origin, Role, Stamp, Window};

/// The windows before and after.
pub(super) fn build(
    entries: &mut Entries,
    [before, after]: [Vec<Piece>; 2],
    [before_source, after_source]: [SourceId; 2],
) -> (Window, Window) {
    let earlier: Earlier<_, _> = before.iter().flat_map(keys).map(|key| (key, ())).collect();
    let mut window = |pieces: &[Piece], source, earlier| {
        let start = entries.next_id();
        let mut writer = Writer { entries, source, earlier, calls: Calls::default() };
        pieces.iter().for_each(|piece| writer.write(piece));
        Window::from_iter([entries.since(start)])
    };
    (window(&before, before_source, None), window(&after, after_source, Some(&earlier)))
}

/// What the second side may repeat of the first.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    /// A line of any text, trimmed.
    Line(&'a str),
    Call {
        tool: &'a str,
        text: &'a str,
    },
    Output(&'a str),
}

fn keys(piece: &Piece) -> impl Iterator<Item = Key<'_>> {
    let (whole, text) = match &piece.part {
        Part::Prose(_, text) => (None, text.as_str()),
        Part::Call { call, .. } => {
            (Some(Key::Call { tool: &call.meaning.tool, text: &call.text }), call.text.as_str())
        }
        Part::Output { text, .. } => (Some(Key::Output(text)), text.as_str()),
        Part::Encrypted(_) => (None, ""),
    };
    whole.into_iter().chain(text.lines().map(|line| Key::Line(line.trim())))
}

/// Splits a text into runs of old lines and runs of new ones. Blank lines start no run.
fn runs<'t>(earlier: &Earlier<Key<'_>, ()>, text: &'t str) -> Vec<Run<'t>> {
    let mut runs: Vec<Run<'t>> = Vec::new();
    let mut start = 0;
    let mut end = 0;
    for (lines_above, line) in (0..).zip(text.split_inclusive('\n')) {
        let at = end;
        end += line.len();
        if line.trim().is_empty() {
            continue;
        }
        let is_old = earlier.had(&Key::Line(line.trim()));
        match runs.last_mut() {
            Some(run) if run.is_old == is_old => run.text = &text[start..end],
            _ => {
                start = at;
                runs.push(Run { text: line, lines_above, is_old });
            }
        }
    }
    runs
}

struct Run<'a> {
    text: &'a str,
    lines_above: u64,
    is_old: bool,
}

struct Writer<'a> {
    entries: &'a mut Entries,
    source: SourceId,
    /// `None` while the first side is written.
    earlier: Option<&'a Earlier<Key<'a>, ()>>,
    calls: Calls,
}

impl Writer<'_> {
    fn write(&mut self, piece: &Piece) {
        let stamp = Stamp::new(self.source, piece.line, None);
        match &piece.part {
            Part::Prose(speaker, text) => self.prose(*speaker, text, stamp),
            Part::Call { id, call: Call { text, meaning } } => {
                let call = Call { text: text.clone(), meaning: meaning.clone() };
                let entry = self.entries.push_call(call, stamp);
                self.calls.insert(id, entry);
                if self.earlier.is_some_and(|old| old.had(&Key::Call { tool: &meaning.tool, text }))
                {
                    self.entries.get_mut(entry).origin = Origin::Copy;
                }
            }
            Part::Output { call_id, failed, text } => self.output(call_id, *failed, text, stamp),
            Part::Encrypted(_) => {}
        }
    }

    fn prose(&mut self, speaker: Speaker, text: &str, stamp: Stamp) {
        let role = match speaker {
            Speaker::System => Role::System,
            Speaker::User => Role::User,
            Speaker::Summariser => Role::Summary,
            Speaker::Harness => Role::Injected,
            Speaker::Boilerplate => Role::Boilerplate,
            // Whoever wrote a plain text chose its identifiers, so they count as cited.
            Speaker::Assistant | Speaker::Unknown => Role::Assistant,
        };
        let may_be_summary = !matches!(role, Role::Injected | Role::Boilerplate);
        let Some(earlier) = self.earlier.filter(|_| may_be_summary) else {
            if !text.trim().is_empty() {
                self.entries.push(role, text, stamp);
            }
            return;
        };
        for run in runs(earlier, text) {
            // The lines of a JSON string are all on one line of the file.
            let below = if speaker == Speaker::Unknown { run.lines_above } else { 0 };
            let stamp = Stamp::new(self.source, stamp.position + below, None);
            if run.is_old {
                let copy = self.entries.push(role.clone(), run.text, stamp);
                self.entries.get_mut(copy).origin = Origin::Copy;
            } else {
                self.entries.push(Role::Summary, run.text, stamp);
            }
        }
    }

    fn output(&mut self, call_id: &str, failed: bool, text: &str, stamp: Stamp) {
        let call = self.calls.get(call_id);
        if self.earlier.is_some_and(|old| old.had(&Key::Output(text))) {
            let copy = Output::new(call, text, failed).push(self.entries, stamp);
            self.entries.mark_since(copy.start, Origin::Copy);
        } else if call.is_some_and(|call| self.entries[call].origin == Origin::Copy) {
            // An old call's output has been replaced, so whatever it read is not loaded again.
            self.entries.push(Role::ToolOutput { call, failed }, text, stamp);
        } else {
            Output::new(call, text, failed).push(self.entries, stamp);
        }
    }
}
