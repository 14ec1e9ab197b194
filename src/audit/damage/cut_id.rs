//! Decides whether an ellipsis cuts an opaque id.

use std::ops::Range;

use super::completion::Completion;
use super::ellipsis::{heads, in_id, run_after, run_before};
use super::knowledge::Knowledge;
use super::{AtEllipsis, Form, Sighting};
use crate::identifier::opaque::{
    colon_prefix, has_letter_and_digit, is_dummy, is_hex, is_long_hash, is_uuid, starts_uuid,
};
use crate::identifier::opaque_word::is_number;
use crate::identifier::{Class, ellipsis, escape, starts_with_ellipsis};

/// On real summaries, shorter stems were all numbers and words.
pub(super) const SHORTEST: usize = 6;

/// How many marks of a word that has them, as base64 does, are tried as its start.
const MOST_MARKS: usize = 8;

/// What is left of an id.
pub(super) struct Cut<'a> {
    /// What stands before its body, such as `atom:` or `msg_`.
    pub prefix: &'a str,
    pub head: &'a str,
    pub tail: &'a str,
}

/// The words on either side of an ellipsis.
#[derive(Clone)]
struct Site<'a> {
    knowledge: &'a Knowledge<'a>,
    text: &'a str,
    /// With the marks that belong to it.
    ellipsis: Range<usize>,
    /// Whether it follows the end of a code span or of emphasis.
    is_outside: bool,
    /// The `atom` of `atom:f6b7…`.
    prefix: Option<&'a str>,
    left: &'a str,
    right: &'a str,
}

pub(super) fn judge<'a>(
    knowledge: &'a Knowledge<'a>,
    text: &'a str,
    run: Range<usize>,
) -> AtEllipsis {
    let site = Site::new(knowledge, text, run.clone());
    let usual = site.verdict();
    let unescaped = site.unescaped().map(|site| (site.left, site.verdict()));
    let verdict = match unescaped {
        // In a Windows path the backslash starts no escape, so only a known id can settle it.
        Some((left, verdict)) if starts_a_candidate(left, &verdict) => return verdict,
        Some((_, verdict)) if certainty(&verdict) > certainty(&usual) => verdict,
        _ => usual,
    };
    if certainty(&verdict) == Certainty::Known {
        return verdict;
    }
    let mut wider = site.wider(run.clone()).into_iter().map(|site| site.verdict());
    match (wider.find(|verdict| certainty(verdict) == Certainty::Known), verdict) {
        (Some(known), _) => known,
        (None, AtEllipsis::Cut(mut sighting)) => {
            let spelling = ellipsis::cut_hex(text, run);
            sighting.completion.quoted = spelling.is_some_and(|cut| knowledge.was_given(&cut));
            AtEllipsis::Cut(sighting)
        }
        (None, verdict) => verdict,
    }
}

/// What a verdict rests on, from least to most.
#[derive(PartialEq, PartialOrd)]
enum Certainty {
    Nothing,
    Shape,
    Known,
}

fn certainty(verdict: &AtEllipsis) -> Certainty {
    match verdict {
        AtEllipsis::Harmless => Certainty::Nothing,
        AtEllipsis::Cut(sighting) if !sighting.completion.fits() => Certainty::Shape,
        AtEllipsis::Cut(_) | AtEllipsis::Whole(_) => Certainty::Known,
    }
}

fn starts_a_candidate(word: &str, verdict: &AtEllipsis) -> bool {
    let AtEllipsis::Cut(sighting) = verdict else { return false };
    sighting.completion.candidates.iter().any(|(whole, _)| whole.starts_with(word))
}

/// Hex digits as they stand in a hash or a UUID, with a letter and a digit.
fn is_random_hex(stem: &str) -> bool {
    let digits = stem.replace('-', "").to_ascii_lowercase();
    digits.len() >= SHORTEST
        && is_hex(&digits)
        && has_letter_and_digit(&digits)
        && !is_dummy(&digits)
}

/// A number such as `1e10`.
fn is_scientific(text: &str) -> bool {
    text.split_once('e')
        .is_some_and(|(number, power)| is_number(number) && is_number(power) && power.len() <= 2)
}

