//! Follows a history message by message, keeping the context that Mirror would have.

use std::mem;

use rustc_hash::FxHashMap;

use super::message::{Sender, Shown, Writer};
use super::proto::agent_message::Payload;
use super::proto::{AgentMessage, Compaction, ContextWindowRecord};
use crate::{
    Boundary, EntryId, Fidelity, Kind, Origin, Previous, Role, Session, Stamp, Trigger, Usage,
    Window,
};

/// How many characters of each tool result the summariser is shown.
const SUMMARISER_LIMIT: usize = 2000;

const ROWS_MISSING: Fidelity = Fidelity::Partial("some of the history is missing or damaged");

/// Which session a message was written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Provenance {
    Own,
    Inherited,
}

pub(super) struct Replay<'a> {
    writer: Writer<'a>,
    /// `None` until the first message.
    context: Option<Context>,
    previous: Previous,
    /// What has happened since the newest boundary.
    followed: Window,
    model: Option<String>,
    /// The size of the newest request since the newest boundary.
    prompt_tokens: Option<u64>,
    /// What would have set off a compaction that came next.
    trigger: Trigger,
}

/// A context window row and the messages after it.
#[derive(Default)]
struct Context {
    window: Window,
    summary: Option<EntryId>,
    /// The messages in `window`, by id.
    messages: Vec<(String, Shown)>,
    is_partial: bool,
    phase: Phase,
}

/// How far the context has come since the boundary that began it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    /// Nothing has followed the boundary.
    Fresh,
    /// Messages have, but no reply, so they belong to its first request.
    Unanswered,
    /// The first request is over, or no boundary began this context.
    #[default]
    Settled,
}

