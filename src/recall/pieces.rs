//! Divides an entry into pieces that are ranked apart, so that a long output is found by its
//! relevant part.

use std::ops::Range;

use super::dropped::Said;

/// The most bytes in a piece.
pub(super) const PIECE: usize = 1200;

/// A stretch of a dropped entry.
#[derive(Clone)]
pub(super) struct Piece {
    pub said: Said,
    pub span: Range<usize>,
}

/// They cover the text. Each ends at the best place in its second half: a paragraph's end, or else
/// a line's, a word's or a clause's.
pub(super) fn spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = text.get(start..).filter(|rest| !rest.is_empty())?;
        let span = start..start + length(rest);
        start = span.end;
        Some(span)
    })
}

fn length(rest: &str) -> usize {
    if rest.len() <= PIECE {
        return rest.len();
    }
    let (half, most) = (rest.floor_char_boundary(PIECE / 2), rest.floor_char_boundary(PIECE));
    let end = |gap: &str| Some(half + rest[half..most].rfind(gap)? + gap.len());
    ["\n\n", "\n", " ", "。", "，", ",", ";", "\""].into_iter().find_map(end).unwrap_or(most)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_cover_a_text_and_end_between_words() {
        for text in ["one two three ".repeat(500), "日本語".repeat(900), String::new()] {
            let pieces: Vec<_> = spans(&text).map(|span| &text[span]).collect();
            assert_eq!(pieces.concat(), text);
            assert!(pieces.iter().all(|own| own.len() <= PIECE && !own.ends_with(['n', 'h', 'w'])));
        }
    }
}
