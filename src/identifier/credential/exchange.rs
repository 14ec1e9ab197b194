//! Secrets whose label is in an earlier text: the question that they answer, or the page that shows
//! the field into which they are typed.

use super::field::TYPED_KEYS;
use super::label::{self, Label};
use super::shape::looks_random;
use super::value;
use super::words::{Words, words};
use super::{Labelled, generated, next_cue};
use crate::identifier::opaque::{is_hex, is_uuid};
use crate::identifier::phrase;

/// How much of a question's end is read.
const REACH: usize = 1200;

/// How long a reply that gives a secret among other words can be.
const LONGEST_REPLY: usize = 600;

/// Verbs that ask for a thing when they are said to somebody.
const IMPERATIVES: Words = Words::new(
    "confirm drop enter give input paste pasting provide providing re-enter reply send sending \
    share sharing specify supply tell type",
);

/// Words after which a verb is said to somebody: `please paste`, `can you share`.
const ADDRESSING: Words = Words::new("also just kindly mind now please so then you");

/// Words that follow a noun. After any other, the label is part of a name: `password policy`.
const AFTER_NOUN: Words = Words::new(
    "again and at before below do does for from handy have here in is next now of on or please ready should so that \
    to value was when which with you your",
);

/// Words with which somebody says that a secret is to come.
const PROMISES: Words = Words::new(
    "below coming following follows give moment need next paste send sending share type",
);

/// Words after `what` or `which` that name no thing.
const NO_THINGS: Words = Words::new(
    "about are can did do does else for is it next now of one ones s shall should was will would",
);

/// What a user replies who does not give the secret.
const OTHER_REPLIES: Words = Words::new(
    "abort again ahead blank cancel continue done dunno exit fine fixed help later leave never \
    nevermind next nope nothing okay proceed quit ready retry sent skip sorry stop sure thanks \
    unsure wait what yeah",
);

impl Labelled {
    /// The secret in the user's reply, if the question asked for one.
    pub fn of_reply(question: &str, reply: &str) -> Self {
        let Some(question) = end_with_label(question) else { return Self::default() };
        let reply = reply.trim();
        // Most replies are sentences with no word that could be one, which is quicker to tell.
        if reply.contains(char::is_whitespace)
            && secrets_in(reply, Label::Password).is_empty()
            && plain_answer(reply).is_none()
        {
            return Self::default();
        }
        let Some(label) = asked_for(question) else { return Self::default() };
        let mut values = secrets_in(reply, label);
        if values.is_empty() && label == Label::Password {
            values.extend(plain_answer(reply));
        }
        Self::of_values(values)
    }

    /// The user's reply, if it is one word like a secret, and the message that it answers spoke of a
    /// password at all and then asked for nothing else.
    pub fn of_lone_word(message: &str, reply: &str) -> Self {
        let Some((word, end)) =
            lone_secret(reply).and_then(|word| Some((word, end_with_label(message)?)))
        else {
            return Self::default();
        };
        let topics =
            sentences(end).filter(|sentence| has_password(sentence) || asks_for_a_thing(sentence));
        Self::of_values(topics.last().is_some_and(has_password).then_some(word))
    }

    /// The same, if a recent message asked for a secret or promised one, and nothing else was asked
    /// for since. `recent` has the newest first.
    pub fn of_late_word(recent: impl IntoIterator<Item = impl AsRef<str>>, reply: &str) -> Self {
        let Some(word) = lone_secret(reply) else { return Self::default() };
        let announces = |message: &str| {
            asked_for(message).is_some_and(|label| is_secret(word, label))
                || sentences(message)
                    .any(|sentence| has_password(sentence) && looks_ahead(sentence))
        };
        for message in recent {
            let message = message.as_ref();
            if end_with_label(message).is_some_and(announces) {
                return Self::of_values([word]);
            }
            if sentences(message).any(asks_for_a_thing) {
                break;
            }
        }
        Self::default()
    }

    /// The secret in the model's answer, if the user asked for one and for nothing else.
    pub fn of_answer(question: &str, answer: &str) -> Self {
        let label = end_with_label(question).and_then(asked_for);
        Self::of_values(label.into_iter().flat_map(|label| secrets_in(answer.trim(), label)))
    }

    /// What a call types, if its tool stores secrets or its other arguments name a field for one.
    pub fn of_call(tool: &str, call: &str) -> Self {
        let [typing] = &Typing::all(call)[..] else { return Self::default() };
        let stores = tool.ends_with("_secret") || tool.ends_with("_password");
        let is_wanted = stores || call.lines().any(label::names_field);
        Self::of_values(Some(typing.text).filter(|text| is_wanted && could_be_secret(text)))
    }

