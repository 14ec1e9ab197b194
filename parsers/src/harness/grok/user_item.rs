//! Splits a `user` item, in which Grok also sends its own text, by who wrote each piece.

use std::collections::HashMap;

use crate::read::text::between;
use crate::timeline::Summary;
use crate::{Loader, Role};

pub(super) const SUMMARY_OPENING: &str =
    "This session is being continued from a previous conversation";
const SUMMARY_PREFACE_END: &str = "portion of the conversation.";

/// How each pointer to the dropped history begins, and how the path in it ends.
const POINTERS: [(&str, &str); 2] = [
    ("Full verbatim rollouts of previous segments", "segment_*.md"),
    ("If you need specific details from before compaction", "updates.jsonl"),
];

/// The first lines of the parts of a reminder that are the same whatever the work.
const CATALOGUES: [&str; 7] = [
    "## Available ",
    "## Connected MCP Servers",
    "MCP server connected",
    "MCP servers connected",
    "The following skills are available",
    "The following workflows are available",
    "To use MCP tools",
];

#[derive(Debug)]
pub(super) struct UserItem {
    pub text: String,
    pub author: Author,
    /// Its index, if it began a turn.
    pub prompt: Option<u32>,
}

/// Who an item's `synthetic_reason` says that it is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Author {
    /// The user, or else it is the opening `<user_info>`.
    Unmarked,
    Compaction,
    Harness,
    /// A segment does not say.
    Unrecorded,
}

impl Author {
    pub fn of(synthetic_reason: Option<&str>) -> Self {
        match synthetic_reason {
            None | Some("interjection") => Self::Unmarked,
            Some("compaction_meta") => Self::Compaction,
            Some(_) => Self::Harness,
        }
    }
}

fn split_summary(item: &str) -> Summary<'_> {
    let first_line = item.lines().next().unwrap_or_default();
    let opening = match first_line.find(SUMMARY_PREFACE_END) {
        Some(at) => at + SUMMARY_PREFACE_END.len(),
        None if first_line.len() < item.trim_end().len() => first_line.len(),
        None => SUMMARY_OPENING.len(),
    };
    let (opening, rest) = item.split_at(opening);
    // A model may quote an earlier pointer, but only Grok's own is the last paragraph.
    let last = rest.trim_end().rfind("\n\n").map_or(rest.len(), |at| at + 2);
    let is_pointer = POINTERS.iter().any(|(opening, _)| rest[last..].starts_with(opening));
    let (written, closing) = rest.split_at(if is_pointer { last } else { rest.len() });
    Summary { opening, written: unlabelled(written), closing }
}

/// The files in which a summary's closing tells the agent to look for what was dropped.
pub(super) fn pointer(closing: &str) -> Option<&str> {
    let end = POINTERS.iter().find_map(|(_, end)| Some(closing.find(end)? + end.len()))?;
    let lead = &closing[..end];
    let start = [" at ", ": "].iter().filter_map(|word| Some(lead.rfind(word)? + word.len()));
    Some(lead[start.max()?..].trim_start_matches('`'))
}

/// A summary without the label that Grok puts in place of the model's `<summary>` tag.
pub(super) fn unlabelled(summary: &str) -> &str {
    summary.trim().strip_prefix("Summary:").unwrap_or(summary).trim()
}

pub(super) type Piece<'a> = (Role, &'a str);

impl UserItem {
    pub fn is_user_info(&self) -> bool {
        self.text.trim_start().starts_with("<user_info>")
    }

    /// The working directory, if the item is a `<user_info>`.
    pub fn workspace(&self) -> Option<&str> {
        self.is_user_info().then(|| between(&self.text, "\nWorkspace Path: ", "\n"))?
    }

