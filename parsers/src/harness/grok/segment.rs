//! The Markdown segments, each of which renders the context that one compaction replaced.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::about::dispensable;
use super::context::{Part, Stretch};
use super::item::{Body, Fingerprint, Item, Snapshot};
use super::store::{Files, SEGMENTS};
use super::tool;
use super::user_item::{Author, UserItem, unlabelled};
use crate::problem::Problems;
use crate::read::json::{self, Raw};
use crate::read::text::between;
use crate::read::time;
use crate::source::Source;
use crate::{Entries, Problem};

const SUMMARY_HEADING: &str = "\n## Summary (curated by compaction step)\n";
const TURNS_HEADING: &str = "## Verbatim turns";
const FIRST_TURN: &str = "### Turn 0 (";

/// A segment's metadata and summary are looked for in this many bytes.
const HEAD_LIMIT: u64 = 1 << 20;

/// How many segments, the nearest in time, are compared with a checkpoint's summary.
const CANDIDATES: usize = 8;

/// The segments that no compaction has claimed yet. Their numbers need not follow the compactions'.
pub(super) struct Segments(Vec<Head>);

struct Head {
    input: Source,
    time: Option<Timestamp>,
    summary: String,
    /// At the other levels of detail, text is shortened or left out.
    verbose: bool,
}

impl Segments {
    pub fn list(files: &Files, problems: &mut Problems) -> Self {
        let inputs = files.sidecars(SEGMENTS, ".md").into_iter();
        let inputs = inputs.filter(|input| input.name().starts_with("segment_"));
        Self(
            inputs
                .filter_map(|input| problems.note(Head::read(input).map_err(dispensable)))
                .collect(),
        )
    }

    /// Claims the segment of the compaction with that summary, and returns it if it is verbose.
    pub fn claim(&mut self, summary: &str, time: Option<Timestamp>) -> Option<Source> {
        let distance = |head: &Head| Some(head.time?.as_second().abs_diff(time?.as_second()));
        let mut nearest: Vec<_> = (0..self.0.len()).collect();
        nearest.sort_by_key(|&index| distance(&self.0[index]).unwrap_or(u64::MAX));
        let fits = |head: &Head| !head.summary.is_empty() && summary.contains(&head.summary);
        let index = nearest.into_iter().take(CANDIDATES).find(|&index| fits(&self.0[index]))?;
        let head = self.0.remove(index);
        head.verbose.then_some(head.input)
    }
}

impl Head {
    fn read(input: Source) -> Result<Self, Problem> {
        let mut head = String::new();
        for line in BufReader::new(input.open()?.take(HEAD_LIMIT)).split(b'\n') {
            let line = line.map_err(|error| Problem::unreadable(input.path(), error))?;
            let line = String::from_utf8_lossy(&line);
            if line.starts_with(FIRST_TURN) {
                break;
            }
            head.extend([line.strip_suffix('\r').unwrap_or(&line), "\n"]);
        }
        let summary = head.split_once(SUMMARY_HEADING).map_or("", |(_, rest)| rest);
        let summary = summary.rsplit_once(TURNS_HEADING).map_or(summary, |(summary, _)| summary);
        Ok(Self {
            time: between(&head, "\n- Timestamp: ", "\n").and_then(time::iso),
            summary: unlabelled(summary).to_owned(),
            verbose: head.lines().nth(1).is_some_and(|line| line.contains("(detail=verbose)")),
            input,
        })
    }
}

/// The segment's turns; `None` if any are left out.
pub(super) fn read(input: &Source, problems: &mut Problems) -> Option<Snapshot> {
    let mut text = problems.note(input.text().map_err(dispensable))?;
    if text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')) {
        text = text.replace("\r\n", "\n");
    }
    if text.trim_end().lines().next_back()?.starts_with("[... TRUNCATED at ") {
        return None;
    }
    let turns = turns(&text);
    let stated = between(&text, "\n- Turn count: ", "\n").and_then(|count| count.parse().ok());
    if turns.is_empty() || stated.is_some_and(|count: usize| turns.len() < count) {
        problems.push(Problem::damaged(input.path(), "the segment ends before its last turn"));
        return None;
    }
    let mut items = Vec::new();
    for (number, Turn { speaker, line, text }) in turns.into_iter().enumerate() {
        let (mut push, text) = (|body| items.push(Item { number, line, body }), text.trim_end());
        match speaker {
            "System" => push(Body::System(text.to_owned())),
            "Assistant" => assistant(text, number, push),
            "Function" => {
                let text = text.strip_prefix("[tool_response]").unwrap_or(text);
                let text = text.strip_prefix('\n').unwrap_or(text).to_owned();
                push(Body::Result { call: None, text });
            }
            _ => {
                let (text, author) = (text.to_owned(), Author::Unrecorded);
                push(Body::User(UserItem { text, author, prompt: None }));
            }
        }
    }
    Some(Snapshot { path: input.path().to_owned(), items, has_thoughts: false })
}

