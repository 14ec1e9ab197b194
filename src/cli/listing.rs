//! The flags with which `show` and `diff` print one part of a report.

use std::io::{self, Write};

use anyhow::Result;
use clap::Args;

use super::console::Console;
use super::options::one_of;
use crate::Settings;
use crate::config::check_class;
use crate::output::show;
use crate::output::view::View;
use crate::report::{Fate, Report};

#[derive(Debug, Args)]
pub(super) struct Listing {
    /// Print the compaction's summary instead of the report
    #[arg(long)]
    summary: bool,
    /// List the identifiers instead of the report, most recently seen first
    #[arg(long)]
    identifiers: bool,
    /// List only the identifiers with this fate
    #[arg(long, value_delimiter = ',', value_parser = one_of::<Fate>())]
    fate: Vec<Fate>,
    /// List only the identifiers of this class, such as path or needle:decisions
    #[arg(long, value_delimiter = ',')]
    class: Vec<String>,
    /// List only the identifiers that the user, the assistant or a tool call wrote
    #[arg(long)]
    cited: bool,
    /// Cut no list short, and add survival by age, the identifiers that came back into use, and decay
    #[arg(long)]
    all: bool,
    /// Leave out all transcript text
    #[arg(long, conflicts_with_all = ["summary", "identifiers", "fate", "class", "cited"])]
    counts_only: bool,
}

impl Listing {
    pub fn check(&self, settings: &Settings) -> Result<()> {
        self.class
            .iter()
            .try_for_each(|class| check_class(settings, class).map_err(anyhow::Error::msg))
    }

    pub fn view(&self) -> View {
        View { all: self.all, ..View::default() }
    }

    /// Whether only the first few boundaries are printed.
    pub fn is_brief(&self) -> bool {
        !self.all && !self.summary && !self.lists_identifiers()
    }

    fn lists_identifiers(&self) -> bool {
        self.identifiers || self.cited || !self.fate.is_empty() || !self.class.is_empty()
    }

    /// Takes out of the report what was not asked for.
    pub fn narrow(&self, report: &mut Report, for_people: bool) {
        if self.counts_only {
            report.keep_counts_only();
            if for_people {
                report.number_stores();
            }
        }
        report.retain_identifiers(|id| {
            (self.fate.is_empty() || self.fate.contains(&id.fate))
                && (self.class.is_empty() || self.class.contains(&id.class))
                && (id.cited || !self.cited)
        });
    }

    /// Prints the parts that were asked for, or else the whole.
    pub fn print(
        &self,
        report: &Report,
        console: &Console,
        whole: fn(&mut dyn Write, &Report, View) -> io::Result<()>,
    ) -> Result<()> {
        let lists = self.lists_identifiers();
        console.print(|out| {
            if !lists && !self.summary {
                return whole(out, report, self.view());
            }
            if self.summary {
                show::write_summaries(out, report, self.view())?;
            }
            if lists {
                show::write_identifiers(out, report, self.view())?;
            }
            show::write_versions(out, report)
        })
    }
}
