//! The report as one HTML file that asks for nothing else and needs its script only to filter.
//!
//! [`page`] chooses what is shown and puts it into words; the templates lay it out. Every value
//! that a template prints passes through [`engine`]'s escaping. Behind that stands a content
//! security policy, which admits our one style sheet and one script by their digests.

mod boundary;
mod chart;
mod decay;
mod engine;
mod list;
mod overview;
mod page;
mod survival;

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::value::Serde;
use minijinja::{Value, context};
use sha2::{Digest, Sha256};

use super::scan::View;
use crate::report::Report;

/// Writes the page. It leaves out the parts that the report lacks, so audit with
/// [`Detail::Full`](crate::Detail::Full).
pub(crate) fn write(out: &mut dyn Write, report: &Report, view: View) -> io::Result<()> {
    let context = context! {
        page => Value::from(Serde(page::Page::new(report, view))),
        style => inline(include_str!("report.css")),
        script => inline(include_str!("filter.js")),
    };
    let html = engine::render(context).map_err(io::Error::other)?;
    writeln!(out, "{html}")
}

/// A style sheet or script of ours, with the digest by which the policy admits it.
fn inline(source: &str) -> Value {
    // A checkout may have CRLF, which a browser turns into LF before it takes the digest.
    let text = source.replace("\r\n", "\n");
    let sha256 = BASE64_STANDARD.encode(Sha256::digest(&text));
    context! { text => Value::from_safe_string(text), sha256 => sha256 }
}
