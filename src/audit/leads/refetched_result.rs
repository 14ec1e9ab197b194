//! The agent asked again for the finished result of a sub-agent or a task, whose text had gone.

use compaudit_parsers::EntryId;
use rustc_hash::FxHashSet;

use super::{QUOTED_CHARACTERS, lead};
use crate::audit::Scope;
use crate::report::{Cause, Lead, LeadKind};

/// Shorter lines are in any two results.
const SHORTEST_LINE: usize = 24;

/// A result with less than this in such lines says only how the task ended.
const SMALLEST_RESULT: usize = 200;

/// The first such call for each task.
pub(super) fn find(scope: &Scope<'_>) -> Vec<Lead> {
    let index = scope.index;
    let mut leads = Vec::new();
    let mut asked = FxHashSet::default();
    for call in scope.sequel.calls(scope.session) {
        for task in index.fetch(call).into_iter().flat_map(|fetch| fetch.tasks) {
            if !asked.insert(task.clone()) {
                continue;
            }
            let lost = scope.lost_among(index.results_of(&task));
            if let Some(first) = lost.into_iter().find(|&first| is_repeat(scope, first, call)) {
                let text = index.text(first);
                let start =
                    lines(&text).find(|line| !line.starts_with(['<', '[', '{'])).unwrap_or(&text);
                let start = index.opening_of(start, QUOTED_CHARACTERS);
                leads.push(Lead {
                    cause: Some(Cause::new(index.locate(first), start)),
                    ..lead(scope, LeadKind::RefetchedResult, call, index.mask(&task))
                });
            }
        }
    }
    leads
}

/// Whether the call brought back mostly what an earlier result had said, and the new context lacks.
/// A notice that only tells of a task's end has none of that.
fn is_repeat(scope: &Scope<'_>, first: EntryId, call: EntryId) -> bool {
    let Scope { session, index, sequel, .. } = scope;
    let Some(&output) = sequel.outputs.get(&call) else { return false };
    let earlier = index.text(first);
    let again = if !sequel.failed(session, call) {
        index.text(output)
    } else if sequel.went_wrong(session, call) && session.entries[first].answers().is_some() {
        // The result can no longer be had, which is the worse case.
        earlier.clone()
    } else {
        return false;
    };
    let size = |text: &str| lines(text).map(str::len).sum::<usize>();
    let has_most = |text: &str| {
        let known: FxHashSet<_> = lines(text).collect();
        let shared: usize = lines(&again).filter(|line| known.contains(line)).map(str::len).sum();
        shared >= SMALLEST_RESULT && 2 * shared >= size(&again).min(size(&earlier))
    };
    has_most(&earlier) && !scope.new_context_has(has_most)
}

/// The telling lines of a result, which may be a string in JSON.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().flat_map(|line| line.split("\\n"));
    lines.map(str::trim).filter(|line| line.len() >= SHORTEST_LINE)
}
