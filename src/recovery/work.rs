//! What the records show to be unfinished at a boundary.

use compaudit_parsers::{Action, Boundary, EntryId, Origin, Role, Session, Todo, Window};
use rustc_hash::FxHashSet;

use super::Work;
use super::messages::whole_words;
use crate::index::{Index, branch};

/// How many characters of a to-do or a call are given.
const OPENING: usize = 200;

pub(super) fn open(position: usize, index: &Index<'_>) -> Vec<Work> {
    let session = index.session;
    let boundary = &session.boundaries[position];
    let past = past(session, position);
    let failed: FxHashSet<_> = past.iter().filter_map(|&id| failed_call(session, id)).collect();
    let todos = todos(session, past.iter().copied().filter(|id| !failed.contains(id)));
    let todos = todos.into_iter().filter(|todo| !todo.done).filter_map(|todo| todo.text);
    (todos.map(|text| Work::Todo { text: opening(&text, index) }))
        .chain(tasks(boundary, &past, index))
        .chain(failed_command(boundary, &failed, index))
        .collect()
}

/// Everything on the branch up to the boundary, in order and once. A to-do list or a task may be
/// older than the last window.
fn past(session: &Session, position: usize) -> Vec<EntryId> {
    let windows: Vec<_> =
        branch(session, Some(position)).flat_map(|(_, own)| &own.before).collect();
    let mut seen = FxHashSet::default();
    windows.into_iter().rev().flat_map(Window::iter).filter(|&id| seen.insert(id)).collect()
}

fn failed_call(session: &Session, output: EntryId) -> Option<EntryId> {
    match session.entries[output].role {
        Role::ToolOutput { call, failed: true } => call,
        _ => None,
    }
}

/// The to-do list as those calls left it.
fn todos(session: &Session, calls: impl Iterator<Item = EntryId>) -> Vec<Todo> {
    let mut list = Vec::<Todo>::new();
    for entry in calls.map(|id| &session.entries[id]) {
        match entry.call().map(|call| &call.action) {
            Some(Action::Plan { replace: true, todos }) => list.clone_from(todos),
            Some(Action::Plan { todos, .. }) if entry.origin == Origin::Original => {
                for change in todos {
                    match list.iter_mut().find(|own| own.id.is_some() && own.id == change.id) {
                        Some(own) => {
                            own.done = change.done;
                            own.text = change.text.clone().or(own.text.take());
                        }
                        None => list.push(change.clone()),
                    }
                }
            }
            _ => {}
        }
    }
    list
}

/// A task that ended after the boundary is no longer open by the time that anyone reads this.
fn tasks(boundary: &Boundary, past: &[EntryId], index: &Index<'_>) -> Vec<Work> {
    let past: FxHashSet<_> = past.iter().copied().collect();
    let since = boundary.followed.first().into_iter().chain([&boundary.after]);
    let since: FxHashSet<_> = since.flat_map(Window::iter).collect();
    let has_happened = |id| past.contains(&id) || since.contains(&id);
    let started = index.session.tasks.iter().filter(|task| past.contains(&task.call));
    started
        .filter(|task| !task.ended.is_some_and(has_happened))
        .map(|task| Work::Task {
            id: task.id.as_deref().map(|id| index.mask(id)),
            call: opening(
                &command(index.session, task.call)
                    .unwrap_or_else(|| index.session.entries.text(task.call).into_owned()),
                index,
            ),
        })
        .collect()
}

fn failed_command(
    boundary: &Boundary,
    failed: &FxHashSet<EntryId>,
    index: &Index<'_>,
) -> Option<Work> {
    let mut succeeded = FxHashSet::default();
    for id in boundary.before.as_ref()?.iter().rev() {
        let Some(command) = command(index.session, id) else { continue };
        if !failed.contains(&id) {
            succeeded.insert(command);
        } else if !succeeded.contains(&command) {
            return Some(Work::FailedCommand { command: opening(&command, index) });
        }
    }
    None
}

fn command(session: &Session, call: EntryId) -> Option<String> {
    let Action::Shell { command } = &session.entries[call].call()?.action else { return None };
    session.entries.text(call).get(command.clone()).map(str::to_owned)
}

fn opening(text: &str, index: &Index<'_>) -> String {
    let masked = index.mask(text.trim());
    match whole_words(&masked, OPENING) {
        start if start.len() < masked.len() => format!("{start} [and more]"),
        _ => masked,
    }
}
