//! The output of a call that prints a secret with no label, as `echo $API_KEY` does.

use super::exchange::{could_be_secret, is_secret, undecorated};
use super::label::{self, Label};
use super::piped::FILTERS;
use super::script::{Argument, Command};
use super::words::{Words, words};
use super::{Labelled, next_cue};
use crate::identifier::path::base_name;
use crate::identifier::plain::Plain;

/// Programs that print the variables among their arguments.
const ECHOES: Words = Words::new("echo printf write-host write-output");

/// Programs that print the files among theirs.
const READERS: Words = Words::new("bat cat gc get-content head tail type");

/// Programs whose output is about what they are given, and is not that thing.
const DESCRIBERS: Words = Words::new(
    "cd cp curl diff du export file find go grep ls md5sum mkdir mv pytest rg rm sha256sum shasum \
    stat test touch unset wc wget which",
);

/// Programs that run the script which is their last argument.
const SHELLS: Words = Words::new("bash powershell pwsh sh ssh zsh");

/// Subcommands that fetch what follows them.
const VERBS: Words = Words::new("access auth create get lookup output print read show view");

/// Options whose value says what to fetch.
const SELECTORS: [&str; 7] =
    ["--field", "--name", "--query", "--secret-id", "-field", "-o", "-raw"];

/// A longer script does more than fetch a secret, and a longer output is more than one.
const LONGEST: usize = 8 << 10;

/// How a call prints a secret.
#[derive(Debug)]
pub(crate) struct Printing {
    label: Label,
    /// What it prints before each secret on its line, which is mostly nothing.
    leads: Vec<String>,
    /// Whether it prints nothing else, so that even a plain word is the secret.
    is_alone: bool,
}

impl Printing {
    pub fn by_script(script: &str) -> Option<Self> {
        if script.len() > LONGEST {
            return None;
        }
        next_cue(script, 0)?;
        let mut found = Vec::new();
        let mut others = 0;
        let mut pipeline = Vec::new();
        let mut start = 0;
        while start < script.len() {
            let command = Command::at(script, start);
            start = script.ceil_char_boundary(command.end + 1);
            pipeline.push(command.arguments);
            if !command.is_piped {
                let stages = std::mem::take(&mut pipeline);
                let program = stages[0].first().map_or("cd", |word| word.text);
                let printed = by_pipeline(&stages);
                others += usize::from(printed.is_empty() && !words!(". cd source").has(program));
                found.extend(printed);
            }
        }
        let label = found.iter().map(|(label, _)| *label).min()?;
        let mut leads: Vec<_> = found.into_iter().map(|(_, lead)| lead).collect();
        leads.sort_unstable();
        leads.dedup();
        Some(Self { label, leads, is_alone: others == 0 })
    }

    pub fn by_reading(path: &str) -> Option<Self> {
        Some(Self { label: of_file(path)?, leads: vec![String::new()], is_alone: true })
    }

    /// The secrets in the call's output. If it failed, a plain word there is a message.
    pub fn secrets(&self, output: &str, failed: bool) -> Labelled {
        let output = &output[..output.floor_char_boundary(LONGEST)];
        let plain = Plain::without_colour(output);
        let output = plain.as_ref().map_or(output, |plain| &plain.text);
        let unescaped = Plain::unescaped(output).filter(|_| output.starts_with('{'));
        let output = unescaped.as_ref().map_or(output, |plain| &plain.text);
        let lines = output.lines().map(content).filter(|line| !line.is_empty());
        let is_only_line = self.is_alone
            && !failed
            && lines.clone().filter(|line| !is_wrapping(line)).count() == 1;
        let mut values = Vec::new();
        for line in lines.filter(|line| !is_wrapping(line)) {
            for lead in &self.leads {
                // What another variable holds is not known, so any word may be the secret.
                if lead.contains('$') {
                    let words = line.split_whitespace().filter(|word| !word.contains("://"));
                    let words = words.flat_map(|word| word.splitn(2, ':'));
                    values.extend(words.filter(|word| is_secret(word, self.label)));
                    continue;
                }
                let Some(rest) = line.strip_prefix(lead.trim_start()) else { continue };
                let word = rest.split_whitespace().next().unwrap_or_default();
                let is_whole = word == rest.trim() || !lead.is_empty();
                let word = undecorated(word);
                let is_certain =
                    is_only_line && self.label != Label::Doubtful && could_be_secret(word);
                if is_whole && (is_certain || is_secret(word, self.label)) {
                    values.push(word);
                }
            }
        }
        Labelled::of_values(values)
    }
}

/// A line without the number, or the start of a record, that a harness puts before it.
fn content(line: &str) -> &str {
    let line = line.trim();
    let line = line.rsplit_once("\"output\":\"").map_or(line, |(_, rest)| rest);
    let numbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = ["→", "\t", "| ", ": "].iter().find_map(|mark| numbered.strip_prefix(mark));
    rest.filter(|_| numbered.len() < line.len()).unwrap_or(line).trim()
}

/// Whether a harness wrote the line: `Exit code: 0`, `Output:` or a tag.
fn is_wrapping(line: &str) -> bool {
    let is_tag = line.starts_with('<') && line.ends_with('>') && !is_secret(line, Label::Password);
    let openings =
        ["Chunk ID:", "Exit code", "Original token", "Process exited", "Wall time", "\",\""];
    is_tag || line == "Output:" || openings.iter().any(|opening| line.starts_with(opening))
}

