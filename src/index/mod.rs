//! One session's identifiers, and what each of its boundaries inherits from those before it.
//!
//! An [`Index`] is built once and never changes, so boundaries can be audited in any order and on
//! any thread. The tables that only some commands need are built on first use.

mod acts;
mod arrivals;
mod attribution;
mod branches;
mod catalog;
mod exchanges;
mod external;
mod extraction;
mod given_cuts;
mod irregular;
mod known_lines;
mod messages;
mod openings;
mod order;
mod own_text;
pub(crate) mod paths;
mod phrasing;
mod quoting;
mod rereading;
mod seen;
mod skill_ids;
mod skills;
mod spellings;
mod tasks;
mod text;
mod touched;
mod wording;

use std::borrow::Cow;
use std::ffi::OsStr;
use std::sync::{Arc, OnceLock};

use compaudit_parsers::{Entry, EntryId, Problem, Role, Session, Window};
use rustc_hash::{FxHashMap, FxHashSet};

use self::arrivals::Arrivals;
pub(crate) use self::arrivals::newcomers;
use self::attribution::Misattributions;
use self::branches::Branches;
pub(crate) use self::branches::branch;
pub(crate) use self::catalog::{Catalog, Family, SHORTEST_NEAR_MISS, Symbol, Visibility, folded};
pub(crate) use self::external::{KnownIds, Repository};
use self::extraction::Extraction;
pub(crate) use self::extraction::Noted;
use self::given_cuts::GivenCuts;
pub(crate) use self::irregular::Irregular;
pub(crate) use self::known_lines::KnownLines;
use self::messages::UserMessages;
pub(crate) use self::openings::{Openings, PERCENT_QUOTED, WordingId};
pub(crate) use self::order::Side;
use self::own_text::OwnText;
pub(crate) use self::own_text::{ADVICE, BRIEF, RECALL};
use self::paths::Paths;
pub(crate) use self::phrasing::Phrasing;
use self::seen::{FirstSeen, LastSeen};
use self::skill_ids::SkillIds;
pub(crate) use self::skill_ids::{SkillId, without_line_number};
pub(crate) use self::skills::LoadedSkill;
use self::spellings::Spellings;
pub(crate) use self::text::{Reader, read};
use self::touched::FirstTouched;
use crate::Extractor;
use crate::identifier::credential::Secrets;
use crate::identifier::{Class, Names, Stems, Words};

/// The identifiers of a session's entries, extracted once.
pub(crate) struct Index<'a> {
    pub session: &'a Session,
    pub reader: Reader<'a>,
    pub extractor: &'a Extractor,
    pub catalog: Catalog,
    pub paths: Paths,
    pub branches: Branches,
    secrets: Secrets,
    noted: Vec<Noted>,
    ends: Vec<u32>,
    irregular: FxHashSet<Symbol>,
    own: FxHashMap<EntryId, OwnText>,
    /// One copy of each file's name, for all locations in it to share.
    file_names: FxHashMap<&'a OsStr, Arc<str>>,
    /// In plain texts, how many line feeds precede each mention.
    line_feeds: OnceLock<FxHashMap<(EntryId, Symbol), u64>>,
    arrivals: OnceLock<Arrivals>,
    changes: OnceLock<acts::Changes>,
    results: OnceLock<acts::Results>,
    first_seen: OnceLock<FirstSeen>,
    last_seen: OnceLock<LastSeen>,
    given_cuts: OnceLock<GivenCuts>,
    first_touched: OnceLock<FirstTouched>,
    user_messages: OnceLock<UserMessages>,
    misattributions: OnceLock<Misattributions>,
    reread_rates: OnceLock<Vec<f64>>,
    returned: OnceLock<FxHashMap<EntryId, EntryId>>,
    spellings: OnceLock<Spellings>,
    skill_ids: OnceLock<SkillIds>,
    skills: OnceLock<Vec<Arc<[LoadedSkill]>>>,
}

// Boundaries may be audited on several threads at once.
const _: for<'a> fn(&'a Index<'a>) -> &'a dyn Sync = |index| index;

/// Which entries an index covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    /// Those that the audit of any boundary needs.
    Boundaries,
    /// All entries, without the bare file names that only an audit needs.
    Entries,
    /// Every entry, and all that an audit needs.
    Both,
    /// The same, and also the opaque words that only a tool printed and no summary cut.
    Words,
}

