//! Conversations of harnesses that are not supported. They are named, so that a gate does not seem
//! to have read them.

use crate::format::Uncheckable;
use crate::read::json::Fields;
use crate::source::Source;

const fn unsupported(kind: &'static str) -> Uncheckable {
    Uncheckable { kind, advice: "its harness is not supported" }
}

/// A checkpoint's transcript that no format recognises.
pub(super) const IN_CHECKPOINT: Uncheckable = unsupported("a transcript in an Entire checkpoint");

pub(super) const MESSAGES: Uncheckable = Uncheckable {
    kind: "a list of chat messages",
    advice: "it is no supported harness's store; `compaudit diff` compares two such lists",
};

/// Words that give away the files which [`by_record`] knows.
pub(super) const TELLTALES: [&str; 1] = ["session_start"];

/// A record that gives its harness away.
pub(super) fn by_record(record: &Fields<'_>) -> Option<Uncheckable> {
    let is_droid = record.is("type", "session_start") && record.has("id") && record.has("title");
    if is_droid {
        return Some(unsupported("a Factory Droid session"));
    }
    let is_gemini = record.is("type", "init") && record.has("session_id") && record.has("model");
    is_gemini.then_some(Uncheckable {
        kind: "the output of Gemini CLI's `--output-format stream-json`",
        advice: "it is not read; keep ~/.gemini/tmp instead",
    })
}

/// Whether a record is a model's reply in the shape that most chat programs share. A supported
/// store may hold such records too, so it counts only if no format recognises the file.
pub(super) fn is_reply(record: &Fields<'_>) -> bool {
    (record.is("role", "assistant") || record.is("role", "model"))
        && ["content", "message", "parts"].iter().any(|name| record.has(name))
}

pub(super) fn by_tables(tables: &[String]) -> Option<Uncheckable> {
    let has = |name: &str| tables.iter().any(|table| table == name);
    // The editor's database, or the command's.
    (has("cursorDiskKV") || has("blobs") && has("meta")).then_some(unsupported("Cursor's chats"))
}

pub(super) fn by_name(file: &Source) -> Option<Uncheckable> {
    (file.name() == ".aider.chat.history.md").then_some(unsupported("an aider history"))
}
