//! Splits a checkpoint's text into entries by who wrote each part.

use super::{handoff, payload};
use crate::harness::fx::turns;
use crate::model::{Entries, Kind, Origin, Role, Stamp};
use crate::read::json::Fields;

/// What a checkpoint's text says about its boundary.
pub(super) struct Summary {
    pub kind: Kind,
    pub pointer: Option<String>,
    /// Why the model's part could not be told from the rest.
    pub unchecked: Option<&'static str>,
}

impl Summary {
    pub fn readable(pointer: Option<String>) -> Self {
        Self { kind: Kind::Summary, pointer, unchecked: None }
    }
}

pub(super) fn push(entries: &mut Entries, text: &str, stamp: Stamp) -> Summary {
    let mut writer = Writer { entries, stamp };
    if text.starts_with(payload::MARKER) {
        payload::push(&mut writer, text)
    } else if text.starts_with(handoff::OPENING) {
        handoff::push(&mut writer, text)
    } else if Fields::parse(text).is_ok_and(|fields| fields.get("provider").is_some()) {
        Summary { kind: Kind::Opaque, ..Summary::readable(None) }
    } else {
        // A session that was converted from the turn log brings its digest along.
        writer.push(if turns::is_digest(text) { Role::Digest } else { Role::Summary }, text);
        Summary::readable(None)
    }
}

/// Appends the parts of one checkpoint.
pub(super) struct Writer<'a> {
    entries: &'a mut Entries,
    stamp: Stamp,
}

impl Writer<'_> {
    pub fn push(&mut self, role: Role, text: &str) {
        self.entries.push_text(role, text, self.stamp);
    }

    /// Appends an earlier message that fx wrote out again.
    pub fn push_copy(&mut self, role: Role, text: &str, cut: bool) {
        if !text.trim().is_empty() {
            let id = self.entries.push(role, text, self.stamp);
            let copy = self.entries.get_mut(id);
            (copy.origin, copy.cut) = (Origin::Copy, cut);
        }
    }
}
