//! Gemini CLI. No event announces a compression: `PreCompress` fires ahead of every request. So each
//! prompt and tool result watches the log, and the first to follow a compression carries the brief.

use compaudit_parsers::Environment;

use super::{Adapter, Payload, Setup, Step, additional_context};
use crate::hook::install::{Event, Hooks, Layout};

const HOOKS: Hooks = Hooks {
    events: &[
        Event::every("BeforeAgent"),
        Event::matching("BeforeTool", SUB_AGENT),
        Event::every("AfterTool"),
    ],
    layout: Layout::GroupsInMilliseconds,
    names_shell: false,
};

/// The tool that runs a sub-agent, whose own tool results are announced as its parent's.
const SUB_AGENT: &str = "invoke_agent";

/// What the model is made to answer to a summary.
const SIGN: &str = "Got it. Thanks for the additional context!";

pub(super) struct Gemini;

impl Adapter for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn recognises(&self, payload: &Payload) -> bool {
        matches!(&*payload.event, "BeforeAgent" | "BeforeTool" | "AfterTool" | "PreCompress")
    }

    fn steps(&self, payload: &Payload) -> &'static [Step] {
        match (&*payload.event, payload.tool_name.as_deref()) {
            ("BeforeTool", Some(SUB_AGENT)) => &[Step::Hold],
            ("BeforeAgent", _) | ("AfterTool", Some(SUB_AGENT)) => {
                &[Step::Release, Step::Watch(SIGN), Step::BriefIfDue]
            }
            ("AfterTool", _) => &[Step::Watch(SIGN), Step::BriefIfDue],
            _ => &[],
        }
    }

    fn reply(&self, payload: &Payload, text: String) -> String {
        additional_context(payload, &text)
    }

    fn setup(&self, environment: &Environment) -> Setup {
        let root = environment.path_or("GEMINI_CLI_HOME", "").join(".gemini");
        Setup::hooks(root.join("settings.json"), self.name(), &HOOKS)
    }
}
