//! Takes one conversation's rows in file order, and keeps their text and their links.

use std::path::Path;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::attachment::{Attachment, Phase};
use super::block::Block;
use super::calls::{self, Tools};
use super::file::FAILED_COMPACTION;
use super::line::{Id, Line, Type};
use super::links::Links;
use super::meter::Meter;
use super::prompt::{self, Author, Command};
use super::start::Start;
use super::tree::{Doubt, Request, Row, RowId, RowKind, Tree};
use super::writer::Writer;
use super::{boundaries, skill};
use crate::read::content::join;
use crate::read::json::{Raw, TextOr};
use crate::read::time;
use crate::timeline::note_pauses;
use crate::{Action, EntryId, Problem, Role, Session, SourceId, Stamp, Tokens};

mod fork;
mod marks;
mod queue;

/// How many of the files touched last a compaction puts back.
const RESTORED_FILES: usize = 5;

pub(super) struct Transcript {
    session: Session,
    /// The file that is being read.
    source: Option<SourceId>,
    tree: Tree,
    links: Links,
    tools: Tools,
    queue: queue::Queue,
    meter: Meter,
    /// The release that wrote the newest row.
    release: String,
    phase: Phase,
    /// The reply that more blocks may still join: its message's id and its first row.
    open_reply: Option<(Option<Id>, RowId)>,
    model: Option<String>,
    /// The newest typed command, which a skill's body follows.
    command: Option<String>,
    system_prompt: String,
    attachments: Attachments,
    /// Each tool result that a budget has replaced, with the hash of the text that replaced it.
    replaced: FxHashSet<(EntryId, Option<Id>)>,
    /// The marks of the compactions by a release that may store only some kinds of attachment.
    early_compactions: Vec<usize>,
    /// Whether such a release has stored a kind that puts something back.
    stores_restorations: bool,
    forking: fork::Forking,
}

/// A conversation that has been read, with what its forks need of it.
pub(super) struct Closed {
    pub session: Session,
    pub tools: Tools,
    /// By the row that they leave from.
    pub starts: FxHashMap<Id, Rc<Start>>,
    renders_attachments: bool,
}

impl Closed {
    pub fn finish(mut self) -> Session {
        self.session.tasks = self.tools.into_tasks();
        self.session
    }
}

/// How the file stores attachments.
enum Attachments {
    Unseen,
    /// None has had a rendering so far, so their fields stand in for one. If this release turns out
    /// to render, then these rows of it were never sent.
    Unrendered {
        version: Option<Id>,
        rows: Vec<RowId>,
    },
    Rendered,
}

impl Transcript {
    pub fn new(session: Session) -> Self {
        Self {
            source: None,
            session,
            tree: Tree::default(),
            links: Links::default(),
            tools: Tools::default(),
            queue: queue::Queue::default(),
            meter: Meter::default(),
            release: String::new(),
            phase: Phase::Running,
            open_reply: None,
            model: None,
            command: None,
            system_prompt: String::new(),
            attachments: Attachments::Unseen,
            replaced: FxHashSet::default(),
            early_compactions: Vec::new(),
            stores_restorations: false,
            forking: fork::Forking::default(),
        }
    }

    /// Goes on in that file, unless it is the one being read.
    pub fn enter(&mut self, file: &Path) {
        let current = self.source.map(|_| self.session.locate(self.stamp_at(0, None)).path);
        if current == Some(file) {
            return;
        }
        let source = self.session.add_file(file);
        let earlier_part = self.source.replace(source).map(|part| (part, u64::MAX));
        if let Some(base) = earlier_part.or(self.forking.base) {
            self.session.forks.continue_from(source, base);
        }
    }

    /// Notes what was wrong with the file that is being read.
    pub fn note_problems(&mut self, problems: &[Problem]) {
        if let Some(source) = self.source {
            self.session.forks.note_problems(source, problems);
        }
    }

    pub fn note_failed_attempt(&mut self, line: &Line<'_>, number: u64) {
        // A copy's is counted in the session that it was copied from.
        if line.forked_from.is_none() {
            let stamp = self.stamp_at(number, line.timestamp.as_deref());
            self.session.failed_attempts.push(stamp);
        }
    }

    fn stamp_at(&self, number: u64, time: Option<&str>) -> Stamp {
        Stamp::new(self.source.unwrap_or(SourceId(0)), number, time.and_then(time::iso))
    }

    pub fn is_empty(&self) -> bool {
        self.tree.rows.is_empty()
    }

