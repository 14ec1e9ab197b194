//! Just enough of the grammar of a POSIX shell and of PowerShell to tell which programs a script
//! runs and which files it prints.

mod reads;

use std::iter::Peekable;
use std::ops::Range;
use std::str::Chars;

pub(super) use self::reads::printed_files;

/// Words that stand before a program without being it.
const PREFIXES: [&str; 13] =
    ["!", "{", "do", "elif", "else", "env", "exec", "if", "nohup", "sudo", "then", "time", "while"];

/// How the names of PowerShell's commands start, in lower case.
const VERBS: [&str; 10] = [
    "foreach-",
    "get-",
    "measure-",
    "out-",
    "select-",
    "set-",
    "test-path",
    "where-",
    "write-",
    "$env:",
];

/// What a backslash escapes in a POSIX shell. Before anything else it is taken for a part of a
/// Windows path.
const SPECIAL: &str = " \t\"'\\$`&|;<>()*?[]{}#!~";

/// The simple commands of a shell script, each as its words without quotes, the program first.
///
/// Comments, here-documents and leading variable assignments are left out. A redirection is a word
/// of its own, `>` or `<`, followed by its target. Nothing is expanded.
pub fn commands(script: &str) -> Vec<Vec<String>> {
    let script = split(script, Dialect::of(script));
    script
        .commands
        .iter()
        .map(|command| script.words(command).map(str::to_owned).collect())
        .collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    Posix,
    PowerShell,
}

impl Dialect {
    /// Most harnesses call their tool `shell` or `bash` on Windows too, so only the script tells.
    pub fn of(script: &str) -> Self {
        let bytes = script.as_bytes();
        // Each of the verbs has a dash or a colon, and few other places need a look.
        let is_in_cmdlet = |mark: usize| {
            let is_in_verb = |byte: &&u8| byte.is_ascii_alphabetic() || **byte == b'$';
            let length = bytes[..mark].iter().rev().take_while(is_in_verb).count();
            let (before, program) = bytes.split_at(mark - length);
            let starts_with = |verb: &&str| {
                let start = program.get(..verb.len());
                start.is_some_and(|start| start.eq_ignore_ascii_case(verb.as_bytes()))
            };
            length > 0 && starts_command(before) && VERBS.iter().any(starts_with)
        };
        if memchr::memchr2_iter(b'-', b':', bytes).any(is_in_cmdlet) || script.contains("$env:") {
            Self::PowerShell
        } else {
            Self::Posix
        }
    }
}

/// Whether a program's name may follow this part of a script.
fn starts_command(before: &[u8]) -> bool {
    let last = before.iter().rfind(|&&byte| byte == b'\n' || !byte.is_ascii_whitespace());
    matches!(last, None | Some(b'\n' | b';' | b'|' | b'(' | b'{' | b'='))
}

/// The commands of a script. Their words share one text, since few of them are ever kept.
#[derive(Default)]
struct Script {
    text: String,
    /// Where each word is in `text`.
    words: Vec<Range<usize>>,
    commands: Vec<Command>,
}

impl Script {
    fn words(&self, command: &Command) -> impl Iterator<Item = &str> {
        self.words[command.words.clone()].iter().map(|word| &self.text[word.clone()])
    }
}

struct Command {
    /// Its places among the script's words. Never empty.
    words: Range<usize>,
    output: Destination,
}

/// Where a command's output goes, unless one of its words redirects it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Destination {
    Model,
    NextCommand,
    /// Into a variable or another command's arguments.
    Captured,
}

