//! Whether a labelled value is a credential rather than code, prose or a stand-in.

use std::ops::Range;

use super::extent::{bare, quoted};
use super::label::{self, Label};
use super::shape::looks_random;
use super::words::{Words, words};
use super::{generated, line};
use crate::identifier::opaque::{colon_prefix, has_letter_and_digit, is_hex};
use crate::identifier::opaque_word;
use crate::identifier::path::{base_name, is_file_name};

pub(super) const QUOTES: [char; 3] = ['"', '\'', '`'];

/// Types, constants and states, which stand where a value would.
const KEYWORDS: Words = Words::new(
    "any await bearer bool boolean bytes configured correct default disabled empty \
    enabled error expired fail failed false found function here hidden include incorrect inherit int \
    integer invalid masked missing new nil no none not null number object ok omit optional present \
    read redacted removed required same-origin same set str string text todo true undefined unknown \
    unset valid value varchar void write wrong yes",
);

/// A phrase with one of these is a sentence about a credential.
const SENTENCE_WORDS: Words = Words::new(
    "a an and are as at be by can for from has if in is it must not of on \
    or should that the this to used via was when will with your",
);

/// How a value is tied to its label, from the most telling way to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tie {
    /// As in `NAME=value` and `--name value`, where even a bare word is the value itself.
    Literal,
    /// One of a connection string's `name=value;` pairs.
    Listed,
    /// The label starts a line of settings, or of code.
    Setting,
    /// The label is in the middle of a sentence, or of code.
    Inline,
    /// The label is a variable of a program, so a bare word is another.
    Code,
    /// They are only neighbours.
    Loose,
}

/// The credential that starts at a place, if what stands there is one.
pub(super) fn at(text: &str, start: usize, label: Label, tie: Tie) -> Option<Range<usize>> {
    // Only the start of a long line is judged. The rest is read only for a credential, which the
    // search then skips, so the whole stays linear.
    let near = line::after(text, start);
    let quote = usize::from(near.starts_with(['b', 'r']));
    if near[quote..].starts_with(QUOTES) {
        let (mark, inner) = (char::from(near.as_bytes()[quote]), start + quote + 1);
        let value = quoted(&near[quote + 1..], mark);
        // In `input("Password: ")` the quote ends a string.
        let closes = || line::before(text, start).matches(mark).count() % 2 == 1;
        let is_end = value.starts_with([' ', ')', ',', ';', '+', '.', ']', '}']) && closes();
        return (!is_end && is_credential(value, label, tie))
            .then(|| inner..inner + quoted(&text[inner..], mark).len());
    }
    if tie == Tie::Listed {
        // Braces are how ODBC quotes a value.
        let braced = near.strip_prefix('{').and_then(|rest| rest.split_once('}'));
        if let Some((value, _)) =
            braced.filter(|(value, _)| !value.chars().all(char::is_alphabetic))
        {
            return is_credential(value, label, tie).then(|| start + 1..start + 1 + value.len());
        }
        let value = near.split_once(';').map_or("", |(value, _)| value);
        if value.len() > bare(near).len() && !value.contains(QUOTES) {
            return is_credential(value, label, tie).then(|| start..start + value.len());
        }
    }
    let value = bare(near);
    let rest = &near[value.len()..];
    if matches!(tie, Tie::Setting | Tie::Literal)
        && matches!(label, Label::Password | Label::Token)
        && let Some(phrase) = phrase(near)
    {
        let fits = label == Label::Password || phrase.len() >= 20;
        if fits && (tie == Tie::Setting || phrase.split(' ').count() > 2) {
            return Some(start..start + phrase.len());
        }
    }
    (is_credential(value, label, tie) && !is_code_or_prose(value, rest, label, tie))
        .then(|| start..start + bare(&text[start..]).len())
}

/// The rest of a line, if it is a few plain words that make no sentence.
pub(super) fn phrase(line: &str) -> Option<&str> {
    let line = line.split(" #").next()?.trim_end();
    let is_plain = |word: &str| {
        word.starts_with(char::is_alphanumeric)
            && word.chars().all(char::is_alphanumeric)
            && !SENTENCE_WORDS.has(word)
            && !KEYWORDS.has(word)
    };
    let (first, last) = (line.split_once(' ')?.0, line.rsplit(' ').next()?);
    if is_capitalised_password(last)
        && line.chars().all(|c| c == ' ' || c.is_alphanumeric())
        && line.len() < 40
        && first.starts_with(char::is_lowercase)
    {
        return Some(line);
    }
    (first.chars().all(char::is_alphabetic)
        && !looks_random(first)
        && line.split(' ').all(is_plain))
    .then_some(line)
}

