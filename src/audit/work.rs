//! What the records show to be unfinished at each boundary.

use std::collections::BTreeSet;

use compaudit_parsers::{
    Action, Boundary, EntryId, Origin, Role, Session, Task, Todo, Window, commands,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::excerpt::marked_start;
use crate::index::{Index, branch};
use crate::report::Work;

/// How many characters of a to-do or a call are given.
const OPENING: usize = 200;

/// An agent that has made more calls than this since a failure has left it behind.
const CALLS_SINCE_FAILURE: usize = 20;

/// The same, once the user has spoken.
const CALLS_SINCE_PROMPT: usize = 3;

/// A to-do list that has not changed, or a task that has not ended, in so much work is left behind.
const LEFT_BEHIND: Progress = Progress { calls: 100, prompts: 3 };

/// What changed or started within so much work belongs to the last turn or two.
const RECENT: Progress = Progress { calls: 60, prompts: 1 };

/// How many to-dos, and how many tasks, are carried from one boundary to the next.
const MOST_CARRIED: usize = 100;

/// The arguments that say what a sub-agent is to do, the briefest first.
const DESCRIPTIONS: [&str; 4] = ["description: ", "task: ", "prompt: ", "message: "];

/// Programs whose failure is an answer, such as that nothing matches.
const PROBES: [&str; 13] = [
    "[", "cat", "diff", "find", "grep", "head", "ls", "pgrep", "rg", "sed", "tail", "test", "which",
];

/// The unfinished work of a session.
pub(crate) struct OpenWork<'a> {
    index: &'a Index<'a>,
    /// By boundary. A to-do or a task may be older than the last window.
    carried: FxHashMap<usize, Carried<'a>>,
}

#[derive(Clone, Default)]
struct Carried<'a> {
    todos: Vec<Todo>,
    tasks: Vec<(&'a Task, Progress)>,
    todos_changed: Progress,
    now: Progress,
}

/// How far a branch has come.
#[derive(Clone, Copy, Default)]
struct Progress {
    calls: usize,
    prompts: usize,
}

impl<'a> OpenWork<'a> {
    /// For the boundaries at those positions.
    pub fn new(index: &'a Index<'a>, positions: &[usize]) -> Self {
        let session = index.session;
        let started: FxHashMap<_, _> = session.tasks.iter().map(|task| (task.call, task)).collect();
        let (mut needed, mut carried) = (BTreeSet::new(), FxHashMap::<_, Carried<'_>>::default());
        for &last in positions {
            _ = branch(session, Some(last)).all(|(position, _)| needed.insert(position));
        }
        for position in needed {
            let (previous, new) = (index.branches.previous(position), index.arrivals(position));
            let mut own = previous.map(|own| carried[&own].clone()).unwrap_or_default();
            let outcomes = outcomes(session, new.iter());
            let is_done = |id: &EntryId| outcomes.get(id).is_none_or(|&own| own == Ended::Well);
            for id in new.iter().filter(is_done) {
                own.advance(session, id);
                own.tasks.extend(started.get(&id).map(|&task| (task, own.now)));
            }
            own.todos.retain(|todo| !todo.done);
            own.end_tasks(new.iter());
            own.leave_behind();
            carried.insert(position, own);
        }
        Self { index, carried }
    }

    /// The to-dos, then the failed command, then the tasks with the newest first.
    pub fn at(&self, position: usize) -> Vec<Work> {
        self.with_recency(position).into_iter().map(|(work, _)| work).collect()
    }

    /// The same, each with whether it is a to-do or a task of the last turn or two.
    pub fn with_recency(&self, position: usize) -> Vec<(Work, bool)> {
        let index = self.index;
        let boundary = &index.session.boundaries[position];
        let mut carried = self.carried[&position].clone();
        // A task that ended after the boundary is no longer open by the time that anyone reads this.
        let since = boundary.followed.first().into_iter().chain([&boundary.after]);
        carried.end_tasks(since.flat_map(Window::iter));
        carried.end_repeated_tasks(index, boundary);

        let Carried { todos, tasks, todos_changed, now } = carried;
        let is_recent = |then: Progress| now.prompts - then.prompts <= RECENT.prompts;
        // A server may run on through many calls, but a list that is kept up changes.
        let is_kept_up =
            is_recent(todos_changed) && now.calls - todos_changed.calls <= RECENT.calls;
        let todos = todos.iter().filter_map(|todo| todo.text.as_deref());
        let failure = failed_command(index, boundary);
        let failure =
            failure.map(|command| Work::FailedCommand { command: opening(&command, index) });
        (todos.map(|text| (Work::Todo { text: opening(text, index) }, is_kept_up)))
            .chain(failure.map(|failure| (failure, false)))
            .chain(
                tasks.iter().rev().map(|&(task, start)| (describe(task, index), is_recent(start))),
            )
            .collect()
    }
}

/// A command by itself, and a sub-agent by its description.
fn describe(task: &Task, index: &Index<'_>) -> Work {
    let call = command(index, task.call).unwrap_or_else(|| {
        let text = index.text(task.call);
        let value = |name: &&str| text.lines().find_map(|line| line.strip_prefix(name));
        DESCRIPTIONS.iter().find_map(value).unwrap_or(&text).to_owned()
    });
    Work::Task { id: task.id.as_deref().map(|id| index.mask(id)), call: opening(&call, index) }
}

impl Carried<'_> {
    fn advance(&mut self, session: &Session, id: EntryId) {
        let entry = &session.entries[id];
        if entry.origin == Origin::Original {
            self.now.calls += usize::from(entry.call().is_some());
            self.now.prompts += usize::from(entry.role == Role::User);
        }
        match entry.call().map(|call| &call.action) {
            Some(Action::Plan { replace: true, todos }) => self.todos.clone_from(todos),
            Some(Action::Plan { todos, .. }) if entry.origin == Origin::Original => {
                for change in todos {
                    let is_it = |own: &&mut Todo| own.id.is_some() && own.id == change.id;
                    match self.todos.iter_mut().rfind(is_it) {
                        Some(own) => {
                            own.done = change.done;
                            own.text = change.text.clone().or(own.text.take());
                        }
                        None => self.todos.push(change.clone()),
                    }
                }
            }
            _ => return,
        }
        self.todos_changed = self.now;
    }

