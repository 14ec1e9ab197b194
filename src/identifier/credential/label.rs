//! The names that say that a value is a credential.

use super::words::{Words, words};
use crate::identifier::word::is_among;

/// Before `key`, these make it a credential.
const SECRET_KEYS: Words = Words::new(
    "access account admin api app application auth client crypto deploy \
    encryption hmac jwt licence license master preshared priv private role secret security service \
    session shared sign signing ssh subscription",
);

/// Before `key` or `token`, these make it a name for something.
const NAMING: Words = Words::new(
    "bos cache cancel cancellation continuation cursor dedupe design eos foreign \
    idempotency issue lookup object pad page pagination partition primary pub public row s3 sort \
    unexpected unique",
);

/// Before `pass`, these make it a round or a result.
const PASSING: Words = Words::new(
    "all by check checks did final first last multi must one proxy render second \
    should single test tests third to two will",
);

/// After a label, these say that the value is a fact about the credential.
const FACTS: Words = Words::new(
    "address alias arn at commit count dir endpoint env expires expiry field file \
    fingerprint format hash header id ids label length limit method mode name path pattern policy prefix provider \
    ref regex sha size source time ttl type uri url uuid var version",
);

/// After a label, these only say which credential it is.
const VARIANTS: Words = Words::new(
    "b64 base base64 confirm confirmation data dev hex live local new old plain \
    prod production staging string test value",
);

/// After a label, these say that it is a part of a form.
const CONTROLS: Words = Words::new("box field input textbox");

/// What a name says of its value, from the most to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Label {
    /// A person chose it, so it may be a word, a few digits or a phrase.
    Password,
    /// A token or a key, which is at least a few characters long.
    Token,
    /// A credential only if it looks random.
    Doubtful,
    Authorization,
    Cookie,
}

/// The label in a name such as `API_KEY`, `accessToken` or `SECRET_KEY_BASE`, but not `monkey`.
/// `previous` is the word before the name, as in `API key` and `secret.key`.
pub(super) fn of_name(name: &str, previous: &str) -> Option<Label> {
    let is_variant = |word: &&str| VARIANTS.has(word) || word.bytes().all(|b| b.is_ascii_digit());
    let mut words = words_from_the_end(name).skip_while(is_variant);
    let last = words.next()?.trim_end_matches(|c: char| c.is_ascii_digit());
    let own = words.clone().next();
    let qualifier = own.unwrap_or(previous);
    match of_word(last) {
        _ if name == "SecureString" || name == "SecretString" => Some(Label::Password),
        // The prefix of a user's id.
        _ if name == "auth0" => None,
        _ if name == "JSESSIONID" || name == "PHPSESSID" => Some(Label::Token),
        Some(Label::Token | Label::Doubtful) if NAMING.has(qualifier) => None,
        _ if "key".eq_ignore_ascii_case(last) && SECRET_KEYS.has(qualifier) => Some(Label::Token),
        _ if "pass".eq_ignore_ascii_case(last) && PASSING.has(qualifier) => None,
        None if "pw".eq_ignore_ascii_case(last) => own.and(Some(Label::Password)),
        None if last == "PAT" => own.and(Some(Label::Doubtful)),
        None if FACTS.has(last) => None,
        None => words.find_map(of_word).map(|_| Label::Doubtful),
        label => label,
    }
}

fn of_word(word: &str) -> Option<Label> {
    // Run together, as in `PGPASSWORD`, only a long label is unmistakable.
    let ends_with = |label: &str| {
        let start = word.len().wrapping_sub(label.len());
        word.as_bytes().get(start..).is_some_and(|end| end.eq_ignore_ascii_case(label.as_bytes()))
    };
    Some(match word.bytes().next_back()?.to_ascii_lowercase() {
        b'd' if ends_with("password") || ends_with("passwd") || ends_with("pwd") => Label::Password,
        b'e' if ends_with("passphrase") || ends_with("passcode") => Label::Password,
        b't' if ends_with("secret") => Label::Password,
        b'n' if ends_with("token") => Label::Token,
        b'n' if word.eq_ignore_ascii_case("authorization") => Label::Authorization,
        b'y' if ["apikey", "secretkey", "accesskey", "privatekey"].into_iter().any(ends_with) => {
            Label::Token
        }
        b'l' if ends_with("credential") => Label::Doubtful,
        b's' if ["credentials", "passwords", "secrets"].into_iter().any(ends_with) => {
            Label::Doubtful
        }
        _ if words!("pass psk requirepass sshpass dbpass storepass keypass").has(word) => {
            Label::Password
        }
        _ if words!("cookie cookies").has(word) => Label::Cookie,
        _ if words!("appkey auth authkey bearer key keys sig tokens").has(word) => Label::Doubtful,
        _ => return None,
    })
}

