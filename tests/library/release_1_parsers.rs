//! Every public item that `compaudit-parsers` had in release 1, at its path and with its type.

use std::borrow::Cow;
use std::error::Error;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::Index;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use compaudit_parsers::*;

structure! {
    Boundary: [Clone, Debug]
    key: String, keyed_by_content: bool, inherited: bool, kind: Kind, trigger: Trigger,
    fidelity: Fidelity, stamp: Stamp, previous: Previous, model: Option<String>,
    tokens_before: Option<u64>, tokens_after: Option<u64>, before: Option<Window>, after: Window,
    followed: Vec<Window>, summariser_limit: Option<usize>, pointer: Option<String>,
    unrecorded_reinjection: bool,
}
enumeration! { Kind: [Copy, Debug, Ord, Hash] Summary, Opaque, Prune, Reset }
enumeration! { Trigger: [Copy, Debug, Ord, Hash] Manual, Auto, Unknown }
enumeration! {
    Fidelity: [Clone, Debug, Ord]
    Exact, Approximate { 0: &'static str }, Partial { 0: &'static str },
}
enumeration! {
    Previous: [Copy, Debug, Eq, From<Option<usize>>]
    None, Boundary { 0: usize }, Unknown,
}
structure! { Entries: [Debug, Default, Index<EntryId>] }
structure! { EntryId: [Copy, Debug, Ord, Hash] }
structure! { Entry: [Clone, Debug] role: Role, origin: Origin, cut: bool, stamp: Stamp }
enumeration! {
    Role: [Clone, Debug, Eq]
    System, Boilerplate, Injected, File { 0: Box<str> }, User, Assistant, Summary, Digest,
    SkillBody { 0: Box<SkillBody> }, ToolCall { 0: Arc<ToolCall> },
    ToolOutput { call: Option<EntryId>, failed: bool },
}
enumeration! { Origin: [Copy, Debug, Eq] Original, Copy, Reinjected }
structure! {
    SkillBody: [Clone, Debug, Eq]
    name: String, path: Option<String>, call: Option<EntryId>, loader: Loader,
}
enumeration! { Loader: [Copy, Debug, Eq] Harness, File }
structure! { ToolCall: [Clone, Debug, Eq, Hash] tool: String, action: Action, paths: Vec<String> }
enumeration! {
    Action: [Clone, Debug, Eq, Hash]
    Read { partial: bool }, Edit, Shell { command: Range<usize> }, LoadSkill { 0: String },
    Plan { replace: bool, todos: Vec<Todo> }, Other,
}
structure! { Todo: [Clone, Debug, Eq, Hash] id: Option<String>, text: Option<String>, done: bool }
structure! { Stamp: [Copy, Debug, Eq] }
structure! { Location<'static>: [Copy, Debug, Eq, Display] path: &'static Path, place: Place }
enumeration! {
    Place: [Copy, Debug, Ord]
    File, Line { 0: u64 }, Row { table: &'static str, row: u64 },
}
structure! {
    Session: [Debug]
    harness: Harness, id: String, source: PathBuf, cwd: Option<String>, parent: Option<String>,
    entries: Entries, boundaries: Vec<Boundary>, live: Window, head: Option<usize>,
    usage: Vec<Usage>, tasks: Vec<Task>, damaged: bool,
}
structure! { Usage: [Copy, Debug, Eq] stamp: Stamp, tokens: u64, since: Option<usize> }
structure! { Task: [Clone, Debug, Eq] call: EntryId, id: Option<String>, ended: Option<EntryId> }
structure! {
    Window: [Clone, Debug, Default, Eq, Extend<EntryId>, FromIterator<EntryId>, FromIterator<Range<EntryId>>]
}
structure! { Harness: [Copy, Debug, Ord, Hash, Display] }
structure! { Environment: [Clone, Debug] }
enumeration! { Depth: [Copy, Debug, Eq] Boundaries, Full }
structure! {
    StoredSession: [Debug]
    harness: Harness, id: String, source: PathBuf, modified: Option<SystemTime>, subagent: bool,
}
structure! { Reading: [Debug] sessions: Vec<Session>, problems: Vec<Problem> }
structure! {
    Problem: [Clone, Ord, Error]
    source: PathBuf, place: Place, severity: Severity, message: String,
}
enumeration! { Severity: [Copy, Debug, Ord] Damaged, Incomplete, Unreadable }
structure! {
    Discovery: [Debug, Default]
    sessions: Vec<StoredSession>, passed_over: usize, problems: Vec<Problem>,
}

signatures! {
    commands => fn(&str) -> Vec<Vec<String>>;
    read_text => fn(&Path) -> Result<String, Problem>;
    |paths, harnesses| discover(paths, harnesses) => fn(&[PathBuf], &[Harness]) -> Discovery;
    messages::HARNESS => Harness;
    messages::compare => fn(&Path, &Path) -> Reading;
    messages::text => fn(&Path) -> Reading;
    Harness::all => fn() -> Vec<Harness>;
    Harness::named => fn(&str) -> Option<Harness>;
    Harness::name => fn(Harness) -> &'static str;
    Harness::default_stores => fn(Harness, &Environment) -> Vec<PathBuf>;
    Environment::current => fn() -> Environment;
    Environment::new => fn(PathBuf, Vec<(String, &'static str)>) -> Environment;
    Environment::home => fn(&Environment) -> &Path;
    Environment::path => fn(&Environment, &str) -> Option<PathBuf>;
    Environment::path_or => fn(&Environment, &str, &str) -> PathBuf;
    StoredSession::read => fn(&StoredSession, Depth) -> Reading;
    Problem::new => fn(Severity, &'static str, u8) -> Problem;
    Problem::location => fn(&Problem) -> Location<'_>;
    Session::locate => fn(&Session, Stamp) -> Location<'_>;
    Session::is_plain_text => fn(&Session, Stamp) -> bool;
    Session::files => fn(&Session) -> Vec<&Path>;
    Session::updated => fn(&Session) -> Option<jiff::Timestamp>;
    Stamp::time => fn(&Stamp) -> Option<Timestamp>;
    Previous::index => fn(Previous) -> Option<usize>;
    EntryId::index => fn(EntryId) -> usize;
    Entry::bytes => fn(&Entry) -> usize;
    Entry::call => fn(&Entry) -> Option<&ToolCall>;
    Entry::answers => fn(&Entry) -> Option<EntryId>;
    Entries::len => fn(&Entries) -> usize;
    Entries::is_empty => fn(&Entries) -> bool;
    Entries::text => fn(&Entries, EntryId) -> Cow<'_, str>;
    Entries::failure => fn(&Entries) -> Option<&std::io::Error>;
    |entries| entries.iter().next_back() => fn(&Entries) -> Option<(EntryId, &Entry)>;
    |entries, id| &entries[id] => fn(&Entries, EntryId) -> &Entry;
    Window::len => fn(&Window) -> usize;
    Window::is_empty => fn(&Window) -> bool;
    |window| window.iter().clone().next_back() => fn(&Window) -> Option<EntryId>;
    ToolCall::skill => fn(&ToolCall) -> Option<&str>;
    |call| call.files_read().next() => fn(&ToolCall) -> Option<&str>;
    |path, place| Location { path, place } => fn(&Path, Place) -> Location<'_>;
}
