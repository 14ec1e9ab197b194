//! The story of a boundary: what was going on, how the summary ends, and what came of it.

use std::borrow::Cow;
use std::iter::successors;

use compaudit_parsers::{Action, EntryId, Origin, Role, Window};
use rustc_hash::{FxHashMap, FxHashSet};

use super::sequel::untagged;
use super::{Auditor, Scope, summary};
use crate::excerpt::{abridged, last_lines};
use crate::identifier::path::from_cwd;
use crate::identifier::plain::Plain;
use crate::report::{Act, Lead, LeadKind, Moment, Setback, SetbackKind, Story};

const LAST_REQUESTS: usize = 3;
const LAST_OUTWARD_CALLS: usize = 3;
/// Through how many earlier compactions the last request is looked for.
const EARLIER_COMPACTIONS: usize = 8;

const SUMMARY_CHARACTERS: usize = 1200;
/// How much is kept of a text's start, and of its end.
const START_CHARACTERS: usize = 900;
const END_CHARACTERS: usize = 300;

/// The leads that each call is, one of each kind, by its entry's index.
type Leads<'a> = FxHashMap<usize, Vec<&'a Lead>>;

impl Auditor<'_> {
    /// The story of the boundary at that position, which has those leads.
    pub fn story(&self, position: usize, leads: &[Lead]) -> Story {
        let scope = &self.scope(position);
        let mut by_call = Leads::default();
        for lead in leads {
            let of_call = by_call.entry(lead.order).or_default();
            if of_call.iter().all(|other| other.kind != lead.kind) {
                of_call.push(lead);
            }
        }
        let tell = |id| moment(scope, id, &by_call);
        Story {
            before: before(scope).into_iter().map(tell).collect(),
            summary_end: summary_end(scope),
            after: after(scope, &by_call).into_iter().map(tell).collect(),
        }
    }
}

fn before(scope: &Scope<'_>) -> Vec<EntryId> {
    let entries = &scope.session.entries;
    let Some(window) = &scope.boundary.before else { return Vec::new() };
    if !scope.boundary.is_compaction() {
        return Vec::new();
    }
    let mut told = last_requests(scope);
    told.extend(window.iter().rfind(|&id| is_reply(scope, id)));

    let done = window.iter().rev().filter(|&id| !scope.index.done_outward(id).is_empty());
    told.extend(done.filter_map(|output| entries[output].answers()).take(LAST_OUTWARD_CALLS));

    // A copy has a later id than its place in the window says.
    let wanted: FxHashSet<_> = told.iter().copied().collect();
    let in_window: Vec<_> = window.iter().filter(|id| wanted.contains(id)).collect();
    told.retain(|id| !in_window.contains(id));
    told.extend(in_window);
    told
}

/// An agent that works for long by itself may have had its last request some compactions ago.
fn last_requests(scope: &Scope<'_>) -> Vec<EntryId> {
    let Scope { session, index, position, .. } = *scope;
    let requests = |position: usize| {
        let window = session.boundaries[position].before.iter().flat_map(Window::iter);
        let typed = window.rev().filter(|&id| session.entries[id].role == Role::User);
        let mut last: Vec<_> = typed.take(LAST_REQUESTS).collect();
        last.reverse();
        last
    };
    let compactions =
        successors(Some(position), |&later| index.user_messages().last_compaction(later));
    let mut each = compactions.take(1 + EARLIER_COMPACTIONS).map(requests);
    each.find(|requests| !requests.is_empty()).unwrap_or_default()
}

/// What a harness adds by rule, such as a list of files, is the end only if no model wrote any.
fn summary_end(scope: &Scope<'_>) -> Option<Moment> {
    let mut parts = summary::of(scope);
    parts.retain(|part| !part.text.trim().is_empty());
    if parts.iter().any(|part| part.by_model) {
        parts.retain(|part| part.by_model);
    }
    let location = scope.index.locate(parts.last()?.entry);
    let masked: Vec<_> = parts.iter().map(|part| scope.index.mask(part.text.trim())).collect();
    Some(Moment { act: Act::Summary, text: closing_part(&masked.join("\n")), location })
}

/// The next step may be long, and some harnesses ask for files and other context after it. Its start
/// is told all the same.
fn closing_part(summary: &str) -> String {
    let end = last_lines(summary, SUMMARY_CHARACTERS);
    match summary::next_step(summary) {
        Some(step) if step.len() > end.len() => {
            abridged(step, SUMMARY_CHARACTERS * 2 / 3, SUMMARY_CHARACTERS / 3)
        }
        _ => end.to_owned(),
    }
}

