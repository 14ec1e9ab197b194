//! A model call once its messages are atoms, and what makes them so.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::atoms::{AtomId, Atoms, Link, hash};
use super::container::{Logged, Sent};
use super::gap::Gap;
use super::lists::{ListId, Lists};
use super::shape::{Counts, Reply, Request, Speaker, parts};

/// A request and its reply. Ids that are only compared are kept as hashes.
#[derive(Clone, Debug, Default)]
pub(super) struct Exchange {
    pub about: About,
    /// `None` if only another record can say that this is a model call.
    pub sent: Option<Result<Asked, Gap>>,
    /// `None` if the log does not have it.
    pub reply: Option<Vec<AtomId>>,
    pub failed: bool,
    /// See [`Reply::cleared`].
    pub cleared: Option<usize>,
    pub span: Option<u64>,
    pub parent_span: Option<u64>,
    /// See [`Logged::longest`].
    pub longest: Option<(usize, u64)>,
}

/// What a session still needs of an exchange, besides its atoms.
#[derive(Clone, Debug, Default)]
pub(super) struct About {
    /// The index of its file, and its line there.
    pub file: usize,
    pub line: u64,
    pub started: Option<Timestamp>,
    pub took: Option<Duration>,
    /// When the reply says that it was made, which is too coarse to order calls by.
    pub answered: Option<Timestamp>,
    pub session: Option<Arc<str>>,
    pub model: Option<Arc<str>>,
    pub tokens: Counts,
    /// See [`Counts::of_compaction`].
    pub compaction: Option<Box<Counts>>,
    pub reply_id: Option<Box<str>>,
}

/// A [`Request`] in atoms.
#[derive(Clone, Debug)]
pub(super) struct Asked {
    /// The system prompt, apart since it may change with every request.
    pub prompt: ListId,
    pub rest: ListId,
    pub previous: Option<u64>,
    pub conversation: Option<u64>,
    pub asks_for_summary: bool,
    pub is_compacted: bool,
    pub clearing: Option<Box<[String]>>,
}

/// Turns logged calls into exchanges, on any number of threads.
#[derive(Default)]
pub(super) struct Interner(Mutex<Known>);

#[derive(Default)]
pub(super) struct Known {
    atoms: Atoms,
    lists: Lists,
    /// The atoms of each item of a reply that has an id.
    items: FxHashMap<Link, Box<[AtomId]>>,
    /// Where in `parsed` the atoms of a message are, by a hash of its JSON. Nearly every message
    /// of a request is found here, and so is never parsed again.
    messages: FxHashMap<u64, Range<u32>>,
    parsed: Vec<AtomId>,
    /// Models and sessions.
    names: FxHashSet<Arc<str>>,
}

impl Interner {
    fn lock(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn into_known(self) -> Known {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn exchange(&self, logged: Logged<'_>, file: usize, line: u64) -> Exchange {
        let reply = logged.reply.unwrap_or_default();
        let mut model = logged.model;
        let mut session = logged.session;
        let sent = match logged.sent {
            Sent::Elsewhere => None,
            Sent::Lacking(gap) => Some(Err(gap)),
            Sent::Request(request) => {
                let [prompt, rest] = self.lists_of(&request);
                model = request.model.or(model);
                session = session.or(request.session);
                Some(Ok(Asked {
                    prompt,
                    rest,
                    previous: request.previous.as_deref().map(hash),
                    conversation: request.conversation.as_deref().map(hash),
                    asks_for_summary: request.asks_for_summary || reply.is_compaction,
                    is_compacted: logged.is_compacted,
                    clearing: request.clearing.map(Vec::into_boxed_slice),
                }))
            }
        };
        let Reply { items, id, tokens, failed, cleared, .. } = reply;
        let mut known = self.lock();
        let about = About {
            file,
            line,
            started: logged.started,
            took: logged
                .started
                .zip(logged.ended)
                .and_then(|(start, end)| end.duration_since(start).try_into().ok()),
            compaction: reply.compaction.map(Box::new),
            answered: reply.created.and_then(|seconds| Timestamp::from_second(seconds).ok()),
            session: session.map(|name| known.name(name)),
            model: model.or(reply.model).map(|name| known.name(name)),
            tokens: tokens.or(logged.tokens),
            reply_id: id.map(String::into_boxed_str),
        };
        let said = items.map(|items| {
            let mut said = Vec::new();
            for item in items {
                let start = said.len();
                said.extend(item.parts.into_iter().filter_map(|part| known.atoms.add(part)));
                if let Some(id) = item.id {
                    known.items.insert(Link::Id(hash(id.as_str())), said[start..].into());
                }
            }
            said.shrink_to_fit();
            said
        });
        Exchange {
            about,
            sent,
            reply: said,
            failed: logged.failed || failed,
            cleared,
            span: logged.span.map(hash),
            parent_span: logged.parent_span.map(hash),
            longest: logged.longest,
        }
    }

    /// Its system prompt, and the rest.
    fn lists_of(&self, request: &Request<'_>) -> [ListId; 2] {
        let system = request.system.iter().map(|&prompt| (prompt, Speaker::System));
        let messages =
            system.chain(request.messages.iter().map(|&message| (message, Speaker::User)));
        let keyed: Vec<_> =
            messages.map(|(json, speaker)| (hash((json.get(), speaker)), json, speaker)).collect();
        let mut atoms = Vec::with_capacity(keyed.len());
        let mut known = self.lock();
        for (key, json, speaker) in keyed {
            let range = match known.messages.get(&key) {
                Some(range) => range.clone(),
                None => {
                    // Other threads go on while this one parses.
                    drop(known);
                    let parts = parts(json, speaker);
                    known = self.lock();
                    let Known { atoms, parsed, messages, .. } = &mut *known;
                    let start = parsed.len() as u32;
                    parsed.extend(parts.into_iter().filter_map(|part| atoms.add(part)));
                    messages.insert(key, start..parsed.len() as u32);
                    start..parsed.len() as u32
                }
            };
            atoms.extend(&known.parsed[range.start as usize..range.end as usize]);
        }
        let (prompt, rest) = atoms.split_at(known.atoms.prompt_length(&atoms));
        [prompt, rest].map(|list| known.lists.hold(list))
    }
}

impl Known {
    /// The atoms, the requests' lists of them, and those of each item of a reply that has an id.
    pub fn into_parts(self) -> (Atoms, Lists, FxHashMap<Link, Box<[AtomId]>>) {
        (self.atoms, self.lists, self.items)
    }

    fn name(&mut self, name: String) -> Arc<str> {
        if let Some(shared) = self.names.get(name.as_str()) {
            return Arc::clone(shared);
        }
        let shared = Arc::<str>::from(name);
        self.names.insert(Arc::clone(&shared));
        shared
    }
}
