//! The files of one conversation: one as Claude Code writes it, or the parts of an SDK store.
//!
//! The Agent SDK's store for S3 cannot append, so it writes each batch of lines as a new
//! `part-<milliseconds>-<random>.jsonl`, in a folder that is named for the session.

use std::collections::BTreeSet;
use std::time::SystemTime;

use crate::read::text::is_uuid;
use crate::source::Source;

#[derive(Clone, Debug)]
pub(super) struct Log {
    pub id: String,
    /// The file, or the folder of the parts.
    pub source: Source,
    in_parts: bool,
}

impl Log {
    /// One for each file, but only one for all the parts in a folder.
    pub fn group(files: impl Iterator<Item = Source>) -> Vec<Self> {
        let mut folders = BTreeSet::new();
        let log = |file: Source| {
            let folder = time_of_part(&file).and_then(|_| file.parent());
            match folder {
                Some(folder) if !folders.insert(folder.clone()) => None,
                Some(folder) => Some(Self::of_parts(folder, file.session())),
                None => Some(Self::of_file(file)),
            }
        };
        files.filter_map(log).collect()
    }

    /// The session with that id, if it is stored beside this log or a folder above it.
    pub fn near(&self, id: &str) -> Option<Self> {
        /// A sub-agent lies in `<session>/subagents/`, perhaps a few folders down.
        const FOLDERS_ABOVE: usize = 5;
        let stored_in = |folder: Source| match folder.sidecar(&format!("{id}.jsonl")) {
            Some(file) => Some(Self::of_file(file)),
            None if folder.name() == id => Some(Self::of_parts(folder, None)),
            None => None,
        };
        let above = |source: &Source| {
            let logs = source.ancestors().skip(1).take(FOLDERS_ABOVE).filter_map(stored_in);
            logs.into_iter().find(|log| !log.files().is_empty())
        };
        // The id comes from a transcript, and is made into a path.
        if !is_uuid(id) {
            return None;
        }
        above(&self.source).or_else(|| above(&self.source.absolute()?))
    }

    fn of_file(file: Source) -> Self {
        let id = file.session().map_or_else(|| file.stem(), str::to_owned);
        Self { id, source: file, in_parts: false }
    }

    /// `in_rows` is the id that the rows give, for a folder that was renamed.
    fn of_parts(folder: Source, in_rows: Option<&str>) -> Self {
        Self { id: in_rows.unwrap_or(folder.name()).to_owned(), source: folder, in_parts: true }
    }

    /// The files as they are now, in the order that they were written.
    pub fn files(&self) -> Vec<Source> {
        if !self.in_parts {
            return vec![self.source.clone()];
        }
        let listed = self.source.list().into_iter();
        let mut parts: Vec<_> =
            listed.filter_map(|file| Some((time_of_part(&file)?, file))).collect();
        parts.sort();
        parts.into_iter().map(|(_, file)| file).collect()
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.source == other.source
            || self.source.real().is_some_and(|real| Some(real) == other.source.real())
    }

    pub fn modified(&self) -> Option<SystemTime> {
        self.files().last()?.modified()
    }
}

fn time_of_part(file: &Source) -> Option<u64> {
    const DIGITS_OF_MILLISECONDS: usize = 13;
    let (time, _) = file.name().strip_prefix("part-")?.strip_suffix(".jsonl")?.split_once('-')?;
    if time.len() == DIGITS_OF_MILLISECONDS { time.parse().ok() } else { None }
}
