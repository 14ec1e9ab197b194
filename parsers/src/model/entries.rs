//! The append-only store of a session's entries, which keeps little of their text in memory.

use std::borrow::Cow;
use std::io;
use std::ops::{Index, Range};
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::growth;
use super::spill::Spill;
use super::{Action, Call, Entry, EntryId, Loader, Origin, Role, SkillBody, Stamp, ToolCall};

/// Text beyond this many bytes moves to an unlinked temporary file.
const IN_MEMORY: usize = 8 << 20;

/// From then on it moves in pieces of this size. A long write would leave the threads that parse
/// ahead with nothing to do.
const PIECE: usize = 256 << 10;

/// Text of this size gets all its room at once. Growing would copy it again and again, whereas
/// pages that are never touched cost nothing.
const LARGE: usize = 32 << 10;

/// Entries are short, so one read from the file serves many that are gone through in order.
const READ_AHEAD: u64 = 128 << 10;

/// The entries of a session, indexed by [`EntryId`].
#[derive(Debug, Default)]
pub struct Entries {
    entries: Vec<Entry>,
    /// Calls share what they mean, since an agent reads the same files over and over.
    meanings: FxHashSet<Arc<ToolCall>>,
    /// The question of each entry that answers a question tool.
    questions: FxHashMap<EntryId, Box<str>>,
    /// The entries that are the model's reasoning, in rising order. A flag would widen every entry.
    reasoning: Vec<EntryId>,
    /// The same for the commands that the user ran.
    commands: Vec<EntryId>,
    /// The text from offset `spilled` on. An entry is wholly here or wholly in `spill`.
    recent: String,
    spilled: u64,
    spill: Option<Spill>,
    /// Set once the temporary file cannot be written; all further text stays in memory.
    cannot_spill: bool,
    failure: OnceLock<io::Error>,
}

