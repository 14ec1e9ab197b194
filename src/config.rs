//! `compaudit.toml`: the settings that a team shares.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use compaudit_parsers::read_text;
use regex::Regex;
use serde::Deserialize;
use toml::Spanned;

use crate::inert;
use crate::report::Level;
use crate::settings::SkillNeedles;
use crate::{Settings, suggest};

const FILE_NAME: &str = "compaudit.toml";

/// The greatest weight of a token, which keeps every bill far within range.
const HEAVIEST: f64 = 1000.0;

/// A configuration file. Paths in it are relative to its folder.
#[derive(Debug, Default)]
pub(crate) struct Config {
    path: PathBuf,
    text: String,
    pub keys: Keys,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Keys {
    needles: Vec<String>,
    pub needle_files: Vec<PathBuf>,
    ignore: Vec<Spanned<String>>,
    exclude: Vec<Spanned<String>>,
    pub known_ids: Vec<PathBuf>,
    pub repo: Option<PathBuf>,
    accept_recoverable: bool,
    pub baseline: Option<PathBuf>,
    pub fail_on: Option<Level>,
    fail_on_unknown: bool,
    pub allow_empty: bool,
    rules: BTreeMap<Spanned<String>, Choice>,
    classes: BTreeMap<String, Spanned<String>>,
    min_survival: BTreeMap<String, Spanned<f64>>,
    skills: BTreeMap<String, SkillNeedles>,
    weights: BTreeMap<String, Spanned<f64>>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Choice {
    Error,
    Warning,
    Note,
    Off,
}

impl Config {
    /// The nearest `compaudit.toml` at or above a folder; an empty configuration if there is none.
    pub fn find(folder: &Path) -> Result<Self> {
        // A broken link is an error, not a reason to go on without the team's settings.
        let mut paths = folder.ancestors().map(|folder| folder.join(FILE_NAME));
        let found = paths.find(|path| path.symlink_metadata().is_ok());
        found.map_or_else(|| Ok(Self::default()), |path| Self::read(&path))
    }

    pub fn read(path: &Path) -> Result<Self> {
        let mut config =
            Self { path: path.to_owned(), text: read_text(path)?, keys: Keys::default() };
        if let Some(at) = config.text.find('\u{fffd}') {
            return Err(config.error(at..at, "not valid UTF-8; save the file as UTF-8"));
        }
        let parsed = toml::from_str(&config.text);
        config.keys = parsed
            .map_err(|error| config.error(error.span().unwrap_or_default(), error.message()))?;
        let Keys { needle_files, known_ids, repo, baseline, .. } = &mut config.keys;
        for named in needle_files.iter_mut().chain(known_ids).chain(repo).chain(baseline) {
            *named = path.parent().unwrap_or(Path::new("")).join(&named);
        }
        Ok(config)
    }

    /// Applies all but the files that it names and the minimums, which need every class first.
    pub fn apply(&self, settings: &mut Settings) -> Result<()> {
        let keys = &self.keys;
        for pattern in keys.classes.values().chain(&keys.ignore) {
            if pattern.get_ref().contains('\u{8}') {
                let cause =
                    r"`\b` in double quotes is a backspace; put the pattern in single quotes";
                return Err(self.error(pattern.span(), cause));
            }
        }
        for (name, pattern) in &keys.classes {
            let added = settings.extractor.add_class(name, pattern.get_ref());
            added.map_err(|error| self.error(pattern.span(), error))?;
        }
        for pattern in &keys.ignore {
            if Regex::new(pattern.get_ref()).is_ok_and(|regex| regex.is_match("")) {
                let cause = "the pattern matches an empty text, so it would ignore everything";
                return Err(self.error(pattern.span(), cause));
            }
            let added = settings.extractor.ignore(pattern.get_ref());
            added.map_err(|error| self.error(pattern.span(), error))?;
        }
        let folder = self.path.parent().unwrap_or(Path::new(""));
        for glob in &keys.exclude {
            let added = settings.exclusions.add(glob.get_ref(), folder);
            added.map_err(|cause| self.error(glob.span(), cause))?;
        }
        settings.extractor.add_needles(&keys.needles.join("\n"));
        for (name, choice) in &keys.rules {
            let level = match choice {
                Choice::Error => Some(Level::Error),
                Choice::Warning => Some(Level::Warning),
                Choice::Note => Some(Level::Note),
                Choice::Off => None,
            };
            settings.levels.set(
                name.get_ref().parse().map_err(|error| self.error(name.span(), error))?,
                level,
            );
        }
        settings.accept_recoverable = keys.accept_recoverable;
        settings.fail_on_unknown = keys.fail_on_unknown;
        settings.skills.clone_from(&keys.skills);
        self.apply_weights(settings)
    }

    fn apply_weights(&self, settings: &mut Settings) -> Result<()> {
        let mut weights = settings.weights.by_key();
        let keys = weights.each_ref().map(|(key, _)| *key);
        for (name, value) in &self.keys.weights {
            let Some((_, weight)) = weights.iter_mut().find(|(key, _)| key == name) else {
                return Err(self.error(value.span(), suggest::unknown("weight", name, keys)));
            };
            if !(0.0..=HEAVIEST).contains(value.get_ref()) {
                let cause = format!("the weight `{name}` must be from 0 to {HEAVIEST}");
                return Err(self.error(value.span(), cause));
            }
            **weight = *value.get_ref();
        }
        Ok(())
    }

    pub fn apply_minimums(&self, settings: &mut Settings) -> Result<()> {
        for (class, percent) in &self.keys.min_survival {
            set_minimum(settings, class, *percent.get_ref())
                .map_err(|error| self.error(percent.span(), error))?;
        }
        Ok(())
    }

    fn error(&self, span: Range<usize>, cause: impl Display) -> anyhow::Error {
        let line = self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1;
        anyhow!("{}:{line}: {cause}", self.path.display())
    }
}

/// Reads a needles file. A needle matches only its exact spelling, and one that never matches
/// fails no gate, so a character that the user cannot see in it is refused.
pub(crate) fn read_needles(path: &Path) -> Result<String> {
    let text = read_text(path)?.replace("\r\n", "\n").replace('\r', "\n");
    for (number, line) in (1..).zip(text.lines()) {
        let place = || format!("{}:{number}", path.display());
        if line.contains('\u{fffd}') {
            bail!("{}: not valid UTF-8; save the file as UTF-8", place());
        }
        if let Some((unseen, what)) = line.trim().chars().find_map(|c| Some((c, unseen(c)?))) {
            bail!(
                "{}: the needle holds {what} (U+{:04X}); retype it, or if it is meant, put the \
                 needle under `needles` in {FILE_NAME}",
                place(),
                u32::from(unseen)
            );
        }
    }
    Ok(text)
}

fn unseen(c: char) -> Option<&'static str> {
    match c {
        '\t' => None,
        '\u{a0}' | '\u{202f}' => Some("a no-break space"),
        '\u{300}'..='\u{36f}' => Some("an accent that is stored apart from its letter"),
        _ => inert::is_active(c).then_some("an invisible character"),
    }
}

pub(crate) fn set_minimum(
    settings: &mut Settings,
    class: &str,
    percent: f64,
) -> Result<(), String> {
    check_class(settings, class)?;
    if !(0.0..=100.0).contains(&percent) {
        return Err(format!("the minimum for `{class}` must be from 0 to 100, not {percent}"));
    }
    settings.min_survival.insert(class.to_owned(), percent);
    Ok(())
}

pub(crate) fn check_class(settings: &Settings, class: &str) -> Result<(), String> {
    let classes = settings.extractor.classes();
    if classes.contains(&class) { Ok(()) } else { Err(suggest::unknown("class", class, classes)) }
}
