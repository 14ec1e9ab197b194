//! Words that nobody could guess, whoever issued them: hex of any length, nine or more digits, or a
//! long run of letters and digits that does not read as words.
//!
//! A word is letters and digits that `-` and `_` may join. Names at its start, such as `msg_` or a
//! date, are its prefix, and the rest is its body.

use super::chance::{self, surprises};
use super::opaque::{has_letter_and_digit, is_dummy, is_hex, is_uuid};
use super::word::Word;
use super::{ellipsis, escape, path, root};

/// The fewest digits, or other characters, that nobody could guess.
pub(super) const SHORTEST: usize = 9;
const SHORTEST_HEX: usize = 8;

/// The same for characters that come in short groups, which dates and versions do too.
const SHORTEST_GROUPED: usize = 12;
const SHORTEST_GROUPED_IN_BOTH_CASES: usize = 10;

/// Anything longer is data, and nobody passes it on.
const LONGEST: usize = 256;

const JOINERS: [char; 2] = ['-', '_'];

/// Whether a word is opaque as a whole.
pub(crate) fn is_opaque(word: &str) -> bool {
    (SHORTEST_HEX..=LONGEST).contains(&word.len())
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_+/=.".contains(&byte))
        && (parts(word).any(is_opaque_part) || is_opaque_in_groups(body_of(word)))
}

fn parts(word: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    word.split(['-', '_', '+', '/', '=', '.'])
}

fn is_opaque_part(part: &str) -> bool {
    if part.len() < SHORTEST_HEX {
        return false;
    }
    // Shorter numbers in that notation are a program's constants.
    if let Some(digits) = part.strip_prefix("0x").filter(|digits| is_hex(digits)) {
        return digits.len() >= 16 && !is_dummy(digits);
    }
    if is_number(part) {
        return is_opaque_number(part);
    }
    if is_hex(part) && has_letter_and_digit(part) {
        return !is_dummy(part);
    }
    let numbers = chance::runs(part).filter_map(|run| str::from_utf8(run).ok());
    if numbers.filter(|run| is_number(run)).any(is_opaque_number) {
        return true;
    }
    let fewest = if has_letter_and_digit(part) { 4 } else { 5 };
    let count = surprises(part);
    part.len() >= SHORTEST && count >= fewest && count * 10 >= part.len() * 3 && !is_typed(part)
}

pub(crate) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Anybody could guess a round number, a count from one, or the limit of an integer type.
fn is_opaque_number(digits: &str) -> bool {
    let is_limit = |number: u128| number.is_power_of_two() || (number + 1).is_power_of_two();
    digits.len() >= SHORTEST
        && digits.trim_end_matches('0').len() > 4
        && !(digits.len() <= 20 && digits.parse().is_ok_and(is_limit))
        && !is_typed(digits)
}

/// Whether most characters repeat the one before or count on from it, as in `abcdefgh12345`.
fn is_typed(text: &str) -> bool {
    let follows = |pair: &&[u8]| pair[1].wrapping_sub(pair[0]) <= 1;
    text.as_bytes().windows(2).filter(follows).count() * 10 >= text.len() * 7
}

/// `7K2M-9QX4-P3TD`, `V1S_tGX-R8Z5jd` and `112-4839201-5573018` have no long part.
fn is_opaque_in_groups(body: &str) -> bool {
    let length: usize = parts(body).map(str::len).sum();
    let shortest =
        if has_both_cases(body) { SHORTEST_GROUPED_IN_BOTH_CASES } else { SHORTEST_GROUPED };
    if length < shortest || length == body.len() {
        return false;
    }
    if parts(body).all(is_number) {
        let is_date = body.starts_with("20") && parts(body).any(|part| part.len() == 8);
        return parts(body).all(|part| part.len() >= 3) && !is_date && !is_typed(body);
    }
    // Versions, times and platforms turn from letters to digits only once or twice in a part.
    let jumbled: usize =
        parts(body).filter(|part| chance::runs(part).count() >= 3).map(str::len).sum();
    let is_word = |part: &str| part.len() >= 5 && chance::is_word(part);
    let is_time = body.contains('T') && body.bytes().all(|b| b"0123456789-_TZ".contains(&b));
    let is_jumble = jumbled * 2 >= length
        && surprises(body) * 5 >= length * 2
        && !parts(body).any(is_word)
        && !is_time;
    is_jumble || is_code_in_groups(body)
}