/// The label that a word in a sentence, or a variable's name, is as a whole.
pub(super) fn of_noun(name: &str, previous: &str) -> Option<Label> {
    let last = words_from_the_end(name).next()?;
    match of_name(name, previous) {
        // The working directory, and a result.
        _ if matches!(name, "PWD" | "OLDPWD" | "pwd" | "pass") => None,
        _ if name == "PIN" || words!("credentials creds").has(name) => Some(Label::Password),
        _ if last == "PAT" => Some(Label::Token),
        Some(Label::Doubtful) if last.eq_ignore_ascii_case("key") => Some(Label::Doubtful),
        Some(label @ (Label::Password | Label::Token)) => Some(label),
        _ => None,
    }
}

/// The label of a form's field, in a name such as `password` or `apiKeyInput`. `named` is the
/// label [of the whole name](of_name).
pub(super) fn of_field(name: &str, named: Option<Label>, previous: &str) -> Option<Label> {
    let control = words_from_the_end(name).next().filter(|last| CONTROLS.has(last));
    let name = name.trim_end_matches(['_', '-']);
    let label = match control {
        Some(control) => of_name(&name[..name.len() - control.len()], previous)?,
        None => named?,
    };
    matches!(label, Label::Password | Label::Token).then_some(label)
}

/// The same in a description such as `Confirm password field`.
pub(super) fn of_field_name(description: &str) -> Option<Label> {
    let names = description.rsplit(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');
    let mut names = names.filter(|name| !name.is_empty() && !CONTROLS.has(name));
    let name = names.next()?;
    of_noun(name, names.next().unwrap_or_default()).filter(|label| *label != Label::Doubtful)
}

/// Whether a call's argument, such as `element: Password field`, points at such a field.
pub(super) fn names_field(line: &str) -> bool {
    compaudit_parsers::argument(line).is_some_and(|(name, description)| {
        words!("element locator selector").has(name) && of_field_name(description).is_some()
    })
}

/// Whether what follows a label adds nothing to a field's name, as ` input field` and `]` do not.
pub(super) fn ends_field_name(rest: &str) -> bool {
    let rest = rest.trim_start_matches(|c: char| {
        !c.is_alphanumeric() && !matches!(c, ',' | '}' | '(' | '"' | '\'' | '`')
    });
    let next = rest.split(|c: char| !c.is_alphanumeric()).next().filter(|name| !name.is_empty());
    next.is_none_or(|name| CONTROLS.has(name) || words!("again for text").has(name))
}

/// Whether a name may be given a user's name and a password together.
pub(super) fn is_login(name: &str) -> bool {
    let last = words_from_the_end(name).next().unwrap_or_default();
    words!("auth basicauth credential credentials login").has(last)
}

/// Whether a name is that of a fact about a credential, as `client_id` is.
pub(super) fn is_fact(name: &str) -> bool {
    words_from_the_end(name).next().is_some_and(|last| FACTS.has(last))
}

/// Whether any word of a text is a label, as in a variable's name or a form's message.
pub(super) fn is_mentioned(text: &str) -> bool {
    let mut names = text.split(|c: char| !c.is_ascii_alphanumeric());
    names.any(|name| words_from_the_end(name).any(|word| of_word(word).is_some()))
}

/// The words of an ASCII name, parted by `_`, `-` or a rise in case.
fn words_from_the_end(mut name: &str) -> impl Iterator<Item = &str> + Clone {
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
