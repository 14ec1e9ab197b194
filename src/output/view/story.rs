//! A boundary's story as lines, short enough that many can be read at one sitting.

use std::collections::HashSet;

use serde::Serialize;

use super::View;
use super::tables::short_name;
use crate::excerpt::{CUT, abridged};
use crate::output::words::count;
use crate::report::{Act, Boundary, Kind, Location, Moment, Setback, SetbackKind, Story};

/// About how many characters the lines of a story have, if there is that much to tell.
const ROOM: usize = 5400;
/// How many more it may take for what a reader should not miss: see [`Claim::is_strong`].
const RESERVE: usize = 1600;
/// What a line's place and label add to its text.
const MARGIN: usize = 24;
/// How many moments of each [`Extra`] kind are told even where there is no room.
const LEAST_OF_EACH: usize = 2;

/// The user's later messages share so many characters, within these limits for each.
const ALL_MESSAGES: usize = 3000;
const SHORTEST_MESSAGE: usize = 150;
const LONGEST_MESSAGE: usize = 600;
const REQUEST: usize = 300;
const REPLY: usize = 210;
/// For a call that went well and stayed in the checkout.
const PLAIN_CALL: usize = 80;
const TELLING_CALL: usize = 170;
const CHANGES: usize = 200;
const ERROR: usize = 120;

/// Nothing in it is inert yet.
#[derive(Serialize)]
pub(crate) struct Telling<'a> {
    pub before: Vec<Line<'a>>,
    pub summary_end: Option<&'a Moment>,
    /// What stands in place of that.
    pub no_summary: &'static str,
    pub after: Vec<Line<'a>>,
    /// A sentence for the later moments that are left out.
    pub left_out: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct Line<'a> {
    pub location: &'a Location,
    pub voice: Voice,
    /// Who speaks, or what is done.
    pub label: String,
    /// The names of the leads that it is.
    pub leads: Vec<&'static str>,
    /// From the transcript, on one line. A call may have no arguments, or be stopped with no error.
    pub text: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Voice {
    User,
    Agent,
    Call,
    Setback,
}

/// The kinds of later moment of which only some are told. They take turns, in this order.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extra {
    Lead,
    Refusal,
    Outward,
    Failure,
    Reply,
    /// The first call after a message, which shows what the agent made of it.
    Start,
}

impl Extra {
    const ALL: [Self; 6] =
        [Self::Lead, Self::Refusal, Self::Outward, Self::Failure, Self::Reply, Self::Start];

    fn noun(self) -> &'static str {
        match self {
            Self::Lead => "lead",
            Self::Refusal => "refused call",
            Self::Outward => "outward call",
            Self::Failure => "failed call",
            Self::Reply => "reply",
            Self::Start => "call",
        }
    }
}

impl<'a> Telling<'a> {
    /// Nothing if the report has no story, or has been stripped of its text.
    pub fn new(boundary: &'a Boundary, view: View) -> Option<Self> {
        let story = boundary.story.as_ref()?;
        let before: Vec<_> =
            story.before.iter().flat_map(|moment| lines(moment, REQUEST, view)).collect();

        let for_message = room_for_each_message(story);
        let after: Vec<_> =
            story.after.iter().map(|moment| lines(moment, for_message, view)).collect();

        let summary = story.summary_end.as_ref().map_or(0, |end| end.text.chars().count());
        let room = view.limit(ROOM).saturating_sub(summary + size(&before));
        let extras = extras(story);
        let is_told = choose(story, &extras, &after, room);
        let told = after.into_iter().zip(&is_told).filter(|(_, is_told)| **is_told);
        Some(Self {
            before,
            summary_end: story.summary_end.as_ref(),
            no_summary: match boundary.kind {
                Kind::Summary => "The summary is empty.",
                Kind::Opaque => "The summary cannot be read.",
                Kind::Prune => "Old tool output was cleared; there is no summary.",
                Kind::Reset if boundary.sliding => "A sliding window dropped the oldest turns.",
                Kind::Reset => "The history was dropped with no summary.",
            },
            after: told.flat_map(|(lines, _)| lines).collect(),
            left_out: left_out(&extras, &is_told),
        })
    }
}

