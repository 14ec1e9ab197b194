//! What the tools of Gemini CLI and Qwen Code mean, where their names alone do not say.

use std::sync::Arc;

use super::text::SKILL_FOLDER;
use crate::model::{Action, Call, EntryId, Loader, Origin, Role, Stamp, Todo};
use crate::read::json::{Fields, Text};
use crate::read::text::between;
use crate::timeline::{Output, Skill, Timeline};

/// How a result says that work goes on in the background, up to the id of that work.
const STARTS: [&str; 4] = [
    "Background agent launched successfully.\ntask_id: ",
    "Background shell started.\nid: ",
    "Command is running in background. PID: ",
    "Command moved to background (PID: ",
];

const PLAN_APPROVALS: [&str; 3] = ["Leader approved", "Plan approved", "User approved"];

pub(super) fn call(tool: &str, arguments: &str) -> Call {
    let fields = || Fields::parse(arguments).unwrap_or_default();
    let usual_name = match tool {
        "activate_skill" => "skill",
        "notebook_edit" | "replace" => "edit",
        "read_many_files" => "read",
        "run_shell_command" => "shell",
        "tool_call" if let Some(inner) = fields().text("name").filter(|name| **name != *tool) => {
            return call(
                &inner,
                &fields().get("arguments").map(|raw| raw.unquoted()).unwrap_or_default(),
            );
        }
        _ => tool,
    };
    let mut call = Call::new(usual_name, arguments);
    tool.clone_into(&mut call.meaning.tool);
    let todo = |item: &Fields<'_>, wording| Todo {
        id: item.text("id").map(String::from),
        text: item.text(wording).map(String::from),
        done: ["cancelled", "closed", "completed"].iter().any(|done| item.is("status", done)),
    };
    match tool {
        "read_many_files" => {
            let named: Vec<Text<'_>> = fields().value("include").unwrap_or_default();
            let files = named.into_iter().filter(|path| !path.contains(['*', '?', '{']));
            call.meaning.paths = files.map(String::from).collect();
        }
        "write_todos" => {
            let items: Vec<Fields<'_>> = fields().value("todos").unwrap_or_default();
            let todos = items.iter().map(|item| todo(item, "description")).collect();
            call.meaning.action = Action::Plan { replace: true, todos };
        }
        "tracker_create_task" | "tracker_update_task"
            if fields().has("title") || fields().has("status") =>
        {
            call.meaning.action =
                Action::Plan { replace: false, todos: vec![todo(&fields(), "title")] };
        }
        _ => {}
    }
    call
}

pub(super) fn result(timeline: &mut Timeline, output: Output<'_>, origin: Origin, stamp: Stamp) {
    let (entries, text) = (&mut timeline.session.entries, output.text);
    let asked = output.call.and_then(|call| entries[call].call());
    let (tool, action) = (asked.map_or("", |asked| &asked.tool), asked.map(|asked| &asked.action));
    // A plan that was turned down is no error to the harness.
    let refused =
        tool == "exit_plan_mode" && !PLAN_APPROVALS.iter().any(|yes| text.starts_with(yes));
    let failed =
        output.failed || matches!(action, Some(Action::Shell { .. })) && exited_badly(text);
    let (creates_todo, stops_task) = (tool == "tracker_create_task", tool == "task_stop");
    let path = skill_folder(text).map(|folder| format!("{folder}/SKILL.md"));
    let name =
        text.strip_prefix("<activated_skill name=\"").and_then(|rest| rest.split('"').next());
    let skill = match (name, path.as_deref()) {
        (Some(name), path) => Skill::Named { name, path, loader: Loader::Harness },
        (None, None) if !output.cut => Skill::Unknown,
        (None, path) => Skill::AskedFor { path },
    };
    let first = Output { failed, refused, skill, ..output }.push(entries, stamp).start;
    let Some(call) = output.call.filter(|_| origin == Origin::Original && !failed) else { return };
    if creates_todo {
        name_todo(timeline, call, text);
    } else if stops_task {
        let arguments = entries.text(call);
        let id = arguments.lines().find_map(|line| line.strip_prefix("task_id: "));
        timeline.tasks.end(id.unwrap_or_default(), first);
    } else if let Some(id) = started_task(text) {
        timeline.tasks.start(id, call);
    }
}

/// The shell tool reports success whenever it could run the command.
fn exited_badly(text: &str) -> bool {
    let code = text.lines().rev().take(5).find_map(|line| line.strip_prefix("Exit Code: "));
    code.and_then(|code| code.parse().ok()).is_some_and(|code: i64| code != 0)
}

fn skill_folder(text: &str) -> Option<&str> {
    if let Some(rest) = text.strip_prefix(SKILL_FOLDER) {
        return rest.lines().next();
    }
    let (_, listing) =
        text.strip_prefix("<activated_skill ")?.rsplit_once("<available_resources>")?;
    listing.lines().find_map(|line| line.trim().strip_suffix(['/', '\\']))
}

fn started_task(text: &str) -> Option<&str> {
    let text = text.trim_start_matches("<untrusted_context>\n");
    let rest = STARTS.iter().find_map(|start| text.strip_prefix(start))?;
    rest.split([' ', '\n', '.', ')']).next()
}

/// A new item of the tracker gets its id from the result.
fn name_todo(timeline: &mut Timeline, call: EntryId, result: &str) {
    if let Role::ToolCall(call) = &mut timeline.session.entries.get_mut(call).role
        && let Action::Plan { todos, .. } = &mut Arc::make_mut(call).action
        && let [todo] = &mut todos[..]
    {
        todo.id = between(result, "Created task ", ":").map(str::to_owned);
    }
}
