//! What `pi --mode json` prints.
//!
//! It opens with a session file's header. Each `message_end` holds a message as the file would, and
//! each `compaction_end` a summary, so the events are turned into the file's records. They have no
//! ids, so which messages a compaction kept is worked out by [`tail`].

mod tail;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Map, Value, json};

use self::tail::Messages;
use super::HARNESS;
use super::header::Header;
use super::load::Loader;
use super::record::Record;
use super::replay;
use crate::model::SourceId;
use crate::problem::Problems;
use crate::read::json::{self, Fields, Raw};
use crate::read::sign::Sign;
use crate::read::{records, time};
use crate::source::Source;
use crate::timeline::Timeline;
use crate::{Capture, Fidelity, Kind, Problem, Session, Stamp, Trigger};

/// What gives away the event of a boundary.
const SIGNS: [Sign; 3] = [
    Sign { name: "type", value: r#""compaction_e"# },
    Sign { name: "type", value: r#""auto_compaction_e"# },
    Sign { name: "firstKeptEntryId", value: "" },
];

/// A new session has its first message within this time of its header.
const STARTUP: SignedDuration = SignedDuration::from_mins(1);

const RESUMED: Fidelity =
    Fidelity::Approximate("the run may have resumed a history that its output leaves out");
const TAIL_ASSUMED: Fidelity =
    Fidelity::Approximate("an output stream does not name the kept messages, so they are assumed");
const EDITED: Fidelity =
    Fidelity::Approximate("an output stream does not say which message an edit changed");

/// Whether the record is an event that no session file has.
pub(super) fn is_event(record: &Fields<'_>) -> bool {
    match record.text("type").as_deref() {
        Some("message_end") => record.object("message").is_some_and(|own| own.has("role")),
        Some("compaction_end" | "auto_compaction_end") => record.has("aborted"),
        _ => false,
    }
}

/// Whether the file is a stream. Its header does not tell.
pub(super) fn recognises(input: &Source) -> bool {
    let kind = records::find(input, |record| {
        let record = Fields::parse(record.text)?;
        let stored = record.is("type", "message") || record.has("parentId");
        let printed = record.is("type", "agent_start") || is_event(&record);
        Ok((stored || printed).then_some(printed))
    });
    kind == Ok(Some(true))
}

/// The header, which other lines may precede in a capture.
pub(super) fn header(input: &Source) -> Header {
    let header = records::probe(input, Header::from_record);
    header.ok().flatten().unwrap_or_else(|| Header::missing(input))
}

pub(super) fn read(input: &Source, problems: &mut Problems) -> Result<Session, Problem> {
    let header = header(input);
    problems.note(header.check_version(input));
    let mut session = Session::new(HARNESS, &header.id, input.path());
    session.cwd.clone_from(&header.cwd);
    let source = session.add_file(input.path());
    let mut stream = Stream::new(Loader::new(&mut session), source);
    records::read_output(input, &SIGNS, problems, |record| {
        stream.event(&record.parse()?, record.line)
    })?;
    let Stream { loader, compactions, from_start, failed_attempts, .. } = stream;
    let tree = loader.finish();
    session.failed_attempts = failed_attempts;
    let mut timeline = Timeline::new(session);
    replay::play(&mut timeline, &tree, &header);
    let mut session = timeline.finish(problems);
    session.capture = if from_start { Capture::Stream } else { Capture::PartialStream };
    let summaries = session.boundaries.iter_mut().filter(|own| own.kind != Kind::Prune);
    for (boundary, (trigger, fidelity)) in summaries.zip(compactions) {
        boundary.trigger = trigger.unwrap_or(boundary.trigger);
        boundary.fidelity.lower(fidelity);
    }
    Ok(session)
}

struct Stream<'a> {
    loader: Loader<'a>,
    source: SourceId,
    /// How many records have been made. Each has its number for its id.
    count: usize,
    /// When the session began.
    created: Option<Timestamp>,
    /// The time of the newest message, which stands in for that of a compaction.
    time: Option<i64>,
    /// Whether the conversation is known to have begun with this run.
    from_start: bool,
    /// The system messages so far as one, which is what a compaction carries over.
    system: Option<Map<String, Value>>,
    messages: Messages,
    /// The number of the newest record, if it is a reply that pi may try again.
    failed_reply: Option<usize>,
    /// How well the context is known since the newest compaction.
    fidelity: Fidelity,
    /// For each compaction, what the event says beyond the record that was made of it.
    compactions: Vec<(Option<Trigger>, Fidelity)>,
    failed_attempts: Vec<Stamp>,
}

impl<'a> Stream<'a> {
    fn new(loader: Loader<'a>, source: SourceId) -> Self {
        Self {
            loader,
            source,
            count: 0,
            created: None,
            time: None,
            from_start: false,
            system: None,
            messages: Messages::default(),
            failed_reply: None,
            failed_attempts: Vec::new(),
            fidelity: RESUMED,
            compactions: Vec::new(),
        }
    }

    fn event(&mut self, event: &Fields<'_>, line: u64) -> Result<(), json::Error> {
        match event.text("type").as_deref() {
            Some("session") => self.created = event.text("timestamp").and_then(|t| time::iso(&t)),
            Some("message_end") => {
                event.get("message").map(|message| self.message(message, line)).transpose()?;
            }
            Some("compaction_end" | "auto_compaction_end") => {
                // One that failed or was aborted has no result, and changed nothing.
                if let Some(result) = event.get("result") {
                    self.compaction(&result.parse()?, event.text("reason").as_deref(), line)?;
                } else if event.value("aborted") == Some(false) {
                    let time = self.time.and_then(time::millis);
                    self.failed_attempts.push(Stamp::new(self.source, line, time));
                }
            }
            Some("entry_appended") => {
                let entry = event.object("entry").unwrap_or_default();
                if entry.is("type", "context_edit") {
                    self.edit(&entry, line)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn message(&mut self, raw: Raw<'_>, line: u64) -> Result<(), json::Error> {
        let (message, number) = (raw.parse::<Fields<'_>>()?, self.count);
        self.time = message.value("timestamp").or(self.time);
        self.add("message", &format!(r#""message":{}"#, raw.get()), line)?;
        let is_system = message.is("role", "system");
        if number == 0 && is_system && self.has_just_begun() {
            (self.from_start, self.fidelity) = (true, Fidelity::Exact);
        }
        if is_system {
            merge(self.system.get_or_insert_default(), raw);
        } else {
            self.messages.push(number, &message);
        }
        let failed = message.is("stopReason", "error") || message.is("stopReason", "length");
        self.failed_reply = failed.then_some(number);
        Ok(())
    }

    fn has_just_begun(&self) -> bool {
        let times = self.time.and_then(time::millis).zip(self.created);
        times.is_some_and(|(now, created)| now.duration_since(created) < STARTUP)
    }

    /// An edit names its target by an id that is not printed. Pi's own removes a failed reply.
    fn edit(&mut self, edit: &Fields<'_>, line: u64) -> Result<(), json::Error> {
        let Some(reply) = self.failed_reply.take().filter(|_| edit.get("replacement").is_none())
        else {
            self.fidelity.lower(EDITED);
            return Ok(());
        };
        self.messages.take_back();
        self.add("context_edit", &format!(r#""targetId":"{reply}""#), line)
    }

    fn compaction(
        &mut self,
        result: &Fields<'_>,
        reason: Option<&str>,
        line: u64,
    ) -> Result<(), json::Error> {
        let summary = result.text("summary").unwrap_or_default();
        let system = self.system.as_ref();
        let counted = result.value("estimatedTokensAfter");
        let counted = counted.and_then(|total| self.messages.counted_tail(total, system, &summary));
        let tail = counted.unwrap_or_else(|| self.messages.default_tail());
        let first_kept = self.messages.first_of(tail).unwrap_or(self.count);
        let mut members =
            format!(r#""firstKeptEntryId":"{first_kept}","systemMessage":{}"#, json!(system));
        for name in ["summary", "tokensBefore", "usage", "details"] {
            members.extend(result.get(name).map(|value| format!(r#","{name}":{}"#, value.get())));
        }
        self.add("compaction", &members, line)?;
        self.messages.keep(tail);
        let after = if counted.is_some() { Fidelity::Exact } else { TAIL_ASSUMED };
        let mut fidelity = std::mem::replace(&mut self.fidelity, after.clone());
        fidelity.lower(after);
        let trigger = match reason {
            Some("threshold" | "overflow") => Some(Trigger::Auto),
            Some("manual") => Some(Trigger::Manual),
            _ => None,
        };
        self.compactions.push((trigger, fidelity));
        Ok(())
    }

    /// Adds the record of that type and with those members, as the child of the one before.
    fn add(&mut self, kind: &str, members: &str, line: u64) -> Result<(), json::Error> {
        let (id, time) = (self.count, json!(self.time));
        let parent = json!(id.checked_sub(1).map(|parent| parent.to_string()));
        let text = format!(
            r#"{{"type":"{kind}","id":"{id}","parentId":{parent},"timestamp":{time},{members}}}"#
        );
        let record: Record<'_> = json::parse(&text)?;
        self.loader.add(&record, Stamp::new(self.source, line, record.time()))?;
        self.count += 1;
        Ok(())
    }
}

/// A later system message adds to the text and the tools, and replaces sections by name.
fn merge(system: &mut Map<String, Value>, message: Raw<'_>) {
    let message: Map<String, Value> = serde_json::from_str(message.get()).unwrap_or_default();
    system.insert("role".into(), "system".into());
    for (name, new) in message.into_iter().filter(|(name, _)| name != "role") {
        match (system.entry(name).or_insert(Value::Null), new) {
            (Value::String(text), Value::String(more)) => text.push_str(&more),
            (Value::Array(tools), Value::Array(more)) => tools.extend(more),
            (Value::Object(sections), Value::Object(changed)) => sections.extend(changed),
            (old, new) => *old = new,
        }
    }
}
