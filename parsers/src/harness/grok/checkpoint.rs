//! A checkpoint file: the context just after one compaction.

use serde::Deserialize;

use super::about::known_version;
use super::item::{Body, Snapshot};
use super::log::Mark;
use super::store::{CHECKPOINTS, Files};
use super::user_item::{Author, SUMMARY_OPENING, UserItem};
use crate::Problem;
use crate::problem::Problems;
use crate::read::json::{self, Raw, Text};
use crate::read::records;

const NEWEST_SCHEMA: u64 = 1;

pub(super) struct Checkpoint {
    pub history: Snapshot,
    /// The `<user_info>` item that the session began with, which the log lacks.
    pub first_user_info: Option<UserItem>,
}

#[derive(Deserialize)]
struct Stored<'a> {
    #[serde(default)]
    schema_version: u64,
    #[serde(borrow)]
    compacted_history: Vec<Raw<'a>>,
    original_user_info: Option<Text<'a>>,
}

impl Checkpoint {
    /// `None`, with a problem, if the file cannot be read. `missing` is the problem if it is absent.
    pub fn read(
        files: &Files,
        mark: &Mark,
        missing: Problem,
        problems: &mut Problems,
    ) -> Option<Self> {
        let named = mark.file.as_ref().and_then(|name| files.sidecar(&name.replace('\\', "/")));
        let by_id = || files.sidecar(&format!("{CHECKPOINTS}/{}.json", mark.id.as_ref()?));
        let input = problems.note(named.or_else(by_id).ok_or(missing))?;
        let read = records::document(&input, |text| {
            let stored: Stored<'_> = json::parse(text)?;
            let history = Snapshot::of_list(&input, text, &stored.compacted_history)?;
            let item = |text: Text<'_>| UserItem {
                text: text.into(),
                author: Author::Harness,
                prompt: None,
            };
            let first_user_info = stored.original_user_info.map(item);
            Ok((stored.schema_version, Self { history, first_user_info }))
        });
        let (version, mut checkpoint) = problems.note(read)?;
        problems.note(known_version(&input, version, NEWEST_SCHEMA));
        if checkpoint.history.summary().is_none() {
            checkpoint.mark_reworded_summary();
        }
        Some(checkpoint)
    }

    /// If a release words the summary's preface differently, its place still gives it away.
    fn mark_reworded_summary(&mut self) {
        let users = self.history.items.iter_mut().rev().filter_map(|item| match &mut item.body {
            Body::User(user) => Some(user),
            _ => None,
        });
        let mut own = users.filter(|user| user.author == Author::Compaction);
        if let Some(summary) = own.find(|user| !user.is_user_info()) {
            summary.text = format!("{SUMMARY_OPENING}\n{}", summary.text);
        }
    }
}
