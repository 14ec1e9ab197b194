//! Commands that store a secret, such as `gh secret set` and `npm config set _authToken`.

use super::label::{self, Label};
use super::script::{self, Argument, Command};
use super::words::{Words, words};
use super::{Spans, command, line, value};

const VERBS: Words = Words::new("add create put put-parameter put-secret set setenv setx update");
const VALUE_OPTIONS: [&str; 6] = ["-b", "--body", "-v", "--value", "--plaintext", "--string-value"];

fn is_verb(word: &str) -> bool {
    VERBS.has(word.bytes().rposition(|byte| byte == b':').map_or(word, |colon| &word[colon + 1..]))
}

/// Whether a word says that all which its command stores is secret.
fn is_store(word: &str) -> bool {
    let first = word.split([':', '/']).next().unwrap_or(word);
    words!("-mount=secret secret secrets user-secrets").has(first)
}

/// Options that say the same.
fn is_secret_option(word: &str) -> bool {
    matches!(word, "--masked" | "--secret" | "SecureString")
}

/// If the name at `start` is part of such a command, adds the values that it stores.
pub(super) fn values(text: &str, name: &str, start: usize, spans: &mut Spans) {
    let lead = line::before(text, start);
    let mut previous = lead.rsplit(' ').skip(1).take(2);
    let next = || line::after(text, start + name.len()).split([' ', ':']).nth(1);
    let is_named = previous.any(|word| is_verb(word) || words!("--key --name -n config").has(word));
    let stores = is_secret_option(name) || is_store(name) && next().is_some_and(is_verb);
    if !is_named && !stores {
        return;
    }
    let near = line::lines_before(text, start);
    let near = &near[script::start_in(near)..];
    // The command may stand in a string or in a span of code.
    let opening = near.find(['"', '`']).filter(|&at| !near[at + 1..].contains(&near[at..=at]));
    let opening = opening.filter(|&at| near[at..].contains(' ')).map_or(0, |at| at + 1);
    stored_by(&Command::at(text, start - near.len() + opening), spans);
}

fn stored_by(command: &Command<'_>, spans: &mut Spans) {
    let arguments = &command.arguments;
    let verb = arguments.iter().position(|word| is_verb(word.text));
    let Some(verb) = verb.or_else(|| arguments.iter().position(|word| word.text == "config"))
    else {
        return;
    };
    let later = arguments[verb + 1..].iter().take_while(|word| !word.text.starts_with(['<', '>']));
    let operands: Vec<_> =
        later.clone().take_while(|word| !takes_value(word)).filter(is_operand).collect();
    let named = command.values_of(&["--name", "--key", "-n"]);
    let name = named.first().or(operands.first().copied()).map_or("", |name| name.unquoted().text);
    let in_store = arguments.iter().take(verb + 2).any(|word| is_store(word.text))
        || arguments.iter().any(|word| is_secret_option(word.text));
    if !in_store && !is_label(name) {
        return;
    }
    for given in command.values_of(&VALUE_OPTIONS).into_iter().filter(|word| !word.is_option()) {
        command::add(given, spans);
    }
    if in_store {
        let pairs = later.filter(is_operand).copied().chain(command.values_of(&["--from-literal"]));
        let given = pairs.filter_map(|pair| pair.unquoted().after('='));
        given.filter(|word| !word.text.starts_with('@')).for_each(|word| command::add(word, spans));
    }
    if let [_, given] = operands[..]
        && (arguments[verb].text.contains("set") || arguments[verb].text == "config")
        && !name.contains('=')
    {
        // `Set API_KEY first` is a sentence.
        let program = verb.checked_sub(1).map_or("", |place| arguments[place].text);
        let is_certain = given.is_quoted() || program.starts_with("config");
        let word = given.text.trim_end_matches(['.', ',', ':', ')']);
        if is_certain || word.starts_with(char::is_alphanumeric) && !value::is_plain_word(word) {
            command::add(*given, spans);
        }
    }
}

fn is_operand(word: &&Argument<'_>) -> bool {
    !word.is_option()
}

/// After an option that may have a value, operands cannot be told from that value.
fn takes_value(word: &Argument<'_>) -> bool {
    word.is_option()
        && !word.text.contains('=')
        && !words!("--global --secret -g -gx -x").has(word.text)
}

/// Whether the last part of a name such as `/prod/db/password` or `Db:Password` is a plain label.
fn is_label(name: &str) -> bool {
    let last = name.rsplit(['/', '.', ':']).next().unwrap_or(name);
    match label::of_name(last, "") {
        Some(Label::Password | Label::Token) => true,
        Some(Label::Doubtful) => last.ends_with("_KEY"),
        _ => false,
    }
}
