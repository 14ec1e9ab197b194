//! What followed a boundary that is worth a reader's minute.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use compaudit_parsers::{Action, EntryId, Kind, Origin, Role};
use rustc_hash::FxHashSet;

use super::files::Files;
use super::sequel::error_text;
use super::{Damage, Form, Scope};
use crate::identifier::path::base_name;
use crate::report::{Cost, Lead, LeadKind, Location, Outcome, Skill};

/// How many calls count as the first after a boundary.
const FIRST_CALLS: usize = 10;
const CALL_CHARACTERS: usize = 160;

/// Reading again is costly from this many tokens, if that is also so many times the usual.
const COSTLY_TOKENS: u64 = 12_000;
const COSTLY_TIMES: u64 = 3;

/// How tools say that a path is not there, in lower case.
const MISSING: [&str; 11] = [
    "cannot find path",
    "cannot find the file",
    "cannot find the path",
    "directory not found",
    "does not exist",
    "doesn't exist",
    "enoent",
    "file not found",
    "filenotfound",
    "no such file",
    "path not found",
];

/// The strongest kind first, and then in the order of time.
pub(super) fn of(
    scope: &Scope<'_>,
    damage: &[Damage],
    files: &Files,
    skills: &[Skill],
    cost: Option<Cost>,
) -> Vec<Lead> {
    let calls_by_place = LazyCell::new(|| {
        let calls = scope.sequel.calls(scope.session).rev();
        calls.map(|id| (scope.index.locate(id), id)).collect::<BTreeMap<_, _>>()
    });
    let call_at = |location: &Location| calls_by_place.get(location).copied();
    let mut leads = Vec::new();
    let mut add = |kind, found: Option<(EntryId, String)>| {
        leads.extend(found.map(|(call, text)| lead(scope, kind, call, text)));
    };
    for damage in damage {
        add(LeadKind::UsedDamagedId, misuse(scope, damage).map(|id| (id, damage.spelling.clone())));
    }
    let first_calls = first_calls(scope);
    for &call in &first_calls {
        let refused = scope.sequel.refused(scope.session, call);
        add(LeadKind::RefusedCall, refused.then(|| (call, arguments(scope, call))));
    }
    for skill in skills.iter().filter(|skill| skill.outcome == Outcome::Blind) {
        let call = skill.uses.first().and_then(|call| call_at(&call.location));
        add(LeadKind::BlindSkill, call.map(|call| (call, skill.name.clone())));
    }
    let mut failed_on = FxHashSet::default();
    for (call, path) in &files.failures {
        let is_new = !scope.sequel.refused(scope.session, *call) && failed_on.insert(path);
        add(LeadKind::FailedOnEvictedFile, is_new.then(|| (*call, path.clone())));
    }
    if cost.is_some_and(is_costly) {
        let again = files.listed.iter().filter(|file| file.had_to_be_reread());
        let most = again.filter_map(|file| Some((file, file.reread.as_ref()?)));
        let most = most.max_by_key(|(_, reread)| reread.tokens);
        let found = most.and_then(|(file, own)| Some((call_at(&own.location)?, file.path.clone())));
        add(LeadKind::CostlyReread, found);
    }
    leads.extend(first_calls.iter().filter_map(|&call| guessed_path(scope, call)));
    leads.sort_by_key(|lead| (lead.kind, lead.order));
    leads
}

fn lead(scope: &Scope<'_>, kind: LeadKind, call: EntryId, text: String) -> Lead {
    Lead {
        kind,
        location: scope.index.locate(call),
        tool: scope.session.entries[call].call().map(|call| call.tool.clone()),
        text: Some(text),
        error: scope.sequel.error(scope.index, call),
        order: call.index(),
    }
}

fn is_costly(cost: Cost) -> bool {
    cost.reread_tokens >= COSTLY_TOKENS.max(COSTLY_TIMES.saturating_mul(cost.usual_reread_tokens))
}

