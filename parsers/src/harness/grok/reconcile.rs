//! Corrects a replayed context by a snapshot of it.
//!
//! The snapshot decides what is in the context and in what order. Whatever the replay also has
//! keeps its entry, so that a read or a skill load is one event however many files hold it.

use std::collections::VecDeque;

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::{Part, Shown, Slot, Stretch};
use super::item::{Body, Fingerprint, Item, Snapshot};
use super::pruning;
use super::tool::{self, Output};
use super::user_item::UserItem;
use crate::model::SourceId;
use crate::timeline::Calls;
use crate::{Entries, EntryId, Origin, Role, Session, Stamp};

/// How many of one response's calls a segment's result is compared with.
const PARALLEL_CALLS: usize = 64;

/// The stretch as the snapshot has it.
pub(super) fn stretch(session: &mut Session, logged: &Stretch, snapshot: &Snapshot) -> Stretch {
    let new = session.entries.next_id();
    let slots = slots(session, &logged.slots, snapshot, &snapshot.items, None);
    let opened_with: FxHashSet<_> =
        logged.slots.iter().take(logged.opening).map(|slot| slot.entry).collect();
    let mut opening = 0;
    for (at, slot) in slots.iter().enumerate() {
        let entry = session.entries.get_mut(slot.entry);
        let is_summary = entry.role == Role::Summary;
        if is_summary && slot.entry >= new {
            entry.origin = Origin::Copy;
        }
        if is_summary || opened_with.contains(&slot.entry) {
            opening = at + 1;
        }
    }
    Stretch { slots, opening, start_missing: false, ..*logged }
}

/// Slots for some of a snapshot's items, with the entries of `known` where the text is the same.
/// A new entry has that time, or else the time of the last one reused.
pub(super) fn slots(
    session: &mut Session,
    known: &[Slot],
    snapshot: &Snapshot,
    items: &[Item],
    time: Option<Timestamp>,
) -> Vec<Slot> {
    let source = session.add_file(&snapshot.path);
    let mut merge = Merge::new(&mut session.entries, known, source, snapshot.has_thoughts);
    merge.fixed_time = time;
    items.iter().for_each(|item| merge.item(item));
    merge.carry_until(known.len());
    merge.slots
}

/// Adds to the logged prompts what a snapshot shows that Grok sent with them.
pub(super) fn attachments(session: &mut Session, logged: &Stretch, snapshot: &Snapshot) -> Stretch {
    let prompts = snapshot.items.iter().filter_map(|item| Some((item.user()?.prompt?, item)));
    let prompts: FxHashMap<_, _> = prompts.collect();
    let source = session.add_file(&snapshot.path);
    let (mut slots, mut at) = (Vec::new(), 0);
    while let Some(slot) = logged.slots.get(at) {
        let item = slot.part.prompt_index().and_then(|index| prompts.get(&index));
        // A rewind reuses indexes, so the text must agree too.
        let same = |user: &UserItem| {
            user.query().is_some_and(|(_, typed, _)| Fingerprint::of_text(typed) == slot.print)
        };
        if let Some(item) =
            item.filter(|item| at >= logged.opening && item.user().is_some_and(same))
        {
            let mut merge =
                Merge::new(&mut session.entries, std::slice::from_ref(slot), source, true);
            merge.item(item);
            slots.append(&mut merge.slots);
            at = logged.end_of_prompt(at);
        } else {
            slots.push(*slot);
            at += 1;
        }
    }
    Stretch { slots, ..*logged }
}

/// What two slots must share to be the same.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    System(Fingerprint),
    User(Fingerprint),
    Thought(Fingerprint),
    Reply(Fingerprint),
    Call(Fingerprint),
    Answer(EntryId),
}

impl Key {
    fn of(part: Part, print: Fingerprint) -> Option<Self> {
        match part {
            Part::System => Some(Self::System(print)),
            Part::Prompt(_) | Part::Reminder | Part::Attachment => Some(Self::User(print)),
            Part::Thought => Some(Self::Thought(print)),
            Part::Reply => Some(Self::Reply(print)),
            Part::Call => Some(Self::Call(print)),
            Part::Result | Part::TaskEnded => None,
        }
    }
}

struct Merge<'a> {
    entries: &'a mut Entries,
    known: &'a [Slot],
    /// For each key, the first known slot that is not used yet.
    unused: FxHashMap<Key, usize>,
    /// For each known slot, the next one with the same key.
    next: Vec<Option<usize>>,
    /// The known slots before this one have been carried over if they were to be.
    carried: usize,
    has_thoughts: bool,
    calls: Calls<Fingerprint>,
    unanswered: VecDeque<EntryId>,
    source: SourceId,
    line: u64,
    time: Option<Timestamp>,
    fixed_time: Option<Timestamp>,
    slots: Vec<Slot>,
}

impl<'a> Merge<'a> {
    fn new(
        entries: &'a mut Entries,
        known: &'a [Slot],
        source: SourceId,
        has_thoughts: bool,
    ) -> Self {
        let (mut unused, mut next) = (FxHashMap::default(), vec![None; known.len()]);
        for (at, slot) in known.iter().enumerate().rev().filter(|(_, slot)| slot.in_context()) {
            let answer = || entries[slot.entry].answers().map(Key::Answer);
            if let Some(key) = Key::of(slot.part, slot.print).or_else(answer) {
                next[at] = unused.insert(key, at);
            }
        }
        Self {
            entries,
            known,
            unused,
            next,
            carried: 0,
            has_thoughts,
            calls: Calls::default(),
            unanswered: VecDeque::new(),
            source,
            line: 0,
            time: None,
            fixed_time: None,
            slots: Vec::new(),
        }
    }

