//! Finds the checkpoints that Entire's trailers name in commit messages.

use std::collections::HashSet;
use std::io;

use crate::Problem;
use crate::source::{Git, Source};

const TRAILER: &str = "entire-checkpoint:";
const BRANCH: &str = "entire/checkpoints/v1";
const REFS: &str = "refs/entire/checkpoints";

/// The ids in a message. A squashed commit has those of all its parts, anywhere in its text.
pub(super) fn named_in(message: &str) -> impl Iterator<Item = &str> {
    message.lines().filter_map(|line| {
        let rest = &line[line.to_ascii_lowercase().find(TRAILER)? + TRAILER.len()..];
        let id = rest.trim_start().split(|c: char| !c.is_ascii_alphanumeric()).next()?;
        let is_hex = id.bytes().all(|byte| byte.is_ascii_hexdigit());
        (id.len() == 12 && is_hex || id.len() == ULID).then_some(id)
    })
}

/// The length of the kind of id whose checkpoint has a ref of its own.
const ULID: usize = 26;

/// The places where a repository keeps checkpoints.
pub(super) struct Checkpoints<'a> {
    git: &'a Git,
    own_refs: HashSet<String>,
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
        Ok(Self {
            git,
            shared: trees(&|name| name.ends_with(BRANCH) || name.contains("/v2/full/")),
            metadata_trees: trees(&|name| name.ends_with("/v2/main")),
            own_refs: refs.into_iter().collect(),
        })
    }

    /// The checkpoint's folder, or else a problem that says how to get it.
    pub fn find(&self, id: &str, commit: &str) -> Result<Source, Problem> {
        let (found, place, fetch) = if id.len() == ULID {
            let name = format!("{REFS}/{}/{id}", &id[ULID - 2..]);
            let found = self.own_refs.contains(&name).then(|| self.git.tree(&name)).flatten();
            (found, name.clone(), format!("{name}:{name}"))
        } else {
            let folder = format!("{}/{}", &id[..2], &id[2..]);
            let found = self.shared.iter().map(|tree| tree.join(&folder)).find(Source::is_dir);
            let fetch = format!("{BRANCH}:refs/remotes/origin/{BRANCH} '{REFS}/v2/*:{REFS}/v2/*'");
            (found, format!("{BRANCH}:{folder}"), fetch)
        };
        found.ok_or_else(|| {
            let cause = format!(
                "commit {commit} names checkpoint {id}, which is not in the repository; if it was \
                 pushed, run `git fetch origin {fetch}`"
            );
            Problem::incomplete(place, cause)
        })
    }
}
