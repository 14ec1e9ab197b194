//! Counts once a session that was saved several times, or as both a store and an output stream.

use std::collections::{HashMap, HashSet};

use crate::report::Session;

/// Gives a stream's boundaries the keys that the same ones have in the session's store. A stream
/// may lack the ids and times of which keys are made, but its summaries are the same.
pub(super) fn match_streams(sessions: &mut [Session]) {
    let (streams, stores): (Vec<_>, Vec<_>) =
        sessions.iter_mut().partition(|session| session.snapshot.streamed);
    if streams.is_empty() {
        return;
    }
    let mut keys = HashMap::new();
    for store in &stores {
        for lineage in store.boundaries.iter().map(|boundary| &boundary.lineage) {
            keys.extend(
                lineage.wording.map(|own| ((store.harness, &*store.id, own), &lineage.key)),
            );
        }
    }
    for stream in streams {
        for lineage in stream.boundaries.iter_mut().map(|boundary| &mut boundary.lineage) {
            let stored =
                lineage.wording.and_then(|own| keys.get(&(stream.harness, &*stream.id, own)));
            if let Some(&key) = stored {
                lineage.key.clone_from(key);
            }
        }
    }
}

/// Drops each snapshot that is left with no boundary of its own, unless it is the session's only one.
pub(super) fn remove_spent(sessions: &mut Vec<Session>) {
    let name = |session: &Session| (session.harness, session.id.clone());
    let with_boundaries = sessions.iter().filter(|session| !session.boundaries.is_empty());
    let mut counted: HashSet<_> = with_boundaries.map(name).collect();
    sessions.retain(|session| !session.boundaries.is_empty() || counted.insert(name(session)));
}