impl<'a> Site<'a> {
    fn new(knowledge: &'a Knowledge<'a>, text: &'a str, run: Range<usize>) -> Self {
        let ellipsis = ellipsis::with_marks(text, run);
        let is_outside = text[ellipsis.start..].starts_with(['`', '*']);
        let left = run_before(text, ellipsis.start, in_id).trim_start_matches(['-', '_']);
        let right = run_after(text, ellipsis.end, |c| c.is_ascii_alphanumeric() || c == '-')
            .trim_end_matches('-');
        let prefix = colon_prefix(&text[..ellipsis.start - left.len()]);
        Self { knowledge, text, ellipsis, is_outside, prefix, left, right }
    }

    /// The site without an escape such as `\n` that sticks to its left word, if one does.
    fn unescaped(&self) -> Option<Self> {
        let before = &self.text[..self.ellipsis.start - self.left.len()];
        let length = escape::length(before, self.left);
        (length > 0).then(|| Self { left: &self.left[length..], ..self.clone() })
    }

    /// The site as it is if the id has marks in it that mostly part words: `ab/Xk29…`, `1764581203.48…`.
    fn wider(&self, run: Range<usize>) -> Vec<Self> {
        let (left, right) = ellipsis::sides(self.text, run);
        let starts = left.rmatch_indices(['/', '+', '=', '.']).map(|(at, _)| at + 1);
        let lefts = starts.take(MOST_MARKS).chain([0]).map(|start| &left[start..]);
        let is_wider = |left: &&str| {
            left.len() > self.left.len()
                || left.len() == self.left.len() && right.len() > self.right.len()
        };
        lefts
            .filter(is_wider)
            .map(|left| Self { prefix: None, left, right, ..self.clone() })
            .collect()
    }

    fn verdict(&self) -> AtEllipsis {
        let starts_number =
            |head: &str| is_number(head) && self.knowledge.starts(head, Class::Record);
        // After a commit's short hash in a code span, it is only prose that trails off.
        let may_be_cut =
            !self.is_outside || self.starts_uuid_or_record() || heads(self.left).any(starts_number);
        let found =
            if may_be_cut { self.in_the_middle().or_else(|| self.at_the_end()) } else { None };
        found.or_else(|| self.at_the_start()).unwrap_or(AtEllipsis::Harmless)
    }

    fn in_the_middle(&self) -> Option<AtEllipsis> {
        let (left, right) = (self.left, self.right);
        if left.is_empty() || right.is_empty() {
            return self.is_range().then_some(AtEllipsis::Harmless);
        }
        let span = self.start()..self.ellipsis.end + right.len();
        // `100...200` has six characters, but too little chance of not fitting by accident.
        let telling = |head: &&str| {
            let both = [head, right].concat();
            both.len() >= if has_letter_and_digit(&both) { SHORTEST } else { 8 }
        };
        if let Some(cut) =
            heads(left).filter(telling).find_map(|head| self.known(head, right, &span))
        {
            return Some(cut);
        }
        if self.is_range() {
            return Some(AtEllipsis::Harmless);
        }
        let head = self.hex_head().filter(|head| head.len() >= 3 && right.len() >= 3)?;
        let long = head.len() + right.len() >= 8 && !is_scientific(head);
        (long && self.is_id_shaped(&[head, right].concat()))
            .then(|| self.unknown(head, right, span))
    }

    /// A git range has a revision on each side, and neither is the start of a UUID or a record.
    fn is_range(&self) -> bool {
        let in_revision = |c: char| in_id(c) || "./~^@${}".contains(c);
        let from = run_before(self.text, self.ellipsis.start, in_revision);
        let to = run_after(self.text, self.ellipsis.end, in_revision).trim_end_matches('.');
        let is_revision =
            |side: &str| side.contains(char::is_alphanumeric) && (side.len() >= 7 || !is_hex(side));
        let typed = &self.text[self.ellipsis.clone()] == "..."
            && is_revision(from)
            && is_revision(to)
            && !to.starts_with(['/', '.'])
            && !self.hex_head().is_some_and(|head| head.contains('-'));
        let is_commit =
            |side: &str| side.len() >= SHORTEST && self.knowledge.starts(side, Class::Hash);
        (typed || self.hex_head().is_some_and(is_commit) && is_commit(self.right))
            && !self.starts_uuid_or_record()
    }

    fn starts_uuid_or_record(&self) -> bool {
        let starts =
            |head: &str| head.len() >= SHORTEST && self.knowledge.starts_uuid_or_record(head);
        self.prefix.is_some() || heads(self.left).any(starts)
    }

