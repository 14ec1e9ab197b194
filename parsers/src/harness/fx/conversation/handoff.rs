//! The `<context_handoff>` text: fx's headings around quoted lines.
//!
//! At first all the quoted lines were the model's summary. Later releases open them with the name
//! of a state file, and follow the summary with the user's prompts and a list of archives.

use super::summary::{Summary, Writer};
use crate::model::Role;

pub(super) const OPENING: &str = "<context_handoff>";

/// Whose words a line holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Voice {
    Stock,
    Rule,
    Model,
    User,
}

pub(super) fn push(writer: &mut Writer<'_>, text: &str) -> Summary {
    let mut reader = Reader { section: Voice::Model, has_state: false, owed: 0, archives: vec![] };
    let lines: Vec<_> = text.lines().map(|line| reader.line(line)).collect();
    for run in lines.chunk_by(|(a, _), (b, _)| a == b) {
        let text = run.iter().map(|&(_, line)| line).collect::<Vec<_>>().join("\n");
        let text = text.trim_matches('\n');
        match run[0].0 {
            Voice::Stock => writer.push(Role::Boilerplate, text),
            Voice::Rule => writer.push(Role::Digest, text),
            Voice::Model => writer.push(Role::Summary, text),
            Voice::User => writer.push_copy(Role::User, text, false),
        }
    }
    Summary::readable(match reader.archives[..] {
        [] => None,
        [only] => Some(format!("read_tool_result with {only}")),
        [.., newest] => Some(format!("read_tool_result with {newest} and earlier archives")),
    })
}

struct Reader<'a> {
    section: Voice,
    has_state: bool,
    /// The bytes still to come of a prompt whose length was given. They may look like anything.
    owed: usize,
    archives: Vec<&'a str>,
}

impl<'a> Reader<'a> {
    /// Who wrote a line, and the line without its quotation mark.
    fn line(&mut self, line: &'a str) -> (Voice, &'a str) {
        match line.strip_prefix("> ").or((line == ">").then_some("")) {
            Some(quoted) => (self.quoted(quoted), quoted),
            None => (self.unquoted(line), line),
        }
    }

    fn unquoted(&mut self, line: &str) -> Voice {
        self.owed = 0;
        match line.strip_prefix("## ") {
            Some("Continuation rule") => self.enter(Voice::Stock),
            Some(heading) if heading.starts_with("Authoritative") => self.enter(Voice::Rule),
            Some(heading) if heading.starts_with("Permission feedback") => self.enter(Voice::Rule),
            Some(_) => self.enter(Voice::Model),
            None if line == OPENING || line == "</context_handoff>" => Voice::Stock,
            None => self.section,
        }
    }

    fn quoted(&mut self, line: &'a str) -> Voice {
        if self.owed > 0 {
            self.owed = self.owed.saturating_sub(line.len() + 1);
            return Voice::User;
        }
        if !self.has_state && line.starts_with("fx-compaction-state-v1 ") {
            self.has_state = true;
            return self.enter(Voice::Stock);
        }
        match self.section {
            Voice::Model if line == "No conversational summary was required." => Voice::Rule,
            section if !self.has_state => section,
            Voice::Stock if line == "Task state:" => self.enter(Voice::Model),
            _ if line.starts_with("Original user messages") => self.enter(Voice::User),
            _ if line.starts_with("Original source archives") => self.enter(Voice::Stock),
            _ if let Some(handle) = archive(line) => {
                self.archives.push(handle);
                self.enter(Voice::Stock)
            }
            Voice::User if let Some(length) = prompt_length(line) => {
                self.owed = length;
                Voice::Stock
            }
            // A placeholder for a prompt that was too long to repeat.
            Voice::User if line.starts_with('[') && line.ends_with(']') => Voice::Stock,
            section => section,
        }
    }

    /// Starts a section. The heading itself is fx's.
    fn enter(&mut self, section: Voice) -> Voice {
        self.section = section;
        Voice::Stock
    }
}

/// The handle in `Source archive N: <handle>`.
fn archive(line: &str) -> Option<&str> {
    let (number, handle) = line.strip_prefix("Source archive ")?.split_once(": ")?;
    number.parse::<u32>().ok().map(|_| handle)
}

/// The length in `User N, UTF-8 bytes=<length>:`.
fn prompt_length(line: &str) -> Option<usize> {
    line.strip_prefix("User ")?.strip_suffix(':')?.rsplit_once("bytes=")?.1.parse().ok()
}
