//! Writes items down as entries.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rustc_hash::FxHashMap;

use super::background::Background;
use super::branch::{Branch, Held, Voice};
use super::budget::Budget;
use super::item::{Input, Item, Part};
use super::line::Metadata;
use super::message::{self, ENVIRONMENT, Piece};
use super::output::Output;
use super::{script, tool};
use crate::read::text::between;
use crate::{EntryId, Fidelity, Origin, Role, Session, Stamp, Window};

pub(super) struct Transcript {
    pub session: Session,
    /// The entry that an output answers, by a hash of the call's id.
    calls: FxHashMap<u64, EntryId>,
    /// The script that is running, and whether one of its commands has failed.
    script: Option<(EntryId, bool)>,
    background: Background,
}

impl Transcript {
    pub fn new(session: Session) -> Self {
        Self {
            session,
            calls: FxHashMap::default(),
            script: None,
            background: Background::default(),
        }
    }

    pub fn finish(mut self) -> Session {
        self.session.tasks = self.background.into_tasks();
        self.session
    }

    /// For a rollout whose header does not say.
    pub fn note_cwd(&mut self, cwd: Option<&str>) {
        if self.session.cwd.is_none() {
            self.session.cwd = cwd.map(str::to_owned);
        }
    }

    pub fn note_failed_command(&mut self) {
        if let Some((_, failed)) = &mut self.script {
            *failed = true;
        }
    }

    /// Appends an item's entries as the model is sent them on that branch. `None` if it has
    /// nothing that could be read.
    pub fn write(
        &mut self,
        item: &Item<'_>,
        metadata: Metadata,
        branch: &mut Branch,
        stamp: Stamp,
    ) -> Option<Held> {
        let start = self.session.entries.next_id();
        let voice = match item {
            Item::Message(author, parts) => {
                let voice = message::voice(*author, parts);
                parts.iter().for_each(|part| self.part(voice, part, branch, stamp));
                voice
            }
            Item::Reasoning(parts) => {
                parts.iter().for_each(|part| self.part(Voice::Reasoning, part, branch, stamp));
                Voice::Reasoning
            }
            Item::Call { id, tool, input } => {
                let call = self.call(tool, input, stamp);
                self.calls.extend(id.as_deref().map(|id| (hash(id), call)));
                Voice::Call
            }
            Item::Output { id, parts, failed } => {
                let stored = metadata.fallback_token_limit_override.map(Budget::Tokens);
                let budget = stored.or(branch.budget);
                let mut output = Output::new(parts, budget.unwrap_or(Budget::ASSUMED));
                if output.over_budget && budget.is_none() {
                    let doubt = "long tool output was cut to a limit that is not stored";
                    branch.fidelity.lower(Fidelity::Approximate(doubt));
                }
                let call = id.as_deref().and_then(|id| self.calls.get(&hash(id))).copied();
                let script = self.script.take_if(|&mut (script, _)| Some(script) == call);
                output.failed |= *failed || script.is_some_and(|(_, failed)| failed);
                output.push(call, &mut self.session.entries, stamp);
                if let Some(call) = call {
                    self.background.output(call, start, &output, &self.session.entries);
                }
                Voice::Output
            }
            Item::Compaction => return None,
        };
        let entries = [self.session.entries.since(start)].into_iter().collect();
        Some(Held { voice, entries, fingerprint: item.fingerprint(), request: branch.request })
    }

    pub fn push_all<'a>(
        &mut self,
        pieces: impl IntoIterator<Item = Piece<'a>>,
        stamp: Stamp,
    ) -> Window {
        let push = |(role, text): Piece<'_>| self.session.entries.push(role, &text, stamp);
        pieces.into_iter().map(push).collect()
    }

    fn part(&mut self, voice: Voice, part: &Part<'_>, branch: &Branch, stamp: Stamp) {
        if part.text.starts_with(ENVIRONMENT) {
            self.note_cwd(between(&part.text, "<cwd>", "</cwd>"));
        }
        let entries = &mut self.session.entries;
        for (mut role, text) in message::pieces(voice, part) {
            // A code-mode model gets the system prompt as a developer message.
            let repeats = |id| entries[id].bytes() == text.len() && entries.text(id) == text;
            if role == Role::Injected && branch.system_prompt.is_some_and(repeats) {
                role = Role::System;
            }
            let id = entries.push(role, &text, stamp);
            if voice == Voice::Summary {
                entries.get_mut(id).origin = Origin::Copy;
            } else if voice == Voice::Context {
                if branch.awaits_request && message::is_instructions(&text) {
                    entries.get_mut(id).origin = Origin::Reinjected;
                }
                self.background.notice(id, &part.text);
            }
        }
    }

    /// Appends a call, or the calls in a script, and returns the one that the output answers.
    fn call(&mut self, name: &str, input: &Input<'_>, stamp: Stamp) -> EntryId {
        let entries = &mut self.session.entries;
        match input {
            Input::Freeform(source) if name == script::TOOL => {
                let (answered, others) = script::calls(source);
                let answered = entries.push_call(answered, stamp);
                for call in others {
                    entries.push_call(call, stamp);
                }
                self.script = Some((answered, false));
                answered
            }
            Input::Arguments(text) | Input::Freeform(text) => {
                entries.push_call(tool::call(name, text), stamp)
            }
        }
    }
}

fn hash(call_id: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(call_id)
}
