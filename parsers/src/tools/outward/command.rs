//! The outward changes in a shell script.

use super::{Outward, http, subject};
use crate::tools::shell::commands;

/// Programs whose commands are a noun and a verb, as in `gh issue close`.
const FORGES: [&str; 4] = ["gh", "glab", "jira", "tea"];

/// Their verbs that should be done once to one thing.
const ONCE: [&str; 9] =
    ["approve", "close", "comment", "create", "delete", "merge", "note", "reopen", "review"];

/// Their verbs that are often done again.
const AGAIN: [&str; 8] = ["assign", "cancel", "edit", "ready", "rerun", "run", "update", "upload"];

/// Their nouns for what is on this machine.
const LOCAL: [&str; 5] = ["alias", "auth", "config", "extension", "stack"];

/// Their options that take no value.
const SWITCHES: [&str; 12] = [
    "--admin",
    "--approve",
    "--auto",
    "--delete-branch",
    "--draft",
    "--edit-last",
    "--fill",
    "--merge",
    "--rebase",
    "--request-changes",
    "--squash",
    "--yes",
];

const MAILERS: [&str; 4] = ["mail", "mailx", "mutt", "sendmail"];

/// Programs, each with its command that ships something.
const SHIPPERS: [(&str, &str); 15] = [
    ("cargo", "publish"),
    ("firebase", "deploy"),
    ("fly", "deploy"),
    ("helm", "install"),
    ("helm", "upgrade"),
    ("kubectl", "apply"),
    ("kubectl", "delete"),
    ("npm", "publish"),
    ("pnpm", "publish"),
    ("terraform", "apply"),
    ("terraform", "destroy"),
    ("twine", "upload"),
    ("uv", "publish"),
    ("vercel", "deploy"),
    ("wrangler", "deploy"),
];

pub(super) fn changes(script: &str) -> Vec<Outward> {
    // Splitting a script costs far more than this.
    let mut words = script.split(|character: char| !character.is_ascii_alphabetic());
    if !words.any(may_act) {
        return Vec::new();
    }
    commands(script).iter().filter_map(|words| change(words, script)).collect()
}

fn may_act(word: &str) -> bool {
    FORGES.contains(&word)
        || MAILERS.contains(&word)
        || SHIPPERS.iter().any(|&(_, verb)| verb == word)
        || ["curl", "http", "https", "invoke", "irm", "iwr", "wget", "xh"]
            .iter()
            .any(|client| client.eq_ignore_ascii_case(word))
}

fn change(words: &[String], script: &str) -> Option<Outward> {
    let mut words = words.iter().map(String::as_str);
    let program = words.next()?.rsplit(['/', '\\']).next()?.to_ascii_lowercase();
    let program = program.trim_end_matches(".exe");
    let arguments: Vec<_> = words.take_while(|word| !matches!(*word, ">" | "2>" | "<")).collect();
    if arguments.iter().any(|word| *word == "--help" || word.starts_with("--dry-run")) {
        return None;
    }
    // The words alone do not say what a variable, a pipe or a here-document holds.
    let is_indirect = |word: &&str| word.contains('$') || *word == "-" || word.ends_with("@-");
    let is_indirect = arguments.iter().any(is_indirect) || MAILERS.contains(&program);
    let whole = if is_indirect { script.to_owned() } else { arguments.join("\n") };

    if let Some(request) = http::Request::of(program, &arguments) {
        request.change(&whole)
    } else if FORGES.contains(&program) {
        on_forge(program, &arguments, &whole)
    } else if MAILERS.contains(&program) {
        let subject = arguments.iter().skip_while(|word| **word != "-s").nth(1);
        let name = subject.or(arguments.last())?;
        Some(Outward::by_arguments(format!("{program} {name}"), &whole, name))
    } else {
        let verb = arguments.iter().take(3).find(|verb| SHIPPERS.contains(&(program, **verb)))?;
        Some(Outward { title: format!("{program} {verb}"), target: None })
    }
}

fn on_forge(program: &str, arguments: &[&str], whole: &str) -> Option<Outward> {
    let mut operands = Vec::new();
    let mut options = Vec::new();
    let mut rest = arguments.iter().copied().peekable();
    while let Some(word) = rest.next() {
        if !word.starts_with('-') {
            operands.push(word);
        } else if let Some((option, value)) = word.split_once('=') {
            options.push((long_name(option), value));
        } else if !SWITCHES.contains(&word)
            && let Some(value) = rest.next_if(|value| !value.starts_with('-'))
        {
            options.push((long_name(word), value));
        }
    }
    let &[noun, verb, ref rest @ ..] = &operands[..] else { return None };
    let is_once = ONCE.contains(&verb);
    if LOCAL.contains(&noun) || !is_once && !AGAIN.contains(&verb) {
        return None;
    }
    let about = rest.first().copied().or_else(|| subject(&options));
    let title = [program, noun, verb].into_iter().chain(about).collect::<Vec<_>>().join(" ");
    Some(match about {
        Some(id) if is_once && !rest.is_empty() && !id.contains('$') => {
            // A number may be given as `#12`, or as the end of its URL.
            let id = id.rsplit(['/', '#']).next().unwrap_or(id);
            Outward { title, ..Outward::to_id(format!("{program} {noun} {verb} {id}"), id) }
        }
        Some(name) if is_once => Outward::by_arguments(title, whole, name),
        _ => Outward { title, target: None },
    })
}

fn long_name(option: &str) -> &str {
    match option {
        "-t" => "title",
        "-b" => "body",
        "-m" => "message",
        long => long.trim_start_matches('-'),
    }
}
