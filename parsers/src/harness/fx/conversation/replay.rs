//! Builds a session from the items and checkpoints of either log.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::rc::Rc;

use super::context::{Context, Keep, Part};
use super::item::{Item, Message, ToolResult, TurnEnd};
use super::sidecars::Sidecars;
use super::summary::{self, Summary};
use crate::harness::fx::header::Header;
use crate::harness::fx::sequence::{Order, Position, Sequence};
use crate::harness::fx::tools::{self, Outcome};
use crate::model::{Call, EntryId, Fidelity, Kind, Previous, Role, SourceId, Stamp, Trigger};
use crate::problem::Problems;
use crate::read::text::digest;
use crate::read::time;
use crate::timeline::Timeline;
use crate::{Session, Severity};

pub(super) struct Replay<'a> {
    header: &'a Header,
    pub timeline: Timeline,
    source: SourceId,
    context: Context,
    pub sequence: Sequence<'a>,
    pub sidecars: Sidecars,
    pub model: Option<Rc<str>>,
    /// Whether the newest boundary's first request waits for a prompt.
    awaits_prompt: bool,
    /// Whether the log records the size of each request.
    counts_tokens: bool,
}

impl<'a> Replay<'a> {
    pub fn new(header: &'a Header, mut session: Session) -> Self {
        Self {
            header,
            source: session.add_file(header.log.path()),
            timeline: Timeline::new(session),
            context: Context::default(),
            sequence: Sequence::new(header),
            sidecars: Sidecars::new(header.log.folder()),
            model: header.model.as_deref().map(Rc::from),
            awaits_prompt: false,
            counts_tokens: false,
        }
    }

    /// Whether a record is new. Each one that parses must pass through here.
    pub fn admit(&mut self, at: Position) -> bool {
        let order = self.sequence.admit(at);
        self.timeline.admit(order.fidelity());
        if order == Order::AfterLostStart {
            self.timeline.admit_lost_start();
        }
        order != Order::Repeat
    }

    /// The number of the newest turn, and whether it is still running.
    pub fn turn(&self) -> (u64, bool) {
        self.context.turn()
    }

    pub fn start_turn(&mut self, number: u64) {
        self.context.start_turn(number);
        // Call ids need not be unique across turns.
        self.timeline.calls.clear();
    }

    pub fn end_turn(&mut self) {
        self.context.end_turn();
    }

    pub fn take_back(&mut self, turns: RangeInclusive<u64>, from: u64) {
        self.context.take_back(turns, from);
    }

    pub fn push(&mut self, item: Item<'_>, at: Position) {
        let (start, stamp) = (self.timeline.session.entries.next_id(), self.stamp(at));
        let part = match item {
            Item::Prompt(message) => self.message(Role::User, &message, stamp, Part::Prompt),
            Item::Steering(message) => self.message(Role::User, &message, stamp, Part::Steering),
            Item::Note(message) => self.message(Role::Injected, &message, stamp, Part::Note),
            Item::Reply(message) => return self.reply(&message, at),
            Item::Runtime(messages) => {
                self.timeline.session.entries.push_text(
                    Role::Boilerplate,
                    &messages.flatten(),
                    stamp,
                );
                Part::Note
            }
            Item::Call(item) => {
                let call = Call::new(&item.tool_name, &item.arguments_json);
                tools::call(&mut self.timeline, &item.call_id, call, stamp);
                Part::Call
            }
            Item::Result(result) => self.result(&result, stamp),
            Item::End(end) => self.end(&end, stamp),
        };
        self.context.push(at.seq, part, self.timeline.session.entries.since(start));
    }

    /// Notes the size of an ordinary request.
    pub fn request(&mut self, tokens: u64, at: Position) {
        self.counts_tokens = true;
        self.timeline.record_usage(self.stamp(at), tokens);
        if let Some(boundary) = self.timeline.head() {
            boundary.tokens_after.get_or_insert(tokens);
        }
    }

    /// `text` is `None` if the checkpoint was kept in a file that is gone.
    pub fn checkpoint(&mut self, text: Option<&str>, keep: Keep, at: Position) {
        self.hand_over();
        let (start, stamp) = (self.timeline.session.entries.next_id(), self.stamp(at));
        let summary = match text {
            Some(text) => summary::push(&mut self.timeline.session.entries, text, stamp),
            None => Summary { kind: Kind::Opaque, ..Summary::readable(None) },
        };
        if let Some(cause) = summary.unchecked {
            self.timeline.report(Severity::Incomplete, stamp, cause);
        }
        // A fork copies the line unchanged, and a conversation log's lines do not name its session.
        let place = format!("{} {}", at.seq, at.millis.unwrap_or_default());
        let key = digest([&*place, text.unwrap_or_default()]);
        let mut boundary = self.timeline.boundary(key, summary.kind, stamp);
        boundary.keyed_by_content = true;
        boundary.inherited = at.seq <= self.header.inherited_through;
        boundary.trigger = if self.turn().1 { Trigger::Auto } else { Trigger::Manual };
        boundary.model = self.model.as_deref().map(String::from);
        boundary.pointer = summary.pointer;
        if boundary.before.take_if(|before| before.is_empty()).is_some() {
            boundary.fidelity.lower(Fidelity::Partial("the log starts at this checkpoint"));
            (boundary.trigger, boundary.previous) = (Trigger::Unknown, Previous::Unknown);
        }
        self.awaits_prompt = !self.context.is_answering();
        self.context
            .compact([self.timeline.session.entries.since(start)].into_iter().collect(), keep);
        self.timeline.cut(boundary, self.context.window(self.model.as_deref()));
    }