    pub fn add(&mut self, line: &Line<'_>, number: u64) {
        let id = line.id();
        if self.links.repeats(id) {
            return;
        }
        if self.session.cwd.is_none() {
            self.session.cwd = line.cwd.as_deref().map(str::to_owned);
        }
        if let Some(release) = line.version.as_deref().filter(|&own| own != self.release) {
            release.clone_into(&mut self.release);
            self.session.version.get_or_insert_with(|| release.to_owned());
        }
        let stamp = self.stamp_at(number, line.timestamp.as_deref());
        let by_server = line.message.compaction().map(|text| self.by_server(line, text, stamp));
        let start = self.session.entries.next_id();
        let entries = start..start;
        let mut row = Row { kind: RowKind::Other, parent: None, reply: None, entries, doubt: None };
        match (line.r#type, line.subtype.as_deref()) {
            (Type::ContentReplacement, _) => return self.replacement(line, stamp, row),
            (Type::QueueOperation, _) => return self.queue_operation(line, stamp, row),
            (Type::System, Some("compact_boundary")) => self.compaction(line, stamp, &mut row),
            (Type::System, Some("microcompact_boundary")) => self.clearing(line, stamp, &mut row),
            (Type::System, Some("local_command")) => {
                let text = line.content.and_then(Raw::text).unwrap_or_default();
                if line.is_failed_compaction() || reports_failed_compaction(&text) {
                    self.note_failed_attempt(line, number);
                }
                self.user_text(line, &text, stamp, &mut row);
            }
            (Type::User, _) if line.is_compact_summary == Some(true) => {
                self.summary(line, stamp, &mut row);
            }
            (Type::User, _) => self.user(line, stamp, &mut row),
            (Type::Assistant, _) => self.assistant(line, stamp, &mut row),
            (Type::Attachment, _) => self.attachment(line, stamp, &mut row),
            (Type::Other, _) => row.kind = RowKind::Link,
            (Type::System, _) => {}
        }
        row.entries.end = self.session.entries.next_id();
        let opens_fork = std::mem::take(&mut self.forking.awaits_first_row);
        if row.kind != RowKind::Compaction {
            let (parent, doubt) = if opens_fork || by_server.is_some() {
                self.links.in_file_order(None)
            } else {
                self.links.parent(line, self.tree.next_id())
            };
            (row.parent, row.doubt) = (parent, doubt.or(row.doubt));
        }
        self.links.push(id, row, &mut self.tree);
        self.forking.meet(id, (stamp.source, number + 1));
    }

    pub fn close(mut self) -> Closed {
        self.note_unrecorded();
        self.links.settle(&mut self.tree);
        let starts = boundaries::build(self.tree, self.links, self.forking.met, &mut self.session);
        note_pauses(&mut self.session);
        let renders_attachments = matches!(self.attachments, Attachments::Rendered);
        Closed { session: self.session, tools: self.tools, starts, renders_attachments }
    }

    /// Tells each compaction if the file would not show what it put back.
    fn note_unrecorded(&mut self) {
        let stores_none = matches!(self.attachments, Attachments::Unseen) && !self.is_fork();
        for compaction in self.tree.compactions.iter().filter(|compaction| !compaction.by_server) {
            let Some(index) = self.tree.mark_at(compaction.row) else { continue };
            let is_early = self.early_compactions.binary_search(&index).is_ok();
            if stores_none || is_early && !self.stores_restorations {
                let boundary = &mut self.tree.marks[index].boundary;
                boundary.unrecorded_reinjection = true;
                boundary.unrecorded_files = RESTORED_FILES;
            }
        }
    }

    /// Whether the newest row is from a release that stores at most a few kinds of attachment.
    fn is_early_release(&self) -> bool {
        !self.release.is_empty() && queue::is_only_record(&self.release)
    }

