//! What followed a boundary, in the order of time.

use serde::Serialize;

use super::list::List;
use crate::output::overview;
use crate::report::{Boundary, FailedOn, Followed, Location};

#[derive(Serialize)]
pub(super) struct Event<'a> {
    kind: Kind,
    sentence: String,
    text: Option<&'a str>,
    error: Option<&'a str>,
    location: &'a Location,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Lead,
    Failed,
    Message,
    Returned,
}

/// The first `limit` of each kind, so that a long conversation crowds out no lead.
pub(super) fn events(boundary: &Boundary, limit: usize) -> List<Event<'_>> {
    let mut shown: Vec<_> = boundary.events().into_iter().map(|own| event(own, boundary)).collect();
    let (all, mut met) = (shown.len(), [0; 4]);
    shown.retain(|event| {
        met[event.kind as usize] += 1;
        met[event.kind as usize] <= limit
    });
    // One call may be several leads, and its error is given once.
    let mut told = None;
    for event in shown.iter_mut().filter(|event| event.error.is_some()) {
        if told.replace(event.location) == Some(event.location) {
            event.error = None;
        }
    }
    List { more: all - shown.len(), shown }
}

fn event<'a>(event: Followed<'a>, boundary: &Boundary) -> Event<'a> {
    let (kind, sentence, text) = match event {
        Followed::Lead(lead) => (Kind::Lead, overview::lead(lead, boundary), lead.text.as_ref()),
        Followed::Failed(call) => {
            let on = if call.on == FailedOn::DamagedId { "damaged id" } else { "dropped file" };
            (Kind::Failed, format!("{} failed on the {on}", call.tool), Some(&call.text))
        }
        Followed::Message(own) => (Kind::Message, "the user".into(), Some(&own.text)),
        Followed::Returned(own) => (Kind::Returned, "back in use".into(), Some(&own.text)),
    };
    let (error, location) = (event.error(), event.location());
    Event { kind, sentence, text: text.map(String::as_str), error, location }
}
