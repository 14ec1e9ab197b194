//! Finds the whole ids in a summary that the model had never seen: near misses and inventions.

use super::completion::Completion;
use super::knowledge::Knowledge;
use super::{Form, Sighting};
use crate::identifier::opaque::{is_dummy, is_hex, is_uuid};
use crate::identifier::opaque_word::body_of;
use crate::identifier::{Class, Mention, Standing};
use crate::index::{SHORTEST_NEAR_MISS, folded};

pub(super) fn all(knowledge: &Knowledge<'_>, mentions: &[Mention<'_>]) -> Vec<Sighting> {
    let (mut sightings, mut judged_to) = (Vec::new(), 0);
    for mention in mentions.iter().filter(|mention| is_whole_id(mention)) {
        // A record's body follows it as a mention of its own.
        if mention.span.end <= judged_to {
            continue;
        }
        judged_to = mention.span.end;
        let body = folded(body_of(&mention.text));
        if knowledge.has_seen(&body) {
            continue;
        }
        let completion = knowledge.near(&body);
        let span = mention.span.clone();
        if completion.fits() {
            sightings.push(Sighting { form: Form::Altered, span, completion });
        } else if knowledge.is_complete() && !((is_hex(&body) || is_uuid(&body)) && is_dummy(&body))
        {
            sightings.push(Sighting {
                form: Form::Invented,
                span,
                completion: Completion::default(),
            });
        }
    }
    sightings
}

fn is_whole_id(mention: &Mention<'_>) -> bool {
    let length = body_of(&mention.text).len();
    let whole = match mention.class {
        Class::Uuid | Class::Hash => length >= 32,
        Class::Record => length >= SHORTEST_NEAR_MISS && !mention.text.starts_with("arn:"),
        _ => false,
    };
    whole && mention.standing != Standing::Secret
}
