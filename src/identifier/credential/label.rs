//! The words before a value that say that it is a credential.

use crate::identifier::word::is_among;

/// How far back a label is looked for, in bytes.
const REACH: usize = 96;

const CERTAIN: [&str; 9] = [
    "apikey",
    "authorization",
    "bearer",
    "credential",
    "passphrase",
    "passwd",
    "password",
    "secret",
    "token",
];

/// These also name a test's result, a working directory and anything that is looked up.
const LIKELY: [&str; 4] = ["cookie", "key", "pass", "pwd"];

/// Before `key`, these make it a name for something.
const NAMING: [&str; 13] = [
    "cache",
    "dedupe",
    "foreign",
    "idempotency",
    "issue",
    "lookup",
    "object",
    "partition",
    "primary",
    "public",
    "row",
    "sort",
    "unique",
];

/// After a label, these say that the value is a fact about the credential.
const FACTS: [&str; 12] = [
    "arn",
    "commit",
    "count",
    "file",
    "fingerprint",
    "id",
    "ids",
    "length",
    "name",
    "path",
    "type",
    "url",
];

/// These stand between a label and its value, as in `token: string = …` and `value: …`.
const RELAYS: [&str; 3] = ["str", "string", "value"];

/// Programs that take a password after `-p`.
const LOGINS: [&str; 4] = ["docker login", "mysql", "podman login", "sshpass"];

/// How sure a label is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Label {
    /// The value is a credential if it looks random.
    Likely,
    /// The value is a credential whatever it looks like.
    Certain,
}

/// The label in `label: `, `"a_label" = "`, `<label>`, `| label | `, `--label `, `Bearer ` or prose.
pub(super) fn before(text: &str) -> Option<Label> {
    // This is asked of every word that is shown, and nearly all follow a word that is no label.
    if let [.., one, last, b' '] = *text.as_bytes()
        && last.is_ascii_alphanumeric()
        && [one, last] != *b"is"
        && !ends_like_a_label([one, last])
    {
        return None;
    }
    let near = &text[text.ceil_char_boundary(text.len().saturating_sub(REACH))..];
    let gap = trim_end(near, |byte| is_filler(byte) || is_among(byte, b"\r\n"));
    let unassigned =
        gap.strip_suffix(" is").unwrap_or_else(|| trim_end(gap, |byte| is_among(byte, b":=>|")));
    let own_line = near[gap.len()..].bytes().any(|byte| byte == b'\n');
    if unassigned.len() < gap.len() {
        // The next line, or the next cell of a table, may as well hold something else.
        let most = if own_line || gap.ends_with('|') { Label::Likely } else { Label::Certain };
        assigned(unassigned).map(|label| label.min(most))
    } else if gap.len() < near.len() && !own_line {
        spaced(gap)
    } else {
        None
    }
}

/// Whether a word is a password with `-p` in front, as `mysql -phunter2` has it.
pub(super) fn is_password_flag(before: &str, word: &str) -> bool {
    word.len() > 2 && word.starts_with("-p") && is_login(before)
}

/// The label in what stands left of `:` or `=`.
fn assigned(left: &str) -> Option<Label> {
    let left = trim_end(left, |byte| is_filler(byte) || byte == b']');
    let left = left
        .strip_suffix(')')
        .and_then(|rest| rest.rsplit_once(" ("))
        .map_or(left, |(rest, _)| rest);
    let (rest, name) = last_name(left);
    if RELAYS.iter().any(|relay| relay.eq_ignore_ascii_case(name)) {
        let rest = trim_end(rest, |byte| is_filler(byte) || is_among(byte, b":,&\r\n"));
        return of_name(last_name(rest).1).filter(|_| !rest.is_empty());
    }
    let qualifier = last_name(trim_end(rest, |byte| byte == b' ')).1;
    let is_user = rest.ends_with("-u ") || rest.ends_with("--user ");
    let in_cookie = || rest.contains("ookie: ") && line_of(rest).contains("ookie: ");
    match () {
        () if rest.ends_with("</")
            || name.eq_ignore_ascii_case("key") && is_one_of(qualifier, &NAMING) =>
        {
            None
        }
        () if is_user && line_of(rest).contains("curl") => Some(Label::Certain),
        () => of_name(name).or_else(|| in_cookie().then_some(Label::Likely)),
    }
}

