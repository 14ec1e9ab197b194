//! Logs of the HTTP bodies themselves: bare, in pairs, or in a HAR file.

use std::io::Read;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::read::MultiGzDecoder;

use super::{Logged, Sent, Visit, time_in};
use crate::harness::requests::gap::Gap;
use crate::harness::requests::shape::{Reply, Request, elements, first, first_text};
use crate::read::json::{self, Fields, Raw, Text};
use crate::read::text::between;
use crate::source::RECORD_LIMIT;

/// A route with one of these in its path takes messages too, but asks for no reply.
const OTHER_ROUTES: [&str; 8] = [
    "/audio/",
    "count-tokens",
    "count_tokens",
    "counttokens",
    "embedcontent",
    "/embeddings",
    "/input_tokens",
    "/moderations",
];

const TIMES: [&str; 6] = ["startedDateTime", "start_time", "started_at", "timestamp", "time", "ts"];

/// Whether a bare object is a request, rather than a saved chat, an event or an example to train on.
pub(super) fn is_surely_body(record: &Fields<'_>) -> bool {
    let Some(request) = Request::of(record).filter(|_| !record.has("type")) else { return false };
    let last = request.messages.last().and_then(|message| message.fields());
    match last {
        Some(last) if last.is("role", "assistant") || last.is("role", "model") => {
            record.has("max_tokens") || record.has("stream")
        }
        Some(_) => true,
        // Many things have a `model` and a text as their `input`.
        None => ["instructions", "previous_response_id", "tools", "stream", "store"]
            .iter()
            .any(|name| record.has(name)),
    }
}

pub(super) fn body(record: &Fields<'_>, visit: Visit<'_>) {
    if let Some(request) = Request::of(record) {
        visit(exchange(record, Sent::checked(request)));
    }
}

pub(super) fn har(record: &Fields<'_>, visit: Visit<'_>) {
    let entries = record.object("log").and_then(|log| elements(log.get("entries")?));
    for entry in entries.unwrap_or_default() {
        pair(&entry.fields().unwrap_or_default(), Some(entry.get()), visit);
    }
}

/// Each side is its body, or an object with the body in it. A body is JSON, or a string of it.
pub(super) fn pair(record: &Fields<'_>, within: Option<&str>, visit: Visit<'_>) {
    let Some(side) = first(record, &["request", "body"]).map(Raw::unquoted) else { return };
    let Ok(outer) = Fields::parse(&side) else { return };
    let url = first_text(&outer, &["url", "uri", "path"]).or_else(|| record.text("url"));
    // The query may hold a key.
    let route = url.as_deref().and_then(|url| url.split('?').next()).unwrap_or_default();
    let lower = route.to_lowercase();
    if OTHER_ROUTES.iter().any(|other| lower.contains(other)) {
        return;
    }
    let posted = || outer.object("postData")?.get("text");
    let inner = outer.get("body").or_else(posted).map(Raw::unquoted);
    let request = match inner.as_deref().map(Fields::parse) {
        None => Request::of(&outer).map(Sent::checked),
        Some(Ok(body)) => Request::of(&body).map(Sent::checked),
        Some(Err(_)) => inner
            .as_deref()
            .filter(|text| is_start_of_request(text))
            .map(|_| Sent::Lacking(Gap::Cut)),
    };
    let is_bodiless = inner.is_none() && outer.is("method", "POST") && is_model_route(&lower);
    let Some(mut sent) = request.or(is_bodiless.then_some(Sent::Lacking(Gap::NoMessages))) else {
        return;
    };
    if let Sent::Request(request) = &mut sent {
        request.asks_for_summary |= route.ends_with("/responses/compact");
    }
    let logged = exchange(record, sent);
    visit(Logged {
        within,
        started: time_in(&outer, &["timestamp"]).or(logged.started),
        model: between(route, "/models/", ":")
            .or_else(|| between(route, "/model/", "/"))
            .map(str::to_owned),
        ..logged
    });
}

fn is_start_of_request(text: &str) -> bool {
    text.starts_with('{')
        && ["\"messages\"", "\"input\"", "\"contents\""].iter().any(|list| text.contains(list))
}

fn is_model_route(route: &str) -> bool {
    ["/chat/completions", "/v1/messages", "/v1/responses", "generatecontent", "/converse"]
        .iter()
        .any(|end| route.ends_with(end))
}

/// A request with what its record says of the response.
fn exchange<'a>(record: &Fields<'_>, sent: Sent<'a>) -> Logged<'a> {
    let response = record.get("response");
    let outer = response.and_then(Raw::fields).unwrap_or_default();
    let status = |fields: &Fields<'_>| {
        ["status", "status_code"].iter().find_map(|name| fields.value::<i64>(name))
    };
    // A HAR file has the status 0 for a request that got no response.
    let is_refused =
        status(&outer).or_else(|| status(record)).is_some_and(|code| !(200..400).contains(&code));
    let session = first_text(record, &["session_id", "conversation_id", "thread_id"]);
    Logged {
        sent,
        reply: response.and_then(|response| reply(response, &outer)),
        started: time_in(record, &TIMES),
        ended: time_in(&outer, &["timestamp"]),
        failed: is_refused
            || record.get("error").is_some_and(|error| !matches!(error.get(), "false" | "\"\"")),
        session: session.map(String::from),
        ..Logged::default()
    }
}

fn reply(response: Raw<'_>, outer: &Fields<'_>) -> Option<Reply> {
    if let Some(content) =
        outer.object("content").filter(|content| content.has("mimeType") || content.has("text"))
    {
        let text = content.text("text")?;
        return if content.is("encoding", "base64") {
            Reply::of_body(&decoded(&text)?)
        } else {
            Reply::of_body(&text)
        };
    }
    match first(outer, &["body", "body_raw"]) {
        Some(body) => Reply::of_body(&body.unquoted()),
        None => Reply::of_body(&response.unquoted()).or_else(|| Some(Reply::of(response))),
    }
}

/// Polly keeps an array of chunks, as they came over the wire.
fn decoded(text: &str) -> Option<String> {
    let chunks = json::parse(text).unwrap_or_else(|_| vec![Text(text.into())]);
    let mut bytes = Vec::new();
    for chunk in chunks {
        BASE64_STANDARD.decode_vec(&*chunk, &mut bytes).ok()?;
    }
    if bytes.starts_with(b"\x1f\x8b") {
        let mut unpacked = Vec::new();
        // A recording may stop short of the trailer, and what came until then stands.
        _ = MultiGzDecoder::new(&bytes[..]).take(RECORD_LIMIT as u64).read_to_end(&mut unpacked);
        bytes = unpacked;
    }
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
