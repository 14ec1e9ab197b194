//! The 1.x generation: messages, each with its parts.
//!
//! A user message with a `compaction` part is a *request*. The assistant message that answers it
//! decides what happens:
//!
//! - It finishes: a **summary**. The context becomes the request, the answer and the messages from
//!   the request's `tail_start_id` on, word for word.
//! - It fails, and the request names a tail: a **reset**. All before the tail is dropped even so.
//!
//! A tool part whose state has `time.compacted` keeps its output on disk, but from that time the
//! model sees a placeholder. The stamps that fall between two messages are one **prune**.
//!
//! A [`plugin`] may put summaries of its own in the place of some messages.

mod compaction;
mod message;
mod parts;
mod plugin;
mod prune;

use std::ops::Range;

use rustc_hash::FxHashMap;

use self::compaction::Request;
use self::message::{Message, Speaker};
use self::parts::PartWriter;
use self::prune::Prunings;
use super::header::{Header, Release, Revert};
use super::record::{Record, lacks_its_start};
use crate::timeline::{Point, Timeline};
use crate::{EntryId, Origin, Role, Severity};

/// Whether an answer that finished with an error still drops the history, as it does up to 1.1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FailedSummary {
    Cuts,
    Ignored,
}

/// Every message of a session, as the entries that the model would see of it now.
#[derive(Default)]
pub(super) struct History {
    entries: Vec<EntryId>,
    messages: FxHashMap<Box<str>, Place>,
}

/// Where a message stands in the [`History`].
#[derive(Clone)]
struct Place {
    entries: Range<usize>,
    /// Where the timeline was once the message had taken effect.
    end: Point,
    has_parts: bool,
}

impl History {
    pub fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    /// A message's entries, and where the timeline was once it had taken effect.
    pub fn message(&self, id: &str) -> Option<(&[EntryId], &Point)> {
        let place = self.messages.get(id)?;
        Some((self.entries.get(place.entries.clone())?, &place.end))
    }

    fn set_end(&mut self, id: &str, end: Point) {
        if let Some(place) = self.messages.get_mut(id) {
            place.end = end;
        }
    }
}

/// Takes a session's messages in order.
pub(super) struct Walk {
    failed_summary: FailedSummary,
    /// Whether the session is older than the `compaction` part.
    predates_requests: bool,
    revert: Option<Revert>,
    history: History,
    /// Where in the history the context starts.
    start: usize,
    /// The id of the newest message.
    last: String,
    requests: FxHashMap<Box<str>, Request>,
    prunings: Prunings,
    /// The entries of the newest prompt.
    prompt: Range<usize>,
    /// Whether an overflow has just been compacted, after which the prompt is stored again.
    expects_replay: bool,
}

impl Walk {
    pub fn new(header: &Header, failed_summary: FailedSummary) -> Self {
        Self {
            failed_summary,
            predates_requests: header.predates(Release(1, 1)),
            revert: header.revert.clone(),
            history: History::default(),
            start: 0,
            last: String::new(),
            requests: FxHashMap::default(),
            prunings: Prunings::default(),
            prompt: 0..0,
            expects_replay: false,
        }
    }

    pub fn message(&mut self, timeline: &mut Timeline, info: Record<'_>, parts: &[Record<'_>]) {
        let Some(message) = Message::parse(timeline, info, parts) else { return };
        if self.history.messages.contains_key(&*message.id) {
            return;
        }
        if message.has_inline_parts {
            let cause = "a message in a format older than any that is understood";
            timeline.report(Severity::Incomplete, message.stamp, cause);
        }
        if message.created.is_some() {
            self.prunings.apply(timeline, &mut self.history.entries, self.start, message.created);
        }
        let first = self.history.entries.len();
        let request = Request::made_by(&message, first);
        let opens = message.speaker == Speaker::User && request.is_none();
        if self.history.is_empty() && !opens {
            lacks_its_start(timeline);
        }
        if timeline.session.cwd.is_none() {
            timeline.session.cwd = message.cwd.as_deref().map(str::to_owned);
        }

        let revert = self.revert.take_if(|revert| revert.message == *message.id);
        if revert.as_ref().is_some_and(|revert| revert.part.is_none()) {
            timeline.end_live_branch();
        }
        if !self.compact(timeline, &message) {
            self.converse(timeline, &message, revert.as_ref().and_then(|at| at.part.as_deref()));
        }
        if revert.is_some() {
            timeline.end_live_branch();
        }

        let entries = first..self.history.entries.len();
        if opens {
            self.prompt = entries.clone();
        }
        self.requests.extend(request.map(|request| (Box::from(&*message.id), request)));
        let place = Place { entries, end: timeline.mark(), has_parts: !message.parts.is_empty() };
        self.history.messages.insert(Box::from(&*message.id), place);
        (*message.id).clone_into(&mut self.last);
    }

    pub fn finish(mut self, timeline: &mut Timeline) -> History {
        self.prunings.apply(timeline, &mut self.history.entries, self.start, None);
        self.history.set_end(&self.last, timeline.mark());
        self.history
    }

    /// Adds a message that is no boundary. `undone` names the first part that the user undid.
    fn converse(&mut self, timeline: &mut Timeline, message: &Message<'_>, undone: Option<&str>) {
        // A summariser's request is not the conversation's, even where its answer cuts nothing.
        if message.speaker == Speaker::Assistant && !message.is_summary {
            timeline.request(message.stamp, message.model.as_deref(), message.tokens);
        }
        let mut replayed = match std::mem::take(&mut self.expects_replay) {
            true if message.speaker == Speaker::User => self.prompt.clone(),
            _ => 0..0,
        };
        let mut writer = PartWriter::new(message, Role::Assistant);
        for part in message.sent_parts() {
            if undone.is_some() && part.id() == undone {
                timeline.end_live_branch();
            }
            if let Some(summaries) = plugin::compress(timeline, message, part) {
                self.history.entries.extend(summaries);
                continue;
            }
            let first = self.history.entries.len();
            writer.write(timeline, part, &mut self.history.entries, &mut self.prunings);
            for &entry in &self.history.entries[first..] {
                let entries = &mut timeline.session.entries;
                let earlier = replayed.next().map(|index| self.history.entries[index]);
                if earlier.is_some_and(|earlier| entries.text(earlier) == entries.text(entry)) {
                    entries.get_mut(entry).origin = Origin::Copy;
                    timeline.repeat([entry]);
                } else {
                    timeline.say([entry]);
                }
            }
        }
    }
}
