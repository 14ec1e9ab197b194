//! Transcripts that the Entire CLI commits.
//!
//! At each commit it stores a *checkpoint*: a folder with a numbered folder for each session. That
//! holds a *snapshot* of the harness's own file from its first line, in chunks if it is long, and a
//! `metadata.json` that says whose it is and where the checkpoint's own work starts.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use rayon::prelude::*;

use super::foreign;
use super::outcome::{Outcome, Reason};
use super::recognise::met_file;
use crate::format::Uncheckable;
use crate::read::json::{self, Fields, Raw};
use crate::read::{records, time};
use crate::source::Source;
use crate::{Boundary, Place, Problem, Session};

const TRANSCRIPTS: [&str; 2] = ["full.jsonl", "raw_transcript"];
const METADATA: &str = "metadata.json";

/// The names that the metadata has had for where a checkpoint's own work starts.
const STARTS: [&str; 2] = ["checkpoint_transcript_start", "transcript_lines_at_start"];

/// What Entire writes beside a snapshot. Some of it repeats the conversation, but none is a session.
const DIGESTS: [&str; 5] =
    [METADATA, "content_hash.txt", "context.md", "prompt.txt", "transcript.jsonl"];

pub(super) const NO_TRANSCRIPT: Uncheckable = Uncheckable {
    kind: "a session in an Entire checkpoint",
    advice: "the checkpoint has no transcript of it",
};

fn is_numbered(folder: &Source) -> bool {
    folder.name().parse::<u32>().is_ok()
}

/// The folders of a checkpoint's sessions. The oldest checkpoints have their one session at the top.
pub(super) fn session_folders(checkpoint: &Source) -> Vec<Source> {
    checkpoint.list().into_iter().filter(|folder| is_numbered(folder) && folder.is_dir()).collect()
}

pub(super) fn has_transcript(folder: &Source) -> bool {
    TRANSCRIPTS.iter().any(|name| folder.join(name).find().is_some())
}

/// The text of the metadata in a session's folder, or at its path in one of those trees.
fn metadata_in(folder: &Source, metadata_trees: &[Source]) -> String {
    let own = folder.join(METADATA);
    let elsewhere = metadata_trees.iter().map(|tree| tree.join(own.inner_path()));
    let metadata = [own.clone()].into_iter().chain(elsewhere).find(Source::is_file);
    metadata.and_then(|file| file.text().ok()).unwrap_or_default()
}

fn session_id(metadata: &Fields<'_>) -> Option<String> {
    metadata.text("session_id").map(String::from).filter(|id| !id.is_empty())
}

/// Whether the file is the metadata of a checkpoint's session.
fn describes_a_session(file: &Source) -> bool {
    if file.name() != METADATA || !is_numbered(&file.folder()) {
        return false;
    }
    let text = file.text().unwrap_or_default();
    let metadata = Fields::parse(&text).unwrap_or_default();
    session_id(&metadata).is_some()
        && STARTS.iter().chain(&["checkpoint_id"]).any(|name| metadata.has(name))
}

/// The number of a chunk after the first, and the first.
fn as_chunk(file: &Source) -> Option<(usize, Source)> {
    let (first, number) = file.name().rsplit_once('.')?;
    (TRANSCRIPTS.contains(&first) && number.len() == 3).then_some(())?;
    Some((number.parse().ok()?, file.sibling(first).find()?))
}

/// A transcript's chunks after the first.
fn chunks(first: &Source) -> impl Iterator<Item = Source> {
    (1..).map_while(|number| first.sibling(format!("{}.{number:03}", first.name())).find())
}

/// The whole transcript of which a file is one chunk; any other file as it is.
pub(super) fn whole(file: Source) -> Result<Source, Problem> {
    let first = as_chunk(&file).map_or(file, |(_, first)| first);
    let rest: Vec<_> =
        if TRANSCRIPTS.contains(&first.name()) { chunks(&first).collect() } else { Vec::new() };
    if rest.is_empty() { Ok(first) } else { first.continued_in(&rest) }
}

