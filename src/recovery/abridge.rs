//! Makes a message shorter, giving up what was pasted into it before what was typed.

use rustc_hash::FxHashSet;

use super::Message;
use super::brief::Genre;
use super::listing::is_fence;
use super::plan::outline;
use crate::excerpt::whole_words;

/// How many characters of a log or a listing show what it was.
const START_OF_PASTE: usize = 140;

/// A shorter paste is not worth cutting.
const SHORTEST_PASTE: usize = 320;

/// In a sentence, at least so many in a hundred characters are letters or its punctuation.
const PERCENT_LETTERS: usize = 80;

/// A last paragraph of this length is kept even if the message gets longer for it.
const CLOSING: usize = 300;

/// Stands where something was taken from the middle.
const CUT: &str = " [cut]\n\n";

impl Message {
    /// With about that many characters of text: its start, and its last paragraph if that is short
    /// and typed. A user who pastes a review says what to do with it underneath. Of a plan, its
    /// outline.
    pub(super) fn shortened(&self, characters: usize) -> Self {
        if self.text.chars().nth(characters).is_none() {
            return self.clone();
        }
        if self.genre == Genre::Plan {
            let text = outline(&self.text, characters);
            let left_out = self.text.chars().count().saturating_sub(text.chars().count());
            let characters_left_out = self.characters_left_out + left_out;
            return Self { text, characters_left_out, ..self.clone() };
        }
        let mut own = self.without_pastes();
        if own.text.chars().nth(characters).is_none() {
            return own;
        }
        let closing = own.text.rsplit_once("\n\n").filter(|(_, last)| {
            last.chars().count() <= characters.min(CLOSING).max(characters / 2)
                && matches!(runs(last)[..], [(Line::Typed, _)])
        });
        let (body, closing) = match closing {
            Some((body, last)) => (body, format!("{CUT}{last}")),
            None => (&*own.text, String::new()),
        };
        let start = whole_words(body, characters - closing.chars().count().min(characters / 2));
        own.characters_left_out += body[start.len()..].chars().count();
        own.text = start.trim_end_matches(CUT.trim_end()).to_owned() + &closing;
        own
    }

    /// With each long run of code or of a program's output cut to its start. The user's words
    /// after it stay, since that is where the instruction often is.
    pub(super) fn without_pastes(&self) -> Self {
        let (mut text, mut left_out) = (String::new(), self.characters_left_out);
        let runs = runs(&self.text);
        for (place, &(kind, run)) in runs.iter().enumerate() {
            let start = whole_words(run, START_OF_PASTE);
            if kind == Line::Typed || run.chars().nth(SHORTEST_PASTE).is_none() {
                text += run;
                continue;
            }
            text += start;
            if place + 1 < runs.len() {
                text += CUT;
                // A code block that is left open would swallow the words after it.
                let is_open = start.lines().filter(|line| is_fence(line)).count() % 2 == 1;
                text += if is_open { "```\n" } else { "" };
            }
            left_out += run[start.len()..].chars().count();
        }
        Self { text, characters_left_out: left_out, ..self.clone() }
    }
}

/// Whether the user typed most of the rest of a message, or a paragraph of it. The start tells
/// whether the rest begins inside a code block.
pub(super) fn has_own_words(start: &str, rest: &str) -> bool {
    let is_in_code = start.lines().filter(|line| is_fence(line)).count() % 2 == 1;
    let rest = if is_in_code { format!("```\n{rest}") } else { rest.to_owned() };
    let runs = runs(rest.trim());
    let typed = runs.iter().filter(|(kind, _)| *kind == Line::Typed);
    let typed: usize = typed.map(|(_, run)| run.len()).sum();
    // A log has lines that pass for words, but seldom a paragraph of them.
    let paragraphs: Vec<_> = rest.trim().split("\n\n").collect();
    let is_said = |(place, paragraph): (usize, &&str)| {
        let is_outermost = place == 0 || place + 1 == paragraphs.len();
        (is_outermost || paragraph.ends_with(['.', '?', '!', '。']))
            && matches!(self::runs(paragraph)[..], [(Line::Typed, _)])
    };
    2 * typed > rest.len() || paragraphs.iter().enumerate().any(is_said)
}

#[derive(Clone, Copy, PartialEq)]
enum Line {
    Typed,
    Pasted,
}

/// The text in runs of lines of one kind. A blank line belongs to the run before it.
fn runs(text: &str) -> Vec<(Line, &str)> {
    let (mut starts, mut at) = (Vec::<(Line, usize)>::new(), 0);
    let (mut in_fence, mut wordings) = (false, FxHashSet::default());
    for line in text.split_inclusive('\n') {
        let is_fence = is_fence(line);
        // A log says the same thing again and again with other numbers.
        let wording: String = line.chars().filter(|c| c.is_alphabetic()).collect();
        let is_prose = is_list_item(line) || wordings.insert(wording) && is_sentence(line);
        let is_typed = !in_fence && !is_fence && is_prose;
        let kind = if is_typed { Line::Typed } else { Line::Pasted };
        if starts.last().is_none_or(|&(last, _)| last != kind && !line.trim().is_empty()) {
            starts.push((kind, at));
        }
        (in_fence, at) = (in_fence != is_fence, at + line.len());
    }
    let ends = starts.iter().skip(1).map(|&(_, start)| start).chain([text.len()]);
    starts.iter().zip(ends).map(|(&(kind, start), end)| (kind, &text[start..end])).collect()
}

fn is_list_item(line: &str) -> bool {
    let item = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    // A diff's removed lines start with `-` too, but are then indented.
    let mut rests = ["- ", "* ", ". ", ") "].iter().filter_map(|marker| item.strip_prefix(marker));
    rests.any(|rest| !rest.starts_with(char::is_whitespace))
}

fn is_sentence(line: &str) -> bool {
    // Outside ASCII, all but the lines and blocks that a terminal draws with.
    let is_drawn = |c: &char| matches!(c, '\u{2500}'..='\u{259f}');
    if line.trim_start().chars().next().is_some_and(|first| is_drawn(&first)) {
        return false;
    }
    let is_letter =
        |c: &char| c.is_alphabetic() || !c.is_ascii() && !is_drawn(c) || " ,.'?!`*#\"".contains(*c);
    let letters = line.trim().chars().filter(is_letter).count();
    !line.starts_with(|c: char| c == '\t' || c == '[' || c.is_ascii_digit())
        && !line.starts_with("    ")
        && 100 * letters >= PERCENT_LETTERS * line.trim().chars().count()
}
