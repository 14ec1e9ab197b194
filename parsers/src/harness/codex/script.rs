//! Code mode, in which the model's one tool runs JavaScript that calls the others.
//!
//! The script is not run. Its commands, patches and other calls are read off its text, following
//! a name to the string that it was given. What it computes stays as it is written.

use std::collections::HashMap;
use std::ops::Range;

use super::javascript::Token::{self, Mark, Text, Word};
use super::javascript::tokens;
use super::tool::{self, PATCH};
use crate::Action;
use crate::model::Call;
use crate::read::json::{Fields, push_line};

/// The tool that runs a script.
pub(super) const TOOL: &str = "exec";

const SHELLS: [&str; 2] = ["exec_command", "shell_command"];

/// Following names may add this many times the script's length, so that it cannot blow up.
const GROWTH: usize = 4;

/// The call that a script's output answers, and the script's other calls.
///
/// There is one output for all of them, so the commands become one call, which then reads every
/// file that any of them prints. It also carries the rest of the script, decoded.
pub(super) fn calls(source: &str, cwd: Option<&str>) -> (Call, Vec<Call>) {
    let (tokens, places) = tokens(source);
    let mut script = Script::new(&tokens, source.len().saturating_mul(GROWTH));
    let called: Vec<_> = (0..tokens.len()).filter_map(|at| script.called(at)).collect();
    let mut calls = Vec::new();
    if called.iter().any(|&(name, _)| name == PATCH) {
        calls.extend(script.patches().iter().map(|patch| tool::call(PATCH, patch, cwd)));
    }
    if let Some((shell, _)) = called.iter().find(|(name, _)| SHELLS.contains(name)) {
        calls.push(one_call(shell, &script.commands(), cwd));
    }
    for &(name, at) in called.iter().filter(|(name, _)| *name != PATCH && !SHELLS.contains(name)) {
        calls.push(tool::call(name, &script.arguments(at).unwrap_or_default(), cwd));
    }
    let weight = |call: &Call| {
        (call.meaning.skill().is_some(), matches!(call.meaning.action, Action::Shell { .. }))
    };
    let answered = calls.iter().enumerate().max_by_key(|(_, call)| weight(call));
    let answered = answered.map(|(index, _)| index);
    let mut answered = answered.map_or_else(|| Call::new(TOOL, ""), |index| calls.remove(index));
    push_line(&mut answered.text, Some("script"), &script.remainder(source, &places));
    (answered, calls)
}

/// A command, and the folder that it runs in if the script gives one.
type Command = (String, Option<String>);

fn one_call(shell: &str, commands: &[Command], cwd: Option<&str>) -> Call {
    let lines: Vec<_> = commands.iter().map(|(command, _)| &**command).collect();
    let mut call = Call::shell(shell, &lines.join("\n"));
    if commands.iter().any(|(_, folder)| folder.is_some()) {
        let paths = |(command, folder): &Command| {
            let mut alone = Call::shell(shell, command);
            alone.run_in(folder.as_deref().unwrap_or_default(), cwd);
            alone.meaning.paths
        };
        call.meaning.paths = commands.iter().flat_map(paths).collect();
    }
    call
}

struct Script<'a> {
    tokens: &'a [Token<'a>],
    /// Whether each token is a string that a call now carries.
    taken: Vec<bool>,
    /// Where the string is that each name was given.
    names: HashMap<&'a str, usize>,
    /// How many more bytes following names may add.
    allowance: usize,
}