struct Turn<'a> {
    speaker: &'a str,
    line: u64,
    text: &'a str,
}

/// A turn's text is not escaped and may quote another segment, so only the next number starts one.
fn turns(segment: &str) -> Vec<Turn<'_>> {
    let (mut turns, mut heading) = (Vec::<Turn<'_>>::new(), None::<String>);
    let (mut start, mut at) = (0, 0);
    for (line, text) in (1..).zip(segment.split_inclusive('\n')) {
        let speaker = heading.as_ref().and_then(|heading| text.strip_prefix(heading.as_str()));
        let speaker = speaker.and_then(|rest| rest.trim_end().strip_suffix(')'));
        if let Some(speaker @ ("System" | "Human" | "Assistant" | "Function")) = speaker {
            if let Some(last) = turns.last_mut() {
                last.text = &segment[start..at];
            }
            start = at + text.len();
            turns.push(Turn { speaker, line, text: &segment[start..] });
            heading = Some(format!("### Turn {} (", turns.len()));
        } else if heading.is_none() && text.trim_end() == TURNS_HEADING {
            heading = Some(FIRST_TURN.to_owned());
        }
        at += text.len();
    }
    turns
}

/// A reply, then each call as `[tool_request: name]` and `- key: value` lines.
fn assistant(text: &str, turn: usize, mut push: impl FnMut(Body)) {
    let mut reply = String::new();
    let mut calls: Vec<(&str, Vec<(&str, String)>)> = Vec::new();
    for line in text.split('\n') {
        let is_name = |key: &str| !key.is_empty() && !key.contains(char::is_whitespace);
        let tool = line.strip_prefix("[tool_request: ").and_then(|rest| rest.strip_suffix(']'));
        let argument = line.strip_prefix("- ").and_then(|rest| rest.split_once(": "));
        match (tool, calls.last_mut(), argument.filter(|(key, _)| is_name(key))) {
            (Some(tool), ..) => calls.push((tool, Vec::new())),
            (_, None, _) => reply.extend([line, "\n"]),
            (_, Some((_, arguments)), Some((key, value))) => arguments.push((key, value.into())),
            (_, Some((_, arguments)), None) => match arguments.last_mut() {
                Some((_, value)) => value.extend(["\n", line]),
                None => arguments.push(("input", line.into())),
            },
        }
    }
    push(Body::Reply(reply.trim_end().to_owned()));
    for (index, (tool, arguments)) in calls.into_iter().enumerate() {
        let members: Vec<_> = arguments.iter().map(|(key, value)| member(key, value)).collect();
        let arguments = format!("{{{}}}", members.join(","));
        push(Body::Call { id: Fingerprint::of((turn, index)), tool: tool.to_owned(), arguments });
    }
}

/// A segment writes a string bare and any other value as JSON.
fn member(key: &str, value: &str) -> String {
    let quoted = |text| serde_json::Value::from(text).to_string();
    let is_json = !value.starts_with('"') && json::parse::<Raw<'_>>(value).is_ok();
    format!("{}:{}", quoted(key), if is_json { value.to_owned() } else { quoted(value) })
}

/// Gives a segment's calls the ids that they have in the log: by position if both have the same
/// tools in the same order, and else by their arguments.
pub(super) fn identify_calls(segment: &mut Snapshot, logged: &Stretch, entries: &Entries) {
    let logged: Vec<_> = logged.in_context().filter(|slot| slot.part == Part::Call).collect();
    let calls = segment.items.iter_mut().filter_map(|item| match &mut item.body {
        Body::Call { id, tool, arguments } => Some((id, tool.as_str(), arguments.as_str())),
        _ => None,
    });
    let calls: Vec<_> = calls.collect();
    let tools = logged.iter().filter_map(|slot| Some(entries[slot.entry].call()?.tool.as_str()));
    if tools.eq(calls.iter().map(|&(_, tool, _)| tool)) {
        calls.into_iter().zip(logged).for_each(|((id, ..), slot)| *id = slot.print);
        return;
    }
    let mut by_text = FxHashMap::<_, VecDeque<_>>::default();
    for slot in logged {
        let text = Fingerprint::of_text(&entries.text(slot.entry));
        by_text.entry(text).or_default().push_back(slot.print);
    }
    for (id, tool, arguments) in calls {
        let text = Fingerprint::of_text(&tool::call(tool, arguments).text);
        *id = by_text.get_mut(&text).and_then(VecDeque::pop_front).unwrap_or(*id);
    }
}
