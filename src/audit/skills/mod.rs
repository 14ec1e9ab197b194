//! What a boundary left of each loaded skill, and what the agent then did about it.

mod acts;
mod body;
mod outcome;

use compaudit_parsers::{EntryId, Kind, Loader, Origin, Role};
use rustc_hash::{FxHashMap, FxHashSet};

use self::body::Body;
use super::windows::Sent;
use super::{Scope, files};
use crate::identifier::phrase::Phrases;
use crate::index::{LoadedSkill, SkillId};
use crate::report::{Ratio, Skill, State};
use crate::settings::SkillNeedles;
use crate::skill_name::{plugin_of, skill_key};

/// A skill that had been loaded, whether or not this boundary lists it.
struct Candidate<'a> {
    loaded: &'a LoadedSkill,
    state: State,
    body: Body,
    configured: Option<&'a SkillNeedles>,
}

/// A skill that is evicted and not read again is also evicted at the later boundaries of its
/// branch. A prune lists only the skills that it takes itself.
pub(super) fn of(scope: &Scope<'_>) -> Vec<Skill> {
    let Scope { index, boundary, .. } = scope;
    let loaded = index.skills(scope.position);
    let takes_none = !boundary.is_compaction() && !index.has_skills(&boundary.change.dropped);
    if loaded.is_empty() || takes_none {
        return Vec::new();
    }
    let is_listed = |loaded: &LoadedSkill, state| {
        boundary.is_compaction() || loaded.in_window && state != State::Kept
    };
    let states = loaded.iter().zip(states(scope, loaded));
    if !states.clone().any(|(loaded, state)| is_listed(loaded, state)) {
        return Vec::new();
    }
    let skills: Vec<_> = states.map(|(own, state)| Candidate::new(scope, own, state)).collect();
    let present = surviving_needles(scope, &skills);
    let audit = |(skill, acts): (&Candidate<'_>, _)| {
        let Candidate { loaded, state, configured, .. } = *skill;
        let followed = outcome::of(scope, acts, state, configured);
        let knowable =
            state != State::Unknown && (boundary.kind != Kind::Opaque || state == State::Kept);
        let surviving = skill.needles().filter(|needle| present.contains(needle));
        Skill {
            name: loaded.about.name.clone(),
            path: loaded.about.path.as_deref().map(|path| index.mask(path)),
            state,
            outcome: followed.outcome,
            needles: knowable.then(|| Ratio::new(surviving.count(), skill.needles().count())),
            loaded_at: index.locate(loaded.entry),
            reloaded_at: followed.reload.map(|id| index.locate(id)),
            redundant_tokens: followed.redundant_tokens,
            uses: followed.uses,
            reminded: scope.told().quoted(&loaded.about.name, followed.first_use),
        }
    };
    let followed = skills.iter().zip(acts::of_each(scope, &skills));
    followed.filter(|(skill, _)| is_listed(skill.loaded, skill.state)).map(audit).collect()
}

impl<'a> Candidate<'a> {
    fn new(scope: &Scope<'a>, loaded: &'a LoadedSkill, state: State) -> Self {
        let (key, plugin) = (skill_key(&loaded.about.name), plugin_of(&loaded.about.name));
        let fits = |name: &str| {
            let other_plugin = plugin_of(name).zip(plugin.as_ref()).is_some_and(|(a, b)| a != *b);
            skill_key(name) == key && !other_plugin
        };
        let configured = scope.settings.skills.iter().find(|(name, _)| fits(name));
        let body = Body::new(&scope.index.text(loaded.entry));
        Self { loaded, state, body, configured: configured.map(|(_, needles)| needles) }
    }

    fn needles(&self) -> impl Iterator<Item = &str> {
        let configured =
            self.configured.into_iter().flat_map(|own| own.required.iter().chain(&own.forbidden));
        let found = self.body.needles.iter().filter(|_| self.configured.is_none());
        configured.chain(found).map(String::as_str)
    }
}

/// The entries of after, less the loads by the first prompt: those did not survive.
fn survivors(scope: &Scope<'_>) -> impl Iterator<Item = EntryId> {
    let is_reload = |sent: &Sent| {
        let entry = &scope.session.entries[sent.id];
        matches!(entry.role, Role::SkillBody(_))
            && entry.origin == Origin::Original
            && !sent.was_before
    };
    scope.after.entries.iter().filter(move |sent| !is_reload(sent)).map(|sent| sent.id)
}

fn states(scope: &Scope<'_>, skills: &[LoadedSkill]) -> Vec<State> {
    let mut is_cut = FxHashMap::<SkillId, bool>::default();
    for id in survivors(scope) {
        if let Some(skill) = scope.index.skill_of(id) {
            *is_cut.entry(skill).or_insert(true) &= scope.session.entries[id].cut;
        }
    }
    let files = files::maybe_put_back(scope);
    let maybe_put_back = |LoadedSkill { about, .. }: &LoadedSkill| {
        scope.boundary.unrecorded_reinjection && about.loader == Loader::Harness
            || about.path.as_ref().is_some_and(|path| files.contains(&scope.index.paths.key(path)))
    };
    let state = |skill: &LoadedSkill| match is_cut.get(&skill.id) {
        Some(false) => State::Kept,
        Some(true) => State::Partial,
        None if maybe_put_back(skill) => State::Unknown,
        None => State::Evicted,
    };
    skills.iter().map(state).collect()
}

/// Those of the skills' needles that are in the new context.
fn surviving_needles<'a>(scope: &Scope<'_>, skills: &'a [Candidate<'_>]) -> FxHashSet<&'a str> {
    let distinct: FxHashSet<_> = skills.iter().flat_map(Candidate::needles).collect();
    let needles = Vec::from_iter(distinct);
    let (phrases, mut found) = (Phrases::new(&needles), FxHashSet::default());
    for id in survivors(scope).filter(|_| !phrases.is_empty()) {
        let text = scope.index.without_own_text(id);
        found.extend(phrases.find(&text).map(|(needle, _)| needles[needle]));
    }
    found
}
