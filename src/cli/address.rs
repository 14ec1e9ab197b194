//! How a printed command names a session of a search, so that it opens that one and no other.

use rustc_hash::FxHashMap;

use super::invocation::Invocation;
use super::places::Search;
use super::sources::Sources;
use crate::Settings;
use crate::output::view::Address;
use crate::report::Session;

pub(super) struct Addresses<'a> {
    typed: &'a Invocation,
    sources: &'a Sources,
    settings: &'a Settings,
    /// How many of the stores that were found have each id.
    holders: FxHashMap<&'a str, usize>,
}

impl<'a> Addresses<'a> {
    pub fn new(
        typed: &'a Invocation,
        sources: &'a Sources,
        search: &'a Search,
        settings: &'a Settings,
    ) -> Self {
        let mut holders = FxHashMap::default();
        for stored in &search.found.sessions {
            *holders.entry(&*stored.id).or_default() += 1;
        }
        Self { typed, sources, settings, holders }
    }

    /// None for a pipe, which cannot be read again, or if it would take a path that is left out.
    pub fn of(&self, session: &Session, short_id: &str) -> Option<Address> {
        if session.source == "<stdin>" || session.source.starts_with("/dev/") {
            return None;
        }
        // Files can share an id, and one that the search left out may have this id too.
        let is_enough = self.holders.get(&*session.id) == Some(&1)
            && !self.typed.leaves_out_files()
            && self.settings.exclusions.is_empty();
        let finding = self.sources.as_arguments(&session.source, is_enough, self.settings);
        if is_taken_for_an_id(short_id) {
            self.typed.address(short_id, &finding)
        } else if self.sources.is_in_git(&session.source) {
            self.typed.address("latest", &finding)
        } else {
            self.typed.address(&session.source, "")
        }
    }
}

/// Whether `show` would look for a session of that name, and not take it for a flag or a path.
fn is_taken_for_an_id(name: &str) -> bool {
    !name.is_empty()
        && name != "latest"
        && !name.starts_with('-')
        && !name.contains(['/', '\\'])
        && !name.contains(crate::inert::is_active)
        && !std::path::Path::new(name).exists()
}
