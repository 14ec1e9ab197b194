//! Pairs the start of each background task with its end.

use rustc_hash::FxHashMap;

use crate::{EntryId, Task};

#[derive(Default)]
pub(crate) struct Tasks {
    all: Vec<Task>,
    /// The index of each task that has not ended, by its id.
    running: FxHashMap<String, usize>,
}

impl Tasks {
    pub fn is_running(&self, id: &str) -> bool {
        self.running.contains_key(id)
    }

    pub fn any_running(&self) -> bool {
        !self.running.is_empty()
    }

    pub fn start(&mut self, id: &str, call: EntryId) {
        self.running.insert(id.to_owned(), self.all.len());
        self.all.push(Task { call, id: Some(id.to_owned()), ended: None });
    }

    /// Notes the entry that told the model of the end, if the task is running.
    pub fn end(&mut self, id: &str, notice: EntryId) {
        if let Some(index) = self.running.remove(id) {
            self.all[index].ended = Some(notice);
        }
    }

    pub fn into_vec(self) -> Vec<Task> {
        self.all
    }
}
