//! `compaudit completions` and `compaudit man`, both made from the command's own definition.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::{Args, Command, CommandFactory};
use clap_complete::Shell;

use super::{Cli, Context, Status};

/// Print a shell's completion script
#[derive(Debug, Args)]
#[command(
    after_help = "Example:\n  compaudit completions bash > ~/.local/share/bash-completion/completions/compaudit"
)]
pub(super) struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn run(self, context: &Context) -> Result<Status> {
        // The generator panics on a closed pipe, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "compaudit", &mut script);
        context.console.emit(|out| out.write_all(&script))?;
        Ok(Status::Done)
    }
}

/// Print the manual page
#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  compaudit man | man -l -\n  compaudit man --into ~/.local/share/man/man1"
)]
pub(super) struct Man {
    /// Write a page for each command into this folder instead
    #[arg(long, value_name = "DIR")]
    into: Option<PathBuf>,
}

impl Man {
    pub fn run(self, context: &Context) -> Result<Status> {
        match &self.into {
            None => context.console.emit(whole_manual)?,
            Some(folder) => std::fs::create_dir_all(folder)
                .and_then(|()| clap_mangen::generate_to(Cli::command(), folder))
                .with_context(|| folder.display().to_string())?,
        }
        Ok(Status::Done)
    }
}

/// The program's page, followed by a section for each command.
fn whole_manual(out: &mut dyn Write) -> io::Result<()> {
    let program = Cli::command();
    clap_mangen::Man::new(program.clone()).render(out)?;
    write_commands(out, &program, program.get_name())
}

fn write_commands(out: &mut dyn Write, parent: &Command, parent_name: &str) -> io::Result<()> {
    for command in parent.get_subcommands() {
        let name = format!("{parent_name} {}", command.get_name());
        let page = clap_mangen::Man::new(command.clone().bin_name(&name));
        let mut sections = Vec::new();
        page.render_synopsis_section(&mut sections)?;
        page.render_description_section(&mut sections)?;
        page.render_options_section(&mut sections)?;
        page.render_extra_section(&mut sections)?;
        writeln!(out, ".SH \"{}\"", name.to_uppercase())?;
        write!(out, "{}", String::from_utf8_lossy(&sections).replace("\n.SH ", "\n.SS "))?;
        write_commands(out, command, &name)?;
    }
    Ok(())
}
