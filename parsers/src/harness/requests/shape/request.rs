//! A request's body.

use super::{elements, first, first_text, is_message, objects};
use crate::read::json::{Fields, Raw};

/// The members of a body that may hold its messages.
const LISTS: [&str; 4] = ["messages", "input", "contents", "prompt"];

const SYSTEM_PROMPTS: [&str; 4] =
    ["system", "instructions", "systemInstruction", "system_instruction"];

/// What was sent to the model. Its messages are still unparsed, since most were seen before.
#[derive(Debug, Default)]
pub(crate) struct Request<'a> {
    pub system: Option<Raw<'a>>,
    pub messages: Vec<Raw<'a>>,
    pub model: Option<String>,
    /// The reply after which the provider puts these messages.
    pub previous: Option<String>,
    /// The conversation, held by the provider, to which it adds them.
    pub conversation: Option<String>,
    /// The client's name for its session.
    pub session: Option<String>,
    /// Whether it asks the provider only for a compaction block.
    pub asks_for_summary: bool,
    /// If it lets the provider clear old results: the tools whose results must stay.
    pub clearing: Option<Vec<String>>,
}

impl<'a> Request<'a> {
    /// A bare list of messages.
    pub fn of_list(list: Raw<'a>) -> Self {
        Self { messages: messages(list), ..Self::default() }
    }

    /// `None` if the object is no request for a reply.
    pub fn of(body: &Fields<'a>) -> Option<Self> {
        let request = Self::with_settings(first(body, &LISTS), body);
        let is_embedding = body.has("encoding_format")
            || body.has("dimensions")
            || request
                .model
                .as_deref()
                .is_some_and(|model| model.contains("embed") || model.contains("moderation"));
        let has_messages = request.messages.iter().any(|&message| is_message(message));
        let is_responses = body.has("input") && (body.has("model") || body.has("instructions"));
        let is_request = has_messages || is_responses || request.previous.is_some();
        (is_request && !is_embedding).then_some(request)
    }

    /// For a log that keeps the messages apart from the rest of the body.
    pub fn with_settings(list: Option<Raw<'a>>, body: &Fields<'a>) -> Self {
        let configured = || first(&body.object("config")?, &SYSTEM_PROMPTS);
        let threaded = || body.object("thread")?.text("previous_message_id");
        let conversation =
            body.text("conversation").or_else(|| body.object("conversation")?.text("id"));
        Self {
            system: first(body, &SYSTEM_PROMPTS).or_else(configured),
            messages: list.map(messages).unwrap_or_default(),
            model: first_text(body, &["model", "modelId"]).map(String::from),
            previous: first_text(body, &["previous_response_id"])
                .or_else(threaded)
                .map(String::from),
            conversation: conversation.map(String::from),
            session: session(body),
            asks_for_summary: body
                .object("compaction")
                .is_some_and(|asked| asked.is("type", "summarize")),
            clearing: clearing(body),
        }
    }
}

fn messages(list: Raw<'_>) -> Vec<Raw<'_>> {
    match elements(list) {
        // LangChain sends a batch of one.
        Some(items) if items.len() == 1 => elements(items[0]).unwrap_or(items),
        Some(items) => items,
        None => vec![list],
    }
}

/// Claude Code names its session within `metadata.user_id`, as JSON or at the end.
fn session(body: &Fields<'_>) -> Option<String> {
    let user = body.object("metadata")?.text("user_id")?;
    match Fields::parse(&user) {
        Ok(user) => user.text("session_id").map(String::from),
        Err(_) => user.split_once("_session_").map(|(_, id)| id.to_owned()),
    }
}

fn clearing(body: &Fields<'_>) -> Option<Vec<String>> {
    let edits = objects(&body.object("context_management")?, "edits");
    let clears = |edit: &&Fields<'_>| {
        edit.text("type").is_some_and(|kind| kind.starts_with("clear_tool_uses"))
    };
    Some(edits.iter().find(clears)?.value("exclude_tools").unwrap_or_default())
}
