//! A tool's output as the model got it: cut to the budget, then unwrapped.

use std::borrow::Cow;

use super::budget::{self, Budget};
use super::item::Part;
use super::javascript::unescape;
use crate::read::json::{self, Fields, Raw};
use crate::timeline::{self, Skill};
use crate::{Entries, EntryId, Stamp};

/// How the status lines that Codex puts above a command's or a script's output can start.
const STATUS_OPENINGS: [&str; 5] =
    ["Chunk ID: ", "Command: ", "Exit code: ", "Script ", "Wall time"];
const STATUS_END: &str = "\nOutput:\n";

/// Openings of the messages that Codex sends in place of output.
const REFUSALS: [&str; 9] = [
    "aborted",
    "apply_patch verification failed",
    "collab spawn failed",
    "exec command rejected",
    "exec_command failed",
    "failed to parse function arguments",
    "patch rejected",
    "unsupported call",
    "write_stdin failed",
];

pub(super) struct Output<'a> {
    /// Without the status lines, which hold only Codex's own ids and an echo of the call.
    pub text: Cow<'a, str>,
    pub failed: bool,
    /// The id of the process or script, if it has not finished.
    pub running: Option<&'a str>,
    /// Whether the user refused or interrupted the call.
    refused: bool,
    /// Whether less was sent than is stored.
    pub over_budget: bool,
}

impl<'a> Output<'a> {
    pub fn new(parts: &'a [Part<'_>], budget: Budget) -> Self {
        let (sent, over_budget) = budget.fit(parts.iter().map(|part| &*part.text));
        let first = parts.first().map_or("", |part| &part.text);
        let status = status(first);
        let mut output =
            Self { text: "".into(), failed: false, running: None, refused: false, over_budget };
        output.read_status(status);
        output.failed |= status.is_empty() && REFUSALS.iter().any(|how| first.starts_with(how));
        output.refused = status.is_empty() && is_abort(first);
        for (index, (part, mut text)) in parts.iter().zip(sent).enumerate() {
            let skip = if index == 0 && text.starts_with(status) { status.len() } else { 0 };
            match &mut text {
                Cow::Borrowed(text) => *text = &text[skip..],
                Cow::Owned(text) => drop(text.drain(..skip)),
            }
            let text = output.decode(&part.text[skip..], text);
            output.append(text);
        }
        output
    }

    fn read_status(&mut self, status: &'a str) {
        for line in status.lines() {
            let after = |openings: [&str; 2]| openings.iter().find_map(|o| line.strip_prefix(o));
            let code = after(["Process exited with code ", "Exit code: "]);
            self.failed |= code.is_some_and(|code| code != "0") || line == "Script failed";
            let id = after(["Process running with session ID ", "Script running with cell ID "]);
            self.running = self.running.or(id);
        }
    }

    /// Where the stored text is JSON, resolves the escapes in what was sent of it, so that a `\n`
    /// does not stick to an identifier.
    fn decode(&mut self, stored: &str, sent: Cow<'a, str>) -> Cow<'a, str> {
        if !stored.starts_with(['{', '[']) || json::parse::<Raw<'_>>(stored).is_err() {
            return sent;
        }
        let result = Fields::parse(stored).unwrap_or_default();
        let about = result.object("metadata");
        let code = about.as_ref().unwrap_or(&result).get("exit_code");
        match result.text("output").filter(|_| code.is_some()) {
            Some(printed) => {
                self.failed |= code.is_some_and(|code| code.get() != "0");
                if sent == stored { String::from(printed) } else { unescape(&sent).into() }.into()
            }
            // The answers to a question tool are taken apart later.
            None if sent.contains('\\') && !result.has("answers") => {
                unescape(&sent).into_owned().into()
            }
            None => sent,
        }
    }

    fn append(&mut self, text: Cow<'a, str>) {
        if self.text.is_empty() {
            self.text = text;
        } else {
            self.text.to_mut().extend(["\n", &text]);
        }
    }

    /// Appends it as one entry, or as one for each skill if the call read several.
    pub fn push(&self, call: Option<EntryId>, entries: &mut Entries, stamp: Stamp) {
        let output = timeline::Output::new(call, &self.text, self.failed);
        let output = timeline::Output {
            skill: Skill::AskedFor { path: None },
            refused: self.refused,
            ..output
        };
        for id in EntryId::each(output.push(entries, stamp)) {
            entries.get_mut(id).cut |= self.over_budget || budget::has_marker(&entries.text(id));
        }
    }
}

fn is_abort(message: &str) -> bool {
    let is_timed = message.starts_with("Wall time") && message.ends_with("\naborted by user");
    let is_rejected =
        message.starts_with("exec_command failed") && message.contains("rejected by user");
    message == "aborted" || is_timed || is_rejected
}

/// The status lines that a text starts with, if any.
fn status(text: &str) -> &str {
    let end = || {
        let timed = text.find("Wall time")?;
        Some(timed + text[timed..].find(STATUS_END)? + STATUS_END.len())
    };
    let opens = STATUS_OPENINGS.iter().any(|opening| text.starts_with(opening));
    &text[..opens.then(end).flatten().unwrap_or(0)]
}
