//! What stands between a label and its value on one line, and how firmly it ties them.

use super::assignment::{Site, last_name};
use super::extent;
use super::label::Label;
use super::line;
use super::value::{self, QUOTES, Tie};
use super::words::words;

const ASSIGNMENTS: [&str; 8] = [":=", "=>", "?=", ":-", "=", ":", "：", "%3D"];

/// Marks that can tie a value to a label, but that often stand between unrelated words too.
const LOOSE_MARKS: [&str; 10] =
    ["||", "??", "|", "│", "→", "-> ", "<- ", "- ", "--body ", "--value "];

const LINKS: [&str; 8] = ["is set to ", "is: ", "is ", "was ", "set to ", "to ", "BY ", "by "];

impl Site<'_> {
    /// Where the separator ends, and its tie.
    pub fn separator(&self) -> Option<(usize, Tie)> {
        let text = self.text;
        let closed = line::skip(text, self.end, "\"'`*]?");
        let at = line::skip(text, closed, " \t");
        let (rest, is_spaced) = (line::after(text, at), at > closed);
        let starts = |marks: &[&'static str]| marks.iter().copied().find(|m| rest.starts_with(m));
        let is_literal = |mark: &str| rest[mark.len()..].trim_start().starts_with(QUOTES);
        let (length, tie) = if let Some(length) = annotation(rest) {
            (length, Tie::Inline)
        } else if rest.starts_with(char::is_alphanumeric) {
            return is_spaced.then(|| self.spaced(at, rest)).flatten();
        } else if let Some(mark) = starts(&["===", "==", "!==", "!="]) {
            is_literal(mark).then_some((mark.len(), Tie::Loose))?
        } else if let Some(mark) = starts(&ASSIGNMENTS) {
            let is_tight = mark == "=" && !is_spaced && !rest.starts_with("= ");
            // `token::parse` is a path, and the line after `PASSWORD=` is another setting.
            if rest.starts_with("::") || is_tight && rest == "=" {
                return None;
            }
            (mark.len(), if is_tight { self.tie_of_equals(rest) } else { self.tie_of_colon(mark)? })
        } else if rest.starts_with('>') && !is_spaced {
            let (before, tag) = self.lead.rsplit_once('<')?;
            let opens = !tag.contains(['/', ' ']) && !before.ends_with(char::is_alphanumeric);
            opens.then_some((1, Tie::Literal))?
        } else if let Some(mark) = starts(&LOOSE_MARKS) {
            (rest.len() > mark.len()).then_some((mark.len(), Tie::Loose))?
        } else if let Some(length) = remark(rest).filter(|_| is_spaced) {
            (length, Tie::Inline)
        } else if let Some(mark) = starts(&[",", "("]) {
            let is_call = self.lead.trim_end_matches(QUOTES).ends_with('(') && self.is_constant();
            let tie = if is_call || self.is_option() { Tie::Inline } else { Tie::Loose };
            let follows = is_literal(mark) || self.is_option() && rest == ",";
            (follows && (mark == "(" || self.is_quoted())).then_some((1, tie))?
        } else if rest.starts_with('{') && self.is_quoted() || rest.is_empty() && self.is_option() {
            (0, Tie::Loose)
        } else {
            return (is_spaced && !rest.is_empty()).then(|| self.spaced(at, rest)).flatten();
        };
        Some((at + length, tie))
    }

    pub fn is_option(&self) -> bool {
        self.name.starts_with("--")
    }

    /// Only blanks, or words such as `is`, part the name from what follows.
    fn spaced(&self, at: usize, rest: &str) -> Option<(usize, Tie)> {
        let link = LINKS.iter().find(|link| rest.starts_with(*link)).map(|link| link.len());
        let is_quoted = rest[link.unwrap_or(0)..].starts_with(['"', '\'']);
        if self.name.eq_ignore_ascii_case("identified") {
            let is_sql = is_quoted && link == Some(3) && rest.starts_with(['b', 'B']);
            return is_sql.then_some((at + 3, Tie::Literal));
        }
        // In prose a key is more often a row's than an API's, and a pass is a result.
        let is_everyday = self.label == Label::Doubtful && words!("auth key keys").has(self.name);
        if self.name.eq_ignore_ascii_case("pass") || is_everyday && link.is_none() {
            return None;
        }
        if let Some(length) = clause(rest).filter(|_| !self.is_option()) {
            return Some((at + length, Tie::Loose));
        }
        let is_option = self.is_option() && !rest.starts_with('-');
        let is_keyword = self.lead.ends_with("ENV ")
            || self.name == "requirepass"
            || self.name == "password" && self.lead.contains("login ") && !rest.contains(' ');
        // Help text follows an option with its type or a sentence.
        let is_help = || rest.contains("  ") || self.text[self.end..].starts_with("  ");
        let tie = match link {
            None if is_option && value::is_sentence_word(extent::bare(rest)) => return None,
            None if is_option && !is_help() || is_keyword => Tie::Literal,
            _ if is_quoted && self.label == Label::Password && !self.is_quoted() => Tie::Inline,
            Some(_) if self.label == Label::Password && is_stated(rest) => Tie::Inline,
            _ => Tie::Loose,
        };
        Some((at + link.unwrap_or(0), tie))
    }

    /// `name=value` with no blanks is a setting, unless it is a call's argument.
    fn tie_of_equals(&self, rest: &str) -> Tie {
        let after_value = &rest[1 + extent::bare(&rest[1..]).len()..];
        let is_argument =
            after_value.starts_with(", ") || after_value.starts_with(')') || after_value == ",";
        if self.lead.trim_end().ends_with(';') && self.lead.contains('=') {
            Tie::Listed
        } else if is_argument && !self.is_constant() || rest.starts_with("={") {
            Tie::Inline
        } else {
            Tie::Literal
        }
    }

    fn tie_of_colon(&self, mark: &str) -> Option<Tie> {
        let word = self.lead.strip_suffix(' ').map_or("", |lead| last_name(lead).1);
        let in_sentence = !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphabetic());
        // `--- PASS: TestName` and `builds pass: …` give a result, unless a user is named too.
        let is_result = self.name.trim_start_matches('-') == "PASS"
            || self.name.eq_ignore_ascii_case("pass") && in_sentence;
        let has_user = || ["user", "User", "USER"].iter().any(|user| self.lead.contains(user));
        if is_result && mark == ":" && !self.is_quoted() && !has_user() {
            return None;
        }
        let is_target = [", ", "self.", "this."].iter().any(|lead| self.lead.ends_with(lead));
        Some(match mark {
            ":=" => Tie::Code,
            "=" if is_target || in_sentence => Tie::Code,
            _ if in_sentence => Tie::Inline,
            _ => Tie::Setting,
        })
    }
}

