//! Tool calls and their results, with the to-dos and background tasks that they record.

use std::sync::Arc;

use super::line::Id;
use super::writer::Writer;
use super::{prompt, skill};
use crate::model::Call;
use crate::read::json::{self, Raw};
use crate::read::text::between;
use crate::timeline::{Calls, Output, Tasks};
use crate::tools::asks_the_user;
use crate::{Action, Entries, EntryId, Role, Task, Todo, ToolCall};

const REJECTION: &str = "The user doesn't want to proceed with this tool use.";
const REASON: &str = "the user said:\n";

#[derive(Default)]
pub(super) struct Tools {
    /// A call whose id was blanked is unnamed.
    pub calls: Calls<Id>,
    tasks: Tasks,
}

impl Tools {
    pub fn into_tasks(self) -> Vec<Task> {
        self.tasks.into_vec()
    }

    /// `reply` is the first entry of the reply that makes the call.
    pub fn write_call(
        &mut self,
        id: &str,
        tool: &str,
        input: Option<Raw<'_>>,
        reply: EntryId,
        out: &mut Writer<'_>,
    ) {
        let mut call = Call::of_json(tool, input);
        if let Some(todo) = input.and_then(|input| changed_todo(tool, input)) {
            call.meaning.action = Action::Plan { replace: false, todos: vec![todo] };
        }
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
        failed: bool,
        text: &str,
        out: &mut Writer<'_>,
    ) -> Option<EntryId> {
        let call = match Id::of(id) {
            Some(id) => self.calls.answer(&id, out.entries.next_id()),
            None => self.calls.answer_unnamed(),
        };
        let output = write_output(call, failed, text, out);
        if let Some(call) = call {
            settle_todo(call, failed, text, out.entries);
            if !failed {
                self.track_task(call, output, text, out.entries);
            }
        }
        call
    }

    /// Ends the task that a notification, held in that entry, says is over.
    pub fn notify(&mut self, text: &str, entry: EntryId) {
        if text.starts_with(prompt::NOTIFICATION) && has_ended(text) {
            self.end(between(text, "<task-id>", "</task-id>"), entry);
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
            let mut arguments = arguments.lines().filter_map(|line| line.split_once(": "));
            let id = arguments.find(|(name, _)| name.ends_with("_id") || name.ends_with("Id"));
            self.end(id.map(|(_, id)| id), output);
        } else if let Some(id) = started_task(&asked.tool, text) {
            self.tasks.start(id, call);
        } else if let Some(id) = finished_agent(&asked.tool, text) {
            self.tasks.start(id, call);
            self.tasks.end(id, output);
        }
    }

    fn end(&mut self, id: Option<&str>, entry: EntryId) {
        if let Some(id) = id {
            self.tasks.end(id, entry);
        }
    }
}

/// Appends a tool's output as the first of one or more entries, and returns that one.
fn write_output(call: Option<EntryId>, failed: bool, text: &str, out: &mut Writer<'_>) -> EntryId {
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
    let rejected = failed && text.starts_with(REJECTION);
    let reason = rejected.then(|| text.find(REASON)).flatten().map(|at| at + REASON.len());
    let (text, reason) = text.split_at(reason.unwrap_or(text.len()));
    let cut = text.starts_with("<persisted-output>");
    let output = Output { cut, ..Output::new(call, text, failed) };
    let output = output.push(out.entries, out.stamp).start;
    prompt::write(reason, Role::User, out);
    output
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

fn has_ended(report: &str) -> bool {
    between(report, "<status>", "</status>").is_some_and(|s| !matches!(s, "running" | "pending"))
}
