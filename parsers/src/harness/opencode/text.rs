//! The texts that opencode itself writes, and the roles that they play in either generation.

use std::ops::Range;

use percent_encoding::percent_decode_str;

use crate::model::Call;
use crate::read::json::Raw;
use crate::read::text::between;
use crate::timeline::{Output, Skill};
use crate::{Entries, EntryId, Loader, Role, Stamp};

/// What the model sees in place of a pruned output.
pub(super) const CLEARED: &str = "[Old tool result content cleared]";

/// Stands under the output of a command that the user stopped.
const ABORTED: &str = "User aborted the command";

const SKILL_FOLDER: &str = "\nBase directory for this skill: ";
const SKILL_FOOTER: &str = "Relative paths in this skill";
const REJECTION: &str =
    "The user rejected permission to use this specific tool call with the following feedback: ";

/// How the notices start that say nothing of the project.
const STOCK_NOTICES: [&str; 9] = [
    "Continue if you have next steps",
    "New skills are available",
    "Summarize the task tool output",
    "The available skills have changed",
    "The available tools have changed",
    "The environment you are running in",
    "The following tool was executed by the user",
    "The previous request exceeded",
    "Today's date is",
];

/// The role of text that the harness added to the conversation.
pub(super) fn notice_role(text: &str) -> Role {
    let stock = STOCK_NOTICES.iter().any(|start| text.starts_with(start));
    if stock { Role::Boilerplate } else { Role::Injected }
}

/// The id in a notice that opens like `<task id="…" state="completed">`, unless it still runs.
pub(super) fn ended_task(notice: &str) -> Option<&str> {
    let tag = ["<task ", "<subagent "].iter().find_map(|open| notice.strip_prefix(open))?;
    let attributes = tag.split_once('>')?.0;
    between(attributes, "\"", "\"").filter(|_| !attributes.contains(r#"state="running""#))
}

/// A tool call. While the model is still writing it, its input is a string of unfinished JSON.
pub(super) fn call(tool: &str, input: Option<Raw<'_>>) -> Call {
    Call::new(tool, input.map(Raw::unquoted).as_deref().unwrap_or("{}"))
}

/// Appends what a tool returned; as a skill's body if that is what the call asked for.
pub(super) fn push_result(
    entries: &mut Entries,
    call: Option<EntryId>,
    failed: bool,
    text: &str,
    stamp: Stamp,
) -> Range<EntryId> {
    if text == CLEARED {
        let placeholder = entries.push(Role::Boilerplate, text, stamp);
        return entries.since(placeholder);
    }
    let is_load = |call: EntryId| entries[call].call().is_some_and(|call| call.skill().is_some());
    let path = call.filter(|&call| is_load(call)).and_then(|_| skill_path(text));
    let skill = Skill::AskedFor { path: path.as_deref() };
    let refused = text.trim_end().rsplit('\n').take(2).any(|line| line == ABORTED);
    Output { skill, refused, ..Output::new(call, text, failed) }.push(entries, stamp)
}

/// A tool's error, and apart from it what the user typed if the error is their rejection.
pub(super) fn split_rejection(error: &str) -> (&str, Option<&str>) {
    match error.strip_prefix(REJECTION) {
        Some(reason) => (REJECTION.trim_end(), Some(reason)),
        None => (error, None),
    }
}

/// The role of a skill's body as the harness wraps it.
pub(super) fn skill_role(name: &str, body: &str) -> Role {
    Role::skill(name, skill_path(body).as_deref(), None, Loader::Harness)
}

fn skill_path(body: &str) -> Option<String> {
    let folder = skill_folder(body)?;
    let separator = if folder.contains('\\') { '\\' } else { '/' };
    Some(format!("{folder}{separator}SKILL.md"))
}

fn skill_folder(body: &str) -> Option<String> {
    let folder = body.rsplit_once(SKILL_FOLDER)?.1.lines().next()?;
    let folder = folder.trim().trim_end_matches(['/', '\\']);
    Some(file_url_path(folder).unwrap_or_else(|| folder.to_owned()))
}

/// A prompt that a 1.x slash command filled with a skill.
pub(super) struct SkillCommand<'a> {
    pub role: Role,
    pub body: &'a str,
    /// What the user typed after the command.
    pub arguments: &'a str,
}

impl<'a> SkillCommand<'a> {
    pub fn parse(prompt: &'a str) -> Option<Self> {
        let after_line = |text: &'a str| text.split_once('\n').map_or("", |(_, rest)| rest);
        let rest = after_line(prompt.rsplit_once(SKILL_FOLDER)?.1);
        let rest = if rest.starts_with(SKILL_FOOTER) { after_line(rest) } else { rest };
        let body = prompt.strip_suffix(rest)?.trim_end();
        let folder = skill_folder(body)?;
        let name = folder.rsplit(['/', '\\']).next().filter(|name| !name.is_empty())?;
        Some(Self { role: skill_role(name, body), body, arguments: rest.trim() })
    }
}

/// The path that a `file://` URL names.
pub(super) fn file_url_path(url: &str) -> Option<String> {
    let path = url.strip_prefix("file://")?.split(['?', '#']).next()?;
    let on_drive = path.strip_prefix('/').filter(|rest| rest.as_bytes().get(1) == Some(&b':'));
    Some(percent_decode_str(on_drive.unwrap_or(path)).decode_utf8_lossy().into_owned())
}
