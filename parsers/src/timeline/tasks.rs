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
    /// The index of the task that each call started.
    by_call: FxHashMap<EntryId, usize>,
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
        self.by_call.insert(call, self.all.len());
        self.all.push(Task { call, id: Some(id.to_owned()), ended: None });
    }

    /// Notes the entry that told the model of the end, if the task is running.
    pub fn end(&mut self, id: &str, notice: EntryId) {
        if self.is_running(id) {
            self.all[self.newest[id]].ended = Some(notice);
            self.running -= 1;
        }
    }

    /// The same, for a notice that names the call and not the task.
    pub fn end_started_by(&mut self, call: EntryId, notice: EntryId) {
        if let Some(id) = self.by_call.get(&call).and_then(|&index| self.all[index].id.clone()) {
            self.end(&id, notice);
        }
    }

    pub fn into_vec(self) -> Vec<Task> {
        self.all
    }
}
