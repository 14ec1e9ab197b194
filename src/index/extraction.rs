//! Runs the extractor over a session's entries.
//!
//! A long session is cut into runs, which are extracted side by side and then merged in order. The
//! cuts do not depend on the number of threads, so neither does the result.

use compaudit_parsers::{Action, Entry, EntryId, Session, Window};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::catalog::{Catalog, Symbol};
use super::exchanges::Exchanges;
use super::own_text::OwnText;
use super::paths::as_written;
use super::tasks::TaskIds;
use super::{Reader, is_citing};
use crate::Extractor;
use crate::identifier::credential::{Labelled, Secrets};
use crate::identifier::{Class, Mention, Names, Standing, Words, scan};

/// About how much text a run has.
const RUN_BYTES: usize = 1 << 20;

/// How many runs for each thread are held at once.
const RUNS_IN_HAND: usize = 4;

/// With so many runs, each list of the whole gets that much room at once. It costs nothing until it
/// is written to, whereas each doubling would leave a hole in the heap.
const MANY_RUNS: usize = 32;
const AMPLE_BYTES: usize = 40 << 20;

/// An entry's first mention of an identifier.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Noted {
    pub symbol: Symbol,
    /// The offset in bytes, above some flags that sum up all of the entry's mentions.
    packed: u32,
}

impl Noted {
    const COUNTED: u32 = 1;
    const IN_OWN_TEXT: u32 = 2;
    const OUTSIDE_OWN_TEXT: u32 = 4;
    const FLAGS: u32 = 3;

    pub(super) fn new(symbol: Symbol, offset: usize, standing: Standing, own: &OwnText) -> Self {
        let counted = standing == Standing::Counted && !own.is_closing(offset);
        let place = if own.has(offset) { Self::IN_OWN_TEXT } else { Self::OUTSIDE_OWN_TEXT };
        let offset = offset.min((u32::MAX >> Self::FLAGS) as usize) as u32;
        Self {
            symbol,
            packed: offset << Self::FLAGS | place | if counted { Self::COUNTED } else { 0 },
        }
    }

    /// Takes in a later mention in the same entry.
    fn add(&mut self, later: Self) {
        self.packed |= later.packed & ((1 << Self::FLAGS) - 1);
    }

    pub fn offset(self) -> usize {
        (self.packed >> Self::FLAGS) as usize
    }

    /// Whether it is an identifier in its own right, and not only present inside another.
    pub fn is_counted(self) -> bool {
        self.packed & Self::COUNTED != 0
    }

    /// Whether a part of the entry that compaudit wrote mentions it.
    pub fn is_in_own_text(self) -> bool {
        self.packed & Self::IN_OWN_TEXT != 0
    }

    /// Whether any other part does.
    pub fn is_outside_own_text(self) -> bool {
        self.packed & Self::OUTSIDE_OWN_TEXT != 0
    }
}

/// The identifiers in consecutive entries.
#[derive(Default)]
pub(super) struct Extraction {
    pub catalog: Catalog,
    pub secrets: Secrets,
    pub noted: Vec<Noted>,
    /// Where each entry's mentions end in `noted`.
    pub ends: Vec<u32>,
    /// Path arguments that the extractor would not find in prose, such as those with spaces.
    pub irregular: FxHashSet<Symbol>,
    /// Only for the entries that have any.
    pub own: FxHashMap<EntryId, OwnText>,
    exchanges: Exchanges,
    /// Where each symbol was last put in `noted`, to tell when an entry repeats it.
    places: Vec<usize>,
    /// The path arguments that have been tested for `irregular`.
    tested: FxHashSet<Symbol>,
}

/// What is looked for in each entry of a session.
struct Sought<'a> {
    extractor: &'a Extractor,
    tasks: TaskIds,
    /// What becomes of the opaque words that only a tool printed before a boundary.
    printed: Words<'a>,
}

impl Extraction {
    /// `wanted` says for each entry how to extract it, or that only its credentials matter.
    pub fn of(
        reader: Reader<'_>,
        extractor: &Extractor,
        wanted: &[Option<Names>],
        printed: Words<'_>,
    ) -> Self {
        let session = reader.session();
        let sought = Sought { extractor, tasks: TaskIds::of(session), printed };
        let extract = |run: &Window| {
            let (mut own, mut texts) = (Self::default(), reader.texts());
            for id in run.iter() {
                let (entry, text) = (&session.entries[id], texts.get(id));
                let own_text = OwnText::of(reader, id, text);
                match wanted[id.index()] {
                    Some(names) => own.add(entry, text, &own_text, names, &sought),
                    None => own.secrets.learn(Labelled::of(text)),
                }
                own.exchanges.note(id, entry, text);
                own.own.extend((!own_text.is_empty()).then_some((id, own_text)));
                own.ends.push(own.noted.len() as u32);
            }
            own
        };
        let (mut all, mut extracted) = (Self::default(), Vec::new());
        let runs = runs(session);
        let count = runs.len();
        for runs in runs.chunks(RUNS_IN_HAND * rayon::current_num_threads()) {
            let merge = || extracted.into_iter().for_each(|run| all.merge(run, count));
            let each = runs.par_iter().with_max_len(1);
            extracted = rayon::join(merge, || each.map(extract).collect()).1;
        }
        extracted.into_iter().for_each(|run| all.merge(run, count));
        all.secrets.merge(all.exchanges.secrets(reader));
        all.catalog.hide(&all.secrets, extractor);
        all
    }

