//! Recovery from inside a harness, so that it does not depend on the agent remembering to ask.
//!
//! An [`adapter`](adapters) turns a harness's event into [`Step`]s, which are the same for all. Few
//! harnesses let a hook speak at the moment when a boundary is on disk, so the compaction's own
//! events leave a marker in the [`state`], and a later event delivers the brief. Without a marker
//! that later event looks at one file name and no transcript. Where no event announces a compaction,
//! the later event searches what the log has gained instead.

pub(crate) mod adapters;
pub(crate) mod install;
mod payload;
mod state;
mod steps;
mod transcript;

use std::io::Read;
use std::num::NonZeroUsize;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use compaudit_parsers::Environment;

use self::adapters::Adapter;
use self::payload::Payload;
use self::state::State;
use self::steps::{Call, Step};
use crate::Settings;

/// How long the harness has to send its payload.
const PAYLOAD_WAIT: Duration = Duration::from_secs(3);

/// How long the work may take. It ends before the time limit that `install` gives the harness.
const WORK_WAIT: Duration = Duration::from_secs(25);

/// How a hook was asked to run.
pub(crate) struct Hook {
    /// The harness, if the command line names it.
    pub adapter: Option<&'static dyn Adapter>,
    /// With none, the brief is the short one.
    pub budget: Option<usize>,
    pub threads: Option<NonZeroUsize>,
    /// Called only when there is work to do.
    pub settings: Box<dyn Fn() -> Result<Settings> + Send>,
}

impl Hook {
    /// What to print for a payload, if anything. A panic or a delay comes back as an error.
    pub fn answer(self, input: impl Read + Send + 'static) -> Result<Option<String>> {
        let payload = within(PAYLOAD_WAIT, move || Payload::read(input))
            .context("cannot read the hook's payload from stdin")?;
        within(WORK_WAIT, move || self.answer_payload(&payload))
    }

    fn answer_payload(&self, payload: &Payload) -> Result<Option<String>> {
        let adapter = adapters::choose(self.adapter, payload)
            .context("cannot tell which harness sent this payload; name it, as in `hook claude`")?;
        let steps = adapter.steps(payload);
        if steps.is_empty() {
            return Ok(None);
        }
        let environment = Environment::current();
        let state = State::of(&environment, adapter.name(), payload)?;
        if steps == [Step::BriefIfDue] && !state.is_due() {
            return Ok(None);
        }
        crate::threads::start(self.threads)?;
        let call = Call { hook: self, adapter, payload, environment: &environment };
        Ok(call.take(steps, &state)?.map(|text| adapter.reply(payload, text)))
    }
}

/// Work that overruns is left behind, and ends with the process.
fn within<T: Send + 'static>(
    wait: Duration,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().stack_size(8 << 20).spawn(move || drop(sender.send(work())))?;
    receiver.recv_timeout(wait).map_err(|error| match error {
        RecvTimeoutError::Timeout => anyhow!("gave up after {} seconds", wait.as_secs()),
        RecvTimeoutError::Disconnected => anyhow!("an internal error; please report it"),
    })?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[allow(clippy::panic)]
    fn a_panic_becomes_an_error() {
        let error = within::<()>(Duration::MAX, || panic!("a bug")).unwrap_err();
        assert_eq!(error.to_string(), "an internal error; please report it");
    }

    #[test]
    fn work_that_never_ends_becomes_an_error() {
        let (_open, never) = mpsc::channel::<()>();
        let error = within(Duration::ZERO, move || Ok(never.recv()?)).unwrap_err();
        assert_eq!(error.to_string(), "gave up after 0 seconds");
    }
}
