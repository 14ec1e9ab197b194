//! The files that the agent had read or edited: their names, their contents, and later reads.

use std::borrow::Cow;

use compaudit_parsers::{Action, Boundary, EntryId, Failure, Kind, Origin, Role, Session, Window};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Scope;
use super::fate::Fates;
use super::sequel::{is_failure, tokens};
use crate::identifier::Class;
use crate::index::paths::as_written;
use crate::index::{Index, KnownLines};
use crate::report::{Contents, Fate, File, Reread};

/// How many of a file's last reads, and of its last edits, tell what was known of it.
const RECALLED: usize = 16;

/// A boundary's files, and the calls after it that failed on one whose contents were gone.
pub(super) struct Files {
    /// By how often they were touched, with recent touches weighing more.
    pub listed: Vec<File>,
    pub failures: Vec<FileFailure>,
}

pub(super) struct FileFailure {
    pub call: EntryId,
    /// Masked.
    pub path: String,
    /// The last entry before the boundary that read, changed or attached the file.
    pub last_touch: EntryId,
}

#[derive(Clone, Copy, PartialEq)]
enum Touch {
    Read,
    Edit,
}

struct Touched<'a> {
    spelling: &'a str,
    name: Option<Fate>,
    last: EntryId,
    reads: usize,
    edits: usize,
    weight: f64,
    /// How many entries of after hold some of its contents, and whether one holds all.
    held: usize,
    held_whole: bool,
    /// Whether the harness cut one of those entries.
    shortened: bool,
    /// Whether the harness may have put it back without a record.
    maybe_put_back: bool,
    /// Whether the harness had shown it: it does not know what a shell command printed.
    by_tool: bool,
    /// The entries that touched it, in order.
    touches: Vec<(EntryId, Touch)>,
    /// What they showed of it, once it is read again.
    known: Option<KnownLines>,
    reread: Option<Reread>,
}

type ByKey<'a> = FxHashMap<Cow<'a, str>, Touched<'a>>;

/// The files that an entry asks for, changes or attaches.
fn touches(session: &Session, id: EntryId) -> impl Iterator<Item = (&str, Touch)> {
    let role = &session.entries[id].role;
    let attached = if let Role::File(path) = role { Some((&**path, Touch::Read)) } else { None };
    let called = session.entries[id].call().into_iter().flat_map(|call| {
        let edited = call.paths.iter().filter(|_| call.action == Action::Edit);
        call.files_read()
            .map(|path| (path, Touch::Read))
            .chain(edited.map(|path| (&**path, Touch::Edit)))
    });
    attached.into_iter().chain(called)
}

/// The keys of the files that an entry touches, or that the call which it answers did.
pub(super) fn named_by<'a>(
    index: &'a Index<'_>,
    id: EntryId,
) -> impl Iterator<Item = Cow<'a, str>> + use<'a> {
    let session = index.session;
    let paths = &index.paths;
    touches(session, session.entries[id].answers().unwrap_or(id)).map(|(path, _)| paths.key(path))
}

/// The keys of the files that a prune concerns: those of which it dropped something, and those that
/// the agent then touched.
pub(super) fn concerned<'a>(index: &'a Index<'_>, prune: &Boundary) -> FxHashSet<Cow<'a, str>> {
    let entries = prune.change.dropped.iter().chain(prune.followed.iter().flat_map(Window::iter));
    entries.flat_map(|id| named_by(index, id)).collect()
}

/// The entries of the window before with their places in it, less the calls that failed.
fn succeeded(scope: &Scope<'_>) -> impl DoubleEndedIterator<Item = (usize, EntryId)> {
    let session = scope.session;
    let window = scope.before.entries.iter().copied();
    let failures = window.clone().filter(|&id| is_failure(session, id));
    let failed: FxHashSet<_> = failures.filter_map(|id| session.entries[id].answers()).collect();
    window.enumerate().filter(move |(_, id)| !failed.contains(id))
}

fn is_shell(session: &Session, id: EntryId) -> bool {
    session.entries[id].call().is_some_and(|call| matches!(call.action, Action::Shell { .. }))
}

