//! Tells letters and digits that chance put together from those that a person did.
//!
//! Words, and names that are made of words, hold few surprises: they come in long runs of one case,
//! and their letters pair up in a third of the possible ways. Random text has a surprise at about
//! every second character, whatever its alphabet.

/// For each letter, those that often follow it in English and in source code. They make up 98 % of
/// the pairs in the words of public sessions.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy",
    "abeiloprsuy",
    "acehiklorstuy",
    "adegilorsuvy",
    "abcdefghilmnopqrstvwxy",
    "aefilortuy",
    "aeghilnorsu",
    "aeimortu",
    "abcdefglmnoprstvxz",
    "aeosu",
    "eins",
    "adeilostuvy",
    "abeimopsu",
    "acdefgiklnorstuvy",
    "abcdfgijklmnoprstuvw",
    "aehiloprstu",
    "lu",
    "acdefgiklmnoprstuvwy",
    "acehiklmopstuwy",
    "acehilorstuy",
    "abcdefgilmnprst",
    "aeio",
    "aehinors",
    "ceipt",
    "eimnpst",
    "ae",
];

/// [`FOLLOWERS`] with a bit for each letter.
const FOLLOWER_BITS: [u32; 26] = {
    let mut table = [0; 26];
    let mut letter = 0;
    while letter < table.len() {
        table[letter] = bits(FOLLOWERS[letter].as_bytes());
        letter += 1;
    }
    table
};

const VOWELS: u32 = bits(b"aeiouy");

const fn bits(letters: &[u8]) -> u32 {
    match letters {
        [first, rest @ ..] => 1 << (*first - b'a') | bits(rest),
        [] => 0,
    }
}

const SHORT_WORDS: [&[u8; 2]; 17] = [
    b"as", b"at", b"by", b"db", b"id", b"if", b"in", b"io", b"is", b"it", b"my", b"no", b"of",
    b"ok", b"on", b"or", b"to",
];

/// A shorter run reads as a word too often by chance to count as one.
const SHORTEST_SURE_WORD: usize = 4;

/// How many things in an ASCII text a name would not have. Marks only part its runs.
pub(crate) fn surprises(text: &str) -> usize {
    let mut count = 0;
    let mut words = 0;
    for run in runs(text) {
        let in_run = surprises_in(run);
        count += in_run;
        words += usize::from(in_run == 0 && run.len() >= SHORTEST_SURE_WORD);
    }
    // Beside real words, an odd run is an abbreviation, as in `maxMsgWidth`.
    count.saturating_sub(words)
}

/// No part of the text between marks has more [`surprises`] than this. One pass gives it.
pub(super) fn most_surprises(text: &str) -> usize {
    runs(text).map(surprises_in).sum()
}

/// Whether each run of letters and digits is one word with few surprises, as in most paths and names
/// with underscores.
pub(super) fn is_in_plain_words(text: &str) -> bool {
    const MOST_ODD_PAIRS: u32 = 3;
    let mut followers = u32::MAX;
    let mut odd_pairs = 0;
    for byte in text.bytes() {
        let is_first = followers == u32::MAX;
        if byte.is_ascii_lowercase() || is_first && byte.is_ascii_uppercase() {
            let letter = (byte | 0x20) - b'a';
            odd_pairs += !followers >> letter & 1;
            followers = FOLLOWER_BITS[usize::from(letter)];
        } else if byte.is_ascii_alphanumeric() || odd_pairs > MOST_ODD_PAIRS {
            return false;
        } else {
            followers = u32::MAX;
            odd_pairs = 0;
        }
    }
    odd_pairs <= MOST_ODD_PAIRS
}

/// Whether the text is one word that could be spoken.
pub(super) fn is_word(text: &str) -> bool {
    let mut runs = runs(text);
    runs.next().is_some_and(|run| run.len() == text.len() && surprises_in(run) == 0)
}

/// The runs of digits, of capitals, and of small letters with the capital before them.
pub(super) fn runs(text: &str) -> impl Iterator<Item = &[u8]> {
    let mut rest = text.as_bytes();
    std::iter::from_fn(move || {
        rest = &rest[rest.iter().position(u8::is_ascii_alphanumeric)?..];
        let leading = |from: usize, fits: fn(&u8) -> bool| {
            rest[from..].iter().take_while(|byte| fits(byte)).count()
        };
        let length = match leading(0, u8::is_ascii_uppercase) {
            0 if rest[0].is_ascii_digit() => leading(0, u8::is_ascii_digit),
            capitals @ (0 | 1) => capitals + leading(capitals, u8::is_ascii_lowercase),
            // The last capital of `HTTPServer` starts the next word.
            capitals if rest.get(capitals).is_some_and(u8::is_ascii_lowercase) => capitals - 1,
            capitals => capitals,
        };
        let (run, later) = rest.split_at(length);
        rest = later;
        Some(run)
    })
}

fn surprises_in(run: &[u8]) -> usize {
    match run {
        [b'0'..=b'9', ..] => run.len().div_ceil(3),
        [first, second] if SHORT_WORDS.contains(&&[first | 0x20, second | 0x20]) => 0,
        [_] | [_, _] => run.len(),
        _ => {
            let mut followers = u32::MAX;
            let mut letters = 0;
            let mut odd_pairs = 0;
            for letter in run.iter().map(|letter| (letter | 0x20) - b'a') {
                odd_pairs += !followers >> letter & 1;
                letters |= 1 << letter;
                followers = FOLLOWER_BITS[usize::from(letter)];
            }
            odd_pairs as usize + usize::from(letters & VOWELS == 0)
        }
    }
}