/// One checkpoint's copy of a session.
pub(super) struct Snapshot {
    file: Source,
    /// With all its chunks.
    length: u64,
    session: Option<String>,
    /// How many lines came before the checkpoint's own work; in one document, how many messages.
    start: u64,
    lines: OnceLock<u64>,
}

impl Snapshot {
    fn new(file: Source, metadata_trees: &[Source]) -> Self {
        let text = metadata_in(&file.folder(), metadata_trees);
        let fields = Fields::parse(&text).unwrap_or_default();
        let lengths = chunks(&file).chain([file.clone()]).filter_map(|part| length(&part));
        Self {
            length: lengths.fold(0, u64::saturating_add),
            session: session_id(&fields),
            start: STARTS.iter().find_map(|name| fields.value(name)).unwrap_or(0),
            lines: OnceLock::new(),
            file,
        }
    }

    fn outcome(&self) -> Outcome {
        match whole(self.file.clone()).map(met_file) {
            Ok(Outcome::PassedOver(..)) if self.session.is_some() && self.length == 0 => {
                Outcome::Unchecked(None, self.file.folder(), NO_TRANSCRIPT)
            }
            Ok(Outcome::PassedOver(..)) if self.session.is_some() => match self.file.content() {
                Ok(_) => Outcome::Unchecked(None, self.file.clone(), foreign::IN_CHECKPOINT),
                Err(problem) => Outcome::Failed(None, problem),
            },
            Ok(outcome) => outcome,
            Err(problem) => Outcome::Failed(None, problem),
        }
    }

    /// Its length. If it cannot be read it counts as endless, so that every boundary is checked.
    fn lines(&self) -> u64 {
        let count = |part: Source| {
            let mut text = BufReader::new(part.open().ok()?);
            let mut lines = 0;
            while text.skip_until(b'\n').ok()? > 0 {
                lines += 1;
            }
            Some(lines)
        };
        let parts = chunks(&self.file).chain([self.file.clone()]);
        *self.lines.get_or_init(|| parts.map(count).sum::<Option<u64>>().unwrap_or(u64::MAX))
    }
}

/// The snapshots that a walk met.
#[derive(Default)]
pub(super) struct Snapshots {
    /// Trees that have the metadata of snapshots in another tree, under the same paths.
    pub metadata_trees: Vec<Source>,
    /// Each session's, by the path of the longest.
    pub by_source: HashMap<PathBuf, Arc<Checkpointed>>,
}

impl Snapshots {
    /// The ids of the sessions that they are of.
    pub fn sessions(&self) -> HashSet<&str> {
        self.by_source.values().filter_map(|work| work.snapshots[0].session.as_deref()).collect()
    }

    /// The id of the session whose snapshot is in that folder.
    pub fn session_in(&self, folder: &Source) -> Option<String> {
        if !has_transcript(folder) {
            return None;
        }
        session_id(&Fields::parse(&metadata_in(folder, &self.metadata_trees)).ok()?)
    }

