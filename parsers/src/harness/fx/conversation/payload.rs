//! The `fx-compactor-v1` payload: the model's notes, set among exact copies and fx's own lines.
//!
//! fx cuts long texts wherever a byte count falls. The word beside such a cut is fx's doing, so it
//! becomes a digest entry, which no rule about the model's spelling reads.

use serde::Deserialize;

use super::summary::{Summary, Writer};
use crate::model::{Kind, Role};
use crate::read::json::{self, Raw, Text};

pub(super) const MARKER: &str = "fx-compactor-v";

/// The bytes at which fx cuts each kind of note, leaving no mark.
const WORK_LIMIT: usize = 1200;
const WHY_LIMIT: usize = 300;
const EARLIER_LIMIT: usize = 2400;

/// How far short of its limit a cut can fall, to end on a character and not on a space.
const CUT_SLACK: usize = 4;

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Payload<'a> {
    earlier: Option<Text<'a>>,
    turns: Option<Vec<Turn<'a>>>,
    /// The turn that the checkpoint divided.
    open: Option<Turn<'a>>,
    entries: Option<Vec<Fact<'a>>>,
    used: Option<Vec<Used<'a>>>,
    turn_count: u64,
    tool_count: u64,
    ledger_count: u64,
    saved: Option<bool>,
    /// A provider's own compaction block.
    provider: Option<Raw<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Turn<'a> {
    number: u64,
    users: Vec<Text<'a>>,
    work: Option<Text<'a>>,
    #[serde(rename = "final")]
    reply: Option<Text<'a>>,
    tools: Vec<Tool<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Tool<'a> {
    number: u64,
    line: Text<'a>,
    why: Option<Text<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Fact<'a> {
    text: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Used<'a> {
    kind: Text<'a>,
    name: Text<'a>,
}

pub(super) fn push(writer: &mut Writer<'_>, text: &str) -> Summary {
    let (version, body) = text.split_once('\n').unwrap_or((text, ""));
    let Ok(payload) = json::parse::<Payload<'_>>(body) else {
        writer.push(Role::Digest, text);
        let cause = "a checkpoint's payload does not parse, so its notes were not checked";
        return Summary { unchecked: Some(cause), ..Summary::readable(None) };
    };
    writer.push(Role::Boilerplate, "<compacted_conversation>");
    push_note(writer, payload.earlier.as_deref(), Some(EARLIER_LIMIT));
    for turn in payload.turns.iter().flatten() {
        push_turn(writer, &format!("Turn {}", turn.number), turn);
    }
    if let Some(open) = &payload.open {
        push_turn(writer, "Turn in progress", open);
    }
    for fact in payload.entries.iter().flatten() {
        push_note(writer, Some(&fact.text), None);
    }
    for used in payload.used.iter().flatten() {
        writer.push(Role::Digest, &format!("{} {}", &*used.kind, &*used.name));
    }
    let newer = "a checkpoint's payload is of an unknown version, so some of it may be missed";
    Summary {
        kind: if payload.provider.is_some() { Kind::Opaque } else { Kind::Summary },
        pointer: payload.pointer(),
        unchecked: (version.strip_prefix(MARKER) != Some("1")).then_some(newer),
    }
}

impl Payload<'_> {
    /// The handles of the turns, tool calls and earlier payloads that fx saved.
    fn pointer(&self) -> Option<String> {
        let turns = || self.turns.iter().flatten().chain(&self.open);
        let last_turn = turns().map(|turn| turn.number).fold(self.turn_count, u64::max);
        let tools = turns().flat_map(|turn| &turn.tools);
        let last_tool = tools.map(|tool| tool.number).fold(self.tool_count, u64::max);
        let ranges: Vec<_> = [('M', last_turn), ('T', last_tool), ('L', self.ledger_count)]
            .into_iter()
            .filter_map(|(letter, last)| match last {
                0 => None,
                1 => Some(format!("{letter}1")),
                _ => Some(format!("{letter}1 to {letter}{last}")),
            })
            .collect();
        (self.saved != Some(false) && !ranges.is_empty())
            .then(|| format!("read_tool_result with {}", ranges.join(", ")))
    }
}

fn push_turn(writer: &mut Writer<'_>, heading: &str, turn: &Turn<'_>) {
    writer.push(Role::Digest, heading);
    for prompt in &turn.users {
        push_exact(writer, Role::User, prompt);
    }
    push_note(writer, turn.work.as_deref(), Some(WORK_LIMIT));
    for tool in &turn.tools {
        writer.push(Role::Digest, &format!("T{} {}", tool.number, &*tool.line));
        push_note(writer, tool.why.as_deref(), Some(WHY_LIMIT));
    }
    push_exact(writer, Role::Assistant, turn.reply.as_deref().unwrap_or_default());
}

fn push_exact(writer: &mut Writer<'_>, role: Role, text: &str) {
    let Some((head, mark, tail)) = split_at_omission(text) else {
        return writer.push_copy(role, text, false);
    };
    writer.push_copy(role.clone(), head, true);
    writer.push(Role::Boilerplate, mark);
    writer.push_copy(role, tail, true);
}

fn push_note(writer: &mut Writer<'_>, note: Option<&str>, limit: Option<usize>) {
    let (mut text, check) = split_at_check(note.unwrap_or_default());
    let mut length = text.len();
    if let Some((head, mark, tail)) = split_at_omission(text) {
        let (whole, last_word) = split_at_last_word(head);
        let (first_word, rest) = tail.split_at(tail.find(ends_word).unwrap_or(tail.len()));
        writer.push(Role::Summary, whole);
        writer.push(Role::Digest, last_word);
        writer.push(Role::Boilerplate, mark);
        writer.push(Role::Digest, first_word);
        length = (head.len() + tail.len()).saturating_add(omitted_bytes(mark).unwrap_or(0));
        text = rest;
    }
    let was_cut = limit.is_some_and(|limit| (limit - CUT_SLACK..=limit).contains(&length));
    let (whole, last_word) = if was_cut { split_at_last_word(text) } else { (text, "") };
    writer.push(Role::Summary, whole);
    writer.push(Role::Digest, last_word);
    writer.push(Role::Boilerplate, check);
}

/// Parts a note from the suffix in which fx repeats the values that it could not confirm.
fn split_at_check(note: &str) -> (&str, &str) {
    note.split_at(note.find(" [check: ").filter(|_| note.ends_with(']')).unwrap_or(note.len()))
}

/// The text on either side of a `[N bytes left out here…]` mark, and the mark.
fn split_at_omission(text: &str) -> Option<(&str, &str, &str)> {
    let (before, _) = text.split_once(" bytes left out here")?;
    let head = before.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix('[')?;
    let rest = &text[head.len()..];
    let (mark, tail) = rest.split_at(rest.find(']')? + 1);
    Some((head.strip_suffix('\n').unwrap_or(head), mark, tail.strip_prefix('\n').unwrap_or(tail)))
}

fn omitted_bytes(mark: &str) -> Option<usize> {
    mark.strip_prefix('[')?.split(' ').next()?.parse().ok()
}

fn split_at_last_word(text: &str) -> (&str, &str) {
    text.split_at(text.trim_end_matches(|c| !ends_word(c)).len())
}

/// Scripts that set no spaces between words lie above U+2E80.
fn ends_word(c: char) -> bool {
    c.is_whitespace() || c >= '\u{2e80}'
}
