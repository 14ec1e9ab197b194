//! Plays one agent's events onto a timeline.

use std::time::Duration;

use jiff::Timestamp;

use super::event::{COMPACTION, Event};
use super::log::Header;
use super::prompt;
use super::recap::Recap;
use super::tools;
use crate::model::{
    Boundary, EntryId, Fidelity, Kind, Loader, Role, Session, SourceId, Stamp, Tokens, Trigger,
    Window,
};
use crate::problem::Problems;
use crate::read::json::Fields;
use crate::timeline::Timeline;

/// The newest release known not to send the model the commands that the user ran with `!`.
const HIDES_USER_COMMANDS: [u32; 3] = [1, 0, 40];

const PLAN: Fidelity =
    Fidelity::Approximate("plan.md may have been put back, which is not recorded");

pub(super) struct Replay {
    pub timeline: Timeline,
    pub recap: Recap,
    source: SourceId,
    started: Option<Timestamp>,
    sends_user_commands: bool,
    /// The compaction that is running.
    running: Option<Running>,
    /// The counts of the request whose reply comes next.
    tokens: Option<Tokens>,
}

struct Running {
    /// The first entry that the summariser does not see.
    tail: EntryId,
    prompts: usize,
    trigger: Trigger,
    stamp: Stamp,
}

impl Replay {
    pub fn new(mut session: Session, header: &Header) -> Self {
        let source = session.add_file(session.source.clone());
        let (mut timeline, mut recap) = (Timeline::new(session), Recap::default());
        timeline.set_model(header.model.as_deref());
        if header.has_plan {
            recap.doubt(PLAN);
        }
        let numbers = |release: &str| -> Vec<u32> {
            release.split(['.', '-']).take(3).map_while(|number| number.parse().ok()).collect()
        };
        let release = header.release.as_deref().map(numbers);
        let sends_user_commands = release.is_none_or(|release| *release > HIDES_USER_COMMANDS[..]);
        let (running, tokens) = Default::default();
        Self { timeline, recap, source, started: header.time, sends_user_commands, running, tokens }
    }

    pub fn add(&mut self, event: &Event<'_>, line: u64) {
        let (data, stamp) = (&event.data, Stamp::new(self.source, line, event.time()));
        let text = |name| data.text(name).unwrap_or_default();
        let start = self.timeline.session.entries.next_id();
        match &*event.kind {
            "user.message" => {
                let sent = prompt::write(&mut self.timeline, &mut self.recap, data, stamp);
                return self.timeline.say(EntryId::each(sent));
            }
            "assistant.message" => self.reply(data, stamp),
            "tool.user_requested" if self.sends_user_commands => {
                let command =
                    data.object("arguments").and_then(|arguments| arguments.text("command"));
                self.push(Role::User, &command.unwrap_or_default(), stamp);
            }
            "tool.execution_complete"
                if self.sends_user_commands || data.value("isUserRequested") != Some(true) =>
            {
                tools::result(&mut self.timeline, data, stamp);
            }
            "skill.context_delivered" | "skill.context_delivered_ref" => {
                let body = self.recap.skills.body(&mut self.timeline, data, stamp);
                let start = self.timeline.session.entries.next_id();
                let sent = format!("{}{body}{}", &*text("prefix"), &*text("suffix"));
                prompt::write_skill(
                    &mut self.timeline,
                    &self.recap.skills,
                    &sent,
                    &text("source"),
                    stamp,
                );
                return self
                    .timeline
                    .say(EntryId::each(self.timeline.session.entries.since(start)));
            }
            "system.notification" => self.notification(data, stamp),
            "hook.end" if data.is("hookType", "sessionStart") => {
                let context =
                    data.object("output").and_then(|output| output.text("additionalContext"));
                self.push(Role::Injected, &context.unwrap_or_default(), stamp);
            }
            _ => return self.note(event, stamp),
        }
        self.timeline.say(EntryId::each(self.timeline.session.entries.since(start)));
    }

    pub fn finish(self, problems: &mut Problems) -> Session {
        self.timeline.finish(problems)
    }

