//! `compaudit explain`.

use std::io::{self, Write};

use anyhow::Result;
use clap::Args;
use strum::VariantArray;

use super::{Context, Status};
use crate::output::overview::LEAD_CAVEAT;
use crate::output::style::{HEADING, of_level, paint, paragraph};
use crate::report::LeadKind;
use crate::{Rule, suggest};

/// Say what a rule or a lead means and what to do about it
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  compaudit explain truncated-id
  compaudit explain guessed-path")]
pub(super) struct Explain {
    /// The rule or lead [default: list them all]
    #[arg(value_name = "RULE", value_parser = Topic::named)]
    topic: Option<Topic>,
}

#[derive(Clone, Copy, Debug)]
enum Topic {
    Rule(Rule),
    Lead(LeadKind),
}

impl Topic {
    fn all() -> impl Iterator<Item = Self> {
        Rule::all().map(Self::Rule).chain(LeadKind::VARIANTS.iter().copied().map(Self::Lead))
    }

    fn named(name: &str) -> Result<Self, String> {
        let found = Self::all().find(|topic| topic.name() == name);
        found.ok_or_else(|| suggest::unknown("rule", name, Self::all().map(Self::name)))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Rule(rule) => rule.name(),
            Self::Lead(lead) => lead.into(),
        }
    }

    fn write_title(self, out: &mut dyn Write) -> io::Result<()> {
        let (sort, title) = match self {
            Self::Rule(rule) => (paint(of_level(rule.level()), rule.level()), rule.title()),
            Self::Lead(lead) => ("lead".to_owned(), lead.title()),
        };
        writeln!(out, "{} ({sort})", paint(HEADING, self.name()))?;
        paragraph(out, 2, title)
    }

    fn explanation(self) -> String {
        match self {
            Self::Rule(rule) => rule.explanation().to_owned(),
            Self::Lead(lead) => format!(
                "{}\n\n{LEAD_CAVEAT} A lead raises a boundary's rank, and never fails `check`.",
                lead.explanation()
            ),
        }
    }
}

impl Explain {
    pub fn run(self, context: &Context) -> Result<Status> {
        context.console.print(|out| match self.topic {
            Some(topic) => {
                topic.write_title(out)?;
                paragraph(out, 0, &format!("\n{}", topic.explanation()))
            }
            None => Topic::all().try_for_each(|topic| topic.write_title(out)),
        })?;
        Ok(Status::Done)
    }
}