fn is_message(moment: &Moment) -> bool {
    matches!(moment.act, Act::User { .. })
}

/// The long messages share what the short ones leave.
fn room_for_each_message(story: &Story) -> usize {
    let messages = story.after.iter().filter(|moment| is_message(moment));
    let lengths: Vec<_> = messages.map(|message| message.text.chars().count()).collect();
    let fits = |&most: &usize| {
        lengths.iter().map(|&length| length.min(most)).sum::<usize>() <= ALL_MESSAGES
    };
    (SHORTEST_MESSAGE..=LONGEST_MESSAGE).rev().step_by(10).find(fits).unwrap_or(SHORTEST_MESSAGE)
}

/// For each later moment, its kind if it may be left out.
fn extras(story: &Story) -> Vec<Option<Extra>> {
    let mut calls = 0;
    let mut replies = 0;
    let extra = |moment: &Moment| match &moment.act {
        Act::User { .. } | Act::Summary => None,
        Act::Agent => {
            replies += 1;
            (replies > 1).then_some(Extra::Reply)
        }
        Act::Call { outward, leads, setback, .. } => {
            calls += 1;
            match setback {
                _ if calls <= Story::FIRST_CALLS => None,
                _ if !leads.is_empty() => Some(Extra::Lead),
                Some(Setback { kind: SetbackKind::Refused, .. }) => Some(Extra::Refusal),
                _ if !outward.is_empty() => Some(Extra::Outward),
                Some(Setback { kind: SetbackKind::Failed, .. }) => Some(Extra::Failure),
                _ => Some(Extra::Start),
            }
        }
    };
    story.after.iter().map(extra).collect()
}

