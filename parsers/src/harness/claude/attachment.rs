//! The text that an `attachment` row added to the context.

use std::borrow::Cow;

use serde::Deserialize;

use super::block::Block;
use super::line::Id;
use super::prompt::{self, Author};
use super::writer::Writer;
use super::{notice, skill};
use crate::read::content::join;
use crate::read::json::{Fields, Raw, Text, TextOr};
use crate::tools::skill_file_name;
use crate::{Loader, Origin, Role};

/// The kinds that are catalogues or stock reminders, and say nothing of the project.
const STOCK: [&str; 16] = [
    "agent_listing_delta",
    "auto_mode",
    "auto_mode_exit",
    "budget_usd",
    "command_permissions",
    "compaction_reminder",
    "date",
    "date_change",
    "deferred_tools_delta",
    "environment",
    "mcp_instructions_delta",
    "model",
    "output_style",
    "remote_session_change",
    "skill_listing",
    "token_usage",
];

/// Its fields are left unparsed, because each kind gives them a shape of its own.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Attachment<'a> {
    r#type: Text<'a>,
    #[serde(rename = "toolUseID")]
    tool_use_id: Option<Raw<'a>>,
    filename: Option<Raw<'a>>,
    path: Option<Raw<'a>>,
    content: Option<Raw<'a>>,
    snippet: Option<Raw<'a>>,
    prompt: Option<Raw<'a>>,
    command_mode: Option<Raw<'a>>,
    origin: Option<Raw<'a>>,
    is_meta: Option<Raw<'a>>,
    hook_event: Option<Raw<'a>>,
    skills: Option<Raw<'a>>,
    system_prompt: Option<Raw<'a>>,
}

/// How far the conversation has gone since its newest compaction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Compacted,
    /// A prompt has come, but no reply.
    Prompted,
    Running,
}

impl<'a> Attachment<'a> {
    /// The tool call that it accompanies.
    pub fn call(&self) -> Option<Id> {
        Id::of(&self.tool_use_id?.text()?)
    }

    pub fn system_prompt(&self) -> Option<Cow<'a, str>> {
        self.system_prompt.filter(|_| *self.r#type == *"prompt_snapshot").and_then(strings)
    }

