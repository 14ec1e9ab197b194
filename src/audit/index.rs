//! The identifiers that each entry of a session mentions.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::sync::Arc;

use compaudit_parsers::{Action, Entry, EntryId, Role, Session};
use rustc_hash::{FxHashMap, FxHashSet};

use super::catalog::{Catalog, Symbol};
use super::paths::Paths;
use crate::Extractor;
use crate::identifier::{Class, Names, Standing, credential, scan};
use crate::report::Location;

/// An entry's first mention of an identifier.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Noted {
    pub symbol: Symbol,
    /// The offset in bytes, times two, plus one if the mention counts.
    packed: u32,
}

impl Noted {
    fn new(symbol: Symbol, offset: usize, counted: bool) -> Self {
        Self {
            symbol,
            packed: (offset.min(u32::MAX as usize / 2) as u32) << 1 | u32::from(counted),
        }
    }

    pub fn offset(self) -> usize {
        (self.packed >> 1) as usize
    }

    /// Whether it is an identifier in its own right, and not only present inside another.
    pub fn is_counted(self) -> bool {
        self.packed & 1 == 1
    }
}

/// The identifiers of a session's entries, extracted once.
pub(crate) struct Index<'a> {
    pub session: &'a Session,
    pub extractor: &'a Extractor,
    pub catalog: Catalog,
    pub paths: Paths,
    /// Path arguments that no scan would find in prose, such as those with spaces.
    pub irregular: FxHashSet<Symbol>,
    /// The name of the file that was last located, for the next location in it to share.
    last_source: RefCell<Arc<str>>,
    noted: Vec<Noted>,
    /// Where each entry's mentions end in `noted`.
    ends: Vec<u32>,
    /// In plain texts, how many line feeds precede each mention.
    line_feeds: OnceCell<FxHashMap<(EntryId, Symbol), u64>>,
}

/// What the extraction of one entry leaves for the next.
#[derive(Default)]
struct Progress {
    /// Where each symbol was last noted, which tells a repeat within one entry.
    places: Vec<usize>,
    /// The path arguments that are known to be irregular or not.
    tried: FxHashSet<Symbol>,
}

/// Whether the user, the assistant or a tool call wrote the entry.
pub(crate) fn is_citing(entry: &Entry) -> bool {
    matches!(entry.role, Role::User | Role::Assistant | Role::Summary | Role::ToolCall(_))
}

/// Whether the entry's identifiers are counted, rather than only known.
pub(crate) fn is_counting(entry: &Entry) -> bool {
    !matches!(entry.role, Role::System | Role::Boilerplate)
}

impl<'a> Index<'a> {
    /// Extracts what the session's boundaries need.
    pub fn of_boundaries(session: &'a Session, extractor: &'a Extractor) -> Self {
        let mut wanted = vec![None; session.entries.len()];
        for boundary in &session.boundaries {
            let followed = boundary.followed.iter().flat_map(|window| window.iter());
            let cited = followed.filter(|&id| is_citing(&session.entries[id]));
            for id in boundary.before.iter().flat_map(|window| window.iter()).chain(cited) {
                wanted[id.index()].get_or_insert(Names::Skipped);
            }
            boundary.after.iter().for_each(|id| wanted[id.index()] = Some(Names::Reported));
        }
        Self::new(session, extractor, |id| wanted[id.index()])
    }

    /// Extracts the entries for which `wanted` says how.
    pub fn new(
        session: &'a Session,
        extractor: &'a Extractor,
        wanted: impl Fn(EntryId) -> Option<Names>,
    ) -> Self {
        let mut index = Self {
            session,
            extractor,
            catalog: Catalog::default(),
            paths: Paths::new(session.cwd.as_deref()),
            irregular: FxHashSet::default(),
            last_source: RefCell::default(),
            noted: Vec::new(),
            line_feeds: OnceCell::new(),
            ends: Vec::with_capacity(session.entries.len()),
        };
        let mut progress = Progress::default();
        for (id, entry) in session.entries.iter() {
            if let Some(names) = wanted(id) {
                index.extract(entry, &session.entries.text(id), names, &mut progress);
            }
            index.ends.push(u32::try_from(index.noted.len()).unwrap_or(u32::MAX));
        }
        index
    }

    fn extract(&mut self, entry: &Entry, text: &str, names: Names, progress: &mut Progress) {
        let Progress { places, tried } = progress;
        let (first, arguments) = (self.noted.len(), path_arguments(entry));
        let Self { extractor, catalog, noted, .. } = self;
        extractor.mentions(text, &arguments, names, &mut |mention| {
            let symbol = catalog.intern(&mention, extractor);
            let counted = mention.standing == Standing::Counted;
            places.resize(catalog.len(), usize::MAX);
            match noted.get_mut(places[symbol.index()]).filter(|_| places[symbol.index()] >= first)
            {
                Some(earlier) => earlier.packed |= u32::from(counted),
                None => {
                    places[symbol.index()] = noted.len();
                    noted.push(Noted::new(symbol, mention.span.start, counted));
                }
            }
        });
        for path in arguments {
            let symbol = self.catalog.get(Class::Path, path);
            let Some(symbol) = symbol.filter(|&symbol| tried.insert(symbol)) else { continue };
            let mut regular = false;
            scan(path, Names::Reported, &mut |mention| regular |= mention.text == path);
            self.irregular.extend((!regular).then_some(symbol));
        }
    }

