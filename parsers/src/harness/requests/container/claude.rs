//! The folder that Claude Code fills under `OTEL_LOG_RAW_API_BODIES=file:DIR`: a file for each body,
//! and an index that pairs them.

use super::{Logged, Sent, Visit, time_in};
use crate::Problem;
use crate::harness::requests::shape::Reply;
use crate::problem::Problems;
use crate::read::json::Fields;
use crate::read::records;
use crate::source::Source;

/// The index of a folder, if it is one of these.
pub(crate) fn index(folder: &Source) -> Option<Source> {
    let index = folder.join("index.jsonl").find()?;
    records::probe(&index, |row| is_row(row).then_some(())).ok()??;
    Some(index)
}

fn is_row(row: &Fields<'_>) -> bool {
    row.has("request_file") && row.has("timestamp")
}

pub(crate) fn read(folder: &Source, row: &Fields<'_>, problems: &mut Problems, visit: Visit<'_>) {
    let mut body = |member: &str| {
        let path = row.text(member)?;
        // The folder may have moved since a whole path was written.
        let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
        let missing =
            || Problem::incomplete(folder.join(name), "a body that the index names is missing");
        problems.note(folder.sidecar(name).ok_or_else(missing).and_then(|file| file.text()))
    };
    let request = body("request_file");
    let response = body("response_file");
    visit(Logged {
        sent: Sent::observed(request.as_deref()),
        reply: response.as_deref().and_then(Reply::of_body),
        started: time_in(row, &["timestamp"]),
        session: row.text("session_id").map(String::from),
        model: row.text("model").map(String::from),
        ..Logged::default()
    });
}