    fn at_the_end(&self) -> Option<AtEllipsis> {
        let span = self.start()..self.ellipsis.end;
        let long = |head: &&str| head.trim_end_matches('-').len() >= SHORTEST;
        for head in heads(self.left).filter(long) {
            if let Some(verdict) = self.one_sided(head, "", &span) {
                return Some(verdict);
            }
        }
        let colour = self.text[..span.start].ends_with('#');
        let head = self.hex_head().filter(|head| self.is_id_shaped(head) && !colour)?;
        Some(self.unknown(head, "", span))
    }

    fn at_the_start(&self) -> Option<AtEllipsis> {
        let tail =
            Some(self.right.trim_start_matches('-')).filter(|tail| tail.len() >= SHORTEST)?;
        let start = if self.left.is_empty() || self.left.ends_with('_') {
            self.start()
        } else {
            self.ellipsis.start
        };
        let span = start..self.ellipsis.end + self.right.len();
        // `…9c41d7e2…` is judged at its second ellipsis, as the start of an id, unless it ends one.
        let cut_again = starts_with_ellipsis(&self.text[span.end..]);
        let before = self.text[..self.ellipsis.start].trim_end_matches(' ');
        let is_spread = self.text[self.ellipsis.clone()].starts_with('.')
            && before.ends_with(['(', '[', '{', ','])
            && tail.starts_with(char::is_alphabetic);
        let unknown = || {
            (self.is_id_shaped(tail) && !cut_again && !is_spread)
                .then(|| self.unknown("", tail, span.clone()))
        };
        self.one_sided("", tail, &span).or_else(unknown)
    }

    /// A stem that is whole, or that is part of a known id.
    fn one_sided(&self, head: &str, tail: &str, span: &Range<usize>) -> Option<AtEllipsis> {
        let stem = if head.is_empty() { tail } else { head };
        let same = self.knowledge.with_body(stem, self.prefix);
        if is_uuid(stem) || is_long_hash(stem) && (stem.len() > 32 || !same.is_empty()) {
            return Some(AtEllipsis::Whole(same));
        }
        let word = self.knowledge.earlier_word(if head.is_empty() { tail } else { self.left });
        // A number that was seen whole is not the start of another.
        if let Some(number) = word.filter(|_| is_number(stem)) {
            return Some(AtEllipsis::Whole(vec![number]));
        }
        let same: Vec<_> = same.into_iter().chain(word.filter(|_| self.prefix.is_none())).collect();
        let cut = self.known(head, tail, span);
        cut.or_else(|| (!same.is_empty() || is_long_hash(stem)).then_some(AtEllipsis::Whole(same)))
    }

    /// After a prefix such as `atom:`, what reads as a number is none.
    fn is_id_shaped(&self, stem: &str) -> bool {
        let is_number = is_scientific(&stem.replace('-', "").to_ascii_lowercase());
        is_random_hex(stem) && (self.prefix.is_some() || !is_number)
    }

    /// The end of the left word that is hex digits, or a UUID as far as it goes.
    fn hex_head(&self) -> Option<&str> {
        heads(self.left).find(|head| is_hex(head) || head.len() > 8 && starts_uuid(head))
    }

    fn start(&self) -> usize {
        self.ellipsis.start - self.left.len() - self.prefix.map_or(0, |prefix| prefix.len() + 1)
    }

    /// `head` is the end of the left word, or nothing.
    fn completion(&self, head: &str, tail: &str) -> Completion {
        let prefix = &self.text[self.start()..self.ellipsis.start - head.len()];
        self.knowledge.complete_id(&Cut { prefix, head, tail })
    }

    fn known(&self, head: &str, tail: &str, span: &Range<usize>) -> Option<AtEllipsis> {
        let completion = self.completion(head, tail);
        completion.fits().then(|| {
            AtEllipsis::Cut(Sighting { form: Form::CutId, span: span.clone(), completion })
        })
    }

    /// An id-shaped stem that no text holds, though the repository may.
    fn unknown(&self, head: &str, tail: &str, span: Range<usize>) -> AtEllipsis {
        let completion = self.completion(head, tail);
        AtEllipsis::Cut(Sighting { form: Form::CutId, span, completion })
    }
}
