//! A value that a script feeds to a program which wants a secret: by a pipe, or by `<<<` or `<<`.

use super::script::{self, Argument, Command};
use super::words::{Words, words};
use super::{Spans, command, label, line};

/// Programs that pass text on, and whose arguments say what to look for in it.
pub(super) const FILTERS: Words =
    Words::new("awk base64 cat cut egrep grep head jq rg sed sort tail tee tr uniq xargs xxd yq");

/// Programs, subcommands and options that read a secret, though their names do not say so.
pub(super) const READERS: Words = Words::new("cryptsetup kinit login passin su sudo");

/// If the name at `start` shows that its command reads a secret, adds what that command is fed.
pub(super) fn input(text: &str, name: &str, start: usize, spans: &mut Spans) {
    let near = line::lines_before(text, start);
    let rest = line::after(text, start + name.len());
    let has = |text: &str, mark| memchr::memchr(mark, text.as_bytes()).is_some();
    let may_be_fed = has(near, b'|') || has(rest, b'<') && rest.contains("<<");
    if !may_be_fed {
        return;
    }
    let (earlier, lead) = near.split_at(script::start_in(near));
    if !wants_secret(name, lead, rest) {
        return;
    }
    let mut given = redirected(text, start);
    if earlier.ends_with('|') && !earlier.ends_with("||") {
        let offset = start - near.len();
        given.extend(echoed(text, offset, earlier));
        given.extend(
            earlier.rfind("cat <<<").into_iter().flat_map(|at| redirected(text, offset + at)),
        );
    }
    for line in given.into_iter().flat_map(|argument| argument.unquoted().lines()) {
        let value = if name == "chpasswd" { line.after(':').unwrap_or(line) } else { line };
        // One letter answers a question, and a record is no single secret.
        if value.text.len() >= 3 && !value.text.starts_with("{\"") {
            command::add(value, spans);
        }
    }
}

/// `lead` and `rest` are the command before and after the name.
fn wants_secret(name: &str, lead: &str, rest: &str) -> bool {
    let program = lead.split_whitespace().next().unwrap_or(name);
    let ends_word = rest.is_empty() || rest.starts_with([' ', '"', '\'', '`']);
    if FILTERS.has(program) {
        return false;
    }
    if name == "sudo" {
        let mut options = rest.split_whitespace().take_while(|word| word.starts_with('-'));
        return options.any(|option| option.contains('S') || option == "--stdin");
    }
    if name.starts_with('-') || name == "passin" {
        let file = rest.trim_start_matches([' ', '=']).split(' ').next().unwrap_or_default();
        let names_input = ["stdin", "with-token", "-fd"].iter().any(|end| name.ends_with(end));
        let is_labelled = name.ends_with("passin") || label::is_mentioned(name);
        return is_labelled && (names_input || ["-", "stdin", "/dev/stdin"].contains(&file));
    }
    let is_word = (lead.is_empty() || lead.ends_with(' ')) && ends_word;
    let is_quoted = lead.matches(['"', '\'']).count() % 2 == 1;
    is_word && !is_quoted && (READERS.has(name) || label::is_mentioned(name))
}

/// What the last `echo` or `printf` in `earlier`, which starts at `offset`, sends down the pipe.
fn echoed<'a>(text: &'a str, offset: usize, earlier: &str) -> Vec<Argument<'a>> {
    let last = ["echo ", "printf ", "yes "].iter().filter_map(|name| earlier.rfind(name)).max();
    let Some(command) = last.map(|at| Command::at(text, offset + at)) else { return Vec::new() };
    let between = text.get(command.end..offset + earlier.len()).unwrap_or("\n");
    if !command.is_piped || between.contains(['\n', ';', '&']) {
        return Vec::new();
    }
    let is_format = |word: &Argument<'_>| word.text.contains("%s") || word.text.contains("%b");
    let is_option = |word: &Argument<'_>| words!("-- -e -en -n -ne").has(word.text);
    let arguments = command.arguments.into_iter().skip(1);
    arguments.skip_while(|word| is_option(word) || is_format(word)).collect()
}

/// The string after `<<<` in the command that goes on at a place, or a here-document of one word.
fn redirected(text: &str, from: usize) -> Vec<Argument<'_>> {
    let command = Command::at(text, from);
    let mut words = command.arguments.iter().skip_while(|word| !word.text.starts_with("<<"));
    let Some(&mark) = words.next() else { return Vec::new() };
    if mark.text.starts_with("<<<") {
        let given = if mark.text == "<<<" { words.next().copied() } else { Some(mark.skip(3)) };
        return Vec::from_iter(given);
    }
    let lines = line::following(text, "", command.end + line::after(text, command.end).len());
    let first = lines.map(|content| Argument::at(text, content.span)).next();
    Vec::from_iter(first.filter(|line| !line.text.contains(' ')))
}
