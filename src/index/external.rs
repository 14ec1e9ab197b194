//! Whole ids from outside a session, which a cut id may stand for: in texts, or in a repository.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use compaudit_parsers::Session;

use super::catalog::{Catalog, Symbol};
use crate::Extractor;
use crate::identifier::Names;
use crate::report::Location;

/// The identifiers in some texts, each with the place where it was last seen.
#[derive(Debug, Default)]
pub struct KnownIds {
    pub(crate) catalog: Catalog,
    /// For each symbol, an index into `locations`.
    places: Vec<usize>,
    locations: Vec<Location>,
}

impl KnownIds {
    /// Adds every identifier in any text, such as a progress file.
    pub fn add_text(&mut self, source: &Path, text: &str, extractor: &Extractor) {
        let source = std::sync::Arc::<str>::from(source.to_string_lossy());
        for (line, text) in (1..).zip(text.lines()) {
            let location =
                || Location { source: source.clone(), line: Some(line), table: None, row: None };
            self.add(text, extractor, location);
        }
    }

    /// Adds every identifier in a session.
    pub fn add_session(&mut self, session: &Session, extractor: &Extractor) {
        for (id, entry) in session.entries.iter() {
            self.add(&session.entries.text(id), extractor, || session.locate(entry.stamp).into());
        }
    }

    fn add(&mut self, text: &str, extractor: &Extractor, location: impl Fn() -> Location) {
        let place = self.locations.len();
        extractor.mentions(text, &[], Names::Skipped, &mut |mention| {
            let symbol = self.catalog.intern(&mention, extractor);
            self.places.resize(self.catalog.len(), place);
            self.places[symbol.index()] = place;
            self.locations.resize_with(place + 1, &location);
        });
    }

    pub(crate) fn location(&self, symbol: Symbol) -> Location {
        self.locations[self.places[symbol.index()]].clone()
    }
}

/// A git repository, asked through the `git` program. Nothing is fetched or written.
#[derive(Clone, Debug)]
pub struct Repository(PathBuf);

impl Repository {
    /// The repository that holds that folder.
    pub fn open(folder: &Path) -> io::Result<Self> {
        let repository = Self(folder.to_owned());
        repository.rev_parse("--git-dir").map(|_| repository)
    }

    /// The objects whose name starts with those hex digits.
    pub(crate) fn objects(&self, head: &str) -> Vec<String> {
        let names = self.rev_parse(&format!("--disambiguate={head}")).unwrap_or_default();
        names.lines().map(str::to_owned).collect()
    }

    pub(crate) fn location(&self) -> Location {
        Location { source: self.0.to_string_lossy().into(), line: None, table: None, row: None }
    }

    fn rev_parse(&self, argument: &str) -> io::Result<String> {
        let mut git = Command::new("git");
        git.arg("-C").arg(&self.0).args(["rev-parse", argument]);
        // A git hook is given GIT_DIR, which would override the folder that the user named.
        git.env_remove("GIT_DIR").env("GIT_NO_LAZY_FETCH", "1").stdin(Stdio::null());
        let output =
            git.output().map_err(|error| io::Error::other(format!("cannot run git: {error}")))?;
        if !output.status.success() {
            return Err(io::Error::other(
                String::from_utf8_lossy(&output.stderr).trim().to_owned(),
            ));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
