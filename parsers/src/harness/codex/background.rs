//! Commands, scripts and sub-agents that were still running when their call returned.

use super::message::NOTIFICATION;
use super::output::Output;
use crate::read::json::{Fields, Raw};
use crate::read::text::between;
use crate::tools::Tasks;
use crate::{Entries, EntryId, Task};

#[derive(Default)]
pub(super) struct Background {
    tasks: Tasks,
}

impl Background {
    pub fn into_tasks(self) -> Vec<Task> {
        self.tasks.into_vec()
    }

    /// Reads the output in entry `answer` for a task that starts or ends.
    pub fn output(
        &mut self,
        call: EntryId,
        answer: EntryId,
        output: &Output<'_>,
        entries: &Entries,
    ) {
        let Some(asked) = entries[call].call() else { return };
        match asked.tool.rsplit("__").next().unwrap_or_default() {
            "write_stdin" | "wait" | "close_agent" if output.running.is_none() => {
                let arguments = entries.text(call);
                let named = arguments.lines().filter_map(|line| line.split_once(": "));
                for (_, id) in named.filter(|(name, _)| name.ends_with("id") || *name == "target") {
                    self.tasks.end(id, answer);
                }
            }
            "spawn_agent" => {
                let agent = Fields::parse(&output.text).ok().and_then(|r| r.text("agent_id"));
                self.start(agent.as_deref(), call);
            }
            // The result has a key for each agent that has finished.
            "wait_agent" => {
                for key in output.text.split("\":{").filter_map(|text| text.rsplit('"').next()) {
                    self.tasks.end(key, answer);
                }
            }
            _ => self.start(output.running, call),
        }
    }

    /// Reads a message from Codex for the end of a sub-agent.
    pub fn notice(&mut self, entry: EntryId, text: &str) {
        if text.starts_with(NOTIFICATION)
            && let Some(notice) = between(text, NOTIFICATION, "</subagent_notification>")
            && let Ok(notice) = Fields::parse(notice)
            && let Some(id) =
                notice.get("agent_path").or(notice.get("agent_id")).and_then(Raw::text)
        {
            self.tasks.end(&id, entry);
        }
    }

    fn start(&mut self, id: Option<&str>, call: EntryId) {
        if let Some(id) = id.filter(|&id| !self.tasks.is_running(id)) {
            self.tasks.start(id, call);
        }
    }
}
