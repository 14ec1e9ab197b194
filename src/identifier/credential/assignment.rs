//! The ways in which a label is tied to its value, on its own line or a neighbouring one.

use std::ops::Range;

use super::label::{self, Label};
use super::value::{self, QUOTES, Tie};
use super::words::{Words, words};
use super::{Spans, header, line};

/// No label is longer, and encoded bytes are full of short ones.
const LONGEST_NAME: usize = 96;

/// Keys whose value is a name, in records such as `{"name": "API_KEY", "value": "…"}`.
const NAME_KEYS: Words = Words::new("id key name parameterkey parametername type");
const VALUE_KEYS: Words = Words::new("default defaultvalue parametervalue value");

/// A name that is a label.
struct Site<'a> {
    text: &'a str,
    name: &'a str,
    end: usize,
    label: Label,
    /// The near part of its line before it.
    lead: &'a str,
}

fn in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

/// The text before its last name, and that name.
fn last_name(text: &str) -> (&str, &str) {
    text.split_at(text.len() - text.bytes().rev().take_while(|&byte| in_name(byte)).count())
}

/// Adds what the name around a cue labels, and returns where the search goes on.
pub(super) fn at(text: &str, cue: usize, spans: &mut Spans) -> usize {
    let bytes = text.as_bytes();
    let end = cue + bytes[cue..].iter().take_while(|&&byte| in_name(byte)).count();
    // Code mostly goes on from such a name in one of these ways.
    if matches!(bytes[end..], [b'.' | b')' | b'/' | b';' | b'[', ..] | [b'(', b')', ..]) {
        return end;
    }
    let before = bytes[..cue].iter().rev().take(LONGEST_NAME).take_while(|&&byte| in_name(byte));
    let start = cue - before.count();
    let (name, lead) = (&text[start..end], line::before(text, start));
    let previous = last_name(lead.strip_suffix([' ', '.']).unwrap_or_default()).1;
    let label = match name {
        "IDENTIFIED" | "identified" if text[end..].starts_with(' ') => Some(Label::Password),
        _ if name.len() > LONGEST_NAME => None,
        _ => label::of_name(name, previous),
    };
    let known = spans.len();
    if let Some(label) = label {
        Site { text, name, end, label, lead }.read(spans);
    }
    spans[known..].iter().fold(end, |reached, span| reached.max(span.end))
}