    /// An event that is no message: a setting, a skill's load or a boundary.
    fn note(&mut self, event: &Event<'_>, stamp: Stamp) {
        let data = &event.data;
        match &*event.kind {
            "system.message" => {
                self.system_prompt(&data.text("content").unwrap_or_default(), stamp)
            }
            "skill.invoked" | "skill.invoked_ref" => {
                self.recap.skills.load(&mut self.timeline, data, stamp)
            }
            "session.usage_record" => {
                let usage = data.object("usage").unwrap_or_default();
                if usage.text("interactionType").is_none_or(|kind| kind.ends_with("agent")) {
                    self.tokens = billed(&usage);
                }
            }
            "session.model_change" => self.timeline.set_model(data.text("newModel").as_deref()),
            "session.plan_changed" => self.recap.doubt(PLAN),
            "session.compaction_start" => {
                // Early releases record a failure only by the lack of an end.
                let abandoned = self.running.replace(self.start(data, stamp));
                abandoned.inspect(|running| self.note_failure(running.stamp));
            }
            COMPACTION => {
                let running = self.running.take().unwrap_or_else(|| self.start(data, stamp));
                if data.value("success") == Some(true) {
                    self.compact(event, &running, stamp);
                } else {
                    self.note_failure(stamp);
                }
            }
            "session.truncation" if data.value("messagesRemovedDuringTruncation") != Some(0) => {
                self.truncate(event, stamp);
            }
            "session.context_cleared" => {
                let boundary = self.boundary(event, Kind::Reset, stamp);
                self.timeline.cut(boundary, Window::default());
                self.recap.doubt(Fidelity::Approximate(
                    "prompts from before the context was cleared are taken to be repeated",
                ));
            }
            _ => {}
        }
    }

    fn push(&mut self, role: Role, text: &str, stamp: Stamp) -> Option<EntryId> {
        self.timeline.session.entries.push_text(role, text, stamp)
    }

    /// The log repeats the system prompt with many prompts, so only a change makes a new entry.
    fn system_prompt(&mut self, text: &str, stamp: Stamp) {
        let old = self.timeline.system_prompt();
        if old.is_none_or(|old| self.timeline.session.entries.text(old) != text)
            && let Some(new) = self.push(Role::System, text, stamp)
        {
            self.timeline.set_system_prompt(new);
        }
    }

