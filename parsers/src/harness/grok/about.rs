//! What `summary.json`, or failing that the folder's place, says about a session.

use std::path::Path;

use jiff::Timestamp;
use percent_encoding::percent_decode_str;

use super::log;
use super::store::Files;
use crate::Problem;
use crate::problem::Problems;
use crate::read::json::Fields;
use crate::read::{records, time};
use crate::source::Source;

pub(super) const FILE: &str = "summary.json";

const NEWEST_CHAT_FORMAT: u64 = 1;

#[derive(Debug, Default)]
pub(super) struct About {
    pub id: String,
    pub cwd: Option<String>,
    /// The user's home folder, if Grok's own has its default place in it.
    pub home: Option<String>,
    pub model: Option<String>,
    pub subagent: bool,
    /// The session that it was forked from or started by.
    pub parent: Option<String>,
    pub forked_at: Option<Timestamp>,
    /// How many items of its parent's context it began with.
    pub inherited_items: Option<usize>,
    /// Whether a release wrote it that prunes tool results by default.
    pub prunes: bool,
    chat_format: u64,
}

impl About {
    pub fn read(files: &Files, problems: &mut Problems) -> Self {
        let mut about = Self::default();
        if let Some(input) = files.sidecar(FILE).filter(|_| files.is_folder()) {
            let read = records::document(&input, |text| Ok(Self::of(&Fields::parse(text)?)));
            about = problems.note(read.map_err(dispensable)).unwrap_or_default();
            problems.note(known_version(&input, about.chat_format, NEWEST_CHAT_FORMAT));
        }
        if about.id.is_empty() {
            let logged =
                files.log.as_ref().and_then(|log| records::probe(log, log::session_id).ok()?);
            about.id = logged.unwrap_or_else(|| name_of(files));
        }
        about.cwd = about.cwd.or_else(|| cwd_of_project(files));
        about
    }

    fn of(summary: &Fields<'_>) -> Self {
        let info = summary.object("info").unwrap_or_default();
        Self {
            id: info.text("id").map(String::from).unwrap_or_default(),
            cwd: info.text("cwd").map(String::from),
            home: summary.text("grok_home").and_then(|own| {
                Some(own.strip_suffix(".grok")?.strip_suffix(['/', '\\'])?.to_owned())
            }),
            model: summary.text("current_model_id").map(String::from),
            subagent: summary.text("session_kind").is_some_and(|kind| kind.starts_with("subagent")),
            parent: summary.text("parent_session_id").map(String::from),
            forked_at: summary.text("forked_at").and_then(|at| time::iso(&at)),
            inherited_items: summary.value("inherited_prefix_len"),
            prunes: summary.has("agent_id"),
            chat_format: summary.value("chat_format_version").unwrap_or_default(),
        }
    }

    /// Whether something that happened then was copied from the session that this one forked.
    pub fn inherits(&self, time: Option<Timestamp>) -> bool {
        time.zip(self.forked_at).is_some_and(|(time, forked_at)| time < forked_at)
    }
}

/// Whether a `summary.json` is Grok's.
pub(super) fn recognises(input: &Source) -> bool {
    let own = |summary: Fields<'_>| {
        let info = summary.object("info").unwrap_or_default();
        info.has("id") && info.has("cwd") && summary.has("session_summary")
    };
    records::document(input, |text| Fields::parse(text).map(own)).unwrap_or(false)
}

/// The size of the model's context window when the session last ran.
pub(super) fn context_window(files: &Files) -> Option<u64> {
    let signals = files.sidecar("signals.json")?.text().ok()?;
    Fields::parse(&signals).ok()?.value("contextWindowTokens").filter(|&tokens| tokens > 0)
}

pub(super) fn known_version(input: &Source, version: u64, newest: u64) -> Result<(), Problem> {
    if version <= newest {
        return Ok(());
    }
    let cause = format!("format version {version} is newer than {newest}; read as far as it goes");
    Err(Problem::incomplete(input.path(), cause))
}

/// The same problem, for a file that the audit can do without.
pub(super) fn dispensable(problem: Problem) -> Problem {
    Problem::damaged(&problem.source, &problem.message).at(problem.place)
}

fn name_of(files: &Files) -> String {
    match files.source.real() {
        Some(folder) if files.is_folder() => folder.name().to_owned(),
        _ => files.source.stem(),
    }
}

/// The folder above a session's is named for the working directory, or holds it in `.cwd`.
fn cwd_of_project(files: &Files) -> Option<String> {
    let project = files.source.parent().filter(|_| files.is_folder())?;
    if let Some(input) = project.sidecar(".cwd") {
        return Some(input.text().ok()?.trim().to_owned());
    }
    let cwd = percent_decode_str(project.name()).decode_utf8().ok()?;
    (Path::new(&*cwd).has_root() || cwd.contains(":\\")).then(|| cwd.into_owned())
}