/// Whether capitals and digits come in groups of one length, as in a licence's key.
fn is_code_in_groups(text: &str) -> bool {
    let width = text.find('-').unwrap_or(0);
    let is_group = |part: &str| {
        part.len() == width && part.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit())
    };
    width >= 4
        && text.len() >= 3 * width
        && text.split('-').all(is_group)
        && text.split('-').any(has_letter_and_digit)
        && surprises(text) * 3 >= text.len()
}

fn has_both_cases(text: &str) -> bool {
    text.bytes().any(|b| b.is_ascii_uppercase()) && text.bytes().any(|b| b.is_ascii_lowercase())
}

/// The random part of an opaque identifier: what follows its prefix.
pub(crate) fn body_of(id: &str) -> &str {
    let uuid = id.len().checked_sub(36).and_then(|start| id.get(start..));
    if let Some(uuid) = uuid.filter(|uuid| is_uuid(uuid)) {
        return uuid;
    }
    let marks: &[char] = if id.starts_with("arn:") { &[':', '/'] } else { &[':'] };
    let mut body = id.rsplit(marks).next().unwrap_or(id);
    let is_grouped_number = |text: &str| {
        text.split(JOINERS).all(|part| is_number(part) && (3..SHORTEST).contains(&part.len()))
    };
    while let Some((first, rest)) = body.split_once(JOINERS)
        && is_name(first)
        && !rest.is_empty()
        && !is_grouped_number(body)
        && !is_code_in_groups(body)
    {
        body = rest;
    }
    let body = body.trim_start_matches(['/', '+']);
    body.strip_prefix("0x").filter(|digits| is_hex(digits)).unwrap_or(body)
}

/// Whether one body is a short form of another. One number may start another, and an id may start
/// the name of something that belongs to it.
pub(crate) fn is_short_for(short: &str, long: &str) -> bool {
    let Some(rest) = long.strip_prefix(short) else { return false };
    let is_own_id = is_number(long) || rest.starts_with(['-', '_', '.']) && !is_uuid(long);
    rest.is_empty() || !is_own_id
}

/// Whether a body is a name that starts with a short hash of that commit, as `4be91f0-e3b7c4` does.
pub(crate) fn is_named_after(body: &str, commit: &str) -> bool {
    let first = first_part(body);
    first.len() < body.len() && !is_uuid(body) && commit.starts_with(first)
}

pub(crate) fn first_part(body: &str) -> &str {
    body.split(['-', '_', '.']).next().unwrap_or(body)
}

/// Whether a part of a word says what kind of thing it is, or when it was made.
fn is_name(part: &str) -> bool {
    let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
    if is_number(part) {
        part.len() < SHORTEST
    } else if part.bytes().any(|byte| byte.is_ascii_digit()) {
        // `v2`, `sha512`.
        let is_numbered = letters.len() >= 3
            && part.len() - letters.len() <= 3
            && !is_hex(letters)
            && chance::is_word(letters);
        (part.len() <= 3 || is_numbered) && !part.contains(char::is_uppercase)
    } else if has_both_cases(part) {
        surprises(part) == 0
    } else if part.len() < SHORTEST {
        part.len() < 6 || !is_hex(part) && surprises(part) <= 2
    } else {
        surprises(part) <= 1
    }
}

/// How much of a body is a name that sticks to its random part, as in `build1771713838212`.
pub(crate) fn stuck_name(body: &str) -> usize {
    let rest = body.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    let letters = &body[..body.len() - rest.len()];
    let first = &letters[..chance::runs(letters).next().map_or(0, <[u8]>::len)];
    // Chance seldom puts all of an id's letters in front of its digits, so those may be odder.
    let name = if rest.len() >= SHORTEST_HEX && is_hex(rest) && surprises(letters) <= 2 {
        letters
    } else if chance::is_word(first) {
        first
    } else {
        ""
    };
    if name.len() >= 5 && !is_hex(name) { name.len() } else { 0 }
}

