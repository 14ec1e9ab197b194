//! The conversation log's envelope: `{"schema_version", "seq", "timestamp_ms", "event": {type: data}}`.

use serde::Deserialize;

use super::context::Keep;
use super::item::Item;
use super::replay::Replay;
use crate::harness::fx::header::Header;
use crate::harness::fx::sequence::Position;
use crate::problem::Problems;
use crate::read::json::{self, Fields, Text};
use crate::read::records::{self, Record};
use crate::read::sign::Sign;
use crate::{Problem, Session};

/// What gives away the record of a boundary.
const SIGNS: [Sign; 1] = [Sign { name: "context_checkpoint", value: "" }];

#[derive(Deserialize)]
struct Line<'a> {
    schema_version: u64,
    seq: u64,
    timestamp_ms: Option<i64>,
    #[serde(borrow)]
    event: Fields<'a>,
}

#[derive(Deserialize)]
struct Checkpoint<'a> {
    covers_through_seq: u64,
    #[serde(borrow, default)]
    summary: Text<'a>,
}

pub(in crate::harness::fx) fn read(
    header: &Header,
    session: Session,
    problems: &mut Problems,
) -> Result<Session, Problem> {
    let mut replay = Replay::new(header, session);
    records::read(&header.log, &SIGNS, problems, |record| read_line(&mut replay, record))?;
    Ok(replay.finish(problems))
}

fn read_line(replay: &mut Replay<'_>, record: Record<'_>) -> Result<(), json::Error> {
    let Line { schema_version: version, seq, timestamp_ms: millis, event } = record.parse()?;
    let at = Position { version, seq, millis, line: record.line };
    replay.sequence.check_version(at);
    if let Some(data) = event.get("context_checkpoint") {
        let Checkpoint { covers_through_seq, summary } = data.parse()?;
        if replay.admit(at) {
            replay.checkpoint(Some(&summary), Keep::After(covers_through_seq), at);
        }
        return Ok(());
    }
    let item = event.0.first().map(|(kind, data)| Item::parse(kind, data.get())).transpose()?;
    if let (true, Some(item)) = (replay.admit(at), item.flatten()) {
        // Turns have no records of their own, so each is known by the `seq` of its first item.
        let (_, running) = replay.turn();
        if matches!(item, Item::Prompt(_)) || !running && !matches!(item, Item::Note(_)) {
            replay.start_turn(seq);
        }
        let ends = matches!(item, Item::End(_));
        replay.push(item, at);
        if ends {
            replay.end_turn();
        }
    }
    Ok(())
}
