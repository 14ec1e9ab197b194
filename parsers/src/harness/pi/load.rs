//! Reads a session file into a [`Tree`], linking each record to the earlier ones that it names.

use rustc_hash::FxHashMap;

use super::header::Header;
use super::message::Writer;
use super::record::{self, Content, Record};
use super::summary;
use super::tree::{Compaction, Edit, Event, Gap, ModelId, Node, NodeId, PromptChange, Tail, Tree};
use crate::problem::Problems;
use crate::read::json::{self, Fields, Raw};
use crate::read::records;
use crate::read::sign::Sign;
use crate::read::text::digest;
use crate::source::Source;
use crate::{Kind, Origin, Problem, Session, Stamp};

/// What gives away the record of a boundary.
const SIGNS: [Sign; 4] = [
    Sign { name: "firstKeptEntryId", value: "" },
    Sign { name: "type", value: r#""compact"# },
    Sign { name: "type", value: r#""context_edit"# },
    Sign { name: "type", value: r#""reset_boundary"# },
];

pub(super) fn tree(
    input: &Source,
    header: &Header,
    session: &mut Session,
    problems: &mut Problems,
) -> Result<Tree, Problem> {
    let source = session.add_file(input.path());
    let mut loader = Loader::new(session);
    records::read(input, &SIGNS, problems, |line| {
        if header.version >= Some(4) && is_bookkeeping(line.text)? {
            return Ok(());
        }
        let record: Record<'_> = line.parse()?;
        loader.add(&record, Stamp::new(source, line.line, record.time()))
    })?;
    Ok(loader.finish())
}

/// In version 4 a record is a *write*, and only one of kind `entry` is a node of the tree.
fn is_bookkeeping(write: &str) -> Result<bool, json::Error> {
    Ok(Fields::parse(write)?.text("kind").is_some_and(|kind| &*kind != "entry"))
}

pub(super) struct Loader<'a> {
    session_id: &'a str,
    writer: Writer<'a>,
    tree: Tree,
    ids: FxHashMap<Box<str>, NodeId>,
    /// For each id that is named as a parent but is not in the file, its first child.
    orphans: FxHashMap<Box<str>, NodeId>,
    models: FxHashMap<(String, String), ModelId>,
    /// The newest header's session id, and the first node under it.
    header: Option<(String, NodeId)>,
}

impl<'a> Loader<'a> {
    pub fn new(session: &'a mut Session) -> Self {
        Self {
            session_id: &session.id,
            writer: Writer::new(&mut session.entries, session.cwd.as_deref()),
            tree: Tree::default(),
            ids: FxHashMap::default(),
            orphans: FxHashMap::default(),
            models: FxHashMap::default(),
            header: None,
        }
    }

    pub fn finish(self) -> Tree {
        self.tree
    }

    pub fn add(&mut self, record: &Record<'_>, stamp: Stamp) -> Result<(), json::Error> {
        let id = self.tree.nodes.len();
        match &*record.kind {
            "session" => {
                let session = record.id.as_deref().unwrap_or_default();
                if self.header.as_ref().is_none_or(|(current, _)| current != session) {
                    self.header = Some((session.to_owned(), id));
                }
                return Ok(());
            }
            // A title stands outside the tree. The others are blocks out of a damaged line.
            "title" | "text" | "thinking" | "toolCall" | "image" => return Ok(()),
            _ if record.id.as_deref().is_some_and(|id| self.ids.contains_key(id)) => return Ok(()),
            _ => {}
        }
        record.check_type()?;
        let content = record.content.filter(|_| &*record.kind == "custom_message");
        let content: Option<Content<'_>> = content.map(Raw::parse).transpose()?;

        let (parent, mut gap) = self.link(record);
        let prompt = self.copied_prompt(record, stamp);
        let start = self.writer.entries.next_id();
        let event = match &*record.kind {
            "compaction" => self.compaction(record, Kind::Summary, prompt, stamp),
            "reset_boundary" => self.compaction(record, Kind::Reset, prompt, stamp),
            _ => self.event(record, content.as_ref(), stamp),
        };
        let shown = match event {
            Event::System(_) | Event::Edit(_) => start..start,
            _ => self.writer.entries.since(start),
        };
        if record.message.as_ref().is_some_and(|message| message.pruned_at.is_some()) {
            gap = gap.or(Some(Gap::Output));
        }
        let model = self.model(record).or_else(|| self.tree[parent?].model);
        if let Some(parent) = parent {
            self.tree.nodes[parent].first_child.get_or_insert(id);
        }
        self.ids.extend(record.id.as_deref().map(|own| (own.into(), id)));
        self.tree.nodes.push(Node { parent, first_child: None, gap, stamp, model, shown, event });
        Ok(())
    }

    fn link(&mut self, record: &Record<'_>) -> (Option<NodeId>, Option<Gap>) {
        let first = self.header.as_ref().map_or(0, |&(_, first)| first);
        let above = self.tree.last().filter(|&above| above >= first);
        match (&record.id, record.parent_id.as_deref()) {
            (None, _) => (above, (above.is_none() && self.header.is_none()).then_some(Gap::Start)),
            (Some(_), None) => (None, None),
            (Some(_), Some(parent)) => match self.ids.get(parent) {
                Some(&parent) => (Some(parent), None),
                None => {
                    self.orphans.entry(parent.into()).or_insert(self.tree.nodes.len());
                    (above, Some(if above.is_some() { Gap::Parent } else { Gap::Start }))
                }
            },
        }
    }

    fn event(&mut self, record: &Record<'_>, content: Option<&Content<'_>>, stamp: Stamp) -> Event {
        match (&*record.kind, &record.message) {
            ("message", Some(message)) => {
                self.tree.stores_system_prompt |= &*message.role == "system";
                self.writer.message(message, stamp)
            }
            ("custom_message", _) => self.writer.injected(&record::text(content), stamp),
            ("branch_summary", _) => {
                let summary = record.summary.and_then(Raw::text).unwrap_or_default();
                self.writer.injected(&summary, stamp)
            }
            ("context_edit", _) => self.edit(record, stamp).unwrap_or(Event::Silent),
            _ => Event::Silent,
        }
    }

    /// The system prompt that a compaction carries over.
    fn copied_prompt(&mut self, record: &Record<'_>, stamp: Stamp) -> Vec<PromptChange> {
        let Some(system) = &record.system_message else { return Vec::new() };
        let start = self.writer.entries.next_id();
        let prompt = self.writer.prompt(system, stamp);
        self.writer.entries.mark_since(start, Origin::Copy);
        self.tree.stores_system_prompt = true;
        prompt
    }

    fn compaction(
        &mut self,
        record: &Record<'_>,
        mut kind: Kind,
        prompt: Vec<PromptChange>,
        stamp: Stamp,
    ) -> Event {
        // The history is then in a provider's own form or in images, and the summary is a stub.
        let is_preserved =
            record.preserve_data.and_then(Raw::fields).is_some_and(|data| !data.0.is_empty());
        let replacement = record.details.and_then(super::extension::encrypted_history);
        if is_preserved || replacement.is_some() {
            kind = Kind::Opaque;
        }
        let text = record.summary.and_then(Raw::text).unwrap_or_default();
        for (role, part) in summary::parts(&text, kind) {
            self.writer.entries.push(role, part, stamp);
        }

        let copies = self.writer.entries.next_id();
        for (role, text) in replacement.unwrap_or_default() {
            self.writer.entries.push_text(role, &text, stamp);
        }
        let retained = record.retained_tail.iter().flatten();
        for message in retained.filter(|message| &*message.role != "system") {
            self.writer.message(message, stamp);
        }
        self.writer.entries.mark_since(copies, Origin::Copy);

        Event::Compaction(Box::new(Compaction {
            key: self.key(record, &text),
            kind,
            prompt,
            tail: self.tail(record),
            tokens_before: record::tokens(record.tokens_before),
            tokens_after: record::tokens(record.tokens_after),
            summariser: record
                .usage
                .and_then(|usage| usage.parse::<record::Usage>().ok()?.billed()),
            has_empty_half: summary::has_empty_half(&text),
            by_extension: record.from_hook == Some(true),
        }))
    }

    fn tail(&self, record: &Record<'_>) -> Tail {
        if record.retained_tail.is_some() {
            return Tail::None;
        }
        if let Some(kept) = record.first_kept_entry_id.as_deref() {
            let starts_late = self.tree.nodes.first().is_some_and(|n| n.gap == Some(Gap::Start));
            return match self.ids.get(kept).or_else(|| self.orphans.get(kept)) {
                _ if record.id.as_deref() == Some(kept) => Tail::None,
                Some(&node) => Tail::From(node),
                None if starts_late => Tail::FromBeforeStart,
                None => Tail::None,
            };
        }
        match (record.first_kept_entry_index, &self.header) {
            (None, _) => Tail::None,
            // The header counts as record 0.
            (Some(index), Some((_, first))) => {
                Tail::From(first.saturating_add(index.saturating_sub(1)))
            }
            (Some(_), None) => Tail::FromBeforeStart,
        }
    }

    fn edit(&mut self, record: &Record<'_>, stamp: Stamp) -> Option<Event> {
        let target_id = record.target_id.as_deref()?;
        let target = *self.ids.get(target_id)?;
        let start = self.writer.entries.next_id();
        let (stop, shown) = match &self.tree[target] {
            Node { event: Event::Reply(reply), shown, .. } => (Some(reply.stop), shown),
            Node { event: Event::Output(stop), shown, .. } => (Some(*stop), shown),
            Node { event: Event::Input, shown, .. } => (None, shown),
            _ => return None,
        };
        // What was never sent is not sent in another wording either.
        if let Some(replacement) = record.replacement.as_ref().filter(|_| !shown.is_empty()) {
            self.writer.replacement(shown.clone(), replacement.content.as_ref(), stamp);
        }
        Some(Event::Edit(Box::new(Edit {
            key: self.key(record, target_id),
            target,
            replacement: self.writer.entries.since(start),
            is_retry: record.replacement.is_none() && stop.is_some_and(|stop| stop.is_retried()),
        })))
    }

    /// A fork copies times and text. Ids will not do: upgrading a version 1 file makes them up.
    fn key(&self, record: &Record<'_>, text: &str) -> String {
        let tokens = record.tokens_before.unwrap_or_default().to_string();
        let when = match record.time() {
            Some(time) => time.to_string(),
            None => format!("{} {}", self.session_id, self.tree.nodes.len()),
        };
        digest([&*record.kind, &when, &tokens, text])
    }

    /// The model that the record selects or was written by.
    fn model(&mut self, record: &Record<'_>) -> Option<ModelId> {
        let (provider, name) = match &record.message {
            Some(message) => (message.provider.clone(), message.model.clone()?),
            None => (record.provider.and_then(Raw::text), record.model_id?.text()?),
        };
        let model = (provider.unwrap_or_default().into(), name.into());
        Some(*self.models.entry(model).or_insert_with_key(|model| {
            self.tree.models.push(model.1.clone());
            self.tree.models.len() - 1
        }))
    }
}
