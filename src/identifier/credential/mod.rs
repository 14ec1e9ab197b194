//! Credentials, which are masked wherever text is shown and never become identifiers.

mod label;

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

use self::label::Label;
use super::opaque::{colon_prefix, has_letter_and_digit, is_random};
use super::path::{base_name, is_file_name};
use super::word::is_among;

/// What stands in for a credential.
pub(crate) const MASK: &str = "[masked]";

const KEY_PREFIXES: [&str; 35] = [
    "AIza",
    "AKIA",
    "ASIA",
    "GOCSPX-",
    "SG.",
    "dop_v1_",
    "eyJ",
    "gho_",
    "ghp_",
    "ghr_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glpat-",
    "gsk_",
    "hf_",
    "hvs.",
    "lin_api_",
    "npm_",
    "pk_live_",
    "pk_test_",
    "pypi-Ag",
    "rk_live_",
    "rk_test_",
    "sbp_",
    "shpat_",
    "sk-",
    "sk_",
    "whsec_",
    "xai-",
    "xapp-",
    "xoxa-",
    "xoxb-",
    "xoxp-",
    "ya29.",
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

const fn start_of(word: &str) -> u16 {
    match word.as_bytes() {
        &[first, second, ..] => u16::from_le_bytes([first, second]),
        _ => 0,
    }
}

/// Query parameters that carry a credential, besides those with a label's name.
const PARAMETERS: [&str; 7] = ["auth", "code", "jwt", "pass", "session", "sig", "signature"];

/// Hosts whose URLs end in the credential itself.
const WEBHOOKS: [&str; 3] =
    ["api.telegram.org/bot", "hooks.slack.com/services/", "discord.com/api/webhooks/"];

/// Whether a word has the shape of a well-known provider's key.
pub(super) fn is_key(word: &str) -> bool {
    let keyed = |prefix: &&str| {
        word.strip_prefix(*prefix).is_some_and(|rest| {
            rest.len() >= 12 && rest.bytes().any(|b| b.is_ascii_digit() || b.is_ascii_uppercase())
        })
    };
    let starts_alike = |start| KEY_STARTS.iter().fold(false, |any, &own| any | (own == start));
    word.len() >= 16 && starts_alike(start_of(word)) && KEY_PREFIXES.iter().any(keyed)
}

/// Whether a word is encoded bytes, whose slashes and hex runs mean nothing.
pub(super) fn is_base64(word: &str) -> bool {
    let mixed = |part: &str| {
        part.len() >= 14 && part.contains(|c: char| c.is_ascii_uppercase()) && is_random(part)
    };
    word.len() >= 40
        && !word.bytes().any(|byte| is_among(byte, b".-_"))
        && word.split(['/', '+']).any(mixed)
}

/// Whether the text before a value labels it as a credential. A label also fits much that is none,
/// so a location is exempt, and after a doubtful one so is anything that is not `opaque`.
pub(crate) fn is_labelled(before: &str, value: &str, opaque: bool) -> bool {
    let is_location =
        || value.starts_with(['/', '~']) && is_file_name(base_name(value)) || value.contains("://");
    // No credential names its own kind, as `atom:f6b7…` does.
    let names_its_kind = || value.find(':').is_some_and(|at| colon_prefix(&value[..=at]).is_some());
    match label::before(before) {
        Some(Label::Certain) => opaque || !is_location(),
        Some(Label::Likely) => opaque && !is_location() && !names_its_kind(),
        None => false,
    }
}

/// The URL without its password and token-like values.
pub(super) fn mask_url(url: &str) -> Cow<'_, str> {
    replace(url, url_secrets(url))
}

