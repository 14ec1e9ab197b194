//! `compaudit explain`.

use std::io::{self, Write};

use anyhow::Result;
use clap::Args;
use strum::VariantArray;

use super::glossary::{EXPLAINED_UNDER, WORDS};
use super::{Context, Status};
use crate::output::style::{HEADING, of_level, paint, paragraph};
use crate::output::view::{LEAD_CAVEAT, short_name};
use crate::report::LeadKind;
use crate::{Rule, suggest};

/// Say what a rule, a lead or a word of the reports means
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  compaudit explain truncated-id
  compaudit explain guessed-path
  compaudit explain findable")]
pub(super) struct Explain {
    /// The rule, lead or word [default: list them all]
    #[arg(value_name = "NAME", value_parser = Topic::named)]
    topic: Option<Topic>,
}

#[derive(Clone, Copy, Debug)]
enum Topic {
    Rule(Rule),
    Lead(LeadKind),
    Word { word: &'static str, meaning: &'static str },
}

impl Topic {
    fn rules_and_leads() -> impl Iterator<Item = Self> {
        Rule::all().map(Self::Rule).chain(LeadKind::VARIANTS.iter().copied().map(Self::Lead))
    }

    fn all() -> impl Iterator<Item = Self> {
        let words = WORDS.iter().map(|&(word, meaning)| Self::Word { word, meaning });
        Self::rules_and_leads().chain(words)
    }

    fn named(name: &str) -> Result<Self, String> {
        let typed = name.to_lowercase().replace(' ', "-");
        let found = Self::all().find(|topic| topic.name() == typed);
        let found = found.or_else(|| Self::all().find(|topic| topic.is_also_called(&typed)));
        found.ok_or_else(|| suggest::unknown("name", name, Self::all().map(Self::name)))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Rule(rule) => rule.name(),
            Self::Lead(lead) => lead.into(),
            Self::Word { word, .. } => word,
        }
    }

    /// Whether the reports print that word for it, or its meaning explains that word too.
    fn is_also_called(self, name: &str) -> bool {
        match self {
            Self::Rule(_) => false,
            Self::Lead(lead) => short_name(lead).replace(' ', "-") == name,
            Self::Word { word, .. } => EXPLAINED_UNDER.contains(&(name, word)),
        }
    }

    fn write_title(self, out: &mut dyn Write) -> io::Result<()> {
        let (sort, title) = match self {
            Self::Rule(rule) => (paint(of_level(rule.level()), rule.level()), rule.title()),
            Self::Lead(lead) => ("lead".to_owned(), lead.title()),
            Self::Word { meaning, .. } => ("word".to_owned(), meaning),
        };
        writeln!(out, "{} ({sort})", paint(HEADING, self.name()))?;
        paragraph(out, 2, title)
    }

    /// What there is to say beyond the title.
    fn explanation(self) -> Option<String> {
        match self {
            Self::Rule(rule) => Some(rule.explanation().to_owned()),
            Self::Lead(lead) => Some(format!(
                "{}\n\n{LEAD_CAVEAT} A lead raises a boundary's rank, and never fails `check`.",
                lead.explanation()
            )),
            Self::Word { .. } => None,
        }
    }
}

impl Explain {
    pub fn run(self, context: &Context) -> Result<Status> {
        context.console.print(|out| {
            let Some(topic) = self.topic else { return list(out) };
            topic.write_title(out)?;
            topic.explanation().map_or(Ok(()), |text| paragraph(out, 0, &format!("\n{text}")))
        })?;
        Ok(Status::Done)
    }
}

fn list(out: &mut dyn Write) -> io::Result<()> {
    Topic::rules_and_leads().try_for_each(|topic| topic.write_title(out))?;
    let words: Vec<_> = WORDS.iter().map(|&(word, _)| word).collect();
    writeln!(out, "\n{}", paint(HEADING, "Words that `compaudit explain WORD` defines"))?;
    paragraph(out, 2, &words.join(", "))
}
