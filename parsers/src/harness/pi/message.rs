//! Turns a message into the entries that the model saw of it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::record::{self, Block, Content, Message};
use super::skills::{Catalogue, Expansion};
use super::tree::{Event, PromptChange, Reply, Stop};
use crate::model::Call;
use crate::read::json::{Fields, Raw};
use crate::read::text::first_chars;
use crate::timeline::{Calls, Output, Skill};
use crate::{Action, Entries, EntryId, Loader, Origin, Role, Stamp};

/// What providers say, in lower case, when a request does not fit the context window.
const OVERFLOW_PHRASES: [&str; 9] = [
    "context length",
    "context size",
    "context window",
    "context_length",
    "input is too long",
    "maximum number of tokens",
    "maximum prompt length",
    "prompt is too long",
    "request_too_large",
];

/// A replacement that starts with this many characters of the original is a shortened copy of it.
const SHARED_START: usize = 32;

pub(super) struct Writer<'a> {
    pub entries: &'a mut Entries,
    skills: Catalogue<'a>,
    calls: Calls,
    /// How the reply ended that made a call, unless it finished.
    stops: FxHashMap<String, Stop>,
}

impl<'a> Writer<'a> {
    pub fn new(entries: &'a mut Entries, cwd: Option<&'a str>) -> Self {
        let (calls, stops) = Default::default();
        Self { entries, skills: Catalogue::new(cwd), calls, stops }
    }

    pub fn message(&mut self, message: &Message<'_>, stamp: Stamp) -> Event {
        let text = || record::text(message.content.as_ref());
        match &*message.role {
            "system" => Event::System(self.prompt(message, stamp)),
            "user" => self.input(Role::User, &text(), stamp),
            "assistant" => self.reply(message, stamp),
            "toolResult" => self.output(message, stamp),
            "bashExecution" | "pythonExecution" => self.execution(message, stamp),
            "custom" | "hookMessage" | "developer" => self.injected(&text(), stamp),
            "branchSummary" | "compactionSummary" => {
                self.injected(&message.summary.and_then(Raw::text).unwrap_or_default(), stamp)
            }
            "fileMention" => self.mentioned_files(message, stamp),
            _ => Event::Silent,
        }
    }

    pub fn prompt(&mut self, message: &Message<'_>, stamp: Stamp) -> Vec<PromptChange> {
        let mut push = |role, text: &str| {
            self.skills.learn_list(text);
            self.push(role, text, stamp)
        };
        let content = push(Role::System, &record::text(message.content.as_ref()));
        let mut changes = Vec::from_iter(content.map(PromptChange::Append));
        for (name, text) in message.sections.and_then(Raw::fields).unwrap_or_default().0 {
            let role = if &*name == "project_context" { Role::Injected } else { Role::System };
            let entry = text.text().and_then(|text| push(role, &text));
            changes.push(PromptChange::Section(name.into(), entry));
        }
        changes
    }

    /// Text that pi or an extension sends as a user message.
    pub fn injected(&mut self, text: &str, stamp: Stamp) -> Event {
        let skill = self.skills.file_of(text);
        let role = skill.map(|(name, path)| Role::skill(name, Some(path), None, Loader::Harness));
        self.input(role.unwrap_or(Role::Injected), text, stamp)
    }

    /// The content that a context edit puts in place of some entries.
    pub fn replacement(&mut self, of: Range<EntryId>, content: Option<&Content<'_>>, stamp: Stamp) {
        let text = record::text(content);
        let opening = first_chars(text.trim_start(), SHARED_START).lines().next();
        let original = opening.and_then(|opening| {
            EntryId::each(of).find(|&id| {
                self.entries[id].call().is_none() && self.entries.text(id).contains(opening)
            })
        });
        if let Some(original) = original {
            let cut = !text.contains(&*self.entries.text(original));
            self.entries.push_copy(original, &text, cut);
        } else {
            // An extension wrote it, and may have put more in it than a stock placeholder.
            self.push(Role::Injected, &text, stamp);
        }
        let calls = self.entries.next_id();
        for call in record::blocks(content).iter().filter_map(call) {
            self.entries.push_call(call, stamp);
        }
        self.entries.mark_since(calls, Origin::Copy);
    }

    fn input(&mut self, role: Role, text: &str, stamp: Stamp) -> Event {
        if let Some(skill) = Expansion::parse(text) {
            self.skills.learn(skill.name, skill.path);
            let body = Role::skill(skill.name, Some(skill.path), None, Loader::Harness);
            self.push(Role::Boilerplate, skill.preamble, stamp);
            self.push(body, skill.body, stamp);
            self.push(role, skill.arguments, stamp);
        } else {
            self.push(role, text, stamp);
        }
        Event::Input
    }

