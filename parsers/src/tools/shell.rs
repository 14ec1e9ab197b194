//! Just enough of the shell's grammar to tell which programs a script runs and which files it prints.

use std::iter::Peekable;
use std::str::Chars;

/// Words that stand before a program without being it.
const PREFIXES: [&str; 13] =
    ["!", "{", "do", "elif", "else", "env", "exec", "if", "nohup", "sudo", "then", "time", "while"];

/// The simple commands of a shell script, each as its words without quotes, the program first.
///
/// Comments, here-documents and leading variable assignments are left out. A redirection is a word
/// of its own, `>` or `<`, followed by its target. Nothing is expanded.
pub fn commands(script: &str) -> Vec<Vec<String>> {
    let mut splitter = Splitter::default();
    let mut chars = script.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\'' => splitter.word().extend(chars.by_ref().take_while(|&c| c != '\'')),
            '"' => double_quoted(&mut chars, splitter.word()),
            '\\' => match chars.next() {
                Some('\n') | None => {}
                Some(c) if c.is_alphanumeric() => splitter.word().extend(['\\', c]),
                Some(c) => splitter.word().push(c),
            },
            '#' if splitter.word.is_none() => while chars.next_if(|&c| c != '\n').is_some() {},
            '<' if chars.next_if_eq(&'<').is_some() => {
                splitter.end_word();
                splitter.awaits_delimiter = chars.next_if_eq(&'<').is_none();
                chars.next_if_eq(&'-');
            }
            '<' | '>' => {
                // `2>` redirects errors, so the output still reaches the model.
                let of_errors = splitter.word.take_if(|word| word == "2").is_some();
                splitter.end_word();
                while chars.next_if(|&c| c == '>' || c == '&').is_some() {}
                splitter.current.push(if of_errors { "2>".into() } else { c.into() });
            }
            '\n' => {
                splitter.end_command();
                for delimiter in splitter.delimiters.drain(..) {
                    skip_here_document(&mut chars, &delimiter);
                }
            }
            ';' | '|' | '&' | '(' | ')' | '`' => splitter.end_command(),
            c if c.is_whitespace() => splitter.end_word(),
            c => splitter.word().push(c),
        }
    }
    splitter.end_command();
    splitter.commands
}

#[derive(Default)]
struct Splitter {
    commands: Vec<Vec<String>>,
    current: Vec<String>,
    word: Option<String>,
    awaits_delimiter: bool,
    delimiters: Vec<String>,
}

impl Splitter {
    fn word(&mut self) -> &mut String {
        self.word.get_or_insert_with(|| String::with_capacity(64))
    }

    fn end_word(&mut self) {
        let Some(word) = self.word.take() else { return };
        if std::mem::take(&mut self.awaits_delimiter) {
            self.delimiters.push(word);
        } else if !self.current.is_empty() || !(PREFIXES.contains(&&*word) || word.contains('=')) {
            self.current.push(word);
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        if !self.current.is_empty() {
            self.commands.push(std::mem::take(&mut self.current));
        }
    }
}

fn double_quoted(chars: &mut Peekable<Chars<'_>>, word: &mut String) {
    while let Some(c) = chars.next().filter(|&c| c != '"') {
        let escaped = if c == '\\' { chars.next_if(|c| "\"\\$`".contains(*c)) } else { None };
        word.push(escaped.unwrap_or(c));
    }
}

fn skip_here_document(chars: &mut Peekable<Chars<'_>>, delimiter: &str) {
    while chars.peek().is_some() {
        if chars.by_ref().take_while(|&c| c != '\n').collect::<String>().trim() == delimiter {
            break;
        }
    }
}

/// The files whose contents a script prints.
pub(super) fn printed_files(script: &str) -> Vec<String> {
    const PRINTERS: [&str; 7] = ["Get-Content", "bat", "cat", "head", "nl", "sed", "tail"];
    if !PRINTERS.iter().any(|printer| has_word(script, printer)) {
        return Vec::new();
    }
    let mut files = Vec::new();
    for words in commands(script) {
        let program = words[0].rsplit('/').next().unwrap_or_default();
        let in_place = program == "sed" && words.iter().any(|word| word.starts_with("-i"));
        if !PRINTERS.contains(&program) || in_place || words.iter().any(|word| word == ">") {
            continue;
        }
        let operands = words[1..].iter().take_while(|word| *word != "2>");
        let operands = operands.filter(|word| !word.starts_with(['-', '+', '<']));
        let literal = |word: &&String| {
            !word.contains(['*', '?', '$', '{']) && !word.bytes().all(|byte| byte.is_ascii_digit())
        };
        files.extend(operands.skip(usize::from(program == "sed")).filter(literal).cloned());
    }
    files
}

/// Whether it stands in the script apart from other letters, unlike `sed` in `used`.
fn has_word(script: &str, word: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphabetic();
    let apart = |(at, _)| {
        !script[..at].ends_with(is_letter) && !script[at + word.len()..].starts_with(is_letter)
    };
    script.contains(word) && script.match_indices(word).any(apart)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_splits_into_its_programs() {
        let script = "A=1 sudo ./run --x='a b' | tee \"c d\" # no\ncat <<'E'\nrm -rf x\nE\nls";
        let expected = [&["./run", "--x=a b"][..], &["tee", "c d"], &["cat"], &["ls"]];
        assert_eq!(commands(script), expected);
    }

    #[test]
    fn only_files_that_reach_the_output_are_printed() {
        for (script, files) in [
            ("cd x && cat a.md b.md 2>/dev/null", &["a.md", "b.md"][..]),
            ("sed -n '1,20p' src/a.rs; head -n 5 b", &["src/a.rs", "b"]),
            ("cat a.md > b.md", &[]),
            ("sed -i s/a/b/ c.md", &[]),
            ("cat *.md $FILE", &[]),
            ("echo cat a.md", &[]),
        ] {
            assert_eq!(printed_files(script), files, "{script}");
        }
    }
}
