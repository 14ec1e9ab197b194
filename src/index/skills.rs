//! The skills that had been loaded by each boundary.

use std::collections::BTreeMap;
use std::sync::Arc;

use compaudit_parsers::{Action, Change, EntryId, Loader, Origin, Role, SkillBody, Window};
use rustc_hash::FxHashSet;

use super::{Index, SkillId};
use crate::skill_name::skill_key;

/// A skill as it was last loaded before a boundary.
#[derive(Clone)]
pub(crate) struct LoadedSkill {
    pub id: SkillId,
    pub about: SkillBody,
    /// The entry that carried its body.
    pub entry: EntryId,
    /// Whether the window before has a body of it. If not, an earlier boundary evicted it.
    pub in_window: bool,
}

impl Index<'_> {
    /// The skills that were loaded on the branch up to that boundary, in the order of their names.
    pub fn skills(&self, position: usize) -> &[LoadedSkill] {
        &self.skills.get_or_init(|| of_each_boundary(self))[position]
    }

    /// Whether a window has the body of a skill, or an edit of one.
    pub fn has_skills(&self, window: &Window) -> bool {
        window.iter().any(|id| self.skill_of(id).is_some())
            || !edited_skills(self, window).is_empty()
    }
}

fn of_each_boundary(index: &Index<'_>) -> Vec<Arc<[LoadedSkill]>> {
    let (session, mut all) = (index.session, Vec::<Arc<[LoadedSkill]>>::new());
    if !session.entries.iter().any(|(_, entry)| matches!(entry.role, Role::SkillBody(_))) {
        return vec![Arc::default(); session.boundaries.len()];
    }
    for (position, boundary) in session.boundaries.iter().enumerate() {
        let previous = index.branches.previous(position);
        let is_about_skills =
            |change: &Change| index.has_skills(&change.dropped) || index.has_skills(&change.added);
        if let Some(previous) = previous
            && !is_about_skills(&session.boundaries[previous].change)
            && !is_about_skills(&boundary.run_up)
        {
            all.push(Arc::clone(&all[previous]));
            continue;
        }
        let earlier = previous.into_iter().flat_map(|own| all[own].iter());
        let mut skills: BTreeMap<_, _> = earlier
            .map(|skill| (skill.id, LoadedSkill { in_window: false, ..skill.clone() }))
            .collect();
        for (id, (entry, about)) in boundary.before.iter().flat_map(|own| bodies_in(index, own)) {
            // A copy may be cut, so the load that it repeats is the better source of the body.
            let stored = &index.session.entries[entry];
            let is_load = stored.origin == Origin::Original && stored.bytes() > 0;
            match skills.get_mut(&id).filter(|_| !is_load) {
                Some(skill) => skill.in_window = true,
                None => {
                    skills.insert(
                        id,
                        LoadedSkill { id, about: about.clone(), entry, in_window: true },
                    );
                }
            }
        }
        let mut skills: Vec<_> = skills.into_values().collect();
        skills.sort_by_cached_key(|skill| skill_key(&skill.about.name));
        all.push(skills.into());
    }
    all
}

/// Each skill's body in a window: a whole one before a cut one, and then the latest.
fn bodies_in<'a>(
    index: &Index<'a>,
    window: &Window,
) -> BTreeMap<SkillId, (EntryId, &'a SkillBody)> {
    let (entries, mut bodies) = (&index.session.entries, BTreeMap::new());
    for id in window.iter() {
        if let (Role::SkillBody(about), Some(skill)) = (&entries[id].role, index.skill_of(id)) {
            let held = bodies.entry(skill).or_insert((id, &**about));
            // Some stores record a load without its text.
            if entries[id].cut <= entries[held.0].cut && entries[id].bytes() > 0 {
                *held = (id, about);
            }
        }
    }
    // A `SKILL.md` that the agent reads and edits is its work, not its instructions.
    let edited = edited_skills(index, window);
    bodies.retain(|_, (_, about)| {
        let file = about.path.as_deref().filter(|_| about.loader == Loader::File);
        file.is_none_or(|file| !edited.contains(&*index.paths.key(file)))
    });
    bodies
}

fn edited_skills(index: &Index<'_>, window: &Window) -> FxHashSet<String> {
    let calls = window.iter().filter_map(|id| index.session.entries[id].call());
    let edited = calls.filter(|call| call.action == Action::Edit).flat_map(|call| &call.paths);
    edited
        .filter(|path| path.ends_with("SKILL.md"))
        .map(|path| index.paths.key(path).into_owned())
        .collect()
}
