//! The version 2 log's envelope: `{"v", "seq", "ts", "kind", …}`, with records for turns and settings.

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::Error as _;

use super::context::Keep;
use super::item::{Item, ToolCall};
use super::replay::Replay;
use crate::harness::fx::header::Header;
use crate::harness::fx::sequence::Position;
use crate::problem::Problems;
use crate::read::json::{self, Raw, Text};
use crate::read::records::{self, Record};
use crate::read::sign::Sign;
use crate::{Fidelity, Problem, Session};

/// What gives away the record of a boundary.
const SIGNS: [Sign; 1] = [Sign { name: "kind", value: r#""compact"# }];

/// Data that is longer than this is no reference to a blob, however it is spaced.
const LONGEST_REFERENCE: usize = 256;

#[derive(Deserialize)]
struct Line<'a> {
    v: u64,
    seq: u64,
    ts: Option<i64>,
    #[serde(borrow)]
    kind: Text<'a>,
    turn: Option<u64>,
    #[serde(borrow, rename = "type")]
    item: Option<Text<'a>>,
    #[serde(borrow)]
    data: Option<Raw<'a>>,
    #[serde(borrow)]
    key: Option<Text<'a>>,
    #[serde(borrow)]
    value: Option<Raw<'a>>,
    #[serde(borrow)]
    through: Option<Raw<'a>>,
    #[serde(borrow)]
    from: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Compacted<'a> {
    #[serde(borrow, default)]
    summary: Text<'a>,
    keep_from_turn: Option<u64>,
    keep_tool_steps: Option<u64>,
    keep_steering: Option<u64>,
}

#[derive(Deserialize)]
struct ModelCall<'a> {
    input_tokens: Option<u64>,
    #[serde(borrow)]
    purpose: Option<Text<'a>>,
}

pub(in crate::harness::fx) fn read(
    header: &Header,
    session: Session,
    problems: &mut Problems,
) -> Result<Session, Problem> {
    let mut log = Log { replay: Replay::new(header, session), drafts: FxHashMap::default() };
    records::read(&header.log, &SIGNS, problems, |record| log.line(record))?;
    log.end_turn();
    Ok(log.replay.finish(problems))
}

struct Log<'a> {
    replay: Replay<'a>,
    /// The calls and the reply that fx saved as they began. Each is written again when it ends,
    /// unless fx crashes first.
    drafts: FxHashMap<Draft, (Position, String)>,
}

#[derive(PartialEq, Eq, Hash)]
enum Draft {
    Reply,
    Call(String),
}

