//! Whole ids from outside a session, which a cut id may stand for: in texts, or in a repository.

use std::io;
use std::path::Path;

use compaudit_parsers::{Git, Place, Problem, Session, Severity};
use rustc_hash::FxHashSet;

use super::catalog::{Catalog, Symbol};
use super::exchanges::Exchanges;
use super::given_cuts::is_given;
use crate::Extractor;
use crate::identifier::credential::{Labelled, Secrets};
use crate::identifier::{Names, Words, ellipsis};
use crate::location::Location;

/// The identifiers in some texts, each with the place where it was last seen.
#[derive(Debug, Default)]
pub(crate) struct KnownIds {
    pub(crate) catalog: Catalog,
    /// For each symbol, an index into `locations`.
    places: Vec<usize>,
    locations: Vec<Location>,
    /// The hex ids that a tool or the user had cut in a session.
    pub(crate) given_cuts: FxHashSet<String>,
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
    pub(crate) fn add_session(
        &mut self,
        session: &Session,
        extractor: &Extractor,
    ) -> Result<(), Problem> {
        super::read(session, |reader| {
            let mut secrets = Secrets::default();
            let mut exchanges = Exchanges::default();
            let is_selected = session.in_any_member();
            for (id, entry) in session.entries.iter().filter(|(_, entry)| is_selected(entry)) {
                let text = reader.text(id);
                let location = || session.locate(entry.stamp).into();
                secrets.learn(self.add(&text, extractor, location));
                exchanges.note(id, entry, &text);
                if is_given(entry) {
                    self.given_cuts.extend(ellipsis::cuts(&text));
                }
            }
            secrets.merge(exchanges.secrets(reader));
            self.catalog.hide(&secrets, extractor);
            Ok(())
        })
    }

    fn add(
        &mut self,
        text: &str,
        extractor: &Extractor,
        location: impl Fn() -> Location,
    ) -> Labelled {
        let place = self.locations.len();
        extractor.mentions(text, &[], Names::Skipped, Words::Known, &mut |mention| {
            let symbol = self.catalog.intern(&mention, extractor);
            self.places.resize(self.catalog.len(), place);
            self.places[symbol.index()] = place;
            self.locations.resize_with(place + 1, &location);
        })
    }

    pub(crate) fn location(&self, symbol: Symbol) -> Location {
        self.locations[self.places[symbol.index()]].clone()
    }
}

/// A git repository, asked through the `git` program. Nothing is fetched or written.
#[derive(Clone, Debug)]
pub(crate) struct Repository(pub(crate) Git);

impl Repository {
    /// The repository that holds that folder.
    pub fn open(folder: &Path) -> io::Result<Self> {
        Git::open(folder).map(Self)
    }

    /// The objects whose name starts with those hex digits.
    pub(crate) fn objects(&self, head: &str) -> Result<Vec<String>, Problem> {
        self.0.objects_starting(head).map_err(|error| {
            let cause = format!("git could not say which objects a cut hash fits: {error}");
            Problem::new(Severity::Unreadable, self.0.folder(), cause)
        })
    }

    pub(crate) fn location(&self) -> Location {
        Location::new(self.0.folder().to_string_lossy().into(), Place::File)
    }
}
