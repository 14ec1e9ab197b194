//! Groups a log's steps into conversations, and names them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::atoms::Kind;
use super::shape::Speaker;
use super::thread::{Place, Threads};
use crate::read::text::digest;

pub(super) struct Conversation {
    pub id: String,
    /// Its steps in order. There is at least one.
    pub steps: Vec<usize>,
    /// Whether it is one turn within another conversation, as a sub-agent or a request for a title is.
    pub is_errand: bool,
}

pub(super) fn of(threads: &Threads) -> Vec<Conversation> {
    let groups = groups(threads);
    // A sub-agent and a request for a title share the session's id, which goes to the first real exchange.
    let mut owners = FxHashMap::default();
    for is_lone in [false, true] {
        for steps in groups.iter().filter(|steps| (steps.len() == 1) == is_lone) {
            if let Some(session) = &threads.steps[steps[0]].about.session {
                owners.entry(session).or_insert(steps[0]);
            }
        }
    }
    let mut taken = FxHashMap::<String, usize>::default();
    let mut latest_step = 0;
    let name = |steps: Vec<usize>| {
        let mut id = match &threads.steps[steps[0]].about.session {
            Some(session) if owners.get(session) == Some(&steps[0]) => session.to_string(),
            Some(session) => format!("{}.{session}", &fingerprint(threads, steps[0])[..8]),
            None => fingerprint(threads, steps[0])[..16].to_owned(),
        };
        let count = taken.entry(id.clone()).or_default();
        *count += 1;
        if *count > 1 {
            id = format!("{id}-{count}");
        }
        let last = steps[steps.len() - 1];
        let is_errand = last < latest_step && is_one_turn(threads, &steps);
        latest_step = latest_step.max(last);
        Conversation { id, steps, is_errand }
    };
    groups.into_iter().map(name).collect()
}

/// Whether it has no boundary, and no prompt after its first reply.
fn is_one_turn(Threads { atoms, steps, .. }: &Threads, conversation: &[usize]) -> bool {
    conversation.iter().all(|&index| {
        let step = &steps[index];
        let view = steps.view(index).iter().map(|&id| &atoms[id]);
        let mut later = view.skip_while(|atom| !atom.is_written());
        !matches!(step.place, Place::Across(..))
            && step.block.is_none()
            && later.all(|atom| atom.kind != Kind::Text(Speaker::User))
    })
}

fn groups(threads: &Threads) -> Vec<Vec<usize>> {
    let steps = &threads.steps.all;
    // A summariser is no part of a conversation, unless something went on from it all the same.
    let mut needed = FxHashSet::default();
    let mut is_kept = vec![false; steps.len()];
    for (index, step) in steps.iter().enumerate().rev() {
        let repeats_summariser =
            matches!(step.place, Place::Again(other) if steps[other].adopter.is_some());
        is_kept[index] = needed.remove(&index) || step.adopter.is_none() && !repeats_summariser;
        if is_kept[index] {
            needed.extend(step.place.base());
        }
    }
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut group_of = vec![0; steps.len()];
    for (index, step) in steps.iter().enumerate().filter(|&(index, _)| is_kept[index]) {
        group_of[index] = step.place.base().map_or(groups.len(), |base| group_of[base]);
        match groups.get_mut(group_of[index]) {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
    }
    groups
}

/// A digest of a conversation's first call, which stays the same as its log grows or moves.
fn fingerprint(threads: &Threads, first: usize) -> String {
    let Threads { atoms, steps, .. } = threads;
    let about = &steps[first].about;
    let time = about.started.map(|time| time.as_millisecond().to_string()).unwrap_or_default();
    let texts: Vec<_> =
        steps.view(first).iter().chain(steps.answer(first)).map(|&id| atoms.text(id)).collect();
    digest(
        [&*time, about.reply_id.as_deref().unwrap_or_default()]
            .into_iter()
            .chain(texts.iter().map(|text| text.trim())),
    )
}
