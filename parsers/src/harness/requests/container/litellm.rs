//! LiteLLM's standard logging payload.

use super::{Logged, Sent, Visit, time_in};
use crate::harness::requests::gap::Gap;
use crate::harness::requests::shape::{Counts, Reply, Request, first_text};
use crate::read::json::Fields;

/// A call type with one of these in its name asks a model for a reply.
const REPLIED: [&str; 4] = ["completion", "responses", "messages", "generate_content"];

/// What it puts where it shortens a text.
const TRUNCATED: &str = "litellm_truncated";

pub(super) fn read(record: &Fields<'_>, visit: Visit<'_>) {
    let kind = record.text("call_type").unwrap_or_default();
    if !REPLIED.iter().any(|name| kind.contains(name)) {
        return;
    }
    let settings = record.object("model_parameters").unwrap_or_default();
    let messages = record.get("messages");
    let sent = match messages.map(|list| list.get()) {
        None | Some("{}") => Sent::Lacking(Gap::NoMessages),
        Some(list) if memchr::memmem::find(list.as_bytes(), TRUNCATED.as_bytes()).is_some() => {
            Sent::Lacking(Gap::Cut)
        }
        Some(_) => {
            let mut request = Request::with_settings(messages, &settings);
            request.asks_for_summary |= kind.contains("compact");
            // It repeats the system prompt as the first message.
            let opening = request.messages.first().and_then(|message| message.fields());
            if settings.has("system") && opening.is_some_and(|message| message.is("role", "system"))
            {
                request.system = None;
            }
            Sent::checked(request)
        }
    };
    visit(Logged {
        sent,
        reply: record.get("response").map(Reply::of),
        started: time_in(record, &["startTime"]),
        ended: time_in(record, &["endTime"]),
        failed: record.is("status", "failure"),
        session: first_text(record, &["session_id"]).map(String::from),
        model: record.text("model").map(String::from),
        tokens: Counts::of(record),
        ..Logged::default()
    });
}
