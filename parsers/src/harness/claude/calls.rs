//! Tool calls and their results, with the to-dos and background tasks that they record.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::line::Id;
use super::tree::RowId;
use super::writer::Writer;
use super::{prompt, skill};
use crate::model::Call;
use crate::read::json::{self, Raw};
use crate::read::text::between;
use crate::timeline::{Output, Tasks};
use crate::tools::asks_the_user;
use crate::{Action, Entries, EntryId, Role, Task, Todo, ToolCall};

const REJECTION: &str = "The user doesn't want to proceed with this tool use.";
const REASON: &str = "the user said:\n";

#[derive(Clone, Copy)]
pub(super) struct Site {
    pub entry: EntryId,
    /// The first row of the reply that made the call.
    pub reply: RowId,
    pub output: Option<EntryId>,
}

#[derive(Default)]
pub(super) struct Calls {
    sites: FxHashMap<Id, Site>,
    /// The newest reply's unanswered calls whose ids were blanked. Results are matched in order.
    nameless: VecDeque<Site>,
    tasks: Tasks,
}

impl Calls {
    pub fn site(&self, id: Id) -> Option<Site> {
        self.sites.get(&id).copied()
    }

    pub fn into_tasks(self) -> Vec<Task> {
        self.tasks.into_vec()
    }

    pub fn write_call(
        &mut self,
        id: &str,
        tool: &str,
        input: Option<Raw<'_>>,
        reply: RowId,
        out: &mut Writer<'_>,
    ) {
        let mut call = Call::of_json(tool, input);
        if let Some(todo) = input.and_then(|input| changed_todo(tool, input)) {
            call.meaning.action = Action::Plan { replace: false, todos: vec![todo] };
        }
        let site = Site { entry: out.entries.push_call(call, out.stamp), reply, output: None };
        if let Some(id) = Id::of(id) {
            self.sites.insert(id, site);
            return;
        }
        if self.nameless.front().is_some_and(|older| older.reply != reply) {
            self.nameless.clear();
        }
        self.nameless.push_back(site);
    }

    /// Appends a result, and returns the reply that asked for it.
    pub fn write_result(
        &mut self,
        id: &str,
        failed: bool,
        text: &str,
        out: &mut Writer<'_>,
    ) -> Option<RowId> {
        let site = match Id::of(id) {
            Some(id) => self.sites.get_mut(&id).map(|site| {
                site.output = Some(out.entries.next_id());
                *site
            }),
            None => self.nameless.pop_front(),
        };
        let call = site.map(|site| site.entry);
        let output = write_output(call, failed, text, out);
        if let Some(call) = call {
            settle_todo(call, failed, text, out.entries);
            if !failed {
                self.track_task(call, output, text, out.entries);
            }
        }
        site.map(|site| site.reply)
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
