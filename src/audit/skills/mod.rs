//! What a boundary left of each loaded skill, and what the agent then did about it.

mod body;
mod outcome;

use compaudit_parsers::{EntryId, Kind, Loader, Origin, Role};

use self::body::Body;
use super::Scope;
use crate::SkillNeedles;
use crate::identifier::phrase::Phrases;
use crate::index::LoadedSkill;
use crate::report::{Ratio, Skill, State, skill_key};

/// A skill that is evicted and not read again is also evicted at the later boundaries of its
/// branch. A prune lists only the skills that it takes itself.
pub(super) fn of(scope: &Scope<'_>) -> Vec<Skill> {
    let audited = scope.index.skills(scope.position).iter().filter_map(|loaded| {
        let state = state(scope, loaded);
        let is_taken = loaded.in_window && state != State::Kept;
        (scope.boundary.kind != Kind::Prune || is_taken).then(|| audit(scope, loaded, state))
    });
    audited.collect()
}

/// Whether the entry carries the skill's body.
fn carries(scope: &Scope<'_>, id: EntryId, key: &str) -> bool {
    matches!(&scope.session.entries[id].role, Role::SkillBody(about) if skill_key(&about.name) == key)
}

/// Whether an entry of after is a load by the first prompt, rather than something that survived.
fn is_reload(scope: &Scope<'_>, id: EntryId) -> bool {
    let entry = &scope.session.entries[id];
    matches!(entry.role, Role::SkillBody(_))
        && entry.origin == Origin::Original
        && !scope.before.has_entry(id)
}

fn state(scope: &Scope<'_>, loaded: &LoadedSkill) -> State {
    let after = scope.after.entries.iter().map(|&(id, _)| id);
    let survivors = after.filter(|&id| carries(scope, id, &loaded.key) && !is_reload(scope, id));
    match survivors.map(|id| scope.session.entries[id].cut).min() {
        Some(false) => State::Kept,
        Some(true) => State::Partial,
        None if scope.boundary.unrecorded_reinjection && loaded.about.loader == Loader::Harness => {
            State::Unknown
        }
        None => State::Evicted,
    }
}

fn audit(scope: &Scope<'_>, loaded: &LoadedSkill, state: State) -> Skill {
    let configured = scope.settings.skills.iter().find(|(name, _)| skill_key(name) == loaded.key);
    let configured = configured.map(|(_, needles)| needles);
    let body = Body::new(&scope.session.entries.text(loaded.entry));
    let followed = outcome::of(scope, &loaded.key, &body, state, configured);
    let knowable =
        state != State::Unknown && (scope.boundary.kind != Kind::Opaque || state == State::Kept);
    Skill {
        name: loaded.about.name.clone(),
        path: loaded.about.path.as_deref().map(|path| scope.index.mask(path)),
        state,
        outcome: followed.outcome,
        needles: knowable.then(|| surviving_needles(scope, &body, configured)),
        loaded_at: scope.index.locate(loaded.entry),
        reloaded_at: followed.reload.map(|id| scope.index.locate(id)),
        redundant_tokens: followed.redundant_tokens,
        uses: followed.uses,
    }
}

fn surviving_needles(scope: &Scope<'_>, body: &Body, configured: Option<&SkillNeedles>) -> Ratio {
    let needles: Vec<_> = match configured {
        Some(SkillNeedles { required, forbidden }) => required.iter().chain(forbidden).collect(),
        None => body.needles.iter().collect(),
    };
    let (phrases, mut found) = (Phrases::new(&needles), vec![false; needles.len()]);
    for &(id, _) in scope.after.entries.iter().filter(|&&(id, _)| !is_reload(scope, id)) {
        phrases.find(&scope.session.entries.text(id)).for_each(|(needle, _)| found[needle] = true);
    }
    Ratio::new(found.iter().filter(|&&found| found).count(), needles.len())
}
