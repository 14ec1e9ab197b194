//! One session's identifiers, and what each of its boundaries inherits from those before it.
//!
//! An [`Index`] is built once and never changes, so boundaries can be audited in any order and on
//! any thread. The tables that only some commands need are built on first use.

mod arrivals;
mod attribution;
mod branches;
mod catalog;
mod external;
mod extraction;
mod messages;
mod openings;
mod order;
mod own_text;
pub(crate) mod paths;
mod quoting;
mod rereading;
mod seen;
mod skill_ids;
mod skills;
mod spellings;
mod tasks;
mod touched;
mod wording;

use std::ffi::OsStr;
use std::sync::{Arc, OnceLock};

use compaudit_parsers::{Boundary, Entry, EntryId, Problem, Role, Session, Severity, Window};
use rustc_hash::{FxHashMap, FxHashSet};

use self::arrivals::Arrivals;
use self::attribution::Misattributions;
use self::branches::Branches;
pub(crate) use self::branches::{branch, changes};
pub(crate) use self::catalog::{Catalog, Family, SHORTEST_NEAR_MISS, Symbol, Visibility, folded};
pub use self::external::{KnownIds, Repository};
use self::extraction::Extraction;
pub(crate) use self::extraction::Noted;
use self::messages::UserMessages;
pub(crate) use self::openings::{Openings, WordingId};
pub(crate) use self::order::Side;
use self::own_text::OwnText;
pub(crate) use self::own_text::{ADVICE, BRIEF, RECALL};
use self::paths::Paths;
use self::seen::{FirstSeen, LastSeen};
use self::skill_ids::SkillIds;
pub(crate) use self::skill_ids::{SkillId, without_line_number};
pub(crate) use self::skills::LoadedSkill;
use self::spellings::Spellings;
use self::touched::FirstTouched;
use crate::Extractor;
use crate::identifier::credential::Secrets;
use crate::identifier::phrase::Phrases;
use crate::identifier::{Names, Standing};

/// The identifiers of a session's entries, extracted once.
pub(crate) struct Index<'a> {
    pub session: &'a Session,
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
    first_seen: OnceLock<FirstSeen>,
    last_seen: OnceLock<LastSeen>,
    first_touched: OnceLock<FirstTouched>,
    user_messages: OnceLock<UserMessages>,
    misattributions: OnceLock<Misattributions>,
    reread_rates: OnceLock<Vec<f64>>,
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
    /// Every entry, but not in the way that an audit needs.
    Entries,
    /// Every entry, and all that an audit needs.
    Both,
}

impl<'a> Index<'a> {
    pub fn new(session: &'a Session, extractor: &'a Extractor, extent: Extent) -> Self {
        let Extraction { catalog, secrets, noted, ends, irregular, own, .. } =
            Extraction::of(session, extractor, &wanted(session, extent));
        let named = |path: &'a std::path::Path| (path.as_os_str(), path.to_string_lossy().into());
        Self {
            session,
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
            first_seen: OnceLock::new(),
            last_seen: OnceLock::new(),
            first_touched: OnceLock::new(),
            user_messages: OnceLock::new(),
            misattributions: OnceLock::new(),
            reread_rates: OnceLock::new(),
            spellings: OnceLock::new(),
            skill_ids: OnceLock::new(),
            skills: OnceLock::new(),
        }
    }

    /// The entry's identifiers, credentials and ignored ones included.
    pub fn mentions(&self, id: EntryId) -> &[Noted] {
        let start = id.index().checked_sub(1).map_or(0, |last| self.ends[last]);
        &self.noted[start as usize..self.ends[id.index()] as usize]
    }

    /// Those of the entry's identifiers that count towards survival.
    pub fn counted(&self, id: EntryId) -> impl Iterator<Item = Noted> {
        let all = if is_counting(&self.session.entries[id]) { self.mentions(id) } else { &[] };
        all.iter().copied().filter(|own| own.is_counted() && self.catalog.is_shown(own.symbol))
    }

    /// Each identifier that is present after a boundary with an entry that has it, in the window's
    /// order. Irregular paths of the window before are searched for as phrases.
    pub fn present_after(&self, boundary: &Boundary) -> Vec<(Noted, EntryId)> {
        let before = boundary.before.iter().filter(|_| !self.irregular.is_empty());
        let counted = before.flat_map(Window::iter).flat_map(|id| self.counted(id));
        let (symbols, mut met) = (counted.map(|noted| noted.symbol), FxHashSet::default());
        let irregular: Vec<_> =
            symbols.filter(|own| self.irregular.contains(own) && met.insert(*own)).collect();
        let phrases = Phrases::new(irregular.iter().map(|&symbol| self.catalog.text(symbol)));
        let (mut present, none) = (Vec::new(), OwnText::default());
        for id in boundary.after.iter() {
            present.extend(self.mentions(id).iter().map(|&noted| (noted, id)));
            if !phrases.is_empty() {
                let text = self.session.entries.text(id);
                let whole = phrases.find(&text).filter(|(_, span)| {
                    !text[..span.start].ends_with(['/', '\\'])
                        && !text[span.end..].starts_with(['/', '\\'])
                });
                let own = self.own.get(&id).unwrap_or(&none);
                for (found, span) in whole {
                    present.push((
                        Noted::new(irregular[found], span.start, Standing::Present, own),
                        id,
                    ));
                }
            }
        }
        present
    }

    pub fn class_name(&self, symbol: Symbol) -> &'a str {
        self.extractor.class_name(self.catalog.class(symbol))
    }
}

/// How each entry is extracted, if at all. Bare file names matter only after a boundary, where
/// they can stand for a path of the window before.
fn wanted(session: &Session, extent: Extent) -> Vec<Option<Names>> {
    let usual = (extent != Extent::Boundaries).then_some(Names::Skipped);
    let mut wanted = vec![usual; session.entries.len()];
    let (mut before, mut after) = (&Window::default(), &Window::default());
    for boundary in session.boundaries.iter().filter(|_| extent != Extent::Entries) {
        let followed = boundary.followed.iter().flat_map(Window::iter);
        let cited = followed.filter(|&id| is_citing(&session.entries[id]));
        let own = boundary.before.as_ref().unwrap_or(before);
        for id in own.beyond(before).iter().chain(cited) {
            wanted[id.index()].get_or_insert(Names::Skipped);
        }
        boundary
            .after
            .beyond(after)
            .iter()
            .for_each(|id| wanted[id.index()] = Some(Names::Reported));
        (before, after) = (own, &boundary.after);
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

/// Gives what some work on a session came to, unless any of the session's text could not be read.
///
/// A long session keeps its text in a temporary file, and a failed read of that gives an empty
/// text. Whatever reads a session's text must therefore hand its result over through this.
pub(crate) fn if_text_was_read<T>(session: &Session, result: T) -> Result<T, Problem> {
    let Some(error) = session.entries.failure() else { return Ok(result) };
    let cause = format!("its text could not be read back from a temporary file: {error}");
    Err(Problem::new(Severity::Unreadable, &session.source, cause))
}
