//! The interface that each harness's module implements.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use crate::problem::Problems;
use crate::read::json::Fields;
use crate::read::seams::Seams;
use crate::read::span;
use crate::source::Source;
use crate::source::sqlite::Database;
use crate::timeline::note_changes;
use crate::{Boundary, Harness, Problem, Session, Severity};

/// The home folder and the variables that decide where stores are.
#[derive(Clone, Debug)]
pub struct Environment {
    home: PathBuf,
    variables: HashMap<OsString, OsString>,
}

impl Environment {
    /// This process's environment.
    pub fn current() -> Self {
        Self::new(std::env::home_dir().unwrap_or_default(), std::env::vars_os())
    }

    /// An environment with that home folder and those variables.
    pub fn new<K: Into<OsString>, V: Into<OsString>>(
        home: impl Into<PathBuf>,
        variables: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        let variables = variables.into_iter().map(|(k, v)| (k.into(), v.into())).collect();
        Self { home: home.into(), variables }
    }

    /// The home folder.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The path in a variable, with a leading `~` expanded; `None` if it is unset or empty.
    pub fn path(&self, variable: &str) -> Option<PathBuf> {
        let value = self.variables.get(std::ffi::OsStr::new(variable))?;
        (!value.is_empty()).then(|| self.expand(Path::new(value)))
    }

    /// The path in a variable, or else `default` under the home folder.
    pub fn path_or(&self, variable: &str, default: &str) -> PathBuf {
        self.path(variable).unwrap_or_else(|| self.home.join(default))
    }

    pub(crate) fn expand(&self, path: &Path) -> PathBuf {
        path.strip_prefix("~").map_or_else(|_| path.to_owned(), |rest| self.home.join(rest))
    }
}

/// How one harness's stores are recognised and read.
pub(crate) trait Format: Sync {
    fn harness(&self) -> Harness;

    /// Where the harness keeps its sessions, honouring its own overrides.
    fn default_stores(&self, environment: &Environment) -> Vec<PathBuf>;

    /// Whether a JSON record proves that its file is a store. It is asked of a file's first
    /// records in turn, since a file may have lost its start.
    fn recognises_record(&self, record: &Fields<'_>) -> bool;

    /// Words of which every store and stream has one, and every boundary's record too. A file with
    /// none is not parsed beyond its start. They must also be found in JSON that is within a string.
    fn telltales(&self) -> &'static [&'static str];

    /// Whether a record is that of a boundary, even if it has lost a member that
    /// [`recognises_record`](Self::recognises_record) asks for.
    fn is_boundary(&self, record: &Fields<'_>) -> bool;

    /// Whether a record is one that a session may have before its first message, and that proves
    /// nothing where any other is recognised.
    fn precedes_messages(&self, _record: &Fields<'_>) -> bool {
        false
    }

    /// Whether a record that it recognises is an event of a headless run's output.
    fn prints(&self, _record: &Fields<'_>) -> bool {
        false
    }

    /// Why a file in which a record was recognised cannot be checked, if it cannot.
    fn cannot_check(&self, _file: &Source) -> Option<Uncheckable> {
        None
    }

    /// Whether a file in which no record was recognised starts as a store does that is one record.
    fn recognises_start(&self, _start: &str) -> bool {
        false
    }

    /// Whether a SQLite database with these tables is a store.
    fn recognises_tables(&self, _tables: &[String]) -> bool {
        false
    }

    /// Whether a folder is one store as a whole. Nothing in it is looked at again, and naming a
    /// file in it names the folder. Asked of every folder, so a "no" must be cheap.
    fn recognises_folder(&self, _folder: &Source) -> bool {
        false
    }

    /// Whether a file or folder met in a search must not be opened: it holds credentials, or text
    /// that only looks like a session. Asked of every harness's files, so it must be specific.
    fn passes_over(&self, path: &Source) -> bool;

    /// Whether only a store would have this file's name and place. If its content is then not
    /// recognised, that is a problem rather than a file to pass over.
    fn expects(&self, file: &Source) -> bool;

    /// Whether a file is still where the harness wrote it, and so holds one session and has its
    /// name. Any other is read through once to find out.
    fn is_in_place(&self, file: &Source) -> bool {
        self.expects(file)
    }

    /// Tells its sessions apart where several follow each other in one file.
    fn seams(&self) -> Box<dyn Seams>;

    /// What its parser searches a file for before it reads one. The pass that looks for seams then
    /// makes that search too.
    fn markers(&self) -> &'static [&'static str] {
        &[]
    }

