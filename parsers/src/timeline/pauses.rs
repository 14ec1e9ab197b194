//! How long each compaction held the work up, where only the records' times tell.

use std::time::Duration;

use crate::model::{Kind, Role, Session, Stamp, Trigger};

/// No summariser is quicker, so such times are those of a copy. After a longer gap the machine was
/// asleep, or the session was resumed.
const PLAUSIBLE: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(20 * 60)];

/// Times each automatic compaction that has no pause yet, from the prompt or result that was waiting
/// for a reply. It is for a harness that stamps every record at the moment when it is written.
pub(crate) fn note_pauses(session: &mut Session) {
    let entries = &session.entries;
    for boundary in &mut session.boundaries {
        let is_automatic = boundary.trigger == Trigger::Auto && boundary.kind != Kind::Prune;
        if !is_automatic || boundary.pause.is_some() {
            continue;
        }
        let newest_first = boundary.before.iter().flat_map(|window| window.iter().rev());
        let mut turns = newest_first.map(|id| &entries[id]).filter(|entry| {
            !matches!(entry.role, Role::Boilerplate | Role::Injected | Role::File(_))
        });
        let waiting = turns.next().filter(|entry| {
            matches!(entry.role, Role::User | Role::ToolOutput { .. } | Role::SkillBody(_))
        });
        boundary.pause = waiting.and_then(|entry| pause_between(entry.stamp, boundary.stamp));
    }
}

/// The time from one record to another, if a compaction could have taken that long.
pub(crate) fn pause_between(start: Stamp, end: Stamp) -> Option<Duration> {
    let pause = Duration::try_from(end.time()?.duration_since(start.time()?)).ok()?;
    let [shortest, longest] = PLAUSIBLE;
    (shortest..=longest).contains(&pause).then_some(pause)
}