impl Entries {
    /// The number of entries.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there is no entry.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Every entry in the order of appending, whether or not a window names it.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (EntryId, &Entry)> {
        self.entries.iter().enumerate().map(|(index, entry)| (EntryId(index as u32), entry))
    }

    /// The text of an entry. Empty if it cannot be read back, which [`failure`](Self::failure)
    /// then reports.
    pub fn text(&self, id: EntryId) -> Cow<'_, str> {
        let entry = &self[id];
        if let Some(start) = entry.offset().checked_sub(self.spilled) {
            return Cow::Borrowed(&self.recent[start as usize..][..entry.bytes()]);
        }
        Cow::Owned(self.read_back(entry.offset()..entry.offset() + u64::from(entry.len)))
    }

    /// A quicker way to the texts of many entries, if they are asked for in order.
    pub fn texts(&self) -> Texts<'_> {
        Texts { entries: self, start: 0, ahead: String::new() }
    }

    /// The question that an entry answers, if the user gave it to a question tool.
    pub fn question(&self, answer: EntryId) -> Option<&str> {
        self.questions.get(&answer).map(|question| &**question)
    }

    /// Whether an [`Assistant`](Role::Assistant) entry is the model's reasoning, and not a reply.
    pub fn is_reasoning(&self, id: EntryId) -> bool {
        self.reasoning.binary_search(&id).is_ok()
    }

    /// Whether a [`User`](Role::User) entry is a command that they ran with `!`, and no request.
    pub fn is_command(&self, id: EntryId) -> bool {
        self.commands.binary_search(&id).is_ok()
    }

    /// The first error met in reading text back from the temporary file.
    pub fn failure(&self) -> Option<&io::Error> {
        self.failure.get()
    }

    /// The id that the next entry will get.
    pub(crate) fn next_id(&self) -> EntryId {
        EntryId(self.entries.len() as u32)
    }

    /// The entries appended since [`next_id`](Self::next_id) returned `start`.
    pub(crate) fn since(&self, start: EntryId) -> Range<EntryId> {
        start..self.next_id()
    }

    /// For a parser to correct an entry's role, origin or cut.
    pub(crate) fn get_mut(&mut self, id: EntryId) -> &mut Entry {
        &mut self.entries[id.index()]
    }

    /// Gives that origin to every entry from `start` on.
    pub(crate) fn mark_since(&mut self, start: EntryId, origin: Origin) {
        self.entries[start.index()..].iter_mut().for_each(|entry| entry.origin = origin);
    }

    /// Notes that the model got only part of every entry from `start` on, if `cut` says so.
    pub(crate) fn cut_since(&mut self, start: EntryId, cut: bool) {
        self.entries[start.index()..].iter_mut().for_each(|entry| entry.cut |= cut);
    }

    /// Like [`push`](Self::push), unless the text is blank.
    pub(crate) fn push_text(&mut self, role: Role, text: &str, stamp: Stamp) -> Option<EntryId> {
        (!text.trim_start().is_empty()).then(|| self.push(role, text, stamp))
    }

    /// Appends an original, uncut entry.
    pub(crate) fn push(&mut self, role: Role, text: &str, stamp: Stamp) -> EntryId {
        let text = &text[..text.floor_char_boundary(u32::MAX as usize)];
        let (id, offset) = (self.next_id(), self.spilled + self.recent.len() as u64);
        let needed = self.recent.len() + text.len();
        let room = if self.spilled == 0 { IN_MEMORY } else { PIECE };
        if needed <= room || self.cannot_spill {
            if (LARGE..=room).contains(&needed) {
                self.recent.reserve_exact(room - self.recent.len());
            }
            self.recent.push_str(text);
        } else if self.spill(text).is_err() {
            self.cannot_spill = true;
            self.recent.push_str(text);
        }
        growth::push(&mut self.entries, Entry::new(role, stamp, offset, text.len() as u32));
        id
    }

    /// Notes that the model's entries from `start` on, which were just appended, are reasoning.
    pub(crate) fn reasoning_since(&mut self, start: EntryId) {
        let appended = EntryId::each(self.since(start));
        self.reasoning
            .extend(appended.filter(|id| self.entries[id.index()].role == Role::Assistant));
    }

    /// Appends a command that the user ran, unless it is blank.
    pub(crate) fn push_command(&mut self, command: &str, stamp: Stamp) -> Option<EntryId> {
        let id = self.push_text(Role::User, command, stamp)?;
        self.commands.push(id);
        Some(id)
    }

    /// Appends a tool call.
    pub(crate) fn push_call(&mut self, call: Call, stamp: Stamp) -> EntryId {
        let meaning = self.meanings.get(&call.meaning).cloned().unwrap_or_else(|| {
            let meaning = Arc::new(call.meaning);
            self.meanings.insert(Arc::clone(&meaning));
            meaning
        });
        self.push(Role::ToolCall(meaning), &call.text, stamp)
    }

    /// Appends what the user answered to a question tool.
    pub(crate) fn push_answer(&mut self, question: &str, answer: &str, stamp: Stamp) {
        let id = self.push(Role::User, answer, stamp);
        self.questions.insert(id, question.into());
    }

    /// The entries that one tool's output became, given the first.
    pub(crate) fn parts_of_output(&self, first: EntryId) -> impl Iterator<Item = EntryId> {
        EntryId::each(self.since(first))
            .take_while(move |&id| id == first || self.continues(id, first))
    }

    /// Whether an entry is a further part of the output that `earlier` is a part of.
    pub(crate) fn continues(&self, id: EntryId, earlier: EntryId) -> bool {
        let (own, earlier) = (&self[id], &self[earlier]);
        matches!(own.role, Role::SkillBody(_))
            && own.answers().is_some()
            && (own.answers(), own.stamp, own.origin)
                == (earlier.answers(), earlier.stamp, earlier.origin)
    }

    /// Appends the harness's new rendering of an earlier entry, in the same role and place.
    /// `cut` says that it leaves part of the text out.
    pub(crate) fn push_copy(&mut self, of: EntryId, text: &str, cut: bool) -> EntryId {
        let Entry { mut role, stamp, cut: was_cut, refused, .. } = self[of].clone();
        if let Role::ToolCall(call) = &mut role
            && let Action::Shell { command } = &mut Arc::make_mut(call).action
        {
            let original = self.text(of);
            let wanted = original.get(command.clone()).unwrap_or_default();
            *command = text.find(wanted).map_or(0..0, |start| start..start + wanted.len());
        }
        let id = self.push(role, text, stamp);
        if self.is_reasoning(of) {
            self.reasoning.push(id);
        }
        if self.is_command(of) {
            self.commands.push(id);
        }
        let copy = self.get_mut(id);
        (copy.origin, copy.cut, copy.refused) = (Origin::Copy, cut || was_cut, refused);
        id
    }

    /// Moves the text in memory to the file, with `text` after it.
    fn spill(&mut self, text: &str) -> io::Result<()> {
        let file = match &mut self.spill {
            Some(file) => file,
            none => none.insert(Spill::new()?),
        };
        file.write(self.spilled, [&self.recent, text])?;
        self.spilled += (self.recent.len() + text.len()) as u64;
        self.recent.clear();
        self.recent.shrink_to(PIECE);
        Ok(())
    }

    fn read_back(&self, Range { start, end }: Range<u64>) -> String {
        let read = self.spill.as_ref().map(|file| file.read(start, (end - start) as usize));
        read.unwrap_or(Ok(String::new())).unwrap_or_else(|error| {
            self.failure.get_or_init(|| error);
            String::new()
        })
    }
}

