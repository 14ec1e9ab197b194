//! Finds the checkpoints that Entire's trailers name in commit messages.

use std::collections::HashMap;
use std::io;

use super::entire::{self, NO_TRANSCRIPT};
use super::outcome::Outcome;
use crate::format::Uncheckable;
use crate::source::{Git, Source};
use crate::{Culprit, Problem};

pub(super) const TRAILER: &str = "entire-checkpoint:";
const BRANCH: &str = "entire/checkpoints/v1";
const REFS: &str = "refs/entire/checkpoints";

/// The length of the kind of id that only ever has a ref of its own.
const ULID: usize = 26;

const NOT_PUSHED: Uncheckable = Uncheckable {
    kind: "an Entire checkpoint that is missing beside others",
    advice: "it was never pushed, or went to another remote, or is newer than the last fetch",
};

/// The ids in a message. A squashed commit has those of all its parts, anywhere in its text.
pub(super) fn named_in(message: &str) -> impl Iterator<Item = &str> {
    message.lines().filter_map(|line| {
        let rest = &line[line.to_ascii_lowercase().find(TRAILER)? + TRAILER.len()..];
        let id = rest.trim_start().split(|c: char| !c.is_ascii_alphanumeric()).next()?;
        is_id(id).then_some(id)
    })
}

fn is_id(text: &str) -> bool {
    text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_hexdigit()) || text.len() == ULID
}

/// The places where a repository keeps checkpoints.
pub(super) struct Checkpoints<'a> {
    git: &'a Git,
    /// By id. A checkpoint that was migrated from the branch has one too.
    own_refs: HashMap<String, String>,
    /// The trees in which a checkpoint is a folder, the local branch first.
    shared: Vec<Source>,
    /// The second layout keeps the metadata apart from the transcripts.
    pub metadata_trees: Vec<Source>,
}

impl<'a> Checkpoints<'a> {
    pub fn of(git: &'a Git) -> io::Result<Self> {
        let refs = git.refs(&[
            &format!("refs/heads/{BRANCH}"),
            &format!("refs/remotes/*/{BRANCH}"),
            REFS,
        ])?;
        let trees = |pick: &dyn Fn(&str) -> bool| {
            let picked = refs.iter().filter(|name| pick(name));
            picked.filter_map(|name| git.tree(name.trim_start_matches("refs/heads/"))).collect()
        };
        let with_id = |name: &String| {
            let (_, id) = name.rsplit_once('/')?;
            is_id(id).then(|| (id.to_owned(), name.clone()))
        };
        Ok(Self {
            git,
            shared: trees(&|name| name.ends_with(BRANCH) || name.contains("/v2/full/")),
            metadata_trees: trees(&|name| name.ends_with("/v2/main")),
            own_refs: refs.iter().filter_map(with_id).collect(),
        })
    }

    /// The checkpoint's folder.
    pub fn find(&self, id: &str) -> Option<Source> {
        if let Some(name) = self.own_refs.get(id) {
            return self.git.tree(name);
        }
        self.shared.iter().map(|tree| tree.join(folder_of(id))).find(Source::is_dir)
    }

    /// An outcome for each of the checkpoint's sessions that has no transcript.
    pub fn lacking(&self, id: &str, folder: &Source) -> Vec<Outcome> {
        let described = self.metadata_trees.iter().map(|tree| tree.join(folder_of(id)));
        let described = described.flat_map(|metadata| entire::session_folders(&metadata));
        let mut sessions = entire::session_folders(folder);
        sessions.extend(described.map(|session| folder.join(session.name())));
        if sessions.is_empty() {
            sessions.push(folder.clone());
        }
        sessions.retain(|session| !entire::has_transcript(session));
        let unchecked = |session| Outcome::Unchecked(None, session, NO_TRANSCRIPT);
        sessions.into_iter().map(unchecked).collect()
    }

    /// What becomes of a checkpoint that is not here. A fetch can help only if it has not been made.
    pub fn missing(&self, id: &str, commit: &str) -> Outcome {
        // A clone has the branch without being asked, which says nothing of the refs.
        let was_fetched = !self.own_refs.is_empty() || id.len() != ULID && !self.shared.is_empty();
        if was_fetched {
            return Outcome::Unchecked(None, Source::new(id), NOT_PUSHED);
        }
        // Patterns, since a ref that is named and missing is an error.
        let cause = format!(
            "commit {commit} names this checkpoint, which is not in the repository, nor is any of \
             its kind; run `git fetch origin '{REFS}/*:{REFS}/*' \
             'refs/heads/entire/checkpoints/*:refs/remotes/origin/entire/checkpoints/*'`, with \
             the remote that has them for the first `origin`, or exclude the id"
        );
        Outcome::Failed(None, Problem::incomplete(id, cause).blaming(Culprit::Repository))
    }
}

fn folder_of(id: &str) -> String {
    format!("{}/{}", &id[..2], &id[2..])
}
