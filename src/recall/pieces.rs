//! Divides an entry into pieces that are ranked apart, so that a long output is found by its
//! relevant part.

use std::ops::Range;

use compaudit_parsers::EntryId;

use super::said::Said;

/// The most bytes in a piece.
pub(super) const PIECE: usize = 1200;

/// A stretch of a message, of a call or of its result.
#[derive(Clone)]
pub(super) struct Piece {
    pub said: Said,
    /// How late it was said among all that is searched: above 0, and 1 for the newest.
    pub lateness: f64,
    /// Which of the entries of `said` it is in.
    pub entry: EntryId,
    pub span: Range<usize>,
}

impl Piece {
    /// Whether it starts a call that has a result, and so says what that result is about.
    pub fn heads_a_result(&self) -> bool {
        self.said.call == Some(self.entry) && self.span.start == 0
    }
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
    // BM25 favours short texts, so no scrap may be left over as the last piece.
    let most = rest.floor_char_boundary(PIECE.min(rest.len() - PIECE / 2));
    let half = rest.floor_char_boundary(most / 2);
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
            assert!(
                pieces
                    .iter()
                    .all(|piece| piece.len() <= PIECE && !piece.ends_with(['n', 'h', 'w']))
            );
        }
    }
}
