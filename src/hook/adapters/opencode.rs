//! opencode, through our plugin, which calls before each compaction and before each request, and
//! takes plain text. The payload has no path: the session is found in the store by its id.

use compaudit_parsers::Environment;

use super::{Adapter, Payload, Setup, Step};

const PLUGIN: &str = include_str!("../../../integrations/opencode/compaudit.js");

pub(super) struct Opencode;

impl Adapter for Opencode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn steps(&self, payload: &Payload) -> &'static [Step] {
        match &*payload.event {
            "compaction" => &[Step::WriteLedger, Step::ExpectBoundary, Step::AdviseSummariser],
            "request" => &[Step::BriefIfDue],
            _ => &[],
        }
    }

    fn setup(&self, environment: &Environment) -> Setup {
        let usual = || environment.path_or("XDG_CONFIG_HOME", ".config").join("opencode");
        let root = environment.path("OPENCODE_CONFIG_DIR").unwrap_or_else(usual);
        Setup::script(root.join("plugins").join("compaudit.js"), PLUGIN)
    }
}
