//! What the agent did about a skill after a boundary.

use compaudit_parsers::{EntryId, Origin};

use super::{Body, carries};
use crate::SkillNeedles;
use crate::audit::Scope;
use crate::audit::sequel::tokens;
use crate::identifier::phrase;
use crate::report::{Outcome, SkillUse, State, skill_key};

/// The outcome on the branch where it is worst, with its evidence.
pub(super) struct Followed {
    pub outcome: Outcome,
    pub reload: Option<EntryId>,
    pub redundant_tokens: u64,
    pub uses: Vec<SkillUse>,
}

#[derive(Clone, Copy, PartialEq)]
enum Act {
    Load,
    FailedLoad,
    Use,
}

pub(super) fn of(
    scope: &Scope<'_>,
    key: &str,
    body: &Body,
    state: State,
    configured: Option<&SkillNeedles>,
) -> Followed {
    let acts = |ids: &mut dyn Iterator<Item = EntryId>| -> Vec<_> {
        ids.filter_map(|id| Some((id, act(scope, key, body, id)?))).collect()
    };
    let mut branches: Vec<_> =
        scope.boundary.followed.iter().map(|window| acts(&mut window.iter())).collect();
    // A skill that is kept may be taken by a prune, which then answers for what follows.
    if let Some(live) = branches.first_mut().filter(|_| state == State::Evicted) {
        live.extend(acts(&mut scope.sequel.past_prunes.iter().copied()));
    }
    let acts = branches.into_iter().min_by_key(|acts| outcome(state, acts)).unwrap_or_default();
    let outcome = outcome(state, &acts);
    let all = |wanted| acts.iter().filter(move |&&(_, act)| act == wanted).map(|&(id, _)| id);
    let bodies = all(Act::Load).filter(|&id| carries(scope, id, key));
    Followed {
        outcome,
        reload: all(Act::Load).next(),
        redundant_tokens: bodies
            .filter(|_| outcome == Outcome::RedundantReload)
            .map(|id| tokens(scope.session, id))
            .sum(),
        uses: all(Act::Use).map(|id| grade(scope, id, configured)).collect(),
    }
}

fn act(scope: &Scope<'_>, key: &str, body: &Body, id: EntryId) -> Option<Act> {
    let entries = &scope.session.entries;
    if entries[id].origin != Origin::Original {
        return None;
    }
    let Some(call) = entries[id].call() else {
        return carries(scope, id, key).then_some(Act::Load);
    };
    if call.skill().is_some_and(|name| skill_key(name) == key) {
        let failed = scope.sequel.failed(scope.session, id);
        return Some(if failed { Act::FailedLoad } else { Act::Load });
    }
    body.is_used_by(call, || entries.text(id).into_owned()).then_some(Act::Use)
}

fn outcome(state: State, acts: &[(EntryId, Act)]) -> Outcome {
    let has = |acts: &[(EntryId, Act)], wanted| acts.iter().any(|&(_, act)| act == wanted);
    let until_use = &acts[..acts.iter().take_while(|&&(_, act)| act != Act::Use).count()];
    match state {
        _ if acts.is_empty() => Outcome::Unused,
        State::Kept if has(acts, Act::Load) => Outcome::RedundantReload,
        State::Kept if has(acts, Act::Use) => Outcome::Retained,
        State::Kept => Outcome::Unused,
        State::Unknown => Outcome::Unknown,
        _ if has(until_use, Act::Load) => Outcome::Reloaded,
        _ if has(until_use, Act::FailedLoad) => Outcome::ReloadFailed,
        State::Evicted => Outcome::Blind,
        // Whether the part that was cut mattered to this use cannot be told.
        State::Partial => Outcome::Unknown,
    }
}

fn grade(scope: &Scope<'_>, call: EntryId, configured: Option<&SkillNeedles>) -> SkillUse {
    let text = scope.session.entries.text(call);
    let select = |needles: &[String], present: bool| -> Vec<_> {
        let fits = |needle: &&String| phrase::contains(&text, needle) == present;
        needles.iter().filter(fits).cloned().collect()
    };
    let missing = configured.map_or_else(Vec::new, |needles| select(&needles.required, false));
    let forbidden = configured.map_or_else(Vec::new, |needles| select(&needles.forbidden, true));
    let complies = configured.map(|_| missing.is_empty() && forbidden.is_empty());
    SkillUse { location: scope.index.locate(call), complies, missing, forbidden }
}