fn after(scope: &Scope<'_>, leads: &Leads<'_>) -> Vec<EntryId> {
    let Scope { session, sequel, .. } = scope;
    // The branches that a rewind gave up are told too, since it may have been the user's remedy.
    let mut followed = sequel.entries.clone();
    // What the user typed with `/compact` is new in the context, and yet did not follow.
    let is_typed = |&id: &EntryId| {
        let entry = &session.entries[id];
        entry.role == Role::User && entry.origin == Origin::Original
    };
    followed.extend(scope.boundary.change.added.iter().filter(is_typed));
    followed.sort_unstable();

    let mut told = Vec::new();
    let mut calls = 0;
    let mut last_reply = None;
    let mut is_turn_new = false;
    told.extend(followed.iter().find(|&&id| is_reply(scope, id)));
    for id in followed {
        match session.entries[id].role {
            Role::User => {
                told.extend(last_reply.take());
                told.push(id);
                is_turn_new = true;
            }
            Role::Assistant if is_reply(scope, id) => last_reply = Some(id),
            Role::ToolCall(_) => {
                calls += 1;
                let stands_out = sequel.went_wrong(session, id)
                    || sequel.refused(session, id)
                    || !scope.index.outward(id).is_empty()
                    || leads.contains_key(&id.index());
                if calls <= Story::FIRST_CALLS || is_turn_new || stands_out {
                    told.push(id);
                }
                is_turn_new = false;
            }
            _ => {}
        }
    }
    told.extend(last_reply);
    told.sort_unstable();
    told.dedup();
    told
}

fn is_reply(scope: &Scope<'_>, id: EntryId) -> bool {
    let entries = &scope.session.entries;
    entries[id].role == Role::Assistant && !entries.is_reasoning(id)
}

fn moment(scope: &Scope<'_>, id: EntryId, leads: &Leads<'_>) -> Moment {
    let Scope { session, index, .. } = *scope;
    let whole = index.text(id);
    let (act, text) = match &session.entries[id].role {
        Role::ToolCall(call) => {
            let leads = leads.get(&id.index()).map_or(&[][..], Vec::as_slice);
            let act = Act::Call {
                tool: index.mask(&call.tool),
                outward: index
                    .outward(id)
                    .iter()
                    .map(|change| quote(scope, &change.title))
                    .collect(),
                leads: leads.iter().map(|lead| lead.kind).collect(),
                setback: setback(scope, id, leads),
            };
            let cwd = session.cwd.as_deref();
            let text = match &call.action {
                Action::Shell { command } => {
                    quote(scope, without_cd(whole.get(command.clone()).unwrap_or(&whole), cwd))
                }
                Action::Read { .. } | Action::Edit if !call.paths.is_empty() => {
                    let paths: Vec<_> = call.paths.iter().map(|path| from_cwd(path, cwd)).collect();
                    quote(scope, &paths.join(", "))
                }
                _ => {
                    let arguments = quote(scope, &whole);
                    let words: Vec<_> =
                        arguments.split(' ').map(|word| from_cwd(word, cwd)).collect();
                    words.join(" ")
                }
            };
            (act, text)
        }
        Role::User => {
            let question = session.entries.question(id).map(|question| quote(scope, question));
            let mark = if session.entries.is_command(id) { "!" } else { "" };
            (Act::User { question }, format!("{mark}{}", quote(scope, &whole)))
        }
        _ => (Act::Agent, quote(scope, &whole)),
    };
    Moment { act, text, location: index.locate(id) }
}

/// Some models start each command by changing to the folder that they are in.
fn without_cd<'t>(command: &'t str, cwd: Option<&str>) -> &'t str {
    match command.strip_prefix("cd ").and_then(|rest| rest.split_once(" && ")) {
        Some((folder, rest)) if Some(folder.trim_matches(['"', '\''])) == cwd => rest,
        _ => command,
    }
}

fn setback(scope: &Scope<'_>, call: EntryId, leads: &[&Lead]) -> Option<Setback> {
    let Scope { session, index, sequel, .. } = scope;
    let &output = sequel.outputs.get(&call)?;
    let kind = if sequel.refused(session, call) {
        SetbackKind::Refused
    } else if sequel.went_wrong(session, call) {
        SetbackKind::Failed
    } else if sequel.came_to_nothing(session, call) {
        SetbackKind::Cancelled
    } else {
        return None;
    };
    // A command may print whole files around the one line that names a missing path.
    let guess = leads.iter().find(|lead| lead.kind == LeadKind::GuessedPath);
    let error = match guess.and_then(|lead| lead.error.clone()) {
        Some(line) => line,
        None if kind == SetbackKind::Failed => quote(scope, &untagged(&index.text(output))),
        // The others are in the harness's stock words. A user's reason is a message of its own.
        None => String::new(),
    };
    let error = (!error.is_empty()).then_some(error);
    Some(Setback { kind, error, location: index.locate(output) })
}

/// A text masked, on one line, and without the middle if it is long. It is masked whole, since a
/// part may lack the label that gives a credential away.
fn quote(scope: &Scope<'_>, text: &str) -> String {
    let plain = Plain::without_colour(text).map_or(Cow::Borrowed(text), |plain| plain.text.into());
    let masked = scope.index.mask(&plain);
    let words: Vec<_> = masked.split_whitespace().collect();
    abridged(&words.join(" "), START_CHARACTERS, END_CHARACTERS)
}