    /// Takes in the next of that many runs.
    fn merge(&mut self, next: Self, runs: usize) {
        if self.ends.is_empty() {
            *self = next;
            if runs >= MANY_RUNS {
                _ = self.noted.try_reserve(AMPLE_BYTES / size_of::<Noted>());
                self.catalog.make_room(AMPLE_BYTES);
            }
            return;
        }
        let symbols = self.catalog.merge(&next.catalog);
        let (here, start) = (|own: Symbol| symbols[own.index()], self.noted.len());
        let end = |&end: &u32| u32::try_from(start + end as usize).unwrap_or(u32::MAX);
        self.ends.extend(next.ends.iter().map(end));
        self.noted.extend(next.noted.iter().map(|&own| Noted { symbol: here(own.symbol), ..own }));
        self.irregular.extend(next.irregular.into_iter().map(here));
        self.own.extend(next.own);
        self.secrets.merge(next.secrets);
        self.exchanges.merge(next.exchanges);
    }

    fn add(&mut self, entry: &Entry, text: &str, own: &OwnText, names: Names, sought: &Sought<'_>) {
        let Sought { extractor, tasks, printed } = sought;
        let Self { catalog, secrets, noted, irregular, places, tested, .. } = self;
        let (first, arguments) = (noted.len(), path_arguments(entry, text));
        let mut note = |mention: Mention<'_>| {
            let symbol = catalog.intern(&mention, extractor);
            let new = Noted::new(symbol, mention.span.start, mention.standing, own);
            places.resize(catalog.len(), usize::MAX);
            let place = &mut places[symbol.index()];
            if (first..noted.len()).contains(place) {
                noted[*place].add(new);
            } else {
                *place = noted.len();
                noted.push(new);
            }
        };
        let words = if is_citing(entry) {
            Words::Counted
        } else if names == Names::Reported {
            Words::Known
        } else {
            *printed
        };
        secrets.learn(extractor.mentions(text, &arguments, names, words, &mut note));
        tasks.mentions(text).for_each(note);
        for path in arguments {
            let symbol = catalog.get(Class::Path, path);
            let Some(symbol) = symbol.filter(|&symbol| tested.insert(symbol)) else { continue };
            let mut regular = false;
            scan(path, Names::Reported, &mut |mention| regular |= mention.text == path);
            irregular.extend((!regular).then_some(symbol));
        }
    }
}

/// All entries, in runs. A short session stays whole, which saves the merging.
fn runs(session: &Session) -> Vec<Window> {
    let bytes: usize = session.entries.iter().map(|(_, entry)| entry.bytes()).sum();
    let most = if bytes < 4 * RUN_BYTES { usize::MAX } else { RUN_BYTES };
    let (mut runs, mut run, mut held) = (Vec::new(), Window::default(), 0);
    for (id, entry) in session.entries.iter() {
        run.extend([id]);
        held += entry.bytes();
        if held >= most {
            runs.push(std::mem::take(&mut run));
            held = 0;
        }
    }
    runs.push(run);
    runs
}

/// The paths that a tool call was given. A word with no `/` or `.` counts only if the tool reads
/// or edits files.
fn path_arguments<'a>(entry: &'a Entry, text: &str) -> Vec<&'a str> {
    let Some(call) = entry.call() else { return Vec::new() };
    let of_files = matches!(call.action, Action::Read { .. } | Action::Edit);
    let names_something = |path: &&str| {
        path.contains(char::is_alphanumeric)
            && memchr::memchr2(b'*', b'\n', path.as_bytes()).is_none()
            && !path.contains("://")
            && (of_files || path.contains(['/', '\\', '.']))
    };
    let is_command = matches!(call.action, Action::Shell { .. });
    let written =
        call.paths.iter().map(|path| if is_command { as_written(path, text) } else { path });
    written.map(|path| path.trim_end_matches('/')).filter(names_something).collect()
}
