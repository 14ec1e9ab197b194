//! `compaudit check`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::{Args, ValueEnum};
use compaudit_parsers::{self as parsers, Depth, Reading, Severity, messages};

use super::console::Console;
use super::options::{Options, one_of};
use super::sources::Sources;
use super::{Context, Status};
use crate::config::{Config, set_minimum};
use crate::gate::{Baseline, Checked, Policy, Verdict};
use crate::output::{diagnostics, github, json, junit, markdown, sarif, words};
use crate::report::{Level, Problem, Report, Subject};
use crate::{Rule, Settings};
use crate::{index, inert};

/// Fail CI when a summary cut an id
///
/// It applies every rule that `compaudit explain` lists, and by default fails only on errors. A
/// transcript that it cannot read or check is named, and the last line says how much was checked.
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  compaudit check transcripts/ --repo . --baseline compaudit-baseline.json
  claude -p \"$TASK\" --output-format stream-json --verbose | compaudit check -
  compaudit check artifact.zip --format sarif > compaudit.sarif
  compaudit check request-logs/ --fail-on-unknown
  compaudit check --commits origin/main..HEAD
  git log -1 --format=%B | compaudit check --text - --repo .

Exit status: 0 passed; 1 a finding is at or above --fail-on; 2 something could not be read.")]
pub(super) struct Check {
    /// How to write the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Check these texts instead, such as a hand-off note; - is stdin. Each PATH then only supplies
    /// the whole ids
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "min_survival")]
    text: Vec<PathBuf>,
    /// Also print whole ids and the text around a finding, which may hold secrets
    #[arg(long)]
    reveal: bool,
    /// Leave out all transcript text, even the damaged spellings
    #[arg(long, conflicts_with = "reveal")]
    counts_only: bool,
    /// Also print notes
    #[arg(long)]
    notes: bool,
    #[command(flatten)]
    gate: GateFlags,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    options: Options,
}

#[derive(Debug, Args)]
struct GateFlags {
    /// The lowest level that fails [default: error]
    #[arg(long, value_name = "LEVEL", value_parser = one_of::<Level>(), help_heading = "Gate")]
    fail_on: Option<Level>,
    /// Make this rule's findings errors
    #[arg(long, value_name = "RULE", value_delimiter = ',', help_heading = "Gate")]
    deny: Vec<Rule>,
    /// Turn this rule off
    #[arg(long, value_name = "RULE", value_delimiter = ',', help_heading = "Gate")]
    allow: Vec<Rule>,
    /// Fail when a boundary keeps less of a class, as in needle=100
    #[arg(long, value_name = "CLASS=PERCENT", value_parser = minimum, help_heading = "Gate")]
    min_survival: Vec<(String, f64)>,
    /// Fail when a boundary or a conversation could not be checked
    #[arg(long, help_heading = "Gate")]
    fail_on_unknown: bool,
    /// Pass when the paths hold no session
    #[arg(long, help_heading = "Gate")]
    allow_empty: bool,
    /// Leave out the findings in this baseline
    #[arg(long, value_name = "FILE", help_heading = "Gate")]
    baseline: Option<PathBuf>,
    /// Accept all present findings by writing them to this baseline
    #[arg(long, value_name = "FILE", conflicts_with = "baseline", help_heading = "Gate")]
    write_baseline: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    /// Diagnostics for a terminal
    #[default]
    Text,
    /// The whole report, with the gate's decision
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
    /// JUnit XML, with a test for each boundary
    Junit,
    /// A job summary
    Markdown,
}

impl Check {
    pub fn run(self, context: &Context) -> Result<Status> {
        let (console, config) = (&context.console, context.config()?);

        let texts: Vec<_> = self.text.iter().map(|path| read(path)).collect();
        let mut settings = self.options.settings(&config)?;
        let mut policy = self.gate.policy(&config, &mut settings)?;
        let allow_empty = self.gate.allow_empty || config.keys.allow_empty;
        let report = if texts.is_empty() {
            let report = self.sources.audit(&settings, allow_empty, console)?;
            for class in settings.min_survival.keys().filter(|class| never_met(&report, class)) {
                let class = inert::line(class);
                console.remark(format_args!(
                    "warning: no boundary had any `{class}` before it, so its minimum tested nothing"
                ));
            }
            report
        } else {
            self.audit_texts(&texts, settings, allow_empty, console)?
        };
        if let Some(path) = &self.gate.write_baseline {
            accept(&report, &mut policy, path, console)?;
        }
        let mut checked = policy.judge(report);
        // If there was no session, that error has already listed the unchecked files.
        if !checked.report.lacks_sessions() {
            for file in &checked.report.unchecked_files {
                console.labelled(checked.gate.unchecked_level, &inert::line(file));
            }
        }
        if self.counts_only {
            checked.report.keep_counts_only();
            if matches!(self.format, Format::Text | Format::Markdown) {
                checked.report.number_stores();
            }
        } else if !self.reveal {
            checked.report.conceal();
        }
        self.write(&checked, console)?;
        Ok(match checked.gate.verdict {
            Verdict::Passed => Status::Done,
            Verdict::Failed => Status::Failed,
            Verdict::Incomplete => Status::Trouble,
        })
    }