    fn writer(&mut self, stamp: Stamp) -> Writer<'_> {
        Writer { entries: &mut self.session.entries, stamp }
    }

    /// A delivered message has no row, so one is put in after the last, as a part of its reply.
    fn queue_operation(&mut self, line: &Line<'_>, stamp: Stamp, mut row: Row) {
        let operation = line.operation.and_then(Raw::text).unwrap_or_default();
        let text = line.content.and_then(|content| content.parse::<TextOr<'_, Block<'_>>>().ok());
        let text = text.as_ref().map(TextOr::text);
        if let Some(text) = text.as_deref().filter(|_| *operation == *"enqueue")
            && let Some(newest) = self.newest_entry()
        {
            self.tools.note_queued(text, newest);
        }
        let delivered = self.queue.apply(&operation, text.as_deref(), stamp);
        if let Some((text, typed_at)) = delivered.filter(|_| queue::is_only_record(&self.release))
            && let Some(last) = self.links.last()
        {
            prompt::write(&text, Author::Unstated, &mut self.writer(typed_at));
            (row.reply, row.entries.end) = (self.tree[last].reply, self.session.entries.next_id());
            self.links.splice(row, &mut self.tree);
        }
    }

    /// The last entry of the newest message on the branch.
    fn newest_entry(&self) -> Option<EntryId> {
        let chain = std::iter::successors(self.links.last(), |&row| self.tree[row].parent);
        let mut messages = chain.map(|row| &self.tree[row]).filter(|row| {
            matches!(row.kind, RowKind::Prompt | RowKind::Assistant) || row.reply.is_some()
        });
        messages.find_map(|row| EntryId::each(row.entries.clone()).last())
    }

    fn user(&mut self, line: &Line<'_>, stamp: Stamp, row: &mut Row) {
        match &line.message.content {
            Some(TextOr::Text(text)) => self.user_text(line, text, stamp, row),
            Some(TextOr::List(blocks)) => blocks.iter().for_each(|block| match block {
                Block::Text(text) => self.user_text(line, text, stamp, row),
                Block::Result { call, failed, text } => {
                    let out = &mut Writer { entries: &mut self.session.entries, stamp };
                    let ending = line.ending(*failed);
                    let call = self.tools.write_result(call, ending, text, out);
                    row.reply = call.and_then(|call| self.tree.reply_with(call)).or(row.reply);
                }
                Block::Thinking(_) | Block::Call { .. } | Block::Compaction(_) | Block::Other => {}
            }),
            None => {}
        }
        if row.reply.is_some() {
            row.kind = RowKind::Other;
        } else if row.kind == RowKind::Prompt {
            self.open_reply = None;
            if self.phase == Phase::Compacted {
                self.phase = Phase::Prompted;
            }
        }
    }

    fn user_text(&mut self, line: &Line<'_>, text: &str, stamp: Stamp, row: &mut Row) {
        let source = line.source_tool_use_id.as_deref().and_then(Id::of);
        let call = source.and_then(|id| self.tools.calls.get(&id));
        let first = self.session.entries.next_id();
        row.reply = call.and_then(|call| self.tree.reply_with(call)).or(row.reply);
        let author = line.author();
        let by_harness = author == Author::Harness;
        let asks = if by_harness && skill::is_notice(text) {
            self.writer(stamp).push(Role::Boilerplate, text);
            false
        } else if by_harness && let Some(name) = self.skill_carried(text, call) {
            skill::write(&name, call, text, &mut self.writer(stamp));
            true
        } else {
            self.command = Command::of(text).map(|command| command.name.to_owned());
            if self.command.as_deref() == Some("compact") {
                self.time_command(stamp);
            }
            if author != Author::Person {
                self.tools.notify(text, first);
            }
            if line.r#type == Type::User && reports_failed_compaction(text) {
                self.note_failed_attempt(line, stamp.position);
            }
            prompt::write(text, author, &mut self.writer(stamp))
        };
        if asks && line.r#type == Type::User {
            row.kind = RowKind::Prompt;
        }
    }

    /// The name of the skill whose body the harness's message is.
    fn skill_carried(&mut self, text: &str, call: Option<EntryId>) -> Option<String> {
        let asked = call.and_then(|call| self.session.entries[call].call());
        if let Some(Action::LoadSkill(name)) = asked.map(|asked| &asked.action)
            && Command::of(text).is_none()
        {
            return Some(name.clone());
        }
        let folder = skill::folder(text)?.rsplit(['/', '\\']).next()?;
        Some(self.command.take().unwrap_or_else(|| folder.to_owned()))
    }

    fn assistant(&mut self, line: &Line<'_>, stamp: Stamp, row: &mut Row) {
        let Some(content) = &line.message.content else { return };
        if line.is_api_error_message == Some(true) {
            return;
        }
        if line.message.model.as_deref() == Some("<synthetic>") {
            self.writer(stamp).push(Role::Boilerplate, &content.text());
            return;
        }
        if !self.predates_compaction(stamp) {
            self.meter.count(line, stamp, self.tree.marks.len(), &mut self.session);
        }
        let reply = self.join_reply(line, stamp);
        (row.kind, row.reply) = (RowKind::Assistant, Some(reply));
        row.doubt = line.message.server_cleared_results().then_some(Doubt::UnlistedClearing);
        let opening = self.tree.rows.get(reply.index()).unwrap_or(row).entries.start;
        let out = &mut Writer { entries: &mut self.session.entries, stamp };
        match content {
            TextOr::Text(text) => _ = out.push(Role::Assistant, text),
            TextOr::List(blocks) => blocks.iter().for_each(|block| match block {
                Block::Text(text) => _ = out.push(Role::Assistant, text),
                Block::Thinking(text) => {
                    if let Some(thought) = out.push(Role::Assistant, text) {
                        out.entries.reasoning_since(thought);
                    }
                }
                Block::Call { id, name, input } => {
                    let cwd = self.session.cwd.as_deref();
                    let call = calls::call(name, *input, line.cwd.as_deref(), cwd);
                    self.tools.write_call(id, call, opening, out)
                }
                Block::Result { call, failed, text } => {
                    self.tools.write_result(call, line.ending(*failed), text, out);
                }
                Block::Compaction(_) | Block::Other => {}
            }),
        }
    }

    /// The first row of the reply that this row starts or continues. Only the newest reply can be
    /// continued, so an id that a proxy reuses or a scanner has blanked joins no unrelated rows.
    fn join_reply(&mut self, line: &Line<'_>, stamp: Stamp) -> RowId {
        let id = line.message.id.as_deref().and_then(Id::of);
        let adjacent =
            self.links.last().is_some_and(|last| self.tree[last].kind == RowKind::Assistant);
        let continued = |&(open, _): &(Option<Id>, RowId)| open == id && (id.is_some() || adjacent);
        let reply = self.open_reply.filter(continued).map_or(self.tree.next_id(), |(_, row)| row);
        (self.open_reply, self.phase, self.command) = (Some((id, reply)), Phase::Running, None);
        if let Some(model) = line.message.model.as_deref()
            && self.model.as_deref() != Some(model)
        {
            self.model = Some(model.to_owned());
        }
        if let Some(mark) = self.tree.marks.last_mut().filter(|mark| mark.boundary.model.is_none())
        {
            mark.boundary.model.clone_from(&self.model);
        }
        if let Some(tokens) = line.message.tokens().map(Tokens::prompt)
            && self.tree.requests.last().is_none_or(|request| request.reply != reply)
        {
            self.tree.requests.push(Request { reply, stamp, tokens });
        }
        reply
    }

    fn attachment(&mut self, line: &Line<'_>, stamp: Stamp, row: &mut Row) {
        let absent = Attachment::default();
        let attachment = line.attachment.as_deref().unwrap_or(&absent);
        self.note_rendering(line);
        self.stores_restorations |=
            self.is_early_release() && (attachment.restores() || line.rendered.is_some());
        if let Some(text) = attachment.system_prompt().filter(|text| *text != self.system_prompt) {
            let entry = self.session.entries.push(Role::System, &text, stamp);
            self.tree.system_prompts.push((self.tree.next_id(), entry));
            self.system_prompt = text.into_owned();
            row.entries.start = self.session.entries.next_id();
        }
        let call = attachment.call().and_then(|id| self.tools.calls.get(&id));
        row.reply = call.and_then(|call| self.tree.reply_with(call));
        let out = &mut Writer { entries: &mut self.session.entries, stamp };
        match (&line.rendered, &self.attachments) {
            (Some(rendered), _) => {
                let parts = rendered.iter().filter_map(|part| part.content.as_ref());
                attachment.write_rendered(&join(parts.map(TextOr::text)), out);
            }
            (None, Attachments::Unrendered { .. }) => attachment.write_stored(out),
            (None, _) => {}
        }
        out.entries.mark_since(row.entries.start, attachment.origin(self.phase));
        if let Some(text) =
            attachment.queued().filter(|_| row.entries.start < out.entries.next_id())
        {
            self.tools.notify(&text, row.entries.start);
        }
    }

    fn note_rendering(&mut self, line: &Line<'_>) {
        let (own, row) = (line.version.as_deref().and_then(Id::of), self.tree.next_id());
        match (&mut self.attachments, line.rendered.is_some()) {
            (Attachments::Rendered, _) => {}
            (Attachments::Unrendered { version, rows }, false) if *version == own => rows.push(row),
            (_, false) => {
                self.attachments = Attachments::Unrendered { version: own, rows: vec![row] }
            }
            (Attachments::Unrendered { version, rows }, true) if *version == own => {
                for &unsent in &*rows {
                    let entries = &mut self.tree[unsent].entries;
                    entries.end = entries.start;
                }
                self.attachments = Attachments::Rendered;
            }
            (_, true) => self.attachments = Attachments::Rendered,
        }
    }
}

fn reports_failed_compaction(output: &str) -> bool {
    let error = output.strip_prefix("<local-command-stderr>");
    error.is_some_and(|error| error.trim_start_matches("Error: ").starts_with(FAILED_COMPACTION))
}
