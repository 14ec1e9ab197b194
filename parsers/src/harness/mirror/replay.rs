//! Follows a history message by message, keeping the context that Mirror would have.

use std::mem;

use super::message::{Sender, Shown, Writer};
use super::proto::agent_message::Payload;
use super::proto::{AgentMessage, Compaction, ContextWindowRecord, Usage};
use crate::model::{
    EntryId, Fidelity, Kind, Origin, Role, Session, Stamp, Tokens, Trigger, Window,
};
use crate::problem::Problems;
use crate::timeline::{Earlier, Timeline};

/// How many characters of each tool result the summariser is shown.
const SUMMARISER_LIMIT: usize = 2000;

const ROWS_MISSING: Fidelity = Fidelity::Partial("some of the history is missing or damaged");

/// Which session a message was written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Provenance {
    Own,
    Inherited,
}

pub(super) struct Replay {
    timeline: Timeline,
    /// `None` until the first message.
    context: Option<Context>,
    /// What would have set off a compaction that came next.
    trigger: Trigger,
}

/// A context window row and the messages after it.
#[derive(Default)]
struct Context {
    summary: Option<EntryId>,
    /// The messages in it, by id.
    messages: Vec<(String, Shown)>,
    /// Whether a boundary began it, and nothing has followed.
    is_fresh: bool,
}

impl Replay {
    pub fn new(session: Session) -> Self {
        Self { timeline: Timeline::new(session), context: None, trigger: Trigger::Unknown }
    }

    pub fn add(&mut self, message: &AgentMessage, stamp: Stamp, provenance: Provenance) {
        // An upgraded store has gaps in its sequence, so the opening row need not be row 1.
        let presumes_history = match &message.payload {
            Some(Payload::ContextWindow(window)) => window.compaction.is_some(),
            Some(Payload::Log(_)) | None => false,
            Some(_) => message.sequence() > 1,
        };
        if presumes_history && self.context.is_none() {
            self.miss_rows();
        }
        match &message.payload {
            Some(Payload::ContextWindow(window)) => self.window(message, window, stamp, provenance),
            Some(Payload::Log(log)) if log.text.ends_with("; compacting") => {
                self.trigger = Trigger::Auto;
            }
            _ => {
                if let Some(shown) = self.writer().message(message, stamp) {
                    self.show(message, shown, stamp);
                }
            }
        }
    }

    /// Notes that messages are missing at this point.
    pub fn miss_rows(&mut self) {
        if self.context.is_none() {
            self.context = Some(Context::default());
            self.timeline.admit_lost_start();
        }
        self.timeline.admit(ROWS_MISSING);
        if let Some(boundary) = self.timeline.unanswered() {
            boundary.fidelity.lower(ROWS_MISSING);
        }
    }

    pub fn finish(self, problems: &mut Problems) -> Session {
        self.timeline.finish_timed(problems)
    }

