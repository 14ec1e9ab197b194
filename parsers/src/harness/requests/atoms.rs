//! Holds each message of a log once, however many requests repeat it.
//!
//! Every shape is flattened to *atoms*: a text with its speaker, a call, a result or a compaction
//! block. A request is then a list of small ids, which is all that threading compares.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash};
use std::ops::{Index, Range};
use std::path::Path;

use foldhash::quality::FixedState;
use rustc_hash::{FxHashMap, FxHashSet};

use super::shape::{Part, Speaker};
use crate::Problem;
use crate::model::{Call, Entries, EntryId, Origin, Role, SourceId, Stamp};
use crate::timeline::Output;

/// Names an atom. Threads add atoms side by side, so nothing may depend on the order of ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct AtomId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Text(Speaker),
    Call,
    Result {
        failed: bool,
    },
    /// A provider's readable compaction block.
    Compaction,
    Encrypted,
    /// Stands for an item of an earlier reply.
    Reference,
    /// A part that is not understood.
    Unknown,
}

/// What pairs a call with its result, or names an encrypted or an earlier item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Link {
    None,
    /// A hash of the log's id for it.
    Id(u64),
    /// A hash of the call's tool and arguments, where ids are missing or reused.
    Arguments(u64),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Atom {
    pub kind: Kind,
    pub link: Link,
    /// A hash of what it says.
    pub value: u64,
    /// What it is matched by. A result that has been cleared still has the same.
    pub key: u64,
    pub bytes: u32,
    entry: EntryId,
}

impl Atom {
    /// Whether the model wrote it as a reply.
    pub fn is_written(&self) -> bool {
        matches!(self.kind, Kind::Text(Speaker::Assistant) | Kind::Call)
    }

    pub fn is_result(&self) -> bool {
        matches!(self.kind, Kind::Result { .. })
    }

    pub fn is_block(&self) -> bool {
        matches!(self.kind, Kind::Compaction | Kind::Encrypted)
    }

    /// A block that the log does not name may be any block.
    pub fn is_named_block(&self) -> bool {
        self.kind == Kind::Compaction || self.kind == Kind::Encrypted && self.has_id()
    }

    /// Whether it is part of the exchange. The rest may change with any request.
    pub fn is_talk(&self) -> bool {
        self.is_written() || self.is_result() || self.kind == Kind::Text(Speaker::User)
    }

    /// Whether no other conversation would have it.
    pub fn has_id(&self) -> bool {
        matches!(self.link, Link::Id(_))
    }
}

pub(crate) fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// All the atoms of the logs that are read together.
#[derive(Debug, Default)]
pub(crate) struct Atoms {
    atoms: Vec<Atom>,
    /// Their text, most of which is in a temporary file.
    texts: Entries,
    /// Each atom by a hash of its kind, link and value.
    ids: FxHashMap<u64, AtomId>,
}

impl Atoms {
    /// The atom of a part, unless that is blank text.
    pub fn add(&mut self, part: Part) -> Option<AtomId> {
        let link = |id: &str| if id.is_empty() { Link::None } else { Link::Id(hash(id)) };
        let (kind, link, text) = match part {
            Part::Prose(_, text) | Part::Compaction(text) | Part::Unknown(text)
                if text.trim().is_empty() =>
            {
                return None;
            }
            Part::Call { id, call } => return Some(self.add_call(link(&id), call)),
            Part::Prose(speaker, text) => (Kind::Text(speaker), Link::None, text),
            Part::Output { call_id, failed, text } => {
                (Kind::Result { failed }, link(&call_id), text)
            }
            Part::Compaction(text) => (Kind::Compaction, Link::None, text),
            Part::Encrypted(name) => (Kind::Encrypted, link(&name), String::new()),
            Part::Reference(id) => (Kind::Reference, link(&id), String::new()),
            Part::Unknown(text) => (Kind::Unknown, Link::None, text),
        };
        Some(self.intern(kind, link, hash(text.trim()), |texts| {
            texts.push(Role::Injected, &text, nowhere())
        }))
    }

    fn add_call(&mut self, link: Link, call: Call) -> AtomId {
        // Each line is an argument, and a sum does not depend on their order.
        let value = call.text.lines().map(hash).fold(hash(&call.meaning.tool), u64::wrapping_add);
        self.intern(Kind::Call, link, value, |texts| texts.push_call(call, nowhere()))
    }

