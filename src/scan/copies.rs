//! Counts once a boundary that a fork, resume, migration or snapshot copied.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::snapshots;
use crate::report::{Boundary, Finding, Lead, LeadKind, Outcome, Session};
use crate::{Settings, rules};

/// A boundary's session and its index there.
type Position = (usize, usize);

/// Of each boundary and its copies, keeps the original; failing that the most faithful copy, and
/// of equals the first. Of one session's snapshots the longest is taken, for what followed.
pub(super) fn remove(sessions: &mut Vec<Session>, settings: &Settings) {
    snapshots::match_streams(sessions);
    let originals = originals(sessions);
    carry_generations(sessions, &originals, settings);
    for (session, originals) in originals.iter().enumerate() {
        for (index, &original) in originals.iter().enumerate() {
            if original != (session, index) {
                let copy = sessions[session].boundaries[index].clone();
                let owner = &mut sessions[original.0];
                let owned_by = (owner.harness, owner.id.as_str());
                absorb(&mut owner.boundaries[original.1], copy, owned_by);
            }
        }
    }
    for (number, (session, originals)) in sessions.iter_mut().zip(&originals).enumerate() {
        let mut is_original =
            originals.iter().enumerate().map(|(index, &own)| own == (number, index));
        session.boundaries.retain(|_| is_original.next() == Some(true));
    }
    snapshots::remove_spent(sessions);
}

/// For each boundary of each session, the one that stands for it.
fn originals(sessions: &[Session]) -> Vec<Vec<Position>> {
    // The best of all that share a key, and the best of those within each session id.
    let (mut best, mut first_met) = (HashMap::new(), HashMap::new());
    for (number, session) in sessions.iter().enumerate() {
        let first = *first_met.entry((session.harness, &session.id)).or_insert(&session.source);
        let standing = (session.snapshot.streamed, first, Reverse(session.snapshot.length));
        for (index, boundary) in session.boundaries.iter().enumerate() {
            let lineage = &boundary.lineage;
            let rank = (lineage.inherited, boundary.fidelity, standing, (number, index));
            for id in [None, Some(&session.id)] {
                let held = best.entry((session.harness, &lineage.key, id)).or_insert(rank);
                *held = rank.min(*held);
            }
        }
    }
    let original = |session: &Session, Boundary { lineage, .. }: &Boundary| {
        let id = Some(&session.id).filter(|_| lineage.keyed_by_content && !lineage.inherited);
        best[&(session.harness, &lineage.key, id)].3
    };
    sessions.iter().map(|s| s.boundaries.iter().map(|b| original(s, b)).collect()).collect()
}

/// A fork may hold only its parent's last boundary, so only the parent knows its generation. Each
/// pass reaches one more fork of a fork.
fn carry_generations(sessions: &mut [Session], originals: &[Vec<Position>], settings: &Settings) {
    let mut learned = true;
    while std::mem::take(&mut learned) {
        for (number, originals) in originals.iter().enumerate() {
            for (index, &(owner, place)) in originals.iter().enumerate() {
                let boundaries = &sessions[number].boundaries;
                let own = &boundaries[index];
                let from_previous = own.lineage.previous.and_then(|previous| {
                    let previous = &boundaries[previous];
                    Some(
                        previous.generation? + own.lineage.least_generation
                            - previous.lineage.least_generation,
                    )
                });
                let generation = sessions[owner].boundaries[place].generation.or(from_previous);
                if let (None, Some(generation)) = (own.generation, generation) {
                    let Session { harness, id, boundaries, .. } = &mut sessions[number];
                    boundaries[index].generation = Some(generation);
                    rules::judge_lineage_again((harness, id), &mut boundaries[index], settings);
                    learned = true;
                }
            }
        }
    }
}

/// Adds what followed a copy to the original: its leads, the use of a damaged id, and the blind use
/// of a skill.
fn absorb(original: &mut Boundary, copy: Boundary, owner: (&str, &str)) {
    let known: HashSet<_> = original.leads.iter().map(|own| (own.kind, own.text.clone())).collect();
    // The cost stays the original's, so a lead that rests on the copy's would not agree with it.
    let new = copy.leads.into_iter().filter(|lead| {
        lead.kind != LeadKind::CostlyReread && !known.contains(&(lead.kind, lead.text.clone()))
    });
    original.leads.extend(new.map(|lead| Lead { order: usize::MAX, ..lead }));
    original.leads.sort_by_key(|lead| lead.kind);
    original.lineage.aliases.extend(copy.lineage.aliases);
    for skill in copy.skills.into_iter().filter(|skill| skill.outcome == Outcome::Blind) {
        match original.skills.iter_mut().find(|own| own.name == skill.name) {
            Some(own) if own.outcome != Outcome::Blind && own.state == skill.state => *own = skill,
            _ => {}
        }
    }
    let blind = |name: &Option<String>| {
        let mut blind = original.skills.iter().filter(|skill| skill.outcome == Outcome::Blind);
        blind.any(|skill| Some(&skill.name) == name.as_ref())
    };
    for mut finding in copy.findings.into_iter().filter(|finding| finding.used) {
        let same = |own: &&mut Finding| (own.rule, &own.text) == (finding.rule, &finding.text);
        match original.findings.iter_mut().find(same) {
            Some(own) if own.used => {}
            Some(own) => {
                (own.used, own.used_at) = (true, finding.used_at);
                if blind(&own.text) {
                    own.level = own.level.max(finding.level);
                }
            }
            None if blind(&finding.text) => {
                let spelling = finding.text.as_deref();
                finding.fingerprint =
                    rules::fingerprint(owner, &original.lineage.key, finding.rule, spelling);
                original.findings.push(finding);
            }
            None => {}
        }
    }
}
