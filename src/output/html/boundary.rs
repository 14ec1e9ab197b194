//! One boundary's section.

use serde::Serialize;

use super::summary::{Piece, Summary};
use super::survival::Table;
use crate::output::view::reasons::{self, Reason};
use crate::output::view::story::Telling;
use crate::output::view::{List, View, cost, sentences};
use crate::output::words;
use crate::report::{
    Boundary, Carrier, Fidelity, File, FileCounts, Finding, IdentifierFate, Kind, Level, Location,
    Quote, Ratio, Session, Skill, Trigger,
};

const IDENTIFIERS: usize = 1000;
/// The limit of each other list.
const ITEMS: usize = 20;

/// What both a boundary's row in the overview and its section say.
#[derive(Serialize)]
pub(super) struct Heading {
    number: usize,
    time: Option<String>,
    kind: Kind,
    sliding: bool,
    trigger: Trigger,
    fidelity: Fidelity,
    generation: Option<u32>,
    tokens_before: Option<u64>,
    tokens_after: Option<u64>,
    levels: Vec<(Level, String)>,
}

impl Heading {
    pub fn new(boundary: &Boundary) -> Self {
        Self {
            number: boundary.number,
            time: boundary.time.map(|time| words::time(Some(time), "%F %R")),
            kind: boundary.kind,
            sliding: boundary.sliding,
            trigger: boundary.trigger,
            fidelity: boundary.fidelity,
            generation: boundary.generation,
            tokens_before: boundary.tokens_before,
            tokens_after: boundary.tokens_after,
            levels: words::levels(boundary.finding_counts()),
        }
    }
}

#[derive(Serialize)]
pub(super) struct BoundarySection<'a> {
    #[serde(flatten)]
    heading: Heading,
    location: &'a Location,
    model: Option<&'a str>,
    fidelity_reason: Option<&'a str>,
    /// Of all identifiers, and of the cited ones.
    survival: Option<[Table<'a>; 2]>,
    by_age: Option<[Ratio; 4]>,
    carried_by: Vec<(&'a Carrier, &'a usize)>,
    never_reached_summariser: Option<usize>,
    summariser_limit: Option<usize>,
    pointer: Option<&'a str>,
    findings: List<&'a Finding>,
    /// Each with what became of its contents.
    files: List<(&'a File, &'static str)>,
    why_contents_are_unknown: &'static str,
    file_counts: Option<FileCounts>,
    cost: Option<String>,
    messages: Option<String>,
    findable: Option<Ratio>,
    restored: Option<String>,
    /// Each with its place in the summary.
    leads: Vec<(Reason<'a>, Option<usize>)>,
    story: Option<Telling<'a>>,
    returned: &'a [Quote],
    open_work: List<(String, &'a str)>,
    skills: List<&'a Skill>,
    summary: Option<Vec<Piece<'a>>>,
    identifiers: Option<List<&'a IdentifierFate>>,
}

impl<'a> BoundarySection<'a> {
    pub fn new(session: &Session, boundary: &'a Boundary, view: View) -> Self {
        let survival = boundary.survival.as_ref().zip(boundary.survival_cited.as_ref());
        let identifiers = boundary.identifiers_damaged_first();
        let mut summary = boundary.summary.as_deref().map(Summary::new);
        let with_place = |reason: Reason<'a>| {
            let lead = reason.lead?;
            Some((reason, summary.as_mut().and_then(|summary| summary.place_of(lead))))
        };
        let reasons = reasons::of(session, boundary, view);
        let leads = reasons.into_iter().filter_map(with_place).collect();
        let files = boundary.files_reread_first().into_iter();
        let limit = view.limit(ITEMS);
        Self {
            heading: Heading::new(boundary),
            location: &boundary.location,
            model: boundary.model.as_deref(),
            fidelity_reason: boundary.fidelity_reason,
            survival: survival.map(|(all, cited)| [all, cited].map(Table::new)),
            by_age: boundary.survival_by_age.filter(|_| boundary.is_checked()),
            carried_by: boundary.carried_by.iter().collect(),
            never_reached_summariser: boundary.never_reached_summariser,
            summariser_limit: boundary.summariser_limit,
            pointer: boundary.pointer.as_deref(),
            findings: List::cut(boundary.findings_by_level(), limit),
            files: List::cut(files.map(|file| (file, sentences::contents(file.contents))), limit),
            why_contents_are_unknown: sentences::why_contents_are_unknown(boundary),
            file_counts: boundary.file_counts,
            cost: boundary.cost.and_then(|own| cost::sentences(own, 1)),
            messages: boundary.messages.and_then(sentences::messages),
            findable: boundary.findable,
            restored: boundary.survival.as_ref().and_then(|own| sentences::restored(own.all())),
            leads,
            story: Telling::new(boundary, view),
            returned: &boundary.aftermath.returned,
            open_work: List::cut(
                boundary.open_work.as_deref().unwrap_or_default().iter().map(sentences::work),
                limit,
            ),
            skills: List::cut(boundary.skills_by_outcome(), limit),
            summary: summary.as_ref().map(Summary::pieces),
            identifiers: identifiers.map(|all| List::cut(all, view.limit(IDENTIFIERS))),
        }
    }
}
