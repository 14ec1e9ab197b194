//! Splits a user message into what the user typed and what the harness put around it.

use std::ops::Range;

use super::recap::Recap;
use super::skills::Skills;
use crate::model::{EntryId, Role, Stamp};
use crate::read::json::Fields;
use crate::read::text::between;
use crate::timeline::Timeline;

const SKILL_OPEN: &str = "<skill-context name=\"";
const SKILL_CLOSE: &str = "</skill-context>";
const TIME_CLOSE: &str = "</current_datetime>";

/// Appends a message, and returns the entries that were sent.
pub(super) fn write(
    timeline: &mut Timeline,
    recap: &mut Recap,
    data: &Fields<'_>,
    stamp: Stamp,
) -> Range<EntryId> {
    let (typed, source) = (data.text("content").unwrap_or_default(), data.text("source"));
    let transformed = data.text("transformedContent");
    let sent = transformed.as_deref().unwrap_or(&typed);
    // A sub-agent's user is its parent.
    let is_users = source.as_deref().is_none_or(|source| source.starts_with("agent-"));
    let role = if is_users { Role::User } else { Role::Injected };

    let start = timeline.session.entries.next_id();
    let timed = sent.starts_with("<current_datetime>").then(|| sent.find(TIME_CLOSE)).flatten();
    let (time, sent) = sent.split_at(timed.map_or(0, |at| at + TIME_CLOSE.len()));
    timeline.session.entries.push_text(Role::Boilerplate, time, stamp);
    let skill = sent
        .find(SKILL_OPEN)
        .zip(sent.rfind(SKILL_CLOSE))
        .filter(|(open, close)| open < close && (source.is_some() || !typed.contains(SKILL_OPEN)));
    let mut own = None;
    if let Some((open, close)) = skill {
        let (skill, rest) = sent[open..].split_at(close + SKILL_CLOSE.len() - open);
        timeline.session.entries.push_text(Role::Injected, &sent[..open], stamp);
        write_skill(timeline, &recap.skills, skill, "", stamp);
        timeline.session.entries.push_text(role, rest, stamp);
    } else if let Some((ahead, behind)) = sent.split_once(&*typed) {
        let entries = &mut timeline.session.entries;
        entries.push_text(Role::Injected, ahead, stamp);
        own = entries.push_text(role, &typed, stamp);
        entries.push_text(Role::Injected, behind, stamp);
    } else {
        timeline.session.entries.push_text(role, sent, stamp);
    }
    let entries = &mut timeline.session.entries;
    let sent = entries.since(start);
    if source.is_none() {
        recap.add_prompt(own.unwrap_or_else(|| entries.push(Role::User, &typed, stamp)), &typed);
    }
    sent
}

/// Appends a skill's body, apart from the wrapper that it is sent in. `source` is `skill-<name>`.
pub(super) fn write_skill(
    timeline: &mut Timeline,
    skills: &Skills,
    text: &str,
    source: &str,
    stamp: Stamp,
) {
    let name = between(text, SKILL_OPEN, "\"").unwrap_or(source.trim_start_matches("skill-"));
    let inside = text.strip_prefix(SKILL_OPEN).and_then(|rest| Some(rest.split_once('\n')?.1));
    let inside = inside.unwrap_or(text);
    let located = inside.strip_prefix("Base directory for this skill: ");
    let body = located.and_then(|rest| rest.split_once("\n\n")).map_or(inside, |(_, body)| body);
    let entries = &mut timeline.session.entries;
    entries.push_text(Role::Boilerplate, &text[..text.len() - body.len()], stamp);
    entries.push(skills.role(name), body.strip_suffix(SKILL_CLOSE).unwrap_or(body), stamp);
}