    /// The same call or result under another link.
    pub fn relinked(&mut self, id: AtomId, link: Link) -> AtomId {
        let Atom { kind, value, entry, .. } = self[id];
        self.intern(kind, link, value, |_| entry)
    }

    /// What a provider leaves of a result that it clears.
    pub fn emptied(&mut self, id: AtomId) -> AtomId {
        let Atom { kind, link, .. } = self[id];
        self.intern(kind, link, hash(""), |texts| texts.push(Role::Injected, "", nowhere()))
    }

    fn intern(
        &mut self,
        kind: Kind,
        link: Link,
        value: u64,
        store: impl FnOnce(&mut Entries) -> EntryId,
    ) -> AtomId {
        *self.ids.entry(hash((kind, link, value))).or_insert_with(|| {
            let key = match kind {
                Kind::Result { .. } => hash(link),
                Kind::Call => hash((kind, link)),
                _ => hash((kind, link, value)),
            };
            let entry = store(&mut self.texts);
            let bytes = self.texts[entry].bytes() as u32;
            self.atoms.push(Atom { kind, link, value, key, bytes, entry });
            AtomId(self.atoms.len() as u32 - 1)
        })
    }

    pub fn text(&self, id: AtomId) -> Cow<'_, str> {
        self.texts.text(self[id].entry)
    }

    /// The name of the tool, if the atom is a call.
    pub fn tool(&self, id: AtomId) -> Option<&str> {
        self.texts[self[id].entry].call().map(|call| call.tool.as_str())
    }

    /// Fails if a text could not be read back from the temporary file, and so was taken as empty.
    pub fn check(&self, log: &Path) -> Result<(), Problem> {
        let Some(error) = self.texts.failure() else { return Ok(()) };
        Err(Problem::unreadable(
            log,
            format!("its text cannot be read back from the temporary file: {error}"),
        ))
    }

    /// Gives back what only adding atoms needs.
    pub fn close(&mut self) {
        self.ids = FxHashMap::default();
    }

    /// The keys of the atoms that are part of the exchange.
    pub fn talk<'a>(
        &'a self,
        list: &'a [AtomId],
    ) -> impl DoubleEndedIterator<Item = u64> + Clone + 'a {
        list.iter().map(|&id| &self[id]).filter(|atom| atom.is_talk()).map(|atom| atom.key)
    }

    /// How many atoms at the start of a list are its system prompt.
    pub fn prompt_length(&self, list: &[AtomId]) -> usize {
        list.iter().take_while(|&&id| self[id].kind == Kind::Text(Speaker::System)).count()
    }

    /// Where the newest reply is in a list, if it has one.
    pub fn newest_reply(&self, list: &[AtomId]) -> Option<Range<usize>> {
        let end = list.iter().rposition(|&id| self[id].is_written())? + 1;
        let is_reply =
            |id: AtomId| self[id].is_written() || self[id].kind == Kind::Text(Speaker::Thinker);
        let start = list[..end].iter().rposition(|&id| !is_reply(id)).map_or(0, |last| last + 1);
        Some(start..end)
    }

    /// The key of the last compaction block in a list that can be told from any other.
    pub fn newest_block(&self, list: &[AtomId]) -> Option<u64> {
        list.iter().map(|&id| &self[id]).rfind(|atom| atom.is_named_block()).map(|atom| atom.key)
    }

    /// Where in a list the call is that an atom answers, if that is a result.
    pub fn call_of(&self, result: AtomId, list: &[AtomId]) -> Option<usize> {
        let is_its =
            |&id: &AtomId| self[id].kind == Kind::Call && self[id].link == self[result].link;
        if self[result].is_result() { list.iter().rposition(is_its) } else { None }
    }

    /// How many atoms at the start of a list its last block hides, though the client still sends
    /// them. `is_inline` tells whether an encrypted item came in an ordinary reply, if that is known.
    pub fn hidden(&self, list: &[AtomId], is_inline: impl Fn(&Atom) -> Option<bool>) -> usize {
        let hides = |&place: &usize| {
            let atom = &self[list[place]];
            match atom.kind {
                Kind::Compaction => true,
                Kind::Encrypted if atom.link == Link::None => true,
                // The output of `/responses/compact` is kept whole, and has no reply in it.
                Kind::Encrypted => {
                    is_inline(atom).unwrap_or_else(|| self.newest_reply(&list[..place]).is_some())
                }
                _ => false,
            }
        };
        (0..list.len()).rfind(hides).unwrap_or(0)
    }

    /// Whether a system message has enough words that are not in those of a list to be a summary.
    /// Less is a clock or a reminder.
    pub fn has_grown(&self, message: AtomId, before: &[AtomId]) -> bool {
        const ENOUGH: usize = 100;
        let earlier = before.iter().filter(|&&id| self[id].kind == Kind::Text(Speaker::System));
        let earlier: Vec<_> = earlier.map(|&id| self.text(id)).collect();
        let known: FxHashSet<_> = earlier.iter().flat_map(|text| text.split_whitespace()).collect();
        let text = self.text(message);
        text.split_whitespace()
            .filter(|word| !known.contains(word))
            .map(|word| word.len() + 1)
            .sum::<usize>()
            >= ENOUGH
    }

    /// The role of the text with which a context ends.
    pub fn role(&self, context: &[AtomId]) -> Role {
        match context.last().map(|&id| self[id].kind) {
            // A later system message is context, like anything else that a harness adds.
            Some(Kind::Text(Speaker::System)) if self.prompt_length(context) == context.len() => {
                Role::System
            }
            Some(Kind::Text(Speaker::User)) => Role::User,
            // Whoever wrote a plain text chose its identifiers, so they count as cited.
            Some(Kind::Text(Speaker::Assistant | Speaker::Thinker | Speaker::Unknown)) => {
                Role::Assistant
            }
            Some(Kind::Text(Speaker::Summariser) | Kind::Compaction) => Role::Summary,
            Some(Kind::Text(Speaker::Boilerplate)) => Role::Boilerplate,
            _ => Role::Injected,
        }
    }

    /// Appends the last atom of a context to a session's entries. `call` is the one that a result answers.
    pub fn write(
        &self,
        context: &[AtomId],
        call: Option<EntryId>,
        entries: &mut Entries,
        stamp: Stamp,
    ) {
        let Some(&id) = context.last() else { return };
        let text = self.text(id);
        match (self[id].kind, self.texts[self[id].entry].call()) {
            (_, Some(meaning)) => {
                _ = entries.push_call(
                    Call { text: text.into_owned(), meaning: meaning.clone(), strays: false },
                    stamp,
                )
            }
            (Kind::Result { failed }, _) => {
                _ = Output::new(call, &text, failed).push(entries, stamp)
            }
            (kind, _) => {
                let start = entries.next_id();
                entries.push_text(self.role(context), &text, stamp);
                if kind == Kind::Text(Speaker::Thinker) {
                    entries.reasoning_since(start);
                }
            }
        }
    }

    /// The same for an atom that stands for an older one. A result that has been shortened no
    /// longer loads whatever it had read.
    pub fn write_copy(
        &self,
        context: &[AtomId],
        old: AtomId,
        call: Option<EntryId>,
        entries: &mut Entries,
        stamp: Stamp,
    ) {
        let Some(&id) = context.last() else { return };
        let start = entries.next_id();
        match self[id].kind {
            Kind::Result { failed } if id != old && self.is_shortened(old, id) => {
                entries.push_text(Role::ToolOutput { call, failed }, &self.text(id), stamp);
                entries.cut_since(start, true);
            }
            _ => self.write(context, call, entries, stamp),
        }
        entries.mark_since(start, Origin::Copy);
    }

    /// Whether a result says less than the one that it stands for.
    pub fn is_shortened(&self, old: AtomId, new: AtomId) -> bool {
        let [was, is] = [old, new].map(|id| values(&self.text(id)).map(str::len).sum::<usize>());
        is < was
    }

    /// A hash of a result's values, in any order.
    pub fn substance(&self, result: AtomId) -> u64 {
        values(&self.text(result)).map(hash).fold(0, u64::wrapping_add)
    }
}

/// The words of a result, without the names and the spacing that a provider gives them.
fn values(text: &str) -> impl Iterator<Item = &str> {
    let values = text.split_whitespace().filter(|word| !word.ends_with(':'));
    values
        .flat_map(|value| value.split(|c: char| !c.is_alphanumeric()))
        .filter(|word| !word.is_empty())
}

/// An atom has no place of its own, since each conversation meets it at another.
fn nowhere() -> Stamp {
    Stamp::new(SourceId(0), 0, None)
}

impl Index<AtomId> for Atoms {
    type Output = Atom;

    fn index(&self, id: AtomId) -> &Atom {
        &self.atoms[id.0 as usize]
    }
}
