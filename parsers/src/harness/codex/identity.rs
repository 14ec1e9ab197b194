//! Whose compaction a line records, and the key that all its copies share.
//!
//! A legacy fork copies its parent's lines with new timestamps, a migration renumbers them, and a
//! sub-agent's copy may leave items out. So a key uses none of those.

use std::cell::{Cell, OnceCell};
use std::collections::HashSet;

use super::branch::{Branch, Turn, Voice};
use super::catalogue::Catalogue;
use super::line::{Compacted, Line, Payload};
use super::rollout::Rollout;
use crate::Entries;
use crate::problem::Problems;
use crate::read::records;
use crate::read::text::{digest, is_uuid};

/// How a rollout is related to the session being read and to other threads.
pub(super) struct Lineage<'a> {
    rollout: &'a Rollout,
    session: &'a str,
    catalogue: &'a Catalogue,
    /// How many compactions of the file have gone by.
    compactions: Cell<usize>,
    /// A digest of the message of each of the parent's compactions.
    parents: OnceCell<Vec<String>>,
    founder: OnceCell<String>,
}

impl<'a> Lineage<'a> {
    pub fn new(rollout: &'a Rollout, session: &'a str, catalogue: &'a Catalogue) -> Self {
        let (compactions, parents, founder) = Default::default();
        Self { rollout, session, catalogue, compactions, parents, founder }
    }

    /// Whether the file is the session's own, rather than the base of a fork.
    pub fn is_own(&self) -> bool {
        self.rollout.thread == self.session
    }

    pub fn is_subagent(&self) -> bool {
        self.rollout.header.subagent
    }

    /// Whether the file's next compaction happened in another thread.
    pub fn inherited(&self, ordinal: u64, turn: Option<&Turn>, message: &str) -> bool {
        let Rollout { header, thread, .. } = self.rollout;
        let number = self.compactions.replace(self.compactions.get() + 1);
        if !self.is_own() {
            return true;
        }
        if let Some(own_from) = header.own_from {
            return ordinal < own_from;
        }
        if header.base.is_some() || header.ancestors.is_empty() {
            return false;
        }
        match turn.and_then(|turn| turn.id.as_deref()) {
            Some(turn) if sorts_by_time(turn) && sorts_by_time(thread) => turn < thread.as_str(),
            _ => self.parents_compactions().get(number) == Some(&digest([message])),
        }
    }

    /// The key of a compaction that ends `branch`, from the best id that its release stores.
    pub fn key(
        &self,
        compacted: &Compacted<'_>,
        branch: &Branch,
        previous: Option<&str>,
        entries: &Entries,
    ) -> String {
        let message = compacted.message.as_deref().unwrap_or_default();
        if let Some(window) = compacted.window.as_deref().filter(|window| is_uuid(window)) {
            return window.to_owned();
        }
        if let Some(Turn { id: Some(turn), compactions, .. }) = &branch.turn {
            return digest([turn, &compactions.to_string(), message]);
        }
        // With no id at all, it is known by its family of forks and the prompts that led to it.
        let prompts = branch.history.iter().filter(|held| held.voice == Voice::Prompt);
        let prompts: Vec<_> =
            prompts.flat_map(|held| held.entries.iter()).map(|id| entries.text(id)).collect();
        let start = previous.unwrap_or_else(|| self.founder());
        digest([start, message].into_iter().chain(prompts.iter().map(|text| &**text)))
    }

    /// The id of the thread that all forks of this family descend from.
    fn founder(&self) -> &str {
        self.founder.get_or_init(|| {
            let oldest = |rollout: &Rollout| rollout.header.ancestors.last().cloned();
            let mut founder = oldest(self.rollout).unwrap_or_else(|| self.rollout.thread.clone());
            let mut met = HashSet::from([self.rollout.thread.clone()]);
            while met.insert(founder.clone())
                && let Some(rollout) = self.catalogue.find(&founder, self.rollout)
                && let Some(older) = oldest(&rollout)
            {
                founder = older;
            }
            founder
        })
    }

    fn parents_compactions(&self) -> &[String] {
        self.parents.get_or_init(|| {
            let parent = self.rollout.header.ancestors.first();
            let parent = parent.and_then(|id| self.catalogue.find(id, self.rollout));
            parent.and_then(|parent| compactions_of(&parent)).unwrap_or_default()
        })
    }
}

/// What is wrong with the file is left for its own session to report.
fn compactions_of(rollout: &Rollout) -> Option<Vec<String>> {
    let mut digests = Vec::new();
    let read = records::read(&rollout.input, &[], &mut Problems::default(), |record| {
        if let Payload::Compacted(found) = Line::parse(record.text, rollout.header.layout)?.payload
        {
            digests.push(digest([found.message.as_deref().unwrap_or_default()]));
        }
        Ok(())
    });
    read.ok().map(|()| digests)
}

/// Whether an id is a version 7 UUID.
fn sorts_by_time(id: &str) -> bool {
    is_uuid(id) && id.as_bytes().get(14) == Some(&b'7')
}