/// The keys of the files that the harness may have put back without a record. It picks those that
/// its own file tools touched last: it does not know what a shell command read.
pub(super) fn maybe_put_back<'a>(scope: &Scope<'a>) -> FxHashSet<Cow<'a, str>> {
    let (most, mut files) = (scope.boundary.unrecorded_files, FxHashSet::default());
    if most == 0 {
        return files;
    }
    let newest_first = succeeded(scope).rev().map(|(_, id)| id);
    let by_tools = newest_first.filter(|&id| !is_shell(scope.session, id));
    for (path, _) in by_tools.flat_map(|id| touches(scope.session, id)) {
        if files.insert(scope.index.paths.key(path)) && files.len() == most {
            break;
        }
    }
    files
}

pub(super) fn of(scope: &Scope<'_>, fates: &Fates) -> Files {
    let mut files = touched_before(scope, fates);
    note_contents(scope, &mut files);
    if !scope.boundary.is_compaction() {
        let concerned = concerned(scope.index, scope.boundary);
        files.retain(|key, file| concerned.contains(key) && file.contents(scope) != Contents::Kept);
    }
    let failures = note_rereads(scope, &mut files);
    let mut ranked: Vec<_> = files.into_values().collect();
    ranked.sort_by(|a, b| b.weight.total_cmp(&a.weight).then(a.spelling.cmp(b.spelling)));
    let absent = if scope.boundary.kind == Kind::Opaque { Fate::Unknown } else { Fate::Lost };
    let file = |touched: Touched<'_>| File {
        path: scope.index.mask(touched.spelling),
        reads: touched.reads,
        edits: touched.edits,
        name: match touched.name.unwrap_or(absent) {
            _ if touched.held > 0 => Fate::Kept,
            Fate::Lost if touched.maybe_put_back => Fate::Unknown,
            name => name,
        },
        contents: touched.contents(scope),
        last_touched: scope.index.locate(touched.last),
        reread: touched.reread,
    };
    let mut listed: Vec<_> = ranked.into_iter().map(file).collect();
    listed.shrink_to_fit();
    Files { listed, failures }
}

impl Touched<'_> {
    /// How many tokens of a later read the agent had read or written before the boundary.
    fn tokens_known(&mut self, index: &Index<'_>, output: EntryId) -> u64 {
        let known = self.known.get_or_insert_with(|| {
            let mut known = KnownLines::default();
            for kind in [Touch::Read, Touch::Edit] {
                let newest_first = self.touches.iter().rev().filter(|(_, touch)| *touch == kind);
                for &(id, _) in newest_first.take(RECALLED) {
                    let shown = if kind == Touch::Read { index.returned_by(id) } else { None };
                    known.learn(&index.text(shown.unwrap_or(id)), 0);
                }
            }
            known
        });
        let mut bytes = 0;
        known.find_in(&index.text(output), |length, _| bytes += length as u64);
        bytes.div_ceil(4)
    }

    fn contents(&self, scope: &Scope<'_>) -> Contents {
        match self.held {
            0 if scope.boundary.kind == Kind::Opaque => Contents::Unknown,
            0 if self.maybe_put_back => Contents::Unknown,
            0 => Contents::Gone,
            held if self.held_whole || held >= self.reads + self.edits && !self.shortened => {
                Contents::Kept
            }
            _ => Contents::Partial,
        }
    }

    /// Whether a call on it went wrong while its contents were gone.
    fn explains_failure(&self, scope: &Scope<'_>, call: EntryId) -> bool {
        let Scope { session, index, sequel, .. } = scope;
        // A shell command may fail for reasons that have nothing to do with the file.
        if self.reread.is_some() || is_shell(session, call) || !sequel.went_wrong(session, call) {
            return false;
        }
        match sequel.outputs.get(&call).and_then(|&output| Failure::of(&index.text(output))) {
            // The refusal itself shows that the harness did not put the file back.
            Some(Failure::Unread) => self.by_tool,
            Some(Failure::TooLarge | Failure::Cancelled | Failure::Denied) => false,
            Some(Failure::Missing) | None => {
                self.contents(scope) != Contents::Kept && !self.maybe_put_back
            }
        }
    }
}