    fn reply(&mut self, message: &Message<'_>, stamp: Stamp) -> Event {
        let stop = stop(message);
        let sent = !stop.failed();
        let blocks = record::blocks(message.content.as_ref());
        let text = record::text(message.content.as_ref());
        let reasoning_start = self.entries.next_id();
        for block in blocks.iter().filter(|block| sent && block.redacted != Some(true)) {
            self.push(Role::Assistant, block.thinking.as_deref().unwrap_or_default(), stamp);
        }
        self.entries.reasoning_since(reasoning_start);
        let reasoning_end = self.entries.next_id();
        if sent {
            self.push(Role::Assistant, &text, stamp);
        }
        for (block, call) in blocks.iter().filter_map(|block| Some((block, call(block)?))) {
            let id = block.id.as_deref().unwrap_or_default();
            if sent {
                self.calls.insert(id, self.entries.push_call(call, stamp));
            }
            if stop != Stop::Finished {
                self.stops.insert(id.to_owned(), stop);
            }
        }
        let billed = message.usage.as_ref().and_then(record::Usage::billed);
        Event::Reply(Reply {
            stop,
            reasoning_end,
            billed: billed.map(Box::new),
            withheld: !(sent || blocks.is_empty() && text.is_empty()),
        })
    }

    fn output(&mut self, message: &Message<'_>, stamp: Stamp) -> Event {
        let id = message.tool_call_id.as_deref();
        let stop = id.and_then(|id| self.stops.remove(id)).unwrap_or(Stop::Finished);
        let call = id.filter(|_| !stop.failed()).and_then(|id| self.calls.get(id));
        let text = record::text(message.content.as_ref());
        let cut = text.lines().next_back().is_some_and(|end| end.starts_with("[Showing lines "));
        let meaning = call.and_then(|call| self.entries[call].call());
        let read = meaning.and_then(|meaning| self.skills.read_by(meaning));
        let read = read.map(|(name, path)| (name.to_owned(), path.to_owned()));
        let skill = read.as_ref().map_or(Skill::Unknown, |(name, path)| Skill::Named {
            name,
            path: Some(path),
            loader: Loader::File,
        });
        self.nested_calls(message, call, stamp);
        let failed = message.is_error == Some(true);
        Output { call, text: &text, failed, cut, refused: false, skill }.push(self.entries, stamp);
        Event::Output(stop)
    }

    /// The calls that a script made, as in `codemode`. The model saw only the script, so a call has
    /// text only where that spells out its command.
    fn nested_calls(&mut self, result: &Message<'_>, outer: Option<EntryId>, stamp: Stamp) {
        let calls =
            result.nested_calls.and_then(|all| all.fields()?.value::<Vec<Fields<'_>>>("calls"));
        let Some(calls) = calls else { return };
        let script = outer.map(|outer| self.entries.text(outer).into_owned()).unwrap_or_default();
        for nested in calls.iter().filter(|nested| nested.is("status", "ok")) {
            let tool = nested.text("name").unwrap_or_default();
            let mut call = Call::of_json(&tool, nested.get("arguments"));
            let text = std::mem::take(&mut call.text);
            if let Action::Shell { command } = &mut call.meaning.action {
                let typed = text.get(command.clone()).filter(|typed| script.contains(typed));
                call.text = typed.unwrap_or_default().to_owned();
                *command = 0..call.text.len();
            }
            self.entries.push_call(call, stamp);
        }
    }

    /// A command that the user ran with `!`.
    fn execution(&mut self, message: &Message<'_>, stamp: Stamp) -> Event {
        if message.exclude_from_context == Some(true) {
            return Event::Silent;
        }
        let command = message.command.or(message.code).and_then(Raw::text).unwrap_or_default();
        let output = message.output.and_then(Raw::text).unwrap_or_default();
        let failed = message.exit_code.is_some_and(|code| code != 0.0);
        let meaning = Call::shell("bash", &command).meaning;
        let role = match self.skills.read_by(&meaning).filter(|_| !failed) {
            Some((name, path)) => Role::skill(name, Some(path), None, Loader::File),
            None => Role::ToolOutput { call: None, failed },
        };
        self.entries.push_command(&command, stamp);
        let output = self.entries.push(role, &output, stamp);
        if message.truncated == Some(true) {
            self.entries.get_mut(output).cut = true;
            self.push(Role::Injected, message.full_output_path.as_deref().unwrap_or(""), stamp);
        }
        Event::Input
    }

    fn mentioned_files(&mut self, message: &Message<'_>, stamp: Stamp) -> Event {
        let files = message.files.and_then(|files| files.parse::<Vec<Fields<'_>>>().ok());
        for file in files.unwrap_or_default() {
            let path = file.text("path").unwrap_or_default();
            let content = file.text("content").unwrap_or_default();
            self.push(Role::Injected, &path, stamp);
            self.push(Role::File((*path).into()), &content, stamp);
        }
        Event::Input
    }

    fn push(&mut self, role: Role, text: &str, stamp: Stamp) -> Option<EntryId> {
        (!text.is_empty()).then(|| self.entries.push(role, text, stamp))
    }
}

fn call(block: &Block<'_>) -> Option<Call> {
    let name = block.name.as_deref().filter(|_| &*block.kind == "toolCall")?;
    Some(Call::of_json(name, block.arguments))
}

fn stop(message: &Message<'_>) -> Stop {
    let overflowed = || {
        let error = message.error_message.as_deref().unwrap_or_default().to_lowercase();
        OVERFLOW_PHRASES.iter().any(|phrase| error.contains(phrase))
    };
    match message.stop_reason.as_deref() {
        Some("error") if overflowed() => Stop::Overflow,
        Some("error") => Stop::Error,
        Some("aborted") => Stop::Aborted,
        Some("length") => Stop::Length,
        _ => Stop::Finished,
    }
}
