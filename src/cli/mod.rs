//! The `compaudit` command: one file for each subcommand, and a few for what they share.

mod address;
mod check;
mod compare;
mod completions;
mod console;
mod diff;
mod explain;
mod export;
mod glossary;
mod hook;
mod invocation;
mod listing;
mod options;
mod places;
mod recall;
mod recover;
mod review;
mod scan;
mod schema;
mod session;
mod show;
mod skills;
mod sources;
mod threshold;
mod trace;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::{ColorChoice, CommandFactory, Parser, Subcommand};

use self::console::Console;
use crate::config::Config;
use crate::report::{Problem, Report, Severity};

/// Audit what a coding agent's context compactions lost
///
/// When an agent's context fills up, its harness replaces the history with a summary. compaudit
/// reads the sessions of Claude Code, Codex, Copilot CLI, fx, Gemini CLI, Grok, Mirror, opencode, pi
/// and Qwen Code, or any agent's log of requests, and compares the context before each such point,
/// a "boundary", with the one after. It uses no model and no network, and never changes a session.
#[derive(Debug, Parser)]
#[command(
    name = "compaudit",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  compaudit scan                 every session on this machine
  compaudit show latest          what happened in the newest one
  compaudit review --since 7d    the stories of the week's compactions
  compaudit threshold            at what size to compact
  compaudit check transcripts/   fail CI on a cut id
  compaudit explain findable     what a word of the reports means

Exit status:
  0  done
  1  check failed, or trace or recall found nothing
  2  bad usage, no session, or a store that could not be read"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Read this file instead of the nearest compaudit.toml
    #[arg(long, global = true, value_name = "FILE", help_heading = "Global options")]
    config: Option<PathBuf>,
    /// When to use colour; NO_COLOR and CLICOLOR_FORCE are honoured
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        default_value_t,
        help_heading = "Global options"
    )]
    color: ColorChoice,
    /// How many threads to use [default: one for each core]
    #[arg(long, short = 'j', global = true, value_name = "N", help_heading = "Global options")]
    threads: Option<NonZeroUsize>,
    /// Say on stderr why each file was taken or passed over
    #[arg(long, short, global = true, help_heading = "Global options")]
    verbose: bool,
}

#[derive(Debug, Subcommand)]
enum Command {
    Scan(scan::Scan),
    Check(check::Check),
    Show(show::Show),
    Review(review::Review),
    Trace(trace::Trace),
    Diff(diff::Diff),
    Compare(compare::Compare),
    Threshold(threshold::Threshold),
    Skills(skills::Skills),
    Recover(recover::Recover),
    Recall(recall::Recall),
    Hook(hook::Hook),
    Export(export::Export),
    Explain(explain::Explain),
    Schema(schema::Schema),
    Completions(completions::Completions),
    Man(completions::Man),
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Done = 0,
    /// The gate failed, or nothing fits.
    Failed = 1,
    /// Bad usage, no session, or a store that could not be read.
    Trouble = 2,
}

impl Status {
    fn of(report: &Report) -> Self {
        Self::after(report.lacks_sessions(), &report.problems)
    }

    /// After a reading with those problems.
    fn after(lacks_sessions: bool, problems: &[Problem]) -> Self {
        let unreadable = problems.iter().any(|problem| problem.severity == Severity::Unreadable);
        if unreadable || lacks_sessions { Self::Trouble } else { Self::Done }
    }
}

/// What every command is given.
struct Context {
    console: Console,
    config: Option<PathBuf>,
    threads: Option<NonZeroUsize>,
}

impl Context {
    /// The named configuration, or else the nearest one above the working directory.
    fn config(&self) -> Result<Config> {
        read_config(self.config.as_deref())
    }
}

fn read_config(named: Option<&Path>) -> Result<Config> {
    match named {
        Some(path) => Config::read(path),
        None => Config::find(&std::env::current_dir().unwrap_or_default()),
    }
}

/// Runs the command that this process's arguments give.
pub fn run() -> ExitCode {
    let (is_hook, status) = match Cli::try_parse() {
        Ok(cli) => (matches!(&cli.command, Command::Hook(hook) if hook.is_call()), execute(cli)),
        Err(error) => {
            // With the stream closed there is nowhere left to complain.
            let _ = error.print();
            let is_hook = hook::looks_like_call(std::env::args_os().skip(1), &Cli::command());
            (is_hook, if error.use_stderr() { Status::Trouble } else { Status::Done })
        }
    };
    // To a harness, a hook's exit status 2 means that the agent must be stopped.
    if is_hook { ExitCode::SUCCESS } else { ExitCode::from(status as u8) }
}

fn execute(Cli { command, config, color, threads, verbose }: Cli) -> Status {
    if verbose {
        Console::new(color).show_log();
    }
    let context = Context { console: Console::new(color), config, threads };
    command.run(&context).unwrap_or_else(|error| {
        context.console.error(format_args!("{error:#}"));
        Status::Trouble
    })
}

impl Command {
    fn run(self, context: &Context) -> Result<Status> {
        // A hook works on a thread of its own, and only if there is anything to do.
        if !matches!(self, Self::Hook(_)) {
            crate::threads::start(context.threads)?;
        }
        match self {
            Self::Scan(command) => command.run(context),
            Self::Check(command) => command.run(context),
            Self::Recover(command) => command.run(context),
            Self::Recall(command) => command.run(context),
            Self::Hook(command) => command.run(context),
            Self::Show(command) => command.run(context),
            Self::Review(command) => command.run(context),
            Self::Trace(command) => command.run(context),
            Self::Diff(command) => command.run(context),
            Self::Compare(command) => command.run(context),
            Self::Threshold(command) => command.run(context),
            Self::Skills(command) => command.run(context),
            Self::Export(command) => command.run(context),
            Self::Schema(command) => command.run(context),
            Self::Explain(command) => command.run(context),
            Self::Completions(command) => command.run(context),
            Self::Man(command) => command.run(context),
        }
    }
}
