//! Turns the parts of a 1.x message into entries.

use super::message::{Message, Part, PartKind, Speaker, ToolState};
use super::prune::Prunings;
use crate::harness::opencode::record::is_true;
use crate::harness::opencode::text::{self, SkillCommand};
use crate::model::Call;
use crate::read::json::Raw;
use crate::timeline::Timeline;
use crate::tools::skill_file_name;
use crate::{Action, EntryId, Loader, Role, Session, Stamp};

/// What the model sees of a `compaction` part.
const SUMMARY_PROMPT: &str = "What did we do so far?";

/// Opens the text that announces an attached file. The next text is the file.
const ATTACHMENT: &str = "Called the Read tool with the following input: ";

/// Writes the parts of one message, in order.
pub(super) struct PartWriter {
    speaker: Speaker,
    /// The role of an assistant's text.
    reply: Role,
    /// The file that the last part announced.
    attached: Option<String>,
}

impl PartWriter {
    pub fn new(message: &Message<'_>, reply: Role) -> Self {
        Self { speaker: message.speaker, reply, attached: None }
    }

    /// Appends the part's entries to `history`, and leaves the context to the caller.
    pub fn write(
        &mut self,
        timeline: &mut Timeline,
        part: &Part<'_>,
        history: &mut Vec<EntryId>,
        prunings: &mut Prunings,
    ) {
        let (data, stamp) = (&part.data, part.stamp);
        let said = data.text.as_deref().unwrap_or_default();
        let start = timeline.session.entries.next_id();
        let mut push = |role, text: &str| {
            if !text.is_empty() {
                history.push(timeline.session.entries.push(role, text, stamp));
            }
        };
        match (data.kind, self.speaker) {
            (PartKind::Text, _) if data.ignored == Some(true) => {}
            (PartKind::Text, Speaker::Assistant) => push(self.reply.clone(), said),
            (PartKind::Text, Speaker::User) if data.synthetic == Some(true) => {
                history.push(self.synthetic(timeline, said, stamp));
            }
            (PartKind::Text, Speaker::User) => match SkillCommand::parse(said) {
                Some(command) => {
                    push(command.role, command.body);
                    push(Role::User, command.arguments);
                }
                None => push(Role::User, said),
            },
            (PartKind::Reasoning, _) => {
                push(Role::Assistant, said);
                timeline.session.entries.reasoning_since(start);
            }
            (PartKind::Compaction, _) => push(Role::Boilerplate, SUMMARY_PROMPT),
            (PartKind::Tool, _) => {
                if let Some(state) = &data.state {
                    let name = data.tool.as_deref().unwrap_or_default();
                    tool(timeline, name, state, stamp, history, prunings);
                }
            }
            (PartKind::StepStart | PartKind::Other, _) => {}
        }
    }

    /// Text in a user message that the user did not type.
    fn synthetic(&mut self, timeline: &mut Timeline, said: &str, stamp: Stamp) -> EntryId {
        let entries = &mut timeline.session.entries;
        if let Some(arguments) = said.strip_prefix(ATTACHMENT) {
            let mut read = Call::new("read", arguments);
            self.attached = read.meaning.paths.pop();
            return entries.push(Role::Injected, &read.text, stamp);
        }
        let role = match self.attached.take().filter(|_| !said.starts_with("Read tool failed")) {
            Some(path) => match skill_file_name(&path) {
                Some(name) => Role::skill(name, Some(&path), None, Loader::File),
                None => Role::File(path.into()),
            },
            None => text::notice_role(said),
        };
        let entry = entries.push(role, said, stamp);
        if let Some(task) = text::ended_task(said) {
            timeline.tasks.end(task, entry);
        }
        entry
    }
}

fn tool(
    timeline: &mut Timeline,
    name: &str,
    state: &ToolState<'_>,
    stamp: Stamp,
    history: &mut Vec<EntryId>,
    prunings: &mut Prunings,
) {
    let Session { entries, cwd, .. } = &mut timeline.session;
    let mut call = text::call(name, state.input).in_its_workdir(cwd.as_deref());
    // The tool that reads a file also lists a folder.
    let second_line = || state.output.as_deref().and_then(|output| output.lines().nth(1));
    if matches!(call.meaning.action, Action::Read { .. })
        && second_line() == Some("<type>directory</type>")
    {
        call.meaning.action = Action::Other;
    }
    let call = entries.push_call(call, stamp);
    history.push(call);
    let metadata = state.metadata.unwrap_or_default();
    match &*state.status {
        "completed" => {
            let output = state.output.as_deref().unwrap_or_default();
            let failed = metadata.exited_with_error();
            let output = text::push_result(entries, Some(call), failed, output, stamp);
            entries.cut_since(output.start, is_true(metadata.truncated));
            for output in EntryId::each(output) {
                if let Some(time) = state.time.and_then(|time| time.compacted) {
                    prunings.expect(time, history.len());
                }
                history.push(output);
            }
            if let Some(task) = metadata.left_running() {
                timeline.tasks.start(&task, call);
            }
        }
        "error" => {
            let so_far = metadata.output.filter(|_| is_true(metadata.interrupted));
            let so_far = so_far.and_then(Raw::text);
            let error = so_far.as_deref().or(state.error.as_deref()).unwrap_or_default();
            let (error, reason) = text::split_rejection(error);
            let output = text::push_result(entries, Some(call), true, error, stamp);
            entries.get_mut(output.start).refused |= is_true(metadata.interrupted);
            history.extend(EntryId::each(output));
            history.extend(reason.map(|reason| entries.push(Role::User, reason, stamp)));
        }
        _ => {}
    }
}
