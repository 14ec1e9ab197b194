//! Where forks leave a conversation, and how one that is a fork begins.

use rustc_hash::FxHashSet;

use super::{Attachments, Closed, Transcript};
use crate::Session;
use crate::harness::claude::line::Id;
use crate::harness::claude::start::{Inherited, Start};
use crate::harness::claude::tree::{Row, RowId, RowKind};
use crate::model::Line;

#[derive(Default)]
pub(super) struct Forking {
    is_fork: bool,
    /// The first line of the parent that this fork does not share.
    pub base: Option<Line>,
    /// A fork's first row does not name the row that it follows.
    pub awaits_first_row: bool,
    /// The rows that forks leave from, until they are met.
    expected: FxHashSet<Id>,
    /// Those that have been, each with the line after it.
    pub met: Vec<(Id, Line)>,
}

impl Forking {
    pub fn meet(&mut self, row: Option<Id>, next_line: Line) {
        if let Some(row) = row.filter(|row| self.expected.remove(row)) {
            self.met.push((row, next_line));
        }
    }
}

impl Transcript {
    /// Takes the parent's `tools`, since the fork may prune its results and end its tasks. With no
    /// `start`, the fork's history is missing.
    pub fn of_fork(session: Session, start: Option<&Start>, parent: &mut Closed) -> Self {
        let mut fork = Self::new(session);
        fork.tools = std::mem::take(&mut parent.tools);
        if parent.renders_attachments {
            fork.attachments = Attachments::Rendered;
        }
        fork.forking.is_fork = true;
        fork.forking.awaits_first_row = true;
        if let Some(start) = start {
            fork.inherit(start);
        }
        fork
    }

    fn inherit(&mut self, start: &Start) {
        self.forking.base = Some(start.line);
        if let Some(entry) = start.system_prompt {
            self.system_prompt = self.session.entries.text(entry).into_owned();
            self.tree.system_prompts.push((RowId(0), entry));
        }
        for Inherited { id, entries, doubt } in &start.rows {
            let row = Row {
                kind: RowKind::Other,
                parent: self.links.last(),
                reply: None,
                entries: entries.clone(),
                doubt: *doubt,
            };
            self.links.push(*id, row, &mut self.tree);
        }
    }

    pub fn is_fork(&self) -> bool {
        self.forking.is_fork
    }

    pub fn expect_forks(&mut self, rows: impl IntoIterator<Item = Id>) {
        self.forking.expected.extend(rows);
    }

    pub fn expects_forks(&self) -> bool {
        !self.forking.expected.is_empty()
    }
}
