//! What the agent did about a skill after a boundary.

use compaudit_parsers::EntryId;

use super::acts::{Act, Acts};
use crate::audit::Scope;
use crate::audit::sequel::tokens;
use crate::identifier::phrase;
use crate::report::{Outcome, SkillUse, State};
use crate::settings::SkillNeedles;

/// The outcome on the branch where it is worst, with its evidence.
pub(super) struct Followed {
    pub outcome: Outcome,
    pub reload: Option<EntryId>,
    pub redundant_tokens: u64,
    pub uses: Vec<SkillUse>,
    pub first_use: Option<EntryId>,
}

pub(super) fn of(
    scope: &Scope<'_>,
    branches: Vec<Acts>,
    state: State,
    configured: Option<&SkillNeedles>,
) -> Followed {
    let acts = branches.into_iter().min_by_key(|acts| outcome(state, acts)).unwrap_or_default();
    let outcome = outcome(state, &acts);
    let loads = || acts.iter().filter(|&&(_, act)| act == Act::Load).map(|&(id, _)| id);
    // A blind use is shown by its first call, which must then be this skill's for sure.
    let is_use = |act| act == Act::Use || act == Act::SharedUse && outcome != Outcome::Blind;
    let uses = || acts.iter().filter(|&&(_, act)| is_use(act)).map(|&(id, _)| id);
    let bodies = loads().filter(|&id| scope.index.skill_of(id).is_some());
    Followed {
        outcome,
        reload: loads().next(),
        redundant_tokens: bodies
            .filter(|_| outcome == Outcome::RedundantReload)
            .map(|id| tokens(scope.session, id))
            .sum(),
        uses: uses().map(|id| grade(scope, id, configured)).collect(),
        first_use: uses().next(),
    }
}

fn outcome(state: State, acts: &[(EntryId, Act)]) -> Outcome {
    let first = |wanted| acts.iter().position(|&(_, act)| act == wanted).unwrap_or(acts.len());
    let [load, failed, used, shared] =
        [Act::Load, Act::FailedLoad, Act::Use, Act::SharedUse].map(first);
    let perhaps_used = used.min(shared);
    match state {
        _ if acts.is_empty() => Outcome::Unused,
        State::Kept if load < acts.len() => Outcome::RedundantReload,
        State::Kept if perhaps_used < acts.len() => Outcome::Retained,
        State::Kept => Outcome::Unused,
        State::Unknown => Outcome::Unknown,
        _ if load < perhaps_used => Outcome::Reloaded,
        _ if failed < perhaps_used => Outcome::ReloadFailed,
        State::Evicted if used < load.min(failed) => Outcome::Blind,
        // The call may have been another skill's, or may not have needed the part that was cut.
        State::Evicted | State::Partial => Outcome::Unknown,
    }
}

fn grade(scope: &Scope<'_>, call: EntryId, configured: Option<&SkillNeedles>) -> SkillUse {
    let text = scope.index.text(call);
    let select = |needles: &[String], present: bool| -> Vec<_> {
        let fits = |needle: &&String| phrase::contains(&text, needle) == present;
        needles.iter().filter(fits).cloned().collect()
    };
    let missing = configured.map_or_else(Vec::new, |needles| select(&needles.required, false));
    let forbidden = configured.map_or_else(Vec::new, |needles| select(&needles.forbidden, true));
    let complies = configured.map(|_| missing.is_empty() && forbidden.is_empty());
    SkillUse { location: scope.index.locate(call), complies, missing, forbidden }
}
