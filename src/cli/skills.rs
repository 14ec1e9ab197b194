//! `compaudit skills`.

use anyhow::Result;
use clap::Args;

use super::options::{Options, TextOrJson, among};
use super::sources::Sources;
use super::{Context, Status};
use crate::output::{self, json};
use crate::report::{Property, SkillsReport};

/// Show which skills were evicted, and whether the agent noticed
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  compaudit skills
  compaudit skills runs/ --by model --config benchmark.toml")]
pub(super) struct Skills {
    /// What to group the figures by
    #[arg(long, value_name = "PROPERTY", default_value_t = Property::Skill, value_parser = among(Property::OF_SKILLS))]
    by: Property,
    /// How to write the report
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    /// List every use that came with no reload, or that lacks what compaudit.toml requires
    #[arg(long)]
    all: bool,
    /// Leave out all transcript text, even the skills' names
    #[arg(long)]
    counts_only: bool,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    options: Options,
}

impl Skills {
    pub fn run(self, context: &Context) -> Result<Status> {
        let console = &context.console;
        let settings = self.options.settings(&context.config()?)?;
        let mut report = self.sources.audit(&settings, false, console)?;
        if self.counts_only {
            report.keep_counts_only();
            if matches!(self.format, TextOrJson::Text) {
                report.number_stores();
            }
        }
        let status = Status::of(&report);
        let report = SkillsReport::new(report, self.by);
        match self.format {
            TextOrJson::Text if report.sessions == 0 => {}
            TextOrJson::Text => {
                console.print(|out| output::skills::write(out, &report, self.all))?
            }
            TextOrJson::Json => console.emit(|out| json::document(out, &report))?,
        }
        Ok(status)
    }
}
