//! LangSmith's runs. A run may come in two halves, as it is uploaded: a `post` and a `patch`.

use super::{Logged, Sent, Visit, time_in};
use crate::harness::requests::shape::{Reply, elements, first_text};
use crate::read::json::{Fields, Raw};

pub(super) fn is_its(record: &Fields<'_>) -> bool {
    let opens_with_one =
        || halves(record).first().and_then(|run| run.fields()).is_some_and(|run| is_run(&run));
    is_run(record) || opens_with_one()
}

fn is_run(run: &Fields<'_>) -> bool {
    run.has("id")
        && (run.has("dotted_order") || run.has("run_type") || run.is("operation", "patch"))
}

fn halves<'a>(batch: &Fields<'a>) -> Vec<Raw<'a>> {
    ["post", "patch", "runs"]
        .iter()
        .filter_map(|name| elements(batch.get(name)?))
        .flatten()
        .collect()
}

pub(super) fn read(record: &Fields<'_>, visit: Visit<'_>) {
    if is_run(record) {
        return run(record, None, visit);
    }
    for half in halves(record) {
        run(&half.fields().unwrap_or_default(), Some(half.get()), visit);
    }
}

fn run(run: &Fields<'_>, within: Option<&str>, visit: Visit<'_>) {
    let is_model = run.is("run_type", "llm");
    if !is_model && run.get("run_type").is_some() {
        return;
    }
    let failed = first_text(run, &["error"]).is_some();
    // A patch does not say what kind of run it ends, and a chain's output repeats the whole history.
    let is_reply = |output: &Fields<'_>| {
        is_model
            || ["generations", "choices", "candidates", "role", "usage", "usage_metadata"]
                .iter()
                .any(|name| output.has(name))
    };
    let output = run.get("outputs").filter(|output| output.fields().as_ref().is_some_and(is_reply));
    if !is_model && !failed && output.is_none() {
        return;
    }
    let about = run.object("extra").and_then(|extra| extra.object("metadata")).unwrap_or_default();
    visit(Logged {
        within,
        sent: if is_model {
            Sent::observed(run.get("inputs").map(Raw::get))
        } else {
            Sent::Elsewhere
        },
        reply: output.map(Reply::of),
        started: time_in(run, &["start_time"]),
        ended: time_in(run, &["end_time"]),
        failed,
        // The run's own `session_id` names its project.
        session: first_text(&about, &["thread_id", "session_id", "conversation_id"])
            .map(String::from),
        model: about.text("ls_model_name").map(String::from),
        span: run.text("id").map(String::from),
        parent_span: run.text("parent_run_id").map(String::from),
        ..Logged::default()
    });
}