/// The whole opaque words in a stretch of text, such as a URL.
pub(super) fn within(stretch: Word<'_>) -> Vec<Word<'_>> {
    let mut found = Vec::new();
    let mut has_escapes = None;
    for run in spans(stretch, |byte| IS_ENCODED[usize::from(byte)]) {
        let escaped = escape::length(run.before(), run.get());
        let is_escape = escaped > 0
            && *has_escapes
                .get_or_insert_with(|| !stretch.get().contains('\\') || !root::is_windows(stretch));
        let run = if is_escape { Word { start: run.start + escaped, ..run } } else { run };
        if !chance::is_in_plain_words(run.get()) {
            add_from_run(run, b"/+", &mut found);
        }
    }
    found
}

/// Whether each byte is of an alphabet that ids are encoded in.
static IS_ENCODED: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 0x80 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'+' | b'/');
        byte += 1;
    }
    table
};

/// A run is base64, or else the first of `marks` parts it, and then the second.
fn add_from_run<'a>(run: Word<'a>, marks: &[u8], found: &mut Vec<Word<'a>>) {
    let is_parted = || memchr::memchr2(b'/', b'+', run.bytes()).is_some();
    let Some((&mark, later)) = marks.split_first().filter(|_| is_parted()) else {
        return found.extend(whole_word(run));
    };
    match base64(run) {
        Some(encoded) => found.push(encoded),
        None => spans(run, |byte| byte != mark).for_each(|part| add_from_run(part, later, found)),
    }
}

