//! The files that the agent had read or edited: their names, their contents, and later reads.

use compaudit_parsers::{Action, EntryId, Kind, Origin, Role, Session};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Scope;
use super::fate::Fates;
use super::sequel::{is_failure, tokens};
use crate::identifier::Class;
use crate::report::{Contents, Fate, File, Reread};

/// A boundary's files, and the calls after it that failed on one whose contents were gone.
#[derive(Default)]
pub(super) struct Files {
    /// By how often they were touched, with recent touches weighing more.
    pub listed: Vec<File>,
    pub failures: Vec<(EntryId, String)>,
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
    reread: Option<Reread>,
}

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

/// The entries of the window before, less the calls that failed.
fn succeeded(scope: &Scope<'_>) -> Vec<(usize, EntryId)> {
    let (session, window) = (scope.session, || scope.before.window.iter());
    let failures = window().filter(|&id| is_failure(session, id));
    let failed: FxHashSet<_> = failures.filter_map(|id| session.entries[id].answers()).collect();
    window().enumerate().filter(|(_, id)| !failed.contains(id)).collect()
}

fn is_shell(session: &Session, id: EntryId) -> bool {
    session.entries[id].call().is_some_and(|call| matches!(call.action, Action::Shell { .. }))
}

/// The keys of the files that the harness may have put back without a record. It picks those that
/// its own file tools touched last: it does not know what a shell command read.
pub(super) fn maybe_put_back(scope: &Scope<'_>) -> FxHashSet<String> {
    let (most, mut files) = (scope.boundary.unrecorded_files, FxHashSet::default());
    if most == 0 {
        return files;
    }
    let newest_first = succeeded(scope).into_iter().rev().map(|(_, id)| id);
    let by_tools = newest_first.filter(|&id| !is_shell(scope.session, id));
    for (path, _) in by_tools.flat_map(|id| touches(scope.session, id)) {
        if files.insert(scope.index.paths.key(path)) && files.len() == most {
            break;
        }
    }
    files
}

pub(super) fn of(scope: &Scope<'_>, fates: &Fates) -> Files {
    if !scope.reach.needs_files(scope.index, scope.sequel) {
        return Files::default();
    }
    let mut files = touched_before(scope, fates);
    note_contents(scope, &mut files);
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
    Files { listed: ranked.into_iter().map(file).collect(), failures }
}

impl Touched<'_> {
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
}

fn touched_before<'a>(scope: &Scope<'a>, fates: &Fates) -> FxHashMap<String, Touched<'a>> {
    let (session, index) = (scope.session, scope.index);
    let mut files = FxHashMap::default();
    let (length, put_back) = (scope.before.window.len() as f64, maybe_put_back(scope));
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
                reread: None,
            });
            let fate = index
                .catalog
                .get(Class::Path, spelling)
                .and_then(|symbol| fates.unaided(scope, symbol));
            file.name = file.name.into_iter().chain(fate).min();
            (file.spelling, file.last) = (spelling, id);
            *if touch == Touch::Read { &mut file.reads } else { &mut file.edits } += 1;
            // The last touch weighs ten times the first.
            file.weight += 0.1 + 0.9 * ((place + 1) as f64 / length).powi(2);
        }
    }
    files
}

fn note_contents(scope: &Scope<'_>, files: &mut FxHashMap<String, Touched<'_>>) {
    let session = scope.session;
    for &(id, _) in scope.after.entries.iter().filter(|&&(id, _)| !is_failure(session, id)) {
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
fn note_rereads(
    scope: &Scope<'_>,
    files: &mut FxHashMap<String, Touched<'_>>,
) -> Vec<(EntryId, String)> {
    let (session, mut failures) = (scope.session, Vec::new());
    for &id in scope.sequel.entries.iter().filter(|&&id| session.entries[id].call().is_some()) {
        let read = touches(session, id).count().max(1) as u64;
        for (path, touch) in touches(session, id) {
            let Some(file) = files.get_mut(&scope.index.paths.key(path)) else { continue };
            if scope.sequel.failed(session, id) {
                // A shell command may fail for reasons that have nothing to do with the file.
                let is_gone = file.contents(scope) != Contents::Kept && !file.maybe_put_back;
                if file.reread.is_none() && is_gone && !is_shell(session, id) {
                    failures.push((id, scope.index.mask(path)));
                }
            } else if touch == Touch::Read {
                let first = || Reread { times: 0, tokens: 0, location: scope.index.locate(id) };
                let reread = file.reread.get_or_insert_with(first);
                reread.times += 1;
                let output = scope.sequel.outputs.get(&id);
                reread.tokens += output.map_or(0, |&output| tokens(session, output) / read);
            }
        }
    }
    failures
}
