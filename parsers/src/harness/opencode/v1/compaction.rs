//! Decides whether a summariser's message dropped the history, and what it left.

use rustc_hash::FxHashSet;

use super::message::{Failure, Message, PartKind, Speaker};
use super::parts::PartWriter;
use super::{FailedSummary, Walk};
use crate::harness::opencode::record::{Millis, key};
use crate::timeline::Timeline;
use crate::{Fidelity, Kind, Previous, Role, Severity, Stamp, Trigger};

/// A user message with a `compaction` part.
#[derive(Clone)]
pub(super) struct Request {
    id: Box<str>,
    stamp: Stamp,
    created: Option<Millis>,
    trigger: Trigger,
    overflow: bool,
    /// The id of the first message to keep.
    tail: Option<Box<str>>,
    /// Where in the history the request stands.
    index: usize,
    fidelity: Fidelity,
}

impl Request {
    pub fn made_by(message: &Message<'_>, index: usize) -> Option<Self> {
        let part = message.parts.iter().find(|part| part.data.kind == PartKind::Compaction);
        let part = part.filter(|_| message.speaker == Speaker::User)?;
        Some(Self {
            stamp: part.stamp,
            trigger: match part.data.auto {
                Some(true) => Trigger::Auto,
                Some(false) => Trigger::Manual,
                None => Trigger::Unknown,
            },
            overflow: part.data.overflow == Some(true),
            tail: part.data.tail_start_id.as_deref().map(Box::from),
            ..Self::implied_by(message, index, Fidelity::Exact)
        })
    }

    /// Stands in for a request that is not on disk.
    fn implied_by(message: &Message<'_>, index: usize, fidelity: Fidelity) -> Self {
        Self {
            id: Box::from(&*message.id),
            stamp: message.stamp,
            created: message.created,
            trigger: Trigger::Unknown,
            overflow: false,
            tail: None,
            index,
            fidelity,
        }
    }
}

impl Walk {
    /// Records the boundary that this message completes. False if it completes none.
    pub(super) fn compact(&mut self, timeline: &mut Timeline, answer: &Message<'_>) -> bool {
        let Some(request) = self.request_of(timeline, answer) else { return false };
        let tail = request.tail.as_ref().and_then(|id| self.history.messages.get(id));
        let tail = tail.map(|place| place.entries.start).filter(|&start| start <= request.index);
        let kind = match answer.failure {
            None if answer.parts.is_empty() => Kind::Opaque,
            None => Kind::Summary,
            Some(_) if tail.is_some_and(|tail| tail > self.start) => Kind::Reset,
            Some(_) if answer.finished && self.failed_summary == FailedSummary::Cuts => {
                if answer.sent_parts().is_empty() { Kind::Reset } else { Kind::Summary }
            }
            Some(Failure::Aborted) => return false,
            Some(Failure::Other) => {
                timeline.session.failed_attempts.push(answer.stamp);
                return false;
            }
        };

        let texts = answer.parts.iter().filter(|part| part.data.kind == PartKind::Text);
        let key = match kind {
            Kind::Summary => {
                key(request.created, texts.filter_map(|part| part.data.text.as_deref()))
            }
            _ => key(request.created, [&*answer.created.map_or(0, |time| time.0).to_string()]),
        };
        let mut boundary = timeline.boundary(key, kind, request.stamp);
        (boundary.trigger, boundary.hit_length_limit) = (request.trigger, answer.hit_length_limit);
        boundary.model = boundary.model.or(answer.model.as_deref().map(str::to_owned));
        boundary.summariser = answer.tokens;
        boundary.pause = answer.time_taken;
        boundary.fidelity.lower(request.fidelity);
        // The summariser saw neither the request's own prompt nor one that was queued behind it.
        let later: FxHashSet<_> = self.history.entries[request.index..].iter().collect();
        boundary.before =
            Some(timeline.context().iter().filter(|id| !later.contains(id)).collect());
        if kind == Kind::Opaque {
            timeline.report(
                Severity::Incomplete,
                answer.stamp,
                "the parts of a summary are missing",
            );
        }

        self.start = match tail {
            Some(tail) => tail,
            None if request.tail.is_none() => request.index,
            None => {
                boundary.fidelity.lower(Fidelity::Partial("the kept tail's start is missing"));
                // If the history's own start is missing too, all that is left of it was kept.
                if boundary.previous == Previous::Unknown { 0 } else { request.index }
            }
        };
        self.write_answer(timeline, answer, kind);
        let history = &self.history.entries;
        let kept = history[request.index..].iter().chain(&history[self.start..request.index]);
        timeline.cut(boundary, kept.copied().collect());
        self.history.set_end(&request.id, timeline.mark());
        self.expects_replay = request.overflow;
        true
    }

    /// The request that a summariser's message answers, once that message has ended.
    fn request_of(&self, timeline: &mut Timeline, answer: &Message<'_>) -> Option<Request> {
        if !answer.is_summary {
            return None;
        }
        let ended = answer.finished || answer.failure.is_some();
        let parent = answer.parent.as_deref().unwrap_or_default();
        if let Some(request) = self.requests.get(parent) {
            return ended.then(|| request.clone());
        }
        if answer.failure.is_some() {
            return None;
        }
        let implied = |fidelity| Request::implied_by(answer, self.history.entries.len(), fidelity);
        if self.predates_requests && self.requests.is_empty() {
            let reason = "so old a release marks a compaction only by its summary";
            return (!answer.parts.is_empty()).then(|| implied(Fidelity::Approximate(reason)));
        }
        // After a failed compaction the summariser answers the next prompt, and cuts nothing.
        if !ended || self.history.messages.get(parent).is_some_and(|prompt| prompt.has_parts) {
            return None;
        }
        if let Some(request) = self.requests.get(self.last.as_str()) {
            let fidelity = Fidelity::Partial("a summary's link to its request is broken");
            return Some(Request { fidelity, ..request.clone() });
        }
        let cause = "the request for a summary is missing, and with it the extent of the kept tail";
        if !self.history.messages.is_empty() {
            timeline.report(Severity::Incomplete, answer.stamp, cause);
        }
        Some(implied(Fidelity::Partial(cause)))
    }

    fn write_answer(&mut self, timeline: &mut Timeline, answer: &Message<'_>, kind: Kind) {
        let role = if kind == Kind::Summary { Role::Summary } else { Role::Assistant };
        let (first, mut writer) = (self.history.entries.len(), PartWriter::new(answer, role));
        for part in answer.sent_parts() {
            writer.write(timeline, part, &mut self.history.entries, &mut self.prunings);
        }
        let entries = &mut timeline.session.entries;
        let written = &self.history.entries[first..];
        if kind == Kind::Summary && !written.iter().any(|&id| entries[id].role == Role::Summary) {
            self.history.entries.push(entries.push(Role::Summary, "", answer.stamp));
        }
    }
}
