//! The plan that the user approved last.

use aho_corasick::AhoCorasick;
use compaudit_parsers::{Action, EntryId, Origin, Plan, Role};
use rustc_hash::FxHashSet;

use super::Message;
use super::brief::Genre;
use super::listing::{number, prose};
use super::past::Past;
use super::reply::is_bare;
use crate::excerpt::marked_start;

/// A context that has so many of a plan's lines has the plan.
const PERCENT_OF_PLAN: usize = 90;

/// Work has moved on from a plan after more requests than this, given a commit or so many calls.
const LATER_REQUESTS: usize = 2;
const LATER_CALLS: usize = 100;

/// How many characters of one line an outline keeps.
const LINE: usize = 200;

/// `None` if the new context has it.
pub(super) fn of(past: &Past<'_>, plan: &Plan) -> Option<Message> {
    if is_in_context(past, &plan.text) {
        return None;
    }
    let text = past.safe(&plan.text, plan.entry);
    let is_spare = is_left_behind(past, plan.entry);
    Some(Message { is_spare, ..Message::new(text, past.index.locate(plan.entry), Genre::Plan) })
}

/// Lines are looked for one by one, since a plan's file may be shown with line numbers.
fn is_in_context(past: &Past<'_>, plan: &str) -> bool {
    let lines = plan.lines().map(|line| line.trim_start_matches(['#', '-', '*', ' ']).trim());
    let lines: FxHashSet<_> = lines.filter(|line| line.contains(char::is_alphanumeric)).collect();
    let Ok(finder) = AhoCorasick::new(&lines) else { return false };
    let mut found = FxHashSet::default();
    for text in past.boundary().after.iter().map(|id| past.index.text(id)) {
        found.extend(finder.find_overlapping_iter(&*text).map(|line| line.pattern()));
    }
    100 * found.len() >= PERCENT_OF_PLAN * lines.len()
}

/// It is once every to-do is ticked off and the user asks for something else, or after much other
/// work. Words such as `go on` are no new request: they are how a long plan gets carried out.
fn is_left_behind(past: &Past<'_>, approval: EntryId) -> bool {
    let entries = past.entries();
    let since = past.history.iter().copied().skip_while(|&id| id != approval).skip(1);
    let mut requests = 0;
    let mut calls = 0;
    let mut has_committed = false;
    let mut is_ticked_off = false;
    for id in since.filter(|&id| entries[id].origin == Origin::Original) {
        if let Some(call) = entries[id].call() {
            calls += 1;
            has_committed |= past.script(id).is_some_and(|script| script.contains("git commit"));
            if let Action::Plan { replace: true, todos } = &call.action {
                is_ticked_off = todos.iter().all(|todo| todo.done);
            }
        } else if entries[id].role == Role::User
            && entries.question(id).is_none()
            && !is_bare(&past.index.text(id))
        {
            requests += 1;
            if is_ticked_off {
                return true;
            }
        }
        if requests > LATER_REQUESTS && (has_committed || calls > LATER_CALLS) {
            return true;
        }
    }
    false
}

/// What a line of a plan is, the most wanted first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Heading,
    Step,
    Point,
    Detail,
}

impl Rank {
    fn of(line: &str) -> Self {
        if line.starts_with('#') {
            Self::Heading
        } else if line.starts_with(' ') {
            Self::Detail
        } else if number(line).is_some() || line.trim_start_matches('*').starts_with("Step ") {
            Self::Step
        } else if line.starts_with(['-', '*']) {
            Self::Point
        } else {
            Self::Detail
        }
    }
}

/// A plan in at most so many characters, without its code. Among lines of one rank the last come
/// first, since the first steps are the likeliest to be done.
pub(super) fn outline(plan: &str, characters: usize) -> String {
    let lines = prose(plan).filter(|line| line.contains(char::is_alphanumeric));
    let mut lines: Vec<_> = lines.map(|line| marked_start(line, LINE)).enumerate().collect();
    lines.sort_by_key(|(place, line)| (*place > 0, Rank::of(line), std::cmp::Reverse(*place)));
    let mut length = 0;
    let fitting = lines.into_iter().take_while(|(_, line)| {
        length += line.chars().count() + 1;
        length <= characters
    });
    let mut kept: Vec<_> = fitting.collect();
    kept.sort();
    kept.into_iter().map(|(_, line)| line).collect::<Vec<_>>().join("\n")
}