    /// The text of a blob that holds a record's data.
    pub fn blob(&mut self, hash: &str, line: u64) -> Option<String> {
        let text = self.sidecars.blob(hash, line);
        if text.is_none() {
            self.timeline.admit(Fidelity::Partial("a blob is missing"));
        }
        text
    }

    pub fn finish(mut self, problems: &mut Problems) -> Session {
        self.hand_over();
        self.sequence.report(problems);
        if let Some(problem) = self.sidecars.problem(self.header.log.path()) {
            problems.push(problem);
        }
        self.timeline.finish_timed(problems)
    }

    fn stamp(&self, at: Position) -> Stamp {
        Stamp::new(self.source, at.line, at.millis.and_then(time::millis))
    }

    /// Puts the items since the newest checkpoint on the timeline. This waits for the next one, or
    /// for the end, because until then a turn may still be superseded or rewound.
    fn hand_over(&mut self) {
        if let Some(prompt) = self.context.next_prompt().filter(|_| self.awaits_prompt) {
            self.timeline.repeat(EntryId::each(prompt));
        }
        self.timeline.fix_after();
        self.timeline.say(self.context.since_checkpoint().iter());
        self.timeline.replace(self.context.window(self.model.as_deref()));
    }

    fn message(&mut self, role: Role, message: &Message<'_>, stamp: Stamp, part: Part) -> Part {
        let text = message.text.as_deref().unwrap_or_default();
        self.timeline.session.entries.push_text(role, text, stamp);
        part
    }

    fn reply(&mut self, message: &Message<'_>, at: Position) {
        let (start, stamp) = (self.timeline.session.entries.next_id(), self.stamp(at));
        let alone = message.standalone_response == Some(true);
        let part = self.message(Role::Assistant, message, stamp, Part::Reply { alone });
        self.context.push(at.seq, part, self.timeline.session.entries.since(start));
        let Some(replay) = &message.provider_replay else { return };
        if let Some(model) = replay.model().filter(|model| self.model.as_deref() != Some(model)) {
            self.model = Some(Rc::from(&*model));
        }
        let start = self.timeline.session.entries.next_id();
        self.timeline.session.entries.push_text(Role::Assistant, &replay.reasoning(), stamp);
        self.timeline.session.entries.reasoning_since(start);
        let reasoning = self.timeline.session.entries.since(start);
        self.context.push(at.seq, Part::Reasoning(self.model.clone()), reasoning);
    }

    fn result(&mut self, result: &ToolResult<'_>, stamp: Stamp) -> Part {
        let preview = result.preview.as_deref().unwrap_or_default();
        let name = result.artifact_ref.as_deref();
        let stored = result.stored_bytes.unwrap_or_default();
        let sent_whole = result.completeness.as_deref().is_none_or(|word| word == "complete");
        let mut body = Cow::Borrowed(preview);
        let mut cut = !sent_whole;
        if sent_whole && preview.len() < stored {
            match self.sidecars.result(name.unwrap_or_default(), stored, stamp.position) {
                Some(whole) => body = Cow::Owned(whole),
                None => {
                    cut = true;
                    self.timeline.admit(Fidelity::Partial("a tool result's file is missing"));
                }
            }
        }
        let outcome = Outcome {
            call_id: &result.call_id,
            tool: &result.tool_name,
            status: result.status.as_deref(),
            body: &body,
            cut,
            handle: name.filter(|_| !sent_whole),
        };
        tools::result(&mut self.timeline, &outcome, stamp);
        for feedback in result.permission_feedback.iter().flatten() {
            self.timeline.session.entries.push_text(Role::User, feedback, stamp);
        }
        Part::Result
    }

    fn end(&mut self, end: &TurnEnd<'_>, stamp: Stamp) -> Part {
        let entries = &mut self.timeline.session.entries;
        entries.push_text(Role::Assistant, end.partial_text.as_deref().unwrap_or_default(), stamp);
        // The release that began to record each request's size stopped listing a turn's files.
        if !self.counts_tokens {
            let paths: Vec<_> = end.files.iter().flatten().map(|file| &*file.path).collect();
            entries.push_text(Role::Injected, &paths.join("\n"), stamp);
        }
        Part::End
    }
}
