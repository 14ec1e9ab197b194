//! The compactions that the log lacks, because it is missing, ruined or cut short.
//!
//! A checkpoint says all that its line in the log would have. What it replaced is in the
//! summariser's request or in a segment, if either was kept.

use jiff::Timestamp;

use super::item::Fingerprint;
use super::log::Mark;
use super::replay::Replay;
use super::store::CHECKPOINTS;
use crate::read::json::Fields;
use crate::read::{records, time};
use crate::source::Source;
use crate::{Kind, Problem, Stamp};

impl Replay<'_> {
    /// Replays each checkpoint that is newer than the last one in the log.
    pub fn replay_unlogged(&mut self) {
        let logged = self.session.boundaries.iter().filter(|own| own.kind != Kind::Prune);
        let newest = logged.filter_map(|boundary| boundary.stamp.time()).max();
        let mut files = self.files.sidecars(CHECKPOINTS, ".json");
        files.retain(|file| self.files.is_folder() && !self.has_met(&file.stem()));
        let marks = files.iter().filter_map(|file| Some((self.problems.note(mark(file))?, file)));
        let is_newer = |time: Option<Timestamp>| newest.is_none() || time > newest;
        let mut marks: Vec<_> = marks.filter(|(mark, _)| is_newer(mark.created_at)).collect();
        marks.sort_by_key(|(mark, _)| (mark.created_at, mark.prompt));
        for (mark, file) in marks {
            if mark.id.as_ref().is_some_and(|id| self.has_met(id)) {
                continue;
            }
            // Only a rewind makes the count of prompts go back.
            if let Some(prompt) = mark.prompt.filter(|&prompt| prompt < self.current.first_prompt) {
                self.rewind(prompt);
            }
            let stamp = Stamp::new(self.session.add_file(file.path()), 0, mark.created_at);
            self.unmarked -= 1;
            self.compact(&mark, stamp);
        }
    }

    fn has_met(&self, checkpoint: &str) -> bool {
        self.compactions.contains(&Fingerprint::of(checkpoint))
    }
}

/// What the log would have said of a checkpoint.
fn mark(file: &Source) -> Result<Mark, Problem> {
    records::document(file, |text| {
        let stored = Fields::parse(text)?;
        Ok(Mark {
            id: Some(stored.text("checkpoint_id").map_or_else(|| file.stem(), String::from)),
            file: Some(format!("{CHECKPOINTS}/{}", file.name())),
            prompt: stored.value("prompt_index_at_compaction"),
            created_at: stored.text("created_at").and_then(|at| time::iso(&at)),
        })
    })
}
