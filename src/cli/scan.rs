//! `compaudit scan`.

use std::io::{self, IsTerminal, Write};

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};

use super::address::Addresses;
use super::invocation::Invocation;
use super::options::{Options, among, one_of};
use super::sources::Sources;
use super::{Context, Status};
use crate::Detail;
use crate::output::markdown;
use crate::output::rows::{self, Encoding};
use crate::output::view::{Commands, View};
use crate::output::{self, html, json};
use crate::report::{NeedleNames, Order, Property};
use crate::scan::{Addition, add_detail};

/// Say what compactions cost, what survived, and which to open first
///
/// With --all or --sort, or into a pipe, it adds a table with a row for each boundary.
/// `compaudit explain` defines the words of the report.
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  compaudit scan ~/.grok/sessions
  compaudit scan --since 7d --project . --cited
  compaudit scan --since 2026-11-01 --until 2026-11-30 --sort cost
  compaudit scan --since 90d --by week
  compaudit scan --by model --format markdown")]
pub(super) struct Scan {
    /// How to write the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// List every boundary and error
    #[arg(long)]
    all: bool,
    /// List the boundaries with these first: the ones to open (rank), the newest (time), the most
    /// read again (cost) or the least kept (survival)
    #[arg(long, value_name = "ORDER", value_parser = one_of::<Order>(), conflicts_with = "by")]
    sort: Option<Order>,
    /// Count only identifiers that the user, the assistant or a tool call wrote
    #[arg(long)]
    cited: bool,
    /// Group the boundaries by a property. With source, a group is each PATH, or each file or
    /// folder in PATH if there is only one
    #[arg(long, value_name = "PROPERTY", value_parser = among(Property::OF_SCAN))]
    by: Option<Property>,
    /// With --format json, list each identifier and its fate
    #[arg(long, conflicts_with = "counts_only")]
    identifiers: bool,
    /// Leave out all transcript text
    #[arg(long)]
    counts_only: bool,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    /// For a terminal
    #[default]
    #[value(alias = "text")]
    Table,
    /// The whole report
    Json,
    /// A flat row for each boundary, or for each group with --by
    Jsonl,
    /// The same rows, for a spreadsheet
    Csv,
    /// The tables, for a comment or a job summary
    Markdown,
    /// One self-contained page, with charts, summaries and identifiers
    Html,
}

impl Scan {
    pub fn run(self, context: &Context) -> Result<Status> {
        if self.counts_only && self.by == Some(Property::Project) {
            bail!("--by project prints working directories, which --counts-only leaves out");
        }
        let for_people = matches!(self.format, Format::Table | Format::Markdown | Format::Html);
        if self.counts_only && for_people && self.by == Some(Property::Source) {
            bail!("--by source prints paths, which --counts-only leaves out of this format");
        }
        let console = &context.console;
        let Self { cited, all, by, sort, .. } = self;
        let view = View { cited, all, by, sort, on_screen: io::stdout().is_terminal() };
        let mut settings = self.options.settings(&context.config()?)?;
        settings.detail = match self.format {
            Format::Html if all => Detail::Full,
            Format::Html => Detail::Counts,
            _ if self.identifiers => Detail::Identifiers,
            _ => Detail::Counts,
        };
        let (mut report, search) = self.sources.search_and_audit(&settings, false, console)?;
        if self.format == Format::Html && !all {
            let detailed = report.first_and_to_open(html::DETAILED);
            let ranks = detailed.iter().map(|(_, boundary)| boundary.rank).collect();
            let problems =
                add_detail(&mut report, Addition::Everything, &ranks, &search.found, &settings);
            console.problems(&problems);
            report.problems.extend(problems);
        }
        if self.counts_only {
            report.keep_counts_only();
            if for_people {
                report.number_stores();
            }
        }
        if let Some(by) = by {
            let paths = search.looked_in.iter().map(|path| path.to_string_lossy().into_owned());
            report.group_within(by, &Vec::from_iter(paths));
        }
        let rows = |out: &mut dyn Write, encoding| {
            let classes = settings.extractor.classes();
            let names =
                NeedleNames::of(if self.counts_only { classes.clone() } else { Vec::new() });
            let classes: Vec<_> = classes.iter().map(|class| names.public(class)).collect();
            rows::write(
                out,
                encoding,
                &report,
                &Vec::from_iter(classes.iter().map(String::as_str)),
                view,
            )
        };
        let typed = Invocation::current();
        let addresses = Addresses::new(&typed, &self.sources, &search, &settings);
        let commands = Commands {
            address: &|session, short_id| addresses.of(session, short_id),
            review: typed.review(self.sources.paths()),
        };
        match self.format {
            Format::Table if report.totals.sessions == 0 => {}
            Format::Table => {
                console.print(|out| output::scan::write(out, &report, view, &commands))?
            }
            Format::Html => {
                console.emit(|out| html::write(out, &report, &typed.request(view, commands)))?;
            }
            Format::Json => console.emit(|out| json::document(out, &report))?,
            Format::Jsonl => console.emit(|out| rows(out, Encoding::JsonLines))?,
            Format::Csv => console.emit(|out| rows(out, Encoding::Csv))?,
            Format::Markdown => console.emit(|out| markdown::scan::write(out, &report, view))?,
        }
        let status = Status::of(&report);
        // The process is about to end, and would free the report piece by piece on one thread.
        std::mem::forget(report);
        Ok(status)
    }
}
