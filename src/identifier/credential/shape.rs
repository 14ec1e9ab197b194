//! What a word's own characters say: a provider's key, random text or encoded bytes.

use std::ops::Range;

use crate::identifier::cues::Cues;
use crate::identifier::opaque::{has_letter_and_digit, is_hex, is_random, is_uuid};
use crate::identifier::word::is_among;

#[rustfmt::skip]
const KEY_PREFIXES: [&str; 56] = [
    "AGE-SECRET-KEY-", "AIza", "AKIA", "ASIA", "ATATT", "GOCSPX-", "LS0tLS1CRUdJTi", "PMAK-", "SG.",
    "dckr_pat_", "doo_v1_", "dop_v1_", "dp.pt.", "dp.st.", "eyJ", "figd_", "gho_", "ghp_", "ghr_",
    "ghs_", "ghu_", "github_pat_", "glpat-", "glrt-", "glsa_", "gsk_", "hf_", "hvb.", "hvs.",
    "lin_api_", "npm_", "ntn_", "nvapi-", "pk_live_", "pk_test_", "pplx-", "pypi-Ag", "r8_",
    "rk_live_", "rk_test_", "sb_secret_", "sbp_", "shpat_", "shpss_", "sk-", "sk_", "sntrys_",
    "tskey-", "whsec_", "xai-", "xapp-", "xoxa-", "xoxb-", "xoxc-", "xoxp-", "ya29.",
];

/// How each of them starts. Nearly every word is ruled out by comparing with all of these at once.
const KEY_STARTS: [u16; KEY_PREFIXES.len()] = {
    let (mut starts, mut index) = ([0; KEY_PREFIXES.len()], 0);
    while index < starts.len() {
        starts[index] = start_of(KEY_PREFIXES[index]);
        index += 1;
    }
    starts
};

static PREFIXES: Cues = Cues::new(&KEY_PREFIXES);

const fn start_of(word: &str) -> u16 {
    match word.as_bytes() {
        &[first, second, ..] => u16::from_le_bytes([first, second]),
        _ => 0,
    }
}

/// Whether a word has the shape of a well-known provider's key, and is no name such as `npm_config_x`.
pub(in crate::identifier) fn is_key(word: &str) -> bool {
    let is_body = |rest: &str| {
        let is_long = |part: &str| part.len() >= 12 && part.contains(|c: char| !c.is_lowercase());
        rest.len() >= 12 && (looks_random(rest) || rest.split(['_', '-', '.', '/']).any(is_long))
    };
    let start = start_of(word);
    if word.len() < 16 || !KEY_STARTS.iter().fold(false, |any, &known| any | (known == start)) {
        return false;
    }
    let mut alike = KEY_PREFIXES.iter().zip(KEY_STARTS).filter(|&(_, known)| known == start);
    alike.any(|(prefix, _)| word.strip_prefix(prefix).is_some_and(is_body))
}

/// Where a text has providers' keys.
pub(super) fn keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut from = 0;
    std::iter::from_fn(move || {
        loop {
            let prefix = PREFIXES.find(text, from)?;
            let (before, rest) = text.split_at(prefix.start);
            from = prefix.end;
            let is_escape = before.bytes().nth_back(2) == Some(b'%');
            if before.ends_with(|c: char| c.is_ascii_alphanumeric()) && !is_escape {
                continue;
            }
            // Only encoded text goes on over a slash.
            let marks: &[u8] = if rest.starts_with(['e', 'L']) { b"_-.+/=" } else { b"_-." };
            let in_key = |byte: &u8| byte.is_ascii_alphanumeric() || is_among(*byte, marks);
            let word = rest[..rest.bytes().take_while(in_key).count()].trim_end_matches('.');
            from = from.max(prefix.start + word.len());
            if is_key(word) {
                return Some(prefix.start..from);
            }
        }
    })
}

/// Whether a word is encoded bytes, whose slashes and hex runs mean nothing.
pub(in crate::identifier) fn is_base64(word: &str) -> bool {
    let mixed = |part: &str| {
        part.len() >= 14 && part.contains(|c: char| c.is_ascii_uppercase()) && is_random(part)
    };
    word.len() >= 40
        && !word.bytes().any(|byte| is_among(byte, b".-_"))
        && word.split(['/', '+']).any(mixed)
}

/// Whether a machine made a value, or a good part of it. Words with a number in them do not count.
pub(super) fn looks_random(value: &str) -> bool {
    let numbers =
        |part: &str| part.split(char::is_alphabetic).filter(|run| !run.is_empty()).count();
    let is_made = |part: &str| match part.len() {
        ..10 => false,
        length if is_hex(part) => length >= 13 && has_letter_and_digit(part) || length >= 24,
        ..14 if !has_letter_and_digit(part) => false,
        length => {
            in_words(part) * 2 < length
                || numbers(part) >= 3
                || length >= 32 && numbers(part) > 0 && in_words(part) * 4 < length * 3
        }
    };
    let parts = || value.split(|c: char| !c.is_ascii_alphanumeric());
    let is_mixed = |part: &&str| part.len() >= 4 && has_letter_and_digit(part) && numbers(part) > 1;
    let is_padded = || {
        value.ends_with('=') && value.len().is_multiple_of(4) && value.contains(char::is_uppercase)
    };
    value.len() >= 10
        && (parts().any(is_made)
            || value.get(value.len().saturating_sub(36)..).is_some_and(is_uuid)
            || is_padded()
            || parts().filter(is_mixed).count() >= 2
            || value.len() >= 20
                && parts().map(in_words).sum::<usize>() * 3 < value.len()
                && parts().any(|part| is_mixed(&part)))
}

/// How many of some letters and digits are in words that could be spoken, as in `readV2Header`.
fn in_words(part: &str) -> usize {
    let is_vowel = |byte: &u8| is_among(byte | 0x20, b"aeiouy");
    let is_word = |run: &&[u8]| {
        let has_one_case = || {
            run[1..].iter().all(u8::is_ascii_lowercase) || run.iter().all(u8::is_ascii_uppercase)
        };
        run.len() >= 3
            && run.iter().any(is_vowel)
            && run.split(is_vowel).all(|consonants| consonants.len() <= 4)
            && has_one_case()
    };
    let joins = |a: &u8, b: &u8| {
        a.is_ascii_alphabetic() && b.is_ascii_lowercase()
            || a.is_ascii_uppercase() && b.is_ascii_uppercase()
    };
    part.as_bytes().chunk_by(joins).filter(is_word).map(<[u8]>::len).sum()
}