    pub fn summary(&self) -> Option<Summary<'_>> {
        let may_be = self.prompt.is_none() && self.author != Author::Harness;
        (may_be && self.text.starts_with(SUMMARY_OPENING)).then(|| split_summary(&self.text))
    }

    /// What stands before, within and after `<user_query>`.
    pub fn query(&self) -> Option<(&str, &str, &str)> {
        if matches!(self.author, Author::Compaction | Author::Harness) {
            return None;
        }
        let (before, rest) = match self.text.trim_start().strip_prefix("<user_query>") {
            Some(rest) => ("", rest),
            None => self.text.split_once("\n<user_query>")?,
        };
        let closed =
            rest.split_once("\n</user_query>").or_else(|| rest.split_once("</user_query>"));
        closed.map(|(typed, after)| (before, typed.trim(), after))
    }

    /// At least one piece. What the user typed comes first.
    pub fn pieces(&self) -> Vec<Piece<'_>> {
        let mut pieces = Vec::new();
        let text = self.text.trim();
        if let Some(summary) = self.summary() {
            pieces.extend(summary.pieces());
        } else if self.is_user_info() && self.prompt.is_none() {
            let (environment, rules) = text.split_at(text.find("<rules>").unwrap_or(text.len()));
            pieces.extend([(Role::Boilerplate, environment), (Role::Injected, rules)]);
        } else if let Some((before, typed, after)) = self.query() {
            pieces.push((Role::User, typed));
            attachments(before, &mut pieces);
            attachments(after, &mut pieces);
        } else if self.author == Author::Unmarked && !is_reminder(text) {
            let (typed, after) = text.split_at(text.find(SKILLS).unwrap_or(text.len()));
            pieces.push((Role::User, typed.trim()));
            attachments(after, &mut pieces);
        } else {
            attachments(text, &mut pieces);
        }
        pieces.retain(|(role, text)| *role == Role::Summary || !text.trim().is_empty());
        if pieces.is_empty() {
            pieces.push((Role::Boilerplate, ""));
        }
        pieces
    }

    /// The name and path of each skill, if the item lists the available ones.
    pub fn listed_skills(&self) -> Vec<(&str, &str)> {
        let Some((_, list)) = self.text.split_once("The following skills are available") else {
            return Vec::new();
        };
        let skills = list.split("\n- ").skip(1).filter_map(|entry| {
            let path = entry.split_once("Absolute path: ")?.1.lines().next()?;
            Some((entry.split_once(": ")?.0, path))
        });
        skills.filter(|(_, path)| path.ends_with("SKILL.md")).collect()
    }
}

pub(super) fn is_reminder(text: &str) -> bool {
    text.trim_start().starts_with("<system-reminder>")
}

const SKILLS: &str = "<skill_information>";

/// What Grok adds to a prompt: the skills and files that it names, and reminders.
fn attachments<'a>(text: &'a str, pieces: &mut Vec<Piece<'a>>) {
    let envelope = text.split_once(SKILLS).and_then(|(before, rest)| {
        let (inside, after) = rest.rsplit_once("</skill_information>")?;
        Some((before, inside, after))
    });
    let (before, inside, after) = envelope.unwrap_or((text, "", ""));
    files(before, pieces);
    skills(inside, pieces);
    files(after, pieces);
}

fn skills<'a>(envelope: &'a str, pieces: &mut Vec<Piece<'a>>) {
    let (mut rest, mut paths) = (envelope, HashMap::new());
    while let Some((_, element)) = rest.split_once("<skill name=\"") {
        let Some((name, element)) = element.split_once('"') else { break };
        // Arguments are not always escaped, so only a `>` that ends a line surely ends the tag.
        let line = element.lines().next().unwrap_or_default();
        let ends = if line.contains("</skill") { line.find('>') } else { line.rfind('>') };
        let Some((tag, inside)) = ends.map(|at| (&element[..at], &element[at + 1..])) else {
            break;
        };
        let path = between(tag, " path=\"", "\"");
        if tag.ends_with('/') {
            paths.insert(name, path);
            pieces.extend(path.map(|path| (Role::Injected, path)));
            rest = inside;
        } else {
            let (body, after) = inside.split_once("</skill>").unwrap_or((inside, ""));
            let path = path.or_else(|| paths.get(name).copied().flatten());
            pieces.push((Role::skill(name, path, None, Loader::Harness), body.trim()));
            rest = after;
        }
    }
}

fn files<'a>(text: &'a str, pieces: &mut Vec<Piece<'a>>) {
    const CLOSE: &str = "</file_contents>";
    let (mut done, mut from) = (0, 0);
    while let Some(start) = text[from..].find("<file_contents ").map(|at| from + at) {
        let Some((tag, _)) = text[start..].split_once('>') else { break };
        from = start + tag.len();
        // A file that is too large or binary is only named, in a tag that closes itself.
        let Some(path) = between(tag, " path=\"", "\"").filter(|_| !tag.ends_with('/')) else {
            continue;
        };
        let Some(end) = text[from..].find(CLOSE).map(|at| from + at) else { break };
        reminders(&text[done..start], pieces);
        pieces.push((Role::File(path.into()), &text[start..end]));
        (done, from) = (end + CLOSE.len(), end + CLOSE.len());
    }
    reminders(&text[done..], pieces);
}

/// One reminder may hold both catalogues and news of this project, each under its heading.
fn reminders<'a>(text: &'a str, pieces: &mut Vec<Piece<'a>>) {
    let (mut role, mut start, mut at) = (Role::Injected, 0, 0);
    for line in text.split_inclusive('\n') {
        let is_tag = matches!(line.trim(), "<system-reminder>" | "</system-reminder>");
        let next = if CATALOGUES.iter().any(|opening| line.starts_with(opening)) {
            Role::Boilerplate
        } else if is_tag || line.starts_with("## ") {
            Role::Injected
        } else {
            role.clone()
        };
        if is_tag || next != role {
            pieces.push((std::mem::replace(&mut role, next), text[start..at].trim()));
            start = if is_tag { at + line.len() } else { at };
        }
        at += line.len();
    }
    pieces.push((role, text[start..].trim()));
}
