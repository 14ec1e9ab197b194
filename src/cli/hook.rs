//! `compaudit hook`.

use std::ffi::OsString;
use std::io::{self, IsTerminal};

use anyhow::{Context as _, Result, ensure};
use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand};
use compaudit_parsers::Environment;

use super::console::Console;
use super::options::Options;
use super::{Context, Status, read_config};
use crate::hook::install::{self, Change, Program, Setup};
use crate::hook::{self, adapters};
use crate::inert;

/// Give the recovery brief from inside a harness, after each compaction
///
/// A harness runs this with its hook payload on stdin. It always exits 0; on any trouble it adds
/// nothing to the context and explains on stderr.
///
/// The brief is in the first request after a compaction on codex, opencode and pi. On claude,
/// copilot and gemini it comes with the next prompt or tool result, and on grok with the next tool
/// result. On qwen it joins the system prompt, one request late after an automatic compaction.
#[derive(Debug, Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "\
Examples:
  compaudit hook install claude           print the set-up
  compaudit hook install claude --write   merge it into your settings
  compaudit hook uninstall claude         take it out again
  compaudit hook claude < payload.json    what the harness then runs"
)]
pub(super) struct Hook {
    #[command(subcommand)]
    action: Option<Action>,
    /// The harness that is calling [default: told from the payload]
    #[arg(value_parser = PossibleValuesParser::new(adapters::ALL.map(|adapter| adapter.name())))]
    harness: Option<String>,
    /// Fill up to so many characters, 10000 at most [default: only what is useful]
    #[arg(long, value_name = "CHARS")]
    budget: Option<usize>,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Print a harness's set-up, or write it
    #[command(after_help = "Example:\n  compaudit hook install codex --write")]
    Install {
        #[command(flatten)]
        target: Target,
        /// Merge it into your settings, keeping everything else and a backup
        #[arg(long)]
        write: bool,
    },
    /// Undo `install --write`
    #[command(after_help = "Example:\n  compaudit hook uninstall codex")]
    Uninstall(Target),
}

#[derive(Debug, Args)]
struct Target {
    /// The harness. fx and mirror have no hooks, and get the Agent Skills context-recovery and
    /// compaction-review; `skill` installs those for any other
    #[arg(value_parser = PossibleValuesParser::new(install::targets()))]
    harness: String,
}

/// Whether a command line that could not be parsed is a harness calling its hook.
pub(super) fn looks_like_call(
    arguments: impl Iterator<Item = OsString>,
    cli: &clap::Command,
) -> bool {
    let mut words = arguments.skip_while(|word| cli.find_subcommand(word).is_none());
    words.next().is_some_and(|word| word == "hook")
        && !words.any(|word| word == "install" || word == "uninstall")
}

impl Hook {
    /// Whether a harness is calling, rather than a user setting it up.
    pub fn is_call(&self) -> bool {
        self.action.is_none()
    }

    pub fn run(self, context: &Context) -> Result<Status> {
        let console = &context.console;
        match &self.action {
            None => self.answer(context)?,
            Some(Action::Install { target, write: false }) => preview(target, console)?,
            Some(Action::Install { target, write: true }) => {
                let setup = target.setup()?;
                report(&setup.install(&Program::current()?)?, console)?;
                let harness = &target.harness;
                console.remark(format_args!("`compaudit hook install {harness}` shows what was added;\n`compaudit hook uninstall {harness}` takes it out again."));
                setup.next_step.into_iter().for_each(|step| console.remark(step));
            }
            Some(Action::Uninstall(target)) => {
                report(&target.setup()?.uninstall(&Program::current()?)?, console)?;
            }
        }
        Ok(Status::Done)
    }

    fn answer(&self, context: &Context) -> Result<()> {
        ensure!(
            !io::stdin().is_terminal(),
            "a harness runs this with a payload on stdin; to set that up, see `compaudit hook install --help`"
        );
        let config = context.config.clone();
        let settings = move || Options::default().settings(&read_config(config.as_deref())?);
        let hook = hook::Hook {
            adapter: self.harness.as_deref().and_then(adapters::named),
            budget: self.budget,
            threads: context.threads,
            settings: Box::new(settings),
        };
        let reply = hook.answer(io::stdin()).context("the compaudit hook added nothing")?;
        context.console.emit(|out| out.write_all(reply.unwrap_or_default().as_bytes()))
    }
}

impl Target {
    fn setup(&self) -> Result<Setup> {
        let environment = Environment::current();
        ensure!(environment.home().is_absolute(), "cannot find the home folder");
        Setup::of(&self.harness, &environment).context("no such harness")
    }
}

/// Only the contents go to stdout, so that they can be redirected.
fn preview(target: &Target, console: &Console) -> Result<()> {
    let setup = target.setup()?;
    for (path, text) in setup.preview(&Program::current()?)? {
        console.remark(format_args!("For {}:", inert::line(path.display())));
        console.emit(|out| out.write_all(text.as_bytes()))?;
    }
    console.remark("Nothing was changed; --write puts it in place.");
    setup.next_step.into_iter().for_each(|step| console.remark(step));
    Ok(())
}

fn report(changes: &[Change], console: &Console) -> Result<()> {
    console.print(|out| changes.iter().try_for_each(|own| writeln!(out, "{}", inert::line(own))))
}
