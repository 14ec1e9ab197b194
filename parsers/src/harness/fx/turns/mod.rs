//! The turn log, and the single `session.json` that came before it.
//!
//! Each `history_turn_committed` appends a whole turn, and a state replacement restates them all
//! with `context_history_start`, the first turn that `/compact` left. No summary is stored:
//! [`history`] works out where turns were dropped, and [`digest`] what stood in for them.

mod digest;
mod history;
mod turn;

use std::ops::ControlFlow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use memchr::memmem;
use serde::Deserialize;

pub(super) use self::digest::is_digest;
use self::history::{History, WINDOW};
use self::turn::Turn;
use super::header::Header;
use super::sequence::{Order, Position, Sequence};
use crate::model::{Fidelity, SourceId, Stamp};
use crate::problem::Problems;
use crate::read::json::{self, Raw, Text};
use crate::read::records::{self, Record};
use crate::read::sign::Sign;
use crate::read::time;
use crate::source::Source;
use crate::{Place, Problem, Session};

/// What gives away a record of the state that `/compact` leaves.
const SIGNS: [Sign; 1] = [Sign { name: "kind", value: r#""state_replacement_"# }];

#[derive(Deserialize)]
struct Line<'a> {
    schema_version: u64,
    seq: u64,
    timestamp_ms: Option<i64>,
    #[serde(borrow)]
    kind: Text<'a>,
    #[serde(borrow)]
    payload: Option<Payload<'a>>,
}

/// The members of every kind's payload that matter.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Payload<'a> {
    turn: Option<Turn<'a>>,
    total_input_tokens: Option<u64>,
    checkpoint: Option<Route<'a>>,
    base64: Option<Raw<'a>>,
}

/// The model of a request, which the environment may have set over the saved preference.
#[derive(Deserialize)]
struct Route<'a> {
    #[serde(borrow)]
    route_model: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct State<'a> {
    #[serde(borrow)]
    history: Vec<Turn<'a>>,
    context_history_start: Option<usize>,
    updated_at_ms: Option<i64>,
}

/// False only if the log has too few turns for the window and no replacement.
pub(super) fn may_have_boundary(log: &Source) -> bool {
    let [turn, replacement, newer] =
        [r#""history_turn_committed""#, r#""state_replacement_"#, r#"{"schema_version":2,"log_"#]
            .map(memmem::Finder::new);
    let (mut turns, mut may, mut problems) = (0, false, Problems::default());
    let read = records::read_until(log, &[], &mut problems, |record| {
        let bytes = record.text.as_bytes();
        turns += turn.find_iter(bytes).count();
        may = turns > WINDOW || replacement.find(bytes).is_some() || newer.find(bytes).is_some();
        Ok(if may { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    });
    may || read.is_err() || !problems.into_vec().is_empty()
}

pub(super) fn read_snapshot(
    header: &Header,
    mut session: Session,
    problems: &mut Problems,
) -> Result<Session, Problem> {
    let source = session.add_file(header.log.path());
    let mut history = History::new(session, header.model.as_deref());
    records::document(&header.log, |text| {
        let state: State<'_> = json::parse(text)?;
        let stamp = Stamp::new(source, 0, state.updated_at_ms.and_then(time::millis));
        history.replace(&state.history, state.context_history_start.unwrap_or(0), stamp);
        Ok(())
    })?;
    let mut session = history.finish(problems);
    for boundary in &mut session.boundaries {
        boundary.fidelity.lower(Fidelity::Approximate("rebuilt by the rules of a later release"));
    }
    Ok(session)
}

pub(super) fn read_log(
    header: &Header,
    mut session: Session,
    problems: &mut Problems,
) -> Result<Session, Problem> {
    let mut log = Log {
        source: session.add_file(header.log.path()),
        history: History::new(session, header.model.as_deref()),
        sequence: Sequence::new(header),
        replacement: None,
        undecoded: Vec::new(),
    };
    records::read(&header.log, &SIGNS, problems, |record| log.line(record))?;
    log.sequence.report(problems);
    for line in log.undecoded {
        let cause = "a state replacement does not decode, so a /compact may be missed";
        problems.push(Problem::incomplete(header.log.path(), cause).at(Place::Line(line)));
    }
    Ok(log.history.finish(problems))
}

struct Log<'a> {
    source: SourceId,
    history: History,
    sequence: Sequence<'a>,
    /// The chunks so far of a replacement, which counts only once it is committed.
    replacement: Option<Vec<u8>>,
    /// The lines that commit a replacement which could not be read.
    undecoded: Vec<u64>,
}

impl Log<'_> {
    fn line(&mut self, record: Record<'_>) -> Result<(), json::Error> {
        let Line { schema_version: version, seq, timestamp_ms: millis, kind, payload } =
            record.parse()?;
        let at = Position { version, seq, millis, line: record.line };
        self.sequence.check_version(at);
        match self.sequence.admit(at) {
            Order::Repeat => return Ok(()),
            Order::Next => {}
            order => self.history.lose_records(order),
        }
        let stamp = Stamp::new(self.source, record.line, millis.and_then(time::millis));
        let payload = payload.unwrap_or_default();
        match &*kind {
            "history_turn_committed" => {
                if let Some(turn) = &payload.turn {
                    self.history.commit(turn, payload.total_input_tokens, stamp);
                }
            }
            "recovery_checkpoint_set" => {
                if let Some(model) = payload.checkpoint.and_then(|route| route.route_model) {
                    self.history.timeline.set_model(Some(&model));
                }
            }
            "state_replacement_started" => self.replacement = Some(Vec::new()),
            "state_replacement_chunk" => {
                let chunk = payload.base64.and_then(Raw::text).unwrap_or_default();
                let mut state = self.replacement.take().unwrap_or_default();
                let decoded = BASE64_STANDARD.decode_vec(chunk.as_bytes(), &mut state);
                self.replacement = decoded.is_ok().then_some(state);
            }
            "state_replacement_committed" => self.replace(stamp),
            _ => {}
        }
        Ok(())
    }

    fn replace(&mut self, stamp: Stamp) {
        let bytes = self.replacement.take().unwrap_or_default();
        match json::parse::<State<'_>>(&String::from_utf8_lossy(&bytes)) {
            Ok(state) => {
                let start = state.context_history_start.unwrap_or(0);
                self.history.replace(&state.history, start, stamp);
            }
            Err(_) => {
                self.undecoded.push(stamp.position);
                self.history.lose_records(Order::AfterGap);
            }
        }
    }
}
