//! Replaces the list of messages, and tells a compression or a prune from a resume or a rewind.

use std::mem;

use rustc_hash::FxHashMap;

use super::list::Message;
use super::parts::{ACKNOWLEDGEMENT, Extent, Link, Part, Piece, Speaker};
use super::record::{Draft, Update};
use super::replay::Replay;
use crate::model::{Boundary, EntryId, Fidelity, Kind, Origin, Previous, Stamp, Trigger, Window};
use crate::problem::Severity;
use crate::read::text::digest;
use crate::timeline::{Earlier, Summary};

/// A message of the new list.
pub(super) enum Slot {
    Kept(Message, Option<Update>),
    New(Draft),
}

impl Slot {
    pub fn kept(message: Message) -> Self {
        Self::Kept(message, None)
    }

    pub fn id(&self) -> u64 {
        match self {
            Self::Kept(message, _) => message.id,
            Self::New(draft) => draft.id,
        }
    }

    pub fn updated(self, updates: &mut FxHashMap<u64, Update>) -> Self {
        let update = updates.remove(&self.id());
        match self {
            Self::Kept(message, _) => Self::Kept(message, update),
            Self::New(draft) => {
                let content = update.and_then(|update| update.content).unwrap_or(draft.content);
                Self::New(Draft { content, ..draft })
            }
        }
    }
}

/// The key of the text that the stock acknowledgement answers, if both stand among the first three
/// of these visible messages. `None` stands for a message that is not new.
pub(super) fn find_summary<'a>(messages: impl Iterator<Item = Option<&'a Draft>>) -> Option<u64> {
    let first: Vec<_> = messages.take(3).collect();
    first.windows(2).find_map(|pair| {
        let (asked, answer) = (pair[0]?, pair[1]?);
        let is_pair = (asked.speaker, answer.speaker)
            == (Some(Speaker::User), Some(Speaker::Model))
            && answer.model.is_none()
            && answer.content.first()?.text()? == ACKNOWLEDGEMENT;
        let summary = asked.content.last().filter(|part| is_pair && part.link() == Link::Text)?;
        Some(summary.key(Speaker::User))
    })
}

/// What is known of a rewrite while its messages are written.
struct Rewrite {
    earlier: Earlier<u64, Piece>,
    /// The key of the summary that heads the new list, until that has been written.
    summary: Option<u64>,
    /// The digest and stamp of that summary, if it is a new one.
    new_summary: Option<(String, Stamp)>,
    /// What no earlier record held, in a list that restates nothing.
    said: Window,
}

impl Replay {
    /// Puts in place of the list what `change` makes of its messages.
    pub fn rewrite(&mut self, change: impl FnOnce(Vec<Message>) -> Vec<Slot>) {
        let (before, had_conversation) = (self.show(), self.list.has_conversation());
        let is_restart = mem::take(&mut self.is_restarting);
        let slots = change(mem::take(&mut self.list).into_messages());
        let known = if had_conversation { &before } else { &self.shelved };
        let visible = slots.iter().filter_map(|slot| match slot {
            Slot::Kept(message, _) => message.speaker.map(|_| None),
            Slot::New(draft) => draft.speaker.map(|_| Some(draft)),
        });
        let earlier = self.writer.earlier(known);
        let summary = find_summary(visible);
        let mut rewrite = Rewrite { earlier, summary, new_summary: None, said: Window::default() };
        let is_compression = summary.is_some_and(|key| !self.summaries.contains(&key));
        let restates = is_compression || is_restart && had_conversation;
        let origin = if restates { Origin::Copy } else { Origin::Original };
        for slot in slots {
            let mut message = match slot {
                Slot::Kept(message, None) => message,
                Slot::Kept(message, Some(update)) => self.update(message, &update, &mut rewrite),
                Slot::New(draft) => self.restate(&draft, origin, &mut rewrite),
            };
            for piece in &mut message.content {
                if is_compression && piece.link == Link::SessionContext {
                    *piece = self.writer.reinject(piece);
                }
            }
            self.list.put(message);
        }
        let after = self.list.window();
        let boundary = match rewrite.new_summary {
            Some((key, stamp)) => Some(self.compression(key, stamp, had_conversation)),
            None => self.prune(&before, &after),
        };
        if let Some(boundary) = boundary {
            self.writer.timeline.cut(Boundary { keyed_by_content: true, ..boundary }, after);
            self.points.clear();
        } else if is_restart && self.list.has_conversation() && after.len() < before.len() / 2 {
            let cause = "most of the history was dropped here, but no new summary was found";
            self.writer.timeline.report(Severity::Incomplete, self.stamp, cause);
        }
        self.writer.timeline.say(rewrite.said.iter());
        if had_conversation {
            self.shelved = before;
        }
    }

