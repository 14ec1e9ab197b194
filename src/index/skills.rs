//! The skills that had been loaded by each boundary.

use std::collections::BTreeMap;

use compaudit_parsers::{Action, EntryId, Loader, Origin, Role, SkillBody, Window};

use super::Index;
use crate::report::skill_key;

/// A skill as it was last loaded before a boundary.
#[derive(Clone)]
pub(crate) struct LoadedSkill {
    pub key: String,
    pub about: SkillBody,
    /// The entry that carried its body.
    pub entry: EntryId,
    /// Whether the window before has a body of it. If not, an earlier boundary evicted it.
    pub in_window: bool,
}

impl Index<'_> {
    /// The skills that were loaded on the branch up to that boundary, in the order of their keys.
    pub fn skills(&self, position: usize) -> &[LoadedSkill] {
        &self.skills.get_or_init(|| of_each_boundary(self))[position]
    }
}

fn of_each_boundary(index: &Index<'_>) -> Vec<Vec<LoadedSkill>> {
    let mut all = Vec::<Vec<LoadedSkill>>::new();
    for (position, boundary) in index.session.boundaries.iter().enumerate() {
        let earlier = index.branches.previous(position).into_iter().flat_map(|own| &all[own]);
        let mut skills: BTreeMap<_, _> = earlier
            .map(|skill| (skill.key.clone(), LoadedSkill { in_window: false, ..skill.clone() }))
            .collect();
        for (key, (entry, about)) in boundary.before.iter().flat_map(|own| bodies_in(index, own)) {
            // A copy may be cut, so the load that it repeats is the better source of the body.
            let stored = &index.session.entries[entry];
            let is_load = stored.origin == Origin::Original && stored.bytes() > 0;
            match skills.get_mut(&key).filter(|_| !is_load) {
                Some(skill) => skill.in_window = true,
                None => {
                    skills.insert(
                        key.clone(),
                        LoadedSkill { key, about: about.clone(), entry, in_window: true },
                    );
                }
            }
        }
        all.push(skills.into_values().collect());
    }
    all
}

/// Each skill's body in a window, by its key: a whole one before a cut one, and then the latest.
fn bodies_in<'a>(index: &Index<'a>, window: &Window) -> BTreeMap<String, (EntryId, &'a SkillBody)> {
    let (entries, mut bodies) = (&index.session.entries, BTreeMap::new());
    for id in window.iter() {
        if let Role::SkillBody(about) = &entries[id].role {
            let held = bodies.entry(skill_key(&about.name)).or_insert((id, &**about));
            // Some stores record a load without its text.
            if entries[id].cut <= entries[held.0].cut && entries[id].bytes() > 0 {
                *held = (id, about);
            }
        }
    }
    bodies.retain(|_, (_, about)| !is_being_written(index, window, about));
    bodies
}

/// A `SKILL.md` that the agent reads and edits is its work, not its instructions.
fn is_being_written(index: &Index<'_>, window: &Window, about: &SkillBody) -> bool {
    let paths = &index.paths;
    let Some(file) = about.path.as_deref().filter(|_| about.loader == Loader::File) else {
        return false;
    };
    let edits = window
        .iter()
        .filter_map(|id| index.session.entries[id].call())
        .filter(|call| call.action == Action::Edit);
    edits
        .flat_map(|call| &call.paths)
        .any(|path| path.ends_with("SKILL.md") && paths.whole(path) == paths.whole(file))
}
