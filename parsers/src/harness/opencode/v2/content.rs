//! Turns a 2.x row into entries, and notes what a kept tail would show of each.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::row::{File, Item, Row, RowKind, ToolState};
use crate::harness::opencode::record::{Record, is_true};
use crate::harness::opencode::text;
use crate::read::json::{Raw, Text, TextOr};
use crate::timeline::Timeline;
use crate::tools::skill_file_name;
use crate::{EntryId, Fidelity, Loader, Role, Severity, Stamp};

#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    pub entry: EntryId,
    pub in_tail: InTail,
}

/// What a kept tail shows of an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum InTail {
    Whole,
    /// What is within the start of a result, of which so many characters are in earlier entries.
    Start {
        after: usize,
    },
    /// Its last so many bytes: a failed tool's error without its output.
    End(usize),
    /// All or nothing, by release.
    Reasoning,
    Nothing,
    /// This entry, which an earlier tail made of it.
    As(EntryId),
}

pub(super) struct RowWriter<'w> {
    pub timeline: &'w mut Timeline,
    pub pieces: &'w mut Vec<Piece>,
    pub stamp: Stamp,
    /// Whether the row repeats a 1.x message, whose tasks are known already.
    pub is_copy: bool,
}

impl RowWriter<'_> {
    pub fn row(mut self, kind: RowKind, row: &Row<'_>, parts: &[Record<'_>]) {
        let said = row.text.as_deref().unwrap_or_default();
        match kind {
            RowKind::User => {
                for skill in row.skills.iter().flatten() {
                    self.skill(skill.id.as_ref().or(skill.name.as_ref()), skill.text.as_ref());
                }
                self.push(Role::User, said, InTail::Whole);
                row.files.iter().flatten().for_each(|file| self.file(file));
            }
            RowKind::Assistant if parts.is_empty() => {
                row.content.iter().flatten().for_each(|item| self.item(row, item, None));
            }
            RowKind::Assistant => {
                for part in parts {
                    if let Some(item) = part.parse(self.timeline) {
                        self.stamp = Stamp::new(part.source, part.position, self.stamp.time());
                        self.item(row, &item, part.kind);
                    }
                }
            }
            RowKind::Synthetic => self.notice(row, said),
            RowKind::Skill => {
                self.skill(row.skill.as_ref().or(row.name.as_ref()), row.text.as_ref())
            }
            RowKind::Shell => self.shell(row),
            RowKind::System => self.push(text::notice_role(said), said, InTail::Nothing),
            RowKind::LocationSwitched => {
                if let Some(to) = row.location.as_ref().and_then(|at| at.directory.as_deref()) {
                    let notice = format!("The working directory has been changed to {to}.");
                    self.push(Role::Injected, &notice, InTail::Whole);
                }
            }
            RowKind::Compaction | RowKind::ModelSwitched | RowKind::Silent => {}
        }
    }

    fn push(&mut self, role: Role, text: &str, in_tail: InTail) {
        if !text.is_empty() {
            let entry = self.timeline.session.entries.push(role, text, self.stamp);
            self.pieces.push(Piece { entry, in_tail });
        }
    }

    fn skill(&mut self, name: Option<&Text<'_>>, body: Option<&Text<'_>>) {
        if let Some(body) = body {
            let role = name.map_or(Role::Injected, |name| text::skill_role(name, body));
            self.push(role, body, InTail::Whole);
        }
    }

    /// A tail keeps an attachment's name, and never its contents.
    fn file(&mut self, file: &File<'_>) {
        let uri = file.source.as_ref().and_then(|source| source.uri.as_deref());
        let uri = uri.filter(|uri| !uri.starts_with("data:"));
        let name = file.name.as_deref().or(uri).unwrap_or_default();
        self.push(Role::Injected, name, InTail::Whole);
        let path = uri.and_then(text::file_url_path).unwrap_or_else(|| name.to_owned());
        let role = match (file.mime.as_deref(), skill_file_name(&path)) {
            (Some("text/plain"), Some(skill)) => {
                Role::skill(skill, Some(&path), None, Loader::File)
            }
            (Some("text/plain"), None) if !path.is_empty() => Role::File(path.into()),
            (Some("text/plain" | "application/x-directory"), _) => Role::Injected,
            _ => return,
        };
        match STANDARD.decode(&*file.data.and_then(Raw::text).unwrap_or_default()) {
            Ok(bytes) => self.push(role, &String::from_utf8_lossy(&bytes), InTail::Nothing),
            Err(_) => {
                let cause = "an attached file is not valid base64";
                self.timeline.report(Severity::Damaged, self.stamp, cause);
                self.timeline.admit(Fidelity::Partial(cause));
            }
        }
    }

    fn notice(&mut self, row: &Row<'_>, said: &str) {
        let entry = self.timeline.session.entries.next_id();
        self.push(text::notice_role(said), said, InTail::Whole);
        let metadata = row.metadata();
        let task = metadata.text("shellID").or_else(|| metadata.text("childID"));
        if let Some(task) = task.as_deref().or(text::ended_task(said)).filter(|_| !said.is_empty())
        {
            self.timeline.tasks.end(task, entry);
        }
    }

    /// A command that the user ran.
    fn shell(&mut self, row: &Row<'_>) {
        if is_true(row.metadata().get("background")) {
            return;
        }
        let command = row.command.as_deref().unwrap_or_default();
        let command = self.timeline.session.entries.push_command(command, self.stamp);
        self.pieces.extend(command.map(|entry| Piece { entry, in_tail: InTail::Whole }));
        let output = row.output.and_then(|output| text_or_member(output, "output"));
        let failed = row.exit.is_some_and(|code| code.get() != "0");
        self.push(
            Role::ToolOutput { call: None, failed },
            &output.unwrap_or_default(),
            InTail::Start { after: 0 },
        );
    }

    fn item(&mut self, row: &Row<'_>, item: &Item<'_>, column_kind: Option<&str>) {
        let said = item.text.as_deref().unwrap_or_default();
        match (item.kind.as_deref().or(column_kind), &item.state) {
            (Some("text"), _) => self.push(Role::Assistant, said, InTail::Whole),
            (Some("reasoning"), _) if row.error.is_none() => {
                let start = self.timeline.session.entries.next_id();
                self.push(Role::Assistant, said, InTail::Reasoning);
                self.timeline.session.entries.reasoning_since(start);
            }
            (Some("tool"), Some(state)) => {
                self.tool(item.name.as_deref().unwrap_or_default(), state)
            }
            _ => {}
        }
    }

    fn tool(&mut self, name: &str, state: &ToolState<'_>) {
        let (entries, stamp) = (&mut self.timeline.session.entries, self.stamp);
        let call = entries.push_call(text::call(name, state.input), stamp);
        self.pieces.push(Piece { entry: call, in_tail: InTail::Whole });
        let metadata = state.metadata.unwrap_or_default();
        match state.status.as_deref() {
            Some("completed") => {
                let failed = metadata.exited_with_error();
                let parts = text::push_result(entries, Some(call), failed, &result(state), stamp);
                entries.cut_since(parts.start, is_true(metadata.truncated));
                let mut after = 0;
                for entry in EntryId::each(parts.clone()) {
                    self.pieces.push(Piece { entry, in_tail: InTail::Start { after } });
                    if EntryId::each(entry..parts.end).nth(1).is_some() {
                        after += entries.text(entry).chars().count();
                    }
                }
                if let Some(task) = metadata.left_running().filter(|_| !self.is_copy) {
                    self.timeline.tasks.start(&task, call);
                }
            }
            Some("error") => {
                let error = state.error.and_then(|error| text_or_member(error, "message"));
                let (error, reason) = text::split_rejection(error.as_deref().unwrap_or_default());
                let (shown, in_tail) = match &*result(state) {
                    "" => (Cow::Borrowed(error), InTail::Whole),
                    output => (format!("{output}\n{error}").into(), InTail::End(error.len())),
                };
                let parts =
                    EntryId::each(text::push_result(entries, Some(call), true, &shown, stamp));
                self.pieces.extend(parts.map(|entry| Piece { entry, in_tail: InTail::Nothing }));
                if let Some(last) = self.pieces.last_mut() {
                    last.in_tail = in_tail;
                }
                self.push(Role::User, reason.unwrap_or_default(), InTail::Whole);
            }
            _ => {}
        }
    }
}

/// The texts of a tool's result, a line feed between them.
fn result<'s>(state: &'s ToolState<'_>) -> Cow<'s, str> {
    state.content.as_ref().map(TextOr::text).unwrap_or_default()
}

/// Early releases stored a string where later ones store an object around it.
fn text_or_member<'a>(value: Raw<'a>, name: &str) -> Option<Text<'a>> {
    value.text().or_else(|| value.fields()?.text(name))
}
