//! The report as one HTML file that asks for nothing else and needs its script only to sort and
//! filter.
//!
//! [`page`] chooses what is shown and puts it into words; the templates lay it out. Every value
//! that a template prints passes through [`engine`]'s escaping. Behind that stands a content
//! security policy, which admits our one style sheet and one script by their digests.

mod boundary;
mod chart;
mod curve;
mod decay;
mod engine;
mod page;
mod row;
mod summary;
mod survival;
mod trend;

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::value::Serde;
use minijinja::{Value, context};
use sha2::{Digest, Sha256};

use super::view::outlook::Outlook;
use super::view::{Commands, Overview, View};
use super::words;
use crate::report::{Property, Report};
use crate::threshold::Forecast;

/// How many boundaries have a section of their own, besides those that are to be opened first.
pub(crate) const DETAILED: usize = 20;

/// How the page was asked for.
pub(crate) struct Request<'a> {
    pub view: View,
    /// The command line, unless it cannot be shown or run again.
    pub command: Option<String>,
    /// Those of its flags that leave something out, as they were typed.
    pub narrowing: Vec<String>,
    /// Whether all transcript text and paths are left out.
    pub counts_only: bool,
    pub commands: Commands<'a>,
}

/// Writes the page. It leaves out the parts that the report lacks.
pub(crate) fn write(out: &mut dyn Write, report: &Report, request: &Request<'_>) -> io::Result<()> {
    let overview = Overview::new(report, request.view, &request.commands);
    let context = context! {
        page => Value::from(Serde(page::Page::new(report, &overview, request))),
        style => inline(include_str!("report.css")),
        script => inline(include_str!("report.js")),
    };
    let html = engine::render("page.html", context).map_err(io::Error::other)?;
    writeln!(out, "{html}")
}

/// Writes the page of `threshold`, which has no script. `command` is the line that asked for it.
pub(crate) fn write_forecast(
    out: &mut dyn Write,
    forecast: &Forecast,
    by: Option<Property>,
    command: Option<String>,
) -> io::Result<()> {
    let context = context! {
        outlook => Value::from(Serde(Outlook::new(forecast, by))),
        plots => Value::from(Serde(curve::plots(&forecast.curve))),
        problems => Value::from(Serde(&forecast.problems)),
        made_by => command,
        versions => words::versions(&forecast.versions),
        style => inline(include_str!("report.css")),
    };
    let html = engine::render("threshold.html", context).map_err(io::Error::other)?;
    writeln!(out, "{html}")
}

/// A style sheet or script of ours, with the digest by which the policy admits it.
fn inline(source: &str) -> Value {
    // A checkout may have CRLF, which a browser turns into LF before it takes the digest.
    let text = source.replace("\r\n", "\n");
    let sha256 = BASE64_STANDARD.encode(Sha256::digest(&text));
    context! { text => Value::from_safe_string(text), sha256 => sha256 }
}
