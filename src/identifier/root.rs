//! How a path starts and is parted on Windows, and the variables for the home folder.

use super::path::{base_name, is_file_name};
use super::word::Word;

/// Whether a word's backslashes are separators rather than escapes.
pub(super) fn is_windows(word: Word<'_>) -> bool {
    let text = word.get().trim_end_matches('.');
    let named = || {
        let (folders, name) = text.trim_end_matches('\\').rsplit_once('\\').unwrap_or_default();
        is_file_name(name) && folders.contains(|c| c != '\\')
    };
    let escapes = || text.split('\\').skip(1).all(|part| part.starts_with(['n', 'r', 't', '.']));
    let is_rooted = || {
        let rest = [r"~\", r".\", r"..\"].iter().find_map(|root| text.strip_prefix(root));
        // A sentence's full stop before `\n` is no root.
        rest.is_some_and(|rest| {
            text.starts_with('~') && rest.len() > 3
                || !escapes() && rest.contains('\\') && rest.len() > 5 && !is_pattern(word)
        })
    };
    has_drive(word)
        || !text.contains('/') && (is_rooted() || named() && !escapes() && !is_pattern(word))
}

/// Whether a word's backslashes are those of a regular expression.
fn is_pattern(word: Word<'_>) -> bool {
    let text = word.get().trim_end_matches('.');
    // `\.` stands before an extension or a member's name, and not before a folder.
    let ends_in_member = base_name(text).starts_with('.') && text.contains("\\.");
    let escapes_mark = text.ends_with('\\')
        && word.after().starts_with(['(', ')', '[', ']', '{', '}', '|', ':', '$', '?', '*']);
    let repeats = text.contains("+\\")
        || [r"\d+", r"\s+", r"\S+", r"\w+"].iter().any(|class| text.contains(class));
    let has_edge = text.starts_with(r"\b") || text.ends_with(r"\b");
    ends_in_member || escapes_mark || repeats || has_edge
}

/// A path that starts with a variable for the home folder, and its spelling with `~`. It is not
/// counted, but can stand for one that is.
pub(super) fn under_home(word: Word<'_>) -> Option<(Word<'_>, String)> {
    let (lead, name) = match word.previous() {
        Some(b'$') => ("$", "HOME"),
        Some(b'}') => ("${HOME}", ""),
        Some(b':') => ("$env:", "USERPROFILE"),
        _ if word.bytes().starts_with(b"%") => ("", "%USERPROFILE%"),
        _ => return None,
    };
    let start = word.start.checked_sub(lead.len())?;
    let is_at = |at: usize, wanted: &str| {
        word.text.get(at..at + wanted.len()).is_some_and(|own| own.eq_ignore_ascii_case(wanted))
    };
    if !is_at(word.start, name) || !is_at(start, lead) || word.cut_after() {
        return None;
    }
    let path = Word { start, ..word }.trim_end(b"./\\");
    let rest =
        path.get().get(lead.len() + name.len()..).filter(|rest| rest.starts_with(['/', '\\']))?;
    (!rest.contains("...")).then(|| (path, format!("~{}", rest.replace(r"\\", r"\"))))
}

pub(super) fn has_drive(word: Word<'_>) -> bool {
    let drive = match word.before().as_bytes() {
        [.., before, letter, b':'] => {
            letter.is_ascii_alphabetic() && !before.is_ascii_alphanumeric()
        }
        [letter, b':'] => letter.is_ascii_alphabetic(),
        _ => false,
    };
    // In `x:\\n` and `x:\na` the backslash starts an escape.
    let is_named = || {
        word.get().len() > 3 || matches!(word.bytes(), [_, first, _] if !b"\\nrt".contains(first))
    };
    drive && word.get().starts_with(['\\', '/']) && is_named()
}
