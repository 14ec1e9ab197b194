//! Which requests count, and towards which group.
//!
//! A session is always replayed from its start, since the size of a request depends on all before
//! it. But a copy of a request is on no bill, and neither is one outside the selected time.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::history::{Event, History};
use crate::Selection;
use crate::report::{Circumstances, Names, Property, Session};

/// How the bill is split.
pub(crate) struct Grouping<'a> {
    pub by: Property,
    /// The paths that were searched.
    pub paths: &'a [String],
}

/// Takes out the streams whose store is there too, and the sessions that record no token counts.
/// Returns how many of the latter there were.
pub(super) fn remove_uncounted(histories: &mut Vec<History>) -> usize {
    let name = |history: &History| (history.harness, history.about.id.clone());
    let stored: BTreeSet<_> = histories.iter().filter(|own| !own.is_stream).map(name).collect();
    histories.retain(|history| !history.is_stream || !stored.contains(&name(history)));
    let uncounted = histories.extract_if(.., |history| history.requests().next().is_none());
    uncounted.map(|history| name(&history)).collect::<BTreeSet<_>>().len()
}

/// Gives each event that counts its group, and drops the sessions in which none does. Returns the
/// groups' names in order; without a grouping there is one group.
pub(super) fn assign(
    histories: &mut Vec<History>,
    selection: &Selection,
    grouping: Option<&Grouping<'_>>,
) -> Vec<Option<String>> {
    // The longest of a session's snapshots comes first, and so has all that the others do.
    histories.sort_by_cached_key(|History { about, events, .. }| {
        (Reverse(events.len()), about.source.clone(), about.id.clone())
    });
    let sessions = histories.iter().map(|history| &history.about);
    let namer =
        grouping.map(|grouping| (grouping.by, Names::new(grouping.by, sessions, grouping.paths)));

    let mut met = FxHashSet::default();
    let mut numbers = BTreeMap::new();
    for History { about, events, .. } in histories.iter_mut() {
        for event in events.iter_mut() {
            if met.contains(&event.key) || !selection.covers(event.time) {
                continue;
            }
            let key = namer.as_ref().map(|(by, names)| {
                names.sort_key(names.of_session(about).or_else(|| value(*by, about, event)))
            });
            let next = numbers.len();
            event.group = Some(*numbers.entry(key).or_insert(next));
        }
        met.extend(events.iter().map(|event| event.key));
    }
    histories.retain(|history| history.events.iter().any(|event| event.group.is_some()));

    // So far the groups are numbered as they were met.
    let mut places = vec![0; numbers.len()];
    numbers.values().enumerate().for_each(|(place, &number)| places[number] = place);
    for event in histories.iter_mut().flat_map(|history| &mut history.events) {
        event.group = event.group.map(|number| places[number]);
    }
    numbers.into_keys().map(|key| key.and_then(|(.., name)| name)).collect()
}

fn value(by: Property, session: &Session, event: &Event) -> Option<String> {
    by.value(&Circumstances {
        harness: session.harness,
        version: session.version.as_deref(),
        model: event.model.as_deref(),
        trigger: "",
        generation: None,
        time: event.time,
    })
}
