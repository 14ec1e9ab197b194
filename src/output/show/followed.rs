//! What followed a boundary, in the order of time.

use std::io::{self, Write};

use super::Page;
use crate::inert;
use crate::output::style::{BAD, FAINT, HEADING, hanging, heading, paint, paragraph};
use crate::output::view::followed::{self, Event, Kind};

pub(super) fn write(out: &mut dyn Write, page: &Page<'_>) -> io::Result<()> {
    let (events, remark) = followed::events(page.boundary, page.view);
    if !events.is_empty() {
        heading(out, "What followed")?;
    }
    let places: Vec<_> = events.iter().map(|event| page.places.of(event.location)).collect();
    let width = places.iter().map(|place| place.chars().count()).max().unwrap_or(0);
    for (event, place) in events.iter().zip(places) {
        let label = format!("  {}  ", paint(FAINT, format_args!("{place:width$}")));
        hanging(out, &label, &sentence(event, page))?;
        if let Some(error) = event.error {
            hanging(out, &format!("  {:width$}  → ", ""), &inert::line(error))?;
        }
    }
    remark.map_or(Ok(()), |remark| paragraph(out, 2, &paint(FAINT, remark)))
}

fn sentence(event: &Event<'_>, page: &Page<'_>) -> String {
    let what = inert::line(&event.sentence);
    let about = event.text.map(|text| format!(": {}", page.path(text))).unwrap_or_default();
    match event.kind {
        Kind::Lead => paint(HEADING, what) + &about,
        Kind::Failed => paint(BAD, what) + &about,
        Kind::Returned => what + &about,
        Kind::Message => format!("{what}: “{}”", inert::line(event.text.unwrap_or_default())),
    }
}
