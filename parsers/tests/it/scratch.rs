//! A temporary folder to write stores into, and short ways to look at what is read from it.

use std::path::{Path, PathBuf};

use compaudit_parsers::{Depth, Harness, Problem, Role, Session, Window, discover};
use serde_json::Value;

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// The path of that name within the folder, whose parents then exist.
    pub fn path(&self, name: &str) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::write(&path, bytes).unwrap();
        path
    }

    pub fn write_lines(&self, name: &str, records: &[Value]) -> PathBuf {
        self.write(name, records.iter().map(|record| format!("{record}\n")).collect::<String>())
    }

    /// Everything in the folder.
    pub fn read(&self) -> (Vec<Session>, Vec<Problem>) {
        read(self.0.path(), Depth::Full)
    }

    /// The folder's sessions, which must be sound.
    pub fn sessions(&self) -> Vec<Session> {
        let (sessions, problems) = self.read();
        assert_eq!(problems, []);
        sessions
    }

    /// The folder's only session, which must be sound.
    pub fn session(&self) -> Session {
        let mut sessions = self.sessions();
        assert_eq!(sessions.len(), 1);
        sessions.remove(0)
    }
}

pub fn read(path: &Path, depth: Depth) -> (Vec<Session>, Vec<Problem>) {
    let found = discover(&[path], &Harness::all());
    let (mut sessions, mut problems) = (Vec::new(), found.problems);
    for reading in found.sessions.iter().map(|stored| stored.read(depth)) {
        sessions.extend(reading.sessions);
        problems.extend(reading.problems);
    }
    (sessions, problems)
}

/// The texts of a window's entries, less the harness's boilerplate.
pub fn texts(session: &Session, window: &Window) -> Vec<String> {
    texts_where(session, window, |role| *role != Role::Boilerplate)
}

/// The texts of the entries that are the model's reasoning.
pub fn thoughts(session: &Session) -> Vec<String> {
    let ids = session.entries.iter().map(|(id, _)| id);
    let reasoning = ids.filter(|&id| session.entries.is_reasoning(id));
    reasoning.map(|id| session.entries.text(id).into_owned()).collect()
}

pub fn texts_where(
    session: &Session,
    window: &Window,
    wanted: impl Fn(&Role) -> bool,
) -> Vec<String> {
    let ids = window.iter().filter(|&id| wanted(&session.entries[id].role));
    ids.map(|id| session.entries.text(id).into_owned()).collect()
}

/// The texts before and after a session's boundary of that index.
pub fn windows(session: &Session, index: usize) -> (Vec<String>, Vec<String>) {
    let boundary = &session.boundaries[index];
    (texts(session, boundary.before.as_ref().unwrap()), texts(session, &boundary.after))
}

#[cfg(unix)]
pub fn make_pipe(path: &Path) {
    assert!(std::process::Command::new("mkfifo").arg(path).status().unwrap().success());
}
