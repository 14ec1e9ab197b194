//! Tool calls, and the text that the model got back for each kind of result in the log.

use std::ops::Range;

use crate::model::Call;
use crate::read::json::{self, Fields, Raw, push_line};
use crate::timeline::{self, Skill};
use crate::{Action, Entries, EntryId, Loader, Stamp};

/// Words in the name of a result's variant that mean that the tool failed.
const FAILURES: [&str; 6] =
    ["Denied", "Error", "Invalid", "IsADirectory", "MatchesFound", "NotFound"];

pub(super) fn call(tool: &str, arguments: &str) -> Call {
    let mut call = Call::new(tool, arguments);
    // Unlike other harnesses' to-do tools, Grok's merges unless it is told not to.
    if let Action::Plan { replace, .. } = &mut call.meaning.action {
        *replace = Fields::parse(arguments).is_ok_and(|own| own.value("merge") == Some(false));
    }
    call
}

#[derive(Debug, Default, Hash)]
pub(super) struct Output {
    pub text: String,
    pub failed: bool,
    /// The skill whose instructions it is.
    pub skill: Option<String>,
    /// The background command or sub-agent that it reports as started.
    pub task: Option<String>,
}

impl Output {
    /// The result in a `tool_call_update`; `None` if the update only reports progress.
    pub fn of(update: &Fields<'_>) -> Option<Self> {
        let failed = update.is("status", "failed");
        if !failed && !update.is("status", "completed") {
            return None;
        }
        let raw = update.get("rawOutput");
        let fields = raw.and_then(Raw::fields).unwrap_or_default();
        let kind = fields.text("type").unwrap_or_default();
        let text = model_text(&kind, &fields).or_else(|| displayed(update));
        let text = text.or_else(|| raw.map(strings)).unwrap_or_default();
        let task = match &*kind {
            "BackgroundTaskStarted" => fields.text("task_id").map(String::from),
            _ => None,
        };
        let skill = fields.text("skill_name").filter(|_| &*kind == "Skill").map(String::from);
        Some(Self { text, failed: failed || reports_failure(&kind, &fields), skill, task })
    }

    /// A result that only a snapshot has, where nothing but its text tells a failure.
    pub fn stored(text: &str) -> Self {
        let exit = text.lines().next().and_then(|line| line.strip_prefix("exit: "));
        let failed = exit.is_some_and(|code| !code.starts_with('0')) || text.starts_with("Error");
        Self { text: text.to_owned(), failed, ..Self::default() }
    }

    /// The id of the sub-agent that a `spawn_subagent` call left running.
    pub fn running_subagent(&self) -> Option<&str> {
        let finished = self.failed || self.text.contains("<subagent_result>");
        self.text.split_once("subagent_id: ").filter(|_| !finished)?.1.split_whitespace().next()
    }

    pub fn push(
        &self,
        entries: &mut Entries,
        call: Option<EntryId>,
        stamp: Stamp,
    ) -> Range<EntryId> {
        let skill = match &self.skill {
            Some(name) => Skill::Named { name, path: None, loader: Loader::Harness },
            None => Skill::AskedFor { path: None },
        };
        let output = timeline::Output::new(call, &self.text, self.failed);
        timeline::Output { skill, ..output }.push(entries, stamp)
    }
}

fn model_text(kind: &str, output: &Fields<'_>) -> Option<String> {
    let own = |name| output.text(name).map(String::from);
    let within = |outer, name| output.object(outer)?.text(name).map(String::from);
    match kind {
        "Bash" => own("output_for_prompt"),
        "ReadFile" => within("FileContent", "content"),
        "GrepSearch" => {
            let bytes: Vec<u8> = output.value("stdout")?;
            (!bytes.is_empty()).then(|| String::from_utf8_lossy(&bytes).into_owned())
        }
        "ListDir" => within("Content", "content"),
        "SearchReplace" => within("EditsApplied", "tool_output_for_prompt"),
        "Todo" => within("TodosUpdated", "summary_for_prompt"),
        "SubagentCompleted" => {
            let (reply, id) = (own("output")?, own("subagent_id").unwrap_or_default());
            Some(format!("{reply}\n\n<subagent_result>\nsubagent_id: {id}\n</subagent_result>"))
        }
        "BackgroundTaskStarted" => {
            let mut lines = String::new();
            for name in ["task_id", "output_file", "summary", "retrieval_hint"] {
                own(name).inspect(|text| push_line(&mut lines, Some(name), text));
            }
            Some(lines)
        }
        "MCP" => within("output", "OkayOutput").or_else(|| within("output", "Error")),
        "Skill" => own("skill_message").or_else(|| own("tool_result")),
        _ => None,
    }
}

fn reports_failure(kind: &str, output: &Fields<'_>) -> bool {
    let has_failure = |fields: &Fields<'_>| {
        fields.0.iter().any(|(name, _)| FAILURES.iter().any(|word| name.contains(word)))
    };
    match kind {
        "Bash" => {
            output.value("exit_code").is_some_and(|code: i64| code != 0)
                || output.value("timed_out") == Some(true)
        }
        "MCP" => output.object("output").is_some_and(|own| has_failure(&own)),
        "Skill" => output.value("success") == Some(false),
        _ => has_failure(output),
    }
}

/// The text that the user was shown.
fn displayed(update: &Fields<'_>) -> Option<String> {
    let blocks: Vec<Fields<'_>> = update.value("content")?;
    let texts = blocks.iter().filter_map(|block| block.object("content")?.text("text"));
    let text = texts.map(String::from).collect::<Vec<_>>().join("\n");
    (!text.is_empty()).then_some(text)
}

/// The strings in a result of an unknown kind, less its tag and any image.
fn strings(output: Raw<'_>) -> String {
    let mut lines = String::new();
    output.scalars(|name, text| {
        let is_number = json::parse::<f64>(text).is_ok();
        if !is_number && !matches!(name, Some("type" | "data")) && !text.starts_with("data:") {
            push_line(&mut lines, None, text);
        }
    });
    lines
}
