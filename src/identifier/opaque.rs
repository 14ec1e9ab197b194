//! Identifiers made of random characters: UUIDs, hashes and record ids.

use super::Class;
use super::word::{Kinds, Shape, Word, is_among};

/// The length of the shortest opaque identifier, a short commit hash.
pub(super) const SHORTEST: usize = 7;
/// A record id with no digit has a prefix, `_` and at least 14 letters.
pub(super) const SHORTEST_WITHOUT_DIGIT: usize = 16;

const UUID_LENGTH: usize = 36;
const ULID_LENGTH: usize = 26;

/// Before a colon, these say what the value is. They are not part of it.
const LABELS: [&str; 14] = [
    "checksum", "commit", "etag", "guid", "hash", "head", "id", "key", "password", "ref", "rev",
    "secret", "token", "uuid",
];

/// The prefixes of model APIs' own message and call ids.
const API_PREFIXES: [&str; 11] =
    ["call", "chatcmpl", "ctc", "fc", "msg", "prt", "resp", "rs", "srvtoolu", "toolu", "tooluse"];

/// The prefixes of cloud resource ids whose body may be only 8 hex digits.
const RESOURCE_PREFIXES: [&str; 12] =
    ["acl", "ami", "eni", "i", "igw", "nat", "rtb", "sg", "snap", "subnet", "vol", "vpc"];

/// Hex words, and the starts of the UUIDs that documentation uses.
const WELL_KNOWN: [&str; 5] = ["123e4567", "550e8400", "cafebabe", "deadbeef", "ed25519"];

pub(crate) fn is_hex(text: &str) -> bool {
    !text.is_empty() && hex_digits(text) == text.len()
}

/// Counted without a branch, which letters and digits in random order would keep mispredicting.
fn hex_digits(text: &str) -> usize {
    text.bytes().map(|byte| usize::from(byte.is_ascii_hexdigit())).sum()
}

pub(crate) fn has_letter_and_digit(text: &str) -> bool {
    text.bytes().any(|b| b.is_ascii_digit()) && text.bytes().any(|b| b.is_ascii_alphabetic())
}

