//! Text that is typed into a form's field, whose name stands beside it.

use super::assignment::Site;
use super::neighbours::keys;
use super::value::{QUOTES, Tie};
use super::words::{Words, words};
use super::{Spans, label, line};

/// Keys whose value says which field is meant.
const FIELD_KEYS: Words = Words::new(
    "description element field fieldname id label locator name placeholder selector target",
);

/// Keys whose value is typed.
pub(super) const TYPED_KEYS: Words = Words::new("chars content input keys text value");

/// What types into a field in the scripts that drive a browser.
const ACTIONS: Words =
    Words::new("fill fill_in presssequentially send_keys sendkeys setvalue type val value");

/// How many lines from a field's name its text may stand.
const MOST_LINES: usize = 4;

impl Site<'_> {
    /// If the name is a field's, adds the text that it is given.
    pub fn typed(&self, spans: &mut Spans) {
        let rest = line::after(self.text, self.end);
        if !label::ends_field_name(rest) {
            return;
        }
        let described = rest.split(QUOTES).next().unwrap_or(rest);
        let later = rest[described.len()..].trim_start_matches(['"', '\'', '`', ']']);
        let after = self.end + rest.len() - later.len();
        let start = self.in_script(after).or_else(|| self.in_snapshot(after));
        if let Some(start) = start.or_else(|| self.in_record()) {
            self.value(start, Tie::Setting, spans);
        }
    }

    /// `fill("#password", "…")`, `fill @password "…"` or `getByLabel("Password").fill("…")`.
    fn in_script(&self, after: usize) -> Option<usize> {
        let rest = line::after(self.text, after);
        let (between, _) = rest.split_once(QUOTES)?;
        let names = between.trim_end_matches(['(', ' ', '=']).rsplit_once('.');
        let is_chained =
            names.is_some_and(|(start, action)| start.contains(')') && ACTIONS.has(action));
        let earlier = self.lead.split(|c: char| !c.is_alphanumeric() && c != '_');
        let mut earlier = earlier.rev().filter(|word| !word.is_empty()).take(4);
        let is_argument = [",", ", ", ", with: ", " "].contains(&between);
        // In `type: "password", "name": …` the word is a key.
        let fills = earlier.any(|word| words!("fill fill_in sendkeys").has(word))
            || self.lead.contains(".type(")
            || between == " " && self.lead.contains(" type ");
        (is_chained || is_argument && fills).then_some(after + between.len())
    }

    /// `textbox "Password" [ref=e7]: …`, as a page is shown to a model.
    fn in_snapshot(&self, after: usize) -> Option<usize> {
        self.lead.rsplit_once('"').filter(|(role, _)| role.ends_with("textbox "))?;
        let rest = line::after(self.text, after);
        let end = |mark: &str| rest.find(mark).map(|at| after + at + mark.len());
        end("]: ").or_else(|| end(" value="))
    }

    /// The text under a sibling key: after the field's name if there is one, or else before it.
    fn in_record(&self) -> Option<usize> {
        let start = self.end - self.name.len();
        let pair = self.lead.rsplit(['{', ',']).next().unwrap_or(self.lead);
        let mut own = keys(self.text, start - pair.len()..start);
        let (key, _) = own.find(|(key, _)| FIELD_KEYS.has(key))?;
        let is_own_record = |(other, _): &(&str, usize)| *other != key;
        let is_typed = |(other, _): &(&str, usize)| TYPED_KEYS.has(other);

        let later = line::lines_after(self.text, self.end).split('}').next().unwrap_or_default();
        let length: usize = later.split_inclusive('\n').take(MOST_LINES + 1).map(str::len).sum();
        let mut later = keys(self.text, self.end..self.end + length).take_while(is_own_record);

        let end = start - pair.len();
        let earlier =
            line::lines_before(self.text, end).rsplit(['{', '}']).next().unwrap_or_default();
        let length: usize =
            earlier.split_inclusive('\n').rev().take(MOST_LINES).map(str::len).sum();
        let earlier: Vec<_> = keys(self.text, end - length..end).collect();
        let mut earlier = earlier.into_iter().rev().take_while(is_own_record);
        later.find(is_typed).or_else(|| earlier.find(is_typed)).map(|(_, start)| start)
    }
}