/// Whether each later moment is told. `lines` has each one's lines.
fn choose(
    story: &Story,
    extras: &[Option<Extra>],
    lines: &[Vec<Line<'_>>],
    room: usize,
) -> Vec<bool> {
    let mut is_told: Vec<_> = extras.iter().map(Option::is_none).collect();
    let certain = lines.iter().zip(extras).filter(|(_, extra)| extra.is_none());
    let mut spent: usize = certain.map(|(lines, _)| size(lines)).sum();

    let queues = Extra::ALL.into_iter().flat_map(|kind| queue(story, extras, kind).enumerate());
    let mut turns: Vec<_> = queues.collect();
    turns.sort_by_key(|(round, claim)| (*round >= LEAST_OF_EACH, !claim.is_strong, *round));
    for (round, Claim { place, is_strong }) in turns {
        let needed = size(&lines[place]);
        let limit = if is_strong { room.saturating_add(RESERVE) } else { room };
        if round < LEAST_OF_EACH || spent + needed <= limit {
            is_told[place] = true;
            spent += needed;
        }
    }
    is_told
}

/// A later moment that is told if there is room.
struct Claim {
    place: usize,
    /// Whether it is a refusal, or its turn's first lead, outward call or new failure.
    is_strong: bool,
}

/// The moments of one kind, by their claim to be told. The first of each turn comes before the second
/// of any, and an error that was met before comes last, so that one run of failures or of comments
/// does not crowd out the rest.
fn queue(story: &Story, extras: &[Option<Extra>], kind: Extra) -> impl Iterator<Item = Claim> {
    let mut claims = Vec::new();
    let mut errors = HashSet::new();
    let mut in_this_turn = 0;
    for (place, moment) in story.after.iter().enumerate() {
        let is_repeated = match &moment.act {
            Act::Call { setback: Some(Setback { error: Some(error), .. }), .. } => {
                !errors.insert(error)
            }
            _ => false,
        };
        if is_message(moment) {
            in_this_turn = 0;
        } else if extras[place] == Some(kind) {
            claims.push((is_repeated, in_this_turn, place));
            in_this_turn += 1;
        }
    }
    claims.sort_unstable();
    claims.into_iter().map(move |(is_repeated, in_its_turn, place)| {
        let is_strong = match kind {
            Extra::Refusal => true,
            Extra::Lead | Extra::Outward => in_its_turn == 0,
            Extra::Failure => in_its_turn == 0 && !is_repeated,
            Extra::Reply | Extra::Start => false,
        };
        Claim { place, is_strong }
    })
}

fn left_out(extras: &[Option<Extra>], is_told: &[bool]) -> Option<String> {
    let untold = |kind: Extra| {
        let of_kind = extras.iter().zip(is_told).filter(|(extra, _)| **extra == Some(kind));
        let number = of_kind.filter(|(_, is_told)| !**is_told).count();
        (number > 0).then(|| count(number, &format!("more {}", kind.noun())))
    };
    let kinds: Vec<_> = Extra::ALL.into_iter().filter_map(untold).collect();
    (!kinds.is_empty()).then(|| format!("--all tells {}.", kinds.join(", ")))
}

fn size(lines: &[Line<'_>]) -> usize {
    let characters = |line: &Line<'_>| line.text.as_ref().map_or(0, |text| text.chars().count());
    lines.iter().map(|line| MARGIN + characters(line)).sum()
}

/// A moment's line, and for a call others for what it changed and what stopped it.
fn lines(moment: &Moment, for_message: usize, view: View) -> Vec<Line<'_>> {
    let start = |text: &str, characters| abridged(text, view.limit(characters), 0);
    // What a long message asks for, and what a long reply or error comes to, is often at its end.
    let ends = |text: &str, characters: usize| {
        abridged(text, view.limit(characters - characters / 3), characters / 3)
    };
    let line = |voice, label: &str, text: String| Line {
        location: &moment.location,
        voice,
        label: label.to_owned(),
        leads: Vec::new(),
        text: (!text.is_empty()).then_some(text),
    };
    match &moment.act {
        Act::User { question } => {
            let asked =
                question.iter().map(|text| line(Voice::Agent, "agent asks", start(text, REPLY)));
            asked.chain([line(Voice::User, "user", ends(&moment.text, for_message))]).collect()
        }
        Act::Agent | Act::Summary => vec![line(Voice::Agent, "agent", ends(&moment.text, REPLY))],
        Act::Call { tool, outward, leads, setback } => {
            let is_plain = outward.is_empty() && leads.is_empty() && setback.is_none();
            let text = start(&moment.text, if is_plain { PLAIN_CALL } else { TELLING_CALL });
            let changes = hides_a_change(&text, outward)
                .then(|| line(Voice::Call, "it changes", start(&outward.join("; "), CHANGES)));
            let label =
                format!("{} {tool}", if outward.is_empty() { "call" } else { "outward call" });
            let leads = leads.iter().copied().map(short_name).collect();
            let stopped = setback.iter().map(|setback| Line {
                location: &setback.location,
                voice: Voice::Setback,
                label: stopped_by(setback.kind).to_owned(),
                leads: Vec::new(),
                text: setback.error.as_deref().map(|error| ends(error, ERROR)),
            });
            let call = Line { leads, ..line(Voice::Call, &label, text) };
            [call].into_iter().chain(changes).chain(stopped).collect()
        }
    }
}

/// A long command may act outside the checkout only near its end, or many times over. A change's
/// title ends with its target.
fn hides_a_change(shown: &str, changes: &[String]) -> bool {
    let mut targets = changes.iter().filter_map(|title| title.rsplit(' ').next());
    shown.ends_with(CUT) && targets.any(|target| !shown.contains(target))
}

fn stopped_by(kind: SetbackKind) -> &'static str {
    match kind {
        SetbackKind::Failed => "failed",
        SetbackKind::Refused => "stopped by the user",
        SetbackKind::Cancelled => "cancelled by the harness",
    }
}
