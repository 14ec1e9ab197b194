//! Values that stand apart from their label: on the lines below it, or under a key such as `value`.

use std::ops::Range;

use super::assignment::{Site, last_name};
use super::label::{self, Label};
use super::value::{self, QUOTES, Tie};
use super::words::Words;
use super::{Spans, extent, line};

/// Keys whose value is a name, in records such as `{"name": "API_KEY", "value": "…"}`.
const NAME_KEYS: Words = Words::new("id key name parameterkey parametername type");
const VALUE_KEYS: Words = Words::new("default defaultvalue parametervalue string value");
/// Keys that start the next record, or say that this one has no value of its own.
const LAST_KEYS: Words = Words::new("key name valuefrom");

/// What ends the string or record that holds a last line.
const CLOSINGS: [char; 4] = ['"', '\'', '`', '}'];

/// How many lines a record or a list is followed.
const MOST_LINES: usize = 12;

impl Site<'_> {
    /// If the name is itself the value of a key such as `name`, adds the record's value.
    pub fn pair(&self, spans: &mut Spans) -> bool {
        let lead = self.lead.trim_end_matches(|c: char| c.is_alphanumeric() || "/._-:".contains(c));
        let lead = lead.trim_end_matches(QUOTES).trim_end();
        let Some(lead) = lead.strip_suffix([':', '=', '>']) else { return false };
        let (opening, key) = last_name(lead.trim_end().trim_end_matches(QUOTES));
        let after = line::after(self.text, self.end).trim_start_matches(QUOTES).trim_start();
        if !NAME_KEYS.has(key.rsplit('-').next().unwrap_or(key)) || after.starts_with([':', '=']) {
            return false;
        }
        let is_first =
            opening.trim_end_matches(['"', ' ']).ends_with('{') || opening.ends_with("- ");
        let start = self.end - self.name.len() - self.lead.len() + opening.len();
        self.value_keys(self.end, spans) || !is_first && self.value_key_before(start, spans)
    }

    /// Adds the value of each later key such as `value` in the same record; a diff shows two.
    pub fn value_keys(&self, from: usize, spans: &mut Spans) -> bool {
        // The reach is generous, since each line may start with a long prefix, such as `grep`'s.
        let near = &self.text[from..self.text.floor_char_boundary(from + 640)];
        let record = near.split('}').next().unwrap_or(near);
        let end = record.match_indices('\n').nth(5).map_or(record.len(), |(at, _)| at);
        let keys = keys(self.text, from..from + end).take_while(|(key, _)| !LAST_KEYS.has(key));
        // A value that is a record itself is not followed, or a chain of them could be endless.
        let values = keys.filter(|&(key, start)| VALUE_KEYS.has(key) && !self.is_record(start));
        values
            .take(2)
            .map(|(_, start)| self.after_separator(start, self.tie_of_pair(), spans))
            .count()
            > 0
    }

    fn is_record(&self, start: usize) -> bool {
        let rest = line::after(self.text, start).trim();
        rest.starts_with('{') || rest.len() <= 1 && rest != "|" && rest != ">"
    }

    /// Adds the value of the key just before, if that is one such as `value`.
    fn value_key_before(&self, to: usize, spans: &mut Spans) -> bool {
        let record =
            line::lines_before(self.text, to).rsplit(['{', '}']).next().unwrap_or_default();
        let start = record.rmatch_indices('\n').nth(1).map_or(0, |(at, _)| at);
        let found =
            keys(self.text, to - record.len() + start..to).find(|(key, _)| VALUE_KEYS.has(key));
        found.map(|(_, start)| self.value(start, self.tie_of_pair(), spans)).is_some()
    }

    fn margin(&self) -> &str {
        line::margin(self.lead)
    }

    fn tie_of_pair(&self) -> Tie {
        if self.is_constant() { Tie::Literal } else { Tie::Setting }
    }

    /// The lines below a label that ends its own hold the value, a list of them, or keys.
    pub fn below(&self, end: usize, spans: &mut Spans) {
        let is_filled = |line: &line::Content| {
            !line.span.is_empty() && !self.text[line.span.clone()].starts_with("```")
        };
        let lines =
            line::following(self.text, self.margin(), end).take(MOST_LINES).filter(is_filled);
        let is_plural = self.name.ends_with(['s', 'S']) && self.label == Label::Doubtful;
        for (number, next) in lines.enumerate() {
            let content = line::after(self.text, next.span.start).trim_end();
            let word = extent::bare(content.trim_start_matches(QUOTES));
            let after = content.trim_start_matches(QUOTES)[word.len()..].trim_start_matches(QUOTES);
            let is_key = after.trim_start().starts_with([':', '='])
                || word.trim_end_matches('=').contains('=') && self.label != Label::Cookie;
            let is_nested = next.column > self.margin().len();
            if number > 0 && !is_nested {
                return;
            } else if !is_key {
                let is_alone = !after.contains(char::is_alphanumeric) && number == 0;
                let is_firm =
                    is_alone && (next.column > self.margin().len() + 1 || self.is_option());
                let tie = if is_firm || self.is_header() { Tie::Setting } else { Tie::Loose };
                self.value(next.span.start, tie, spans);
                if !is_nested || after.contains(char::is_alphanumeric) {
                    return;
                }
            } else if is_plural && is_nested && !label::is_fact(word) {
                let start = next.span.start + content.len()
                    - after.trim_start_matches([':', '=', ' ']).len();
                self.value(start, Tie::Loose, spans);
            } else if !is_plural {
                if is_nested && number == 0 {
                    self.value_keys(end, spans);
                }
                return;
            }
        }
    }

    /// The lines over which YAML has folded a value that ends its first line.
    pub fn folded(&self, end: usize, spans: &mut Spans) {
        let rest = line::after(self.text, end);
        if !rest.trim_end().is_empty() {
            return;
        }
        for next in line::following(self.text, self.margin(), end + rest.len()) {
            let content = self.text[next.span.clone()].trim_end_matches(CLOSINGS);
            if next.column <= self.lead.len() + 1
                || content.contains([':', '#', '('])
                || content.is_empty()
            {
                return;
            }
            spans.push(next.span.start..next.span.start + content.len());
        }
    }

    /// Each line of a YAML block or of a string in triple quotes.
    pub fn block(&self, end: usize, spans: &mut Spans) {
        let mut lines = line::following(self.text, self.margin(), end).peekable();
        let Some(first) = lines.peek().filter(|line| !line.span.is_empty()) else { return };
        let (column, opening) = (first.column, line::after(self.text, first.span.start).trim_end());
        let label = if self.label == Label::Doubtful { self.label } else { Label::Password };
        // A private key's own recogniser leaves its first and last lines readable.
        if opening.starts_with("BEGIN ") || !value::is_credential(opening, label, Tie::Setting) {
            return;
        }
        let is_nested = column > self.margin().len();
        let inside = lines.take_while(|line| line.column >= column && !line.span.is_empty());
        for line::Content { span, .. } in inside.take(if is_nested { usize::MAX } else { 1 }) {
            spans.push(span.start..span.start + self.text[span].trim_end_matches(CLOSINGS).len());
        }
    }
}

/// Each `key:`, `key=` and `<key>` in a part of the text, and where its value starts.
pub(super) fn keys(text: &str, part: Range<usize>) -> impl Iterator<Item = (&str, usize)> {
    let start = part.start;
    text[part].match_indices([':', '=', '>']).filter_map(move |(at, _)| {
        let (before, key) = last_name(text[start..start + at].trim_end_matches(['"', '\'', ' ']));
        let key = key.rsplit('-').next()?;
        (!before.ends_with('/')).then(|| (key, line::skip(text, start + at + 1, " \t")))
    })
}