impl Log<'_> {
    fn line(&mut self, record: Record<'_>) -> Result<(), json::Error> {
        let line: Line<'_> = record.parse()?;
        let at = Position { version: line.v, seq: line.seq, millis: line.ts, line: record.line };
        self.replay.sequence.check_version(at);
        match &*line.kind {
            "item" => return self.item(&line, at),
            "compacted" => return self.compacted(&line, at),
            "pruned" => _ = self.replay.admit(at),
            // Under a kind that is not known, a compaction or an item would pass for bookkeeping.
            kind if kind.starts_with("compact") || line.item.is_some() && line.data.is_some() => {
                return Err(json::Error::custom("an unknown kind"));
            }
            _ if !self.replay.admit(at) => {}
            "turn_started" => self.enter(line.turn),
            "turn_committed" | "turn_interrupted" => self.end_turn(),
            "set" => self.set(&line, at),
            "rewound" => self.rewind(&line),
            _ => {}
        }
        Ok(())
    }

    fn item(&mut self, line: &Line<'_>, at: Position) -> Result<(), json::Error> {
        let kind = line.item.as_deref().unwrap_or_default();
        let data = self.data(line, at);
        let data = data.as_deref();
        let item = data.map(|data| Item::parse(kind, data)).transpose()?.flatten();
        if !self.replay.admit(at) {
            return Ok(());
        }
        self.enter(line.turn);
        match (kind, item, data) {
            (_, Some(item), _) => {
                match &item {
                    Item::Reply(_) => self.drafts.remove(&Draft::Reply),
                    Item::Call(call) => self.drafts.remove(&Draft::Call(call.call_id.to_string())),
                    _ => None,
                };
                self.replay.push(item, at);
            }
            ("assistant_running", _, Some(data)) => {
                self.drafts.insert(Draft::Reply, (at, data.to_owned()));
            }
            ("tool_running", _, Some(data)) => {
                let ToolCall { call_id, .. } = json::parse(data)?;
                if self.replay.timeline.calls.get(&call_id).is_none() {
                    self.drafts.insert(Draft::Call(call_id.into()), (at, data.to_owned()));
                }
            }
            ("model_call", _, Some(data)) => {
                let ModelCall { input_tokens, purpose } = json::parse(data)?;
                if let Some(tokens) = input_tokens.filter(|_| purpose.as_deref() == Some("turn")) {
                    self.replay.request(tokens, at);
                }
            }
            ("superseded", ..) => {
                self.drafts.clear();
                let (turn, _) = self.replay.turn();
                self.replay.take_back(turn..=turn, 0);
                self.replay.end_turn();
            }
            _ => {}
        }
        Ok(())
    }

    fn compacted(&mut self, line: &Line<'_>, at: Position) -> Result<(), json::Error> {
        let data = self.data(line, at);
        let compacted: Option<Compacted<'_>> = data.as_deref().map(json::parse).transpose()?;
        let keep = compacted.as_ref().and_then(|compacted| {
            Some(Keep::From {
                turn: compacted.keep_from_turn?,
                steps: compacted.keep_tool_steps.unwrap_or(0),
                steering: compacted.keep_steering.unwrap_or(0),
            })
        });
        if self.replay.admit(at) {
            self.enter(line.turn);
            let summary = compacted.as_ref().map(|compacted| &*compacted.summary);
            self.replay.checkpoint(summary, keep.unwrap_or(Keep::Nothing), at);
        }
        Ok(())
    }

    /// Drops whole turns, or with `from` only the end of one.
    fn rewind(&mut self, line: &Line<'_>) {
        let number = |raw: Option<Raw<'_>>| raw?.parse::<u64>().ok();
        match (line.turn, number(line.from)) {
            (Some(turn), Some(from)) => {
                self.drafts.retain(|_, (at, _)| at.seq < from);
                self.replay.take_back(turn..=turn, from);
            }
            (Some(turn), None) => {
                self.end_turn();
                self.replay.take_back(turn..=number(line.through).unwrap_or(turn), 0);
            }
            (None, _) => {
                let reason = "the session was rewound, and the record does not say how far";
                self.replay.timeline.admit(Fidelity::Approximate(reason));
            }
        }
    }

    fn set(&mut self, line: &Line<'_>, at: Position) {
        match (line.key.as_deref(), line.value) {
            (Some("prefs"), Some(value)) => {
                if let Some(model) = value.fields().and_then(|prefs| prefs.text("model")) {
                    self.replay.model = Some(Rc::from(&*model));
                }
            }
            (Some("moved_files"), Some(value)) => self.replay.sidecars.note_moves(value, at.line),
            _ => {}
        }
    }

    /// A record's data, from the blob that it names if it was too large for its line.
    fn data<'a>(&mut self, line: &Line<'a>, at: Position) -> Option<Cow<'a, str>> {
        let data = line.data?;
        let short = Some(data).filter(|data| data.get().len() <= LONGEST_REFERENCE);
        match short.and_then(|data| data.fields()?.text("$blob")) {
            Some(hash) => self.replay.blob(&hash, at.line).map(Cow::Owned),
            None => Some(Cow::Borrowed(data.get())),
        }
    }

    /// Makes a record's turn the newest, whether or not the record that started it is there.
    fn enter(&mut self, turn: Option<u64>) {
        if let Some(turn) = turn.filter(|&turn| turn != self.replay.turn().0) {
            self.end_turn();
            self.replay.start_turn(turn);
        }
    }

    fn end_turn(&mut self) {
        let mut drafts: Vec<_> = self.drafts.drain().collect();
        drafts.sort_by_key(|(_, (at, _))| (at.line, at.seq));
        for (draft, (at, data)) in drafts {
            let kind = if draft == Draft::Reply { "assistant" } else { "tool_call" };
            if let Ok(Some(item)) = Item::parse(kind, &data) {
                self.replay.push(item, at);
            }
        }
        self.replay.end_turn();
    }
}