/// Whether the value could be what its label says, going by its own characters.
pub(super) fn is_credential(value: &str, label: Label, tie: Tie) -> bool {
    let is_long = match label {
        Label::Password => value.len() >= 3,
        _ => value.len() >= 6,
    };
    let fits = || match (label, tie) {
        (Label::Password, Tie::Loose) => {
            looks_random(value) || is_typed_password(value) || is_random_letters(value)
        }
        (Label::Password | Label::Token, Tie::Literal | Tie::Listed) => true,
        (Label::Password | Label::Token, Tie::Setting | Tie::Inline | Tie::Code) => {
            !is_about_one(value)
        }
        _ if value.contains(' ') => false,
        // A capital tells `STRIPE_KEY=Tulips42` and `auth: ann:Tulips42` from the name of something.
        _ if tie == Tie::Literal && is_capitalised_password(value) => true,
        _ if value
            .split_once(':')
            .is_some_and(|(_, after)| is_capitalised_password(after) && !looks_random(after)) =>
        {
            true
        }
        (Label::Token, _)
            if value.len() >= 20
                && is_capitalised_password(value)
                && !value.contains('_')
                && !label::is_mentioned(value) =>
        {
            true
        }
        _ => looks_random(value) && !names_its_kind(value),
    };
    is_long && fits() && !is_stand_in(value) && !is_location(value)
}

fn is_random_letters(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_alphabetic()) && opaque_word::is_opaque(value)
}

/// Letters and then digits or marks, as people make passwords.
pub(super) fn is_typed_password(value: &str) -> bool {
    let is_term = words!("argon2 argon2id base64 pbkdf2 sha256 sha512 oauth2").has(value);
    let is_commit = value.len() <= 12 && value.bytes().all(|byte| byte.is_ascii_hexdigit());
    value.len() >= 7
        && has_letter_and_digit(value)
        && !value.contains([' ', '/', '(', '=', ':', '.'])
        && !is_term
        && !is_commit
        && !is_ticket_like(value)
}

pub(super) fn is_capitalised_password(value: &str) -> bool {
    is_typed_password(value)
        && value.contains(char::is_uppercase)
        && value.contains(char::is_lowercase)
}

/// A variable's name such as `GITHUB_TOKEN`, or a form's words such as `Password is required`.
fn is_about_one(value: &str) -> bool {
    let is_variable = value.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let is_caption = value.starts_with(char::is_uppercase)
        && value.chars().all(|c| c.is_alphabetic() || " .,:'".contains(c))
        && (value.contains(' ') || !value.chars().skip(1).any(char::is_uppercase));
    (is_variable || is_caption) && label::is_mentioned(value)
}

/// A variable, a template's slot, a keyword, or what documentation and redaction put in its place.
pub(super) fn is_stand_in(value: &str) -> bool {
    let is_name = |name: &str| {
        name.chars().all(|c| c.is_ascii_alphanumeric() || "_.:".contains(c))
            && (!has_letter_and_digit(name) || !name.contains(char::is_lowercase))
    };
    let wrapped = [("<", ">"), ("{", "}"), ("[", "]"), ("%", "%"), ("(", ")"), ("__", "__")];
    let is_wrapped =
        |(open, close): &(&str, &str)| value.starts_with(open) && value.ends_with(close);
    let words = || value.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let is_blank = |word: &str| word.len() > 2 && word.chars().all(|c| c == 'x' || c == 'X');
    let is_stand_in =
        ["${", "$(", "{{", "#{", "<%", "%("].iter().any(|open| value.starts_with(open))
            || value.strip_prefix('$').is_some_and(is_name)
            || words!("%s %v %q %d").has(value)
            || KEYWORDS.has(value)
            || value.len() == 7 && value.strip_prefix('#').is_some_and(is_hex)
            || !looks_random(value)
                && (wrapped.iter().any(is_wrapped)
                    || value.starts_with('<') && !has_letter_and_digit(value)
                    || value.contains("${")
                    || value.ends_with("...") && !has_letter_and_digit(value)
                    || words().next_back().is_none_or(is_blank)
                    || words().any(|word| words!("your redacted placeholder").has(word)));
    is_stand_in && !generated::is_jumble(value)
}

