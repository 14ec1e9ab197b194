//! Where each instrumentation keeps a model call's messages in a span.
//!
//! Only model calls are read. The spans of agents, steps and tools repeat the same text.

use std::borrow::Cow;

use serde_json::Value;

use super::attributes::Attributes;
use super::{Sent, observed_reply};
use crate::harness::requests::atoms::hash;
use crate::harness::requests::gap::Gap;
use crate::harness::requests::shape::{Reply, objects};
use crate::read::json::{self, Fields, Raw};

/// The values of `gen_ai.operation.name` that ask a model for a reply.
const OPERATIONS: [&str; 2] = ["chat", "generate_content"];

/// The beta in which Anthropic's API clears old results.
const CLEARING: &str = "context-management-";

/// A model call's messages, each side as JSON.
#[derive(Default)]
pub(super) struct Content<'a> {
    system: Option<Cow<'a, str>>,
    input: Option<Cow<'a, str>>,
    output: Option<Cow<'a, str>>,
    /// What is wrong with the input, where the span says so.
    gap: Option<Gap>,
    /// False for a log record whose span may have many calls in it.
    pub has_own_span: bool,
    /// See [`Logged::longest`](super::Logged::longest).
    pub longest: Option<(usize, u64)>,
}

impl<'a> Content<'a> {
    /// `None` if the span is no model call.
    pub fn of(span: &Fields<'a>, attributes: &Attributes<'a>) -> Option<Self> {
        let sides = |input: &str, output: &str| Self {
            input: attributes.text(input),
            output: attributes.text(output),
            has_own_span: true,
            ..Self::default()
        };
        let is_genai = OPERATIONS.iter().any(|name| attributes.is("gen_ai.operation.name", name))
            || attributes.is("llm.request.type", "chat");
        let mut content = if attributes.is("openinference.span.kind", "LLM") {
            let bodies = sides("input.value", "output.value");
            let has_body = bodies.input.as_deref().is_some_and(|input| {
                !matches!(Sent::observed(Some(input)), Sent::Lacking(Gap::NoMessages))
            });
            // The flat messages leave compaction items out, so they are the second choice.
            if has_body {
                bodies
            } else {
                Self::flat(span, attributes, ["llm.input_messages.", "llm.output_messages."])
            }
        } else if attributes.has("ai.prompt.messages") {
            Self { output: vercel_reply(attributes), ..sides("ai.prompt.messages", "") }
        } else if attributes.text("gcp.vertex.agent.llm_request").is_some_and(|body| body != "{}") {
            sides("gcp.vertex.agent.llm_request", "gcp.vertex.agent.llm_response")
        } else if attributes.has_under("gen_ai.prompt.")
            && (is_genai || attributes.has("gen_ai.prompt.0.role"))
            && !attributes.has("gen_ai.input.messages")
        {
            Self::flat(span, attributes, ["gen_ai.prompt.", "gen_ai.completion."])
        } else if attributes.is("event.name", "api_request_body") {
            // Claude Code, when it sends its bodies to a collector.
            Self { has_own_span: false, ..sides("body", "") }
        } else if is_genai && attributes.has("gen_ai.input.messages") {
            let system = attributes.text("gen_ai.system_instructions");
            Self { system, ..sides("gen_ai.input.messages", "gen_ai.output.messages") }
        } else if is_genai
            || attributes.is("gcp.vertex.agent.llm_request", "{}")
                && attributes.has("gen_ai.request.model")
        {
            Self::in_events(span)
        } else {
            return None;
        };
        if attributes.is("anthropic.content.truncated", "true")
            || attributes.is("body_truncated", "true")
        {
            content.gap = Some(Gap::Cut);
        }
        // Some give the system prompt as plain text.
        if let Some(plain) = content.system.take_if(|system| !system.starts_with('[')) {
            content.system = Some(Value::from(plain).to_string().into());
        }
        Some(content)
    }