fn split(script: &str, dialect: Dialect) -> Script {
    let posix = dialect == Dialect::Posix;
    let mut splitter = Splitter::default();
    splitter.script.text.reserve(script.len());
    let mut chars = script.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            'a'..='z' | '-'..='9' => splitter.word().push(c),
            '\'' => {
                splitter.word().extend(chars.by_ref().take_while(|&c| c != '\''));
                splitter.word().extend(chars.peek().filter(|&&c| c == '\'' && !posix));
            }
            '"' => double_quoted(&mut chars, splitter.word(), dialect),
            '\\' if posix => match chars.next() {
                Some('\n') | None => {}
                Some(c) if SPECIAL.contains(c) => splitter.word().push(c),
                Some(c) => splitter.word().extend(['\\', c]),
            },
            '`' if posix => {
                let opens = splitter.groups.last() != Some(&Group::Backticks);
                if opens { splitter.open(Group::Backticks) } else { splitter.close(false) }
            }
            '`' => {
                chars.next_if_eq(&'\r');
                chars.next().filter(|&c| c != '\n').inspect(|&c| splitter.word().push(c));
            }
            '@' if !posix && chars.peek().is_some_and(|&c| c == '\'' || c == '"') => {
                let end: String = chars.next().into_iter().chain(['@']).collect();
                while chars.by_ref().any(|c| c == '\n')
                    && !end.chars().all(|c| chars.next_if_eq(&c).is_some())
                {}
            }
            '#' if splitter.word.is_none() => while chars.next_if(|&c| c != '\n').is_some() {},
            '<' if chars.next_if_eq(&'<').is_some() => {
                splitter.end_word();
                // In `$((1<<3))` it is a shift.
                let is_arithmetic = matches!(
                    splitter.groups[..],
                    [.., Group::Substitution | Group::Plain, Group::Plain]
                );
                splitter.awaits_delimiter = chars.next_if_eq(&'<').is_none() && !is_arithmetic;
                chars.next_if_eq(&'-');
            }
            '&' if chars.peek() == Some(&'>') => splitter.end_word(),
            '<' | '>' => {
                // `2>` redirects errors, so the output still reaches the model.
                let of_errors = splitter.word_so_far() == Some("2");
                if !of_errors {
                    splitter.end_word();
                }
                while chars.next_if(|&c| c == '>' || c == '&').is_some() {}
                splitter.word().push(if of_errors { '>' } else { c });
                splitter.keep_word();
            }
            '\n' => {
                splitter.end_statement();
                for delimiter in splitter.delimiters.drain(..) {
                    skip_here_document(&mut chars, &delimiter);
                }
            }
            '|' if chars.next_if_eq(&'|').is_none() => {
                splitter.end_command();
                splitter.send_last(Destination::NextCommand);
            }
            '(' => {
                let substitutes = posix && splitter.follows_dollar();
                splitter.open(if substitutes { Group::Substitution } else { Group::Plain });
            }
            // `(Get-Content a).Count` shows a property in place of the text.
            ')' => splitter.close(!posix && chars.peek() == Some(&'.')),
            // In `${name}` the braces are a part of the word.
            '{' if !posix && splitter.follows_dollar() => {
                splitter.word().push(c);
                splitter.word().extend(chars.by_ref().take_while(|&c| c != '}').chain(['}']));
            }
            '{' if !posix => splitter.open_block(),
            '}' if !posix => splitter.close(false),
            '=' if !posix && splitter.has_only_a_variable() => {
                splitter.word = None;
                splitter.assigns = true;
                splitter.script.words.truncate(splitter.first_word);
            }
            ';' | '|' | '&' => splitter.end_statement(),
            ',' if !posix => splitter.end_word(),
            c if c.is_whitespace() => splitter.end_word(),
            c => splitter.word().push(c),
        }
    }
    splitter.end_statement();
    splitter.script
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Group {
    Plain,
    Substitution,
    Backticks,
}

#[derive(Default)]
struct Splitter {
    script: Script,
    /// The place of the open command's first word.
    first_word: usize,
    /// Where the open word starts in the script's text.
    word: Option<usize>,
    groups: Vec<Group>,
    /// Whether the statement is PowerShell's `$name = …`.
    assigns: bool,
    awaits_delimiter: bool,
    delimiters: Vec<String>,
}

impl Splitter {
    /// Opens a word unless one is open, and gives the text that it ends.
    fn word(&mut self) -> &mut String {
        self.word.get_or_insert(self.script.text.len());
        &mut self.script.text
    }

