//! What followed a boundary, in the words that the terminal and the page share.

use serde::Serialize;

use super::{View, sentences};
use crate::output::words::count;
use crate::report::{Boundary, FailedOn, Followed, Location};

/// Nothing in it is inert yet.
#[derive(Serialize)]
pub(crate) struct Event<'a> {
    pub kind: Kind,
    pub sentence: String,
    /// The path, id or message that the sentence leads up to.
    pub text: Option<&'a str>,
    pub error: Option<&'a str>,
    pub location: &'a Location,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    Lead,
    Failed,
    Message,
    Returned,
}

/// How many of each [`Kind`] are shown, and what they are called.
const LIMITS: [(usize, &str); 4] =
    [(10, "lead"), (5, "failed call"), (3, "user message"), (3, "returned identifier")];

/// The first few of each kind in the order of time, so that a long conversation crowds out no lead;
/// and a remark if there are more.
pub(crate) fn events(boundary: &Boundary, view: View) -> (Vec<Event<'_>>, Option<String>) {
    let (mut shown, mut met, mut last_failed) = (Vec::new(), [0; LIMITS.len()], None);
    for mut event in boundary.events().into_iter().map(|own| event(own, boundary)) {
        let kind = event.kind as usize;
        met[kind] += 1;
        if met[kind] <= view.limit(LIMITS[kind].0) {
            // One call may be several leads, and its error is given once.
            event.error.take_if(|_| last_failed.replace(event.location) == Some(event.location));
            shown.push(event);
        }
    }
    let cut = LIMITS.into_iter().zip(met).filter(|&((usual, _), all)| all > view.limit(usual));
    let cut: Vec<_> =
        cut.map(|((usual, name), all)| format!("{usual} of {}", count(all, name))).collect();
    let remark = format!("Shown are the first {}; --all lists the rest.", cut.join(" and "));
    (shown, (!cut.is_empty()).then_some(remark))
}

fn event<'a>(event: Followed<'a>, boundary: &Boundary) -> Event<'a> {
    let (kind, sentence, text) = match event {
        Followed::Lead(lead) => {
            let tool = lead.tool.as_ref().filter(|_| lead.error.is_some());
            let tool = tool.map(|tool| format!(" ({tool})")).unwrap_or_default();
            (Kind::Lead, sentences::lead(lead, boundary) + &tool, lead.text.as_ref())
        }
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