/// Reads ahead in the text of a session's [`Entries`].
#[derive(Debug)]
pub struct Texts<'a> {
    entries: &'a Entries,
    /// The offset of `ahead`.
    start: u64,
    ahead: String,
}

impl Texts<'_> {
    /// The same as [`Entries::text`].
    pub fn get(&mut self, id: EntryId) -> &str {
        let Entries { entries, recent, spilled, .. } = self.entries;
        let (offset, length) = (entries[id.index()].offset(), entries[id.index()].bytes());
        if let Some(start) = offset.checked_sub(*spilled) {
            return &recent[start as usize..][..length];
        }
        if offset < self.start || offset + length as u64 > self.start + self.ahead.len() as u64 {
            let later = &entries[id.index() + 1..];
            let next = later.get(later.partition_point(|own| own.offset() < offset + READ_AHEAD));
            let end = next.map_or(*spilled, |next| next.offset().min(*spilled));
            (self.start, self.ahead) = (offset, self.entries.read_back(offset..end));
        }
        self.ahead
            .get((offset - self.start) as usize..)
            .and_then(|own| own.get(..length))
            .unwrap_or("")
    }
}

impl Index<EntryId> for Entries {
    type Output = Entry;

    fn index(&self, id: EntryId) -> &Entry {
        &self.entries[id.index()]
    }
}

impl Role {
    pub(crate) fn skill(
        name: &str,
        path: Option<&str>,
        call: Option<EntryId>,
        loader: Loader,
    ) -> Self {
        let (name, path) = (name.to_owned(), path.map(str::to_owned));
        Self::SkillBody(Box::new(SkillBody { name, path, call, loader }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::SourceId;

    fn stamp() -> Stamp {
        Stamp::new(SourceId(0), 1, None)
    }

    #[test]
    fn text_reads_back_the_same_after_it_has_left_memory() {
        let mut entries = Entries::default();
        let repeats = [IN_MEMORY / 5; 3].into_iter().chain([PIECE / 10; 7]);
        let texts: Vec<_> =
            repeats.enumerate().map(|(n, times)| format!("é{n}").repeat(times)).collect();
        let ids: Vec<_> = texts.iter().map(|t| entries.push(Role::User, t, stamp())).collect();
        assert!((1..=PIECE).contains(&entries.recent.len()) && entries.spilled > 0);
        assert!(ids.iter().zip(&texts).all(|(&id, text)| entries.text(id) == *text));
        let mut in_order = entries.texts();
        assert!(ids.iter().zip(&texts).rev().all(|(&id, text)| in_order.get(id) == text));
    }
}
