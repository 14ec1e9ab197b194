//! What `opencode run --format json` prints: a line for each part of each reply.
//!
//! In 1.x a summary is printed like any reply, and only the synthetic "continue" that follows it
//! tells. So each message is held until the next one starts, and is then given to [`v1`] with the
//! `info` that the store would have had. 2.x prints nothing of a compaction.

use serde_json::{Value, json};

use crate::format::Uncheckable;
use crate::harness::opencode::header::Header;
use crate::harness::opencode::record::Record;
use crate::harness::opencode::v1::{self, FailedSummary};
use crate::model::SourceId;
use crate::problem::Problems;
use crate::read::json::Fields;
use crate::read::records;
use crate::read::sign::Sign;
use crate::source::Source;
use crate::timeline::Timeline;
use crate::{Capture, Fidelity, Problem, Session, StoredSession};

/// What gives away the line of a summary, or the one that marks it as such.
const SIGNS: [Sign; 3] = [
    Sign { name: "compaction_continue", value: "" },
    Sign { name: "synthetic", value: "" },
    Sign { name: "text", value: "\"## Goal" },
];

/// How the marker starts. Early releases give it no `metadata`.
const CONTINUE: &str = "Continue if you have next steps";

const UNPRINTED: Fidelity =
    Fidelity::Approximate("an output stream leaves out the prompt, and which messages were kept");

const SECOND_GENERATION: Uncheckable = Uncheckable {
    kind: "the output of opencode 2's `run --format json`",
    advice: "it never shows a compaction; keep opencode.db or an export of the session instead",
};

const EITHER_GENERATION: Uncheckable = Uncheckable {
    kind: "the output of `opencode run --format json`",
    advice: "it may be from opencode 2, which never shows a compaction there; keep opencode.db \
             or an export of the session instead",
};

/// The id of the session, if the record is a line of a stream.
pub(in crate::harness::opencode) fn session_id(record: &Fields<'_>) -> Option<String> {
    let id = record.text("sessionID").filter(|_| record.has("part"))?;
    let kinds = ["step_start", "text", "reasoning", "tool_use", "step_finish"];
    kinds.contains(&&*record.text("type")?).then(|| id.into())
}

/// Why a stream cannot be audited, unless it proves to be from 1.x.
pub(in crate::harness::opencode) fn cannot_check(input: &Source) -> Option<Uncheckable> {
    let proof = records::find(input, |record| {
        let part = Fields::parse(record.text)?.object("part").unwrap_or_default();
        let first = part.has("callID") || is_marker(&part);
        Ok(if part.has("partID") { Some(Some(SECOND_GENERATION)) } else { first.then_some(None) })
    });
    proof.ok()?.unwrap_or(Some(EITHER_GENERATION))
}

fn is_marker(part: &Fields<'_>) -> bool {
    let worded_so = || part.text("text").is_some_and(|text| text.starts_with(CONTINUE));
    part.object("metadata").is_some_and(|about| about.value("compaction_continue") == Some(true))
        || part.value("synthetic") == Some(true) && worded_so()
}

pub(in crate::harness::opencode) fn session(input: Source, id: String) -> StoredSession {
    let (header, path) = (Header::unknown(id), input.clone());
    header.clone().listed(&path, move |_, problems| Ok(vec![read(&input, &header, problems)?]))
}

fn read(input: &Source, header: &Header, problems: &mut Problems) -> Result<Session, Problem> {
    let mut timeline = header.timeline(input.path());
    let source = timeline.session.add_file(input.path());
    let walk = v1::Walk::new(header, FailedSummary::Ignored);
    let mut stream = Stream { timeline, walk, source, held: None };
    // The prompt is not printed, but there was one.
    stream.give(&json!({"id": "prompt", "role": "user"}), 0, &[]);
    records::read_output(input, &SIGNS, problems, |record| {
        stream.line(&record.parse()?, record.line);
        Ok(())
    })?;
    stream.release(Ending::Reply);
    stream.walk.finish(&mut stream.timeline);
    let mut session = header.finish(stream.timeline, problems);
    session.capture = Capture::PartialStream;
    for boundary in &mut session.boundaries {
        boundary.fidelity.lower(UNPRINTED);
    }
    Ok(session)
}

struct Stream {
    timeline: Timeline,
    walk: v1::Walk,
    source: SourceId,
    held: Option<Message>,
}

/// The parts so far of the newest message.
struct Message {
    id: String,
    line: u64,
    time: Option<f64>,
    from_harness: bool,
    tokens: Option<Value>,
    /// The JSON of each, with its line.
    parts: Vec<(String, u64)>,
}

/// What a message turns out to be, once the next has started.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Reply,
    Summary,
}

impl Stream {
    fn line(&mut self, event: &Fields<'_>, line: u64) {
        let Some(raw) = session_id(event).and(event.get("part")) else { return };
        let part = raw.fields().unwrap_or_default();
        let (id, time) = (part.text("messageID").unwrap_or_default(), event.value("timestamp"));
        let new = || {
            let (id, parts) = (String::from(&*id), Vec::new());
            let from_harness = part.value("synthetic") == Some(true);
            Message { id, line, time, from_harness, tokens: None, parts }
        };
        if self.held.as_ref().is_none_or(|held| held.id != *id) {
            let marks = is_marker(&part);
            if marks && self.held.as_ref().is_none_or(|held| held.from_harness) {
                // The summary's own lines are missing, which an answer with no parts says.
                self.release(Ending::Reply);
                self.held = Some(Message { id: format!("before {}", &*id), ..new() });
            }
            self.release(if marks { Ending::Summary } else { Ending::Reply });
        }
        let held = self.held.get_or_insert_with(new);
        if let Some(tokens) = part.get("tokens") {
            held.tokens = serde_json::from_str(tokens.get()).ok();
        }
        held.parts.push((raw.get().to_owned(), line));
    }

    fn release(&mut self, ending: Ending) {
        let Some(Message { id, line, time, from_harness, tokens, parts }) = self.held.take() else {
            return;
        };
        // A capture may repeat a message, and only the repeat be followed by its marker.
        let (id, time) = (format!("{id} at {line}"), json!({"created": time}));
        let info = if ending == Ending::Summary {
            let request = format!("request for {id}");
            let asks = [(json!({"type": "compaction", "auto": true}).to_string(), line)];
            self.give(&json!({"id": request, "role": "user", "time": time}), line, &asks);
            json!({"id": id, "role": "assistant", "time": time, "parentID": request,
                   "summary": true, "finish": "stop"})
        } else {
            let role = if from_harness { "user" } else { "assistant" };
            json!({"id": id, "role": role, "time": time, "tokens": tokens})
        };
        self.give(&info, line, &parts);
    }

    fn give(&mut self, info: &Value, line: u64, parts: &[(String, u64)]) {
        let info = info.to_string();
        let parts = parts.iter().map(|(part, line)| Record::new(part, self.source, *line));
        let parts: Vec<_> = parts.collect();
        self.walk.message(&mut self.timeline, Record::new(&info, self.source, line), &parts);
    }
}
