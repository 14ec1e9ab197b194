//! Decides whether an ellipsis cuts an opaque id.

use std::ops::Range;

use super::ellipsis::{heads, in_id, run_after, run_before};
use super::knowledge::Knowledge;
use super::{AtEllipsis, Form, Sighting};
use crate::identifier::opaque::{
    colon_prefix, has_letter_and_digit, is_dummy, is_hex, is_long_hash, is_uuid, starts_uuid,
};
use crate::identifier::{Class, starts_with_ellipsis};

/// On real summaries, shorter stems were all numbers and words.
const SHORTEST: usize = 6;

/// The words on either side of an ellipsis.
struct Site<'a> {
    knowledge: &'a Knowledge<'a>,
    text: &'a str,
    ellipsis: Range<usize>,
    /// The `atom` of `atom:f6b7…`.
    prefix: Option<&'a str>,
    left: &'a str,
    right: &'a str,
}

pub(super) fn judge<'a>(
    knowledge: &'a Knowledge<'a>,
    text: &'a str,
    ellipsis: Range<usize>,
) -> AtEllipsis {
    // In `atom:f6b7[…]` and `**atom:f6b7**…` the ellipsis takes in the marks around it.
    let bracketed =
        usize::from(text[..ellipsis.start].ends_with('[') && text[ellipsis.end..].starts_with(']'));
    let marks = run_before(text, ellipsis.start - bracketed, |c| c == '`' || c == '*').len();
    let ellipsis = ellipsis.start - bracketed - marks..ellipsis.end + bracketed;
    let left = run_before(text, ellipsis.start, in_id).trim_start_matches(['-', '_']);
    let right = run_after(text, ellipsis.end, |c| c.is_ascii_alphanumeric() || c == '-')
        .trim_end_matches('-');
    let prefix = colon_prefix(&text[..ellipsis.start - left.len()]);
    let site = Site { knowledge, text, ellipsis, prefix, left, right };
    // After a commit's short hash in a code span, it is only prose that trails off.
    if marks > 0 && !site.starts_uuid_or_record() {
        return site.at_the_start().unwrap_or(AtEllipsis::Harmless);
    }
    site.in_the_middle()
        .or_else(|| site.at_the_end())
        .or_else(|| site.at_the_start())
        .unwrap_or(AtEllipsis::Harmless)
}

/// Hex digits as they stand in a hash or a UUID, with a letter and a digit.
fn is_id_shaped(stem: &str) -> bool {
    let digits = stem.replace('-', "").to_ascii_lowercase();
    digits.len() >= SHORTEST
        && is_hex(&digits)
        && has_letter_and_digit(&digits)
        && !is_dummy(&digits)
        && !is_scientific(&digits)
}

/// A number such as `1e10`.
fn is_scientific(text: &str) -> bool {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    text.split_once('e')
        .is_some_and(|(number, power)| is_number(number) && is_number(power) && power.len() <= 2)
}

impl Site<'_> {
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
        (long && is_id_shaped(&[head, right].concat())).then(|| self.unknown(head, right, span))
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
        let head = self.hex_head().filter(|head| is_id_shaped(head) && !colour)?;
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
            (is_id_shaped(tail) && !cut_again && !is_spread)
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
        let cut = self.known(head, tail, span);
        cut.or_else(|| (!same.is_empty() || is_long_hash(stem)).then_some(AtEllipsis::Whole(same)))
    }

    /// The end of the left word that is hex digits, or a UUID as far as it goes.
    fn hex_head(&self) -> Option<&str> {
        heads(self.left).find(|head| is_hex(head) || head.len() > 8 && starts_uuid(head))
    }

    fn start(&self) -> usize {
        self.ellipsis.start - self.left.len() - self.prefix.map_or(0, |prefix| prefix.len() + 1)
    }

    fn known(&self, head: &str, tail: &str, span: &Range<usize>) -> Option<AtEllipsis> {
        let completion = self.knowledge.complete_id(self.prefix, head, tail);
        completion.fits().then(|| {
            AtEllipsis::Cut(Sighting { form: Form::CutId, span: span.clone(), completion })
        })
    }

    /// An id-shaped stem that no text holds, though the repository may.
    fn unknown(&self, head: &str, tail: &str, span: Range<usize>) -> AtEllipsis {
        let completion = self.knowledge.complete_id(self.prefix, head, tail);
        AtEllipsis::Cut(Sighting { form: Form::CutId, span, completion })
    }
}
