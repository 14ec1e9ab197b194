//! Counts once a session that was saved several times, or as both a store and an output stream.

use std::collections::{HashMap, HashSet};

use super::session::AuditedSession;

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

/// Drops each snapshot that is left with no boundary of its own, unless it is the session's only one.
pub(super) fn remove_spent(sessions: &mut Vec<AuditedSession>) {
    let name = |session: &AuditedSession| (session.about.harness, session.about.id.clone());
    let with_boundaries = sessions.iter().filter(|session| !session.boundaries.is_empty());
    let mut counted: HashSet<_> = with_boundaries.map(name).collect();
    sessions.retain(|session| !session.boundaries.is_empty() || counted.insert(name(session)));
}