    /// What a call types, if an earlier text is a prompt for a secret or shows that its field is one.
    pub fn of_typing(earlier: &str, typing: &Typing<'_>) -> Self {
        let is_secret_field = |line: &str| {
            let mut names = line.split('"').skip(1).step_by(2);
            names.any(|name| label::of_field_name(name).is_some())
        };
        let is_wanted = match typing.field {
            Some(field) => {
                earlier.lines().any(|line| phrase::contains(line, field) && is_secret_field(line))
            }
            None => is_prompt(earlier) || earlier.lines().any(label::names_field),
        };
        Self::of_values(Some(typing.text).filter(|text| is_wanted && could_be_secret(text)))
    }
}

/// A call that types some text.
pub(crate) struct Typing<'a> {
    text: &'a str,
    /// How a snapshot of the page refers to the field.
    pub field: Option<&'a str>,
}

impl<'a> Typing<'a> {
    /// `call` has a `name: value` line for each argument.
    pub fn all(call: &'a str) -> Vec<Self> {
        let named = |names: &'static Words| {
            let arguments = call.lines().filter_map(compaudit_parsers::argument);
            arguments.filter(|(name, _)| names.has(name)).map(|(_, value)| value.trim())
        };
        let mut fields = named(&const { Words::new("ref uid") });
        named(&TYPED_KEYS).map(|text| Self { text, field: fields.next() }).collect()
    }
}

/// The end of a message, unless a quick look shows that it names no secret.
fn end_with_label(message: &str) -> Option<&str> {
    let message = message.trim_end();
    let end = &message[message.ceil_char_boundary(message.len().saturating_sub(REACH))..];
    let has_label =
        next_cue(end, 0).is_some() || ["PIN", "PAT", "creds"].iter().any(|name| end.contains(name));
    has_label.then_some(end)
}

fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.split_inclusive(['\n', '?', '!']);
    lines.flat_map(|line| line.split_inclusive(". ")).filter(|sentence| !sentence.trim().is_empty())
}

/// The kind of secret that a message asks for.
fn asked_for(question: &str) -> Option<Label> {
    let sentences: Vec<_> = sentences(question).collect();
    let last = question.lines().next_back().unwrap_or_default();
    let prompted = || if is_prompt(last) { label_in(last, 0) } else { None };
    (0..sentences.len()).find_map(|place| requested(&sentences, place)).or_else(prompted)
}

/// The words of a reply that look like a secret of that kind.
fn secrets_in(reply: &str, label: Label) -> Vec<&str> {
    // A long message is about something else, unless the secret opens it on a line of its own.
    let first_line = reply.lines().next().filter(|line| !line.trim().contains(' '));
    let reply = if reply.len() <= LONGEST_REPLY { reply } else { first_line.unwrap_or_default() };
    reply.split_whitespace().map(undecorated).filter(|word| is_secret(word, label)).collect()
}

/// The reply without its quotes, if it is one word that could be a password and is no id.
fn lone_secret(reply: &str) -> Option<&str> {
    let word = undecorated(reply.trim());
    let is_id = is_hex(word) || is_uuid(word);
    (!word.contains(char::is_whitespace) && !is_id && is_secret(word, Label::Password))
        .then_some(word)
}

fn has_password(sentence: &str) -> bool {
    label_in(sentence, 0) == Some(Label::Password)
}

/// Whether a sentence is a question, or says that something is to come.
fn looks_ahead(sentence: &str) -> bool {
    let mut parts = sentence.split(|c: char| !c.is_alphabetic());
    sentence.ends_with('?') || parts.any(|word| PROMISES.has(word))
}

/// Whether a question names what it wants, as `Which branch?` does and `What is it?` does not.
fn asks_for_a_thing(sentence: &str) -> bool {
    let parts = sentence.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    let mut from_question_word = parts.skip_while(|word| !words!("what which").has(word));
    let is_thing = |word| !NO_THINGS.has(word);
    sentence.ends_with('?') && from_question_word.nth(1).is_some_and(is_thing)
}

/// `Password:`, `Enter passphrase for key 'x':` or `And the token?`.
fn is_prompt(text: &str) -> bool {
    let last = text.trim_end().lines().next_back().unwrap_or_default().trim_end_matches('*');
    let sentence = last.rsplit(". ").next().unwrap_or(last);
    // A longer question that names a secret is seldom answered with it: `Shall I rotate the token?`
    let is_bare_question = sentence.ends_with('?')
        && sentence.split_whitespace().count() <= 4
        && !sentence.split_whitespace().any(|word| words!("i reset rotate we why").has(word));
    let is_caption = sentence.ends_with(':') && sentence.len() <= 100;
    (is_caption || is_bare_question) && label_in(sentence, 0).is_some()
}

/// The secret that one of some sentences asks for. It may be named in the sentence before, as in
/// `That takes a password. What is it?`, or in a list that follows.
fn requested(sentences: &[&str], place: usize) -> Option<Label> {
    let sentence = sentences[place];
    let words: Vec<_> = sentence.split_whitespace().collect();
    let request = (0..words.len()).find(|&at| is_request(&words[..at], words[at]))?;
    let is_pronoun = |word: &&str| words!("it one them they yours").has(bare(word));
    let asks_what_to_type = words.last().is_some_and(|last| words!("enter? type?").has(last));
    let other = if sentence.trim_end().ends_with(':') {
        &sentences[place + 1..]
    } else if words[request..].iter().take(4).any(is_pronoun) && words.len() - request <= 8
        || asks_what_to_type
    {
        &sentences[place.saturating_sub(1)..=place]
    } else {
        &[]
    };
    label_in(sentence, request).or_else(|| other.iter().find_map(|other| label_in(other, 0)))
}

