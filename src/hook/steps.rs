//! What a hook can do around a compaction, in no harness's terms.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use compaudit_parsers::{Boundary, Environment, Kind, Loader, Origin, Role, Session};
use jiff::{SignedDuration, Timestamp};

use super::adapters::Adapter;
use super::state::{Due, Locked, State};
use super::transcript::Transcript;
use super::{Hook, Payload};
use crate::private;
use crate::recovery::{self, Brief, DEFAULT_BUDGET, Recovery, text};
use crate::skill_name::skill_key;

/// The most that any harness lets a hook add without cutting it or moving it to a file.
const LONGEST_REPLY: usize = 10_000;

/// How many calls may look for a boundary before its compaction is taken to have failed.
const ATTEMPTS: u32 = 3;

/// How long before its announcement a boundary may be dated. Some are dated when they begin.
const LONGEST_COMPACTION: SignedDuration = SignedDuration::from_mins(15);

const POLL: Duration = Duration::from_millis(100);

const ADVICE: &str = "\
In the summary, copy each id, hash, path and URL whole, or leave it out. Never shorten one, with or \
without an ellipsis. Name each skill that was loaded, and say that its instructions are unloaded and \
must be read again before it is used.
";

/// Something that a hook does at an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// Writes the ledger, before a compaction.
    WriteLedger,
    /// Tells the summariser how not to damage identifiers.
    AdviseSummariser,
    /// Notes that a brief is owed.
    ExpectBoundary,
    /// Notes that a brief is owed if the log has gained a boundary. It is parsed only if what was
    /// appended since the last look holds this sign.
    Watch(&'static str),
    /// Keeps any brief back while a sub-agent works, whose events cannot be told from its parent's.
    Hold,
    /// Ends a [`Hold`](Self::Hold).
    Release,
    /// Says what is certain before the boundary is on disk.
    Warn,
    /// Gives the brief for the compaction that this very event announces.
    Brief,
    /// Gives the brief if an earlier event left one owing.
    BriefIfDue,
    /// Gives the last brief once more, to a harness that did not store it.
    BriefAgain,
}

/// One call of a hook.
pub(super) struct Call<'a> {
    pub hook: &'a Hook,
    pub adapter: &'static dyn Adapter,
    pub payload: &'a Payload,
    pub environment: &'a Environment,
}