/// The runs of fitting bytes that are long enough to be opaque.
fn spans(word: Word<'_>, fits: impl Fn(u8) -> bool) -> impl Iterator<Item = Word<'_>> {
    let bytes = word.bytes();
    let mut next = 0;
    std::iter::from_fn(move || {
        loop {
            // From the back, so that one look passes over several short runs.
            let shortest = bytes.get(next..next + SHORTEST_HEX)?;
            let Some(gap) = shortest.iter().rposition(|&byte| !fits(byte)) else { break };
            next += gap + 1;
        }
        let start = next;
        next += SHORTEST_HEX;
        next += bytes[next..].iter().take_while(|&&byte| fits(byte)).count();
        Some(word.part(start..next))
    })
}

/// The run with its padding, if its `/` and `+` are digits of base64 and part nothing.
fn base64(run: Word<'_>) -> Option<Word<'_>> {
    let joiner = memchr::memrchr2(b'-', b'_', run.bytes());
    let prefix = &run.get()[..joiner.unwrap_or(0)];
    let text = &run.get()[joiner.map_or(0, |at| at + 1)..];
    if text.len() < 16 {
        return None;
    }
    let whole = padded(run);
    let length = text.len() + whole.end - run.end;
    let is_encoded = length.is_multiple_of(4)
        && length <= LONGEST
        && has_both_cases(text)
        && !chance::is_in_plain_words(text)
        && surprises(text) * 2 >= text.len()
        && prefix.split(JOINERS).all(is_prefix);
    if !is_encoded {
        return None;
    }
    // A path has words or short names between its slashes, or goes on from a host's name.
    let folders = text.split('/').filter(|part| !part.contains(char::is_uppercase));
    let is_path = folders.clone().any(|part| part.len() >= 3 && surprises(part) <= 1)
        || folders.count() > 1 + text.len() / 40
        || run.before().ends_with(['.', '~']) && text.split('/').next().is_some_and(is_prefix);
    (!is_path && !is_cut(whole)).then_some(whole)
}

fn is_prefix(part: &str) -> bool {
    !part.contains(['/', '+']) && is_name(part)
}

fn padded(word: Word<'_>) -> Word<'_> {
    if !word.precedes(b'=') {
        return word;
    }
    let rest = word.after().trim_start_matches('=');
    let padding = word.after().len() - rest.len();
    let fills = |digits: &str| (digits.len() + padding).is_multiple_of(4);
    let is_padding = (1..=2).contains(&padding)
        && (fills(word.get()) || word.get().split_once(JOINERS).is_some_and(|(_, end)| fills(end)))
        && word.get().contains(|c: char| c.is_ascii_uppercase())
        && !rest.starts_with(char::is_alphanumeric);
    if is_padding { Word { end: word.end + padding, ..word } } else { word }
}

/// The opaque word in a run of letters, digits and joiners, unless it is cut or only a quantity.
fn whole_word(run: Word<'_>) -> Option<Word<'_>> {
    if run.bytes().len() < SHORTEST_HEX || is_plainly_a_name(run.get()) {
        return None;
    }
    let word = without_ending(undecorated(run));
    if !is_opaque(word.get()) {
        return None;
    }
    let digit_before = |mark: char| {
        let before = word.before().strip_suffix(mark);
        before.is_some_and(|number| number.ends_with(|c: char| c.is_ascii_digit()))
    };
    let is_fraction =
        digit_before('.') && is_number(word.get().trim_end_matches(char::is_alphabetic));
    let is_colour = word.before().ends_with('#') && word.get().len() == 8;
    let word = with_fraction(padded(word));
    (!is_fraction && !is_colour && !is_cut(run) && !is_cut(word)).then_some(word)
}

/// Rules out most words at a fraction of the cost of [`is_opaque`], and none of which any part is
/// opaque: that takes a digit and a run of hex, or four surprises in a long part or in jumbled ones.
fn is_plainly_a_name(text: &str) -> bool {
    let has_hex = || {
        let mut runs = text.as_bytes().split(|byte| !byte.is_ascii_hexdigit());
        text.bytes().any(|byte| byte.is_ascii_digit()) && runs.any(|run| run.len() >= SHORTEST_HEX)
    };
    chance::is_in_plain_words(text) || chance::most_surprises(text) < 4 && !has_hex()
}

/// The run without a diff's mark, an option's dashes or Markdown's emphasis. In an alphabet that
/// has both cases, a lone joiner at either end is one of the id's own characters.
fn undecorated(run: Word<'_>) -> Word<'_> {
    let trimmed = run.trim_start(b"-_").trim_end(b"-_");
    let first = parts(trimmed.get()).next().unwrap_or_default();
    let is_mixed = has_both_cases(trimmed.get()) && (trimmed.start == run.start || !is_name(first));
    let starts_line = run.get().starts_with('-') && run.line_before(1).is_empty();
    let is_lone = run.get().len() == trimmed.get().len() + 1;
    if is_mixed && is_lone && !starts_line { run } else { trimmed }
}

/// The word without the plain words that follow its random part, as in `1771713838212-backup`.
fn without_ending(mut word: Word<'_>) -> Word<'_> {
    while let Some((start, last)) = word.get().rsplit_once(JOINERS) {
        // A few letters may be the end of an id whose alphabet has the joiners in it.
        let fewest = if parts(start).next_back().is_some_and(is_hex) { 3 } else { 5 };
        if last.len() < fewest || !last.contains(char::is_lowercase) || !chance::is_word(last) {
            break;
        }
        word = word.part(0..start.len());
    }
    word
}

/// A timestamp that serves as an id needs its decimals.
fn with_fraction(word: Word<'_>) -> Word<'_> {
    let after = word.after().strip_prefix('.').unwrap_or_default();
    let decimals = after.bytes().take_while(u8::is_ascii_digit).count();
    let goes_on = after[decimals..].starts_with(char::is_alphanumeric);
    if decimals == 0 || goes_on || !is_number(word.get()) {
        return word;
    }
    Word { end: word.end + 1 + decimals, ..word }
}

fn is_cut(word: Word<'_>) -> bool {
    let bracketed = word.after().strip_prefix('[').and_then(ellipsis::leading).is_some()
        || word.before().strip_suffix(']').is_some_and(ellipsis::ends);
    bracketed || word.is_cut()
}

/// Whether the word is the stem of a file's name, or encoded bytes, and so no id in its own right.
pub(super) fn is_incidental(word: Word<'_>) -> bool {
    let after = &word.after()[..word.after().floor_char_boundary(64)];
    let rest = after.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-_.".contains(c));
    let name = word.text[word.start..word.end + after.len() - rest.len()].trim_end_matches('.');
    word.get().contains(['/', '+']) || name.contains('.') && path::is_file_name(name)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Extractor;

    fn records(text: &str) -> Vec<String> {
        let all = Extractor::default().identifiers(text).into_iter();
        all.filter(|id| id.class == "record").map(|id| id.text).collect()
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { failure_persistence: None, cases: 4000, ..Default::default() })]

        #[test]
        fn no_opaque_word_is_taken_for_a_plain_name(
            word in "([-_]?([a-z]{1,10}|[A-Z]{1,5}|[0-9]{1,9}|[a-f]{1,8}|0x|read|Test)){1,6}",
        ) {
            proptest::prop_assert!(!(is_opaque(&word) && is_plainly_a_name(&word)));
        }
    }

    #[test]
    fn a_word_that_nobody_could_guess_is_a_record_whatever_its_alphabet() {
        for id in [
            "3918402756",
            "6612c0de9b3f47a1d85e20fc",
            "msg_01Hq7ZkVt3mWx9RbN2cLp5Ys",
            "file-Wq7Zk3mVt9RbXn2c",
            "IC_kwDOLm3xQs6Tb9Zr",
            "clx7k2m9q0004zt08h3vbw5nd",
            "Uk7_Zq3M-xW9tRb_N2cLp",
            "qzkxwvbnmtrplkjhgfds",
            "ZkQxWmVtRbNcLp",
            "C07QX4ZKM2B",
            "7K2M-9QX4-P3TD",
            "113-4839201-5573018",
            "1764581203.481927",
            "MDQ6VXNlcjQ4MzkyMDE=",
            "QK7ZW-XBRTM-4HZ9D-OPERA",
            "IC_kwDOLm3xQs6Tb9Z_",
        ] {
            for text in [format!("See `{id}`."), format!(r"a\n{id}\n"), format!("a/b/{id}/c")] {
                assert_eq!(records(&text), [id], "{text}");
            }
        }
    }

    #[test]
    fn names_quantities_and_cut_words_are_not_opaque() {
        for text in [
            "maxMsgWidth setCustomBgFn getHTTPResponseV2 internationalization base64url2json",
            "test_prompt_forwards_the_override x86_64-unknown-linux-gnu utf8mb4_0900_ai_ci",
            "2026-01-22T10-30-55Z sonnet-4-5-20250929 cp311-cp311-manylinux_2_17_x86_64",
            "1000000000 4294967295 2147483648 123456789 0.4839201557 48392015",
            "0x9e3779b9 #4BE91F07 AHHHHHHHHH",
            "Wq7Zk3mVt9Rb… …Wq7Zk3mVt9Rb Wq7Zk3mVt9Rb[...] Wq7Zk3mVt9Rb-...",
            "ghp_Wq7Zk3mVt9RbXn2cLp5Ys password=Wq7Zk3mVt9Rb",
        ] {
            assert_eq!(records(text), [""; 0], "{text}");
        }
    }

    #[test]
    fn a_word_in_a_url_or_a_files_name_is_not_counted_again() {
        let text =
            "https://example.com/runs/3918402756 logs/3918402756/out.txt run-3918402756.json";
        assert_eq!(records(text), [""; 0]);
    }

    #[test]
    fn base64_is_one_word_with_its_prefix_and_a_path_is_not() {
        let words = |text| {
            let stretch = Word { text, start: 0, end: text.trim_end_matches('=').len() };
            within(stretch).iter().map(|word| word.get().to_owned()).collect::<Vec<_>>()
        };
        for encoded in ["Wq7Zk3m/t9RbXn2c+p5Ys8Hd", "sha256-Wq7Zk3m/t9RbXn2c+p5Ys8=="] {
            assert_eq!(words(encoded), [encoded]);
        }
        assert_eq!(words("/v2/Wq7Zk3mVt9RbXn2c"), ["Wq7Zk3mVt9RbXn2c"]);
    }

    #[test]
    fn names_and_dates_at_the_start_are_the_prefix() {
        for (id, body) in [
            ("shared-folder-1764581203481", "1764581203481"),
            ("cs_test_Wq7Zk3mV_t9Rb", "Wq7Zk3mV_t9Rb"),
            ("2026-01-22-9c41d7e2", "9c41d7e2"),
            ("order-113-4839201-5573018", "113-4839201-5573018"),
            ("atom:f6b7c8412d9e03a5", "f6b7c8412d9e03a5"),
        ] {
            assert_eq!(body_of(id), body);
        }
    }
}
