//! The records of a session's log, each of which edits one list of messages.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::Deserialize;

use super::parts::{Part, Speaker, hash};
use crate::model::{SourceId, Stamp, Tokens};
use crate::read::json::{self, Raw, Text};
use crate::read::{records, time};

pub(super) enum Record {
    /// A message, which takes the place of any with its id.
    Message(Draft),
    /// The harness has begun a new chat in this session, to compress or to resume it.
    Restart,
    Rewind {
        to: u64,
    },
    /// The whole list anew.
    List(Vec<Draft>),
    Patch(Patch),
    Other,
}

/// A message whose parts have no entries yet.
pub(super) struct Draft {
    pub id: u64,
    /// `None` for a notice, which only the user sees.
    pub speaker: Option<Speaker>,
    pub content: Vec<Part>,
    /// The calls in `toolCalls`, and then their responses.
    pub attached: Vec<Part>,
    /// Only a reply that a model has just written has one.
    pub model: Option<String>,
    pub tokens: Option<Tokens>,
    pub stamp: Stamp,
}

pub(super) struct Patch {
    pub updates: Vec<Update>,
    pub removed: Vec<u64>,
    /// The messages that move to the end, in this order.
    pub order: Vec<u64>,
}

pub(super) struct Update {
    pub id: u64,
    pub content: Option<Vec<Part>>,
    pub responses: Vec<Part>,
}

/// Notices the records that a file holds twice, as when copies of one log were joined.
#[derive(Default)]
pub(super) struct Repeats {
    seen: FxHashSet<u64>,
    /// Whether the records just above were repeats.
    is_within: bool,
}

impl Repeats {
    pub fn has(&mut self, record: &Record, text: &str) -> bool {
        let is_seen = !self.seen.insert(FxBuildHasher.hash_one(text));
        self.is_within = match record {
            Record::Other => return false,
            // These have no id or time of their own, so the harness can write the same one again.
            Record::Restart => is_seen && self.is_within,
            Record::Patch(patch) if patch.removed.is_empty() => is_seen && self.is_within,
            _ => is_seen,
        };
        self.is_within
    }
}

/// Any record, a message in a list, or an update.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Stored<'a> {
    session_id: Option<Text<'a>>,
    id: Option<Text<'a>>,
    timestamp: Option<Text<'a>>,
    #[serde(rename = "type")]
    kind: Option<Text<'a>>,
    content: Option<Raw<'a>>,
    tool_calls: Option<Vec<ToolCall<'a>>>,
    model: Option<Text<'a>>,
    tokens: Option<Counts>,
    #[serde(rename = "$rewindTo")]
    rewind_to: Option<Text<'a>>,
    #[serde(rename = "$set")]
    set: Option<Box<Stored<'a>>>,
    messages: Option<Vec<Stored<'a>>>,
    #[serde(rename = "$patch")]
    patch: Option<Box<Stored<'a>>>,
    updates: Option<Vec<Stored<'a>>>,
    remove_ids: Option<Vec<Text<'a>>>,
    order_ids: Option<Vec<Text<'a>>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct ToolCall<'a> {
    #[serde(default)]
    id: Text<'a>,
    #[serde(default)]
    name: Text<'a>,
    args: Option<Raw<'a>>,
    result: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Counts {
    input: Option<u64>,
    cached: Option<u64>,
    output: Option<u64>,
    thoughts: Option<u64>,
}

impl Counts {
    fn tokens(&self) -> Option<Tokens> {
        let output = self.output.unwrap_or(0).saturating_add(self.thoughts.unwrap_or(0));
        Tokens::with_prompt(self.input?, self.cached.unwrap_or(0), 0, output).sent()
    }
}

impl Record {
    pub fn parse(record: records::Record<'_>, source: SourceId) -> Result<Self, json::Error> {
        let stored: Stored<'_> = record.parse()?;
        let draft = |stored: &Stored<'_>| stored.draft(source, record.line);
        Ok(match (&stored.set, &stored.patch, &stored.rewind_to) {
            (Some(set), ..) => match &set.messages {
                Some(list) => Self::List(list.iter().map(draft).collect::<Result<_, _>>()?),
                None if set.session_id.is_some() => Self::Restart,
                None => Self::Other,
            },
            (_, Some(patch), _) => Self::Patch(patch.patch()?),
            (.., Some(id)) => Self::Rewind { to: hash(&**id) },
            _ if stored.id.is_some() && stored.kind.is_some() => Self::Message(draft(&stored)?),
            _ if stored.content.is_some() => {
                return Err(serde::de::Error::custom("it has no id or no type"));
            }
            _ => Self::Other,
        })
    }
}

impl Stored<'_> {
    fn draft(&self, source: SourceId, line: u64) -> Result<Draft, json::Error> {
        let calls = self.tool_calls.iter().flatten();
        let calls = calls.map(|call| Part::call(&call.id, &call.name, call.args));
        Ok(Draft {
            id: self.id(),
            speaker: match self.kind.as_deref() {
                Some("user") => Some(Speaker::User),
                Some("gemini") => Some(Speaker::Model),
                _ => None,
            },
            content: self.content()?,
            attached: calls.chain(self.responses()?).collect(),
            model: self.model.as_deref().map(str::to_owned),
            tokens: self.tokens.as_ref().and_then(Counts::tokens),
            stamp: Stamp::new(source, line, self.timestamp.as_deref().and_then(time::iso)),
        })
    }

    fn patch(&self) -> Result<Patch, json::Error> {
        let ids =
            |ids: &Option<Vec<Text<'_>>>| ids.iter().flatten().map(|id| hash(&**id)).collect();
        let updates = self.updates.iter().flatten().chain(self.id.as_ref().map(|_| self));
        let updates = updates.map(|update| {
            let content = update.content.map(|_| update.content()).transpose()?;
            Ok(Update { id: update.id(), content, responses: update.responses()? })
        });
        Ok(Patch {
            updates: updates.collect::<Result<_, json::Error>>()?,
            removed: ids(&self.remove_ids),
            order: ids(&self.order_ids),
        })
    }

    fn id(&self) -> u64 {
        hash(self.id.as_deref().unwrap_or_default())
    }

    /// Thoughts are stored, but never sent back.
    fn content(&self) -> Result<Vec<Part>, json::Error> {
        let mut parts = Part::list(self.content)?;
        parts.retain(|part| !matches!(part, Part::Thought(_)));
        Ok(parts)
    }

    /// A patch gives each of several parallel calls the responses of all, so only its own counts.
    fn responses(&self) -> Result<Vec<Part>, json::Error> {
        let mut responses = Vec::new();
        for call in self.tool_calls.iter().flatten() {
            let is_own =
                |part: &Part| matches!(part, Part::Response { id, .. } if **id == *call.id);
            responses.extend(Part::list(call.result)?.into_iter().find(is_own));
        }
        Ok(responses)
    }
}
