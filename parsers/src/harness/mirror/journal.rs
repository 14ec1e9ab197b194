//! The file that Mirror's HTTP server writes: one session, one message a line in proto3's JSON form.

use rustc_hash::FxHashSet;
use serde::de::{Deserialize, Error as _};

use super::HARNESS;
use super::proto::agent_message::Payload;
use super::proto::chat_record::Message;
use super::proto::value::Kind;
use super::proto::{
    AgentMessage, AssistantMessage, ChatRecord, Compaction, ContextWindowRecord, ExtensionRecord,
    ForkRecord, FunctionCall, InferenceConfig, ListValue, LogRecord, MetadataRecord, Struct,
    SystemMessage, TaskResultRecord, TextDocument, Timestamp, ToolCall, ToolMessage, Usage,
    UserMessage, Value,
};
use super::replay::{Provenance, Replay};
use crate::problem::Problems;
use crate::read::json::{self, Fields, Raw, Text};
use crate::read::sign::Sign;
use crate::read::text::between;
use crate::read::{records, time};
use crate::source::Source;
use crate::{Depth, Problem, Session, Stamp, StoredSession};

/// What gives away the record of a boundary.
const SIGNS: [Sign; 2] =
    [Sign { name: "compaction", value: "{" }, Sign { name: "contextWindow", value: "{" }];

type Parsed<T> = Result<T, json::Error>;

/// Readable reasoning lies no deeper than this in a provider's own data.
const STRUCT_DEPTH: usize = 3;

pub(super) fn is_message(record: &Fields<'_>) -> bool {
    let is_object = |name| record.get(name).is_some_and(|raw| raw.get().starts_with('{'));
    record.has("id") && record.has("sequence") && (is_object("contextWindow") || is_object("chat"))
}

/// The id of a message that is the first of its session, which has no id of its own here.
pub(super) fn first_id(record: &Fields<'_>) -> Option<String> {
    let is_first = *record.get("sequence")?.unquoted() == *"1" && is_message(record);
    record.text("id").filter(|_| is_first).map(String::from)
}

pub(super) fn session(input: Source) -> StoredSession {
    StoredSession::new(HARNESS, input.stem(), &input.clone(), move |depth, problems| {
        read(&input, depth, problems).map(|session| vec![session])
    })
}

fn read(input: &Source, depth: Depth, problems: &mut Problems) -> Result<Session, Problem> {
    let mut session = Session::new(HARNESS, input.stem(), input.path());
    let source = session.add_file(input.path());
    session.cwd = working_directory(input)?;
    if depth == Depth::Boundaries && !input.may_contain(&[r#""compaction""#]) {
        return Ok(session);
    }
    let mut replay = Replay::new(session);
    let mut seen = FxHashSet::default();
    records::read(input, &SIGNS, problems, |record| {
        let message = row(&Object(record.parse()?))?;
        if message.id.is_empty() {
            return Err(json::Error::missing_field("id"));
        }
        if seen.insert(message.id.clone()) {
            replay.add(&message, Stamp::new(source, record.line, message.time()), Provenance::Own);
        }
        Ok(())
    })?;
    Ok(replay.finish(problems))
}

/// Only the system prompt, in the first record, says where the session ran.
fn working_directory(input: &Source) -> Result<Option<String>, Problem> {
    let cwd = records::find(input, |record| {
        let window = Fields::parse(record.text)?.object("contextWindow");
        let prompt = window.and_then(|window| window.text("systemPrompt")).unwrap_or_default();
        Ok(Some(between(&prompt, "\n- Working directory: ", "\n").map(String::from)))
    })?;
    Ok(cwd.flatten())
}

fn row(row: &Object<'_>) -> Parsed<AgentMessage> {
    let mut message = message(row)?;
    if let Some(window) = row.one("contextWindow", context_window)? {
        message.payload = Some(Payload::ContextWindow(window));
    }
    Ok(message)
}

fn usage(usage: &Object<'_>) -> Parsed<Usage> {
    Ok(Usage {
        prompt_tokens: usage.number("promptTokens")?.unwrap_or(0),
        completion_tokens: usage.number("completionTokens")?.unwrap_or(0),
        cached_tokens: usage.number("cachedTokens")?.unwrap_or(0),
        cache_write_tokens: usage.number("cacheWriteTokens")?.unwrap_or(0),
    })
}

fn context_window(window: &Object<'_>) -> Parsed<ContextWindowRecord> {
    let compaction = window.one("compaction", |compaction| {
        Ok(Compaction {
            model: compaction.string("model")?,
            recent: compaction.many("recent", message)?,
            summary: compaction.optional("summary")?,
            usage: compaction.one("usage", usage)?,
            context_tokens_before: compaction.number("contextTokensBefore")?,
            context_tokens_after: compaction.number("contextTokensAfter")?,
        })
    })?;
    Ok(ContextWindowRecord { system_prompt: window.string("systemPrompt")?, compaction })
}

/// Any message but a context window, which no context window holds.
fn message(message: &Object<'_>) -> Parsed<AgentMessage> {
    let time = message.optional("timestamp")?.and_then(|text| time::iso(&text));
    let mut payloads = message.0.0.iter().filter_map(|(name, raw)| payload(name, *raw).transpose());
    Ok(AgentMessage {
        sequence: message.number("sequence")?,
        id: message.string("id")?,
        timestamp: time
            .map(|time| Timestamp { seconds: time.as_second(), nanos: time.subsec_nanosecond() }),
        inference: message.one("inference", |used| {
            Ok(InferenceConfig { model: used.string("model")?, api: used.optional("api")? })
        })?,
        metadata: message.one("metadata", |metadata| {
            Ok(MetadataRecord { exit_code: metadata.number("exitCode")? })
        })?,
        payload: payloads.next().transpose()?,
    })
}

fn payload(name: &str, raw: Raw<'_>) -> Parsed<Option<Payload>> {
    let record = || raw.parse().map(Object);
    Ok(Some(match name {
        "chat" => Payload::Chat(chat(&record()?)?),
        "log" => Payload::Log(LogRecord { text: record()?.string("text")? }),
        "extension" => Payload::Extension(ExtensionRecord {
            model_message: record()?.one("modelMessage", user)?,
        }),
        "taskResult" => {
            let result = record()?;
            Payload::TaskResult(TaskResultRecord {
                task_id: result.string("taskId")?,
                content: result.string("content")?,
                success: result.flag("success")?,
            })
        }
        "fork" => {
            let fork = record()?;
            Payload::Fork(ForkRecord {
                parent_session_id: fork.string("parentSessionId")?,
                source_workspace: fork.string("sourceWorkspace")?,
                destination_workspace: fork.string("destinationWorkspace")?,
            })
        }
        _ => return Ok(None),
    }))
}

fn chat(chat: &Object<'_>) -> Parsed<ChatRecord> {
    let system = |system: &Object<'_>| Ok(SystemMessage { content: system.string("content")? });
    let tool = |tool: &Object<'_>| {
        Ok(ToolMessage {
            tool_call_id: tool.string("toolCallId")?,
            content: tool.string("content")?,
        })
    };
    let messages = [
        chat.one("system", system)?.map(Message::System),
        chat.one("user", user)?.map(Message::User),
        chat.one("assistant", assistant)?.map(Message::Assistant),
        chat.one("tool", tool)?.map(Message::Tool),
    ];
    Ok(ChatRecord {
        message: messages.into_iter().flatten().next(),
        usage: chat.one("usage", usage)?,
        display: chat.optional("display")?,
        success: chat.flag("success")?,
    })
}