fn touched_before<'a>(scope: &Scope<'a>, fates: &Fates) -> ByKey<'a> {
    let (session, index) = (scope.session, scope.index);
    let mut files = FxHashMap::default();
    let length = scope.before.entries.len() as f64;
    let put_back = maybe_put_back(scope);
    for (place, id) in succeeded(scope) {
        for (spelling, touch) in
            touches(session, id).filter(|(path, _)| !index.extractor.ignores(path))
        {
            let file = files.entry(index.paths.key(spelling)).or_insert_with_key(|key| Touched {
                spelling,
                name: None,
                last: id,
                reads: 0,
                edits: 0,
                weight: 0.0,
                held: 0,
                held_whole: false,
                shortened: false,
                maybe_put_back: put_back.contains(key),
                by_tool: false,
                touches: Vec::new(),
                known: None,
                reread: None,
            });
            file.name = file.name.into_iter().chain(name_of(scope, fates, id, spelling)).min();
            file.spelling = spelling;
            file.last = id;
            file.by_tool |= !is_shell(session, id);
            *if touch == Touch::Read { &mut file.reads } else { &mut file.edits } += 1;
            file.touches.push((id, touch));
            // The last touch weighs ten times the first.
            file.weight += 0.1 + 0.9 * ((place + 1) as f64 / length).powi(2);
        }
    }
    files
}

/// The fate of a file's name. A command that ran in another folder wrote only the end of it, and
/// the new context may have more.
fn name_of(scope: &Scope<'_>, fates: &Fates, id: EntryId, path: &str) -> Option<Fate> {
    let Index { catalog, paths, .. } = scope.index;
    let fate_of = |spelling| fates.unaided(scope, catalog.get(Class::Path, spelling)?);
    let written =
        if is_shell(scope.session, id) { as_written(path, &scope.index.text(id)) } else { path };
    if written == path {
        return fate_of(path);
    }
    let is_same_file = |symbol| {
        let other = catalog.text(symbol);
        catalog.class(symbol) == Class::Path
            && other.ends_with(written)
            && paths.key(other) == paths.key(path)
    };
    let in_full = scope.after.symbols().any(is_same_file).then_some(Fate::Respelled);
    [fate_of(path), fate_of(written), in_full].into_iter().flatten().min()
}

fn note_contents<'a>(scope: &Scope<'a>, files: &mut ByKey<'a>) {
    let session = scope.session;
    for id in scope.after.entries.iter().map(|sent| sent.id).filter(|&id| !is_failure(session, id))
    {
        let entry = &session.entries[id];
        // What was read is in the output; what was written is in the call.
        let (asked, carries) = match (entry.answers(), &entry.role) {
            (Some(call), _) => (call, Touch::Read),
            (None, Role::File(_)) => (id, Touch::Read),
            (None, _) => (id, Touch::Edit),
        };
        for (path, _) in touches(session, asked).filter(|&(_, touch)| touch == carries) {
            if let Some(file) = files.get_mut(&scope.index.paths.key(path)) {
                file.held += 1;
                file.held_whole |= carries == Touch::Read && !entry.cut;
                file.shortened |= entry.cut && entry.origin != Origin::Original;
            }
        }
    }
}

/// Returns the calls that failed on a file whose contents were gone and not yet read again.
fn note_rereads<'a>(scope: &Scope<'a>, files: &mut ByKey<'a>) -> Vec<FileFailure> {
    let (session, mut failures) = (scope.session, Vec::new());
    for &id in scope.sequel.entries.iter().filter(|&&id| session.entries[id].call().is_some()) {
        let read = touches(session, id).count().max(1) as u64;
        for (path, touch) in touches(session, id) {
            let Some(file) = files.get_mut(&scope.index.paths.key(path)) else { continue };
            if scope.sequel.came_to_nothing(session, id) {
                if file.explains_failure(scope, id) {
                    let path = scope.index.mask(path);
                    failures.push(FileFailure { call: id, path, last_touch: file.last });
                }
            } else if touch == Touch::Read {
                // One call may print several files.
                let again = scope.sequel.outputs.get(&id).map_or(0, |&output| {
                    file.tokens_known(scope.index, output).min(tokens(session, output) / read)
                });
                let first = || Reread { times: 0, tokens: 0, location: scope.index.locate(id) };
                let reread = file.reread.get_or_insert_with(first);
                reread.times += 1;
                reread.tokens += again;
            }
        }
    }
    failures
}
