//! Which `session_meta` lines start another rollout, in a file that holds several.
//!
//! A rollout may have more than one: a legacy fork copies its parent's, and a thread writes its own
//! again when something in it changes.

use jiff::Timestamp;

use super::{exec, rollout};
use crate::read::json::Fields;
use crate::read::seams::{Belonging, Seams};
use crate::read::time;

#[derive(Default)]
pub(super) struct Rollouts {
    /// The thread, and the JSON of the base that this rollout of it continues.
    own: Option<(String, Option<String>)>,
    /// The threads whose lines it copied.
    copied: Vec<String>,
    /// Whether a copy may start here: the header names a parent, and only headers have followed.
    copying: bool,
    /// Whether any line has gone by, which a rollout that has lost its header has too.
    started: bool,
    /// When the line before was written.
    time: Option<Timestamp>,
}

impl Rollouts {
    fn header(&mut self, meta: &Fields<'_>, time: Option<Timestamp>) -> Belonging {
        let id = meta.text("id").map(String::from).unwrap_or_default();
        let base = meta.get("history_base").map(|base| base.get().to_owned());
        let Some((thread, own_base)) = &self.own else {
            let spawned = meta.object("source").is_some_and(|source| source.has("subagent"));
            self.copying = spawned || meta.get("forked_from_id").is_some();
            self.own = Some((id, base));
            return if self.started { Belonging::Another } else { Belonging::Same };
        };
        let same = if id == *thread {
            base == *own_base
        } else if self.copying {
            self.copied.push(id);
            true
        } else {
            // A copy has the fork's times, so the parent's own file shows as a step back.
            self.copied.contains(&id) && time >= self.time
        };
        if same { Belonging::Same } else { Belonging::Another }
    }
}

impl Seams for Rollouts {
    fn meet(&mut self, record: &Fields<'_>) -> Belonging {
        let time = record.text("timestamp").and_then(|text| time::iso(&text));
        let meta = record.get("payload").filter(|_| record.is("type", "session_meta"));
        let belonging = match meta.and_then(|meta| meta.fields()) {
            Some(meta) => self.header(&meta, time),
            None if rollout::is_bare_header(record) => self.header(record, time),
            None if self.started && exec::opens(record) => Belonging::Another,
            None => {
                self.copying = false;
                Belonging::Unclear
            }
        };
        (self.started, self.time) = (true, time.or(self.time));
        belonging
    }
}
