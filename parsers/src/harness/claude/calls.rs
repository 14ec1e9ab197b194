//! Tool calls and their results, with the to-dos and background tasks that they record.

use std::sync::Arc;

use super::line::Id;
use super::notice::{self, has_ended};
use super::prompt::{self, Author};
use super::skill;
use super::writer::Writer;
use crate::model::Call;
use crate::read::json::{self, Raw};
use crate::timeline::{Calls, Output, Tasks};
use crate::tools::{argument, asks_the_user};
use crate::{Action, Entries, EntryId, Role, Task, Todo, ToolCall};

const REJECTION: &str = "The user doesn't want to proceed with this tool use.";
const REASON: &str = "the user said:\n";

/// Stands in a reason's place when the user chooses to talk about a question tool's questions.
const CLARIFICATION: &str = "The user wants to clarify these questions.";

/// What some releases add to a refusal.
const AFTERWORD: &str = "\n\nNote: The user's next message may contain";

/// How a call ended, by the record's own account.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Well,
    Failed,
    Refused,
    /// The result has the user's reason, which through the SDK is all that it has.
    RefusedInWords,
}

#[derive(Default)]
pub(super) struct Tools {
    /// A call whose id was blanked is unnamed.
    pub calls: Calls<Id>,
    tasks: Tasks,
    /// The tasks whose end was put in the queue, each with the newest entry at that moment.
    queued_ends: Vec<(String, EntryId)>,
}

/// The shell keeps its folder from one call to the next, and each row has it as its `folder`.
pub(super) fn call(
    tool: &str,
    input: Option<Raw<'_>>,
    folder: Option<&str>,
    cwd: Option<&str>,
) -> Call {
    let mut call = Call::of_json(tool, input);
    if let Some(todo) = input.and_then(|input| changed_todo(tool, input)) {
        call.meaning.action = Action::Plan { replace: false, todos: vec![todo] };
    }
    if let (Action::Shell { .. }, Some(folder)) = (&call.meaning.action, folder) {
        call.run_in(folder, cwd);
    }
    call
}

impl Tools {
    pub fn into_tasks(mut self) -> Vec<Task> {
        for (id, entry) in &self.queued_ends {
            if self.tasks.get(id).is_some_and(|task| task.call <= *entry) {
                self.tasks.end(id, *entry);
            }
        }
        self.tasks.into_vec()
    }

    /// `reply` is the first entry of the reply that makes the call.
    pub fn write_call(&mut self, id: &str, call: Call, reply: EntryId, out: &mut Writer<'_>) {
        let call = out.entries.push_call(call, out.stamp);
        match Id::of(id) {
            Some(id) => self.calls.insert(&id, call),
            None => {
                self.calls.abandon_unnamed(reply);
                self.calls.insert_unnamed(call);
            }
        }
    }

    /// Appends a result, and returns the call that it answers.
    pub fn write_result(
        &mut self,
        id: &str,
        ending: Ending,
        text: &str,
        out: &mut Writer<'_>,
    ) -> Option<EntryId> {
        let call = match Id::of(id) {
            Some(id) => self.calls.answer(&id, out.entries.next_id()),
            None => self.calls.answer_unnamed(),
        };
        let failed = ending != Ending::Well;
        let output = write_output(call, ending, text, out);
        if let Some(call) = call {
            settle_todo(call, failed, text, out.entries);
            if !failed {
                self.track_task(call, output, text, out.entries);
            }
        }
        call
    }

    /// Ends the tasks that the notifications in that entry say are over.
    pub fn notify(&mut self, text: &str, entry: EntryId) {
        notice::ended_tasks(text).into_iter().for_each(|id| self.tasks.end(id, entry));
    }

    /// A notification that arrives in mid-turn may be stored nowhere but in the queue.
    pub fn note_queued(&mut self, text: &str, newest: EntryId) {
        if notice::opens(text) {
            let ends = notice::ended_tasks(text).into_iter().map(|id| (id.to_owned(), newest));
            self.queued_ends.extend(ends);
        }
    }

    fn track_task(&mut self, call: EntryId, output: EntryId, text: &str, entries: &Entries) {
        let Some(asked) = entries[call].call() else { return };
        let ends = match &*asked.tool {
            "TaskStop" | "KillShell" | "KillBash" => true,
            "TaskOutput" | "BashOutput" | "AgentOutputTool" => has_ended(text),
            _ => false,
        };
        if ends {
            let arguments = entries.text(call);
            let mut arguments = arguments.lines().filter_map(argument);
            let id = arguments.find(|(name, _)| name.ends_with("_id") || name.ends_with("Id"));
            if let Some((_, id)) = id {
                self.tasks.end(id, output);
            }
        } else if let Some(id) = started_task(&asked.tool, text) {
            self.tasks.start(id, call);
        } else if let Some(id) = finished_agent(&asked.tool, text) {
            self.tasks.start(id, call);
            self.tasks.end(id, output);
        }
    }
}

