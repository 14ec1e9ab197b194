//! Splits a kept tail that was stored as one string, by the labels that start its lines.

use super::checkpoint::TAIL_CUT;
use crate::harness::opencode::text;
use crate::model::Call;
use crate::{Entries, Origin, Role, Stamp, Window};

#[derive(Clone, Copy)]
enum Label {
    User,
    Assistant,
    Call,
    Result,
    Error,
    Skill,
    Other,
}

const LABELS: [(&str, Label); 11] = [
    ("[User]: ", Label::User),
    ("[Assistant]: ", Label::Assistant),
    ("[Assistant reasoning]: ", Label::Assistant),
    ("[Assistant tool call]: ", Label::Call),
    ("[Tool result]: ", Label::Result),
    ("[Tool error]: ", Label::Error),
    ("[Skill activated: ", Label::Skill),
    ("[Shell]: ", Label::Other),
    ("[Synthetic context]: ", Label::Other),
    ("[System update]: ", Label::Other),
    ("[Attached ", Label::Other),
];

/// Appends the tail's pieces, each as a copy in the role that its label gives.
pub(super) fn push(entries: &mut Entries, tail: &str, stamp: Stamp) -> Window {
    let (first, mut call) = (entries.next_id(), None);
    for (label, body) in sections(tail) {
        let entry = match label {
            Label::User => entries.push(Role::User, body, stamp),
            Label::Assistant => entries.push(Role::Assistant, body, stamp),
            Label::Call => {
                let (tool, arguments) = body.split_once('(').unwrap_or((body, ""));
                let arguments = arguments.strip_suffix(')').unwrap_or(arguments);
                *call.insert(entries.push_call(Call::new(tool, arguments), stamp))
            }
            Label::Result => text::push_result(entries, call.take(), false, body, stamp).start,
            Label::Error => text::push_result(entries, call.take(), true, body, stamp).start,
            Label::Skill => {
                let (name, body) = body.split_once("]\n").unwrap_or((body, ""));
                entries.push(text::skill_role(name, body), body, stamp)
            }
            Label::Other => entries.push(Role::Injected, body, stamp),
        };
        entries.cut_since(entry, body.ends_with(TAIL_CUT));
    }
    entries.mark_since(first, Origin::Copy);
    Window::from_iter([entries.since(first)])
}

/// Each label with the text up to the next. Text before the first is [`Label::Other`].
fn sections(tail: &str) -> Vec<(Label, &str)> {
    let (mut sections, mut label, mut start, mut at) = (Vec::new(), Label::Other, 0, 0);
    for line in tail.split_inclusive('\n') {
        if let Some(&(opening, next)) = LABELS.iter().find(|(opening, _)| line.starts_with(opening))
        {
            sections.push((label, tail[start..at].trim_end()));
            (label, start) = (next, at + opening.len());
        }
        at += line.len();
    }
    sections.push((label, tail[start..].trim_end()));
    sections.retain(|(_, body)| !body.is_empty());
    sections
}
