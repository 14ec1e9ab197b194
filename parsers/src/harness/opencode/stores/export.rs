//! An export: one JSON document with a session's `info` and all its `messages`.

use serde::Deserialize;

use crate::harness::opencode::header::{Header, Release};
use crate::harness::opencode::record::{Record, may_mark_boundary};
use crate::harness::opencode::v1::{self, FailedSummary};
use crate::harness::opencode::v2::{self, TailReasoning};
use crate::problem::Problems;
use crate::read::json::{Fields, Raw};
use crate::read::records;
use crate::read::sign::Sign;
use crate::read::text::LineFinder;
use crate::source::Source;
use crate::timeline::Timeline;
use crate::{Depth, Problem, Session, StoredSession};

/// What gives away the record of a boundary.
const SIGNS: [Sign; 1] = [Sign { name: "type", value: r#""compaction"# }];

#[derive(Deserialize)]
struct Export<'a> {
    #[serde(borrow)]
    info: Raw<'a>,
    messages: Vec<Raw<'a>>,
}

/// An element of a 1.x export's `messages`. In 2.x the element is the row itself.
#[derive(Deserialize)]
struct MessageWithParts<'a> {
    #[serde(borrow)]
    info: Raw<'a>,
    parts: Vec<Raw<'a>>,
}

/// The id of the session, if the record is an export.
pub(in crate::harness::opencode) fn session_id(record: &Fields<'_>) -> Option<String> {
    let id = record.object("info")?.text("id")?;
    (record.has("messages") && id.starts_with("ses_")).then(|| id.into())
}

pub(in crate::harness::opencode) fn recognises_start(start: &str) -> bool {
    let members = start.trim_start().strip_prefix('{').unwrap_or_default().trim_start();
    members.starts_with(r#""info""#) && Sign { name: "id", value: r#""ses_"# }.is_in(members)
}

pub(in crate::harness::opencode) fn session(input: Source) -> StoredSession {
    // Whatever goes wrong here goes wrong again when the session is read, and is reported then.
    let header = records::find(&input, |record| {
        Header::parse(record.parse::<Export<'_>>()?.info.get()).map(Some)
    });
    let header = header.ok().flatten().unwrap_or_else(|| Header::unknown(input.stem()));
    let path = input.clone();
    header.listed(&path, move |depth, problems| read(&input, depth, problems))
}

/// Exports that were written one after another to the same file are a session each.
fn read(input: &Source, depth: Depth, problems: &mut Problems) -> Result<Vec<Session>, Problem> {
    let (mut sessions, mut of_messages) = (Vec::new(), Problems::default());
    records::read(input, &SIGNS, problems, |document| {
        let export: Export<'_> = document.parse()?;
        let header = Header::parse(export.info.get())?;
        let mut timeline = header.timeline(input.path());
        if depth != Depth::Boundaries || may_have_boundary(document.text, &export.messages) {
            let source = timeline.session.add_file(input.path());
            let mut lines = LineFinder::new(document.text, document.line);
            walk(&mut timeline, &header, &export.messages, |value| {
                Record::new(value.get(), source, lines.line_of(value.get()))
            });
        }
        sessions.push(header.finish(timeline, &mut of_messages));
        Ok(())
    })?;
    problems.append(of_messages);
    if sessions.is_empty() {
        return Err(Problem::unreadable(input.path(), "the export has no readable session"));
    }
    Ok(sessions)
}

/// Judged by the first message that tells.
fn is_v2(messages: &[Raw<'_>]) -> bool {
    let mut messages = messages.iter().filter_map(|message| message.fields());
    messages.find(|own| own.has("type") || own.has("info")).is_some_and(|own| own.has("type"))
}

fn may_have_boundary(document: &str, messages: &[Raw<'_>]) -> bool {
    if !is_v2(messages) {
        return may_mark_boundary(document.as_bytes());
    }
    let kind = |row: &Raw<'_>| row.fields()?.text("type").map(|kind| v2::may_be_boundary(&kind));
    messages.iter().any(|row| kind(row).unwrap_or(true))
}

fn walk<'a>(
    timeline: &mut Timeline,
    header: &Header,
    messages: &[Raw<'a>],
    mut record: impl FnMut(Raw<'a>) -> Record<'a>,
) {
    if is_v2(messages) {
        let reasoning = match header.time.busy {
            Some(_) => TailReasoning::ProbablyDropped,
            None => TailReasoning::Kept,
        };
        let mut walk = v2::Walk::new(header, reasoning, v1::History::default());
        return messages.iter().for_each(|&row| walk.row(timeline, record(row), &[]));
    }
    let failed_summary =
        if header.predates(Release(1, 2)) { FailedSummary::Cuts } else { FailedSummary::Ignored };
    let mut walk = v1::Walk::new(header, failed_summary);
    for &message in messages {
        if let Some(MessageWithParts { info, parts }) = record(message).parse(timeline) {
            let info = record(info);
            walk.message(timeline, info, &parts.into_iter().map(&mut record).collect::<Vec<_>>());
        }
    }
    walk.finish(timeline);
}