    fn item(&mut self, item: &Item) {
        self.line = item.line;
        match &item.body {
            Body::System(text) => self.text(Part::System, Role::System, text),
            Body::User(user) => self.user(user),
            Body::Thought(text) | Body::Reply(text) if text.trim().is_empty() => {}
            Body::Thought(text) => self.text(Part::Thought, Role::Assistant, text),
            Body::Reply(text) => self.text(Part::Reply, Role::Assistant, text),
            Body::Call { id, tool, arguments } => self.call(*id, tool, arguments),
            Body::Result { call, text } => self.result(*call, text),
        }
    }

    fn user(&mut self, user: &UserItem) {
        for (index, (role, text)) in user.pieces().into_iter().enumerate() {
            let part = match index {
                0 if role == Role::User || user.prompt.is_some() => Part::Prompt(user.prompt),
                0 => Part::Reminder,
                _ => Part::Attachment,
            };
            self.text(part, role, text);
        }
    }

    fn text(&mut self, part: Part, role: Role, text: &str) {
        let print = Fingerprint::of_text(text);
        let slot = match Key::of(part, print).and_then(|key| self.take(key)) {
            // The log knows which items were prompts, and their indexes, where a segment does not.
            Some(known) if known.part.is_prompt() && part.starts_user_item() => known,
            Some(known) => Slot { part, ..known },
            None => {
                let stamp = self.stamp();
                Slot::push(self.entries, part, role, text, stamp)
            }
        };
        self.slots.push(slot);
    }

    fn call(&mut self, id: Fingerprint, tool: &str, arguments: &str) {
        if self.slots.last().is_some_and(|slot| slot.part != Part::Call) {
            self.unanswered.clear();
        }
        let slot = self.take(Key::Call(id)).unwrap_or_else(|| {
            Slot::new(
                self.entries.push_call(tool::call(tool, arguments), self.stamp()),
                Part::Call,
                id,
            )
        });
        self.calls.insert(&id, slot.entry);
        self.unanswered.push_back(slot.entry);
        self.slots.push(slot);
    }

    fn result(&mut self, call: Option<Fingerprint>, text: &str) {
        let print = Fingerprint::of_text(text);
        let call = match call {
            Some(id) => self.calls.get(&id),
            None => self.call_answered_by(print),
        };
        let mut known: Vec<_> = std::iter::from_fn(|| self.take(Key::Answer(call?))).collect();
        let (stamp, new) = (self.stamp(), self.entries.next_id());
        match &mut known[..] {
            [first, ..] if first.print == print => {
                known.iter_mut().for_each(|slot| slot.shown = Shown::Whole);
            }
            [] if pruning::is_cleared(text) => {
                _ = self.entries.push(Role::Boilerplate, text, stamp)
            }
            parts if pruning::is_cleared(text) => {
                for slot in parts {
                    slot.shown = Shown::Cleared(self.entries.push(Role::Boilerplate, text, stamp));
                }
            }
            parts @ [_, ..] if pruning::is_trimmed(text) => {
                pruning::show_trimmed(parts, text, self.entries);
            }
            // The model got more than the log has, such as a hook's words.
            [only] => {
                let logged = self.entries[only.entry].clone();
                self.entries.push(logged.role, text, stamp);
                self.entries.cut_since(new, logged.cut);
                known.clear();
            }
            _ => {
                Output::stored(text).push(self.entries, call, stamp);
                self.entries.cut_since(new, pruning::is_trimmed(text));
                known.clear();
            }
        }
        if known.is_empty() {
            let added = EntryId::each(self.entries.since(new));
            known.extend(added.map(|entry| Slot::new(entry, Part::Result, print)));
        }
        self.slots.append(&mut known);
    }

    /// A segment does not say which call a result answers, and parallel calls end in any order.
    fn call_answered_by(&mut self, print: Fingerprint) -> Option<EntryId> {
        let logged = |call: &EntryId| {
            self.unused.get(&Key::Answer(*call)).is_some_and(|&at| self.known[at].print == print)
        };
        let at = self.unanswered.iter().take(PARALLEL_CALLS).position(logged);
        self.unanswered.remove(at.unwrap_or(0))
    }

    fn take(&mut self, key: Key) -> Option<Slot> {
        let at = self.unused.remove(&key)?;
        self.unused.extend(self.next[at].map(|next| (key, next)));
        self.carry_until(at);
        self.time = self.entries[self.known[at].entry].stamp.time();
        Some(self.known[at])
    }

    /// Carries over the known slots that the snapshot cannot have.
    fn carry_until(&mut self, end: usize) {
        let unstored = |slot: &&Slot| {
            !slot.in_context()
                || slot.part == Part::TaskEnded
                || slot.part == Part::Thought && !self.has_thoughts
        };
        let passed = self.known.get(self.carried..end).unwrap_or_default();
        self.slots.extend(passed.iter().filter(unstored));
        self.carried = self.carried.max(end);
    }

    fn stamp(&self) -> Stamp {
        Stamp::new(self.source, self.line, self.fixed_time.or(self.time))
    }
}
