//! Writes items down as entries.

use super::branch::{Held, Voice};
use super::budget::Budget;
use super::item::{Input, Item, Part};
use super::line::Metadata;
use super::message::{self, ENVIRONMENT};
use super::output::Output;
use super::replay::Replay;
use super::{background, script, tool};
use crate::read::text::between;
use crate::{EntryId, Fidelity, Origin, Role, Session, Stamp};

impl Replay {
    /// For a rollout whose header does not say.
    pub fn note_cwd(&mut self, cwd: Option<&str>) {
        if self.timeline.session.cwd.is_none() {
            self.timeline.session.cwd = cwd.map(str::to_owned);
        }
    }

    /// Appends an item's entries as the model is sent them on this branch. `None` if it has
    /// nothing that could be read.
    pub fn write(&mut self, item: &Item<'_>, metadata: Metadata, stamp: Stamp) -> Option<Held> {
        let start = self.timeline.session.entries.next_id();
        let voice = match item {
            Item::Message(author, parts) => {
                let voice = message::voice(*author, parts);
                parts.iter().for_each(|part| self.part(voice, part, stamp));
                voice
            }
            Item::Reasoning(parts) => {
                parts.iter().for_each(|part| self.part(Voice::Reasoning, part, stamp));
                self.timeline.session.entries.reasoning_since(start);
                Voice::Reasoning
            }
            Item::Call { id, tool, input } => {
                let call = self.call(tool, input, stamp);
                id.iter().for_each(|id| self.timeline.calls.insert(id, call));
                Voice::Call
            }
            // Another thread's task arrives as the output of a call that this one never made.
            Item::Output { id, parts, .. }
                if id.as_deref().is_none_or(|id| self.timeline.calls.get(id).is_none())
                    && parts.first().is_some_and(|part| message::is_delegation(&part.text)) =>
            {
                parts.iter().for_each(|part| self.part(Voice::Prompt, part, stamp));
                Voice::Output
            }
            Item::Output { id, parts, failed } => {
                let stored = metadata.fallback_token_limit_override.map(Budget::Tokens);
                let budget = stored.or(self.branch.budget);
                let mut output = Output::new(parts, budget.unwrap_or(Budget::ASSUMED));
                if output.over_budget && budget.is_none() {
                    let doubt = "long tool output was cut to a limit that is not stored";
                    self.timeline.admit(Fidelity::Approximate(doubt));
                }
                let call = id.as_deref().and_then(|id| self.timeline.calls.get(id));
                let script = self.script.take_if(|&mut (script, _)| Some(script) == call);
                output.failed |= *failed || script.is_some_and(|(_, failed)| failed);
                output.push(call, &mut self.timeline.session.entries, stamp);
                if let Some(call) = call {
                    background::output(&mut self.timeline, call, start, &output);
                }
                Voice::Output
            }
            Item::Compaction => return None,
        };
        let entries = [self.timeline.session.entries.since(start)].into_iter().collect();
        Some(Held { voice, entries, fingerprint: item.fingerprint() })
    }

    fn part(&mut self, voice: Voice, part: &Part<'_>, stamp: Stamp) {
        if part.text.starts_with(ENVIRONMENT) {
            self.note_cwd(between(&part.text, "<cwd>", "</cwd>"));
        }
        let system_prompt = self.timeline.system_prompt();
        let entries = &mut self.timeline.session.entries;
        for (mut role, text) in message::pieces(voice, part) {
            // A code-mode model gets the system prompt as a developer message.
            let repeats = |id| entries[id].bytes() == text.len() && entries.text(id) == text;
            if role == Role::Injected && system_prompt.is_some_and(repeats) {
                role = Role::System;
            }
            let id = entries.push(role, &text, stamp);
            if voice == Voice::Summary {
                entries.get_mut(id).origin = Origin::Copy;
            } else if voice == Voice::Context {
                if self.branch.awaits_request && message::is_instructions(&text) {
                    entries.get_mut(id).origin = Origin::Reinjected;
                }
                background::notice(&mut self.timeline.tasks, id, &part.text);
            }
        }
    }

    /// Appends a call, or the calls in a script, and returns the one that the output answers.
    fn call(&mut self, name: &str, input: &Input<'_>, stamp: Stamp) -> EntryId {
        let Session { entries, cwd, .. } = &mut self.timeline.session;
        let cwd = cwd.as_deref();
        match input {
            Input::Freeform(source) if name == script::TOOL => {
                let (answered, others) = script::calls(source, cwd);
                let answered = entries.push_call(answered, stamp);
                for call in others {
                    entries.push_call(call, stamp);
                }
                self.script = Some((answered, false));
                answered
            }
            Input::Arguments(text) | Input::Freeform(text) => {
                entries.push_call(tool::call(name, text, cwd), stamp)
            }
        }
    }
}
