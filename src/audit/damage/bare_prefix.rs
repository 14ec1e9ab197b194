//! Finds the starts of known UUIDs and record ids that stand with no ellipsis.

use super::cut_id::Cut;
use super::ellipsis::{heads, in_id, run_after, run_before};
use super::knowledge::Knowledge;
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
    let is_mark = |byte: &u8| byte.is_ascii_digit() || *byte == b'_';
    while let Some(mark) = text.as_bytes()[from..].iter().position(is_mark).map(|at| from + at) {
        let start = mark - run_before(text, mark, in_id).len();
        from = mark + run_after(text, mark, in_id).len();
        let word = text[start..from].trim_start_matches(['-', '_']);
        let (start, word) = (from - word.len(), word.trim_end_matches(['-', '_']));
        let end = start + word.len();
        if word.len() < SHORTEST
            || !word.as_bytes().iter().any(is_mark)
            || overlaps(&places, &(start..end))
        {
            continue;
        }
        let prefix = colon_prefix(&text[..start]);
        let of_longer_id =
            |head: &&str| head.len() >= SHORTEST && knowledge.starts_uuid_or_record(head);
        let Some(head) = heads(word)
            .find(of_longer_id)
            .filter(|head| !is_long_hash(head) && !is_typed_number(head))
        else {
            continue;
        };
        let span = start - prefix.map_or(0, |prefix| prefix.len() + 1)..end;
        let prefix = &text[span.start..end - head.len()];
        let completion = knowledge.complete_id(&Cut { prefix, head, tail: "" });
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
