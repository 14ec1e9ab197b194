//! The user stopped an agent that had gone on from the summary alone.

use compaudit_parsers::{Action, EntryId, Failure, Origin, Role};

use super::{QUOTED_CHARACTERS, lead};
use crate::audit::summary::next_step;
use crate::audit::{Scope, SummaryText};
use crate::report::{Cause, Lead, LeadKind};

/// At most one on each branch. A prune has none: it leaves the agent's picture of its task as it was.
pub(super) fn find(scope: &Scope<'_>, summary: &[SummaryText]) -> Vec<Lead> {
    if !scope.boundary.is_compaction() {
        return Vec::new();
    }
    let mut calls = Vec::new();
    for (place, branch) in scope.boundary.followed.iter().enumerate() {
        let past_prunes = if place == 0 { &scope.sequel.past_prunes[..] } else { &[] };
        calls.extend(first_refusal(scope, branch.iter().chain(past_prunes.iter().copied())));
    }
    calls.sort_unstable();
    calls.dedup();
    let refusal = |call| Lead {
        cause: cause(scope, summary),
        ..lead(scope, LeadKind::RefusedCall, call, arguments(scope, call))
    };
    calls.into_iter().map(refusal).collect()
}

/// Once the user has spoken, a refusal is steering. So is the answer to a plan or a question.
fn first_refusal(scope: &Scope<'_>, branch: impl Iterator<Item = EntryId>) -> Option<EntryId> {
    let entries = &scope.session.entries;
    let new = branch.filter(|&id| entries[id].origin == Origin::Original);
    let mut unprompted = new.take_while(|&id| entries[id].role != Role::User);
    let is_by_user = |id| {
        let failure = Failure::of(&scope.index.text(id));
        !matches!(failure, Some(Failure::Cancelled | Failure::Denied))
    };
    let output = unprompted.find(|&id| entries[id].refused && is_by_user(id))?;
    let call = entries[output].answers()?;
    (!entries[call].call()?.waits_for_the_user()).then_some(call)
}

/// What the summary says comes next, or else its last paragraph.
fn cause(scope: &Scope<'_>, summary: &[SummaryText]) -> Option<Cause> {
    let mut written = summary.iter().rev().filter(|part| part.by_model);
    let (part, step) = match written.clone().find_map(|part| Some((part, next_step(&part.text)?))) {
        Some((part, step)) => (part, step.split_once([':', '\n']).map_or(step, |(_, rest)| rest)),
        None => {
            let part = written.find(|part| !part.text.trim().is_empty())?;
            (part, part.text.trim_end().rsplit("\n\n").next()?)
        }
    };
    let words: Vec<_> = step.split_whitespace().skip_while(|word| !has_letters(word)).collect();
    let text = scope.index.opening_of(&words.join(" "), QUOTED_CHARACTERS);
    Some(Cause::new(scope.index.locate(part.entry), text))
}

fn has_letters(word: &str) -> bool {
    word.contains(char::is_alphabetic)
}

/// What tells a call from others of its tool: its command, its file, or else how it starts.
fn arguments(scope: &Scope<'_>, id: EntryId) -> String {
    let text = scope.index.text(id);
    let telling = scope.session.entries[id].call().and_then(|call| match &call.action {
        Action::Shell { command } => text.get(command.clone()),
        _ => call.paths.first().map(String::as_str),
    });
    scope.index.opening_of(telling.unwrap_or(&text), QUOTED_CHARACTERS)
}
