//! Amazon Bedrock's model invocation logs.

use super::{Logged, Sent, Visit, time_in};
use crate::harness::requests::gap::Gap;
use crate::harness::requests::shape::{Counts, Reply, Request};
use crate::read::json::Fields;

pub(super) fn read(record: &Fields<'_>, visit: Visit<'_>) {
    let model = record.text("modelId").map(String::from);
    if record.is("operation", "CountTokens")
        || model.as_deref().is_some_and(|model| model.contains("embed"))
    {
        return;
    }
    let input = record.object("input").unwrap_or_default();
    let output = record.object("output").unwrap_or_default();
    let sent = match input.object("inputBodyJson") {
        Some(body) => match Request::of(&body) {
            Some(request) => Sent::Request(request),
            // Models for pictures and the like are logged here too.
            None => return,
        },
        None if input.has("inputBodyS3Path") => Sent::Lacking(Gap::KeptElsewhere),
        None => Sent::Lacking(Gap::NoMessages),
    };
    visit(Logged {
        sent,
        reply: output.get("outputBodyJson").map(Reply::of),
        started: time_in(record, &["timestamp"]),
        failed: record.get("errorCode").is_some(),
        model,
        tokens: Counts {
            prompt: input.value("inputTokenCount"),
            output: output.value("outputTokenCount"),
            ..Counts::default()
        },
        ..Logged::default()
    });
}
