//! How a harness is to start this program.

use std::env;
use std::iter::repeat_n;

use anyhow::{Context, Result};

use crate::inert::shell_word;

/// Without this in front, PowerShell takes a quoted path for a string.
const CALL: &str = "& ";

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
        let shell = if cfg!(windows) { Shell::PowerShell } else { Shell::Posix };
        HookCommand::new(&self.0, harness, shell)
    }
}

/// What runs a hook's command line.
#[derive(Clone, Copy)]
pub(super) enum Shell {
    Posix,
    PowerShell,
}

/// The command line of one harness's hook.
pub(super) struct HookCommand {
    program: String,
    arguments: String,
    pub shell: Shell,
}

impl HookCommand {
    pub fn new(path: &str, harness: &str, shell: Shell) -> Self {
        let program = match shell {
            Shell::Posix => shell_word(path),
            // Every shell on Windows takes forward slashes, and not all take backslashes.
            Shell::PowerShell => powershell_program(&path.replace('\\', "/")),
        };
        Self { program, arguments: format!(" hook {harness}"), shell }
    }

    /// Whether no other shell could run it.
    pub fn needs_powershell(&self) -> bool {
        self.program.starts_with(CALL)
    }

    pub fn line(&self) -> String {
        format!("{}{}", self.program, self.arguments)
    }

    /// The flags that the user added, if a command line is this hook, from any copy of the program.
    pub fn flags_of<'a>(&self, line: &'a str) -> Option<&'a str> {
        let (program, flags) = line.split_once(&self.arguments)?;
        let is_quoted = program.trim_start_matches(CALL).starts_with(['\'', '"']);
        let name = program.trim_matches(['\'', '"']).rsplit(['/', '\\']).next()?;
        let is_ours = program == self.program
            || matches!(name, "compaudit" | "compaudit.exe")
                && (is_quoted || !program.contains(' '));
        (is_ours && (flags.is_empty() || flags.starts_with(" --"))).then_some(flags)
    }
}

/// A path that needs no quotes stays bare, so that any shell can run it.
fn powershell_program(path: &str) -> String {
    if path.chars().all(|c| c.is_alphanumeric() || "/._-:".contains(c)) {
        return path.to_owned();
    }
    // Typographic quotes end a string too.
    let doubled = path.chars().flat_map(|c| repeat_n(c, if "'‘’‚‛".contains(c) { 2 } else { 1 }));
    format!("{CALL}'{}'", doubled.collect::<String>())
}
