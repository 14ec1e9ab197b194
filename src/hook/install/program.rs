//! How a harness is to start this program.

use std::env;

use anyhow::{Context, Result};

use crate::inert::shell_word;

/// This program's whole path, since a harness that an editor starts may have another `PATH`.
pub(crate) struct Program(String);

impl Program {
    /// A link on `PATH` is preferred to what it leads to, since it outlives an upgrade.
    pub fn current() -> Result<Self> {
        let own = env::current_exe().context("cannot find this program's path")?;
        let real = own.canonicalize().ok();
        let name = format!("compaudit{}", env::consts::EXE_SUFFIX);
        let listed = env::split_paths(&env::var_os("PATH").unwrap_or_default())
            .map(|folder| folder.join(&name))
            .find(|path| path.is_absolute() && real.is_some() && path.canonicalize().ok() == real);
        let path = listed.unwrap_or(own).into_os_string().into_string().ok();
        path.map(Self).context("this program's path is not valid UTF-8")
    }

    pub(super) fn path(&self) -> &str {
        &self.0
    }

    pub(super) fn command(&self, harness: &str) -> HookCommand {
        // Every shell on Windows takes forward slashes, and not all take backslashes.
        let path = if cfg!(windows) { self.0.replace('\\', "/") } else { self.0.clone() };
        HookCommand { program: shell_word(&path), arguments: format!(" hook {harness}") }
    }
}

/// The command line of one harness's hook.
pub(super) struct HookCommand {
    program: String,
    arguments: String,
}

impl HookCommand {
    pub fn line(&self) -> String {
        format!("{}{}", self.program, self.arguments)
    }

    /// The flags that the user added, if a command line is this hook, from any copy of the program.
    pub fn flags_of<'a>(&self, line: &'a str) -> Option<&'a str> {
        let (program, flags) = line.split_once(&self.arguments)?;
        let is_quoted = program.starts_with(['\'', '"']);
        let name = program.trim_matches(['\'', '"']).rsplit(['/', '\\']).next()?;
        let is_ours = program == self.program
            || matches!(name, "compaudit" | "compaudit.exe")
                && (is_quoted || !program.contains(' '));
        (is_ours && (flags.is_empty() || flags.starts_with(" --"))).then_some(flags)
    }
}