impl Site<'_> {
    fn read(&self, spans: &mut Spans) {
        if let Some(start) = self.value_of_pair() {
            return self.after_separator(start, self.tie_of_pair(), spans);
        }
        if let Some((after, tie)) = self.separator() {
            self.after_separator(after, tie, spans);
        }
    }

    fn after_separator(&self, after: usize, tie: Tie, spans: &mut Spans) {
        let start = line::skip(self.text, after, " \t");
        // Markdown closes its emphasis after the colon.
        let emphasised = self.text[after..].starts_with("** ");
        let start = if emphasised { line::skip(self.text, after + 2, " ") } else { start };
        let rest = line::after(self.text, start);
        let end = start + rest.len();
        match rest.trim_end().as_bytes() {
            _ if tie == Tie::Loose && rest.is_empty() => {}
            [b'|' | b'>'] | [b'|' | b'>', b'-' | b'+' | b'1'..=b'9'] | b"\"\"\"" | b"'''" => {
                self.block(end, spans);
            }
            [] | [b'\\' | b'(' | b'['] => self.next_line(end, spans),
            [b'{', ..] if tie != Tie::Listed && !rest.starts_with("{{") => {
                if let Some(start) = self.value_key_after(start + 1) {
                    self.value(start, self.tie_of_pair(), spans);
                }
            }
            [b'[', b'"' | b'\'', ..] => self.value(start + 1, tie, spans),
            [b'*', b'*', next, ..] if *next != b'*' => self.value(start + 2, tie, spans),
            _ => self.value(start, tie, spans),
        }
    }

    fn value(&self, start: usize, tie: Tie, spans: &mut Spans) {
        match self.label {
            Label::Authorization if tie != Tie::Loose || self.is_quoted() => {
                spans.extend(header::authorization(self.text, start));
            }
            Label::Cookie if header::cookies(self.text, start, spans) => {}
            label => spans.extend(value::at(self.text, start, label, tie)),
        }
    }

    fn is_quoted(&self) -> bool {
        self.text[self.end..].starts_with(['"', '\''])
    }

    /// The end of what stands between the name and its value, and how firmly that ties them.
    fn separator(&self) -> Option<(usize, Tie)> {
        let text = self.text;
        let closed = line::skip(text, self.end, "\"'`*]?");
        let mut at = line::skip(text, closed, " \t");
        let remark = line::after(text, at).strip_prefix('(').and_then(|rest| rest.find("):"));
        at += remark.filter(|&length| at > closed && length < 32).map_or(0, |length| length + 2);
        let rest = line::after(text, at);
        let (gap, after) = (&text[closed..at], |mark: &str| at + mark.len());
        let starts = |marks: &[&'static str]| marks.iter().copied().find(|m| rest.starts_with(m));
        if let Some(mark) = starts(&["===", "==", "!==", "!="]) {
            let is_literal = rest[mark.len()..].trim_start().starts_with(QUOTES);
            return is_literal.then(|| (after(mark), Tie::Loose));
        }
        if let Some(length) = annotation(rest) {
            return Some((at + length, Tie::Inline));
        }
        if let Some(mark) = starts(&[":=", "=>", "?=", ":-", "=", ":", "：", "%3D"]) {
            let is_tight = mark == "=" && gap.is_empty() && !rest.starts_with("= ");
            let tie = if is_tight { self.tie_of_equals(rest) } else { self.tie_of_colon(mark)? };
            // In `PASSWORD= next` the value is empty, and `token::parse` is a path.
            let is_empty =
                rest.starts_with("::") || gap.is_empty() && rest == "=" && !self.is_quoted();
            return (!is_empty).then(|| (after(mark), tie));
        }
        if rest.starts_with('>') && gap.is_empty() {
            let opens = self.lead.rsplit_once('<').is_some_and(|(_, tag)| !tag.starts_with('/'));
            return opens.then(|| (after(">"), Tie::Literal));
        }
        if let Some(mark) = starts(&["|", "│"]).filter(|_| !rest.starts_with("||")) {
            return Some((after(mark), Tie::Loose));
        }
        if let Some(mark) = starts(&[",", "("]) {
            let is_literal = rest[1..].trim_start().starts_with(['"', '\'']);
            let is_call = self.lead.trim_end_matches(QUOTES).ends_with('(') && self.is_constant();
            let tie = if is_call { Tie::Inline } else { Tie::Loose };
            return (is_literal && (mark == "(" || self.is_quoted())).then(|| (after(mark), tie));
        }
        if rest.starts_with('{') && self.is_quoted() {
            return Some((at, Tie::Loose));
        }
        (!gap.is_empty()).then(|| self.spaced(at, rest)).flatten()
    }

    /// Only blanks, or a word such as `is`, part the name from what follows.
    fn spaced(&self, at: usize, rest: &str) -> Option<(usize, Tie)> {
        let links = ["is: ", "is ", "was ", "is set to ", "set to ", "to ", "BY ", "by "];
        let link = links.iter().filter(|link| rest.starts_with(*link)).map(|link| link.len()).max();
        let is_quoted = rest[link.unwrap_or(0)..].starts_with(['"', '\'']);
        let is_option = self.name.starts_with("--") && !rest.starts_with('-');
        let is_keyword = self.lead.ends_with("ENV ")
            || self.name == "requirepass"
            || self.name == "password" && self.lead.contains("login ") && !rest.contains(' ');
        let tie = match link {
            _ if "identified".eq_ignore_ascii_case(self.name) => {
                (is_quoted && link == Some(3) && "by".eq_ignore_ascii_case(&rest[..2]))
                    .then_some(Tie::Literal)?
            }
            // In prose a key is more often a row's than an API's, and a pass is a result.
            _ if "pass".eq_ignore_ascii_case(self.name) => return None,
            None if words!("key keys auth").has(self.name) && self.label == Label::Doubtful => {
                return None;
            }
            // Help text follows an option with its type or a sentence.
            None if is_option
                && (rest.contains("  ") || self.text[self.end..].starts_with("  ")) =>
            {
                Tie::Loose
            }
            None if is_option && value::is_sentence_word(value::bare(rest)) => return None,
            None if is_option || is_keyword => Tie::Literal,
            _ if is_quoted && self.label == Label::Password && !self.is_quoted() => Tie::Inline,
            Some(_) if self.label == Label::Password && is_stated(rest) => Tie::Inline,
            _ => Tie::Loose,
        };
        Some((at + link.unwrap_or(0), tie))
    }

    /// `name=value` with no blanks is a setting, unless it is a call's argument.
    fn tie_of_equals(&self, rest: &str) -> Tie {
        let after_value = &rest[1 + value::bare(&rest[1..]).len()..];
        let is_argument = after_value.starts_with([',', ')']) && !self.is_constant();
        match () {
            () if self.lead.trim_end().ends_with(';') && self.lead.contains('=') => Tie::Listed,
            () if is_argument || rest.starts_with("={") => Tie::Inline,
            () => Tie::Literal,
        }
    }

    fn tie_of_colon(&self, mark: &str) -> Option<Tie> {
        let word = self.lead.strip_suffix(' ').map_or("", |lead| last_name(lead).1);
        let in_sentence = !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphabetic());
        // `--- PASS: TestName` and `builds pass: …` give a result.
        let is_result = self.name.trim_start_matches('-') == "PASS"
            || "pass".eq_ignore_ascii_case(self.name) && in_sentence && !self.lead.contains("ser");
        if is_result && mark == ":" && !self.is_quoted() {
            return None;
        }
        Some(if in_sentence || mark == ":=" { Tie::Inline } else { Tie::Setting })
    }

    /// Whether the name is in capitals, as a variable of the environment is.
    fn is_constant(&self) -> bool {
        !self.name.rsplit('-').next().unwrap_or(self.name).contains(char::is_lowercase)
    }

    fn tie_of_pair(&self) -> Tie {
        if self.is_constant() { Tie::Literal } else { Tie::Setting }
    }

    /// The value that belongs to the name, if the name is itself the value of a key such as `name`.
    fn value_of_pair(&self) -> Option<usize> {
        let after = line::after(self.text, self.end).trim_start_matches(QUOTES).trim_start();
        if after.starts_with([':', '=']) {
            return None;
        }
        let lead = self.lead.trim_end_matches(|c: char| c.is_alphanumeric() || "/._-:".contains(c));
        let lead = lead.trim_end_matches(QUOTES).trim_end().strip_suffix([':', '=', '>'])?;
        let (opening, key) = last_name(lead.trim_end().trim_end_matches(QUOTES));
        if !NAME_KEYS.has(key.rsplit('-').next()?) {
            return None;
        }
        let is_first =
            opening.trim_end_matches(['"', ' ']).ends_with('{') || opening.ends_with("- ");
        let before =
            || self.value_key_before(self.end - self.name.len() - self.lead.len() + opening.len());
        self.value_key_after(self.end).or_else(|| (!is_first).then(before).flatten())
    }

    /// The value of the next key such as `value` in the same record.
    fn value_key_after(&self, from: usize) -> Option<usize> {
        // A gutter can be longer than what follows it.
        let near = &self.text[from..self.text.floor_char_boundary(from + 640)];
        let record = near.split('}').next()?;
        let end = record.match_indices('\n').nth(5).map_or(record.len(), |(at, _)| at);
        let (key, start) = keys(self.text, from..from + end)
            .find(|(key, _)| VALUE_KEYS.has(key) || words!("name key valuefrom").has(key))?;
        VALUE_KEYS.has(key).then_some(start)
    }

    /// The value of the key just before, if that is one such as `value`.
    fn value_key_before(&self, to: usize) -> Option<usize> {
        let record = line::lines_before(self.text, to).rsplit(['{', '}']).next()?;
        let start = record.rmatch_indices('\n').nth(1).map_or(0, |(at, _)| at);
        let mut keys = keys(self.text, to - record.len() + start..to);
        keys.find(|(key, _)| VALUE_KEYS.has(key)).map(|(_, start)| start)
    }

    /// The line after a label that ends its own holds the value, or keys of its own.
    fn next_line(&self, end: usize, spans: &mut Spans) {
        let mut lines = line::following(self.text, self.lead, end).take(3);
        let Some(next) = lines.find(|line| !line.span.is_empty() && !self.is_fence(&line.span))
        else {
            return;
        };
        let content = line::after(self.text, next.span.start).trim_end();
        let word = value::bare(content);
        let is_key = content[word.len()..].trim_start().starts_with([':', '='])
            || word.trim_end_matches('=').contains('=') && self.label != Label::Cookie;
        if !is_key {
            let is_nested = next.column > self.lead.len() + 1 && word == content;
            let is_header = self.label == Label::Authorization;
            self.value(
                next.span.start,
                if is_nested || is_header { Tie::Setting } else { Tie::Loose },
                spans,
            );
        } else if let Some(start) =
            self.value_key_after(end).filter(|_| next.column > self.lead.len())
        {
            self.value(start, self.tie_of_pair(), spans);
        }
    }

    fn is_fence(&self, span: &Range<usize>) -> bool {
        self.text[span.clone()].starts_with("```")
    }

    /// Each line of a YAML block or of a string in triple quotes.
    fn block(&self, end: usize, spans: &mut Spans) {
        let mut lines = line::following(self.text, self.lead, end).peekable();
        let Some(first) = lines.peek().filter(|line| !line.span.is_empty()) else { return };
        let (column, opening) = (first.column, line::after(self.text, first.span.start).trim_end());
        let label =
            if matches!(self.label, Label::Doubtful) { self.label } else { Label::Password };
        // A private key's own recogniser leaves its first and last lines readable.
        if opening.starts_with("BEGIN ") || !value::is_credential(opening, label, Tie::Setting) {
            return;
        }
        let is_nested = column > self.lead.len();
        let inside = lines.take_while(|line| line.column >= column && !line.span.is_empty());
        spans.extend(inside.take(if is_nested { usize::MAX } else { 1 }).map(|line| line.span));
    }
}

