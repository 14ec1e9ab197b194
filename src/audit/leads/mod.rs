//! What followed a boundary that is worth a reader's minute, and what before it was the cause.
//!
//! The leads that need a search of their own each have a file.

mod guessed_path;
mod refetched_result;
mod refused_call;
mod repeated_action;

use std::cell::LazyCell;
use std::collections::BTreeMap;

use compaudit_parsers::EntryId;
use rustc_hash::FxHashSet;

use super::files::Files;
use super::{Damage, Form, Scope, SummaryText};
use crate::report::{Cause, Cost, Lead, LeadKind, Location, Outcome, Skill};

/// How many characters of a call or a summary a lead quotes.
const QUOTED_CHARACTERS: usize = 160;

/// Reading again is costly from this many tokens, if that is also so many times the usual.
const COSTLY_TOKENS: u64 = 12_000;
const COSTLY_TIMES: u64 = 3;

/// The other evidence that leads are drawn from.
pub(super) struct Known<'a> {
    pub summary: &'a [SummaryText],
    pub damage: &'a [Damage],
    pub files: &'a Files,
    pub skills: &'a [Skill],
    pub cost: Option<Cost>,
}

/// The strongest kind first, and then in the order of time.
pub(super) fn of(scope: &Scope<'_>, known: &Known<'_>) -> Vec<Lead> {
    let calls_by_place = LazyCell::new(|| {
        let calls = scope.sequel.calls(scope.session).rev();
        calls.map(|id| (scope.index.locate(id), id)).collect::<BTreeMap<_, _>>()
    });
    let call_at = |location: &Location| calls_by_place.get(location).copied();

    let mut leads = Vec::new();
    leads.extend(known.damage.iter().filter_map(|damage| used_damaged_id(scope, damage)));
    leads.extend(repeated_action::find(scope));
    leads.extend(refused_call::find(scope, known.summary));
    leads.extend(refetched_result::find(scope));
    leads.extend(guessed_path::find(scope));
    leads.extend(failed_on_evicted_files(scope, known.files));
    for skill in known.skills.iter().filter(|skill| skill.outcome == Outcome::Blind) {
        let call = skill.uses.first().and_then(|call| call_at(&call.location));
        leads.extend(call.map(|call| lead(scope, LeadKind::BlindSkill, call, skill.name.clone())));
    }
    if known.cost.is_some_and(is_costly) {
        let again = known.files.listed.iter().filter(|file| file.had_to_be_reread());
        let again = again.filter_map(|file| Some((file, file.reread.as_ref()?)));
        if let Some((file, reread)) = again.max_by_key(|(_, reread)| reread.tokens)
            && let Some(call) = call_at(&reread.location)
        {
            leads.push(lead(scope, LeadKind::CostlyReread, call, file.path.clone()));
        }
    }
    leads.sort_by_key(|lead| (lead.kind, lead.order));
    leads
}

/// A lead with no cause yet. Its text is already masked.
fn lead(scope: &Scope<'_>, kind: LeadKind, call: EntryId, text: String) -> Lead {
    Lead {
        kind,
        location: scope.index.locate(call),
        tool: scope.session.entries[call].call().map(|call| call.tool.clone()),
        text: Some(text),
        error: scope.sequel.error(scope.index, call),
        cause: None,
        order: call.index(),
    }
}

fn is_costly(cost: Cost) -> bool {
    cost.reread_tokens >= COSTLY_TOKENS.max(COSTLY_TIMES.saturating_mul(cost.usual_reread_tokens))
}

/// The call that best shows a damaged spelling in use. A short form that the agent could complete,
/// or an id of its own making, is in order unless a call failed on it.
fn used_damaged_id(scope: &Scope<'_>, damage: &Damage) -> Option<Lead> {
    let failed = damage.calls.iter().find(|&&call| scope.sequel.went_wrong(scope.session, call));
    let is_harmless = damage.resolved || matches!(damage.form, Form::BarePrefix | Form::Invented);
    let &call = if is_harmless { failed } else { failed.or(damage.calls.first()) }?;
    let cause = match &damage.candidates[..] {
        [(whole, location)] => Some(Cause::new(location.clone(), whole.clone())),
        _ => None,
    };
    Some(Lead { cause, ..lead(scope, LeadKind::UsedDamagedId, call, damage.spelling.clone()) })
}

/// The first failure on each file.
fn failed_on_evicted_files(scope: &Scope<'_>, files: &Files) -> Vec<Lead> {
    let mut failed_on = FxHashSet::default();
    let first = files.failures.iter().filter(|failure| failed_on.insert(&failure.path));
    first
        .map(|failure| Lead {
            cause: Some(Cause::new(scope.index.locate(failure.last_touch), failure.path.clone())),
            ..lead(scope, LeadKind::FailedOnEvictedFile, failure.call, failure.path.clone())
        })
        .collect()
}

impl Scope<'_> {
    /// Those of some entries that the agent had before the boundary, and that the new context lacks.
    /// A prune answers only for what it dropped itself.
    fn lost_among(&self, entries: &[EntryId]) -> Vec<EntryId> {
        if entries.is_empty() {
            return Vec::new();
        }
        let is_dropped = self.boundary.change.dropped.membership();
        let went_earlier = |id| {
            self.boundary.is_compaction()
                && self.index.was_met_earlier(self.position, id)
                && !self.after.entries.iter().any(|sent| sent.id == id)
        };
        entries.iter().copied().filter(|&id| is_dropped(id) || went_earlier(id)).collect()
    }

    /// Whether any text of the new context passes the test. Of a prune, only what it concerns does.
    fn new_context_has(&self, is_wanted: impl Fn(&str) -> bool) -> bool {
        self.after.entries.iter().any(|sent| is_wanted(&self.index.text(sent.id)))
    }

    /// What happened between the boundary and a later call.
    fn leading_up_to(&self, call: EntryId) -> impl Iterator<Item = EntryId> {
        self.sequel.entries.iter().copied().take_while(move |&id| id != call)
    }
}
