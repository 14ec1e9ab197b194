//! The calls by which an agent gets the result of a sub-agent or a background task.

use super::naming::{argument, has_any, without_server, words_of};
use crate::model::{Action, ToolCall};

const GETS: [&str; 4] = ["output", "result", "results", "wait"];
const WORKERS: [&str; 9] =
    ["agent", "agents", "background", "bash", "command", "job", "subagent", "task", "tasks"];

/// How a result says that more is to come, in lower case and without spaces or quotation marks.
const UNFINISHED: [&str; 7] = [
    "<status>pending",
    "<status>running",
    "<retrieval_status>not_ready",
    "status:pending",
    "status:running",
    "stillrunning",
    "timed_out:true",
];

/// A call that asks for what some tasks have put out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fetch {
    /// The tasks' ids.
    pub tasks: Vec<String>,
    /// Whether it reads a task's file, which does not say if the task has ended.
    reads_file: bool,
}

impl ToolCall {
    /// `text` gives its entry's text, and is not called for a tool that fetches nothing.
    pub fn fetch<T: AsRef<str>>(&self, text: impl FnOnce() -> T) -> Option<Fetch> {
        let reads_file = self.action != Action::Other;
        let tasks: Vec<_> = if reads_file {
            self.files_read().filter_map(task_of_file).map(str::to_owned).collect()
        } else if is_fetcher(&self.tool) {
            ids_in(text().as_ref())
        } else {
            return None;
        };
        (!tasks.is_empty()).then_some(Fetch { tasks, reads_file })
    }
}

impl Fetch {
    /// Whether the call's output alone shows that its task had ended.
    pub fn is_final(&self, output: &str) -> bool {
        let start =
            output[..output.floor_char_boundary(400)].to_lowercase().replace([' ', '"'], "");
        !self.reads_file && !UNFINISHED.iter().any(|wording| start.contains(wording))
    }
}

/// Of a list, only the first item has the argument's name before it.
fn ids_in(call: &str) -> Vec<String> {
    let mut ids = Vec::new();
    let mut is_id = false;
    for line in call.lines() {
        let mut value = line;
        if let Some((name, rest)) = argument(line) {
            is_id = has_any(&words_of(name), &["id", "ids", "pid", "target", "targets"]);
            value = rest;
        }
        if is_id {
            ids.push(value.to_owned());
        }
    }
    ids
}

fn is_fetcher(tool: &str) -> bool {
    let tool = without_server(tool);
    if tool.len() < "read_agent".len() {
        return tool == "wait";
    }
    let words = words_of(tool);
    tool == "read_agent" || has_any(&words, &GETS) && has_any(&words, &WORKERS)
}

/// Claude Code writes a task's output to `tasks/ID.output`.
fn task_of_file(path: &str) -> Option<&str> {
    let (folder, id) = path.strip_suffix(".output")?.rsplit_once(['/', '\\'])?;
    folder.ends_with("tasks").then_some(id)
}

#[cfg(test)]
mod tests {
    use crate::model::Call;

    fn tasks(tool: &str, arguments: &str) -> Vec<String> {
        let call = Call::new(tool, arguments);
        call.meaning.fetch(|| &call.text).map(|fetch| fetch.tasks).unwrap_or_default()
    }

    #[test]
    fn each_way_to_ask_for_a_result_names_its_task() {
        assert_eq!(tasks("TaskOutput", r#"{"task_id":"k1","timeout":9}"#), ["k1"]);
        assert_eq!(tasks("wait_agent", r#"{"targets":["k1","k2"]}"#), ["k1", "k2"]);
        assert_eq!(tasks("read_agent", r#"{"agent_id":"k1"}"#), ["k1"]);
        assert_eq!(tasks("Read", r#"{"file_path":"/tmp/c/tasks/k1.output"}"#), ["k1"]);
        assert!(tasks("TaskUpdate", r#"{"taskId":"1"}"#).is_empty());
    }
}
