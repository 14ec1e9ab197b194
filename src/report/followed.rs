//! What followed a boundary, as one list in the order of time.

use std::collections::BTreeSet;

use super::{Boundary, FailedCall, Lead, Location, Quote};

/// One thing that followed a boundary.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Followed<'a> {
    Lead(&'a Lead),
    /// A failed call that is not itself a lead.
    Failed(&'a FailedCall),
    /// A dropped identifier came back into use.
    Returned(&'a Quote),
    Message(&'a Quote),
}

impl<'a> Followed<'a> {
    pub fn location(self) -> &'a Location {
        match self {
            Self::Lead(lead) => &lead.location,
            Self::Failed(call) => &call.location,
            Self::Returned(quote) | Self::Message(quote) => &quote.location,
        }
    }

    /// The start of the call's error, if it failed.
    pub fn error(self) -> Option<&'a str> {
        match self {
            Self::Lead(lead) => lead.error.as_deref(),
            Self::Failed(call) => call.error.as_deref(),
            Self::Returned(_) | Self::Message(_) => None,
        }
    }

    fn order(self) -> usize {
        match self {
            Self::Lead(lead) => lead.order,
            Self::Failed(call) => call.order,
            Self::Returned(quote) | Self::Message(quote) => quote.order,
        }
    }
}

impl Boundary {
    /// Its leads and its aftermath.
    pub(crate) fn events(&self) -> Vec<Followed<'_>> {
        let aftermath = &self.aftermath;
        let told: BTreeSet<_> = self.leads.iter().map(|lead| (lead.order, &lead.text)).collect();
        let is_told = |order, text: &String| told.contains(&(order, &Some(text.clone())));
        let failed = aftermath.failed_calls.iter().filter(|own| !is_told(own.order, &own.text));
        let messages = aftermath.next_messages.iter().chain(&aftermath.later_messages);
        let mut events: Vec<_> = (self.leads.iter().map(Followed::Lead))
            .chain(failed.map(Followed::Failed))
            .chain(aftermath.returned.iter().map(Followed::Returned))
            .chain(messages.map(Followed::Message))
            .collect();
        events.sort_by_key(|event| event.order());
        events
    }
}