pub(super) fn is_location(value: &str) -> bool {
    let is_rooted = ["/", "~/", "./", "../"].iter().any(|root| value.starts_with(root))
        || value.get(1..3).is_some_and(|drive| drive == r":\" || drive == ":/");
    // Base64 may start with a slash too.
    let is_encoded = || !value.contains(['.', '-', '_']) && looks_random(&value.replace('/', ""));
    let name = base_name(value);
    is_rooted && !is_encoded()
        || value.contains("://")
        || value.starts_with("arn:")
        || is_file_name(name) && (name.len() < value.len() || !looks_random(name))
}

/// No credential names its own kind, as `atom:f6b7…` does. `base64:` only names an encoding, and
/// `user:password` has no id after the colon.
fn names_its_kind(value: &str) -> bool {
    let prefix = value.find(':').and_then(|at| colon_prefix(&value[..=at]));
    prefix.is_some_and(|prefix| !words!("base64 hex").has(prefix)) || is_ticket_like(value)
}

fn is_ticket_like(value: &str) -> bool {
    value.rsplit_once('-').is_some_and(|(key, number)| {
        !key.contains(char::is_lowercase)
            && number.len() < 8
            && number.bytes().all(|byte| byte.is_ascii_digit())
    })
}

/// Whether a value with no quotes is an expression, or the next word of a sentence.
fn is_code_or_prose(value: &str, rest: &str, label: Label, tie: Tie) -> bool {
    let operand = value.trim_start_matches(['&', '*', '!', '(', '[', '{', '@', ':', '-']);
    let in_name = |c: char| c.is_alphanumeric() || "_.:?".contains(c);
    let (name, tail) = operand.split_at(operand.find(|c| !in_name(c)).unwrap_or(operand.len()));
    let is_closed = |close: char| tail.contains(close) || rest.contains(close) || tail.len() == 1;
    let is_call = match tail.trim_start_matches('!').chars().next() {
        Some('(') => is_closed(')') || rest.ends_with([',', '{']),
        Some('[') => is_closed(']'),
        Some('{') => is_closed('}'),
        Some('<') => is_closed('>'),
        _ => tail.starts_with("->"),
    };
    let is_function =
        is_call && (name.contains('.') || tail.starts_with("('") || tail.starts_with("(\""));
    if (looks_random(name) || is_random_letters(name)) && !is_function
        || name.starts_with(char::is_numeric) && tie != Tie::Inline
    {
        return name.len() < 4 && tail.is_empty();
    }
    if is_call || matches!(tie, Tie::Literal | Tie::Listed) {
        return is_call;
    }
    let is_member = name.contains(['.', ':']) && tail.len() <= 1;
    let is_word = value
        .trim_matches(['&', '*', '(', '[', '{'])
        .chars()
        .all(|c| c.is_alphabetic() || "_-/'".contains(c));
    let is_variable = tail.is_empty()
        && label::is_mentioned(name)
        && (name.contains('_') || name.chars().skip(1).any(char::is_uppercase));
    let rest = rest.split(" #").next().unwrap_or(rest).trim();
    let ends_line = rest.chars().all(|c| QUOTES.contains(&c)) || rest.starts_with("</");
    let is_type = value.starts_with("&[")
        || words!("i32 i64 u32 u64 int32 int64 uint32 uint64 float64").has(name);
    let in_code = rest.starts_with([',', ';', ')', '}']);
    match () {
        () if is_type => true,
        () if name.starts_with(char::is_numeric) => name.len() < 4 && tail.is_empty(),
        () if is_member => !has_letter_and_digit(name) || label::is_mentioned(name) || in_code,
        () if is_word => {
            let is_alone = ends_line || rest == "." && tie == Tie::Inline;
            let is_alone =
                is_alone && tie != Tie::Code && (label == Label::Password || value.len() >= 12);
            !is_alone || is_variable || SENTENCE_WORDS.has(name) || is_only_a_label(name)
        }
        () if label == Label::Token && in_code && value == name && name.len() < 12 => true,
        () => is_variable && (in_code || name.contains('_')) && !looks_random(value),
    }
}

fn is_only_a_label(name: &str) -> bool {
    words!("apikey key pass passwd password pw pwd secret tok token").has(name)
}

/// Whether a credential is so unlike any word that it can be masked where nothing labels it.
pub(super) fn is_unmistakable(value: &str) -> bool {
    let is_cut = value.contains('…') || value.contains("...");
    let is_unusual = has_letter_and_digit(value)
        || value.contains(['!', '#', '$', '%', '^', '@'])
        || generated::is_jumble(value)
        || opaque_word::is_opaque(value);
    (if is_unusual { 7 } else { 16 }..=4096).contains(&value.len()) && !is_cut
}

/// Whether a word is one that prose has, rather than a credential.
pub(super) fn is_plain_word(word: &str) -> bool {
    word.chars().skip(1).all(|c| c.is_lowercase() || c == '-') && word.len() < 20
}

/// Whether it is a word that follows `Bearer` or `Basic` in a sentence.
pub(super) fn is_sentence_word(word: &str) -> bool {
    SENTENCE_WORDS.has(word)
        || is_only_a_label(word)
        || words!("auth authentication credentials header headers option options scheme tokens")
            .has(word)
}
