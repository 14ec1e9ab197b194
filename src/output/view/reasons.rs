//! Why a boundary is worth opening: each lead's symptom and cause in one sentence.

use serde::Serialize;

use super::View;
use crate::excerpt::abridged;
use crate::identifier::path::{base_name, from_cwd};
use crate::output::words;
use crate::report::{Boundary, Finding, Lead, LeadKind, Left, Level, Location, Session};

/// How much of a command or a quotation a reason gives.
const TEXT_CHARACTERS: usize = 70;

/// One sentence, which starts in lower case and has no full stop.
#[derive(Serialize)]
pub(crate) struct Reason<'a> {
    pub parts: Vec<Part<'a>>,
    /// The finding's, if it is no lead.
    pub level: Option<Level>,
    #[serde(skip)]
    pub lead: Option<&'a Lead>,
}

/// A piece of a sentence. None is inert yet.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Part<'a> {
    Words(String),
    /// A path, an id, a command or other text from the transcript.
    Quoted(String),
    Place(&'a Location),
}

/// A boundary's first lead of each kind, or all if the view says so, and then its worst finding
/// unless that is only a note.
pub(crate) fn of<'a>(session: &Session, boundary: &'a Boundary, view: View) -> Vec<Reason<'a>> {
    let start = || Sentence { cwd: session.cwd.as_deref(), parts: Vec::new() };
    let mut reasons = Vec::new();
    for same in boundary.leads.chunk_by(|a, b| a.kind == b.kind && !view.all) {
        let lead = &same[0];
        let sentence = cause(symptom(start(), lead, boundary, same.len() - 1), lead);
        reasons.push(Reason { parts: sentence.parts, level: None, lead: Some(lead) });
    }
    if let Some(worst) = boundary.finding_to_tell() {
        let alike = boundary.findings.iter().filter(|finding| finding.level == worst.level);
        let sentence = finding(start(), worst, alike.count() - 1);
        reasons.push(Reason { parts: sentence.parts, level: Some(worst.level), lead: None });
    }
    reasons
}

/// `more` counts the other leads of its kind.
fn symptom<'s, 'a>(
    start: Sentence<'s, 'a>,
    lead: &'a Lead,
    boundary: &Boundary,
    more: usize,
) -> Sentence<'s, 'a> {
    let tool = lead.tool.as_deref().unwrap_or("a call");
    let Some(text) = lead.text.as_deref() else {
        return start.words(lead.kind.title()).place(&lead.location, more);
    };
    let sentence = match (lead.kind, boundary.cost) {
        (LeadKind::UsedDamagedId, _) => {
            start.words("the agent passed ").quoted(text).words(" to a tool")
        }
        (LeadKind::RepeatedAction, _) => start.words("the agent repeated ").quoted(text),
        (LeadKind::RefusedCall, _) => {
            start.words("the user's first act was to stop ").quoted_call(tool, text)
        }
        (LeadKind::RefetchedResult, _) => {
            start.words("the agent fetched again the result of task ").quoted(text)
        }
        (LeadKind::GuessedPath, _) => start.words("the agent tried ").quoted(text),
        (LeadKind::FailedOnEvictedFile, _) => start.quoted_call(tool, text).words(" failed"),
        (LeadKind::BlindSkill, _) => start
            .words("the agent did not reload the dropped skill ")
            .quoted(text)
            .words(" to use it"),
        (LeadKind::CostlyReread, Some(cost)) => {
            let again = words::tokens(Some(cost.reread_tokens));
            let usual = words::tokens(Some(cost.usual_reread_tokens));
            let figures =
                format!("the agent read {again} tokens again where {usual} is usual, most from ");
            start.words(&figures).quoted(text)
        }
        (LeadKind::CostlyReread, None) => start.words(lead.kind.title()),
    };
    sentence.place(&lead.location, more)
}

fn cause<'s, 'a>(symptom: Sentence<'s, 'a>, lead: &'a Lead) -> Sentence<'s, 'a> {
    let Some(cause) = &lead.cause else { return symptom };
    let place = &cause.location;
    let Some(text) = cause.text.as_deref() else {
        return symptom.words("; the cause is earlier").place(place, 0);
    };
    match lead.kind {
        LeadKind::UsedDamagedId => symptom
            .words("; it was ")
            .quoted(text)
            .place(place, 0)
            .words(", and the summary had damaged it"),
        LeadKind::RepeatedAction => symptom
            .words("; it had done that before")
            .place(place, 0)
            .words(", and the new context did not name it"),
        LeadKind::RefusedCall => {
            symptom.words("; the summary's next step was ").quoted(text).place(place, 0)
        }
        LeadKind::RefetchedResult => symptom
            .words("; it had read that before")
            .place(place, 0)
            .words(", and the text had gone"),
        LeadKind::GuessedPath => {
            let left = match cause.left {
                Left::Name => ", and the summary kept only the name",
                Left::Nothing => ", and the summary dropped it",
                Left::Unknown => ", and the summary cannot be read",
            };
            // Only a file of the same name is surely the one that was meant.
            let known = if lead.text.as_deref().map(base_name) == Some(base_name(text)) {
                symptom.words("; it was ").quoted(text)
            } else {
                symptom.words("; it then opened ").quoted(text).words(", which it had seen")
            };
            known.place(place, 0).words(left)
        }
        LeadKind::FailedOnEvictedFile => symptom
            .words("; the agent had worked on that file")
            .place(place, 0)
            .words(", and its contents had gone"),
        LeadKind::BlindSkill | LeadKind::CostlyReread => symptom,
    }
}

fn finding<'s, 'a>(start: Sentence<'s, 'a>, finding: &'a Finding, more: usize) -> Sentence<'s, 'a> {
    let sentence = start.words(&finding.message).place(&finding.location, more);
    match &finding.text {
        Some(text) => sentence.words(": ").quoted(text),
        None => sentence,
    }
}

struct Sentence<'s, 'a> {
    /// Paths are given as someone in this folder would write them.
    cwd: Option<&'s str>,
    parts: Vec<Part<'a>>,
}

impl<'a> Sentence<'_, 'a> {
    fn words(mut self, words: &str) -> Self {
        self.parts.push(Part::Words(words.to_owned()));
        self
    }

    fn quoted(mut self, text: &str) -> Self {
        self.parts.push(Part::Quoted(self.short(text)));
        self
    }

    fn quoted_call(mut self, tool: &str, text: &str) -> Self {
        self.parts.push(Part::Quoted(format!("{tool} {}", self.short(text))));
        self
    }

    /// In brackets, with how many more there are like it.
    fn place(self, location: &'a Location, more: usize) -> Self {
        let mut sentence = self.words(" (");
        sentence.parts.push(Part::Place(location));
        if more == 0 {
            sentence.words(")")
        } else {
            sentence.words(&format!(", and {} more)", words::grouped(more as u64)))
        }
    }

    fn short(&self, text: &str) -> String {
        // A summary's own code spans would end the quotation early.
        let text = from_cwd(text, self.cwd).replace('`', "");
        let words: Vec<_> = text.split_whitespace().collect();
        abridged(&words.join(" "), TEXT_CHARACTERS, 0)
    }
}
