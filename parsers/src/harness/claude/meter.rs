//! Counts each response once, although each of its blocks is a row with the whole `usage`.

use std::cell::LazyCell;
use std::ops::ControlFlow;

use memchr::memmem::Finder;
use rustc_hash::FxHashMap;

use super::line::{Id, Line, Type};
use crate::problem::Problems;
use crate::read::{records, time};
use crate::source::Source;
use crate::{Charge, Session, Stamp, Tokens};

#[derive(Default)]
pub(super) struct Meter {
    /// The place of each response among the session's charges, by its key.
    places: FxHashMap<u64, usize>,
    /// The message id and the place of the response that the last row was a part of.
    open: Option<(Option<Id>, usize)>,
}

impl Meter {
    /// Takes an `assistant` row that comes after that many boundaries.
    pub fn count(&mut self, line: &Line<'_>, stamp: Stamp, boundaries: usize, into: &mut Session) {
        let Some(tokens) = line.message.tokens() else { return };
        let id = line.message.id.as_deref().and_then(Id::of);
        let key = LazyCell::new(|| key(line, id));
        // Without a request id, a proxy may be giving one message id to every response.
        let continued = self.open.filter(|&(open, place)| {
            open == id && into.charges[place].tokens().prompt() == tokens.prompt()
        });
        let known = continued.map(|(_, place)| place).or_else(|| self.places.get(&*key).copied());
        let place = known.unwrap_or(into.charges.len());
        if let Some(charge) = into.charges.get_mut(place) {
            // Early rows are written while the response is still coming.
            let output = tokens.output.max(charge.tokens().output);
            charge.set_tokens(Tokens { output, ..tokens });
        } else {
            let charge = into.charge(stamp, line.message.model.as_deref(), tokens);
            charge.key = *key;
            charge.set_boundaries_before(boundaries);
            self.places.insert(*key, place);
        }
        self.open = Some((id, place));
    }
}

/// The API's two ids name a response. Failing those, its first row's uuid and time do.
fn key(line: &Line<'_>, message: Option<Id>) -> u64 {
    let request = line.request_id.and_then(|id| Id::of(&id.text()?));
    match message.zip(request) {
        Some(ids) => Charge::key_of(ids),
        None => Charge::key_of((message, line.uuid.as_deref(), line.timestamp.as_deref())),
    }
}

/// Gives a session with no boundary its charges, parsing only the rows that have some. `None` if the
/// file needs a full reading, because it is damaged or holds several conversations.
pub(super) fn with_charges(mut session: Session, input: &Source) -> Option<Session> {
    let usage = Finder::new(r#""usage""#);
    let source = session.add_file(input.path());
    let mut meter = Meter::default();
    let mut problems = Problems::default();
    let mut first_thread = None;
    let mut is_mixed = false;
    records::read_until(input, &[], &mut problems, |record| {
        if usage.find(record.text.as_bytes()).is_none() {
            return Ok(ControlFlow::Continue(()));
        }
        let line = Line::parse(record)?;
        if line.r#type == Type::Assistant {
            let is_sidechain = line.is_sidechain == Some(true);
            let agent = line.agent_id.as_deref().and_then(Id::of);
            is_mixed = *first_thread.get_or_insert(agent) != agent
                || is_sidechain != session.parent.is_some()
                || is_sidechain && agent.is_none();
            let time = line.timestamp.as_deref().and_then(time::iso);
            meter.count(&line, Stamp::new(source, record.line, time), 0, &mut session);
        }
        Ok(if is_mixed { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })
    .ok()?;
    (!is_mixed && problems.into_vec().is_empty()).then_some(session)
}
