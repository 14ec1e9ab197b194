//! All that a replay needs of a session: its requests and compactions, in the order of the records.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use compaudit_parsers::{Capture, Harness, Kind, Member, Session, Tokens, Trigger};
use jiff::Timestamp;
use rustc_hash::FxBuildHasher;

use crate::weights::summary_tokens;
use crate::{report, scan};

pub(super) struct History {
    pub harness: Harness,
    /// Its id, source and the like.
    pub about: report::Session,
    /// Whether it is the output of a run, which tells less than a store.
    pub is_stream: bool,
    pub events: Vec<Event>,
}

pub(super) struct Event {
    pub step: Step,
    /// Equal in every copy.
    pub key: u64,
    pub time: Option<Timestamp>,
    pub model: Option<Arc<str>>,
    /// The group whose bill it is on. With none it only leads up to the events that count.
    pub group: Option<usize>,
}

pub(super) enum Step {
    Request(Tokens),
    Compaction(Box<Compaction>),
}

/// A compaction that really happened.
pub(super) struct Compaction {
    /// Whether the harness is known to have set it off, so that another threshold would move it.
    pub is_automatic: bool,
    /// Whether a model was asked for a summary.
    pub has_summariser: bool,
    /// The size of the context.
    pub size: Option<u64>,
    /// The summariser's request, if it is recorded.
    pub summariser: Option<Tokens>,
    pub summary_tokens: Option<u64>,
    pub pause_seconds: Option<f64>,
}

impl History {
    pub fn of(holder: &Session, member: &Member<'_>) -> Self {
        let own = member.made();
        let mut events = Vec::new();
        let mut model: Option<Arc<str>> = None;
        let mut passed = own.start;
        for charge in member.charges() {
            let reached = charge.boundaries_before().clamp(passed, own.end);
            events.extend(compactions(holder, passed..reached));
            passed = reached;
            if model.as_deref() != holder.model_of(charge) {
                model = holder.model_of(charge).map(Arc::from);
            }
            events.push(Event {
                step: Step::Request(charge.tokens()),
                key: charge.key,
                time: charge.stamp.time(),
                model: model.clone(),
                group: None,
            });
        }
        events.extend(compactions(holder, passed..own.end));
        let session = member.about;
        let is_stream = session.capture != Capture::Store;
        Self { harness: session.harness, about: scan::about(session), is_stream, events }
    }

    pub fn requests(&self) -> impl Iterator<Item = Tokens> {
        self.events.iter().filter_map(|event| match event.step {
            Step::Request(tokens) => Some(tokens),
            Step::Compaction(_) => None,
        })
    }

    /// The compactions that count.
    pub fn compactions(&self) -> impl Iterator<Item = &Compaction> {
        self.events.iter().filter_map(|event| match &event.step {
            Step::Compaction(compaction) if event.group.is_some() => Some(&**compaction),
            _ => None,
        })
    }

    /// The size of its first request, unless it starts with a compaction.
    pub fn first_request(&self) -> Option<u64> {
        match self.events.first()?.step {
            Step::Request(tokens) => Some(tokens.prompt()),
            Step::Compaction(_) => None,
        }
    }

    /// The size of each request that directly follows a summary.
    pub fn restarts(&self) -> impl Iterator<Item = u64> {
        self.events.windows(2).filter_map(|pair| match (&pair[0].step, &pair[1].step) {
            (Step::Compaction(compaction), Step::Request(tokens)) if compaction.has_summariser => {
                Some(tokens.prompt())
            }
            _ => None,
        })
    }
}

/// A prune or a slide is no event: it shows in the size of the next request.
fn compactions(session: &Session, positions: Range<usize>) -> impl Iterator<Item = Event> {
    let boundaries = session.boundaries[positions].iter();
    boundaries.filter(|boundary| boundary.is_compaction()).map(|boundary| {
        let has_summariser = boundary.kind != Kind::Reset;
        let compaction = Compaction {
            is_automatic: boundary.trigger == Trigger::Auto && has_summariser,
            has_summariser,
            size: boundary.tokens_before,
            summariser: boundary.summariser,
            summary_tokens: summary_tokens(session, boundary),
            pause_seconds: boundary.pause.map(|pause| pause.as_secs_f64()),
        };
        Event {
            step: Step::Compaction(Box::new(compaction)),
            key: FxBuildHasher.hash_one(&boundary.key),
            time: boundary.stamp.time(),
            model: boundary.model.as_deref().map(Arc::from),
            group: None,
        }
    })
}
