//! Plays a log's records onto a timeline.
//!
//! A rewrite first appends its messages as if they were new, and only the patch after them shows
//! that they restate the history. So a message waits until a later record says which it is.

use std::mem;

use rustc_hash::{FxHashMap, FxHashSet};

use super::list::{List, Message};
use super::parts::{Link, Part, Piece, Speaker, Writer};
use super::record::{Draft, Patch, Record};
use super::rewrite::{Slot, find_summary};
use crate::model::{EntryId, Fidelity, Kind, Origin, Session, SourceId, Stamp, Trigger, Window};
use crate::problem::{Problems, Severity};
use crate::read::text::between;
use crate::timeline::{Point, Timeline};

pub(super) struct Replay {
    pub writer: Writer,
    pub list: List,
    /// The messages that may yet turn out to be part of a rewrite.
    waiting: Vec<Draft>,
    /// Whether a new chat has begun, and its history has not been stored yet.
    pub is_restarting: bool,
    /// The keys of the texts that have been summaries.
    pub summaries: FxHashSet<u64>,
    /// What the newest rewrite replaced. A resume may empty the list and then restate that.
    pub shelved: Window,
    /// The newest response to each call. It is stored with the call, and again as a message.
    pub responses: FxHashMap<Link, Piece>,
    /// Where a rewind can go: the point before each message since the newest boundary, with the
    /// first entry after it.
    pub points: Vec<(EntryId, Point)>,
    /// The newest record's line, with the newest time.
    pub stamp: Stamp,
}

impl Replay {
    pub fn new(session: Session, source: SourceId) -> Self {
        Self {
            writer: Writer::new(Timeline::new(session)),
            list: List::default(),
            waiting: Vec::new(),
            is_restarting: false,
            summaries: FxHashSet::default(),
            shelved: Window::default(),
            responses: FxHashMap::default(),
            points: Vec::new(),
            stamp: Stamp::new(source, 0, None),
        }
    }

    pub fn add(&mut self, record: Record, line: u64) {
        let time = match &record {
            Record::Message(draft) => draft.stamp.time().max(self.stamp.time()),
            _ => self.stamp.time(),
        };
        self.stamp = Stamp::new(self.stamp.source, line, time);
        match record {
            Record::Message(draft) if self.list.get(draft.id).is_some() => self.put(draft),
            Record::Message(draft) if draft.speaker.is_some() && draft.model.is_none() => {
                self.waiting.push(draft);
            }
            Record::Message(draft) => {
                self.settle();
                self.put(draft);
            }
            Record::Restart => {
                self.settle();
                self.is_restarting = true;
            }
            Record::Rewind { to } => {
                self.settle();
                self.rewind(to);
            }
            Record::List(drafts) => {
                let listed: FxHashSet<_> = drafts.iter().map(|draft| draft.id).collect();
                self.take_restatements(|id| !listed.contains(&id));
                self.rewrite(|_| drafts.into_iter().map(Slot::New).collect());
            }
            Record::Patch(patch) => self.patch(patch),
            Record::Other => {}
        }
    }

    /// Notes that the log does not begin with its header.
    pub fn miss_start(&mut self) {
        self.writer.timeline.admit_lost_start();
        self.writer.timeline.admit(Fidelity::Partial("the start of the log is missing"));
    }

    pub fn finish(mut self, problems: &mut Problems) -> Session {
        let mut texts =
            self.waiting.iter().take(2).filter_map(|draft| draft.content.last()?.text());
        let is_like_summary = texts.any(|text| text.starts_with("<state_snapshot>"));
        if self.is_restarting && (is_like_summary || self.waits_with_summary()) {
            let cause = "the log ends within a compression, so that was not audited";
            self.writer.timeline.report(Severity::Incomplete, self.stamp, cause);
            self.waiting.clear();
        }
        self.settle();
        self.show();
        self.writer.timeline.finish(problems)
    }

    /// Gives the timeline the context as it stands, and returns it.
    pub fn show(&mut self) -> Window {
        let window = self.list.window();
        self.writer.timeline.replace(window.clone());
        window
    }

    /// Takes the waiting messages as new ones, unless a summary heads them. The session was then
    /// imported, or the patch that ended a compression is lost.
    fn settle(&mut self) {
        let is_rewrite =
            self.waits_with_summary() && (self.is_restarting || !self.list.has_conversation());
        let waiting = mem::take(&mut self.waiting);
        if is_rewrite {
            self.rewrite(|old| {
                let context = old.into_iter().filter(|message| !message.is_conversation());
                context.map(Slot::kept).chain(waiting.into_iter().map(Slot::New)).collect()
            });
        } else {
            waiting.into_iter().for_each(|draft| self.put(draft));
        }
    }

    fn waits_with_summary(&self) -> bool {
        let summary = find_summary(self.waiting.iter().map(Some));
        summary.is_some_and(|key| !self.summaries.contains(&key))
    }

