//! Langfuse: a trace with its observations, a page of its API, or the rows of a bulk export.

use super::{Logged, Sent, Visit, observed_reply, time_in};
use crate::harness::requests::shape::{Counts, elements, first, first_text};
use crate::read::json::{Fields, Raw};

const STARTS: [&str; 2] = ["startTime", "start_time"];
const SESSIONS: [&str; 2] = ["sessionId", "session_id"];

pub(super) fn is_its(record: &Fields<'_>) -> bool {
    let opens_with_one = |list: Vec<Raw<'_>>| {
        list.first().and_then(|row| row.fields()).is_some_and(|row| is_observation(&row))
    };
    is_observation(record) || observations(record).is_some_and(opens_with_one)
}

fn is_observation(row: &Fields<'_>) -> bool {
    row.has("type") && first(row, &STARTS).is_some() && (row.has("traceId") || row.has("trace_id"))
}

fn observations<'a>(record: &Fields<'a>) -> Option<Vec<Raw<'a>>> {
    elements(first(record, &["observations", "data"])?)
}

pub(super) fn read(record: &Fields<'_>, visit: Visit<'_>) {
    let trace = record.object("trace");
    let session = first_text(trace.as_ref().unwrap_or(record), &SESSIONS);
    match observations(record) {
        None => generation(record, None, session.as_deref(), visit),
        Some(rows) => {
            for row in rows {
                generation(
                    &row.fields().unwrap_or_default(),
                    Some(row.get()),
                    session.as_deref(),
                    visit,
                );
            }
        }
    }
}

fn generation(row: &Fields<'_>, within: Option<&str>, session: Option<&str>, visit: Visit<'_>) {
    let model = first_text(row, &["model", "provided_model_name"]);
    if !row.is("type", "GENERATION")
        || model.as_deref().is_some_and(|model| model.contains("embed"))
    {
        return;
    }
    let input = row.get("input").map(Raw::unquoted);
    let usage = first(row, &["usageDetails", "usage_details", "usage"]).and_then(Raw::fields);
    visit(Logged {
        within,
        sent: Sent::observed(input.as_deref()),
        reply: row.get("output").and_then(|output| observed_reply(&output.unquoted())),
        started: time_in(row, &STARTS),
        ended: time_in(row, &["endTime", "end_time"]),
        failed: row.is("level", "ERROR"),
        session: first_text(row, &SESSIONS).as_deref().or(session).map(str::to_owned),
        model: model.map(String::from),
        tokens: usage.as_ref().map(Counts::of).unwrap_or_default(),
        span: row.text("id").map(String::from),
        parent_span: first_text(row, &["parentObservationId", "parent_observation_id"])
            .map(String::from),
        ..Logged::default()
    });
}