/// Appends a tool's output as the first of one or more entries, and returns that one.
fn write_output(
    call: Option<EntryId>,
    ending: Ending,
    text: &str,
    out: &mut Writer<'_>,
) -> EntryId {
    let asked = call.and_then(|call| out.entries[call].call());
    if let Some(ToolCall { action: Action::LoadSkill(name), .. }) = asked
        && skill::is_reload(text)
    {
        let first = out.entries.next_id();
        skill::write(&name.clone(), call, text, out);
        return first;
    }
    let reworded = asked.and_then(|asked| match asked.action {
        Action::Read { .. } => asked.skill().map(|_| skill::without_line_numbers(text)),
        Action::Other if !asks_the_user(asked) => decoded_json(text),
        _ => None,
    });
    let text = reworded.as_deref().unwrap_or(text);
    let (text, reason, afterword) = split_refusal(text, ending);
    let output = Output {
        cut: text.starts_with("<persisted-output>"),
        refused: matches!(ending, Ending::Refused | Ending::RefusedInWords),
        ..Output::new(call, text, ending != Ending::Well)
    };
    let output = output.push(out.entries, out.stamp).start;
    if reason.starts_with(CLARIFICATION) {
        write_clarification(reason, out);
    } else if !reason.is_empty() {
        prompt::write(reason, Author::Person, out);
    }
    out.push(Role::Boilerplate, afterword);
    output
}

/// A result's text as what comes before the user's reason for refusing, the reason and the rest.
fn split_refusal(text: &str, ending: Ending) -> (&str, &str, &str) {
    let start = match ending {
        Ending::Well => None,
        _ if text.starts_with(REJECTION) => text.find(REASON).map(|at| at + REASON.len()),
        Ending::RefusedInWords => Some(0),
        Ending::Failed | Ending::Refused => None,
    };
    let Some(start) = start else { return (text, "", "") };
    let (opening, rest) = text.split_at(start);
    let (reason, afterword) = rest.split_at(rest.rfind(AFTERWORD).unwrap_or(rest.len()));
    (opening, reason, afterword)
}

/// The harness's note lists each question, with any answer or note that the user had given by then.
fn write_clarification(note: &str, out: &mut Writer<'_>) {
    let mut items = note.split("\n- \"");
    out.push(Role::Boilerplate, items.next().unwrap_or_default());
    for item in items {
        let (item, notes) = item.split_once("\n  User notes: ").unwrap_or((item, ""));
        let (asked, answer) = item.split_once("\n  Answer: ").unwrap_or((item, ""));
        out.push(Role::Injected, asked);
        let question = asked.rsplit_once('"').map_or(asked, |(question, _)| question);
        for given in [answer, notes].into_iter().filter(|given| !given.trim().is_empty()) {
            out.entries.push_answer(question, given.trim(), out.stamp);
        }
    }
}

/// The strings of a JSON answer, such as an MCP tool gives, if escapes would hide identifiers.
fn decoded_json(text: &str) -> Option<String> {
    let escaped = text.starts_with(['{', '[']) && text.contains('\\');
    escaped.then(|| json::parse::<Raw<'_>>(text).ok()).flatten().map(Raw::flatten)
}

fn changed_todo(tool: &str, input: Raw<'_>) -> Option<Todo> {
    let input = matches!(tool, "TaskCreate" | "TaskUpdate").then(|| input.fields())??;
    let text = input.text("subject").map(String::from);
    (text.is_some() || input.has("status")).then(|| Todo {
        id: input.get("taskId").map(Raw::flatten),
        text,
        done: input.is("status", "completed") || input.is("status", "deleted"),
    })
}

/// A change to a to-do counts only if it succeeds, and a new one gets its id from the result.
fn settle_todo(call: EntryId, failed: bool, result: &str, entries: &mut Entries) {
    let Role::ToolCall(call) = &mut entries.get_mut(call).role else { return };
    if !matches!(call.action, Action::Plan { replace: false, .. }) {
        return;
    }
    let action = &mut Arc::make_mut(call).action;
    if failed {
        *action = Action::Other;
    } else if let Action::Plan { todos, .. } = action
        && let [Todo { id: id @ None, .. }] = &mut todos[..]
    {
        *id = result.strip_prefix("Task #").and_then(leading_id).map(str::to_owned);
    }
}

/// The id in a result which says that the work goes on in the background.
fn started_task<'a>(tool: &str, result: &'a str) -> Option<&'a str> {
    let opening = |start| result.strip_prefix(start);
    leading_id(match tool {
        "Bash" | "PowerShell" => {
            let (said, id) = opening("Command ")?.lines().next()?.split_once("ID: ")?;
            said.contains("background").then_some(id)?
        }
        "Agent" | "Task" => opening("Async agent launched")?.split_once("agentId: ")?.1,
        "Monitor" => opening("Monitor started (task ")?,
        _ => return None,
    })
}

/// The id by which a sub-agent that has reported back can be resumed.
fn finished_agent<'a>(tool: &str, result: &'a str) -> Option<&'a str> {
    let (_, id) = matches!(tool, "Agent" | "Task").then(|| result.rsplit_once("agentId: "))??;
    leading_id(id)
}

fn leading_id(text: &str) -> Option<&str> {
    let ends = |c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-';
    text.split(ends).next().filter(|id| !id.is_empty())
}