    /// One attribute for each field of each message.
    fn flat(span: &Fields<'_>, attributes: &Attributes<'_>, [input, output]: [&str; 2]) -> Self {
        let texts = attributes.texts_under(input).chain(attributes.texts_under(output));
        let measured = texts.map(|text| (text.chars().count(), hash(&*text)));
        Self {
            input: attributes.gathered(input).map(Cow::Owned),
            output: attributes.gathered(output).map(Cow::Owned),
            gap: has_dropped(span, "droppedAttributesCount").then_some(Gap::Dropped),
            has_own_span: true,
            longest: measured.max_by_key(|&(length, _)| length),
            system: None,
        }
    }

    /// One event for each message as Strands has it, or one event for all.
    fn in_events(span: &Fields<'a>) -> Self {
        let mut content = Self { has_own_span: true, ..Self::default() };
        let mut messages = Vec::new();
        for event in objects(span, "events") {
            let name = event.text("name").unwrap_or_default();
            let attributes = Attributes::of(&event);
            let role = name.strip_prefix("gen_ai.").and_then(|name| name.strip_suffix(".message"));
            if let Some((role, said)) = role.zip(attributes.text("content")) {
                let is_list = said.starts_with('[') && json::parse::<Raw<'_>>(&said).is_ok();
                if !is_list && said.starts_with("[{") {
                    content.gap = Some(Gap::Cut);
                }
                let said = if is_list { said.into_owned() } else { Value::from(said).to_string() };
                messages.push(format!(r#"{{"role":{},"content":{said}}}"#, Value::from(role)));
            }
            let chosen =
                if *name == *"gen_ai.choice" { "message" } else { "gen_ai.output.messages" };
            content.output = attributes.text(chosen).or(content.output);
            content.input = attributes.text("gen_ai.input.messages").or(content.input);
            content.system = attributes.text("gen_ai.system_instructions").or(content.system);
        }
        if !messages.is_empty() {
            content.input = Some(format!("[{}]", messages.join(",")).into());
        }
        // The oldest go first, which would look like a sliding window.
        if has_dropped(span, "droppedEventsCount")
            || content.input.is_none() && has_dropped(span, "droppedAttributesCount")
        {
            content.gap = Some(Gap::Dropped);
        }
        content
    }

    pub fn sent(&self, attributes: &Attributes<'_>) -> Sent<'_> {
        if let Some(gap) = self.gap.or(self.input.is_none().then_some(Gap::NotCaptured)) {
            return Sent::Lacking(gap);
        }
        let mut sent = Sent::observed(self.input.as_deref());
        if let Sent::Request(request) = &mut sent {
            if let Some(system) = self.system.as_deref() {
                let Ok(system) = json::parse(system) else { return Sent::Lacking(Gap::Cut) };
                request.system = Some(system);
            }
            request.asks_for_summary |=
                attributes.is("anthropic.message.stop_reason", "compaction");
            if attributes.text("anthropic.beta").is_some_and(|betas| betas.contains(CLEARING)) {
                request.clearing.get_or_insert_default();
            }
        }
        sent
    }

    pub fn reply(&self, attributes: &Attributes<'_>) -> Reply {
        let mut reply = self.output.as_deref().and_then(observed_reply).unwrap_or_default();
        reply.id = reply
            .id
            .or(attributes.first(&["gen_ai.response.id", "ai.response.id"]).map(String::from));
        reply
    }
}

fn has_dropped(span: &Fields<'_>, count: &str) -> bool {
    span.get(count).is_some_and(|count| *count.unquoted() != *"0")
}

fn vercel_reply(attributes: &Attributes<'_>) -> Option<Cow<'static, str>> {
    let text = attributes
        .first(&["ai.response.text", "ai.response.object"])
        .map(|text| Value::from(text).to_string());
    let calls = attributes.text("ai.response.toolCalls").map(String::from);
    let said: Vec<_> = text.into_iter().chain(calls).collect();
    (!said.is_empty()).then(|| format!("[{}]", said.join(",")).into())
}