/// Whether a word, after those others, asks for what follows it. `The form needs a password` and
/// `users enter a password` do not.
fn is_request(before: &[&str], word: &str) -> bool {
    let previous = before.last().copied().unwrap_or_default();
    let is_in_recent = |list: Words| before.iter().rev().take(3).any(|word| list.has(bare(word)));
    let opens_clause = !previous.ends_with(char::is_alphabetic);
    match bare(word) {
        verb if IMPERATIVES.has(verb) => opens_clause || ADDRESSING.has(previous),
        verb if words!("need require").has(verb) => {
            opens_clause || is_in_recent(words!("i i'd i'll i’d i’ll we we'll we’ll"))
        }
        verb if words!("get got have know").has(verb) => {
            is_in_recent(words!("can could do let may")) && is_in_recent(words!("i me you"))
        }
        pronoun => opens_clause && words!("what what's whats what’s which").has(pronoun),
    }
}

fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric())
}

/// The first label that is a noun, among the words from that one on.
fn label_in(sentence: &str, from: usize) -> Option<Label> {
    let words: Vec<_> = sentence.split_whitespace().collect();
    let label_at = |place: usize| {
        let name = bare(words[place]);
        let previous = place.checked_sub(1).map_or("", |earlier| undecorated(words[earlier]));
        let next = words.get(place + 1).filter(|_| !words[place].ends_with([',', ':']));
        let is_noun = |next: &&str| {
            !next.starts_with(char::is_alphabetic) || AFTER_NOUN.has(undecorated(next))
        };
        next.is_none_or(is_noun).then(|| label::of_noun(name, previous)).flatten()
    };
    (from..words.len()).find_map(label_at)
}

/// A word without the quotes and the sentence's marks around it.
pub(super) fn undecorated(word: &str) -> &str {
    let word = word.trim_end_matches(['.', ',', ';', ':', '?']);
    let inside = |mark: &str| word.strip_prefix(mark)?.strip_suffix(mark);
    ["**", "\"", "'", "`"].into_iter().find_map(inside).unwrap_or(word)
}

/// Whether a word among others is a secret of that kind, going by its own characters.
pub(super) fn is_secret(word: &str, label: Label) -> bool {
    if word.len() < 10 && word.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return false;
    }
    let is_chosen = value::is_typed_password(word) || is_marked_password(word);
    let fits = looks_random(word) || label != Label::Doubtful && is_chosen;
    generated::is_jumble(word) || fits && !value::is_stand_in(word) && !value::is_location(word)
}

/// `p@ssword`, `Summer(2024)` or `ann:Tulips.42`.
fn is_marked_password(word: &str) -> bool {
    let inner = word.trim_end_matches(['!', ')']).trim_start_matches(['(', '#', '@', '$']);
    let is_address = word.split_once('@').is_some_and(|(_, host)| host.contains('.'));
    let has_all =
        [char::is_uppercase, char::is_lowercase, char::is_numeric].map(|kind| word.contains(kind));
    word.len() >= 7
        && word.contains(char::is_alphabetic)
        && !is_address
        && (inner.contains(['!', '#', '$', '%', '^', '@', '*']) || has_all == [true; 3])
}

pub(super) fn could_be_secret(text: &str) -> bool {
    text.len() >= 4 && !value::is_stand_in(text) && !value::is_location(text)
}

/// A reply that is nothing but a word, a number or a passphrase, perhaps after `it is`.
fn plain_answer(reply: &str) -> Option<&str> {
    let is_opening = |word: &str| {
        let word = word.replace('’', "'");
        words!("here is it it's its ok okay sure that's try use yes").has(undecorated(&word))
    };
    let mut answer = reply;
    while let Some((first, rest)) = answer.split_once(' ')
        && is_opening(first)
    {
        answer = rest.trim_start();
    }
    let answer = undecorated(answer);
    let is_word = !answer.contains(char::is_whitespace)
        && !answer.starts_with(['/', '[', '<', '.'])
        && !OTHER_REPLIES.has(answer.trim_end_matches('!'))
        && !value::is_sentence_word(answer);
    let is_reply = |word: &str| OTHER_REPLIES.has(word) || words!("do i me we you").has(word);
    let words = || answer.split(' ');
    let is_phrase =
        words().count() >= 4 && value::phrase(answer) == Some(answer) && !words().any(is_reply);
    let is_question =
        reply.ends_with('?') && reply.trim_end_matches('?').chars().all(char::is_alphabetic);
    ((is_word || is_phrase) && !is_question && could_be_secret(answer)).then_some(answer)
}
