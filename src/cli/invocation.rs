//! The command line as it was typed, for a page that is read long after it has scrolled away.

use clap::parser::ValueSource;
use clap::{Arg, CommandFactory};

use super::Cli;
use crate::inert::shell_word;
use crate::output::html::Request;
use crate::output::view::View;
use crate::report::Session;

/// The flags that leave sessions, boundaries or identifiers out.
const NARROWING: [&str; 10] = [
    "since", "until", "project", "harness", "exclude", "commits", "boundary", "fate", "class",
    "cited",
];
/// The flags with which `show` finds a session.
const FINDING: [&str; 4] = ["in", "git", "commits", "repo"];
/// The flags that change an audit, but for `--repo`.
const AUDITING: [&str; 4] = ["config", "needles", "known-ids", "accept-recoverable"];
/// The flags whose values may name a user or a project.
const REVEALING: [&str; 3] = ["project", "exclude", "commits"];

/// Each flag that was given, with one of its values if it takes any.
pub(super) struct Invocation {
    flags: Vec<(String, Option<String>)>,
    counts_only: bool,
}

impl Invocation {
    pub fn current() -> Self {
        let mut cli = Cli::command();
        let matches = cli.try_get_matches_from_mut(std::env::args_os()).unwrap_or_default();
        let mut flags = Vec::new();
        if let Some((name, given)) = matches.subcommand() {
            let all = cli.find_subcommand(name).into_iter().flat_map(clap::Command::get_arguments);
            let is_given = |own: &&Arg| {
                given.value_source(own.get_id().as_str()) == Some(ValueSource::CommandLine)
            };
            for (flag, long) in all.filter(is_given).filter_map(|own| Some((own, own.get_long()?)))
            {
                let takes_values = flag.get_action().takes_values();
                let values = given.get_raw(flag.get_id().as_str()).into_iter().flatten();
                let value =
                    |own: &std::ffi::OsStr| takes_values.then(|| own.to_string_lossy().into());
                flags.extend(values.map(|own| (long.to_owned(), value(own))));
            }
        }
        Self { counts_only: flags.iter().any(|(name, _)| name == "counts-only"), flags }
    }

    /// The whole command, unless it would reveal paths or read a pipe.
    fn line(&self) -> Option<String> {
        let words = std::env::args_os().skip(1);
        let words: Vec<_> = words.map(|own| shell_word(&own.to_string_lossy())).collect();
        let is_pipe = |word: &String| word == "-" || word.starts_with("/dev/");
        let can_show = !self.counts_only && !words.iter().any(is_pipe);
        can_show.then(|| format!("compaudit {}", words.join(" ")))
    }

    /// How a page was asked for. `show` gives the command for a session and its short id.
    pub fn request<'a>(
        &self,
        view: View,
        show: &'a dyn Fn(&Session, &str) -> Option<String>,
    ) -> Request<'a> {
        Request { view, command: self.line(), narrowing: self.typed(&NARROWING).collect(), show }
    }

    /// The arguments with which this `show` found its session.
    pub fn finding(&self) -> String {
        self.typed(&FINDING).map(|flag| format!(" {flag}")).collect()
    }

    /// The command that shows that SESSION, found with those arguments, and audits it as this one
    /// does. There is none for a pipe, or where paths are left out.
    pub fn show(&self, session: &str, finding: &str) -> Option<String> {
        self.line()?;
        let repo = self.typed(&["repo"]).filter(|repo| !finding.contains(&**repo));
        let flags: String =
            repo.chain(self.typed(&AUDITING)).map(|own| format!(" {own}")).collect();
        Some(format!("compaudit show {}{finding}{flags}", shell_word(session)))
    }

    fn typed(&self, names: &'static [&str]) -> impl Iterator<Item = String> {
        let given = self.flags.iter().filter(|(name, _)| names.contains(&&**name));
        given.map(|(name, value)| match value {
            Some(value) if !self.counts_only || !REVEALING.contains(&&**name) => {
                format!("--{name} {}", shell_word(value))
            }
            _ => format!("--{name}"),
        })
    }
}
