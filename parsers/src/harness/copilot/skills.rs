//! The skills that have been loaded. A body is stored once, and named by its digest after that.

use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use crate::model::{Action, Entries, EntryId, Fidelity, Loader, Role, Stamp};
use crate::read::json::Fields;
use crate::timeline::Timeline;

pub(super) struct Loaded {
    pub name: String,
    pub path: Option<String>,
    /// An entry that holds the body, and that no window names.
    pub body: Option<EntryId>,
}

#[derive(Default)]
pub(super) struct Skills {
    /// Each skill once, the most recently loaded last.
    pub loaded: Vec<Loaded>,
    bodies: FxHashMap<String, EntryId>,
    /// The newest call that asked for each skill, since the newest prompt.
    pub calls: FxHashMap<String, EntryId>,
}

impl Skills {
    pub fn note_call(&mut self, entries: &Entries, call: EntryId) {
        if let Some(Action::LoadSkill(name)) = entries[call].call().map(|call| &call.action) {
            self.calls.insert(name.clone(), call);
        }
    }

    pub fn load(&mut self, timeline: &mut Timeline, data: &Fields<'_>, stamp: Stamp) {
        let name = String::from(data.text("name").unwrap_or_default());
        let body = self.stored(timeline, data, stamp);
        self.loaded.retain(|earlier| earlier.name != name);
        self.loaded.push(Loaded { name, path: data.text("path").map(String::from), body });
    }

    /// The text that an event holds or names.
    pub fn body(&mut self, timeline: &mut Timeline, data: &Fields<'_>, stamp: Stamp) -> String {
        let body = self.stored(timeline, data, stamp);
        body.map(|body| timeline.session.entries.text(body).into_owned()).unwrap_or_default()
    }

    /// The role of that skill's body.
    pub fn role(&self, name: &str) -> Role {
        let loaded = self.loaded.iter().find(|loaded| loaded.name == name);
        let path = loaded.and_then(|loaded| loaded.path.as_deref());
        Role::skill(name, path, self.calls.get(name).copied(), Loader::Harness)
    }

    fn stored(
        &mut self,
        timeline: &mut Timeline,
        data: &Fields<'_>,
        stamp: Stamp,
    ) -> Option<EntryId> {
        if let Some(content) = data.text("content") {
            let digest = hex::encode(Sha256::digest(&*content));
            let push = || timeline.session.entries.push(Role::Boilerplate, &content, stamp);
            return Some(*self.bodies.entry(digest).or_insert_with(push));
        }
        let named = data.text("contentId").unwrap_or_default();
        // Redaction changes a body or its digest, but the newest load is nearly always the one meant.
        let name = data.text("name").or_else(|| data.text("source")).unwrap_or_default();
        let is_meant = |loaded: &&Loaded| {
            *name == loaded.name || name.strip_prefix("skill-") == Some(&loaded.name)
        };
        let known = self.bodies.get(named.trim_start_matches("sha256:")).copied();
        if known.is_none() {
            timeline.admit(Fidelity::Partial("a skill's body is missing from the log"));
        }
        known.or_else(|| self.loaded.iter().find(is_meant)?.body)
    }
}
