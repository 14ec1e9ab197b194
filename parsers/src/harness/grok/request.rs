//! The summariser's stored requests, each of which holds the context that it was asked to compact.

use std::io::Read;

use jiff::Timestamp;
use serde::Deserialize;

use super::about::{dispensable, known_version};
use super::item::{Body, Snapshot};
use super::store::{Files, REQUESTS};
use super::user_item::is_reminder;
use crate::problem::Problems;
use crate::read::json::{self, Fields, Raw, Text};
use crate::read::text::between;
use crate::read::{records, time};
use crate::source::Source;
use crate::{Problem, Session, Stamp, Trigger};

const NEWEST_SCHEMA: u64 = 2;

/// Grok writes a request's time within this many bytes of its start.
const HEAD: u64 = 512;

pub(super) struct Request {
    /// Without the instruction to summarise, which ends it.
    pub history: Snapshot,
    pub succeeded: bool,
    pub trigger: Trigger,
}

#[derive(Deserialize)]
struct Stored<'a> {
    #[serde(default)]
    schema_version: u64,
    #[serde(borrow)]
    chat_history: Vec<Raw<'a>>,
    trigger: Option<Text<'a>>,
    error: Option<Raw<'a>>,
}

impl Request {
    fn read(input: &Source, problems: &mut Problems) -> Option<Self> {
        let read = records::document(input, |text| {
            let mut stored: Stored<'_> = json::parse(text)?;
            stored.chat_history.pop();
            let history = Snapshot::of_list(input, text, &stored.chat_history)?;
            let trigger = Trigger::named(stored.trigger.as_deref());
            Ok((
                stored.schema_version,
                Self { history, succeeded: stored.error.is_none(), trigger },
            ))
        });
        let (version, request) = problems.note(read.map_err(dispensable))?;
        problems.note(known_version(input, version, NEWEST_SCHEMA));
        Some(request)
    }

    /// Whether Grok shortened it by naming the tools in place of their calls and results.
    pub fn is_lossy(&self) -> bool {
        let bodies = || self.history.items.iter().map(|item| &item.body);
        bodies().any(|body| matches!(body, Body::Reply(text) if text.contains("[Called tools: ")))
            && !bodies().any(|body| matches!(body, Body::Call { .. }))
    }

    /// Whether it starts where a context starts. One that was too large has lost its oldest items.
    /// A sub-agent has no `<user_info>`, and opens with its instructions or its first prompt.
    pub fn has_its_start(&self, subagent: bool) -> bool {
        let opening = self.history.items.iter().find(|item| item.number == 1);
        opening.and_then(|item| item.user()).is_some_and(|user| {
            user.is_user_info() || subagent && (user.prompt == Some(0) || is_reminder(&user.text))
        })
    }
}

/// Nothing but its time ties a request to a checkpoint.
pub(super) struct Requests {
    /// Newest first.
    unclaimed: Vec<(Timestamp, Source)>,
    /// Those that a compaction claimed, and that were not its own.
    passed_over: Vec<(Timestamp, Source)>,
}

impl Requests {
    pub fn list(files: &Files, problems: &mut Problems) -> Self {
        let inputs = files.sidecars(REQUESTS, ".json").into_iter();
        let dated = |input| Some((problems.note(created_at(&input).map_err(dispensable))?, input));
        let mut requests: Vec<_> = inputs.filter_map(dated).collect();
        requests.sort_by_key(|&(time, _)| std::cmp::Reverse(time));
        Self { unclaimed: requests, passed_over: Vec::new() }
    }

    /// Claims the requests made up to that time. Returns the newest that succeeded, or else the
    /// newest.
    pub fn claim(&mut self, until: Timestamp, problems: &mut Problems) -> Option<Request> {
        let later = self.unclaimed.partition_point(|&(time, _)| time > until);
        let mut claimed = self.unclaimed.split_off(later);
        let mut chosen = None;
        for (place, (_, input)) in claimed.iter().enumerate() {
            match Request::read(input, problems) {
                Some(request) if request.succeeded => {
                    chosen = Some((place, request));
                    break;
                }
                request => chosen = chosen.or(request.map(|request| (place, request))),
            }
        }
        let (place, request) = chosen?;
        claimed.remove(place);
        self.passed_over.append(&mut claimed);
        Some(request)
    }

    /// Notes each `/compact` that failed. The log has only the automatic attempts.
    pub fn note_failures(&self, session: &mut Session) {
        for (time, input) in self.passed_over.iter().chain(&self.unclaimed) {
            // No window rests on these, so damage in one is no problem.
            let Some(request) = Request::read(input, &mut Problems::default()) else { continue };
            if !request.succeeded && request.trigger == Trigger::Manual {
                let source = session.add_file(input.path());
                session.failed_attempts.push(Stamp::new(source, 0, Some(*time)));
            }
        }
    }
}

fn created_at(input: &Source) -> Result<Timestamp, Problem> {
    let mut head = Vec::new();
    if input.open()?.take(HEAD).read_to_end(&mut head).is_ok()
        && let Some((_, rest)) = String::from_utf8_lossy(&head).split_once("\"created_at\":")
        && let Some(time) = between(rest, "\"", "\"").and_then(time::iso)
    {
        return Ok(time);
    }
    let stated = |request: Fields<'_>| time::iso(&request.text("created_at")?);
    records::document(input, |text| Fields::parse(text).map(stated))?
        .ok_or_else(|| Problem::damaged(input.path(), "the request does not say when it was made"))
}
