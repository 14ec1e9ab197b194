//! Logs of model requests, and traces: all that an agent built on an SDK leaves behind.
//!
//! Nothing in such a log marks a boundary. It is a request that has lost part of the one that it
//! follows, and its windows are those two requests.
//!
//! ```text
//! records ─ container ─▶ calls ─ shape ─▶ atoms ─ thread ─▶ conversations ─ session ─▶ sessions
//! ```
//!
//! A conversation may run through many files, and a file may have thousands. So all the logs that a
//! search finds are read together, once, and each conversation is then built from what that left.

pub(crate) mod atoms;
pub(crate) mod change;
mod collect;
pub(crate) mod container;
mod conversations;
mod exchange;
pub(crate) mod gap;
pub(crate) mod links;
mod lists;
mod session;
pub(crate) mod shape;
mod thread;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use self::atoms::Kind;
use self::collect::LogFile;
use self::conversations::Conversation;
use self::exchange::Interner;
use self::gap::Gap;
use self::thread::Threads;
use crate::format::{Format, Store, Uncheckable};
use crate::model::KnownDigests;
use crate::problem::Problems;
use crate::read::json::Fields;
use crate::read::seams::{ByName, Seams};
use crate::read::time;
use crate::source::Source;
use crate::{Environment, Harness, Place, Problem, StoredSession, Unchecked};

const HARNESS: Harness = Harness("requests");

const LONG_LOG: u64 = 4 << 20;

/// What `diff` says too.
pub(crate) const NOT_UNDERSTOOD: &str =
    "a part of a message is of an unknown kind; its strings were read as context";

pub(crate) struct Requests;

impl Format for Requests {
    fn harness(&self) -> Harness {
        HARNESS
    }

    fn default_stores(&self, _environment: &Environment) -> Vec<PathBuf> {
        Vec::new()
    }

    fn recognises_record(&self, record: &Fields<'_>) -> bool {
        container::recognises(record)
    }

    fn recognises_start(&self, start: &str) -> bool {
        let start: String = start.split_whitespace().take(8).collect();
        start.starts_with(r#"{"log":{"#) || start.starts_with(r#"{"trace":{"id""#)
    }

    fn recognises_folder(&self, folder: &Source) -> bool {
        container::claude::index(folder).is_some()
    }

    /// A message has a role, whose name may stand in a string with its quotes escaped.
    fn telltales(&self) -> &'static [&'static str] {
        &[r#""role""#, r#""role\"#, "resourceSpans", "resourceLogs", "startedDateTime"]
    }

    /// Only two requests together show one.
    fn is_boundary(&self, _record: &Fields<'_>) -> bool {
        false
    }

    fn passes_over(&self, _path: &Source) -> bool {
        false
    }

    fn expects(&self, _file: &Source) -> bool {
        false
    }

    /// A long log is not read twice. If another harness's records are in it, that is a gap.
    fn is_in_place(&self, file: &Source) -> bool {
        file.metadata().is_ok_and(|about| about.length >= LONG_LOG)
    }

    fn seams(&self) -> Box<dyn Seams> {
        ByName::boxed(|_| None)
    }

    fn sessions(&self, stores: Vec<Store>, problems: &mut Problems) -> Vec<StoredSession> {
        let log = Arc::new(Log::read(stores, problems));
        log.report(problems);
        if log::log_enabled!(log::Level::Debug) {
            log.explain();
        }
        conversations::of(&log.threads)
            .into_iter()
            .map(|conversation| stored(&log, conversation))
            .collect()
    }
}

/// All the logs of one search.
struct Log {
    files: Vec<LogFile>,
    threads: Threads,
    digests: KnownDigests,
}

impl Log {
    fn read(stores: Vec<Store>, problems: &mut Problems) -> Self {
        let mut files: Vec<_> = stores.into_iter().filter_map(LogFile::of).collect();
        collect::sort(&mut files);
        let interner = Interner::default();
        let exchanges = collect::exchanges(&mut files, &interner, problems);
        let threads = thread::thread(exchanges, interner.into_known());
        Self { files, threads, digests: KnownDigests::default() }
    }

    /// Says what each request was taken for.
    fn explain(&self) {
        let steps = &self.threads.steps.all;
        let name = |step: usize| {
            let about = &steps[step].about;
            let file = self.files[about.file].source.path().display();
            format!("request {} ({file}:{})", step + 1, about.line)
        };
        for (index, step) in steps.iter().enumerate() {
            match step.adopter {
                Some(adopter) => {
                    log::debug!("{}: writes the summary in request {}", name(index), adopter + 1);
                }
                None => log::debug!("{}: {}", name(index), step.place),
            }
        }
    }

    /// Names what each file cannot tell, and the first place in it that is not understood.
    fn report(&self, problems: &mut Problems) {
        let Threads { atoms, steps, unseen } = &self.threads;
        let mut unknown = BTreeMap::new();
        let mut gaps = BTreeMap::new();
        for (index, file) in self.files.iter().enumerate() {
            if file.is_damaged {
                gaps.insert((index, Gap::Damaged), Place::File);
            }
            if file.ends_torn {
                gaps.insert((index, Gap::Torn), Place::File);
            }
        }
        for (about, gap) in unseen {
            gaps.entry((about.file, *gap)).or_insert(Place::Line(about.line));
        }
        for (index, step) in steps.all.iter().enumerate() {
            if step.is_only_summariser() {
                continue;
            }
            if let Some(gap) = step.gap {
                gaps.entry((step.about.file, gap)).or_insert(Place::Line(step.about.line));
            }
            if steps
                .view(index)
                .iter()
                .chain(steps.answer(index))
                .any(|&id| atoms[id].kind == Kind::Unknown)
            {
                unknown.entry(step.about.file).or_insert(step.about.line);
            }
        }
        for ((file, gap), place) in gaps {
            let Uncheckable { kind, advice } = gap.described();
            let source = self.files[file].source.path().to_owned();
            problems.unchecked.push(Unchecked { source, place, kind, advice });
        }
        for (file, line) in unknown {
            problems.push(
                Problem::damaged(&self.files[file].source, NOT_UNDERSTOOD).at(Place::Line(line)),
            );
        }
        if let Some(file) = self.files.first() {
            problems.note(atoms.check(file.source.path()));
        }
    }
}

fn stored(log: &Arc<Log>, conversation: Conversation) -> StoredSession {
    let Conversation { id, steps, is_errand } = conversation;
    let [first, last] =
        [steps[0], steps[steps.len() - 1]].map(|step| &log.threads.steps[step].about);
    let file = &log.files[first.file].source;
    let modified = last
        .started
        .or(last.answered)
        .and_then(time::system)
        .or_else(|| log.files[last.file].source.modified());
    let shared = Arc::clone(log);
    let mut stored = StoredSession::new(HARNESS, id.clone(), file, move |_, problems| {
        let session = session::build(&shared, &id, &steps, problems);
        shared.threads.atoms.check(&session.source)?;
        Ok(vec![session])
    });
    stored.modified = modified;
    stored.subagent = is_errand;
    stored
}