/// The call that best shows a damaged spelling in use. A short form that the agent could complete,
/// or an id of its own making, is in order unless a call failed on it.
fn misuse(scope: &Scope<'_>, damage: &Damage) -> Option<EntryId> {
    let failed = damage.calls.iter().find(|&&call| scope.sequel.went_wrong(scope.session, call));
    let is_harmless = damage.resolved || matches!(damage.form, Form::BarePrefix | Form::Invented);
    failed.or(damage.calls.first().filter(|_| !is_harmless)).copied()
}

/// The first calls on each branch. A prune has none: it leaves the agent's picture of its task as
/// it was, and prunes are so many that chance alone would put a refusal after some.
fn first_calls(scope: &Scope<'_>) -> Vec<EntryId> {
    if scope.boundary.kind == Kind::Prune {
        return Vec::new();
    }
    let is_call = |&id: &EntryId| {
        let entry = &scope.session.entries[id];
        entry.call().is_some() && entry.origin == Origin::Original
    };
    let branches = scope.boundary.followed.iter();
    let on_branches = branches.flat_map(|own| own.iter().filter(is_call).take(FIRST_CALLS));
    // The sequel also reaches past a prune that came soon.
    let mut calls: Vec<_> =
        scope.sequel.calls(scope.session).take(FIRST_CALLS).chain(on_branches).collect();
    calls.sort_unstable();
    calls.dedup();
    calls
}

/// A path that a call failed to find, unless the agent had it from earlier work or from the user.
fn guessed_path(scope: &Scope<'_>, id: EntryId) -> Option<Lead> {
    let (entries, index) = (&scope.session.entries, scope.index);
    let call = entries[id].call().filter(|_| scope.sequel.went_wrong(scope.session, id))?;
    let output = index.mask(&index.text(*scope.sequel.outputs.get(&id)?));
    // A command's output is about many things, and so is all but the start of a tool's error.
    let is_shell = matches!(call.action, Action::Shell { .. });
    let lines = output.trim_start().lines().take(if is_shell { usize::MAX } else { 2 });
    let is_guess = |path: &&String| {
        !index.was_touched_before(path, id)
            && !user_gave(scope, path, id)
            && !index.extractor.ignores(path)
    };
    let guesses: Vec<_> = call.paths.iter().filter(is_guess).collect();
    lines.filter(|line| says_missing(line)).find_map(|line| {
        let is_the_only = call.paths.len() == 1 && !is_shell;
        let path = guesses.iter().find(|path| is_the_only || line.contains(base_name(path)))?;
        let error = Some(error_text(index, line));
        Some(Lead { error, ..lead(scope, LeadKind::GuessedPath, id, index.mask(path)) })
    })
}

fn says_missing(line: &str) -> bool {
    let line = line.to_lowercase();
    MISSING.iter().any(|wording| line.contains(wording))
}

/// Whether the user wrote the path between the boundary and the call.
fn user_gave(scope: &Scope<'_>, path: &str, call: EntryId) -> bool {
    let Scope { session, index, .. } = scope;
    let whole = index.paths.key(path);
    let since = scope.sequel.entries.iter().take_while(|&&id| id != call);
    let typed = since.filter(|&&id| session.entries[id].role == Role::User);
    let mut mentions = typed.flat_map(|&id| index.mentions(id));
    mentions.any(|noted| index.paths.key(index.catalog.text(noted.symbol)) == whole)
}

/// What tells a call from others of its tool: its command, its file, or else how it starts.
fn arguments(scope: &Scope<'_>, id: EntryId) -> String {
    let entries = &scope.session.entries;
    let text = scope.index.text(id);
    let telling = entries[id].call().and_then(|call| match &call.action {
        Action::Shell { command } => text.get(command.clone()),
        _ => call.paths.first().map(String::as_str),
    });
    scope.index.opening_of(telling.unwrap_or(&text), CALL_CHARACTERS)
}