    /// Lists the sessions in all of this harness's stores that a search found, sorted by path.
    fn sessions(&self, stores: Vec<Store>, problems: &mut Problems) -> Vec<StoredSession>;
}

/// A kind of conversation in which a compaction could not be seen.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Uncheckable {
    /// What it is, as in "the output of `codex exec --json`".
    pub kind: &'static str,
    /// Why it cannot be checked, and what to keep instead.
    pub advice: &'static str,
}

/// Something that a [`Format`] has recognised.
#[derive(Debug)]
pub(crate) enum Store {
    File(Source),
    Folder(Source),
    Database(Database),
}

impl Store {
    pub fn into_file(self) -> Option<Source> {
        match self {
            Self::File(input) => Some(input),
            Self::Folder(_) | Self::Database(_) => None,
        }
    }

    pub fn source(&self) -> &Source {
        match self {
            Self::File(source) | Self::Folder(source) => source,
            Self::Database(database) => database.source(),
        }
    }
}

/// How much of a session is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Depth {
    /// Only its boundaries matter. A session that provably has none may come back with no entries.
    Boundaries,
    /// All of it.
    Full,
    /// Like `Boundaries`, but it must also be known when it [started](Session::started) and was
    /// [updated](Session::updated).
    Dated,
    /// Like `Dated`, but its [charges](Session::charges) are wanted too.
    Tokens,
}

type Reader = dyn Fn(Depth, &mut Problems) -> Result<Vec<Session>, Problem> + Send + Sync;

type IsEarlier = dyn Fn(&Session, &Boundary) -> bool + Send + Sync;

type FamilyReader =
    dyn Fn(&[usize], Depth, &mut Problems) -> Result<Vec<Session>, Problem> + Send + Sync;

/// Which of a harness's sessions continue which, all by their numbers.
pub(crate) struct Kinship {
    pub parents: Vec<Option<usize>>,
    /// Reads several, each of which but the first continues an earlier one. The first session that
    /// it returns has a fork for each, and any others share the first's file.
    pub reader: Box<FamilyReader>,
}

impl Kinship {
    /// Tells the sessions, which are in the order of their numbers.
    pub fn attach(self, sessions: &mut [StoredSession]) {
        let kinship = Arc::new(self);
        for (number, stored) in sessions.iter_mut().enumerate() {
            stored.kin = Some((Arc::clone(&kinship), number));
        }
    }
}

/// A session that has been found but not read.
pub struct StoredSession {
    /// The harness that wrote it.
    pub harness: Harness,
    /// Its id in that harness.
    pub id: String,
    /// Another name that it answers to: that of its file, where files are named for sessions.
    pub alias: Option<String>,
    /// The file, folder or database that holds it.
    pub source: PathBuf,
    /// When it was last written, as far as can be told without reading it.
    pub modified: Option<SystemTime>,
    /// Whether it is known to be a sub-agent.
    pub subagent: bool,
    /// Its relatives, and its number among them.
    pub(crate) kin: Option<(Arc<Kinship>, usize)>,
    is_earlier: Option<Box<IsEarlier>>,
    /// `source` in a form that can be opened, to date an unparsed session and to hash its files.
    pub(crate) log: Source,
    reader: Box<Reader>,
}

/// What came of reading a [`StoredSession`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Reading {
    /// The session, followed by any sub-agents that share its file. Empty if it is unreadable.
    pub sessions: Vec<Session>,
    /// What was wrong with it.
    pub problems: Vec<Problem>,
}

