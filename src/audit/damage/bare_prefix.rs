//! Finds the starts of known UUIDs and record ids that stand with no ellipsis.

use super::ellipsis::{heads, in_id, run_after};
use super::knowledge::{Knowledge, Stem};
use super::{Form, Sighting, overlaps};
use crate::identifier::opaque::{colon_prefix, is_dummy, is_long_hash};
use crate::identifier::{Class, Mention};

const SHORTEST: usize = 8;

pub(super) fn all(
    knowledge: &Knowledge<'_>,
    text: &str,
    mentions: &[Mention<'_>],
) -> Vec<Sighting> {
    // A folder that is named for the start of an id has that name.
    let places =
        mentions.iter().filter(|mention| matches!(mention.class, Class::Path | Class::Url));
    let places: Vec<_> = places.map(|mention| mention.span.clone()).collect();
    let (mut sightings, mut from) = (Vec::new(), 0);
    let is_start = u8::is_ascii_alphanumeric;
    while let Some(start) = text.as_bytes()[from..].iter().position(is_start).map(|at| from + at) {
        let word = run_after(text, start, in_id).trim_end_matches(['-', '_']);
        from = start + word.len();
        if word.len() < SHORTEST
            || !word.contains(|c: char| c.is_ascii_digit() || c == '_')
            || overlaps(&places, &(start..from))
        {
            continue;
        }
        let prefix = colon_prefix(&text[..start]);
        let of_longer_id = |head: &&str| {
            head.len() >= SHORTEST
                && [Class::Uuid, Class::Record].iter().any(|&class| knowledge.starts(head, class))
        };
        let Some(head) = heads(word)
            .find(of_longer_id)
            .filter(|head| !is_long_hash(head) && !is_typed_number(head))
        else {
            continue;
        };
        let completion = knowledge.complete(&Stem::of_id(prefix, head, ""));
        let span = start - prefix.map_or(0, |prefix| prefix.len() + 1)..from;
        sightings.extend(completion.fits().then_some(Sighting {
            form: Form::BarePrefix,
            span,
            completion,
        }));
    }
    sightings
}

/// `12345678` may start a test's UUID and still be only a number.
fn is_typed_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit()) && is_dummy(word)
}