impl Call<'_> {
    /// Returns what the last step has to say.
    pub fn take(&self, steps: &[Step], state: &State) -> Result<Option<String>> {
        // Of the hooks of parallel tool calls one delivers, and the others do not wait for it.
        let locked = match steps {
            [Step::BriefIfDue] | [Step::Watch(_), Step::BriefIfDue] => state.try_lock()?,
            _ => Some(state.lock()?),
        };
        let Some(state) = locked else { return Ok(None) };
        steps.iter().try_fold(None, |_, &step| match step {
            Step::WriteLedger => self.write_ledger(&state).map(|()| None),
            Step::AdviseSummariser => Ok(Some(ADVICE.to_owned())),
            Step::ExpectBoundary => {
                state.sweep();
                state.set_due(&Due::since(Timestamp::now())).map(|()| None)
            }
            Step::Watch(sign) => self.watch(&state, sign).map(|()| None),
            Step::Hold | Step::Release => state.set_held(step == Step::Hold).map(|()| None),
            Step::BriefIfDue if state.is_held() => Ok(None),
            Step::Warn => self.warn(&state),
            Step::Brief | Step::BriefIfDue => self.brief(&state, step),
            Step::BriefAgain => self.brief_again(&state),
        })
    }

    fn transcript(&self) -> Result<Transcript> {
        self.adapter.transcript(self.payload, self.environment)
    }

    fn session(&self) -> Result<Session> {
        self.transcript()?.read(self.adapter.name(), self.environment)
    }

    fn recovery(&self) -> Result<Recovery> {
        Ok(Recovery::new((self.hook.settings)()?))
    }

    fn budget(&self) -> Option<usize> {
        self.hook.budget.map(|budget| budget.min(LONGEST_REPLY))
    }

    fn write_ledger(&self, state: &Locked<'_>) -> Result<()> {
        let session = self.session()?;
        // The newest boundary is not the one to come. If its own brief is still owed, that stands,
        // since this compaction may fail.
        if let (Some((_, past)), None) = (last_compaction(&session), state.due()?) {
            state.settle(past)?;
        }
        Ok(private::write(&state.ledger(), &self.recovery()?.ledger(&session)?.to_string())?)
    }

    fn watch(&self, state: &Locked<'_>, sign: &str) -> Result<()> {
        let watched = state.watched();
        let Some(look) = self.transcript()?.look(watched.unwrap_or(0), sign)? else {
            return Ok(());
        };
        // Noted first, so that an error or a timeout is not repeated at every later tool call.
        state.set_watched(look.end)?;
        if watched.is_none() {
            state.sweep();
        }
        if !look.has_sign {
            return Ok(());
        }
        let session = self.session()?;
        match last_compaction(&session).filter(|(_, boundary)| !state.is_settled(boundary)) {
            Some((_, past)) if watched.is_none() && is_answered(&session, past) => {
                state.settle(past)
            }
            Some((_, new)) => {
                state.set_due(&Due::since(new.stamp.time().unwrap_or_else(Timestamp::now)))
            }
            None => Ok(()),
        }
    }

    /// A harness may put back the skills that it loaded itself, but not those read as files.
    fn warn(&self, state: &Locked<'_>) -> Result<Option<String>> {
        let session = self.session()?;
        if let Some((_, past)) = last_compaction(&session)
            && is_answered(&session, past)
        {
            state.settle(past)?;
        }
        let mut skills = self.recovery()?.ledger(&session)?.skills;
        skills.retain(|skill| skill.loader == Loader::File);
        while text::length(&text::warning(&skills)) > self.budget().unwrap_or(DEFAULT_BUDGET) {
            if skills.pop().is_none() {
                return Ok(None);
            }
        }
        if let Some(due) = state.due()? {
            let warned = skills.iter().map(|skill| skill_key(&skill.name)).collect();
            // The harness starts to write only when this call is over.
            state.set_due(&Due { since: Timestamp::now(), warned, ..due })?;
        }
        Ok(Some(text::warning(&skills)))
    }

    fn brief(&self, state: &Locked<'_>, step: Step) -> Result<Option<String>> {
        let Some(mut due) = state.due()? else { return Ok(None) };
        // Counted first, so that an error or a timeout is not repeated at every later tool call.
        due.attempts += 1;
        // No later event makes up for a `Brief`, and the next one must not find this boundary owed.
        let may_retry = step == Step::BriefIfDue && due.attempts < ATTEMPTS;
        if may_retry { state.set_due(&due) } else { state.clear_due() }?;
        let recovery = self.recovery()?;
        let Some((session, position)) = self.await_boundary(state, &due, step)? else {
            bail!("no new boundary is in the transcript");
        };
        let mut brief = recovery.brief(&session, position)?;
        brief.skills.items.retain(|skill| !due.warned.contains(&skill_key(&skill.name)));
        let text = self.text(brief, state)?;
        state.settle(&session.boundaries[position])?;
        state.clear_due()?;
        Ok(text)
    }

    fn brief_again(&self, state: &Locked<'_>) -> Result<Option<String>> {
        let session = self.session()?;
        let Some((position, _)) =
            last_compaction(&session).filter(|(_, own)| state.is_settled(own))
        else {
            return Ok(None);
        };
        self.text(self.recovery()?.brief(&session, position)?, state)
    }

    /// The brief with its ledger, cut to size; `None` if it has nothing to say.
    fn text(&self, mut brief: Brief, state: &Locked<'_>) -> Result<Option<String>> {
        let ledger = Some(state.ledger()).filter(|path| path.exists());
        brief.ledger = ledger.map(|path| path.to_string_lossy().into_owned());
        let mut brief = brief.for_budget(self.budget())?;
        if self.adapter.counts_bytes() {
            brief = brief.within_bytes(LONGEST_REPLY)?;
        }
        Ok((!brief.is_empty()).then(|| brief.to_string()))
    }

    /// The session and its unbriefed compaction, once the harness has written it.
    fn await_boundary(
        &self,
        state: &Locked<'_>,
        due: &Due,
        step: Step,
    ) -> Result<Option<(Session, usize)>> {
        let deadline = Instant::now() + due.rest_of(self.adapter.write_lag(), Timestamp::now());
        loop {
            let is_last_look = Instant::now() >= deadline;
            let session = self.session()?;
            let found = last_compaction(&session).filter(|(_, boundary)| {
                let is_old = boundary
                    .stamp
                    .time()
                    .is_some_and(|t| due.since.duration_since(t) > LONGEST_COMPACTION);
                let is_past = is_old && is_answered(&session, boundary);
                // A summary that is missing may only be late.
                let is_sure = !is_past && boundary.kind == Kind::Summary;
                !state.is_settled(boundary)
                    && (is_sure || is_last_look && (!is_past || step == Step::Brief))
            });
            match found {
                Some((position, _)) => return Ok(Some((session, position))),
                None if is_last_look => return Ok(None),
                None => std::thread::sleep(POLL),
            }
        }
    }
}

fn last_compaction(session: &Session) -> Option<(usize, &Boundary)> {
    let position = recovery::latest(session)?;
    Some((position, &session.boundaries[position])).filter(|(_, own)| own.kind != Kind::Prune)
}

/// Whether the model has written anything since the boundary.
fn is_answered(session: &Session, boundary: &Boundary) -> bool {
    let mut followed = boundary.followed.iter().take(1).flat_map(|window| window.iter());
    followed.any(|id| {
        let entry = &session.entries[id];
        entry.origin == Origin::Original
            && matches!(entry.role, Role::Assistant | Role::ToolCall(_))
    })
}
