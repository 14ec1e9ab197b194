//! The list of messages that the log edits, and what the model sees of it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::parts::{Link, Piece, Speaker};
use crate::model::Window;

pub(super) struct Message {
    pub id: u64,
    /// `None` for a notice, which has no pieces.
    pub speaker: Option<Speaker>,
    pub content: Vec<Piece>,
    /// The calls and responses in `toolCalls`, which count unless some message's content has them.
    pub attached: Vec<Piece>,
    /// Whether the size of the request that it answered has been noted.
    pub is_measured: bool,
}

impl Message {
    pub fn piece(&self, key: u64) -> Option<Piece> {
        self.content.iter().chain(&self.attached).find(|piece| piece.key == key).cloned()
    }

    /// Whether it is more than a notice or the session context.
    pub fn is_conversation(&self) -> bool {
        self.content.iter().chain(&self.attached).any(|piece| piece.link != Link::SessionContext)
    }
}

#[derive(Default)]
pub(super) struct List {
    messages: Vec<Message>,
    places: FxHashMap<u64, usize>,
}

impl List {
    pub fn get(&self, id: u64) -> Option<&Message> {
        self.messages.get(*self.places.get(&id)?)
    }

    /// Puts a message in the place of the one with its id, or else at the end.
    pub fn put(&mut self, message: Message) {
        let place = *self.places.entry(message.id).or_insert(self.messages.len());
        match self.messages.get_mut(place) {
            Some(old) => *old = message,
            None => self.messages.push(message),
        }
    }

    /// Drops that message and all after it. The harness drops everything if the id is unknown.
    pub fn rewind(&mut self, to: u64) {
        let place = self.places.get(&to).copied().unwrap_or(0);
        for message in self.messages.drain(place..) {
            self.places.remove(&message.id);
        }
    }

    pub fn conversation(&self) -> impl Iterator<Item = &Message> {
        self.messages.iter().filter(|message| message.is_conversation())
    }

    pub fn has_conversation(&self) -> bool {
        self.conversation().next().is_some()
    }

    pub fn into_messages(self) -> Vec<Message> {
        self.messages
    }

    /// What a request would hold.
    pub fn window(&self) -> Window {
        let contents = self.messages.iter().flat_map(|message| &message.content);
        let stated: FxHashSet<_> = contents.map(|piece| piece.link).collect();
        let sent = self.messages.iter().flat_map(|message| {
            let attached = message.attached.iter().filter(|piece| !stated.contains(&piece.link));
            message.content.iter().chain(attached)
        });
        sent.map(|piece| piece.entries.clone()).collect()
    }
}
