//! Counts once a boundary that a fork, resume, migration or snapshot copied.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::mem::take;

use super::session::AuditedSession;
use super::snapshots;
use crate::audit::{Evidence, Form, Lineage};
use crate::report::{Lead, LeadKind, Location, Outcome, Skill};

/// A boundary's session and its index there.
type Position = (usize, usize);

/// Of each boundary and its copies, keeps the original; failing that the most faithful copy, and
/// of equals the first. Of one session's snapshots the longest is taken, for what followed.
pub(super) fn remove(sessions: &mut Vec<AuditedSession>) {
    snapshots::match_streams(sessions);
    let originals = originals(sessions);
    carry_generations(sessions, &originals);
    for (session, originals) in originals.iter().enumerate() {
        for (index, &(owner, place)) in originals.iter().enumerate() {
            if (owner, place) != (session, index) {
                let sequel = Sequel::take_from(&mut sessions[session].boundaries[index].evidence);
                sequel.add_to(&mut sessions[owner].boundaries[place].evidence);
            }
        }
    }
    for (number, (session, originals)) in sessions.iter_mut().zip(&originals).enumerate() {
        let mut is_original =
            originals.iter().enumerate().map(|(index, &original)| original == (number, index));
        session.boundaries.retain(|_| is_original.next() == Some(true));
    }
    snapshots::remove_spent(sessions);
}

/// For each boundary of each session, the one that stands for it.
fn originals(sessions: &[AuditedSession]) -> Vec<Vec<Position>> {
    // The best of all that share a key, and the best of those within each session id.
    let mut best = HashMap::new();
    let mut first_met = HashMap::new();
    for (number, session) in sessions.iter().enumerate() {
        let about = &session.about;
        let first = *first_met.entry((about.harness, &about.id)).or_insert(&about.source);
        for (index, boundary) in session.boundaries.iter().enumerate() {
            let Evidence { lineage, record, damage, .. } = &boundary.evidence;
            // A copy in which the summary was edited must not hide what the model was given.
            let standing = (session.streamed, damage.is_empty(), first, Reverse(session.length));
            let rank = (lineage.inherited, record.fidelity, standing, (number, index));
            for id in [None, Some(&about.id)] {
                let held = best.entry((about.harness, &lineage.key, id)).or_insert(rank);
                *held = rank.min(*held);
            }
        }
    }
    let of_session = |session: &AuditedSession| {
        let original = |lineage: &Lineage| {
            let id = (lineage.keyed_by_content && !lineage.inherited).then_some(&session.about.id);
            let (.., position) = best[&(session.about.harness, &lineage.key, id)];
            position
        };
        session.boundaries.iter().map(|boundary| original(&boundary.evidence.lineage)).collect()
    };
    sessions.iter().map(of_session).collect()
}

/// A fork may hold only its parent's last boundary, so only the parent knows its generation. Each
/// pass reaches one more fork of a fork.
fn carry_generations(sessions: &mut [AuditedSession], originals: &[Vec<Position>]) {
    let mut learned = true;
    while take(&mut learned) {
        for (session, originals) in originals.iter().enumerate() {
            for (index, &original) in originals.iter().enumerate() {
                let lineage = |(session, index): Position| {
                    &sessions[session].boundaries[index].evidence.lineage
                };
                let unknown = lineage((session, index));
                if unknown.generation.is_some() {
                    continue;
                }
                let from_previous = unknown.previous.and_then(|previous| {
                    let previous = lineage((session, previous));
                    Some(
                        previous.generation? + unknown.least_generation - previous.least_generation,
                    )
                });
                let generation = lineage(original).generation.or(from_previous);
                sessions[session].boundaries[index].evidence.lineage.generation = generation;
                learned |= generation.is_some();
            }
        }
    }
}

/// What followed a copy, which its original answers for too.
struct Sequel {
    leads: Vec<Lead>,
    blind_skills: Vec<Skill>,
    /// Each damaged spelling that a call passed, with the first such call.
    uses: Vec<(Form, String, Location)>,
    aliases: Vec<String>,
}

impl Sequel {
    fn take_from(copy: &mut Evidence) -> Self {
        let mut leads = take(&mut copy.leads);
        // The cost stays the original's, so a lead that rests on the copy's would not agree with it.
        leads.retain(|lead| lead.kind != LeadKind::CostlyReread);
        let mut blind_skills = take(&mut copy.skills);
        blind_skills.retain(|skill| skill.outcome == Outcome::Blind);
        let damage = take(&mut copy.damage).into_iter();
        let uses =
            damage.filter_map(|damage| Some((damage.form, damage.spelling, damage.used_at?)));
        Self { leads, blind_skills, uses: uses.collect(), aliases: take(&mut copy.lineage.aliases) }
    }

    fn add_to(self, original: &mut Evidence) {
        let known: HashSet<_> =
            original.leads.iter().map(|lead| (lead.kind, lead.text.clone())).collect();
        let new =
            self.leads.into_iter().filter(|lead| !known.contains(&(lead.kind, lead.text.clone())));
        original.leads.extend(new.map(|lead| Lead { order: usize::MAX, ..lead }));
        original.leads.sort_by_key(|lead| lead.kind);
        original.lineage.aliases.extend(self.aliases);
        for blind in self.blind_skills {
            if let Some(skill) = original.skills.iter_mut().find(|skill| skill.name == blind.name)
                && skill.outcome != Outcome::Blind
                && skill.state == blind.state
            {
                *skill = blind;
            }
        }
        for (form, spelling, call) in self.uses {
            let mut damage = original.damage.iter_mut();
            if let Some(same) =
                damage.find(|damage| damage.form == form && damage.spelling == spelling)
            {
                same.used_at.get_or_insert(call);
            }
        }
    }
}