/// Does some work on a session's index, and fails if any of its text could not be read.
pub(crate) fn with_index<T, E: From<Problem>>(
    session: &Session,
    extractor: &Extractor,
    extent: Extent,
    work: impl FnOnce(&Index<'_>) -> Result<T, E>,
) -> Result<T, E> {
    read(session, |reader| work(&Index::new(reader, extractor, extent)))
}

impl<'a> Index<'a> {
    pub fn new(reader: Reader<'a>, extractor: &'a Extractor, extent: Extent) -> Self {
        let session = reader.session();
        let stems = match extent {
            Extent::Boundaries | Extent::Both => Stems::of(summaries(reader)),
            Extent::Entries | Extent::Words => None,
        };
        let printed = match &stems {
            Some(stems) => Words::Stemmed(stems),
            None if extent == Extent::Words => Words::Known,
            None => Words::Skipped,
        };
        let Extraction { catalog, secrets, noted, ends, irregular, own, .. } =
            Extraction::of(reader, extractor, &wanted(session, extent), printed);
        let named = |path: &'a std::path::Path| (path.as_os_str(), path.to_string_lossy().into());
        Self {
            session,
            reader,
            extractor,
            catalog,
            paths: Paths::of(session),
            branches: Branches::new(session),
            secrets,
            noted,
            ends,
            irregular,
            own,
            file_names: session.files().into_iter().map(named).collect(),
            line_feeds: OnceLock::new(),
            arrivals: OnceLock::new(),
            changes: OnceLock::new(),
            results: OnceLock::new(),
            first_seen: OnceLock::new(),
            last_seen: OnceLock::new(),
            given_cuts: OnceLock::new(),
            first_touched: OnceLock::new(),
            user_messages: OnceLock::new(),
            misattributions: OnceLock::new(),
            reread_rates: OnceLock::new(),
            returned: OnceLock::new(),
            spellings: OnceLock::new(),
            skill_ids: OnceLock::new(),
            skills: OnceLock::new(),
        }
    }

    pub fn text(&self, id: EntryId) -> Cow<'a, str> {
        self.reader.text(id)
    }

    /// The entry's identifiers, credentials and ignored ones included.
    pub fn mentions(&self, id: EntryId) -> &[Noted] {
        let start = id.index().checked_sub(1).map_or(0, |last| self.ends[last]);
        &self.noted[start as usize..self.ends[id.index()] as usize]
    }

    /// Those of the entry's identifiers that count towards survival.
    pub fn counted(&self, id: EntryId) -> impl Iterator<Item = Noted> {
        self.mentions(id).iter().copied().filter(move |&noted| self.counts(id, noted))
    }

    /// Whether one of the entry's identifiers does.
    pub fn counts(&self, id: EntryId, noted: Noted) -> bool {
        noted.is_counted()
            && is_counting(&self.session.entries[id])
            && self.catalog.is_shown(noted.symbol)
    }

    /// The entry's opaque words that are not counted there, and that a summary could yet cut.
    pub fn known_words(&self, id: EntryId) -> impl Iterator<Item = Noted> {
        let all = if is_counting(&self.session.entries[id]) { self.mentions(id) } else { &[] };
        all.iter().copied().filter(|noted| {
            let is_word = self.catalog.class(noted.symbol) == Class::Record && !noted.is_counted();
            is_word && noted.is_outside_own_text() && self.catalog.is_shown(noted.symbol)
        })
    }

    pub fn class_name(&self, symbol: Symbol) -> &'a str {
        self.extractor.class_name(self.catalog.class(symbol))
    }
}

fn summaries(reader: Reader<'_>) -> impl Iterator<Item = Cow<'_, str>> {
    let entries = reader.session().entries.iter();
    let summaries = entries.filter(|(_, entry)| matches!(entry.role, Role::Summary | Role::Digest));
    summaries.map(move |(id, _)| reader.text(id))
}

/// How each entry is extracted, if at all. Bare file names matter only after a boundary, where
/// they can stand for a path of the window before.
fn wanted(session: &Session, extent: Extent) -> Vec<Option<Names>> {
    let usual = (extent != Extent::Boundaries).then_some(Names::Skipped);
    let mut wanted = vec![usual; session.entries.len()];
    if extent == Extent::Entries {
        return wanted;
    }
    for boundary in &session.boundaries {
        let followed = boundary.followed.iter().flat_map(Window::iter);
        let cited = followed.filter(|&id| is_citing(&session.entries[id]));
        for id in cited {
            wanted[id.index()].get_or_insert(Names::Skipped);
        }
        // The rest of the window after was after the previous boundary too.
        let is_dropped = boundary.change.dropped.membership();
        for id in boundary.run_up.added.iter() {
            let names = &mut wanted[id.index()];
            if is_dropped(id) {
                names.get_or_insert(Names::Skipped);
            } else {
                *names = Some(Names::Reported);
            }
        }
        for id in boundary.change.added.iter() {
            wanted[id.index()] = Some(Names::Reported);
        }
    }
    wanted
}

/// Whether the user, the assistant or a tool call wrote the entry.
pub(crate) fn is_citing(entry: &Entry) -> bool {
    matches!(entry.role, Role::User | Role::Assistant | Role::Summary | Role::ToolCall(_))
}

/// Whether the entry's identifiers are counted, rather than only known.
pub(crate) fn is_counting(entry: &Entry) -> bool {
    !matches!(entry.role, Role::System | Role::Boilerplate)
}
