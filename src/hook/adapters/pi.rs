//! pi, through our extension, which names the events as pi does and takes plain text.

use compaudit_parsers::Environment;

use super::{Adapter, Payload, Setup, Step};

const EXTENSION: &str = include_str!("../../../integrations/pi/compaudit.js");

pub(super) struct Pi;

impl Adapter for Pi {
    fn name(&self) -> &'static str {
        "pi"
    }

    fn steps(&self, payload: &Payload) -> &'static [Step] {
        match &*payload.event {
            "session_before_compact" => &[Step::WriteLedger],
            "session_compact" => &[Step::ExpectBoundary, Step::Brief],
            _ => &[],
        }
    }

    fn setup(&self, environment: &Environment) -> Setup {
        let root = environment.path_or("PI_CODING_AGENT_DIR", ".pi/agent");
        Setup::script(root.join("extensions").join("compaudit.js"), EXTENSION)
    }
}