impl<'a> Script<'a> {
    fn new(tokens: &'a [Token<'a>], allowance: usize) -> Self {
        let given = |(at, window): (usize, &'a [Token<'a>])| match window {
            [Word(name), Mark('='), Text(_)] => Some((*name, at + 2)),
            _ => None,
        };
        let names = tokens.windows(3).enumerate().filter_map(given).collect();
        Self { tokens, taken: vec![false; tokens.len()], names, allowance }
    }

    fn from(&self, at: usize) -> &'a [Token<'a>] {
        self.tokens.get(at..).unwrap_or_default()
    }

    /// The tool that is called at a token, and where its argument starts.
    fn called(&self, at: usize) -> Option<(&'a str, usize)> {
        match self.from(at) {
            [Word("tools"), Mark('.'), Word(name), Mark('('), ..] => Some((name, at + 4)),
            [Word("tools"), Mark('['), Text(name), Mark(']'), Mark('('), ..] => {
                Some((name, at + 5))
            }
            _ => None,
        }
    }

    /// Every command, wherever its `cmd` stands: scripts often loop over a list of them.
    fn commands(&mut self) -> Vec<Command> {
        let folders = self.folders();
        let is_key = |name: &str| matches!(name, "cmd" | "command");
        let (mut commands, mut looped) = (Vec::new(), false);
        for at in 0..self.tokens.len() {
            let value = match self.from(at) {
                [Mark('{' | ','), Word(key), Mark(',' | '}'), ..] if is_key(key) => at + 1,
                [Mark('{' | ','), Word(key), Mark(':'), ..] if is_key(key) => at + 3,
                [Mark('{' | ','), Text(key), Mark(':'), ..] if is_key(key) => at + 3,
                _ => continue,
            };
            match self.string(value) {
                Some(command) => commands.push((command, folders.around(at))),
                None => looped = true,
            }
        }
        if looped && commands.is_empty() {
            let listed = self.listed().into_iter();
            commands =
                listed.filter_map(|at| Some((self.string(at)?, folders.around(at)))).collect();
        }
        commands
    }

    /// Every `workdir` whose value the script's text gives.
    fn folders(&mut self) -> Folders {
        let mut folders = Folders::default();
        let mut open = Vec::new();
        for (at, token) in self.tokens.iter().enumerate() {
            match token {
                Mark('{') => open.push(at),
                Mark('}') => drop(open.pop()),
                _ => {}
            }
            let object = open.last().copied();
            folders.objects.push(object);
            let value = match self.from(at) {
                [Mark('{' | ','), Word("workdir"), Mark(',' | '}'), ..] => at + 1,
                [Mark('{' | ','), Word("workdir"), Mark(':'), ..] => at + 3,
                [Mark('{' | ','), Text(key), Mark(':'), ..] if key == "workdir" => at + 3,
                _ => continue,
            };
            let folder = match self.from(value) {
                [Text(text), Mark(',' | '}'), ..] => Some(self.fill(text)),
                [Word(name), Mark(',' | '}'), ..] => self.follow(name).map(str::to_owned),
                _ => None,
            };
            folders.named.extend(object.zip(folder.filter(|folder| !folder.contains("${"))));
        }
        folders
    }

    /// Where the strings are that stand directly in a list.
    fn listed(&self) -> Vec<usize> {
        let (mut open, mut listed) = (Vec::new(), Vec::new());
        for (at, pair) in self.tokens.windows(2).enumerate() {
            match pair[0] {
                Mark(mark @ ('(' | '[' | '{')) => open.push(mark),
                Mark(')' | ']' | '}') => drop(open.pop()),
                _ => {}
            }
            if matches!(pair, [Mark('[' | ','), Text(_)]) && open.last() == Some(&'[') {
                listed.push(at + 1);
            }
        }
        listed
    }

    /// Every patch, whether it is one string or is put together from its lines.
    fn patches(&mut self) -> Vec<String> {
        let (mut patches, mut patch) = (Vec::new(), None::<String>);
        for (at, token) in self.tokens.iter().enumerate() {
            let Text(text) = token else { continue };
            if patch.is_some() || text.trim_start().starts_with("*** Begin Patch") {
                self.taken[at] = true;
                let filled = self.fill(text);
                push_line(patch.get_or_insert_default(), None, &filled);
                patches.extend(patch.take_if(|_| text.contains("*** End Patch")));
            }
        }
        patches.extend(patch);
        patches
    }

    /// The object that starts at a token as JSON, if it is a literal.
    fn arguments(&mut self, start: usize) -> Option<String> {
        let mut json = String::new();
        for at in start..self.tokens.len() {
            match self.from(at) {
                [Mark(')'), ..] => break,
                [Mark(','), Mark(']' | '}' | ')'), ..] => {}
                [Mark(mark @ ('{' | '}' | '[' | ']' | ':' | ',' | '-' | '.')), ..] => {
                    json.push(*mark);
                }
                [Word(key), Mark(':'), ..] => json.push_str(&quote(key)),
                [Text(text), ..] => json.push_str(&quote(text)),
                [Word(word), ..] => match self.follow(word) {
                    Some(text) => json.push_str(&quote(text)),
                    None => json.push_str(word),
                },
                _ => return None,
            }
        }
        Fields::parse(&json).is_ok().then_some(json)
    }

    /// The string that starts at a token: literals and known names, joined by `+`.
    fn string(&mut self, mut at: usize) -> Option<String> {
        let mut value = None::<String>;
        loop {
            let piece = match self.tokens.get(at) {
                Some(Text(text)) => {
                    self.taken[at] = true;
                    Some(text.as_ref())
                }
                Some(Word(name)) => self.follow(name),
                _ => None,
            };
            // A piece that is computed reads as a shell variable, which names no file.
            match piece {
                Some(piece) => value.get_or_insert_default().push_str(&self.fill(piece)),
                None => return value.map(|known| known + "${}"),
            }
            if self.tokens.get(at + 1) != Some(&Mark('+')) {
                return value;
            }
            at += 2;
        }
    }

    /// A template with its known names filled in.
    fn fill(&mut self, template: &str) -> String {
        let mut pieces = template.split("${");
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece.split_once('}').and_then(|(name, rest)| Some([self.follow(name)?, rest])) {
                Some(known) => filled.extend(known),
                None => filled.extend(["${", piece]),
            }
        }
        filled
    }

    fn follow(&mut self, name: &str) -> Option<&'a str> {
        let Some(Text(text)) = self.tokens.get(*self.names.get(name)?) else { return None };
        self.allowance = self.allowance.checked_sub(text.len())?;
        Some(text)
    }

    /// The script with its strings decoded, less those that a call carries.
    fn remainder(&self, source: &str, places: &[Range<usize>]) -> String {
        let (mut remainder, mut done) = (String::new(), 0);
        for ((token, place), &taken) in self.tokens.iter().zip(places).zip(&self.taken) {
            if let Text(text) = token {
                let text = if taken { "" } else { text };
                remainder.extend([&source[done..place.start], "\"", text, "\""]);
                done = place.end;
            }
        }
        remainder + &source[done..]
    }
}

#[derive(Default)]
struct Folders {
    /// For each token, where the innermost braces around it open.
    objects: Vec<Option<usize>>,
    /// By where their object opens.
    named: HashMap<usize, String>,
}

impl Folders {
    /// That of a command's own object. A command that stands in none, as in a list that the script
    /// loops over, runs in the only one that is named.
    fn around(&self, token: usize) -> Option<String> {
        match self.objects[token] {
            Some(object) => self.named.get(&object).cloned(),
            None if self.named.len() == 1 => self.named.values().next().cloned(),
            None => None,
        }
    }
}

fn quote(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}
