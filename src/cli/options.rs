//! The flags that change an audit, and how they and the configuration become settings.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use compaudit_parsers::read_text;
use strum::VariantArray;

use crate::Settings;
use crate::config::{Config, read_needles};
use crate::index::Repository;

#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Identifiers")]
pub(super) struct Options {
    /// Also track each line of this file as a phrase of the class needle; a [name] line starts the
    /// class needle:name
    #[arg(long, value_name = "FILE")]
    needles: Vec<PathBuf>,
    /// A cut id is only a note if it fits exactly one id in this text, such as a progress file
    #[arg(long, value_name = "FILE")]
    known_ids: Vec<PathBuf>,
    /// A cut hash is only a note if it fits exactly one object of this git repository. It is also
    /// the one that --git and --commits read
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    /// A cut id is only a note if it fits exactly one id earlier in the transcript
    #[arg(long)]
    accept_recoverable: bool,
}

impl Options {
    /// Lists add to the configuration's; other flags override it.
    pub fn settings(&self, config: &Config) -> Result<Settings> {
        let mut settings = Settings::default();
        config.apply(&mut settings)?;
        for path in config.keys.needle_files.iter().chain(&self.needles) {
            settings.extractor.add_needles(&read_needles(path)?);
        }
        config.apply_minimums(&mut settings)?;
        for path in config.keys.known_ids.iter().chain(&self.known_ids) {
            settings.known_ids.add_text(path, &read_text(path)?, &settings.extractor);
        }
        let repo = self.repo.as_deref().or(config.keys.repo.as_deref());
        settings.repository = repo.map(open_repository).transpose()?;
        settings.accept_recoverable |= self.accept_recoverable;
        Ok(settings)
    }
}

pub(super) fn open_repository(folder: &Path) -> Result<Repository> {
    Repository::open(folder).with_context(|| folder.display().to_string())
}

/// The formats of a command that has only these two.
#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub(super) enum TextOrJson {
    /// For a terminal
    #[default]
    Text,
    /// The whole report, as `compaudit schema` describes it
    Json,
}

/// Parses a value of a library enum, which knows nothing of clap, and lists them all in the help.
pub(super) fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray + FromStr<Err = strum::ParseError> + ToString + Clone + Send + Sync,
{
    among(T::VARIANTS)
}

/// The same for some of its values.
pub(super) fn among<T>(values: &[T]) -> impl TypedValueParser<Value = T> + use<T>
where
    T: FromStr<Err = strum::ParseError> + ToString + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(values.iter().map(T::to_string)).try_map(|name| name.parse())
}
