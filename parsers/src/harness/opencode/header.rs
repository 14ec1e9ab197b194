//! What a store says of a session as a whole.

use std::path::Path;

use serde::Deserialize;

use super::HARNESS;
use super::record::{Millis, Time};
use crate::problem::Problems;
use crate::read::json::{self, Text};
use crate::read::time;
use crate::source::Source;
use crate::timeline::Timeline;
use crate::{Depth, Problem, Session, StoredSession};

/// The newest major release whose stores are understood.
const NEWEST_MAJOR: u32 = 2;

/// A session's own row, file or `info` object.
#[derive(Clone, Debug, Default)]
pub(super) struct Header {
    pub id: String,
    pub parent: Option<String>,
    pub cwd: Option<String>,
    /// The release that created the session. Later ones may have continued it.
    pub version: Option<String>,
    /// opencode's id for the repository, which its worktrees share.
    pub project: Option<String>,
    pub time: Time,
    pub revert: Option<Revert>,
}

/// A major and a minor version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Release(pub u32, pub u32);

impl Release {
    /// `None` for a development build, which calls itself `local` or `0.0.0-…`.
    fn parse(version: &str) -> Option<Self> {
        let mut numbers = version.split('.').map(|number| number.parse().ok());
        let release = Self(numbers.next()??, numbers.next()??);
        (!version.starts_with("0.0.0")).then_some(release)
    }
}

/// The first message, or part of one, that the user has undone. The next prompt deletes it and
/// all that follows.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Revert {
    #[serde(rename = "messageID")]
    pub message: String,
    #[serde(rename = "partID")]
    pub part: Option<String>,
}

#[derive(Deserialize)]
struct Info<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    #[serde(rename = "parentID")]
    parent: Option<Text<'a>>,
    directory: Option<Text<'a>>,
    location: Option<Location<'a>>,
    version: Option<Text<'a>>,
    #[serde(rename = "projectID")]
    project: Option<Text<'a>>,
    time: Option<Time>,
    revert: Option<Revert>,
}

/// Where a 2.x session works.
#[derive(Deserialize)]
pub(super) struct Location<'a> {
    #[serde(borrow)]
    pub directory: Option<Text<'a>>,
}

impl Header {
    /// Reads a session file or an export's `info`.
    pub fn parse(text: &str) -> Result<Self, json::Error> {
        let info: Info<'_> = json::parse(text)?;
        Ok(Self {
            id: info.id.into(),
            parent: info.parent.map(String::from),
            cwd: info.directory.or(info.location.and_then(|at| at.directory)).map(String::from),
            version: info.version.map(String::from),
            project: info.project.map(String::from),
            time: info.time.unwrap_or_default(),
            revert: info.revert,
        })
    }

    /// All that is known of a session whose own record is missing.
    pub fn unknown(id: impl Into<String>) -> Self {
        Self { id: id.into(), ..Self::default() }
    }

    pub fn release(&self) -> Option<Release> {
        Release::parse(self.version.as_deref()?)
    }

    pub fn predates(&self, release: Release) -> bool {
        self.release().is_some_and(|own| own < release)
    }

    /// The session as a search lists it.
    pub fn listed(
        &self,
        source: &Source,
        reader: impl Fn(Depth, &mut Problems) -> Result<Vec<Session>, Problem> + Send + Sync + 'static,
    ) -> StoredSession {
        let mut stored = StoredSession::new(HARNESS, &self.id, source, reader);
        let updated = self.time.updated.and_then(|updated| time::system(updated.timestamp()?));
        stored.modified = updated.or(stored.modified);
        stored.subagent = self.parent.is_some();
        stored
    }

    /// The session's timeline, with no entries yet. A release that is too new is noted as a problem.
    pub fn timeline(&self, source: &Path) -> Timeline {
        let mut timeline = Timeline::new(Session::new(HARNESS, &self.id, source));
        timeline.session.cwd.clone_from(&self.cwd);
        timeline.session.parent.clone_from(&self.parent);
        timeline.session.version.clone_from(&self.version);
        // Every folder that is in no repository has this one.
        timeline.session.repository = self.project.clone().filter(|project| project != "global");
        if let Some(Release(major, minor)) = self.release().filter(|own| own.0 > NEWEST_MAJOR) {
            let cause = format!(
                "written by opencode {major}.{minor}, newer than the {NEWEST_MAJOR}.x that is \
                 understood; compactions may have been missed"
            );
            timeline.problems.push(Problem::incomplete(source, cause));
        }
        timeline
    }

    /// Completes the session. A fork changes every id but keeps the times, so a boundary that is
    /// older than its session is a copy.
    pub fn finish(&self, timeline: Timeline, problems: &mut Problems) -> Session {
        let mut session = timeline.finish(problems);
        let created = self.time.created.and_then(Millis::timestamp);
        for boundary in &mut session.boundaries {
            boundary.keyed_by_content = true;
            boundary.inherited = boundary.stamp.time().is_some_and(|time| Some(time) < created);
        }
        session
    }
}