    /// The default stores are not searched: a text's ids come only from what the user names.
    fn audit_texts(
        &self,
        texts: &[Reading],
        mut settings: Settings,
        allow_empty: bool,
        console: &Console,
    ) -> Result<Report> {
        let mut problems = Vec::new();
        if self.sources.are_named() {
            let (search, selection) = (self.sources.search(&settings)?, self.sources.selection());
            if search.found.sessions.is_empty()
                && search.found.problems.is_empty()
                && !allow_empty
                && !search.may_be_empty
            {
                return Err(anyhow!(search.nothing_found()));
            }
            let mut is_any_taken = search.found.sessions.is_empty();
            for family in search.found.families() {
                let mut reading = family.read(Depth::Full);
                reading.retain(|session| selection.takes(session));
                for session in &reading.sessions {
                    is_any_taken = true;
                    let added = settings.transcripts.add_session(session, &settings.extractor);
                    reading.problems.extend(added.err());
                }
                problems.extend(reading.problems);
            }
            if !is_any_taken {
                console.remark(format_args!("warning: {}", search.nothing_found()));
            }
            problems.extend(search.found.problems);
        }
        // A text is not a compaction, so only the rules about its ids apply.
        settings.min_survival.clear();
        let others = Rule::all().filter(|rule| rule.subject() != Subject::Spelling);
        others.for_each(|rule| settings.levels.set(rule, None));
        let mut report = crate::audit(texts, &settings);
        report.problems.extend(problems.into_iter().map(Problem::from));
        console.problems(&report.problems);
        Ok(report)
    }

    fn write(&self, checked: &Checked, console: &Console) -> Result<()> {
        let least = if self.notes { Level::Note } else { checked.gate.fail_on.min(Level::Warning) };
        let render = |out: &mut dyn Write| match self.format {
            Format::Text => diagnostics::write(out, checked, least),
            Format::Json => json::document(out, checked),
            Format::Sarif => sarif::write(out, checked, least),
            Format::Github => github::write(out, checked, least),
            Format::Junit => junit::write(out, checked, least),
            Format::Markdown => markdown::check::write(out, checked, least),
        };
        if self.format == Format::Text { console.print(render) } else { console.emit(render) }?;
        // These formats have no room for the verdict line, so it goes to stderr.
        if matches!(self.format, Format::Json | Format::Sarif | Format::Junit) {
            console.remark(words::verdict(checked));
        }
        Ok(())
    }
}

impl GateFlags {
    fn policy(&self, config: &Config, settings: &mut Settings) -> Result<Policy> {
        if let Some(rule) = self.deny.iter().find(|rule| self.allow.contains(rule)) {
            return Err(anyhow!("`{rule}` is given to both --deny and --allow"));
        }
        self.deny.iter().for_each(|&rule| settings.levels.set(rule, Some(Level::Error)));
        self.allow.iter().for_each(|&rule| settings.levels.set(rule, None));
        for (class, percent) in &self.min_survival {
            set_minimum(settings, class, *percent)
                .map_err(|error| anyhow!("--min-survival: {error}"))?;
        }
        settings.fail_on_unknown |= self.fail_on_unknown;
        let baseline = self
            .baseline
            .as_ref()
            .or(config.keys.baseline.as_ref())
            .filter(|_| self.write_baseline.is_none());
        Ok(Policy {
            fail_on: self.fail_on.or(config.keys.fail_on).unwrap_or(Level::Error),
            fail_on_unknown: settings.fail_on_unknown,
            baseline: baseline.map(|path| Baseline::read(path)).transpose()?.unwrap_or_default(),
        })
    }
}

/// Reads a text. One that was saved in a Windows code page has lost each `…`, which must be said.
fn read(path: &Path) -> Reading {
    let mut reading = messages::text(path);
    for text in &reading.sessions {
        let checked = index::read(text, |reader| {
            if text.entries.iter().any(|(id, _)| reader.text(id).contains('\u{fffd}')) {
                let cause = "some of it is not UTF-8, so an ellipsis may have been missed";
                return Err(parsers::Problem::new(Severity::Damaged, &text.source, cause));
            }
            Ok(())
        });
        reading.problems.extend(checked.err());
    }
    reading
}

/// Whether boundaries were counted but none had anything of that class, as after a mistyped needle.
fn never_met(report: &Report, class: &str) -> bool {
    report.totals.pooled() > 0 && report.totals.survival.class(class).before == 0
}

/// Writes a baseline, unless it would lose the findings of something that could not be read.
fn accept(report: &Report, policy: &mut Policy, path: &Path, console: &Console) -> Result<()> {
    let shown = inert::line(path.display());
    if crate::gate::is_incomplete(report) {
        console.error(format_args!("{shown}: not written, since the check is incomplete"));
        return Ok(());
    }
    policy.baseline = Baseline::of(report);
    policy.baseline.write(path)?;
    let accepted = words::count(report.findings().count(), "finding");
    console.remark(format_args!("wrote {accepted} to {shown}"));
    Ok(())
}

fn minimum(text: &str) -> Result<(String, f64), &'static str> {
    let parsed = text.rsplit_once('=').and_then(|(class, percent)| {
        Some((class.to_owned(), percent.trim_end_matches('%').parse().ok()?))
    });
    parsed.ok_or("write CLASS=PERCENT, as in path=10")
}