/// The length of a type and the `=` after it, as in `token: string = ` and `token string = `.
fn annotation(rest: &str) -> Option<usize> {
    let typed = rest.trim_start_matches([':', ' ', '&']);
    let typed = typed.strip_prefix("'static ").unwrap_or(typed);
    let name = &typed[..typed.bytes().take_while(u8::is_ascii_alphabetic).count()];
    let after = typed[name.len()..].strip_prefix(" =")?;
    words!("str string").has(name).then(|| rest.len() - after.len())
}

/// The length of `(staging):`.
fn remark(rest: &str) -> Option<usize> {
    rest.strip_prefix('(')?.find("):").filter(|&length| length < 32).map(|length| length + 3)
}

/// The length of `for staging is` or `generated for root@localhost:`.
fn clause(rest: &str) -> Option<usize> {
    let whose = rest.strip_prefix("generated ").unwrap_or(rest);
    let whose = whose.strip_prefix("for ").or_else(|| whose.strip_prefix("of "))?;
    let mut words = whose.split_inclusive(' ').take(4);
    let mut length = rest.len() - whose.len();
    words.find_map(|word| {
        length += word.len();
        (word == "is " || word.ends_with(": ")).then_some(length)
    })
}

/// Whether `is …` ends in one word that is no participle or adjective, as `is swordfish` does.
fn is_stated(rest: &str) -> bool {
    let word = rest.strip_prefix("is").unwrap_or_default().trim_start_matches([':', ' ']);
    let word = extent::bare(word.trim_start_matches(['`', '*']));
    let endings = ["ed", "ing", "ly", "ble", "al", "ive", "ent", "ure", "ong", "ort"];
    word.len() >= 6 && !endings.iter().any(|ending| word.ends_with(ending))
}
