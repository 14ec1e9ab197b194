//! Sets a harness up to call the hook, and undoes that.

mod file;
mod hooks;
mod program;
mod settings;
mod skill;

use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use compaudit_parsers::Environment;

use self::file::UserFile;
pub(crate) use self::hooks::{Event, Hooks, Layout};
pub(crate) use self::program::Program;
use self::settings::Settings;
use super::adapters;

/// Every file that is wholly ours says this near its top.
const SIGNATURE: &str = "compaudit hook install";

/// How a script names the program until it is installed.
const PROGRAM_IN_SCRIPT: &str = r#"const PROGRAM = "compaudit";"#;

/// Everything that can be set up: the harnesses with hooks, then the homes of the skill.
pub(crate) fn targets() -> Vec<&'static str> {
    let mut hooked = adapters::ALL.map(|adapter| adapter.name());
    hooked.sort_unstable();
    hooked.into_iter().chain(skill::HOMES.map(|(name, _)| name)).collect()
}

/// The files that one harness needs.
pub(crate) struct Setup {
    files: Vec<(UserFile, Contents)>,
    /// The folders that hold nothing but those files, innermost first.
    folders: Vec<PathBuf>,
    /// What the user must still do.
    pub next_step: Option<&'static str>,
}

enum Contents {
    /// Our entries in a settings file that the user shares with us.
    Hooks { harness: &'static str, hooks: &'static Hooks },
    /// A file that is wholly ours.
    Whole(&'static str),
}

/// What was done to a file.
pub(crate) enum Change {
    Written { path: PathBuf, backup: Option<PathBuf> },
    Removed(PathBuf),
    Unchanged(PathBuf),
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Written { path, backup: None } => write!(f, "Wrote {}", path.display()),
            Self::Written { path, backup: Some(backup) } => {
                write!(f, "Wrote {} (backup: {})", path.display(), backup.display())
            }
            Self::Removed(path) => write!(f, "Removed {}", path.display()),
            Self::Unchanged(path) => write!(f, "Nothing to change in {}", path.display()),
        }
    }
}

impl Setup {
    pub fn of(target: &str, environment: &Environment) -> Option<Self> {
        let hooked = adapters::named(target).map(|adapter| adapter.setup(environment));
        hooked.or_else(|| skill::setup(target, environment))
    }

    pub(super) fn hooks(path: PathBuf, harness: &'static str, hooks: &'static Hooks) -> Self {
        Self::single(path, Contents::Hooks { harness, hooks })
    }

    pub(super) fn script(path: PathBuf, source: &'static str) -> Self {
        Self::single(path, Contents::Whole(source))
    }

    fn single(path: PathBuf, contents: Contents) -> Self {
        Self { files: vec![(UserFile(path), contents)], folders: Vec::new(), next_step: None }
    }

    pub(super) fn then(self, next_step: &'static str) -> Self {
        Self { next_step: Some(next_step), ..self }
    }

    /// Each file with what it would hold if it did not exist yet.
    pub fn preview(&self, program: &Program) -> Result<Vec<(PathBuf, String)>> {
        let preview = |(file, contents): &(UserFile, Contents)| {
            Ok((file.0.clone(), contents.added_to(None, program)?))
        };
        self.files.iter().map(preview).collect()
    }

    pub fn install(&self, program: &Program) -> Result<Vec<Change>> {
        self.each(|file, contents| {
            let old = file.read()?;
            let new = contents.added_to(old.as_deref(), program)?;
            if old.as_ref() == Some(&new) {
                return Ok(Change::Unchanged(file.0.clone()));
            }
            // The backup from before the first install is worth more than a later one.
            let backup = match &old {
                Some(old) if !contents.is_in(old, program) || !file.backup().0.exists() => {
                    Some(file.back_up()?)
                }
                _ => None,
            };
            file.replace(&new)?;
            Ok(Change::Written { path: file.0.clone(), backup })
        })
    }

    pub fn uninstall(&self, program: &Program) -> Result<Vec<Change>> {
        let changes = self.each(|file, contents| {
            let Some(old) = file.read()? else { return Ok(Change::Unchanged(file.0.clone())) };
            let rest = contents.taken_from(&old, program)?;
            if !contents.is_in(&old, program) {
                return Ok(Change::Unchanged(file.0.clone()));
            }
            // If nothing else has changed since, the backup has the user's own layout.
            let backup = file.backup().read().ok().flatten().filter(|backup| {
                !contents.is_in(backup, program)
                    && contents.restores(backup, rest.as_deref(), program)
            });
            match backup.as_deref().or(rest.as_deref()) {
                Some(text) => file.replace(text)?,
                None => return file.remove().map(|()| Change::Removed(file.0.clone())),
            }
            if backup.is_some() {
                file.backup().remove()?;
            }
            Ok(Change::Written { path: file.0.clone(), backup: None })
        })?;
        // One in which the user has put something stays.
        self.folders.iter().for_each(|folder| drop(std::fs::remove_dir(folder)));
        Ok(changes)
    }

    fn each(&self, change: impl Fn(&UserFile, &Contents) -> Result<Change>) -> Result<Vec<Change>> {
        let change = |(file, contents): &(UserFile, Contents)| {
            change(file, contents).with_context(|| format!("cannot change {}", file.0.display()))
        };
        self.files.iter().map(change).collect()
    }
}

impl Contents {
    fn added_to(&self, old: Option<&str>, program: &Program) -> Result<String> {
        match *self {
            Self::Hooks { harness, hooks } => {
                let mut settings = Settings::parse(old.unwrap_or_default())?;
                let changed = settings.add(hooks, &program.command(harness))?;
                old.filter(|_| !changed).map_or_else(|| settings.text(), |old| Ok(old.to_owned()))
            }
            Self::Whole(text) => {
                let line = format!("const PROGRAM = {};", serde_json::to_string(program.path())?);
                Ok(text.replace(PROGRAM_IN_SCRIPT, &line))
            }
        }
    }

    fn is_in(&self, text: &str, program: &Program) -> bool {
        match *self {
            Self::Hooks { harness, .. } => Settings::parse(text)
                .is_ok_and(|mut settings| settings.remove(&program.command(harness))),
            Self::Whole(_) => text.contains(SIGNATURE),
        }
    }

    /// What is left of a file without this; `None` if nothing is.
    fn taken_from(&self, text: &str, program: &Program) -> Result<Option<String>> {
        let Self::Hooks { harness, hooks } = *self else { return Ok(None) };
        let mut settings = Settings::parse(text)?;
        settings.remove(&program.command(harness));
        settings.tidy(hooks.layout);
        (!settings.is_empty()).then(|| settings.text()).transpose()
    }

    /// Whether going back to the backup would lose nothing of what is left.
    fn restores(&self, backup: &str, rest: Option<&str>, program: &Program) -> bool {
        let value = |text: &str| serde_json::from_str::<serde_json::Value>(text).ok();
        let then = self.taken_from(backup, program);
        then.is_ok_and(|then| then.as_deref().map(value) == rest.map(value))
    }
}
