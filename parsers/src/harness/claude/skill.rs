//! The forms that a skill's body takes.

use super::writer::Writer;
use crate::{EntryId, Loader, Role};

const BASE_DIRECTORY: &str = "Base directory for this skill: ";
const ARGUMENTS: &str = "\n\nARGUMENTS: ";
const RELOAD: &str = "(Reload of /";
const TRUNCATED: &str = "[... skill content truncated for compaction";

/// The folder that a body says it came from. Bundled skills name none.
pub(super) fn folder(body: &str) -> Option<&str> {
    let mut opening = body.lines().filter(|line| !line.is_empty() && !line.starts_with(RELOAD));
    opening.next()?.strip_prefix(BASE_DIRECTORY).map(str::trim_end)
}

/// Whether the text only says that a skill was asked for again, and holds none of it.
pub(super) fn is_notice(text: &str) -> bool {
    let repeated = text.starts_with("Skill /")
        && (text.contains(" is already loaded") || text.contains(" was loaded earlier"));
    repeated || text.starts_with(RELOAD) && !is_reload(text)
}

/// Whether the text is a notice of a reload with the body after it.
pub(super) fn is_reload(text: &str) -> bool {
    text.starts_with(RELOAD) && text.trim_end().contains('\n')
}

/// Appends a body that the harness loaded. The arguments of this one use are no part of the skill.
pub(super) fn write(name: &str, call: Option<EntryId>, text: &str, out: &mut Writer<'_>) {
    let path = folder(text).map(|folder| {
        let separator = if folder.contains('/') { '/' } else { '\\' };
        format!("{folder}{separator}SKILL.md")
    });
    let (body, arguments) = text.split_at(text.rfind(ARGUMENTS).unwrap_or(text.len()));
    let role = Role::skill(name, path.as_deref(), call, Loader::Harness);
    if let Some(id) = out.push(role, body) {
        out.entries.get_mut(id).cut = text.contains(TRUNCATED);
    }
    out.push(Role::Injected, arguments);
}

/// A file as it was before `Read` numbered its lines, so that its Markdown can be understood.
pub(super) fn without_line_numbers(text: &str) -> String {
    fn unnumbered(line: &str) -> &str {
        let digits = line.trim_start_matches(' ');
        let rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
        rest.strip_prefix(['\t', '→']).filter(|_| rest.len() < digits.len()).unwrap_or(line)
    }
    text.split_inclusive('\n').map(unnumbered).collect()
}