    /// The message that arrived while the agent was busy, if it holds one.
    pub fn queued(&self) -> Option<String> {
        let prompt = self.prompt.filter(|_| *self.r#type == *"queued_command")?;
        Some(prompt.parse::<TextOr<'_, Block<'_>>>().ok()?.text().into_owned())
    }

    /// Whether it is of a kind with which a compaction puts a file or a skill back.
    pub fn restores(&self) -> bool {
        matches!(&*self.r#type, "compact_file_reference" | "file" | "invoked_skills")
    }

    pub fn origin(&self, phase: Phase) -> Origin {
        match (&*self.r#type, phase) {
            ("compact_file_reference" | "invoked_skills", _)
            | ("file" | "plan_file_reference", Phase::Compacted)
            | ("instructions" | "nested_memory", Phase::Compacted | Phase::Prompted) => {
                Origin::Reinjected
            }
            _ => Origin::Original,
        }
    }

    /// Appends the text that the row says was sent.
    pub fn write_rendered(&self, text: &str, out: &mut Writer<'_>) {
        match &*self.r#type {
            "invoked_skills" => self.write_rendered_skills(text, out),
            "file" => self.write_file(text, out),
            "queued_command" => {
                let queued = self.queued().filter(|queued| !queued.is_empty());
                match queued.as_deref().and_then(|queued| Some((queued, text.split_once(queued)?)))
                {
                    Some((queued, (before, after))) => {
                        out.push(Role::Boilerplate, before);
                        self.write_queued(queued, out);
                        out.push(Role::Boilerplate, after);
                    }
                    None => _ = out.push(Role::Injected, &notice::without_call_id(text)),
                }
            }
            kind if STOCK.contains(&kind) => _ = out.push(Role::Boilerplate, text),
            _ => _ = out.push(Role::Injected, text),
        }
    }

    /// Appends what releases that stored no rendering are known to have sent of it.
    pub fn write_stored(&self, out: &mut Writer<'_>) {
        let inner = |name| self.content?.fields()?.get(name);
        let lines =
            |parts: [Option<Raw<'a>>; 2]| join(parts.into_iter().flatten().filter_map(strings));
        let starts_turn = |event: Text<'_>| matches!(&*event, "SessionStart" | "UserPromptSubmit");
        let text = match &*self.r#type {
            "invoked_skills" => {
                for (name, body) in self.skills() {
                    skill::write(&name, None, &body, out);
                }
                return;
            }
            "queued_command" => return self.write_queued(&self.queued().unwrap_or_default(), out),
            "file" => {
                let content = inner("file").and_then(|file| file.fields()?.get("content"));
                lines([self.filename, content])
            }
            "compact_file_reference" | "edited_text_file" => lines([self.filename, self.snippet]),
            "nested_memory" => lines([self.path, inner("content")]),
            "skill_listing" | "hook_additional_context" => lines([self.content, None]),
            "hook_success" if self.hook_event.and_then(Raw::text).is_some_and(starts_turn) => {
                lines([self.content, None])
            }
            _ => return,
        };
        self.write_rendered(&text, out);
    }

    fn write_queued(&self, text: &str, out: &mut Writer<'_>) {
        let typed = self.command_mode.and_then(Raw::text).is_none_or(|mode| *mode == *"prompt");
        let is_meta = self.is_meta.is_some_and(|is_meta| is_meta.get() == "true");
        let author =
            if typed && !is_meta { Author::of_origin(self.origin) } else { Author::Harness };
        prompt::write(text, author, out);
    }

    fn write_file(&self, text: &str, out: &mut Writer<'_>) {
        let Some(path) = self.filename.and_then(Raw::text) else {
            out.push(Role::Injected, text);
            return;
        };
        match skill_file_name(&path) {
            Some(name) => {
                let role = Role::skill(name, Some(&path), None, Loader::File);
                out.push(role, &skill::without_line_numbers(text))
            }
            None => out.push(Role::File((*path).into()), text),
        };
    }

    /// The name and body of each skill that it lists.
    fn skills(&self) -> impl Iterator<Item = (Text<'a>, Text<'a>)> {
        let skills: Option<Vec<Fields<'a>>> = self.skills.and_then(|skills| skills.parse().ok());
        let named = |skill: Fields<'a>| Some((skill.text("name")?, skill.text("content")?));
        skills.into_iter().flatten().filter_map(named)
    }

    /// Cuts the rendering at each skill's heading, since it may hold less than the listed body.
    fn write_rendered_skills(&self, text: &str, out: &mut Writer<'_>) {
        let mut rest = text.trim_end().trim_end_matches("</system-reminder>");
        let mut open: Option<Text<'_>> = None;
        let mut close = |name: Option<Text<'_>>, text: &str| match name {
            Some(name) => skill::write(&name, None, text, out),
            None => _ = out.push(Role::Boilerplate, text),
        };
        for (name, body) in self.skills() {
            let headed = rest.split_once(&format!("### Skill: {}\n", &*name));
            let headed = headed.map(|(before, after)| (before, without_label(after)));
            let Some((before, after)) = headed.or_else(|| Some(rest.split_at(rest.find(&*body)?)))
            else {
                continue;
            };
            close(open.replace(name), before);
            rest = after;
        }
        close(open, rest);
    }
}

/// Drops the `Path:` line under a skill's heading, which names a scope and not a file.
fn without_label(text: &str) -> &str {
    let label = text.strip_prefix("Path: ").and_then(|label| label.split_once('\n'));
    label.map_or(text, |(_, body)| body.trim_start())
}

/// A string, or the strings of a list.
fn strings(value: Raw<'_>) -> Option<Cow<'_, str>> {
    Some(match value.parse::<TextOr<'_, Text<'_>>>().ok()? {
        TextOr::Text(text) => text.0,
        TextOr::List(texts) => join(texts.into_iter().map(|text| text.0)),
    })
}
