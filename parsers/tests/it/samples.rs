//! Copies of the JSON Lines stores in `testdata/`, to damage and to compare with the originals.

use std::path::{Path, PathBuf};

use compaudit_parsers::{
    Boundary, Depth, Harness, Location, Place, Problem, Role, Session, Window, discover,
};
use walkdir::WalkDir;

use crate::scratch::{Scratch, read};
use crate::testdata::in_workspace;

/// A copy of one harness's sample store, and one of the files that its sessions are read from.
pub struct Sample {
    pub scratch: Scratch,
    pub root: PathBuf,
    pub file: PathBuf,
    /// The file's text as it is in `testdata/`.
    pub text: String,
    /// Whether the file is a session's store by itself, rather than part of a folder.
    pub is_store: bool,
    pub is_log_of_requests: bool,
    /// The lines of the file that mark a boundary. A log has some; a snapshot of the context none.
    pub boundary_lines: Vec<usize>,
    /// The first words of a prompt that the file holds.
    pub prompt: Option<String>,
    /// What the untouched store gives.
    pub clean: Vec<String>,
}

/// A fresh copy for each JSON Lines file that a parser reads.
pub fn samples() -> Vec<Sample> {
    let testdata = in_workspace("testdata");
    let mut samples = Vec::new();
    for store in WalkDir::new(testdata).min_depth(1).max_depth(1).sort_by_file_name() {
        let store = store.unwrap().into_path();
        let files = files_under(&store);
        if !files.iter().any(|file| is_json_lines(file)) {
            continue;
        }
        let (sessions, problems) = read(&store, Depth::Full);
        assert_eq!(problems, []);
        let is_read = |file: &&PathBuf| sessions.iter().any(|s| s.files().contains(&&***file));
        for file in files.iter().filter(|file| is_json_lines(file)).filter(is_read) {
            let scratch = Scratch::new();
            let copy = |file: &Path| {
                let name = Path::new("store").join(file.strip_prefix(&store).unwrap());
                scratch.write(name.to_str().unwrap(), std::fs::read(file).unwrap())
            };
            files.iter().for_each(|file| drop(copy(file)));
            let text = std::fs::read_to_string(file).unwrap();
            samples.push(Sample {
                root: scratch.path("store"),
                file: copy(file),
                is_store: sessions.iter().any(|session| session.source == *file),
                is_log_of_requests: sessions[0].harness.name() == "requests",
                boundary_lines: sessions.iter().flat_map(|s| boundary_lines(s, file)).collect(),
                prompt: sessions.iter().find_map(|session| first_words(session, file, &text)),
                clean: outline(&sessions),
                text,
                scratch,
            });
        }
    }
    assert!(!samples.is_empty());
    samples
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

fn is_json_lines(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "jsonl")
}

fn boundary_lines(session: &Session, file: &Path) -> Vec<usize> {
    let line = |boundary: &Boundary| match session.locate(boundary.stamp) {
        Location { path, place: Place::Line(line) } if path == file => Some(line as usize),
        _ => None,
    };
    session.boundaries.iter().filter_map(line).collect()
}

fn first_words(session: &Session, file: &Path, text: &str) -> Option<String> {
    let prompts = session
        .entries
        .iter()
        .filter(|(_, entry)| entry.role == Role::User && session.locate(entry.stamp).path == file);
    let mut starts = prompts.map(|(id, _)| session.entries.text(id).chars().take(16).collect());
    starts.find(|start: &String| text.contains(start))
}

/// Every window of the sessions, entry by entry, with nothing that depends on names or lines.
pub fn outline(sessions: &[Session]) -> Vec<String> {
    let describe = |session: &Session| {
        let mut lines = Vec::new();
        let mut window = |name: String, window: Option<&Window>| {
            lines.push(name);
            lines.extend(window.into_iter().flat_map(Window::iter).map(|id| {
                let role = std::mem::discriminant(&session.entries[id].role);
                format!("entry {role:?} {}", session.entries.text(id))
            }));
        };
        for b in &session.boundaries {
            window(format!("{:?} {:?} {:?}", b.kind, b.trigger, b.fidelity), b.before.as_ref());
            window("after".into(), Some(&b.after));
            b.followed.iter().for_each(|branch| window("followed".into(), Some(branch)));
        }
        lines
    };
    let mut outlines: Vec<_> = sessions.iter().map(describe).collect();
    outlines.sort();
    outlines.concat()
}

impl Sample {
    /// The file's records, each with its line feed.
    pub fn lines(&self) -> Vec<String> {
        self.text.split_inclusive('\n').map(String::from).collect()
    }

    /// The file's text after a change to its lines.
    pub fn edited(&self, edit: impl FnOnce(&mut Vec<String>)) -> String {
        let mut lines = self.lines();
        edit(&mut lines);
        lines.concat()
    }

    pub fn save(&self, bytes: impl AsRef<[u8]>) -> &Self {
        std::fs::write(&self.file, bytes).unwrap();
        self
    }

    /// Gives the file's name another ending.
    pub fn rename(&mut self, extension: &str) -> &Self {
        let renamed = self.file.with_extension(extension);
        std::fs::rename(&self.file, &renamed).unwrap();
        self.file = renamed;
        self
    }

    pub fn read(&self) -> (Vec<String>, Vec<Problem>) {
        let (sessions, problems) = read(&self.root, Depth::Boundaries);
        (outline(&sessions), problems)
    }

    /// Whether something in the store is named as not checked. Nothing marks the boundaries in a log
    /// of requests, so that is how it owns up to a lost record.
    pub fn has_gap(&self) -> bool {
        !discover(&[&self.root], &Harness::all()).unchecked.is_empty()
    }

    #[track_caller]
    pub fn assert_clean(&self) {
        assert_eq!(self.assert_same_windows(), []);
    }

    #[track_caller]
    pub fn assert_same_windows(&self) -> Vec<Problem> {
        let (outline, problems) = self.read();
        self.assert_outline(&outline, &problems);
        problems
    }

    #[track_caller]
    pub fn assert_outline(&self, outline: &[String], problems: &[Problem]) {
        let differs = self.clean.iter().zip(outline).find(|(clean, got)| clean != got);
        assert!(self.clean == outline, "{}: {differs:?}; {problems:?}", self.file.display());
    }

    /// The problem that names the file and that cause.
    #[track_caller]
    pub fn named<'a>(&self, problems: &'a [Problem], cause: &str) -> &'a Problem {
        let named = problems.iter().find(|p| p.source == self.file && p.message.contains(cause));
        named.unwrap_or_else(|| panic!("{}: no {cause:?} in {problems:?}", self.file.display()))
    }
}
