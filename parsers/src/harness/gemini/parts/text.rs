//! Whose words a text part holds. The harness sends much of its own under the user's role.

use super::Part;
use crate::model::{Entries, Loader, Role, Stamp};
use crate::tools::skill_file_name;

/// What the model is made to answer to a summary.
pub(in crate::harness) const ACKNOWLEDGEMENT: &str = "Got it. Thanks for the additional context!";

pub(super) const SESSION_CONTEXT: &str = "<session_context>";
pub(super) const SKILL_FOLDER: &str = "Base directory for this skill: ";
const FILES_START: &str = "--- Content from referenced files ---";
const FILES_END: &str = "--- End of content ---";

/// Whole texts that the harness writes into a history.
const STOCK: [&str; 9] = [
    ACKNOWLEDGEMENT,
    FILES_END,
    FILES_START,
    "Binary content received. Proceeding with analysis.",
    "Got it. Thanks for the context!",
    "Please continue.",
    "System: Please continue.",
    "[Continuing from previous AI thoughts...]",
    "[The previous response was interrupted before it completed.]",
];

/// How the texts start that the harness adds about the project.
const INJECTED: [&str; 15] = [
    SESSION_CONTEXT,
    "<background-tasks>",
    "<background_output>",
    "<hook_context>",
    "<plan-mode-active>",
    "<qwen:user-prompt-submit-context>",
    "<system-reminder>",
    "<task-notification>",
    "Background execution update:",
    "Here is a summary of changes in the user's editor context",
    "Here is the user's editor context",
    "I ran the following shell command:",
    "Recent visual snapshots preserved from before",
    "The following files were recently accessed before",
    "This is the Qwen Code. We are setting up",
];

/// What stands before and after a message that was typed in mid-turn.
const MID_TURN: [(&str, &str); 3] = [
    ("User hints:\n<user_input>\n", "\n</user_input>"),
    ("User steering update:\n<user_input>\n", "\n</user_input>"),
    ("[User message received during tool execution]: ", ""),
];

/// Who a message is from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::harness) enum Speaker {
    User,
    /// The harness, in the user's role.
    Harness,
    Model,
}

/// Turns the texts that follow each `Content from <path>:` in a prompt into that file's.
pub(super) fn find_files(parts: &mut [Part]) {
    let is_start = |part: &Part| part.text().is_some_and(|text| text.trim() == FILES_START);
    let Some(start) = parts.iter().position(is_start) else { return };
    let mut path = String::new();
    for part in &mut parts[start + 1..] {
        let Part::Text(text) = part else { continue };
        if text.trim() == FILES_END {
            path.clear();
        } else if let Some(named) = file_heading(text) {
            path = named.to_owned();
        } else if !path.is_empty() {
            *part = Part::File { path: path.clone(), text: std::mem::take(text) };
        }
    }
}

fn file_heading(text: &str) -> Option<&str> {
    let path = text.strip_prefix("\nContent from ")?.strip_suffix(":\n")?;
    Some(path.trim_start_matches('@'))
}

pub(super) fn file_role(path: &str) -> Role {
    match skill_file_name(path) {
        Some(name) => Role::skill(name, Some(path), None, Loader::File),
        None => Role::File(path.into()),
    }
}

pub(super) fn write(entries: &mut Entries, text: &str, speaker: Speaker, stamp: Stamp) {
    for (role, text) in pieces(text, speaker) {
        entries.push_text(role, text, stamp);
    }
}

fn pieces(text: &str, speaker: Speaker) -> Vec<(Role, &str)> {
    let trimmed = text.trim();
    let role = match speaker {
        _ if STOCK.contains(&trimmed) => Role::Boilerplate,
        Speaker::Model => Role::Assistant,
        _ if let Some(pieces) = user_command(text)
            .or_else(|| recent_file(text))
            .or_else(|| invoked_skill(text))
            .or_else(|| mid_turn(trimmed)) =>
        {
            return pieces;
        }
        _ if INJECTED.iter().any(|start| trimmed.starts_with(start)) => Role::Injected,
        _ if file_heading(text).is_some() => Role::Injected,
        Speaker::Harness => Role::Injected,
        Speaker::User => Role::User,
    };
    vec![(role, text)]
}

/// A command that the user ran with `!`, and its output.
fn user_command(text: &str) -> Option<Vec<(Role, &str)>> {
    let end = text
        .starts_with("I ran the following shell command:")
        .then(|| text.find("This produced the following result:"))??;
    let output = Role::ToolOutput { call: None, failed: false };
    Some(vec![(Role::Injected, &text[..end]), (output, &text[end..])])
}

/// A file that Qwen Code read afresh for the history after a summary.
fn recent_file(text: &str) -> Option<Vec<(Role, &str)>> {
    let rest = text.strip_prefix("Recently accessed file (full current content embedded):")?;
    let (path, fenced) = rest.trim_start().strip_prefix("## ")?.split_once('\n')?;
    let (_, contents) = fenced.trim_start().split_once('\n')?;
    let heading = &text[..text.len() - fenced.len()];
    let contents = contents.rsplit_once('\n').map_or(contents, |(contents, _)| contents);
    Some(vec![(Role::Injected, heading), (file_role(path), contents)])
}

/// What Qwen Code sends for `/name arguments`: the skill's body, then the command as it was typed.
fn invoked_skill(text: &str) -> Option<Vec<(Role, &str)>> {
    let folder = text.strip_prefix(SKILL_FOLDER)?.lines().next()?;
    let name = folder.rsplit(['/', '\\']).next()?;
    let (body, typed) = text.split_at(text.rfind(&format!("\n/{name} ")).unwrap_or(text.len()));
    let skill = Role::skill(name, Some(&format!("{folder}/SKILL.md")), None, Loader::Harness);
    Some(vec![(skill, body), (Role::User, typed.trim_start())])
}

fn mid_turn(text: &str) -> Option<Vec<(Role, &str)>> {
    MID_TURN.iter().find_map(|&(opening, closing)| {
        let rest = text.strip_prefix(opening)?;
        let (typed, closing) = rest.split_at(rest.rfind(closing)?);
        Some(vec![(Role::Boilerplate, opening), (Role::User, typed), (Role::Boilerplate, closing)])
    })
}
