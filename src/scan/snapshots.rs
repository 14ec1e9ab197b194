//! Counts once a session that was saved several times, or as both a store and an output stream.

use std::collections::{HashMap, HashSet};

use super::session::AuditedSession;
use crate::report::FailedAttempt;

/// Gives a stream's boundaries the keys that the same ones have in the session's store. A stream
/// may lack the ids and times of which keys are made, but its summaries are the same.
pub(super) fn match_streams(sessions: &mut [AuditedSession]) {
    let (streams, stores): (Vec<_>, Vec<_>) =
        sessions.iter_mut().partition(|session| session.streamed);
    if streams.is_empty() {
        return;
    }
    let mut keys = HashMap::new();
    for AuditedSession { about, boundaries, .. } in stores.iter().map(|store| &**store) {
        for evidence in boundaries.iter().map(|boundary| &boundary.evidence) {
            if let Some(wording) = evidence.wording() {
                keys.insert((about.harness, &*about.id, wording), &evidence.lineage.key);
            }
        }
    }
    for AuditedSession { about, boundaries, .. } in streams {
        for evidence in boundaries.iter_mut().map(|boundary| &mut boundary.evidence) {
            let stored = evidence
                .wording()
                .and_then(|wording| keys.get(&(about.harness, &*about.id, wording)));
            if let Some(&key) = stored {
                evidence.lineage.key.clone_from(key);
            }
        }
    }
}

fn name(session: &AuditedSession) -> (&'static str, String) {
    (session.about.harness, session.about.id.clone())
}

/// Takes the failed attempts out of the sessions, oldest first. Of the snapshots of one session, the
/// one with the most stands for all. Another session's at the same instant is a fork's copy.
pub(super) fn take_attempts(sessions: &mut [AuditedSession]) -> Vec<FailedAttempt> {
    let mut fullest = HashMap::<_, Vec<_>>::new();
    for session in sessions.iter_mut().filter(|session| !session.failed_attempts.is_empty()) {
        let attempts = std::mem::take(&mut session.failed_attempts);
        let held = fullest.entry(name(session)).or_default();
        if attempts.len() > held.len() {
            *held = attempts;
        }
    }
    let mut attempts: Vec<_> = fullest.into_values().flatten().collect();
    attempts.sort_by_cached_key(|attempt| (attempt.time, attempt.location.clone()));
    attempts.dedup_by(|copy, first| {
        let is_same_moment = copy.time.is_some() && copy.time == first.time;
        is_same_moment && copy.harness == first.harness && copy.session != first.session
    });
    attempts
}

/// Drops each snapshot that is left with no boundary of its own, unless it is the session's only one.
pub(super) fn remove_spent(sessions: &mut Vec<AuditedSession>) {
    let with_boundaries = sessions.iter().filter(|session| !session.boundaries.is_empty());
    let mut counted: HashSet<_> = with_boundaries.map(name).collect();
    sessions.retain(|session| !session.boundaries.is_empty() || counted.insert(name(session)));
}