    /// Takes Entire's files out of those that were met. Only a session's longest snapshot is opened.
    pub fn take_from(&mut self, files: Vec<Source>, outcomes: &mut Vec<Outcome>) -> Vec<Source> {
        let (mut transcripts, mut others) = (Vec::new(), Vec::new());
        for file in files {
            match as_chunk(&file) {
                Some((number, first)) if number > chunks(&first).count() => {
                    let cause = "the chunk before this one is missing";
                    outcomes.push(Outcome::Failed(None, Problem::incomplete(&file, cause)));
                }
                Some((_, first)) => transcripts.push(first),
                None if TRANSCRIPTS.contains(&file.name()) => transcripts.push(file),
                None if DIGESTS.contains(&file.name()) && has_transcript(&file.folder()) => {
                    outcomes.push(Outcome::PassedOver(file, Reason::Digest));
                }
                None if describes_a_session(&file) => {
                    outcomes.push(Outcome::Unchecked(None, file.folder(), NO_TRANSCRIPT));
                }
                None => others.push(file),
            }
        }
        transcripts.sort();
        transcripts.dedup();
        let snapshots = transcripts.into_par_iter().map(|f| Snapshot::new(f, &self.metadata_trees));
        // A snapshot that names no session stands alone, apart from others with the same bytes.
        let mut sessions = BTreeMap::<_, Vec<_>>::new();
        for snapshot in snapshots.collect::<Vec<_>>() {
            let file = &snapshot.file;
            let own = file.content_id().map_or(file.path().to_owned(), PathBuf::from);
            sessions.entry(snapshot.session.clone().ok_or(own)).or_default().push(snapshot);
        }
        let mut sessions: Vec<_> = sessions.into_values().collect();
        sessions.iter_mut().for_each(|all| all.sort_by_key(|own| std::cmp::Reverse(own.length)));
        outcomes.par_extend(sessions.par_iter().map(|all| all[0].outcome()));
        for snapshots in sessions {
            snapshots[1..].iter().for_each(|shorter| Reason::Superseded.log(&shorter.file));
            let source = snapshots[0].file.path().to_owned();
            let checkpointed = Checkpointed { snapshots, from: OnceLock::new() };
            self.by_source.insert(source, Arc::new(checkpointed));
        }
        others
    }
}

/// How much a file holds. One that cannot be opened counts as endless, so that it is reported and
/// not passed over for a longer snapshot. Only those that may hold more than they seem to are opened.
fn length(file: &Source) -> Option<u64> {
    const LONGEST_POINTER: u64 = 1024;
    let stored = file.metadata().ok()?.length;
    if stored > LONGEST_POINTER && file.ends_with(file.name()) {
        return Some(stored);
    }
    let unpacked = file.open().ok().and_then(|mut text| io::copy(&mut text, &mut io::sink()).ok());
    Some(unpacked.unwrap_or(u64::MAX))
}

/// One session's snapshots in some checkpoints.
pub(super) struct Checkpointed {
    /// The longest first.
    snapshots: Vec<Snapshot>,
    /// For a session that is one document, when the first of those checkpoints' work began.
    from: OnceLock<Option<Timestamp>>,
}

impl Checkpointed {
    /// Whether a boundary of the longest snapshot lies in the work of one of the checkpoints.
    pub fn brought(&self, session: &Session, boundary: &Boundary) -> bool {
        if let Some(from) = self.from.get_or_init(|| self.start_in_document()) {
            return boundary.stamp.time().is_none_or(|time| time >= *from);
        }
        let Place::Line(line) = session.locate(boundary.stamp).place else { return true };
        // They are sorted longest first, so only the first whose work starts before the line can
        // reach it.
        let started = self.snapshots.iter().position(|snapshot| snapshot.start < line);
        started.is_some_and(|index| index == 0 || line <= self.snapshots[index].lines())
    }

    /// `None` if the session is not one document with a list of messages.
    fn start_in_document(&self) -> Option<Timestamp> {
        let start = self.snapshots.iter().map(|snapshot| snapshot.start).min()?;
        let first_record = records::find(&self.snapshots.first()?.file, |record| {
            let messages = record.parse::<Fields<'_>>()?.get("messages");
            let messages = messages.and_then(|list| json::parse::<Vec<Raw<'_>>>(list.get()).ok());
            Ok(Some(messages.map(|all| match all.get(start as usize) {
                Some(first) => time_of(*first).unwrap_or(Timestamp::MIN),
                None => Timestamp::MAX,
            })))
        });
        first_record.ok()??
    }
}

/// When a message of Gemini's or opencode's was written.
fn time_of(message: Raw<'_>) -> Option<Timestamp> {
    let message = message.fields()?;
    let created = || message.object("info")?.object("time")?.value("created");
    let in_words = message.text("timestamp").and_then(|at| time::iso(&at));
    in_words.or_else(|| Timestamp::from_millisecond(created()?).ok())
}
