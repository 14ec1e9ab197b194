//! `compaudit threshold`.

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::invocation::Invocation;
use super::options::{Options, among};
use super::sources::Sources;
use super::{Context, Status};
use crate::inert;
use crate::output::{self, html, json};
use crate::report::{Level, Property};
use crate::threshold::{self, Grouping, Question};

/// No context is smaller or larger. A number below is likely to lack its `k`.
const SIZES: std::ops::RangeInclusive<f64> = 1e3..=1e9;

/// Estimate what compacting at other sizes would have cost, and advise one
///
/// It replays each session's recorded token counts as if the context had been compacted at each
/// size, and sets the change in the bill beside the compactions that buy it. The replay assumes the
/// same work, which a compaction can change. No setting is changed.
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  compaudit threshold --since 30d
  compaudit threshold --harness claude --at 200k,400k --by project
  compaudit threshold --format html > threshold.html")]
pub(super) struct Threshold {
    /// The sizes to try, in tokens, such as 200k,1M [default: from 75k to the largest context]
    #[arg(long, value_name = "SIZES", value_delimiter = ',', value_parser = size)]
    at: Vec<u64>,
    /// How to write the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also split the requests by a property
    #[arg(long, value_name = "PROPERTY", value_parser = among(Property::OF_THRESHOLD))]
    by: Option<Property>,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
enum Format {
    /// For a terminal
    #[default]
    #[value(alias = "table")]
    Text,
    /// All figures, as `compaudit schema threshold` describes them
    Json,
    /// One self-contained page, with the curve
    Html,
}

impl Threshold {
    pub fn run(self, context: &Context) -> Result<Status> {
        let console = &context.console;
        let settings = self.options.settings(&context.config()?)?;
        let (mut record, search) =
            self.sources.work(&settings, console, |found, settings, selection, done| {
                threshold::read(found, settings, selection, done)
            })?;
        record.report.may_be_empty = search.may_be_empty;
        console.problems(&record.report.problems);
        let lacks_sessions = record.report.lacks_sessions();
        if lacks_sessions && search.only_cause().is_none() {
            console.error(search.nothing_found());
        }
        for file in &record.report.unchecked_files {
            console.labelled(Level::Warning, &inert::line(file));
        }
        let status = Status::of(&record.report);

        let paths = search.looked_in.iter().map(|path| path.to_string_lossy().into_owned());
        let paths: Vec<_> = paths.collect();
        let grouping = self.by.map(|by| Grouping { by, paths: &paths });
        let question = Question { sizes: &self.at, grouping };
        let forecast = record.forecast(&question, &self.sources.selection());
        match self.format {
            Format::Text if lacks_sessions => {}
            Format::Text => {
                console.print(|out| output::threshold::write(out, &forecast, self.by))?
            }
            Format::Json => console.emit(|out| json::document(out, &forecast))?,
            Format::Html => {
                let command = Invocation::current().line();
                console.emit(|out| html::write_forecast(out, &forecast, self.by, command))?;
            }
        }
        Ok(status)
    }
}

fn size(text: &str) -> Result<u64, &'static str> {
    let text = text.trim();
    let (digits, unit) = match text.split_at_checked(text.len().saturating_sub(1)) {
        Some((digits, "k" | "K")) => (digits, 1e3),
        Some((digits, "m" | "M")) => (digits, 1e6),
        _ => (text, 1.0),
    };
    let tokens = digits.parse::<f64>().ok().map(|number| number * unit);
    let tokens = tokens.filter(|tokens| SIZES.contains(tokens));
    Ok(tokens
        .ok_or("use a number of tokens from 1k to 1000M, such as 200k, 1.5M or 250000")?
        .round() as u64)
}
