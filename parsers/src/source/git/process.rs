//! Runs `git` so that it reads the repository that was named, and fetches nothing.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use crate::source::bytes::Bytes;

/// The starts of the only variables of git's that it is given. The others can name another
/// repository, as they do in a git hook, or change what it prints.
const KEPT_VARIABLES: [&str; 3] = ["GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_DISCOVERY_"];

fn spawn(folder: &Path, arguments: impl FnOnce(&mut Command) -> &mut Command) -> io::Result<Child> {
    let mut git = Command::new("git");
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("GIT_") && !KEPT_VARIABLES.iter().any(|kept| text.starts_with(kept)) {
            git.env_remove(name);
        }
    }
    // A partial clone fetches what it lacks. Older releases know only the second way to forbid it.
    git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
    git.arg("-C").arg(folder).args(["-c", "core.disambiguate=none", "-c", "core.fsmonitor="]);
    let child = arguments(git.stdin(Stdio::piped()).stdout(Stdio::piped())).spawn();
    child.map_err(|error| io::Error::other(format!("cannot run git: {error}")))
}

/// Runs one command to its end and returns what it printed.
pub(super) fn run<A: AsRef<std::ffi::OsStr>>(
    folder: &Path,
    arguments: impl IntoIterator<Item = A>,
    input: &str,
) -> io::Result<Vec<u8>> {
    let mut child = spawn(folder, |git| git.args(arguments).stderr(Stdio::piped()))?;
    let stdin = child.stdin.take();
    let output = std::thread::scope(|scope| {
        // If git stops reading, its status says why.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
        child.wait_with_output()
    })?;
    if !output.status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned()));
    }
    Ok(output.stdout)
}

/// What git says of a name.
pub(super) enum Answer {
    Object { id: String, length: u64 },
    Ambiguous,
    Missing,
}

/// A `git cat-file` that answers one question after another.
#[derive(Debug)]
pub(super) struct Batch {
    child: Child,
    questions: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Batch {
    pub fn start(folder: &Path, mode: &str) -> io::Result<Self> {
        let mut child = spawn(folder, |git| git.args(["cat-file", mode]).stderr(Stdio::null()))?;
        let (questions, answers) = child.stdin.take().zip(child.stdout.take()).ok_or_else(ended)?;
        Ok(Self { child, questions, answers: BufReader::with_capacity(64 << 10, answers) })
    }

    pub fn ask(&mut self, name: &str) -> io::Result<Answer> {
        if name.contains(['\n', '\0']) {
            return Ok(Answer::Missing);
        }
        self.questions.write_all(format!("{name}\n").as_bytes())?;
        let mut line = String::new();
        self.answers.read_line(&mut line)?;
        let (start, last) = line.trim_end().rsplit_once(' ').ok_or_else(ended)?;
        Ok(match (start.split_once(' '), last.parse()) {
            (Some((id, _kind)), Ok(length)) => Answer::Object { id: id.to_owned(), length },
            _ if last == "ambiguous" => Answer::Ambiguous,
            _ => Answer::Missing,
        })
    }

    /// Asks a `--batch` for an object's bytes.
    pub fn fetch(&mut self, name: &str) -> io::Result<Option<Bytes>> {
        let Answer::Object { length, .. } = self.ask(name)? else { return Ok(None) };
        let bytes = Bytes::brief_copy(&mut self.answers, length)?;
        let line_feed = &mut [0];
        self.answers.read_exact(line_feed)?;
        Ok(Some(bytes))
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        // It only reads, so ending it loses nothing, and it may have ended by itself.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn ended() -> io::Error {
    io::Error::other("git ended without an answer")
}
