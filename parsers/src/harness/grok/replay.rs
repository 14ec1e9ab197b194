//! Plays the log's events into a context.

use rustc_hash::{FxHashMap, FxHashSet};

use super::about::{self, About};
use super::context::{Part, Slot, Stretch};
use super::item::{Fingerprint, Snapshot};
use super::log::{Event, Line, Speaker};
use super::request::Requests;
use super::segment::Segments;
use super::store::Files;
use super::tool::{self, Output};
use super::user_item::is_reminder;
use crate::model::SourceId;
use crate::problem::Problems;
use crate::timeline::{Calls, Tasks, note_pauses};
use crate::{EntryId, Loader, Role, Session, Stamp, Usage};

/// The state of a session part of the way through its log. Compactions are handled in
/// [`compaction`](super::compaction), and the start and end of each branch in
/// [`branch`](super::branch).
pub(super) struct Replay<'a> {
    pub session: Session,
    pub files: &'a Files,
    pub about: &'a About,
    pub problems: &'a mut Problems,
    pub requests: Requests,
    pub segments: Segments,
    pub log: SourceId,

    pub current: Stretch,
    /// The stretches before it on the live branch, as the log has them, for a rewind to return to.
    pub earlier: Vec<Stretch>,
    /// The items inherited from a parent, which a compaction leaves in place.
    pub inherited: Vec<Slot>,
    /// Where the session's first `<user_info>` goes, once a checkpoint has told what it was.
    pub user_info_at: Option<usize>,
    /// The keys of the compactions so far, and their summaries.
    pub compactions: FxHashSet<Fingerprint>,

    pub model: Option<String>,
    pub context_window: Option<u64>,
    pub prunes: bool,
    /// An automatic compaction that has started, with the size of the context if that is known.
    pub started: Option<Option<u64>>,
    /// The boundary whose token counts are still to come.
    pub uncounted: Option<usize>,
    /// How many more compactions the log says were completed than it has checkpoints for.
    pub unmarked: isize,
    /// The size of each request on the live branch, with the index of its prompt.
    pub usage: Vec<(u32, Usage)>,
    pub next_prompt: u32,

    /// Whether prompts carry their index. In the oldest logs they are counted.
    indexed: bool,
    stream: Option<i64>,
    chunks: Option<Chunks>,
    calls: Calls<Fingerprint>,
    tasks: Tasks,
    /// Each end of a task, with the id of the task or of its call. A quick task's end is logged
    /// before the result that says it has started.
    ends: Vec<(String, EntryId)>,
    /// The path of each skill that can be typed as a command.
    skills: FxHashMap<String, String>,
}

/// A text that is still arriving.
struct Chunks {
    speaker: Speaker,
    text: String,
    stamp: Stamp,
}

impl<'a> Replay<'a> {
    pub fn new(
        mut session: Session,
        files: &'a Files,
        about: &'a About,
        history: Option<&Snapshot>,
        problems: &'a mut Problems,
    ) -> Self {
        let log = files.log.as_ref().or(files.history.as_ref());
        let mut replay = Self {
            log: session.add_file(log.unwrap_or(&files.source).path()),
            session,
            files,
            about,
            requests: Requests::list(files, problems),
            segments: Segments::list(files, problems),
            problems,
            current: Stretch::default(),
            earlier: Vec::new(),
            inherited: Vec::new(),
            user_info_at: None,
            compactions: FxHashSet::default(),
            model: about.model.clone(),
            context_window: about::context_window(files),
            prunes: about.prunes,
            started: None,
            uncounted: None,
            unmarked: 0,
            usage: Vec::new(),
            next_prompt: 0,
            indexed: false,
            stream: None,
            chunks: None,
            calls: Calls::default(),
            tasks: Tasks::default(),
            ends: Vec::new(),
            skills: FxHashMap::default(),
        };
        history.inspect(|history| replay.learn_from(history));
        replay.open(history);
        replay
    }

    pub fn line(&mut self, line: Line) {
        let stamp = Stamp::new(self.log, line.number, line.time);
        let responds = matches!(
            line.event,
            Event::Call { .. } | Event::Chunk { speaker: Speaker::Thought | Speaker::Reply, .. }
        );
        if responds {
            self.respond(line.stream, line.tokens, stamp);
        }
        // A task may end in the middle of a reply.
        if !matches!(line.event, Event::Chunk { .. } | Event::TaskEnded { .. }) {
            self.end_chunks();
        }
        match line.event {
            Event::Chunk { speaker, text, model } => {
                self.model = model.or(self.model.take());
                self.chunk(speaker, text, stamp);
            }
            Event::Call { id, tool, arguments } => {
                let entry = self.session.entries.push_call(tool::call(&tool, &arguments), stamp);
                self.calls.insert(&id, entry);
                self.append(Slot::new(entry, Part::Call, id));
            }
            Event::Result { call, output } => self.result(call, output, stamp),
            Event::TaskEnded { id } => {
                let entries = &mut self.session.entries;
                let slot = Slot::push(entries, Part::TaskEnded, Role::Boilerplate, "", stamp);
                self.ends.push((id, slot.entry));
                self.current.slots.push(slot);
            }
            Event::TurnEnded => {}
            Event::AutoCompactionStarted { tokens, window } => {
                self.started = Some(tokens);
                self.context_window = window.or(self.context_window);
            }
            Event::AutoCompactionFailed => {
                self.started = None;
                if !self.about.inherits(stamp.time()) {
                    self.session.failed_attempts.push(stamp);
                }
            }
            Event::AutoCompactionCancelled => self.started = None,
            Event::Checkpoint(mark) => {
                self.unmarked -= 1;
                self.compact(&mark, stamp);
            }
            Event::CompactionCompleted { before, after } => {
                self.unmarked += 1;
                if let Some(index) = self.uncounted.take() {
                    let boundary = &mut self.session.boundaries[index];
                    boundary.tokens_before = before.or(boundary.tokens_before);
                    boundary.tokens_after = after;
                }
            }
            Event::Rewind { to } => self.rewind(to),
        }
    }

