//! Tells what the user typed from what Codex sent in the user's or the developer's name.

use std::borrow::Cow;

use super::branch::Voice;
use super::item::{Author, Part};
use super::javascript::unescape;
use crate::read::text::mentioned_skill;
use crate::timeline::Summary;
use crate::{Loader, Role};

/// How the fixed line before a readable summary starts.
pub(super) const SUMMARY_OPENING: &str = "Another language model started to solve this problem";

pub(super) const ENVIRONMENT: &str = "<environment_context>";
pub(super) const NOTIFICATION: &str = "<subagent_notification>";

/// How a project's instruction files are introduced.
const INSTRUCTIONS: [&str; 2] = ["# AGENTS.md instructions", "<user_instructions>"];

/// Openings of other text in the user's name that says something about this project.
const NOTICES: [&str; 7] = [
    "<codex_internal_context",
    "<external_",
    "<goal_context>",
    "<hook_prompt",
    "<skill>",
    "<user_shell_command>",
    NOTIFICATION,
];

/// Openings of stock text in the user's name.
const STOCK: [&str; 6] = [
    "<recommended_plugins>",
    "<turn_aborted>",
    "Warning: The maximum number of unified exec processes",
    "Warning: Your account was flagged",
    "Warning: apply_patch was requested via",
    ENVIRONMENT,
];

/// Openings of stock text in the developer's name.
const DEVELOPER_STOCK: [&str; 12] = [
    "<apps_instructions>",
    "<collaboration_mode>",
    "<context_window",
    "<model_switch>",
    "<multi_agent_",
    "<permissions instructions>",
    "<personality_spec>",
    "<plugins_instructions>",
    "<realtime_",
    "<skills_instructions>",
    "<token_budget>",
    "<tools>",
];

/// An editor puts its open files and selection in front of the prompt, then this heading.
const EDITOR_CONTEXT: [&str; 2] =
    ["# Context from my IDE setup:", "# Files mentioned by the user:"];
const REQUEST_HEADING: &str = "## My request for Codex:";

const HOST_ORDERS: [[&str; 2]; 2] = [
    ["<system_instruction>", "</system_instruction>"],
    ["<system-instruction>", "</system-instruction>"],
];

const DELEGATION: &str = "<codex_delegation>";

pub(super) type Piece<'a> = (Role, Cow<'a, str>);

pub(super) fn voice(author: Author, parts: &[Part<'_>]) -> Voice {
    match author {
        Author::Assistant => Voice::Reply,
        Author::Developer | Author::Agent => Voice::Context,
        Author::User if parts.iter().any(is_summary) => Voice::Summary,
        Author::User if parts.iter().any(is_injected) => Voice::Context,
        Author::User => Voice::Prompt,
    }
}

/// The entries that a part of a message in that voice becomes.
pub(super) fn pieces<'a>(voice: Voice, part: &'a Part<'_>) -> Vec<Piece<'a>> {
    let text = &*part.text;
    match voice {
        Voice::Prompt => prompt(text),
        Voice::Summary => summary(text).pieces().map(|(role, text)| (role, text.into())).collect(),
        Voice::Context => vec![context(part)],
        _ => vec![(Role::Assistant, text.into())],
    }
}

/// Splits a summary message into its fixed first line and what the model wrote.
pub(super) fn summary(text: &str) -> Summary<'_> {
    let (opening, written) = if text.starts_with(SUMMARY_OPENING) {
        text.split_once('\n').unwrap_or((text, ""))
    } else {
        ("", text)
    };
    Summary { opening, written, closing: "" }
}

/// Whether this is the project's instruction files, which Codex puts back after a boundary.
pub(super) fn is_instructions(text: &str) -> bool {
    opens(text, &INSTRUCTIONS)
}

/// Whether this is a task that another thread sent.
pub(super) fn is_delegation(text: &str) -> bool {
    opens(text, &[DELEGATION])
}

/// The envelope of another thread's task, and the task as that thread's request.
fn delegation(text: &str) -> Option<Vec<Piece<'_>>> {
    let (envelope, rest) = text.split_once("<input>")?;
    let (task, _) = rest.rsplit_once("</input>")?;
    let task = task.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
    Some(vec![(Role::Injected, envelope.into()), (Role::User, task.into())])
}

/// The orders that a host application put in front of a prompt, and the prompt.
fn split_host_orders(text: &str) -> Option<(&str, &str)> {
    let [_, close] = HOST_ORDERS.iter().find(|[open, _]| opens(text, &[open]))?;
    Some(text.split_at(text.find(close)? + close.len()))
}

fn prompt(whole: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut text = whole;
    while let Some((orders, rest)) = split_host_orders(text) {
        pieces.push((Role::Injected, orders.into()));
        text = rest.trim_start();
    }
    if pieces.is_empty() || !text.is_empty() {
        pieces.extend(request(text));
    }
    pieces
}

fn request(text: &str) -> Vec<Piece<'_>> {
    if is_delegation(text)
        && let Some(pieces) = delegation(text)
    {
        return pieces;
    }
    let tag = text.ends_with('>') && !text.contains('\n');
    if tag && opens(text, &["<image>", "<image name=", "</image>"]) {
        return vec![(Role::Boilerplate, text.into())];
    }
    match opens(text, &EDITOR_CONTEXT).then(|| text.rsplit_once(REQUEST_HEADING)).flatten() {
        Some((editor, typed)) => {
            vec![(Role::Injected, editor.into()), (Role::User, typed.trim().into())]
        }
        None => vec![(Role::User, text.into())],
    }
}

fn context<'a>(part: &'a Part<'_>) -> Piece<'a> {
    let (text, label) = (&*part.text, part.label.as_deref().unwrap_or_default());
    let stock = opens(text, &STOCK) || opens(text, &DEVELOPER_STOCK);
    let role = match mentioned_skill(text) {
        _ if label == "model.base_instructions" => Role::System,
        _ if label.starts_with("hooks.") => Role::Injected,
        _ if label.starts_with("user.") => Role::User,
        _ if stock || label.starts_with("token_budget.") => Role::Boilerplate,
        _ if opens(text, &[NOTIFICATION]) => return (Role::Injected, unescape(text)),
        Some((name, path)) => Role::skill(name, path, None, Loader::Harness),
        None => Role::Injected,
    };
    (role, text.into())
}

fn is_summary(part: &Part<'_>) -> bool {
    match part.label.as_deref() {
        Some(label) => label == "compaction.summary",
        None => part.text.starts_with(SUMMARY_OPENING),
    }
}

fn is_injected(part: &Part<'_>) -> bool {
    match part.label.as_deref() {
        Some(label) => !label.starts_with("user."),
        None => [&INSTRUCTIONS[..], &NOTICES, &STOCK].iter().any(|known| opens(&part.text, known)),
    }
}

fn opens(text: &str, openings: &[&str]) -> bool {
    let text = text.trim_start();
    openings.iter().any(|opening| text.starts_with(opening))
}