    fn reply(&mut self, data: &Fields<'_>, stamp: Stamp) {
        self.timeline.request(stamp, data.text("model").as_deref(), self.tokens.take());
        let reasoning = data.text("reasoningText").unwrap_or_default();
        if let Some(thought) = self.push(Role::Assistant, &reasoning, stamp) {
            self.timeline.session.entries.reasoning_since(thought);
        }
        self.push(Role::Assistant, &data.text("content").unwrap_or_default(), stamp);
        for request in data.value::<Vec<Fields<'_>>>("toolRequests").unwrap_or_default() {
            let call = tools::call(&mut self.timeline, &request, stamp);
            self.recap.skills.note_call(&self.timeline.session.entries, call);
        }
    }

    fn notification(&mut self, data: &Fields<'_>, stamp: Stamp) {
        let kind = data.object("kind").unwrap_or_default();
        // An `instruction_discovered` notice is shown in the terminal, but not sent to the model.
        if !kind.is("type", "instruction_discovered")
            && let Some(notice) =
                self.push(Role::Injected, &data.text("content").unwrap_or_default(), stamp)
            && let Some(id) = kind.text("shellId").or_else(|| kind.text("agentId"))
        {
            self.timeline.tasks.end(&id, notice);
        }
    }

    /// A fork's copy of one is counted in the session that it was copied from.
    fn note_failure(&mut self, stamp: Stamp) {
        if !self.is_inherited(stamp) {
            self.timeline.session.failed_attempts.push(stamp);
        }
    }

    fn is_inherited(&self, stamp: Stamp) -> bool {
        stamp.time().zip(self.started).is_some_and(|(time, start)| time < start)
    }

    fn start(&self, data: &Fields<'_>, stamp: Stamp) -> Running {
        let trigger = match data.text("trigger").as_deref() {
            Some("manual") => Trigger::Manual,
            Some(_) => Trigger::Auto,
            None => Trigger::Unknown,
        };
        let tail = self.timeline.session.entries.next_id();
        Running { tail, prompts: self.recap.prompt_count(), trigger, stamp }
    }

    fn boundary(&self, event: &Event<'_>, kind: Kind, stamp: Stamp) -> Boundary {
        let own = || format!("{}#{}", self.timeline.session.id, { stamp.position });
        let key =
            event.id.as_deref().filter(|id| *id != "REDACTED").map_or_else(own, str::to_owned);
        let mut boundary = self.timeline.boundary(key, kind, stamp);
        boundary.inherited = self.is_inherited(stamp);
        boundary
    }

    fn compact(&mut self, event: &Event<'_>, running: &Running, stamp: Stamp) {
        let data = &event.data;
        let kind = if data.get("summaryContent").is_some() { Kind::Summary } else { Kind::Opaque };
        let mut boundary = self.boundary(event, kind, stamp);
        boundary.trigger = self.start(data, stamp).trigger.min(running.trigger);
        boundary.tokens_before = data.value("preCompactionTokens").or(boundary.tokens_before);
        boundary.tokens_after = data.value("postCompactionTokens");
        let used = data.object("compactionTokensUsed").unwrap_or_default();
        boundary.summariser = billed(&used);
        // An automatic one runs beside the conversation, and holds nothing up.
        if boundary.trigger == Trigger::Manual {
            boundary.pause = used.value("duration").map(Duration::from_millis);
        }
        boundary.fidelity.lower(self.recap.fidelity());
        let tail = self.tail(running.tail);
        let entries = &mut self.timeline.session.entries;
        let mut kept = self.recap.write(entries, running.prompts, data, stamp);
        kept.extend(tail);
        self.timeline.cut(boundary, kept);
    }

    /// What was added while the summariser ran. If that starts with a result, its call stays too.
    fn tail(&self, from: EntryId) -> Vec<EntryId> {
        let (mut history, entries) = (self.history(), &self.timeline.session.entries);
        let mut start = history.iter().rposition(|&id| id < from).map_or(0, |last| last + 1);
        if let Some(call) = history.get(start).and_then(|&first| entries[first].answers())
            && !matches!(&entries[history[start]].role, Role::SkillBody(body) if body.loader == Loader::Harness)
            && let Some(place) = history.iter().position(|&id| id == call)
        {
            let is_of_reply = |&id: &EntryId| entries[id].stamp == entries[call].stamp;
            start = place - history[..place].iter().rev().take_while(|id| is_of_reply(id)).count();
        }
        history.split_off(start)
    }

    /// The context without the system prompt.
    fn history(&self) -> Vec<EntryId> {
        let system = self.timeline.system_prompt();
        self.timeline.context().iter().filter(|&id| Some(id) != system).collect()
    }

    /// Only the number of messages that went is stored, so what was lost is unknown.
    fn truncate(&mut self, event: &Event<'_>, stamp: Stamp) {
        const UNRECORDED: &str = "Copilot CLI dropped old messages, and does not record which";
        let mut boundary = self.boundary(event, Kind::Reset, stamp);
        (boundary.trigger, boundary.before) = (Trigger::Auto, None);
        boundary.fidelity.lower(Fidelity::Partial(UNRECORDED));
        boundary.tokens_before = event.data.value("preTruncationTokensInMessages");
        boundary.tokens_after = event.data.value("postTruncationTokensInMessages");
        self.timeline.cut(boundary, self.history().into_iter().collect());
        self.timeline.admit(Fidelity::Approximate(UNRECORDED));
    }
}

fn billed(usage: &Fields<'_>) -> Option<Tokens> {
    let [prompt, read, written, output] =
        ["inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens"]
            .map(|name| usage.value(name).unwrap_or(0));
    Tokens::with_prompt(prompt, read, written, output).sent()
}