    fn put(&mut self, draft: Draft) {
        let old = self.list.get(draft.id);
        let (is_new, was_measured) = (old.is_none(), old.is_some_and(|old| old.is_measured));
        if is_new {
            let timeline = &self.writer.timeline;
            self.points.push((timeline.session.entries.next_id(), timeline.mark()));
        }
        // A reply may get its size only when it is written again.
        if draft.model.is_some() && (is_new || draft.tokens.is_some() && !was_measured) {
            if self.writer.timeline.unanswered().is_some() {
                self.show();
            }
            self.is_restarting = false;
            self.writer.timeline.request(draft.stamp, draft.model.as_deref(), draft.tokens);
        }
        let mut pieces = |parts: &[Part]| match draft.speaker {
            Some(speaker) => parts.iter().map(|part| self.piece(part, speaker, &draft)).collect(),
            None => Vec::new(),
        };
        let (content, attached) = (pieces(&draft.content), pieces(&draft.attached));
        if draft.speaker.is_none() {
            self.notice(draft.content.first().and_then(Part::text).unwrap_or_default());
        }
        let (id, speaker) = (draft.id, draft.speaker);
        let is_measured = was_measured || draft.tokens.is_some();
        self.list.put(Message { id, speaker, content, attached, is_measured });
    }

    /// The entries of a part of a message that is no part of a rewrite.
    fn piece(&mut self, part: &Part, speaker: Speaker, draft: &Draft) -> Piece {
        let (key, link) = (part.key(speaker), part.link());
        let earlier = self.responses.get(&link);
        let known = earlier.filter(|earlier| earlier.key == key).cloned();
        if let Some(known) = known.or_else(|| self.list.get(draft.id)?.piece(key)) {
            return known;
        }
        let origin = if earlier.is_some() { Origin::Copy } else { Origin::Original };
        let piece = self.write(part, speaker, origin, draft.stamp);
        if origin == Origin::Original {
            self.writer.timeline.say(EntryId::each(piece.entries.clone()));
        }
        piece
    }

    pub fn write(&mut self, part: &Part, speaker: Speaker, origin: Origin, stamp: Stamp) -> Piece {
        let piece = self.writer.write(part, speaker, origin, stamp);
        match piece.link {
            Link::Call(id) if origin == Origin::Original => {
                self.responses.remove(&Link::Response(id));
            }
            Link::Response(_) => _ = self.responses.insert(piece.link, piece.clone()),
            Link::SessionContext => {
                let cwd = &mut self.writer.timeline.session.cwd;
                *cwd = cwd.take().or_else(|| workspace(part.text()?));
            }
            _ => {}
        }
        piece
    }

    /// What the terminal shows after a compression tells what set it off.
    fn notice(&mut self, text: &str) {
        let trigger = match text {
            "" => Trigger::Manual,
            _ if text.starts_with("Context compressed from") => Trigger::Auto,
            _ => return,
        };
        if let Some(boundary) = self.writer.timeline.unanswered()
            && (boundary.kind, boundary.trigger) == (Kind::Summary, Trigger::Unknown)
        {
            boundary.trigger = trigger;
        }
    }

    fn rewind(&mut self, to: u64) {
        let before = self.show();
        self.list.rewind(to);
        let left: FxHashSet<_> = self.list.window().iter().collect();
        let entries = &self.writer.timeline.session.entries;
        let undone = before.iter().filter(|id| !left.contains(id));
        let Some(first) = undone.filter(|&id| entries[id].origin == Origin::Original).min() else {
            return;
        };
        let kept = self.points.partition_point(|&(next, _)| next < first);
        if let Some((_, point)) = self.points.drain(kept..).next() {
            self.writer.timeline.end_branch();
            self.writer.timeline.return_to(point);
        }
    }

    /// The waiting messages that belong to a rewrite which removes those ids. The rest are settled.
    fn take_restatements(&mut self, is_removed: impl Fn(u64) -> bool) -> Vec<Draft> {
        // A waiting message that is removed was in the old history, as were those above it.
        let old = self.waiting.iter().rposition(|draft| is_removed(draft.id));
        let later = self.waiting.split_off(old.map_or(0, |last| last + 1));
        self.settle();
        self.waiting = later;
        if !self.list.conversation().any(|message| is_removed(message.id)) {
            self.settle();
        }
        mem::take(&mut self.waiting)
    }

    fn patch(&mut self, Patch { updates, removed, order }: Patch) {
        let removed: FxHashSet<_> = removed.into_iter().collect();
        let new = self.take_restatements(|id| removed.contains(&id)).into_iter().map(Slot::New);
        let mut updates: FxHashMap<_, _> = updates.into_iter().map(|own| (own.id, own)).collect();
        let places: FxHashMap<_, _> = order.into_iter().zip(0_usize..).collect();
        self.rewrite(|old| {
            let kept = old.into_iter().filter(|message| !removed.contains(&message.id));
            let slots = kept.map(Slot::kept).chain(new);
            let mut slots: Vec<_> = slots.map(|slot| slot.updated(&mut updates)).collect();
            slots.sort_by_key(|slot| places.get(&slot.id()));
            slots
        });
    }
}

/// The working directory that the session context names.
fn workspace(context: &str) -> Option<String> {
    between(context, "**Workspace Directories:**\n  - ", "\n").map(str::to_owned)
}