    fn leave_behind(&mut self) {
        let is_old = |then: Progress| {
            self.now.calls - then.calls > LEFT_BEHIND.calls
                && self.now.prompts - then.prompts > LEFT_BEHIND.prompts
        };
        self.todos.truncate(if is_old(self.todos_changed) { 0 } else { MOST_CARRIED });
        self.tasks.retain(|&(_, started)| !is_old(started));
        self.tasks.drain(..self.tasks.len().saturating_sub(MOST_CARRIED));
    }

    /// An agent that runs a command again has stopped waiting for its first run.
    fn end_repeated_tasks(&mut self, index: &Index<'_>, boundary: &Boundary) {
        let Some(&(oldest, _)) = self.tasks.first() else { return };
        let later = before(boundary).filter(|&id| id > oldest.call);
        let originals = later.filter(|&id| index.session.entries[id].origin == Origin::Original);
        let last_runs: FxHashMap<_, _> =
            originals.filter_map(|id| Some((command(index, id)?, id))).collect();
        self.tasks.retain(|(task, _)| {
            let last_run = command(index, task.call).and_then(|command| last_runs.get(&command));
            last_run.is_none_or(|&run| run <= task.call)
        });
    }

    fn end_tasks(&mut self, happened: impl Iterator<Item = EntryId>) {
        let happened: FxHashSet<_> = happened.take_while(|_| !self.tasks.is_empty()).collect();
        self.tasks.retain(|(task, _)| !task.ended.is_some_and(|end| happened.contains(&end)));
    }
}

fn before(boundary: &Boundary) -> impl DoubleEndedIterator<Item = EntryId> {
    boundary.before.iter().flat_map(Window::iter)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ended {
    Well,
    Failed,
    Refused,
}

/// How each call ended, if its output is among the entries.
fn outcomes(
    session: &Session,
    entries: impl Iterator<Item = EntryId>,
) -> FxHashMap<EntryId, Ended> {
    let outcome = |id| {
        let entry = &session.entries[id];
        let ended = match entry.role {
            _ if entry.refused => Ended::Refused,
            Role::ToolOutput { failed: true, .. } => Ended::Failed,
            _ => Ended::Well,
        };
        Some((entry.answers()?, ended))
    };
    entries.filter_map(outcome).collect()
}

/// The last command that failed, unless the agent or the user has moved on from it.
fn failed_command(index: &Index<'_>, boundary: &Boundary) -> Option<String> {
    let session = index.session;
    let outcomes = outcomes(session, before(boundary));
    let (mut calls, mut prompts, mut retried) = (0, 0, FxHashSet::<Vec<String>>::default());
    for id in before(boundary).rev() {
        let entry = &session.entries[id];
        prompts += usize::from(entry.role == Role::User);
        let most = if prompts == 0 { CALLS_SINCE_FAILURE } else { CALLS_SINCE_PROMPT };
        if entry.refused || prompts > 1 || calls > most {
            return None;
        }
        if let Some(command) = command(index, id) {
            let gists = gists(&command);
            let first = gists.first().map_or(&[][..], Vec::as_slice);
            let is_probe = first.first().is_some_and(|program| PROBES.contains(&&**program));
            let has_failed = outcomes.get(&id) == Some(&Ended::Failed);
            let is_retried = retried.contains(first);
            if has_failed && !is_retried && (calls == 0 || !is_probe) {
                return Some(command);
            }
            retried.extend(gists);
        }
        calls += usize::from(entry.call().is_some());
    }
    None
}

/// Each program and what it is told to do, such as `cargo test`. A second try seldom has the same
/// flags as the first.
fn gists(script: &str) -> Vec<Vec<String>> {
    let is_named = |word: &String| !word.starts_with('-') && !word.contains('=') && word != "run";
    let steps = commands(script).into_iter().filter(|words| words[0] != "cd");
    steps.map(|words| words.into_iter().filter(is_named).take(2).collect()).collect()
}

fn command(index: &Index<'_>, call: EntryId) -> Option<String> {
    let Action::Shell { command } = &index.session.entries[call].call()?.action else {
        return None;
    };
    index.text(call).get(command.clone()).map(str::to_owned)
}

fn opening(text: &str, index: &Index<'_>) -> String {
    marked_start(&index.mask(text.trim()), OPENING)
}
