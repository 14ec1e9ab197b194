//! The loads and uses of skills after a boundary.

use compaudit_parsers::{Action, EntryId, Origin, ToolCall};
use rustc_hash::FxHashMap;

use super::Candidate;
use super::body::{programs, tool_names};
use crate::audit::Scope;
use crate::index::SkillId;
use crate::report::State;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Act {
    Load,
    FailedLoad,
    Use,
    /// A call that another skill explains as well.
    SharedUse,
}

/// What was done about a skill on one branch, in order.
pub(super) type Acts = Vec<(EntryId, Act)>;

/// For each skill, its acts on each branch that has any.
pub(super) fn of_each(scope: &Scope<'_>, skills: &[Candidate<'_>]) -> Vec<Vec<Acts>> {
    let (lookup, mut all) = (Lookup::new(scope, skills), vec![Vec::new(); skills.len()]);
    for (branch, window) in scope.boundary.followed.iter().enumerate() {
        let mut acts = FxHashMap::<usize, Acts>::default();
        let mut note = |id, wanted: fn(State) -> bool| {
            for (slot, act) in lookup.acts(id).into_iter().filter(|own| wanted(skills[own.0].state))
            {
                acts.entry(slot).or_default().push((id, act));
            }
        };
        window.iter().for_each(|id| note(id, |_| true));
        // A skill that is kept may be taken by a prune, which then answers for what follows.
        for &id in scope.sequel.past_prunes.iter().filter(|_| branch == 0) {
            note(id, |state| state == State::Evicted);
        }
        acts.into_iter().for_each(|(slot, acts)| all[slot].push(acts));
    }
    all
}

/// The skills' places in their list, by what a call can have in common with them.
struct Lookup<'a> {
    scope: &'a Scope<'a>,
    skills: &'a [Candidate<'a>],
    by_id: FxHashMap<SkillId, usize>,
    by_program: FxHashMap<&'a str, Vec<usize>>,
    by_tool: FxHashMap<&'a str, Vec<usize>>,
}

impl<'a> Lookup<'a> {
    fn new(scope: &'a Scope<'a>, skills: &'a [Candidate<'a>]) -> Self {
        let by_id = skills.iter().enumerate().map(|(slot, own)| (own.loaded.id, slot)).collect();
        let (by_program, by_tool) = Default::default();
        let mut lookup = Self { scope, skills, by_id, by_program, by_tool };
        for (slot, Candidate { body, .. }) in skills.iter().enumerate() {
            for program in body.programs.keys() {
                lookup.by_program.entry(program).or_default().push(slot);
            }
            body.tools.iter().for_each(|tool| lookup.by_tool.entry(tool).or_default().push(slot));
        }
        lookup
    }

    /// What the entry does about each skill that it concerns.
    fn acts(&self, id: EntryId) -> Vec<(usize, Act)> {
        let Scope { session, index, sequel, .. } = self.scope;
        if session.entries[id].origin != Origin::Original {
            return Vec::new();
        }
        let load = if sequel.failed(session, id) { Act::FailedLoad } else { Act::Load };
        let loaded = index.skills_asked_for(id).into_iter().chain(index.skill_of(id));
        let mut acts: Vec<_> =
            loaded.filter_map(|own| Some((*self.by_id.get(&own)?, load))).collect();
        for slots in session.entries[id].call().into_iter().flat_map(|call| self.fits(id, call)) {
            let act = if slots.len() == 1 { Act::Use } else { Act::SharedUse };
            acts.extend(slots.into_iter().map(|slot| (slot, act)));
        }
        acts.sort_unstable();
        acts.dedup_by_key(|&mut (slot, _)| slot);
        acts
    }

    /// For the call's tool, or for each program that it runs, the skills that fit it best.
    fn fits(&self, id: EntryId, call: &ToolCall) -> Vec<Vec<usize>> {
        match &call.action {
            Action::Shell { command } if !self.by_program.is_empty() => {
                let text = self.scope.index.text(id);
                let run = programs(text.get(command.clone()).unwrap_or_default());
                run.map(|(program, arguments)| self.showing(&program, &arguments)).collect()
            }
            Action::Other => {
                let named = tool_names(&call.tool).find_map(|name| self.by_tool.get(name));
                Vec::from_iter(named.cloned())
            }
            _ => Vec::new(),
        }
    }

    /// The skills that show the program with the most of these arguments.
    fn showing(&self, program: &str, arguments: &[String]) -> Vec<usize> {
        let shared = |slot: usize| {
            let shown = &self.skills[slot].body.programs[program];
            arguments.iter().filter(|&argument| shown.contains(argument)).count()
        };
        let slots = self.by_program.get(program).into_iter().flatten().copied();
        let most = slots.clone().map(shared).max();
        slots.filter(|&slot| Some(shared(slot)) == most).collect()
    }
}