    /// The entry's identifiers, credentials and ignored ones included.
    pub fn mentions(&self, id: EntryId) -> &[Noted] {
        let start = id.index().checked_sub(1).map_or(0, |last| self.ends[last]);
        &self.noted[start as usize..self.ends[id.index()] as usize]
    }

    pub fn class_name(&self, symbol: Symbol) -> &'a str {
        self.extractor.class_name(self.catalog.class(symbol))
    }

    /// The identifier as first written, less any credential inside it.
    pub fn spelling(&self, symbol: Symbol) -> String {
        let text = self.catalog.text(symbol);
        // No credential that is worth masking is shorter.
        if text.len() < 24 { text.to_owned() } else { self.mask(text) }
    }

    pub fn locate(&self, id: EntryId) -> Location {
        let location = self.session.locate(self.session.entries[id].stamp);
        let mut source = self.last_source.borrow_mut();
        if location.path.as_os_str() != &**source {
            *source = location.path.to_string_lossy().into();
        }
        Location::new(Arc::clone(&source), location.place)
    }

    /// Like [`locate`](Self::locate), but in a plain text the line that mentions the identifier.
    pub fn locate_mention(&self, id: EntryId, symbol: Symbol) -> Location {
        let mut location = self.locate(id);
        if let Some(line) = location
            .line
            .as_mut()
            .filter(|_| self.session.is_plain_text(self.session.entries[id].stamp))
        {
            let feeds = self.line_feeds.get_or_init(|| self.lines_of_mentions());
            *line += feeds.get(&(id, symbol)).copied().unwrap_or(0);
        }
        location
    }

    fn lines_of_mentions(&self) -> FxHashMap<(EntryId, Symbol), u64> {
        let mut lines = FxHashMap::default();
        for (id, _) in
            self.session.entries.iter().filter(|(_, entry)| self.session.is_plain_text(entry.stamp))
        {
            let feeds: Vec<_> =
                memchr::memchr_iter(b'\n', self.session.entries.text(id).as_bytes()).collect();
            let line = |noted: &Noted| {
                ((id, noted.symbol), feeds.partition_point(|&feed| feed < noted.offset()) as u64)
            };
            lines.extend(self.mentions(id).iter().map(line));
        }
        lines
    }

    /// Where a text has credentials, including those that only another entry labels as such. The
    /// spans are in order and do not overlap.
    pub fn secrets(&self, text: &str) -> Vec<Range<usize>> {
        let mut secrets = credential::spans(text);
        if !self.catalog.has_secrets() {
            return merged(secrets);
        }
        scan(text, Names::Skipped, &mut |mention| {
            let known = self.catalog.get(mention.class, &mention.text);
            if known.is_some_and(|symbol| self.catalog.is_secret(symbol)) {
                secrets.push(mention.span);
            }
        });
        merged(secrets)
    }

    /// The text with every credential masked.
    pub fn mask(&self, text: &str) -> String {
        credential::replace(text, self.secrets(text)).into_owned()
    }

    /// The start of an entry's text, masked and ending in `…` if there is more.
    pub fn opening(&self, id: EntryId, characters: usize) -> String {
        let text = self.session.entries.text(id);
        let text = text.trim();
        // Masking comes first and sees further, so that the cut cannot hide what a credential is.
        let masked = self.mask(
            &text[..text.floor_char_boundary(characters.saturating_mul(4).saturating_add(1024))],
        );
        match masked.char_indices().nth(characters) {
            Some((end, _)) => format!("{}…", &masked[..end]),
            None => masked,
        }
    }
}

/// The spans in order, with those that overlap made one.
fn merged(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, last| {
        let overlaps = next.start < last.end;
        if overlaps {
            last.end = last.end.max(next.end);
        }
        overlaps
    });
    spans
}

/// The paths that a tool call was given. A bare word counts only where it must be a file.
pub(super) fn path_arguments(entry: &Entry) -> Vec<&str> {
    let Some(call) = entry.call() else { return Vec::new() };
    let of_files = matches!(call.action, Action::Read { .. } | Action::Edit);
    let names_something = |path: &&str| {
        path.contains(char::is_alphanumeric)
            && !path.contains(['*', '\n'])
            && !path.contains("://")
            && (of_files || path.contains(['/', '\\', '.']))
    };
    call.paths.iter().map(|path| path.trim_end_matches('/')).filter(names_something).collect()
}
