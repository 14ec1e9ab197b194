//! `threshold` in a terminal: a row for each size, what a compaction loses, and the advice.

use std::io::{self, Write};

use super::style::{FAINT, HEADING, hanging, heading, paint, paragraph};
use super::table::write_sheet;
use super::view::outlook::Outlook;
use crate::report::Property;
use crate::threshold::Forecast;

pub(crate) fn write(
    out: &mut dyn Write,
    forecast: &Forecast,
    by: Option<Property>,
) -> io::Result<()> {
    let outlook = Outlook::new(forecast, by);
    let Some(sizes) = &outlook.sizes else {
        return paragraph(out, 0, &format!("{}.", outlook.headline));
    };
    paragraph(out, 0, &paint(HEADING, &outlook.headline))?;
    writeln!(out)?;
    write_sheet(out, sizes, 0)?;
    writeln!(out)?;
    outlook.notes.iter().try_for_each(|note| paragraph(out, 0, &paint(FAINT, note)))?;
    if let Some((title, sheet)) = &outlook.groups {
        heading(out, title)?;
        write_sheet(out, sheet, 0)?;
    }
    for (title, sentences) in &outlook.parts {
        heading(out, title)?;
        sentences.iter().try_for_each(|sentence| hanging(out, "  - ", sentence))?;
    }
    writeln!(out)?;
    paragraph(out, 0, outlook.caveat)?;
    writeln!(out)?;
    paragraph(out, 0, &paint(HEADING, &outlook.advice))
}