    fn word_so_far(&self) -> Option<&str> {
        self.word.map(|start| &self.script.text[start..])
    }

    fn follows_dollar(&self) -> bool {
        self.word_so_far().is_some_and(|word| word.ends_with('$'))
    }

    /// The finished words of the open command.
    fn words_so_far(&self) -> impl Iterator<Item = &str> {
        self.script.words[self.first_word..].iter().map(|word| &self.script.text[word.clone()])
    }

    fn has_only_a_variable(&self) -> bool {
        let mut words = self.words_so_far().chain(self.word_so_far());
        words.next().is_some_and(|word| word.starts_with('$')) && words.next().is_none()
    }

    fn end_word(&mut self) {
        let Some(word) = self.word_so_far() else { return };
        let has_program = self.script.words.len() > self.first_word;
        if self.awaits_delimiter {
            self.delimiters.push(word.to_owned());
            self.awaits_delimiter = false;
        } else if has_program || !(PREFIXES.contains(&word) || word.contains('=')) {
            self.keep_word();
        }
        self.word = None;
    }

    fn keep_word(&mut self) {
        if let Some(start) = self.word.take() {
            self.script.words.push(start..self.script.text.len());
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        let words = self.first_word..self.script.words.len();
        self.first_word = words.end;
        if !words.is_empty() {
            let captured = self.groups.last().is_some_and(|&group| group != Group::Plain);
            let output = if captured { Destination::Captured } else { Destination::Model };
            self.script.commands.push(Command { words, output });
        }
    }

    fn end_statement(&mut self) {
        self.end_command();
        if std::mem::take(&mut self.assigns) {
            self.send_last(Destination::Captured);
        }
    }

    fn send_last(&mut self, output: Destination) {
        if let Some(last) = self.script.commands.last_mut() {
            last.output = output;
        }
    }

    fn open(&mut self, group: Group) {
        self.end_command();
        self.groups.push(group);
    }

    /// Opens one of PowerShell's blocks. That of a loop or a branch prints what its commands print,
    /// whereas any other is a test, a key or a table.
    fn open_block(&mut self) {
        const PRINTING: [&str; 11] = [
            "%",
            ".",
            "catch",
            "default",
            "finally",
            "foreach",
            "foreach-object",
            "icm",
            "invoke-command",
            "process",
            "try",
        ];
        self.end_word();
        let is_printing = |program: &str| PRINTING.contains(&&*program.to_ascii_lowercase());
        let is_shown = !self.assigns
            && self.words_so_far().next().is_none_or(is_printing)
            && self.groups.last().is_none_or(|&group| group == Group::Plain);
        self.open(if is_shown { Group::Plain } else { Group::Substitution });
    }

    fn close(&mut self, captured: bool) {
        self.end_command();
        self.groups.pop();
        if captured {
            self.send_last(Destination::Captured);
        }
    }
}

fn double_quoted(chars: &mut Peekable<Chars<'_>>, word: &mut String, dialect: Dialect) {
    while let Some(c) = chars.next().filter(|&c| c != '"') {
        let escaped = match (c, dialect) {
            ('\\', Dialect::Posix) => chars.next_if(|c| "\"\\$`".contains(*c)),
            ('`', Dialect::PowerShell) => chars.next(),
            _ => None,
        };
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
    fn a_shift_starts_no_here_document() {
        for shift in ["echo $((1<<3))", "((n = 1 << 3))"] {
            assert_eq!(commands(&format!("{shift}\ncat a.md")).last().unwrap(), &["cat", "a.md"]);
        }
    }

    #[test]
    fn powershell_has_quoting_of_its_own() {
        let script =
            "Set-Location \"D:\\a b\\\" `\n -PassThru\n$t = @'\nrm x\n'@\n& .\\go.ps1 'it''s'";
        assert_eq!(
            commands(script),
            [&["Set-Location", "D:\\a b\\", "-PassThru"][..], &[".\\go.ps1", "it's"]]
        );
    }
}
