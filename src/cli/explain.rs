//! `compaudit explain`.

use anyhow::Result;
use clap::Args;

use super::{Context, Status};
use crate::Rule;
use crate::output::style::{HEADING, of_level, paint, paragraph};

/// Say what a rule means and what to do about it
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  compaudit explain truncated-id")]
pub(super) struct Explain {
    /// The rule [default: list them all]
    rule: Option<Rule>,
}

impl Explain {
    pub fn run(self, context: &Context) -> Result<Status> {
        context.console.print(|out| {
            for rule in Rule::all().filter(|&rule| self.rule.is_none_or(|wanted| wanted == rule)) {
                let level = paint(of_level(rule.level()), rule.level());
                writeln!(out, "{} ({level})", paint(HEADING, rule))?;
                paragraph(out, 2, rule.title())?;
            }
            self.rule.map_or(Ok(()), |rule| paragraph(out, 0, &format!("\n{}", rule.explanation())))
        })?;
        Ok(Status::Done)
    }
}