    /// Ids and times are renewed in every copy of a summary, so its key is only its text.
    fn compression(&mut self, key: String, stamp: Stamp, has_history: bool) -> Boundary {
        let mut boundary = self.writer.timeline.boundary(key, Kind::Summary, stamp);
        if !has_history {
            // In a log that has lost its start, the summary may well be the session's own.
            boundary.inherited = boundary.fidelity == Fidelity::Exact;
            boundary
                .fidelity
                .lower(Fidelity::Partial("the session was imported with this summary"));
            (boundary.before, boundary.previous) = (None, Previous::Unknown);
        }
        boundary
    }

    /// A prune, if some response has lost text that it had.
    fn prune(&self, before: &Window, after: &Window) -> Option<Boundary> {
        let extents = self.writer.pieces(before).map(|piece| (piece.link, piece.extent));
        let extents: FxHashMap<_, _> = extents.collect();
        let shrank = |piece: &&Piece| {
            extents.get(&piece.link).is_some_and(|&was| was < piece.extent && was < Extent::Preview)
        };
        let first = self.writer.pieces(after).find(shrank)?;
        let timeline = &self.writer.timeline;
        let count = timeline.session.boundaries.len().to_string();
        let text = timeline.session.entries.text(first.entries.start);
        let key = digest([&*timeline.session.id, &count, &text]);
        Some(Boundary { trigger: Trigger::Auto, ..timeline.boundary(key, Kind::Prune, self.stamp) })
    }

    fn update(&mut self, mut message: Message, update: &Update, rewrite: &mut Rewrite) -> Message {
        let Some(speaker) = message.speaker else { return message };
        let mut piece = |part: &Part| {
            let own = message.piece(part.key(speaker));
            own.unwrap_or_else(|| self.restated(part, speaker, Origin::Copy, self.stamp, rewrite))
        };
        let content = update.content.as_ref().map(|parts| parts.iter().map(&mut piece).collect());
        let responses: Vec<_> = update.responses.iter().map(piece).collect();
        message.attached.retain(|old| responses.iter().all(|new| new.link != old.link));
        message.attached.extend(responses);
        Message { content: content.unwrap_or(message.content), ..message }
    }

    fn restate(&mut self, draft: &Draft, origin: Origin, rewrite: &mut Rewrite) -> Message {
        let (id, speaker) = (draft.id, draft.speaker);
        let (content, attached) = Default::default();
        let mut message = Message { id, speaker, content, attached, is_measured: true };
        let Some(speaker) = speaker else { return message };
        for part in &draft.content {
            message.content.push(self.restated(part, speaker, origin, draft.stamp, rewrite));
        }
        for part in &draft.attached {
            let own = message.piece(part.key(speaker));
            let piece =
                own.unwrap_or_else(|| self.restated(part, speaker, origin, draft.stamp, rewrite));
            message.attached.push(piece);
        }
        message
    }

    /// The entries that a part already has, or else new ones of that origin.
    fn restated(
        &mut self,
        part: &Part,
        speaker: Speaker,
        origin: Origin,
        stamp: Stamp,
        rewrite: &mut Rewrite,
    ) -> Piece {
        let (key, link) = (part.key(speaker), part.link());
        if let Some(written) = part.text().filter(|_| rewrite.summary == Some(key)) {
            rewrite.summary = None;
            let summary = Summary { opening: "", written, closing: "" };
            if self.summaries.insert(key) {
                rewrite.new_summary = Some((digest([written]), stamp));
                return self.writer.summary(key, summary, Origin::Original, stamp);
            }
            let known = rewrite.earlier.claim(&key);
            return known.unwrap_or_else(|| self.writer.summary(key, summary, Origin::Copy, stamp));
        }
        let response = self.responses.get(&link);
        let same = || response.filter(|response| response.key == key).cloned();
        if let Some(known) = rewrite.earlier.claim(&key).or_else(same) {
            return known;
        }
        let origin = if response.is_some() { Origin::Copy } else { origin };
        let piece = self.write(part, speaker, origin, stamp);
        if origin == Origin::Original {
            rewrite.said.extend(EntryId::each(piece.entries.clone()));
        }
        piece
    }
}