fn url_secrets(url: &str) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    let Some(start) = memmem::find(url.as_bytes(), b"://").map(|at| at + 3) else { return secrets };
    let end_from =
        |from: usize| url[from..].find(['/', '?', '#']).map_or(url.len(), |at| from + at);
    let mut end = end_from(start);
    // A password that was not escaped may hold those characters, and then stands where a port would.
    let is_no_port = |(_, port): (&str, &str)| {
        !port.contains(['@', ']']) && !port.bytes().all(|byte| byte.is_ascii_digit())
    };
    if url[start..end].rsplit_once(':').is_some_and(is_no_port) {
        end = url[end..].find('@').map_or(end, |at| end_from(end + at));
    }
    if let Some(user_end) = url[start..end].rfind('@').map(|at| start + at) {
        match url[start..user_end].find(':') {
            Some(colon)
                if start + colon + 1 < user_end
                    && &url[start + colon + 1..user_end] != "x-oauth-basic" =>
            {
                secrets.push(start + colon + 1..user_end)
            }
            _ if user_end - start >= 16 => secrets.push(start..user_end),
            _ => {}
        }
    }
    let hooked = WEBHOOKS.iter().any(|hook| url[start..].starts_with(hook));
    let mut offset = end;
    for part in url[end..].split(['/', '?', '&', '#', ';']) {
        let (name, value) = part.split_once('=').unwrap_or(("", part));
        let last_word = name.rsplit(['_', '-']).next().unwrap_or(name);
        let named = label::of_name(name).is_some()
            || value.len() >= 8 && PARAMETERS.iter().any(|own| own.eq_ignore_ascii_case(last_word));
        let random = value.len() >= if hooked { 20 } else { 32 }
            && (hooked || !name.is_empty() && is_random(value));
        if !value.is_empty() && (named || random || is_key(value)) {
            secrets.push(offset + part.len() - value.len()..offset + part.len());
        }
        offset += part.len() + 1;
    }
    secrets
}

/// Where a text has credentials, in order.
pub(crate) fn spans(text: &str) -> Vec<Range<usize>> {
    let mut secrets = private_keys(text);
    let ends_value = |c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '`');
    let in_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.' | '/' | '~' | '+');
    let mut from = 0;
    while let Some(start) = text[from..]
        .find(|c: char| !ends_value(c) && !matches!(c, ':' | '=' | '*' | '\\' | '>' | '|'))
        .map(|at| from + at)
    {
        let rest = &text[start..];
        // Letters in ASCII need no decoding, and are most of any word.
        let plain = rest.bytes().take_while(u8::is_ascii_alphabetic).count();
        let word = &rest[..rest[plain..].find(|c| !in_word(c)).map_or(rest.len(), |at| plain + at)];
        let value = || {
            let value = &rest[..rest.find(ends_value).unwrap_or(rest.len())];
            value
                .split("</")
                .next()
                .unwrap_or(value)
                .trim_end_matches([',', ';', '.', ')', '\\', '*'])
        };
        let mut length = word.len();
        if rest[length..].starts_with("://") {
            length = value().len().max(length);
            secrets.extend(
                url_secrets(value()).into_iter().map(|span| start + span.start..start + span.end),
            );
        } else if is_key(word) {
            secrets.push(start..start + word.trim_end_matches('.').len());
        } else if label::is_password_flag(&text[..start], word) {
            length = value().len().max(length);
            secrets.push(start + 2..start + length);
        } else if label::before(&text[..start]).is_some()
            && !matches!(word, "Basic" | "Bearer" | "is" | "str" | "string")
            && value() != MASK
        {
            let value = quoted(&text[..start], rest).unwrap_or_else(value);
            let opaque = value.len() >= 8
                && has_letter_and_digit(value)
                && !is_file_name(base_name(value))
                && !is_ticket_like(value)
                || is_random(value);
            if !value.is_empty() && is_labelled(&text[..start], value, opaque) {
                length = value.len();
                secrets.push(start..start + length);
            }
        }
        from = text.ceil_char_boundary(start + length.max(1));
    }
    secrets.sort_by_key(|span| span.start);
    secrets
}

/// The whole of a quoted value, spaces and all.
fn quoted<'a>(before: &str, rest: &'a str) -> Option<&'a str> {
    let quote = before.chars().next_back().filter(|c| "\"'".contains(*c))?;
    let opens = before[..before.len() - 1].ends_with([' ', '=', ':', '\\']);
    let near = &rest[..rest.floor_char_boundary(256)];
    near.split_once(quote)
        .map(|(value, _)| value.trim_end_matches('\\'))
        .filter(|value| opens && !value.contains('\n'))
}

fn is_ticket_like(value: &str) -> bool {
    value.split_once('-').is_some_and(|(key, number)| {
        key.bytes().all(|byte| byte.is_ascii_uppercase())
            && number.bytes().all(|byte| byte.is_ascii_digit())
    })
}

fn private_keys(text: &str) -> Vec<Range<usize>> {
    const MARK: &str = "PRIVATE KEY-----";
    // Building a searcher costs more than this test, and most texts are a word or two.
    if !text.contains(MARK) {
        return Vec::new();
    }
    let mut marks = text.match_indices(MARK).map(|(at, _)| at);
    std::iter::from_fn(|| Some(marks.next()? + MARK.len()..marks.next().unwrap_or(text.len())))
        .collect()
}

