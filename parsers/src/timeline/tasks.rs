//! Pairs the start of each background task with its end.

use rustc_hash::FxHashMap;

use crate::model::{EntryId, Task};

#[derive(Default)]
pub(crate) struct Tasks {
    all: Vec<Task>,
    /// The index of the newest task with each id.
    newest: FxHashMap<String, usize>,
    /// How many of those have not ended.
    running: usize,
}

impl Tasks {
    pub fn get(&self, id: &str) -> Option<&Task> {
        self.all.get(*self.newest.get(id)?)
    }

    pub fn is_running(&self, id: &str) -> bool {
        self.get(id).is_some_and(|task| task.ended.is_none())
    }

    pub fn any_running(&self) -> bool {
        self.running > 0
    }

    pub fn start(&mut self, id: &str, call: EntryId) {
        self.running += usize::from(!self.is_running(id));
        self.newest.insert(id.to_owned(), self.all.len());
        self.all.push(Task { call, id: Some(id.to_owned()), ended: None });
    }

    /// Notes the entry that told the model of the end, if the task is running.
    pub fn end(&mut self, id: &str, notice: EntryId) {
        if self.is_running(id) {
            self.all[self.newest[id]].ended = Some(notice);
            self.running -= 1;
        }
    }

    pub fn into_vec(self) -> Vec<Task> {
        self.all
    }
}
