//! OpenTelemetry's spans and log records, as OTLP JSON.

use super::attributes::Attributes;
use super::dialect::Content;
use super::{Logged, Visit, time_in};
use crate::harness::requests::shape::{Counts, elements, first_text, objects};
use crate::read::json::Fields;

pub(super) fn read(record: &Fields<'_>, visit: Visit<'_>) {
    for [resources, scopes, rows] in
        [["resourceSpans", "scopeSpans", "spans"], ["resourceLogs", "scopeLogs", "logRecords"]]
    {
        let resources = objects(record, resources);
        let scopes = resources.iter().flat_map(|resource| objects(resource, scopes));
        for row in scopes.filter_map(|scope| elements(scope.get(rows)?)).flatten() {
            span(&row.fields().unwrap_or_default(), row.get(), visit);
        }
    }
}

fn span(span: &Fields<'_>, within: &str, visit: Visit<'_>) {
    let attributes = Attributes::of(span);
    let Some(content) = Content::of(span, &attributes) else { return };
    let status = span.object("status").unwrap_or_default();
    let is_error = status.value("code") == Some(2) || status.is("code", "STATUS_CODE_ERROR");
    let session =
        attributes.first(&["gen_ai.conversation.id", "session.id", "gcp.vertex.agent.session_id"]);
    let model = attributes.first(&[
        "gen_ai.response.model",
        "gen_ai.request.model",
        "llm.model_name",
        "ai.model.id",
    ]);
    visit(Logged {
        within: Some(within),
        sent: content.sent(&attributes),
        reply: Some(content.reply(&attributes)),
        started: time_in(span, &["startTimeUnixNano", "timeUnixNano"])
            .or_else(|| time_in(span, &["observedTimeUnixNano"])),
        ended: time_in(span, &["endTimeUnixNano"]),
        failed: is_error || attributes.has("error.type"),
        session: session.map(String::from),
        model: model.map(String::from),
        tokens: tokens(&attributes),
        span: first_text(span, &["spanId"]).filter(|_| content.has_own_span).map(String::from),
        parent_span: first_text(span, &["parentSpanId"]).map(String::from),
        is_compacted: attributes.is("gen_ai.conversation.compacted", "true"),
        longest: content.longest,
    });
}

fn tokens(attributes: &Attributes<'_>) -> Counts {
    Counts {
        prompt: attributes.count(&[
            "gen_ai.usage.input_tokens",
            "gen_ai.usage.prompt_tokens",
            "llm.token_count.prompt",
            "ai.usage.inputTokens",
            "ai.usage.promptTokens",
        ]),
        cache_read: attributes.count(&[
            "gen_ai.usage.cache_read.input_tokens",
            "gen_ai.usage.cache_read_input_tokens",
            "llm.token_count.prompt_details.cache_read",
            "ai.usage.cachedInputTokens",
        ]),
        cache_write: attributes.count(&[
            "gen_ai.usage.cache_creation.input_tokens",
            "gen_ai.usage.cache_creation_input_tokens",
            "gen_ai.usage.cache_write_input_tokens",
            "llm.token_count.prompt_details.cache_write",
        ]),
        cache_write_hour: None,
        output: attributes.count(&[
            "gen_ai.usage.output_tokens",
            "gen_ai.usage.completion_tokens",
            "llm.token_count.completion",
            "ai.usage.outputTokens",
            "ai.usage.completionTokens",
        ]),
    }
}
