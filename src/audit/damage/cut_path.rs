//! Decides whether an ellipsis stands for part of a known path or URL.

use std::ops::Range;

use super::ellipsis::{self, run_after, run_before};
use super::knowledge::Knowledge;
use super::{AtEllipsis, Form, Sighting};
use crate::index::paths::{SEPARATORS, under_home};

pub(super) fn judge<'a>(
    knowledge: &'a Knowledge<'a>,
    text: &'a str,
    ellipsis: Range<usize>,
) -> AtEllipsis {
    let span = extent(text, ellipsis);
    let spelling = &text[span.clone()];
    let cuts: Vec<_> = ellipsis::all(spelling).collect();
    let (Some(first), Some(last)) = (cuts.first(), cuts.last()) else {
        return AtEllipsis::Harmless;
    };
    let (head, tail) = (&spelling[..first.start], &spelling[last.end..]);
    let named = |part: &str| part.contains(char::is_alphanumeric);
    let tail = if named(tail) { tail.trim_end_matches(SEPARATORS) } else { "" };
    let under_here = tail.is_empty() && (head.ends_with(SEPARATORS) || !named(head));
    let path_like =
        head.contains(SEPARATORS) || tail.contains(SEPARATORS) || head.starts_with("arn:");
    if under_here || !path_like {
        return AtEllipsis::Harmless;
    }
    let same = knowledge.places(head);
    if tail.is_empty() && !same.is_empty() {
        return AtEllipsis::Whole(same);
    }
    let completion = knowledge.complete_place(head, tail);
    if completion.fits() {
        AtEllipsis::Cut(Sighting { form: Form::CutPath, span, completion })
    } else {
        AtEllipsis::Harmless
    }
}

/// All of the path or URL that the ellipsis is in, without its decoration.
fn extent(text: &str, ellipsis: Range<usize>) -> Range<usize> {
    let in_path = |c: char| {
        c.is_ascii_alphanumeric()
            || c.is_alphabetic() && c.len_utf8() == 2
            || "/\\._-~@+%…".contains(c)
    };
    let in_url = |c: char| in_path(c) || ":?=&#".contains(c);
    let wide = run_before(text, ellipsis.start, in_url);
    let scheme = wide
        .find("://")
        .map(|at| wide[..at].trim_end_matches(|c: char| c.is_ascii_alphanumeric()).len());
    let (left, right) = match scheme.or(wide.find("arn:")) {
        Some(start) => (&wide[start..], run_after(text, ellipsis.end, in_url)),
        None => (with_root(text, ellipsis.start, in_path), run_after(text, ellipsis.end, in_path)),
    };
    let right =
        if right.ends_with("...") { right } else { right.trim_end_matches(['.', ':', '?']) };
    ellipsis.start - left.len()..ellipsis.end + right.len()
}

/// The path's characters before `end`, and the drive or the home folder's name in front of them.
fn with_root(text: &str, end: usize, in_path: impl Fn(char) -> bool + Copy) -> &str {
    let wide = run_before(text, end, |c| in_path(c) || ":${}".contains(c));
    let has_drive = matches!(wide.as_bytes(), [_, b':', b'/' | b'\\', ..]);
    if has_drive || under_home(wide).is_some() { wide } else { run_before(text, end, in_path) }
}