fn user(user: &Object<'_>) -> Parsed<UserMessage> {
    let documents = user.many("documents", |document| {
        Ok(TextDocument { name: document.string("name")?, content: document.string("content")? })
    })?;
    Ok(UserMessage { content: user.string("content")?, documents })
}

fn assistant(reply: &Object<'_>) -> Parsed<AssistantMessage> {
    let function = |called: &Object<'_>| {
        Ok(FunctionCall { name: called.string("name")?, arguments: called.string("arguments")? })
    };
    let free_form = |object: &Object<'_>| Ok(structure(&object.0, STRUCT_DEPTH));
    Ok(AssistantMessage {
        content: reply.optional("content")?,
        tool_calls: reply.many("toolCalls", |call| {
            Ok(ToolCall { id: call.string("id")?, function: call.one("function", function)? })
        })?,
        reasoning_content: reply.optional("reasoningContent")?,
        reasoning_details: reply.many("reasoningDetails", free_form)?,
        refusal: reply.optional("refusal")?,
        provider_fields: reply.one("providerFields", free_form)?,
    })
}

fn structure(object: &Fields<'_>, depth: usize) -> Struct {
    let members = object.0.iter().map(|(name, raw)| (name.to_string(), value(*raw, depth)));
    Struct { fields: members.collect() }
}

/// Keeps strings, lists and objects; no other value can hold reasoning.
fn value(raw: Raw<'_>, depth: usize) -> Value {
    let kind = depth.checked_sub(1).and_then(|depth| {
        let list = || {
            let items: Vec<Raw<'_>> = raw.parse().ok()?;
            let values = items.into_iter().map(|item| value(item, depth)).collect();
            Some(Kind::ListValue(ListValue { values }))
        };
        let object = || Some(Kind::StructValue(structure(&raw.fields()?, depth)));
        raw.text().map(|text| Kind::StringValue(text.into())).or_else(object).or_else(list)
    });
    Value { kind }
}

/// A message in JSON, where a field that has its default value is left out.
struct Object<'a>(Fields<'a>);

impl<'a> Object<'a> {
    fn get<T: Deserialize<'a>>(&self, name: &str) -> Parsed<Option<T>> {
        self.0.get(name).map(Raw::parse).transpose()
    }

    fn optional(&self, name: &str) -> Parsed<Option<String>> {
        Ok(self.get::<Text<'_>>(name)?.map(String::from))
    }

    fn string(&self, name: &str) -> Parsed<String> {
        Ok(self.optional(name)?.unwrap_or_default())
    }

    fn flag(&self, name: &str) -> Parsed<bool> {
        Ok(self.get(name)?.unwrap_or(false))
    }

    /// A 64-bit number is written in quotes.
    fn number<T: Deserialize<'a>>(&self, name: &str) -> Parsed<Option<T>> {
        self.0.get(name).map(|raw| json::parse(raw.get().trim_matches('"'))).transpose()
    }

    fn one<T>(&self, name: &str, read: impl Fn(&Self) -> Parsed<T>) -> Parsed<Option<T>> {
        self.get(name)?.map(|fields| read(&Self(fields))).transpose()
    }

    fn many<T>(&self, name: &str, read: impl Fn(&Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let objects: Vec<Fields<'a>> = self.get(name)?.unwrap_or_default();
        objects.into_iter().map(|fields| read(&Self(fields))).collect()
    }
}
