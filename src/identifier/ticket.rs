//! References to an issue tracker: `BILL-1234`, `FEAT-OVEN-001`, `#12672` and `owner/repo#12`.

use super::word::Word;

/// Standards, ciphers, licences and products that are spelled like a tracker's key.
const NOT_TRACKERS: [&str; 48] = [
    "AES", "AGPL", "ANSI", "ARM", "ASCII", "AVX", "BASE", "BSD", "BY", "CC", "CC0", "COVID", "CP",
    "CRC", "ECMA", "ES", "FIPS", "GLM", "GMT", "GPL", "GPT", "HMAC", "HTTP", "IEC", "IEEE", "ISO",
    "JDK", "KOI8", "LATIN", "LGPL", "MD", "MIT", "MPEG", "MPL", "OAUTH", "PHASE", "PKCS", "RFC",
    "RSA", "SHA", "SHA3", "SSL", "STEP", "TLS", "UCS", "UTC", "UTF", "X86",
];

/// How the names of cloud regions such as `US-EAST-1` start.
const REGIONS: [&str; 3] = ["AP", "EU", "US"];

/// Words after which even `#7` or `#333` is a reference.
const CUES: [&str; 11] = [
    "bug", "closes", "fixed", "fixes", "issue", "issues", "mr", "pr", "request", "resolves",
    "ticket",
];

/// The ticket that the word is or starts with, or that it makes with a `#` before it.
pub(super) fn at(word: Word<'_>) -> Option<Word<'_>> {
    if word.follows(b'#') && is_number(word.get()) {
        let reference = Word { start: word.start - 1, ..word };
        return is_reference(reference).then_some(reference);
    }
    keyed(word)
}

/// `owner/repo#12`, given `owner/repo`.
pub(super) fn of_repository(word: Word<'_>) -> Option<Word<'_>> {
    let rest = word.after().strip_prefix('#')?;
    let number = rest.split(|c: char| !c.is_ascii_alphanumeric()).next()?;
    let (owner, repository) = word.get().split_once('/')?;
    let named = |part: &str| part.starts_with(|c: char| c.is_ascii_alphanumeric());
    let fits = is_number(number) && named(owner) && named(repository) && !repository.contains('/');
    fits.then_some(Word { end: word.end + 1 + number.len(), ..word })
}

fn is_number(text: &str) -> bool {
    (1..=7).contains(&text.len())
        && !text.starts_with('0')
        && text.bytes().all(|b| b.is_ascii_digit())
}

fn keyed(word: Word<'_>) -> Option<Word<'_>> {
    if !matches!(word.bytes(), [b'A'..=b'Z', b'A'..=b'Z' | b'0'..=b'9', ..]) {
        return None;
    }
    let (key, rest) = word.get().split_once('-')?;
    if key == "CVE" {
        let (year, serial) = rest.split_once('-')?;
        return (is_number(year) && serial.bytes().all(|b| b.is_ascii_digit())).then_some(word);
    }
    // A key may have more parts, each with a letter.
    let is_part = |part: &&str| {
        part.contains(|c: char| c.is_ascii_uppercase())
            && part.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
            && part.len() <= 16
            && !NOT_TRACKERS.contains(part)
    };
    let parts: usize = rest.split('-').take(4).take_while(is_part).map(|part| part.len() + 1).sum();
    let rest = rest.get(parts..).filter(|_| parts == 0 || !REGIONS.contains(&key))?;
    // A branch is often named for its ticket: `BILL-12-fix-rounding`.
    let (number, slug) = rest.split_once('-').unwrap_or((rest, "a"));
    let fits = (2..=10).contains(&key.len())
        && key.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
        && key.bytes().filter(u8::is_ascii_uppercase).count() >= 2
        && is_number(number.trim_start_matches('0'))
        && slug.starts_with(|c: char| c.is_ascii_lowercase())
        && !NOT_TRACKERS.contains(&key)
        && (parts > 0 || !is_range(key, number));
    fits.then(|| word.part(0..key.len() + 1 + parts + number.len()))
}

/// `WP14-16` and the `Z0-9` of a character class count from one number to another.
fn is_range(key: &str, number: &str) -> bool {
    let first = &key[key.trim_end_matches(|c: char| c.is_ascii_digit()).len()..];
    first.len() == number.len() && first < number
}

/// Tells a reference from a list number, a colour, an anchor and a character entity.
fn is_reference(reference: Word<'_>) -> bool {
    let line = reference.line_before(40).to_ascii_lowercase();
    let last =
        line.trim_end().rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    if CUES.contains(&last) {
        return true;
    }
    let digits = &reference.get()[1..];
    let attached = line.ends_with(|c: char| c.is_ascii_alphanumeric() || "&#$/".contains(c));
    let styled = ["color", "background", "border", "fill", "solid", "shadow", "stroke"];
    let colour = match digits.len() {
        3 => {
            let grey = digits.bytes().all(|digit| Some(digit) == digits.bytes().next());
            grey || styled.iter().any(|word| line.contains(word))
        }
        6 => true,
        _ => false,
    };
    !attached && !colour && digits.len() >= 2
}

#[cfg(test)]
mod tests {
    use crate::identifier::Class;
    use crate::identifier::table::{no, yes};

    #[test]
    fn tickets_are_keyed_or_numbered() {
        yes(
            Class::Ticket,
            &[
                ("for BILL-1234;", "BILL-1234"),
                ("修复BILL-1234的问题", "BILL-1234"),
                ("branch fix/OPS2-71-rounding", "OPS2-71"),
                ("(FEAT-KILN-001).", "FEAT-KILN-001"),
                ("PLAN-LID20-EXACT-002-draft", "PLAN-LID20-EXACT-002"),
                ("CVE-2026-01234", "CVE-2026-01234"),
                ("Merge (#12672)", "#12672"),
                ("PR #7", "#7"),
                ("see acme/ledger#12.", "acme/ledger#12"),
            ],
        );
    }

    #[test]
    fn standards_colours_and_list_numbers_are_not_tickets() {
        no(&[
            "UTF-8",
            "SHA-256",
            "ISO-8601",
            "GPT-4",
            "AES-GCM-256",
            "ECDHE-RSA-2048",
            "US-EAST-1",
            "YYYY-MM-DD",
            "bill-1234",
            "A-1",
            "2026-12-25",
            "[A-Z0-9]",
            "WP14-16",
            "option #2",
            "color: #123",
            "#333",
            "#282828",
            "#000",
            "&#8230;",
            "page#12",
        ]);
    }
}
