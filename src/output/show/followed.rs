//! What followed a boundary, in the order of time.

use std::io::{self, Write};

use super::Page;
use crate::inert;
use crate::output::overview;
use crate::output::style::{BAD, FAINT, HEADING, hanging, heading, paint, paragraph};
use crate::output::words::count;
use crate::report::{FailedOn, Followed};

/// How many of each are shown, with what they are called.
const MESSAGES: (usize, &str) = (3, "user message");
const FAILURES: (usize, &str) = (5, "failed call");
const RETURNS: (usize, &str) = (3, "returned identifier");
const LEADS: (usize, &str) = (10, "lead");

pub(super) fn write(out: &mut dyn Write, page: &Page<'_>) -> io::Result<()> {
    let mut met = [LEADS, FAILURES, MESSAGES, RETURNS].map(|kind| (kind, 0));
    let mut events = page.boundary.events();
    events.retain(|event| {
        let ((usual, _), so_far) = &mut met[match event {
            Followed::Lead(_) => 0,
            Followed::Failed(_) => 1,
            Followed::Message(_) => 2,
            Followed::Returned(_) => 3,
        }];
        *so_far += 1;
        *so_far <= page.view.limit(*usual)
    });
    if events.is_empty() {
        return Ok(());
    }
    heading(out, "What followed")?;
    let places: Vec<_> = events.iter().map(|event| page.places.of(event.location())).collect();
    let width = places.iter().map(|place| place.chars().count()).max().unwrap_or(0);
    let mut last_error = None;
    for (event, place) in events.into_iter().zip(places) {
        let label = format!("  {}  ", paint(FAINT, format_args!("{place:width$}")));
        hanging(out, &label, &sentence(event, page))?;
        // One call may be several leads.
        let error = event.error().map(|error| (error, event.location()));
        if let Some((error, _)) = error.filter(|&own| last_error.replace(own) != Some(own)) {
            hanging(out, &format!("  {:width$}  → ", ""), &inert::line(error))?;
        }
    }
    let cut = met.into_iter().filter(|&((usual, _), all)| all > page.view.limit(usual));
    let cut: Vec<_> =
        cut.map(|((usual, name), all)| format!("{usual} of {}", count(all, name))).collect();
    if !cut.is_empty() {
        let remark = format!("Shown are the first {}; --all lists the rest.", cut.join(" and "));
        paragraph(out, 2, &paint(FAINT, remark))?;
    }
    Ok(())
}

fn sentence(event: Followed<'_>, page: &Page<'_>) -> String {
    match event {
        Followed::Lead(lead) => {
            let about = lead.text.as_ref().map(|text| {
                let tool = lead.tool.as_ref().filter(|_| lead.error.is_some());
                let tool = tool.map(|tool| format!(" ({})", inert::line(tool))).unwrap_or_default();
                format!("{tool}: {}", page.path(text))
            });
            let what = paint(HEADING, overview::lead(lead, page.boundary));
            what + &about.unwrap_or_default()
        }
        Followed::Failed(call) => {
            let what =
                if call.on == FailedOn::DamagedId { "the damaged id" } else { "the dropped file" };
            let (tool, failed) = (inert::line(&call.tool), paint(BAD, "failed"));
            format!("{tool} {failed} on {what} {}", page.path(&call.text))
        }
        Followed::Returned(id) => format!("back in use: {}", page.path(&id.text)),
        Followed::Message(own) => format!("the user: “{}”", inert::line(&own.text)),
    }
}