/// The label in a word that only a space parts from the value.
fn spaced(left: &str) -> Option<Label> {
    if !ends_like_a_label(*left.as_bytes().last_chunk()?) {
        return None;
    }
    let (rest, name) = last_name(left);
    match name {
        "-p" => is_login(rest).then_some(Label::Certain),
        "Basic" => rest.contains("uthorization").then_some(Label::Certain),
        flag if flag.starts_with("--") || flag == "Bearer" => of_name(flag),
        // In prose a key is more often a row's than an API's.
        key if key.eq_ignore_ascii_case("key") => {
            is_one_of(last_name(rest.trim_end()).1, &["access", "api", "private", "secret"])
                .then_some(Label::Likely)
        }
        word => of_name(word).map(|_| Label::Likely),
    }
}

fn ends_like_a_label(ending: [u8; 2]) -> bool {
    matches!(
        &ending.map(|byte| byte.to_ascii_lowercase()),
        b"ey" | b"en" | b"et" | b"rd" | b"wd" | b"se" | b"er" | b"ic" | b"al" | b"-p"
    )
}

/// The label in a name such as `API_KEY`, `accessToken` or `SECRET_KEY_BASE`, but not `monkey`.
pub(super) fn of_name(name: &str) -> Option<Label> {
    let of_word = |word: &str| {
        // Run together, as in `PGPASSWORD`, only a long label is unmistakable.
        let ends_with = |label: &&str| {
            word.len() >= label.len()
                && word.as_bytes()[word.len() - label.len()..]
                    .eq_ignore_ascii_case(label.as_bytes())
        };
        if CERTAIN.iter().any(ends_with) {
            Some(Label::Certain)
        } else {
            is_one_of(word, &LIKELY).then_some(Label::Likely)
        }
    };
    let mut words = words_from_the_end(name);
    let last = words.next()?;
    match of_word(last) {
        Some(Label::Likely)
            if words.next().is_some_and(|qualifier| is_one_of(qualifier, &NAMING)) =>
        {
            None
        }
        Some(label) => Some(label),
        None if is_one_of(last, &FACTS) => None,
        None => words.find_map(of_word).map(|_| Label::Likely),
    }
}

/// The words of an ASCII name, parted by `_`, `-` or a rise in case.
fn words_from_the_end(mut name: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        name = name.trim_end_matches(['_', '-']);
        let parts = |pair: &[u8]| {
            is_among(pair[0], b"_-") || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()
        };
        let start = name.as_bytes().windows(2).rposition(parts).map_or(0, |at| at + 1);
        let word;
        (name, word) = name.split_at_checked(start)?;
        (!word.is_empty()).then_some(word)
    })
}

fn is_login(before: &str) -> bool {
    LOGINS.iter().any(|program| line_of(before).contains(program))
}

/// The end of the text's last line.
fn line_of(text: &str) -> &str {
    let near = &text[text.ceil_char_boundary(text.len().saturating_sub(REACH))..];
    near.rsplit('\n').next().unwrap_or(near)
}

/// The text before its last name, and that name.
fn last_name(text: &str) -> (&str, &str) {
    text.split_at(
        trim_end(text, |byte| byte.is_ascii_alphanumeric() || is_among(byte, b"_-")).len(),
    )
}

fn is_one_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|own| own.eq_ignore_ascii_case(word))
}

fn is_filler(byte: u8) -> bool {
    is_among(byte, b" \t\"'`*\\")
}

/// The text without the ASCII characters at its end that fit.
fn trim_end(text: &str, fits: impl Fn(u8) -> bool) -> &str {
    &text[..text.len() - text.bytes().rev().take_while(|&byte| fits(byte)).count()]
}
