//! Turns a message into the entries that the model saw of it.

use std::ops::Range;

use jiff::Timestamp;

use super::proto::agent_message::Payload;
use super::proto::chat_record::Message;
use super::proto::{
    AgentMessage, AssistantMessage, ChatRecord, TaskResultRecord, ToolMessage, UserMessage,
};
use super::reasoning::Api;
use crate::model::Call;
use crate::read::text::mentioned_skill;
use crate::timeline::{Output, Timeline};
use crate::{EntryId, Loader, Role, Stamp};

impl AgentMessage {
    pub(super) fn time(&self) -> Option<Timestamp> {
        self.timestamp.and_then(|time| Timestamp::new(time.seconds, time.nanos).ok())
    }
}

/// A message that the model sees.
#[derive(Clone, Debug)]
pub(super) struct Shown {
    pub sender: Sender,
    pub entries: Range<EntryId>,
    /// Where its entries start once a compaction has kept it.
    pub start_when_kept: EntryId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sender {
    System,
    Extension,
    /// The model, when it calls no tool and so ends the turn.
    Answer,
    /// The model, when it calls a tool.
    Caller,
    /// The user, a tool or the harness.
    Other,
}

pub(super) struct Writer<'a> {
    pub timeline: &'a mut Timeline,
}

impl Writer<'_> {
    /// `None` for a message that is never sent, and for a context window.
    pub fn message(&mut self, message: &AgentMessage, stamp: Stamp) -> Option<Shown> {
        let start = self.timeline.session.entries.next_id();
        let (mut sender, mut start_when_kept) = (Sender::Other, start);
        match message.payload.as_ref()? {
            Payload::Chat(chat) => match chat.message.as_ref()? {
                Message::System(system) => {
                    self.system_prompt(&system.content, stamp);
                    sender = Sender::System;
                }
                Message::User(user) if chat.display.is_some() => self.injected(user, stamp),
                Message::User(user) => self.user(Role::User, user, stamp),
                Message::Assistant(reply) => {
                    start_when_kept = self.reply(message, reply, stamp);
                    let is_answer = reply.tool_calls.is_empty();
                    sender = if is_answer { Sender::Answer } else { Sender::Caller };
                }
                Message::Tool(output) => self.output(message, chat, output, stamp),
            },
            Payload::TaskResult(result) => self.task_result(result, stamp),
            Payload::Extension(extension) => {
                self.injected(extension.model_message.as_ref()?, stamp);
                sender = Sender::Extension;
            }
            Payload::Fork(fork) => {
                self.push(Role::Boilerplate, &fork.parent_session_id, stamp);
                let (from, to) = (&fork.source_workspace, &fork.destination_workspace);
                self.push(Role::Injected, &format!("\"{from}\"\n\"{to}\""), stamp);
            }
            Payload::Log(_) | Payload::ContextWindow(_) => return None,
        }
        Some(Shown { sender, entries: self.timeline.session.entries.since(start), start_when_kept })
    }

    /// The project's instruction files stand between the environment and the list of skills.
    pub fn system_prompt(&mut self, prompt: &str, stamp: Stamp) -> Range<EntryId> {
        let start = self.timeline.session.entries.next_id();
        let (head, rest) =
            prompt.split_at(prompt.find("# Project instructions\n").unwrap_or(prompt.len()));
        let skills = rest.rfind("\n# Skills\n").filter(|_| rest.contains("<available_skills>"));
        let (instructions, tail) = rest.split_at(skills.unwrap_or(rest.len()));
        self.push(Role::System, head, stamp);
        self.push(Role::Injected, instructions, stamp);
        self.push(Role::System, tail, stamp);
        self.timeline.session.entries.since(start)
    }

    fn injected(&mut self, user: &UserMessage, stamp: Stamp) {
        let text = user.content.as_str();
        let Some((name, path)) = mentioned_skill(text) else {
            return self.user(Role::Injected, user, stamp);
        };
        let last_tag = if path.is_some() { "</path>" } else { "</name>" };
        let (wrapper, body) =
            text.split_at(text.find(last_tag).map_or(0, |at| at + last_tag.len()));
        let body = body.trim().strip_suffix("</skill>").unwrap_or(body).trim();
        self.push(Role::Boilerplate, wrapper, stamp);
        self.push(Role::skill(name, path, None, Loader::Harness), body, stamp);
    }

    fn user(&mut self, role: Role, user: &UserMessage, stamp: Stamp) {
        self.push(role, &user.content, stamp);
        for document in &user.documents {
            self.push(Role::Injected, &document.name, stamp);
            self.push(Role::File(document.name.as_str().into()), &document.content, stamp);
        }
    }

    /// Returns the first entry that a compaction would keep.
    fn reply(&mut self, message: &AgentMessage, reply: &AssistantMessage, stamp: Stamp) -> EntryId {
        let mut kept = self.timeline.session.entries.next_id();
        let api = Api::of(message.inference.as_ref());
        for reasoning in api.reasoning(reply) {
            self.push(Role::Assistant, reasoning, stamp);
        }
        self.timeline.session.entries.reasoning_since(kept);
        if api.ties_to_prefix(reply) {
            kept = self.timeline.session.entries.next_id();
        }
        // With no model named, it is the harness's notice in the model's voice.
        let role = if message.inference.is_some() { Role::Assistant } else { Role::Injected };
        self.push(role.clone(), reply.content(), stamp);
        self.push(role, reply.refusal(), stamp);
        for asked in &reply.tool_calls {
            let Some(function) = &asked.function else { continue };
            let call = Call::new(&function.name, &function.arguments);
            self.timeline
                .calls
                .insert(&asked.id, self.timeline.session.entries.push_call(call, stamp));
        }
        kept
    }

    fn output(
        &mut self,
        message: &AgentMessage,
        chat: &ChatRecord,
        output: &ToolMessage,
        stamp: Stamp,
    ) {
        let text = output.content.as_str();
        let call = self.timeline.calls.get(&output.tool_call_id);
        let exit_code = message.metadata.and_then(|metadata| metadata.exit_code);
        let failed =
            !chat.success || exit_code.map_or(text.starts_with("Exit code: "), |code| code != 0);
        let last_line = text.lines().next_back().unwrap_or_default();
        let cut = text.starts_with("<persisted-output>") || last_line.contains("...[truncated at ");
        let output = Output { cut, ..Output::new(call, text, failed) };
        let entry = output.push(&mut self.timeline.session.entries, stamp).start;
        let tasks = &mut self.timeline.tasks;
        match (task_news(text), call) {
            (Some((id, "started")), Some(call)) if tasks.get(id).is_none() => tasks.start(id, call),
            (Some((id, "cancelled")), _) => tasks.end(id, entry),
            _ => {}
        }
    }

    fn task_result(&mut self, result: &TaskResultRecord, stamp: Stamp) {
        let call = self.timeline.tasks.get(&result.task_id).map(|task| task.call);
        let failed = !result.success || result.content.starts_with("Exit code: ");
        let entries = &mut self.timeline.session.entries;
        entries.push(Role::Boilerplate, &result.task_id, stamp);
        let entry = entries.push(Role::ToolOutput { call, failed }, &result.content, stamp);
        self.timeline.tasks.end(&result.task_id, entry);
    }

    fn push(&mut self, role: Role, text: &str, stamp: Stamp) {
        if !text.is_empty() {
            self.timeline.session.entries.push(role, text, stamp);
        }
    }
}

/// The id and the verb in a tool's output such as `Task 7 started.`
fn task_news(output: &str) -> Option<(&str, &str)> {
    let rest = output.strip_prefix("Task ").or_else(|| output.strip_prefix("Subagent task "))?;
    let (id, rest) = rest.split_once(' ')?;
    Some((id, rest.split_once('.')?.0))
}