/// The length of a type and the `=` after it, as in `token: string = ` and `token string = `.
fn annotation(rest: &str) -> Option<usize> {
    let typed = rest.trim_start_matches([':', ' ', '&']);
    let typed = typed.strip_prefix("'static ").unwrap_or(typed);
    let name = &typed[..typed.bytes().take_while(u8::is_ascii_alphabetic).count()];
    let after =
        typed[name.len()..].strip_prefix(" =").filter(|_| words!("str string").has(name))?;
    Some(rest.len() - after.len())
}

/// Whether `is …` ends in one word that is no participle or adjective, as `is swordfish` does.
fn is_stated(rest: &str) -> bool {
    let word = rest.strip_prefix("is").unwrap_or_default().trim_start_matches([':', ' ']);
    let word = value::bare(word.trim_start_matches(['`', '*']));
    let is_describing = ["ed", "ing", "ly", "ble", "al", "ive", "ent", "ure", "ong", "ort"]
        .iter()
        .any(|ending| word.ends_with(ending));
    word.len() >= 6 && !is_describing
}

/// Each `key:`, `key=` and `<key>` in a part of the text, and where its value starts.
fn keys(text: &str, part: Range<usize>) -> impl Iterator<Item = (&str, usize)> {
    let start = part.start;
    text[part].match_indices([':', '=', '>']).filter_map(move |(at, _)| {
        let (before, key) = last_name(text[start..start + at].trim_end_matches(['"', '\'', ' ']));
        let key = key.rsplit('-').next()?;
        (!before.ends_with('/')).then(|| (key, line::skip(text, start + at + 1, " \t")))
    })
}