/// Each secret that reaches the end of a pipeline, with what is printed before it.
fn by_pipeline(stages: &[Vec<Argument<'_>>]) -> Vec<(Label, String)> {
    let is_redirection = |word: &Argument<'_>| word.text.starts_with('>');
    if stages.iter().flatten().any(is_redirection) {
        return Vec::new();
    }
    for stage in stages.iter().rev() {
        let is_prefix = |word: &&Argument<'_>| words!("do else sudo then").has(word.text);
        let words: Vec<_> = stage.iter().skip_while(is_prefix).copied().collect();
        let Some(program) = words.first().map(|word| base_name(word.text)) else { break };
        let is_filtered = stages.len() > 1;
        let found = by_command(program, words, is_filtered);
        if !found.is_empty() || !FILTERS.has(program) {
            return found;
        }
    }
    Vec::new()
}

fn by_command(program: &str, words: Vec<Argument<'_>>, is_filtered: bool) -> Vec<(Label, String)> {
    if let Some(script) = words.last().filter(|last| last.is_quoted())
        && words.iter().any(|word| SHELLS.has(base_name(word.text)))
    {
        let Some(inner) = Printing::by_script(script.unquoted().text) else { return Vec::new() };
        return inner.leads.into_iter().map(|lead| (inner.label, lead)).collect();
    }
    // `docker exec app printenv API_KEY` runs what follows.
    let inner = words.iter().rposition(|word| matches!(word.text, "cat" | "printenv"));
    let (program, words) = inner.map_or((program, &words[..]), |at| (words[at].text, &words[at..]));
    let is_operand = |word: &&Argument<'_>| !word.is_option() && !word.text.starts_with("2>");
    let operands: Vec<_> =
        words[1..].iter().filter(is_operand).map(|w| w.unquoted().text).collect();
    let unled = |label| (label, String::new());
    let is_describing = DESCRIBERS.has(program) && !(is_filtered && FILTERS.has(program));
    if ECHOES.has(program) {
        let is_format = program == "printf" && operands.first().is_some_and(|f| f.contains('%'));
        return variables(&operands[usize::from(is_format)..].join(" "));
    } else if program.starts_with('$') {
        return variables(program);
    } else if READERS.has(program) {
        return operands.iter().copied().filter_map(of_file).map(unled).collect();
    } else if is_describing || program.contains('=') {
        return Vec::new();
    }
    let command = Command { arguments: words.to_vec(), end: 0, is_piped: false };
    let selected = command.values_of(&SELECTORS).into_iter().map(|word| word.unquoted().text);
    let takes_names = FILTERS.has(program) || words!("pass printenv").has(program);
    let is_fetching =
        |word: &&str| word.split(['-', ':']).any(|part| VERBS.has(part) || part == "find");
    let fetches =
        operands.iter().any(is_fetching) && program != "git" || operands.first() == Some(&"config");
    let named = operands.iter().copied().filter(|_| takes_names || fetches);
    let evaluates = words.iter().any(|word| word.text == "-p");
    let prints = |code: &str| evaluates || code.contains("print") || code.contains("log(");
    let in_code = operands.iter().copied().filter(|code| code.contains("env")).filter(|code| {
        ["env.", "env(", "env[", "environ"].iter().any(|name| code.contains(name)) && prints(code)
    });
    let stored = match (program, &operands[..]) {
        ("pass", ["show", _]) => Some(Label::Password),
        ("pass", [name]) if name.contains('/') => Some(Label::Password),
        // It prints what is known of them.
        ("kubectl", _) => None,
        (_, ["secrets", "get", ..] | ["secrets", "versions", "access", ..]) => Some(Label::Token),
        _ => None,
    };
    selected.chain(named).chain(in_code).filter_map(of_last_name).chain(stored).map(unled).collect()
}

/// The secret variables in what is echoed, each with the fixed text before it.
fn variables(echoed: &str) -> Vec<(Label, String)> {
    let variable = |(at, _): (usize, &str)| {
        let name = echoed[at + 1..].trim_start_matches('{');
        let name = name.strip_prefix("env:").unwrap_or(name);
        let rest = name.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        // `${KEY:+set}` and `${KEY:0:4}` show only that there is one.
        let is_hidden = rest.strip_prefix(':').is_some_and(|how| !how.starts_with(['-', '?', ' ']));
        let label = label::of_noun(&name[..name.len() - rest.len()], "").filter(|_| !is_hidden)?;
        Some((label, echoed[..at].to_owned()))
    };
    echoed.match_indices(['$', '%']).take(16).filter_map(variable).collect()
}

/// The label that ends a selector such as `.data.password` or `op://vault/db/password`.
fn of_last_name(text: &str) -> Option<Label> {
    let mut names = text.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
    label::of_noun(names.find(|name| !name.is_empty())?, "")
}

/// A file that holds one secret is named for it, and is no program or document.
fn of_file(path: &str) -> Option<Label> {
    let name = base_name(path).trim_start_matches('.');
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, "txt"));
    let is_mounted = path.contains("secrets/") && !name.contains('.');
    let label = label::of_noun(if extension == "txt" { stem } else { extension }, "");
    label.or(is_mounted.then_some(Label::Token))
}