    pub fn finish(mut self, history: Option<&Snapshot>) -> Session {
        self.end_chunks();
        self.end(history);
        for (id, notice) in &self.ends {
            self.tasks.end(id, *notice);
            if let Some(call) = self.calls.get(&Fingerprint::of(id)) {
                self.tasks.end_started_by(call, *notice);
            }
        }
        self.session.tasks = self.tasks.into_vec();
        self.session.usage = self.usage.into_iter().map(|(_, usage)| usage).collect();
        self.requests.note_failures(&mut self.session);
        note_pauses(&mut self.session);
        self.session
    }

    /// Notes what a snapshot shows of the session as a whole.
    pub fn learn_from(&mut self, snapshot: &Snapshot) {
        self.prunes = self.prunes || snapshot.shows_pruning();
        for user in snapshot.users().filter(|user| user.prompt.is_none()) {
            for (name, path) in user.listed_skills() {
                self.skills.insert(name.to_owned(), path.to_owned());
            }
            if self.session.cwd.is_none() {
                self.session.cwd = user.workspace().map(str::to_owned);
            }
        }
    }

    /// Notes the request that was answered, if this is the first line of a response.
    fn respond(&mut self, stream: Option<i64>, tokens: Option<u64>, stamp: Stamp) {
        let responding = match &self.chunks {
            Some(chunks) => matches!(chunks.speaker, Speaker::Thought | Speaker::Reply),
            None => self.current.slots.last().is_some_and(|slot| slot.part.is_response()),
        };
        if stream.map_or(responding, |_| stream == self.stream) {
            return;
        }
        self.end_chunks();
        self.stream = stream;
        // A compaction that failed does not always say so.
        self.started = self.started.filter(|_| stream.is_none());
        let usage = tokens.map(|tokens| Usage { stamp, tokens, since: self.current.boundary });
        self.usage.extend(usage.map(|usage| (self.next_prompt.saturating_sub(1), usage)));
    }

    fn chunk(&mut self, speaker: Speaker, text: String, stamp: Stamp) {
        match &mut self.chunks {
            Some(chunks) if chunks.speaker == speaker => {
                // A prompt comes in whole blocks, and a response in pieces cut anywhere.
                let is_prompt = !matches!(speaker, Speaker::Thought | Speaker::Reply);
                chunks.text.extend([if is_prompt { "\n" } else { "" }, &text]);
            }
            _ => {
                self.end_chunks();
                self.chunks = Some(Chunks { speaker, text, stamp });
            }
        }
    }

    fn end_chunks(&mut self) {
        let Some(Chunks { speaker, text, stamp }) = self.chunks.take() else { return };
        let text = text.trim();
        let (part, role) = match speaker {
            Speaker::User { prompt } if !is_reminder(text) => (self.prompt(prompt), Role::User),
            Speaker::User { prompt } | Speaker::Harness { prompt } => {
                (self.prompt(prompt), Role::Injected)
            }
            Speaker::Thought => (Part::Thought, Role::Assistant),
            Speaker::Reply => (Part::Reply, Role::Assistant),
        };
        let typed = role == Role::User;
        let role = if text.is_empty() { Role::Boilerplate } else { role };
        let slot = Slot::push(&mut self.session.entries, part, role, text, stamp);
        self.append(slot);
        if typed {
            self.typed_skills(text, stamp);
        }
    }

    /// Where prompts have indexes, one without was interjected and began no turn.
    fn prompt(&mut self, index: Option<u32>) -> Part {
        self.indexed |= index.is_some();
        let index = index.or((!self.indexed).then_some(self.next_prompt));
        self.next_prompt = index.map_or(self.next_prompt, |index| index.saturating_add(1));
        Part::Prompt(index)
    }

    /// The log shows that a typed `/name` loaded a skill, though not its text. A snapshot that
    /// has the text replaces this empty body.
    fn typed_skills(&mut self, prompt: &str, stamp: Stamp) {
        for name in prompt.split_whitespace().filter_map(|word| word.strip_prefix('/')) {
            if let Some(path) = self.skills.get(name) {
                let role = Role::skill(name, Some(path), None, Loader::Harness);
                let slot = Slot::push(&mut self.session.entries, Part::Attachment, role, "", stamp);
                self.current.slots.push(slot);
            }
        }
    }

    fn result(&mut self, id: Fingerprint, output: Output, stamp: Stamp) {
        // A background command completes a second time, on the screen only.
        if self.calls.output(&id).is_some() {
            return;
        }
        let call = self.calls.answer(&id, self.session.entries.next_id());
        let print = Fingerprint::of_text(&output.text);
        for entry in EntryId::each(output.push(&mut self.session.entries, call, stamp)) {
            self.append(Slot::new(entry, Part::Result, print));
        }
        let Some(call) = call else { return };
        let spawned = self.session.entries[call].call().is_some_and(|c| c.tool == "spawn_subagent");
        let subagent = spawned.then(|| output.running_subagent()).flatten();
        if let Some(task) = output.task.as_deref().or(subagent) {
            self.tasks.start(task, call);
        }
    }

    /// A whole log begins with prompt 0.
    fn append(&mut self, slot: Slot) {
        let stretch = &mut self.current;
        if stretch.boundary.is_none() && stretch.slots.len() == stretch.opening {
            stretch.start_missing |=
                slot.part != Part::Prompt(Some(0)) && self.inherited.is_empty();
        }
        stretch.slots.push(slot);
    }
}