    fn writer(&mut self) -> Writer<'_> {
        Writer { timeline: &mut self.timeline }
    }

    fn show(&mut self, message: &AgentMessage, shown: Shown, stamp: Stamp) {
        let context = self.context.get_or_insert_default();
        let was_fresh = mem::take(&mut context.is_fresh);
        if matches!(shown.sender, Sender::Answer | Sender::Caller)
            && let Some(Payload::Chat(chat)) = &message.payload
        {
            // After `/compact` the model waits for a prompt.
            if let Some(boundary) = self.timeline.head().filter(|_| was_fresh) {
                boundary.trigger = Trigger::Auto;
            }
            let model = message.inference.as_ref().map(|used| used.model.as_str());
            let tokens = chat.usage.and_then(billed);
            self.timeline.request(stamp, model.filter(|model| !model.is_empty()), tokens);
        }
        // Mirror compacts by itself only ahead of a request, and none is due after an answer.
        let turn_is_over = shown.sender == Sender::Answer;
        self.trigger = if turn_is_over { Trigger::Manual } else { Trigger::Unknown };
        self.timeline.say(EntryId::each(shown.entries.clone()));
        context.messages.push((message.id.clone(), shown));
    }

    fn window(
        &mut self,
        message: &AgentMessage,
        record: &ContextWindowRecord,
        stamp: Stamp,
        provenance: Provenance,
    ) {
        let trigger = mem::replace(&mut self.trigger, Trigger::Manual);
        let old = self.context.take().unwrap_or_default();
        let compaction = record.compaction.as_ref();
        let summary = compaction.map_or("", Compaction::summary);
        let (kept, dropped) = self.split(&old, compaction.map_or(&[], |c| &c.recent), stamp);
        let kind = self.kind(&old, &dropped, summary);

        let before = Some(self.timeline.context()).filter(|before| !before.is_empty());
        let prompt = self.writer().system_prompt(&record.system_prompt, stamp);
        let entries = &mut self.timeline.session.entries;
        if before.is_some() {
            entries.mark_since(prompt.start, Origin::Copy);
        }
        let summary = match kind {
            Some(Kind::Summary) => Some(entries.push(Role::Summary, summary, stamp)),
            Some(Kind::Reset) => None,
            _ => old.summary,
        };
        let mut window = Window::from_iter([prompt]);
        window.extend(summary);
        kept.iter().for_each(|(_, shown)| window.push_range(shown.entries.clone()));
        self.context = Some(Context { summary, messages: kept, is_fresh: kind.is_some() });

        if let Some(kind) = kind {
            let mut boundary = self.timeline.boundary(self.key(message), kind, stamp);
            boundary.inherited = provenance == Provenance::Inherited;
            (boundary.trigger, boundary.before) = (trigger, before);
            if let Some(compaction) = compaction {
                let summariser = Some(compaction.model.clone()).filter(|model| !model.is_empty());
                boundary.model = boundary.model.or(summariser);
                boundary.tokens_before =
                    compaction.context_tokens_before.or(boundary.tokens_before);
                boundary.tokens_after = compaction.context_tokens_after;
                boundary.summariser = compaction.usage.and_then(billed);
                boundary.summariser_limit = (kind != Kind::Prune).then_some(SUMMARISER_LIMIT);
            }
            self.timeline.cut(boundary, window);
        } else {
            self.timeline.fix_after();
            self.timeline.replace(window);
        }
        self.timeline.clear_doubts();
    }

    /// The messages that a compaction keeps, and the senders of those that it drops.
    fn split(
        &mut self,
        old: &Context,
        recent: &[AgentMessage],
        stamp: Stamp,
    ) -> (Vec<(String, Shown)>, Vec<Sender>) {
        let mut earlier: Earlier<_, _> =
            old.messages.iter().map(|(id, shown)| (id.as_str(), shown)).collect();
        let ids = recent.iter().map(|copy| Some(copy.id.as_str()).filter(|id| !id.is_empty()));
        let originals = earlier.restate(ids);
        let keep = |(copy, original): (&AgentMessage, Option<&Shown>)| {
            let mut shown = match original {
                Some(original) => original.clone(),
                None => {
                    let shown = self.writer().message(copy, stamp)?;
                    self.timeline.session.entries.mark_since(shown.entries.start, Origin::Copy);
                    shown
                }
            };
            shown.entries.start = shown.start_when_kept;
            Some((copy.id.clone(), shown))
        };
        let kept = recent.iter().zip(originals).filter_map(keep).collect();
        (kept, earlier.dropped().map(|shown| shown.sender).collect())
    }

    /// `None` if nothing is lost: at the start of a session, or when everything fitted in the tail
    /// and the old summary was only carried forward.
    fn kind(&self, old: &Context, dropped: &[Sender], summary: &str) -> Option<Kind> {
        let old_summary = old.summary.map(|id| self.timeline.session.entries.text(id));
        let loses_history = old_summary.unwrap_or_default() != summary
            || dropped.iter().any(|sender| !matches!(sender, Sender::Extension | Sender::System));
        if loses_history {
            Some(if summary.is_empty() { Kind::Reset } else { Kind::Summary })
        } else {
            dropped.contains(&Sender::Extension).then_some(Kind::Prune)
        }
    }

    /// Inheriting sessions share the very row, so its id is the same in all of them.
    fn key(&self, message: &AgentMessage) -> String {
        match message.id.as_str() {
            "" => format!("{}#{}", self.timeline.session.id, message.sequence()),
            id => id.to_owned(),
        }
    }
}

fn billed(usage: Usage) -> Option<Tokens> {
    let Usage { prompt_tokens, completion_tokens, cached_tokens, cache_write_tokens } = usage;
    Tokens::with_prompt(prompt_tokens, cached_tokens, cache_write_tokens, completion_tokens).sent()
}
