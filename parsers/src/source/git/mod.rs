//! Reads a git repository through the `git` program, with no checkout.

mod changes;
mod history;
mod process;
mod revision;
mod tree;

use std::collections::VecDeque;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

pub(crate) use self::history::Commit;
use self::process::{Answer, Batch};
use super::bytes::Bytes;
use super::decode::needs_step;

/// How many of the objects fetched last are kept. A file is opened several times in a row.
const RECENT: usize = 32;

/// The length of a SHA-256 in hex, which is git's longest name for an object.
const LONGEST_ID: usize = 64;

/// A git repository. Nothing is fetched or written, and git's environment variables cannot make it
/// another repository. Clones share their long-lived `git` processes.
#[derive(Clone, Debug)]
pub struct Git(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    folder: PathBuf,
    /// If it is a submodule, its path from the top of the repository that was named.
    within: Option<String>,
    /// Resolves names and gives lengths, so that no object is read for those.
    names: Mutex<Option<Batch>>,
    /// Gives contents. It is started only if a tree is read.
    contents: Mutex<Option<Batch>>,
    recent: Mutex<VecDeque<(String, Bytes)>>,
}

impl Git {
    /// The repository that holds that folder.
    pub fn open(folder: &Path) -> io::Result<Self> {
        Self::start(Shared { folder: folder.to_owned(), ..Shared::default() })
    }

    /// The submodule at that path from the top, if it is checked out.
    pub(crate) fn submodule(&self, path: &Path) -> Option<Self> {
        let top = self.run(&["rev-parse", "--show-toplevel"]).ok()?;
        let folder = Path::new(top.trim_end_matches('\n')).join(path);
        // Without this, git would take an empty folder for a part of the repository around it.
        if !folder.join(".git").exists() {
            return None;
        }
        let names = path.iter().map(|name| name.to_string_lossy());
        let names: Vec<_> = self.0.within.iter().map(Into::into).chain(names).collect();
        Self::start(Shared { folder, within: Some(names.join("/")), ..Shared::default() }).ok()
    }

    /// How a revision is named in a location. That of a submodule is `PATH@REVISION`.
    pub(crate) fn shown(&self, revision: &str) -> String {
        match &self.0.within {
            Some(path) => format!("{path}@{revision}"),
            None => revision.to_owned(),
        }
    }

    fn start(shared: Shared) -> io::Result<Self> {
        let git = Self(Arc::new(shared));
        if git.ask("HEAD").is_err() {
            // Only a command that has ended can be asked why it failed.
            git.run(&["rev-parse", "--git-dir"])?;
        }
        Ok(git)
    }

    /// The folder that it was opened by.
    pub fn folder(&self) -> &Path {
        &self.0.folder
    }

    /// The ids of the objects that start with those hex digits; none if there are under four.
    pub fn objects_starting(&self, digits: &str) -> io::Result<Vec<String>> {
        let digits = digits.to_ascii_lowercase();
        if !(4..=LONGEST_ID).contains(&digits.len())
            || !digits.bytes().all(|b| b.is_ascii_hexdigit())
        {
            return Ok(Vec::new());
        }
        match self.ask(&digits)? {
            Answer::Object { id, .. } if id.starts_with(&digits) => Ok(vec![id]),
            // Several fit, or a branch has that name and hides them.
            Answer::Object { .. } | Answer::Ambiguous => {
                let longer =
                    (0..16).map(|next| self.objects_starting(&format!("{digits}{next:x}")));
                Ok(longer.collect::<io::Result<Vec<_>>>()?.concat())
            }
            Answer::Missing => Ok(Vec::new()),
        }
    }

    fn run(&self, arguments: &[&str]) -> io::Result<String> {
        self.run_with(arguments, "")
    }

    fn run_with(&self, arguments: &[&str], input: &str) -> io::Result<String> {
        Ok(String::from_utf8_lossy(&process::run(self.folder(), arguments, input)?).into_owned())
    }

    fn ask(&self, name: &str) -> io::Result<Answer> {
        self.with(&self.0.names, "--batch-check", |batch| batch.ask(name))
    }

    /// The id of the object that a name stands for, if the repository has it.
    fn resolve(&self, name: &str) -> Option<String> {
        match self.ask(name) {
            Ok(Answer::Object { id, .. }) => Some(id),
            _ => None,
        }
    }

    fn bytes(&self, id: &str) -> io::Result<Bytes> {
        let recent = || self.0.recent.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, bytes)) = recent().iter().find(|(own, _)| own == id) {
            return Ok(bytes.clone());
        }
        let fetched = self.with(&self.0.contents, "--batch", |batch| batch.fetch(id));
        // Some releases of git end when they are asked for what a partial clone lacks.
        let bytes = fetched.or_else(|error| self.resolve(id).map_or(Ok(None), |_| Err(error)))?;
        let bytes = bytes.ok_or_else(|| {
            needs_step("not in this partial clone; get it with `git fetch --refetch --no-filter`")
        })?;
        let mut recent = recent();
        recent.truncate(RECENT - 1);
        recent.push_front((id.to_owned(), bytes.clone()));
        Ok(bytes)
    }

    /// The whole of a small object: a commit, a tree or a link.
    fn read(&self, id: &str) -> io::Result<Vec<u8>> {
        let mut content = Vec::new();
        self.bytes(id)?.read_to_end(&mut content).map(|_| content)
    }

    /// Puts a question to a process, which is started if need be. One that fails is not used again,
    /// since it may be in the middle of an answer.
    fn with<T>(
        &self,
        process: &Mutex<Option<Batch>>,
        mode: &str,
        question: impl FnOnce(&mut Batch) -> io::Result<T>,
    ) -> io::Result<T> {
        let mut idle = process.lock().unwrap_or_else(PoisonError::into_inner);
        let mut batch = idle.take().map_or_else(|| Batch::start(self.folder(), mode), Ok)?;
        let answer = question(&mut batch)?;
        *idle = Some(batch);
        Ok(answer)
    }
}

/// Git keeps a name as bytes, which on Windows are UTF-8.
fn name_of(bytes: &[u8]) -> std::ffi::OsString {
    #[cfg(unix)]
    return std::os::unix::ffi::OsStringExt::from_vec(bytes.to_vec());
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}