impl<'a> Replay<'a> {
    pub fn new(session: &'a mut Session) -> Self {
        Self {
            writer: Writer::new(session),
            context: None,
            previous: Previous::None,
            followed: Window::default(),
            model: None,
            prompt_tokens: None,
            trigger: Trigger::Unknown,
        }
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
                if let Some(shown) = self.writer.message(message, stamp) {
                    self.note_request(message, stamp);
                    self.show(&message.id, shown);
                }
            }
        }
    }

    /// Notes that messages are missing at this point.
    pub fn miss_rows(&mut self) {
        if self.context.is_none() {
            self.previous = Previous::Unknown;
        }
        let context = self.context.get_or_insert_default();
        context.is_partial = true;
        if context.phase != Phase::Settled
            && let Some(boundary) = self.writer.session.boundaries.last_mut()
        {
            boundary.fidelity.lower(ROWS_MISSING);
        }
    }

    pub fn finish(mut self) {
        self.end_stretch();
        let session = self.writer.session;
        session.live = self.context.unwrap_or_default().window;
        session.head = session.boundaries.len().checked_sub(1);
    }

    fn note_request(&mut self, message: &AgentMessage, stamp: Stamp) {
        let Some(Payload::Chat(chat)) = &message.payload else { return };
        if let Some(inference) = message.inference.as_ref().filter(|used| !used.model.is_empty()) {
            self.model = Some(inference.model.clone());
        }
        let Some(tokens) = chat.usage.map(|usage| usage.prompt_tokens).filter(|&n| n > 0) else {
            return;
        };
        let session = &mut *self.writer.session;
        self.prompt_tokens = Some(tokens);
        session.usage.push(Usage { stamp, tokens, since: session.boundaries.len().checked_sub(1) });
        if let Some(boundary) = session.boundaries.last_mut() {
            boundary.tokens_after.get_or_insert(tokens);
        }
    }

    fn show(&mut self, id: &str, shown: Shown) {
        let context = self.context.get_or_insert_default();
        let is_reply = matches!(shown.sender, Sender::Answer | Sender::Caller);
        if let Some(boundary) = self.writer.session.boundaries.last_mut() {
            match (context.phase, is_reply) {
                (Phase::Settled, _) => {}
                (Phase::Fresh | Phase::Unanswered, false) => {
                    boundary.after.push_range(shown.entries.clone());
                    context.phase = Phase::Unanswered;
                }
                (Phase::Unanswered, true) => context.phase = Phase::Settled,
                // After `/compact` the model waits for a prompt.
                (Phase::Fresh, true) => {
                    (boundary.trigger, context.phase) = (Trigger::Auto, Phase::Settled);
                }
            }
        }
        // Mirror compacts by itself only ahead of a request, and none is due after an answer.
        let turn_is_over = shown.sender == Sender::Answer;
        self.trigger = if turn_is_over { Trigger::Manual } else { Trigger::Unknown };
        context.window.push_range(shown.entries.clone());
        self.followed.push_range(shown.entries.clone());
        context.messages.push((id.to_owned(), shown));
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

        let mut new = Context::default();
        let prompt = self.writer.system_prompt(&record.system_prompt, stamp);
        if !old.window.is_empty() {
            self.writer.session.entries.mark_since(prompt.start, Origin::Copy);
        }
        new.window.push_range(prompt);
        new.summary = match kind {
            Some(Kind::Summary) => {
                Some(self.writer.session.entries.push(Role::Summary, summary, stamp))
            }
            Some(Kind::Reset) => None,
            _ => old.summary,
        };
        new.window.extend(new.summary);
        kept.iter().for_each(|(_, shown)| new.window.push_range(shown.entries.clone()));
        new.messages = kept;

        if let Some(kind) = kind {
            self.end_stretch();
            let mut boundary = Boundary::new(self.key(message), kind, stamp);
            boundary.inherited = provenance == Provenance::Inherited;
            boundary.trigger = trigger;
            boundary.after = new.window.clone();
            self.record(boundary, old, compaction);
            new.phase = Phase::Fresh;
        }
        self.context = Some(new);
    }

    /// The messages that a compaction keeps, and the senders of those that it drops.
    fn split(
        &mut self,
        old: &Context,
        recent: &[AgentMessage],
        stamp: Stamp,
    ) -> (Vec<(String, Shown)>, Vec<Sender>) {
        let mut left: FxHashMap<_, _> =
            old.messages.iter().map(|(id, shown)| (id.as_str(), shown)).collect();
        let keep = |copy: &AgentMessage| {
            let mut shown = match left.remove(copy.id.as_str()).filter(|_| !copy.id.is_empty()) {
                Some(original) => original.clone(),
                None => {
                    let shown = self.writer.message(copy, stamp)?;
                    self.writer.session.entries.mark_since(shown.entries.start, Origin::Copy);
                    shown
                }
            };
            shown.entries.start = shown.start_when_kept;
            Some((copy.id.clone(), shown))
        };
        let kept = recent.iter().filter_map(keep).collect();
        (kept, left.into_values().map(|shown| shown.sender).collect())
    }

    /// `None` if nothing is lost: at the start of a session, or when everything fitted in the tail
    /// and the old summary was only carried forward.
    fn kind(&self, old: &Context, dropped: &[Sender], summary: &str) -> Option<Kind> {
        let old_summary = old.summary.map(|id| self.writer.session.entries.text(id));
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
            "" => format!("{}#{}", self.writer.session.id, message.sequence()),
            id => id.to_owned(),
        }
    }

    fn record(&mut self, mut boundary: Boundary, old: Context, compaction: Option<&Compaction>) {
        let session = &mut *self.writer.session;
        if old.is_partial {
            boundary.fidelity = ROWS_MISSING;
        }
        boundary.before = Some(old.window).filter(|window| !window.is_empty());
        boundary.previous =
            mem::replace(&mut self.previous, Previous::Boundary(session.boundaries.len()));
        boundary.model = self.model.clone();
        boundary.tokens_before = self.prompt_tokens.take();
        if let Some(compaction) = compaction {
            let summariser = || Some(compaction.model.clone()).filter(|model| !model.is_empty());
            boundary.model = boundary.model.or_else(summariser);
            boundary.tokens_before = compaction.context_tokens_before.or(boundary.tokens_before);
            boundary.tokens_after = compaction.context_tokens_after;
            boundary.summariser_limit = (boundary.kind != Kind::Prune).then_some(SUMMARISER_LIMIT);
        }
        session.boundaries.push(boundary);
    }

    /// Hands the newest boundary what followed it.
    fn end_stretch(&mut self) {
        let followed = mem::take(&mut self.followed);
        if let Some(boundary) = self.writer.session.boundaries.last_mut() {
            boundary.followed.push(followed);
        }
    }
}
