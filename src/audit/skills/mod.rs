//! Follows each loaded skill from boundary to boundary.

mod body;
mod outcome;

use std::collections::BTreeMap;
use std::rc::Rc;

use compaudit_parsers::{Action, EntryId, Kind, Loader, Origin, Role, SkillBody};

use self::body::Body;
use super::Scope;
use crate::SkillNeedles;
use crate::identifier::phrase::Phrases;
use crate::report::{Ratio, Skill, State};

/// What all spellings of a skill's name share: harnesses swap `_` and `-`, and add a plugin's name.
pub(crate) fn same_name(name: &str) -> String {
    name.rsplit(':').next().unwrap_or(name).to_ascii_lowercase().replace('_', "-")
}

/// A skill as it was last loaded.
struct Loaded {
    key: String,
    about: SkillBody,
    entry: EntryId,
    body: Body,
}

/// The skills that had been loaded by each boundary so far. One that is evicted and not read again
/// stays evicted at the later boundaries of its branch.
#[derive(Default)]
pub(super) struct Ledger(Vec<BTreeMap<String, Rc<Loaded>>>);

impl Ledger {
    /// Must be called for each boundary in turn.
    pub fn audit(&mut self, scope: &Scope<'_>) -> Vec<Skill> {
        let previous = scope.history.previous(scope.position);
        let mut skills =
            previous.and_then(|previous| self.0.get(previous)).cloned().unwrap_or_default();
        let in_before = bodies_before(scope);
        for (key, &(entry, about)) in &in_before {
            // A copy may be cut, and says no more than the load that it repeats.
            let stored = &scope.session.entries[entry];
            if stored.origin == Origin::Original && stored.bytes() > 0 || !skills.contains_key(key)
            {
                let body = Body::new(&scope.session.entries.text(entry));
                skills.insert(
                    key.clone(),
                    Rc::new(Loaded { key: key.clone(), about: about.clone(), entry, body }),
                );
            }
        }
        let mut audited = Vec::new();
        for (key, loaded) in &skills {
            let state = state(scope, loaded);
            // A prune concerns only the skills that it takes.
            if scope.boundary.kind != Kind::Prune
                || in_before.contains_key(key) && state != State::Kept
            {
                audited.push(audit(scope, loaded, state));
            }
        }
        self.0.push(skills);
        audited
    }
}

/// The fullest body of each skill in the window before, and the latest of equals.
fn bodies_before<'a>(scope: &Scope<'a>) -> BTreeMap<String, (EntryId, &'a SkillBody)> {
    let (entries, mut bodies) = (&scope.session.entries, BTreeMap::new());
    for id in scope.boundary.before.iter().flat_map(|window| window.iter()) {
        if let Role::SkillBody(about) = &entries[id].role {
            let held = bodies.entry(same_name(&about.name)).or_insert((id, &**about));
            // Some stores record a load without its text.
            if entries[id].cut <= entries[held.0].cut && entries[id].bytes() > 0 {
                *held = (id, about);
            }
        }
    }
    bodies.retain(|_, (_, about)| !is_being_written(scope, about));
    bodies
}

/// A `SKILL.md` that the agent reads and edits is its work, not its instructions.
fn is_being_written(scope: &Scope<'_>, about: &SkillBody) -> bool {
    let paths = &scope.index.paths;
    let Some(file) = about.path.as_deref().filter(|_| about.loader == Loader::File) else {
        return false;
    };
    let window = scope.boundary.before.iter().flat_map(|window| window.iter());
    let edits = window
        .filter_map(|id| scope.session.entries[id].call())
        .filter(|call| call.action == Action::Edit);
    edits
        .flat_map(|call| &call.paths)
        .any(|path| path.ends_with("SKILL.md") && paths.whole(path) == paths.whole(file))
}

/// Whether the entry carries the skill's body.
fn carries(scope: &Scope<'_>, id: EntryId, key: &str) -> bool {
    matches!(&scope.session.entries[id].role, Role::SkillBody(about) if same_name(&about.name) == key)
}

/// Whether an entry of after is a load by the first prompt, rather than something that survived.
fn is_reload(scope: &Scope<'_>, id: EntryId) -> bool {
    let entry = &scope.session.entries[id];
    matches!(entry.role, Role::SkillBody(_))
        && entry.origin == Origin::Original
        && !scope.before.has_entry(id)
}

fn state(scope: &Scope<'_>, loaded: &Loaded) -> State {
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

fn audit(scope: &Scope<'_>, loaded: &Loaded, state: State) -> Skill {
    let configured = scope.settings.skills.iter().find(|(name, _)| same_name(name) == loaded.key);
    let configured = configured.map(|(_, needles)| needles);
    let followed = outcome::of(scope, loaded, state, configured);
    let knowable =
        state != State::Unknown && (scope.boundary.kind != Kind::Opaque || state == State::Kept);
    Skill {
        name: loaded.about.name.clone(),
        path: loaded.about.path.as_deref().map(|path| scope.index.mask(path)),
        state,
        outcome: followed.outcome,
        needles: knowable.then(|| surviving_needles(scope, loaded, configured)),
        loaded_at: scope.index.locate(loaded.entry),
        reloaded_at: followed.reload.map(|id| scope.index.locate(id)),
        redundant_tokens: followed.redundant_tokens,
        uses: followed.uses,
    }
}

fn surviving_needles(
    scope: &Scope<'_>,
    loaded: &Loaded,
    configured: Option<&SkillNeedles>,
) -> Ratio {
    let needles: Vec<_> = match configured {
        Some(SkillNeedles { required, forbidden }) => required.iter().chain(forbidden).collect(),
        None => loaded.body.needles.iter().collect(),
    };
    let (phrases, mut found) = (Phrases::new(&needles), vec![false; needles.len()]);
    for &(id, _) in scope.after.entries.iter().filter(|&&(id, _)| !is_reload(scope, id)) {
        phrases.find(&scope.session.entries.text(id)).for_each(|(needle, _)| found[needle] = true);
    }
    Ratio::new(found.iter().filter(|&&found| found).count(), needles.len())
}
