//! The calls that acted outside the checkout, and those that got a task's result.

use compaudit_parsers::{EntryId, Fetch, Outward, Role};
use rustc_hash::FxHashMap;

use super::Index;

/// Each call that changed a target, oldest first, by the target's key.
pub(super) type Changes = FxHashMap<String, Vec<EntryId>>;

/// Each entry that may hold a task's finished result, oldest first, by the task's id.
pub(super) type Results = FxHashMap<String, Vec<EntryId>>;

impl Index<'_> {
    /// What the entry, if it is a call, asks to change outside the checkout. It is not yet masked.
    pub fn outward(&self, call: EntryId) -> Vec<Outward> {
        let asked = self.session.entries[call].call();
        asked.map(|asked| asked.outward(|| self.text(call))).unwrap_or_default()
    }

    /// What was changed outside the checkout, if the entry is the output of a call that succeeded.
    pub fn done_outward(&self, output: EntryId) -> Vec<Outward> {
        let mut changes = self.succeeded(output).map(|call| self.outward(call)).unwrap_or_default();
        if !changes.is_empty() && Outward::was_rejected(&self.text(output)) {
            changes.clear();
        }
        changes
    }

    /// The calls, on any branch, that changed the target with that key.
    pub fn changes_of(&self, key: &str) -> &[EntryId] {
        self.changes.get_or_init(|| changes(self)).get(key).map_or(&[], Vec::as_slice)
    }

    /// The tasks whose output the entry asks for, if it is such a call.
    pub fn fetch(&self, call: EntryId) -> Option<Fetch> {
        self.session.entries[call].call()?.fetch(|| self.text(call))
    }

    /// The entries, on any branch, that told of that task's end or gave its output after the end.
    pub fn results_of(&self, task: &str) -> &[EntryId] {
        self.results.get_or_init(|| results(self)).get(task).map_or(&[], Vec::as_slice)
    }

    /// The call that the entry answers, if it went well.
    fn succeeded(&self, output: EntryId) -> Option<EntryId> {
        let entry = &self.session.entries[output];
        match entry.role {
            Role::ToolOutput { call, failed: false } if !entry.refused => call,
            _ => None,
        }
    }
}

fn changes(index: &Index<'_>) -> Changes {
    let mut changes = Changes::default();
    for (id, entry) in index.session.entries.iter() {
        for target in index.done_outward(id).into_iter().filter_map(|change| change.target) {
            changes.entry(target.key).or_default().extend(entry.answers());
        }
    }
    changes
}

fn results(index: &Index<'_>) -> Results {
    let tasks = index.session.tasks.iter();
    let ends: FxHashMap<_, _> =
        tasks.filter_map(|task| Some((task.id.as_deref()?, task.ended?))).collect();
    let mut results: Results =
        ends.iter().map(|(&task, &end)| (task.to_owned(), vec![end])).collect();
    for (id, _) in index.session.entries.iter() {
        let Some(fetch) = index.succeeded(id).and_then(|call| index.fetch(call)) else { continue };
        let is_final = fetch.is_final(&index.text(id));
        for task in fetch.tasks {
            if ends.get(task.as_str()).map_or(is_final, |&end| end < id) {
                results.entry(task).or_default().push(id);
            }
        }
    }
    results
}