/// Whether the text is a UUID or the start of one, dashes and all.
pub(crate) fn starts_uuid(text: &str) -> bool {
    let fits = |(at, byte): (usize, u8)| match at {
        8 | 13 | 18 | 23 => byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    text.len() <= UUID_LENGTH && text.bytes().enumerate().all(fits)
}

pub(crate) fn is_uuid(text: &str) -> bool {
    let is_dash = |at: usize| text.as_bytes()[at] == b'-';
    text.len() == UUID_LENGTH && [8, 13, 18, 23].into_iter().all(is_dash) && hex_digits(text) == 32
}

pub(crate) fn is_long_hash(text: &str) -> bool {
    matches!(text.len(), 32 | 40 | 64) && is_hex(text) && has_letter_and_digit(text)
}

/// Whether hex digits look typed rather than random, as `abc123` and `deadbeef` do.
pub(crate) fn is_dummy(text: &str) -> bool {
    let mut last = None;
    let mut last_but_one = None;
    let mut rising = [0; 2];
    let mut count: usize = 0;
    for digit in text.bytes().filter_map(|byte| char::from(byte).to_digit(16)) {
        let rises_from =
            |earlier: Option<u32>| earlier.is_some_and(|earlier| digit.wrapping_sub(earlier) <= 1);
        rising[0] += usize::from(rises_from(last));
        rising[1] += usize::from(rises_from(last_but_one));
        last_but_one = last.replace(digit);
        count += 1;
    }
    let counts_up = |gap: usize| rising[gap - 1] * 10 >= count.saturating_sub(gap) * 7;
    // `abc123` counts up in runs; `a1b2c3` does so at every second place.
    counts_up(1) || counts_up(2) || WELL_KNOWN.iter().any(|word| text.contains(word))
}

/// A whole word of 7 to 12 hex digits, unless it is a colour, a number or cut.
pub(super) fn is_short_hash(word: Word<'_>) -> bool {
    let text = word.get();
    let lower_hex = |byte: u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    if !(SHORTEST..=12).contains(&text.len()) || !text.bytes().all(lower_hex) {
        return false;
    }
    let exponent = text.split_once('e').is_some_and(|(_, power)| power.len() <= 2)
        && text.bytes().filter(u8::is_ascii_alphabetic).count() == 1
        && text.contains("000");
    has_letter_and_digit(text)
        && !word.before().ends_with('#')
        && !exponent
        && (!word.is_cut() || is_in_range(word))
}

/// Whether the word is one end of a git range, `a...b`.
fn is_in_range(word: Word<'_>) -> bool {
    let revision = |c: char| c.is_ascii_alphanumeric();
    let next = word.after().strip_prefix("...").map(|rest| rest.split(|c| !revision(c)).next());
    let last = word.before().strip_suffix("...").map(|rest| rest.rsplit(|c| !revision(c)).next());
    let other = next.or(last).flatten().unwrap_or_default();
    !other.is_empty() && (other.len() >= SHORTEST || !is_hex(other))
}

/// The UUIDs and long hashes in a word, wherever they are not part of a longer run.
pub(super) fn inside(word: Word<'_>) -> impl Iterator<Item = (Class, Word<'_>)> {
    let text = word.get();
    // Any 32 bytes in a row hold one of these blocks whole.
    let in_id = |all, &byte: &u8| all & (byte.is_ascii_hexdigit() | (byte == b'-'));
    let (blocks, _) = text.as_bytes().as_chunks::<16>();
    let may_hold = text.len() >= 32 && blocks.iter().any(|block| block.iter().fold(true, in_id));
    let mut from = if may_hold { 0 } else { text.len() };
    let run = move |at: usize| text[at..].bytes().take_while(u8::is_ascii_alphanumeric).count();
    std::iter::from_fn(move || {
        while from + 32 <= text.len() {
            let (start, length) = (from, run(from));
            from = text.ceil_char_boundary(start + length + 1);
            // Percent-encoding and `0x` stick to the front of an id.
            let stuck = text[..start].ends_with('%') || text[start..].starts_with("0x");
            let (start, length) =
                if stuck && length > 2 { (start + 2, length - 2) } else { (start, length) };
            let uuid_end = start + UUID_LENGTH;
            if length == 8 && text.get(start..uuid_end).is_some_and(is_uuid) && run(uuid_end) == 0 {
                from = uuid_end;
                return Some((Class::Uuid, word.part(start..uuid_end)));
            }
            if is_long_hash(&text[start..start + length]) {
                return Some((Class::Hash, word.part(start..start + length)));
            }
        }
        None
    })
}

/// The record id that the word is, or that it ends together with a `prefix:` before it.
/// `whole` is its shape, or that of a word that holds it.
pub(super) fn record(word: Word<'_>, whole: Shape) -> Option<Word<'_>> {
    let bytes = word.bytes();
    let has_prefix = || {
        let is_joined = whole.has(Kinds::UNDERSCORE.or(Kinds::DASH));
        is_joined && matches!(bytes[0], b'a'..=b'z' | b'_')
    };
    if bytes.len() < 8 || !(word.follows(b':') || has_prefix() || bytes.len() == ULID_LENGTH) {
        return None;
    }
    let text = word.get();
    let (prefix, body) = text.split_at(text.len() - last_part(text).len());
    let self_evident = |body| is_uuid(body) || is_long_hash(body) || is_ulid(body);
    if word.is_cut() && !self_evident(body) {
        return None;
    }
    let hex_body = |body| is_hex(body) && has_letter_and_digit(body) && !is_dummy(body);
    if let Some(prefix) = colon_prefix(word.before())
        && (self_evident(text) || hex_body(text) || text.len() >= 16 && is_random(text))
    {
        return Some(Word { start: word.start - prefix.len() - 1, ..word });
    }
    let is_record = match prefix.as_bytes() {
        [] => is_ulid(body),
        [name @ .., separator] if is_prefix(name) => match separator {
            b'_' => self_evident(body) || body.len() >= 12 && hex_body(body) || is_random(body),
            _ => {
                let resource = RESOURCE_PREFIXES.contains(&&prefix[..name.len()]);
                hex_body(body) && (body.len() >= 16 || resource && body.len() >= 8)
            }
        },
        _ => false,
    };
    is_record.then_some(word)
}

/// The `prefix` of a text that ends in `prefix:`.
pub(crate) fn colon_prefix(before: &str) -> Option<&str> {
    let rest = before.strip_suffix(':')?.as_bytes();
    let named =
        |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'/');
    let start = rest.len() - rest.iter().rev().take(25).take_while(named).count();
    let escape = usize::from(rest[..start].ends_with(b"\\") && start < rest.len());
    let prefix = &before[start + escape..rest.len()];
    let last_word = prefix.rsplit(['_', '-']).next().unwrap_or(prefix);
    let plain = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-');
    let fits = (2..=20).contains(&prefix.len())
        && prefix.starts_with(|c: char| c.is_ascii_lowercase())
        && prefix.bytes().all(plain)
        && !LABELS.contains(&last_word);
    fits.then_some(prefix)
}

/// `cus` or `cs_test`, but not an API's own.
fn is_prefix(name: &[u8]) -> bool {
    let first = name.split(|&byte| byte == b'_').next().unwrap_or(name);
    (1..=12).contains(&name.len())
        && name.iter().all(|byte| matches!(byte, b'a'..=b'z' | b'_'))
        && !API_PREFIXES.iter().any(|prefix| prefix.as_bytes() == first)
}

/// The UUID that ends an id, or else what follows its last mark.
pub(crate) fn last_part(id: &str) -> &str {
    let uuid = id.len().checked_sub(UUID_LENGTH).and_then(|start| id.get(start..));
    let last = || id.bytes().rposition(|b| is_among(b, b":_-/")).map_or(id, |at| &id[at + 1..]);
    uuid.filter(|uuid| is_uuid(uuid)).unwrap_or_else(last)
}

/// Where the eighth random character of a body ends. Time-ordered ids open with a clock.
pub(crate) fn eighth_random(body: &str) -> usize {
    match body {
        uuid if is_uuid(uuid) && uuid.as_bytes()[14] == b'7' => 25,
        ulid if is_ulid(ulid) => 18,
        _ => 8,
    }
}

fn is_ulid(text: &str) -> bool {
    let crockford = |b: u8| matches!(b, b'0'..=b'9' | b'A'..=b'Z') && !b"ILOU".contains(&b);
    text.len() == ULID_LENGTH
        && text.starts_with('0')
        && text.bytes().all(crockford)
        && !is_hex(text)
}

/// Whether letters and digits alternate as they do by chance, and not as in `camelCase2`.
pub(crate) fn is_random(text: &str) -> bool {
    let bytes = text.as_bytes();
    if bytes.len() < 10 || !bytes.iter().all(u8::is_ascii_alphanumeric) || is_hex(text) {
        return false;
    }
    let kind =
        |byte: &u8| u8::from(byte.is_ascii_digit()) + 2 * u8::from(byte.is_ascii_uppercase());
    let runs = || bytes.chunk_by(|a, b| kind(a) == kind(b));
    let is_wordy = |run: &&[u8]| {
        run.len() >= 3 && run[0].is_ascii_lowercase() && run.iter().any(|b| b"aeiouy".contains(b))
    };
    let in_words: usize = runs().filter(is_wordy).map(<[u8]>::len).sum();
    let enough = if has_letter_and_digit(text) { 10 } else { 14 };
    bytes.len() >= enough && runs().count() * 3 >= bytes.len() && in_words * 5 <= bytes.len() * 2
}

/// The ARN of which the word is a part after a colon.
pub(super) fn arn_around(word: Word<'_>) -> Option<Word<'_>> {
    let near = word.line_before(64);
    let in_arn =
        |c: char| c.is_ascii_alphanumeric() || c.is_ascii() && is_among(c as u8, b":/_-.+=@");
    let chunk = &near[near.trim_end_matches(in_arn).len()..];
    let start = word.start
        - (chunk.len() - chunk.as_bytes().windows(7).position(|run| run == b"arn:aws")?);
    let end = word.end + word.after().find(|c| !in_arn(c)).unwrap_or(word.after().len());
    let arn = Word { start, end, ..word }.trim_end(b".:");
    let template = arn.after().starts_with(['*', '$', '{', '<']) && !arn.after().starts_with("**");
    (arn.get().matches(':').count() >= 5 && !template).then_some(arn)
}

#[cfg(test)]
mod tests {
    use crate::identifier::Class;
    use crate::identifier::table::{no, yes};

    const UUID: &str = "9c41d7e2-5b0a-4f3c-8e17-d2a6b94c07f5";
    const SHA: &str = "4be91f07c3a85d26e0b7f9142c68da35017e9bf2";

    #[test]
    fn uuids_are_found_in_either_case_and_beside_any_prose() {
        let upper = UUID.to_uppercase();
        yes(
            Class::Uuid,
            &[
                (&format!("job {UUID}."), UUID),
                (&format!("{{{upper}}}"), &upper),
                (&format!("任务{UUID}已完成"), UUID),
                (&format!("задача{UUID}готова"), UUID),
                (&format!("2026-01-22-{UUID}"), UUID),
                (&format!("id:{UUID}"), UUID),
                (&format!("waiting for {UUID}..."), UUID),
                (&format!(r"first\n{UUID}\n"), UUID),
            ],
        );
        no(&[&UUID[..35], &format!("{UUID}0"), "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"]);
    }

    #[test]
    fn hashes_are_long_or_short_commit_hashes() {
        yes(
            Class::Hash,
            &[
                (&format!("commit {SHA}"), SHA),
                (&SHA[..32].to_uppercase(), &SHA[..32].to_uppercase()),
                (&format!("0x{SHA}"), SHA),
                ("fixed in `4be91f0`.", "4be91f0"),
                ("提交4be91f07c3a8了", "4be91f07c3a8"),
                ("git log main...4be91f0", "4be91f0"),
            ],
        );
        no(&[
            "4be91f",
            "4be91f07c3a85",
            "1234567",
            "defaced",
            "#4be91f07",
            "0x4be91f07",
            "ed25519",
            "abc123def456",
            "a1b2c3d4e5f6",
            "4be91f07…",
            "4be91f07...",
            "100000e3",
            &"0".repeat(40),
        ]);
    }

    #[test]
    fn a_record_is_a_prefix_and_an_opaque_body() {
        let same = |id: &'static str| (id, id);
        let (atom, digest) = (format!("atom:{UUID}"), format!("sha256:{SHA}"));
        yes(
            Class::Record,
            &[
                (&format!("**{atom}**"), &atom),
                (&format!("image@{digest},"), &digest),
                ("见atom:f6b7c8412d9e03a5。", "atom:f6b7c8412d9e03a5"),
                same("cus_Nf3kQz81LmXw2T"),
                same("cus_QxRtZwKpLmVbNs"),
                same("i-0abf7c2e91d4b6085"),
                same("sg-903e4f8a"),
                same("01J9ZK3M7QW8X2V5T6RBN4HCDE"),
                same("arn:aws:iam::210987654321:role/deploy"),
                same("arn:aws:s3:::ledger-exports"),
            ],
        );
        no(&[
            "atom:f6b7c841…",
            "cus_Nf3kQz81Lm...",
            "toolu_01Ab3dXk9QzLm27TvNw5YcHs",
            "call_Zk93LmQx71TbVw20",
            "get_userById2Factor",
            "test_parse_v2_header",
            "is_TestHandlerRegistered",
            "arn:aws:s3:::${bucket}",
        ]);
    }
}