impl Reading {
    /// Keeps only the sessions, or the [members](Session::members) of a family, that `is_wanted`
    /// picks. Damage that concerns none of them is dropped too.
    pub fn retain(&mut self, is_wanted: impl Fn(&Session) -> bool) {
        let had_sessions = !self.sessions.is_empty();
        self.sessions.retain_mut(|session| {
            let forks = &mut session.forks.all;
            for fork in forks.iter_mut() {
                if !is_wanted(&fork.about) {
                    fork.place = None;
                }
            }
            if forks.is_empty() {
                is_wanted(session)
            } else {
                forks.iter().any(|fork| fork.place.is_some())
            }
        });
        let is_all_dropped = had_sessions && self.sessions.is_empty();
        let forks = self.sessions.first().map(|session| &session.forks);
        let unreached = forks.map(|forks| forks.unreached_problems()).unwrap_or_default();
        self.problems.retain(|problem| {
            let is_wanted = !is_all_dropped && !unreached.contains(problem);
            is_wanted || problem.severity == Severity::Unreadable
        });
    }
}

impl StoredSession {
    /// `modified` starts as the source's own time, which a parser corrects for a folder or a
    /// database.
    pub(crate) fn new(
        harness: Harness,
        id: impl Into<String>,
        source: &Source,
        reader: impl Fn(Depth, &mut Problems) -> Result<Vec<Session>, Problem> + Send + Sync + 'static,
    ) -> Self {
        let (log, modified, source) = (source.clone(), source.modified(), source.path().to_owned());
        let (id, reader) = (id.into(), Box::new(reader));
        Self {
            harness,
            id,
            alias: None,
            source,
            modified,
            subagent: false,
            kin: None,
            is_earlier: None,
            log,
            reader,
        }
    }

    /// The same session, with the boundaries that `is_earlier` picks marked as such.
    pub(crate) fn marking_earlier(
        self,
        is_earlier: impl Fn(&Session, &Boundary) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self { is_earlier: Some(Box::new(is_earlier)), ..self }
    }

    /// Marks those boundaries of a session that holds this one.
    pub(crate) fn mark_earlier(&self, holder: &mut Session, positions: Range<usize>) {
        let Some(is_earlier) = &self.is_earlier else { return };
        for position in positions {
            holder.boundaries[position].earlier = is_earlier(holder, &holder.boundaries[position]);
        }
    }

    /// Reads the session from its store as it is now, or from a log of requests as it was found.
    pub fn read(&self, depth: Depth) -> Reading {
        if depth == Depth::Dated {
            return self.read_dated();
        }
        let mut problems = Problems::default();
        let read = (self.reader)(depth, &mut problems);
        let mut sessions = problems.note(read).unwrap_or_default();
        let problems = problems.into_vec();
        for session in &mut sessions {
            self.complete(session, &problems);
        }
        Reading { sessions, problems }
    }

    /// Adds what no parser knows to a session that was read from this store, with those problems.
    pub(crate) fn complete(&self, session: &mut Session, problems: &[Problem]) {
        note_changes(session);
        session.damaged |= !problems.is_empty();
        session.store = Some(self.log.clone());
        session.alias = self.alias.clone().filter(|_| session.id == self.id);
        if session.forks.all.is_empty() {
            self.mark_earlier(session, 0..session.boundaries.len());
        }
    }

    /// A session that is ruled out unparsed is dated by the two ends of its file, or else read whole.
    fn read_dated(&self) -> Reading {
        let mut reading = self.read(Depth::Boundaries);
        for session in reading.sessions.iter_mut().filter(|own| own.entries.is_empty()) {
            session.span = span::of(&self.log);
            if session.span.is_none() {
                return self.read(Depth::Full);
            }
        }
        reading
    }
}

impl fmt::Debug for StoredSession {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("StoredSession");
        fields.field("harness", &self.harness).field("id", &self.id).field("source", &self.source);
        fields.finish_non_exhaustive()
    }
}