/// The text with each of the spans, which are sorted by their start, replaced by [`MASK`].
pub(crate) fn replace(text: &str, secrets: Vec<Range<usize>>) -> Cow<'_, str> {
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    let (mut masked, mut from) = (String::new(), 0);
    for span in secrets {
        if span.start >= from {
            masked.extend([&text[from..span.start], MASK]);
        }
        from = from.max(span.end);
    }
    Cow::Owned(masked + &text[from..])
}

/// The text with every credential masked.
pub(crate) fn mask(text: &str) -> Cow<'_, str> {
    replace(text, spans(text))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::identifier::Class;
    use crate::identifier::table::{no, yes};

    const HEX: &str = "7d2e90c4b1f85a36e04c9b72d81f6a53";

    #[test]
    fn labelled_values_and_known_shapes_are_masked_and_are_no_identifiers() {
        let shaped =
            ["sk_live_", "ghp_", "sk-ant-"].map(|prefix| format!("{prefix}Zq81LmXw2TNf3kQz7Yb"));
        let labelled = [
            "API_KEY=",
            "\"accessToken\": \"",
            "--secret ",
            "Authorization: Bearer ",
            "the password is ",
            "**Token:** `",
            "the token ",
        ];
        for text in shaped.iter().cloned().chain(labelled.map(|label| format!("{label}{HEX}"))) {
            no(&[&text]);
            assert!(mask(&text).ends_with(MASK), "{text} gave {}", mask(&text));
        }
        assert_eq!(mask("password='two w0rds!' ok"), "password='[masked]' ok");
        assert_eq!(mask("PGPASSWORD=p@ss/w0rd psql"), "PGPASSWORD=[masked] psql");
        assert_eq!(
            mask("-----BEGIN PRIVATE KEY-----\nMIIE"),
            "-----BEGIN PRIVATE KEY-----[masked]"
        );
    }

    #[test]
    fn a_label_is_found_in_each_way_of_writing_one() {
        for form in [
            "GITHUB_TOKEN_PROD={}",
            "SECRET_KEY_BASE={}",
            "DB_PASS={}",
            "key={}",
            "apikey:{}",
            "os.environ[\"API_TOKEN\"] = \"{}\"",
            "const token: string = '{}'",
            "{\"name\":\"API_TOKEN\",\"value\":\"{}\"}",
            "- name: DB_PASSWORD\n  value: {}",
            "token (prod): {}",
            "Cookie: a=1; session={}",
            "<password>{}</password>",
            "| password | {} |",
            "password:\n  {}",
            "mysql -u root -p{} db",
            "sshpass -p {} ssh host",
            "curl -u admin:{} localhost",
            "our API key {}",
        ] {
            no(&[&form.replace("{}", HEX)]);
            assert_eq!(mask(&form.replace("{}", HEX)), form.replace("{}", MASK));
        }
    }

    #[test]
    fn a_key_that_names_something_is_an_identifier() {
        let record = format!("atom:{HEX}");
        yes(Class::Record, &[(&format!("**Key**: {record}"), &record)]);
        for label in [
            "primary key ",
            "primary key: ",
            "\"idempotency_key\": \"",
            "token_id=",
            "PASS ",
            "the key ",
        ] {
            yes(Class::Hash, &[(&format!("{label}{HEX}"), HEX)]);
        }
    }

    #[test]
    fn a_url_keeps_all_but_its_credentials() {
        let cases = [
            ("postgres://ann:hunter2@db.example.com/x", "postgres://ann:[masked]@db.example.com/x"),
            (
                &format!("https://example.com/a?page=2&api_key={HEX}"),
                "https://example.com/a?page=2&api_key=[masked]",
            ),
            ("postgres://u:ab/85#x@db/x", "postgres://u:[masked]@db/x"),
            (
                "redis://a-very-long-user-name:hunter2@db",
                "redis://a-very-long-user-name:[masked]@db",
            ),
            ("http://localhost:8080/@scope/name", "http://localhost:8080/@scope/name"),
            (&format!("https://{HEX}@example.com/a"), "https://[masked]@example.com/a"),
        ];
        yes(Class::Url, &cases);
        for (url, masked) in cases {
            assert_eq!(mask(&format!("at {url}, then")), format!("at {masked}, then"));
        }
    }

    #[test]
    fn ordinary_text_beside_a_label_is_left_alone() {
        for text in [
            "Key decisions: none",
            "the key is simple",
            "\"key\": \"BILL-1234\"",
            "key: src/a.rs",
            "monkey: 7d2e90c4",
            "max_tokens: 4096",
            "a token budget",
        ] {
            assert_eq!(mask(text), text);
        }
        yes(Class::Ticket, &[("\"key\": \"BILL-1234\"", "BILL-1234")]);
    }
}
