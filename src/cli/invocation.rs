//! The command line as it was typed, for a page that is read long after it has scrolled away.

use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{Arg, CommandFactory};

use super::Cli;
use crate::inert::shell_word;
use crate::output::html::Request;
use crate::output::view::{Address, Commands, View};

/// The flags that leave sessions, boundaries or identifiers out.
const NARROWING: [&str; 10] = [
    "since", "until", "project", "harness", "exclude", "commits", "boundary", "fate", "class",
    "cited",
];
/// The flags with which `show` finds a session.
const FINDING: [&str; 4] = ["in", "git", "commits", "repo"];
/// The flags that choose the sessions of a scan.
const CHOOSING: [&str; 9] =
    ["files-from", "exclude", "git", "commits", "harness", "since", "until", "project", "repo"];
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
    pub fn line(&self) -> Option<String> {
        let words = std::env::args_os().skip(1);
        let words: Vec<_> = words.map(|own| shell_word(&own.to_string_lossy())).collect();
        let is_pipe = |word: &String| word == "-" || word.starts_with("/dev/");
        let can_show = !self.counts_only && !words.iter().any(is_pipe);
        can_show.then(|| format!("compaudit {}", words.join(" ")))
    }

    /// How a page was asked for.
    pub fn request<'a>(&self, view: View, commands: Commands<'a>) -> Request<'a> {
        Request {
            view,
            command: self.line(),
            narrowing: self.typed(&NARROWING).collect(),
            counts_only: self.counts_only,
            commands,
        }
    }

    /// The arguments with which this `show` found its session.
    pub fn finding(&self) -> String {
        self.typed(&FINDING).map(|flag| format!(" {flag}")).collect()
    }

    /// Whether the search passed over stores that the same search without its filters would find.
    pub fn leaves_out_files(&self) -> bool {
        self.typed(&["exclude", "harness"]).next().is_some()
    }

    pub fn reads_git(&self) -> bool {
        self.typed(&["git", "commits"]).next().is_some()
    }

    /// That SESSION, found with those arguments and audited as it is here. There is none if that
    /// would show a path where paths are left out.
    pub fn address(&self, session: &str, finding: &str) -> Option<Address> {
        let repo = self.typed(&["repo"]).filter(|repo| !finding.contains(&**repo));
        let mut flags = finding.to_owned();
        flags.extend(repo.chain(self.typed(&AUDITING)).map(|flag| format!(" {flag}")));
        let has_path = !flags.is_empty() || session.contains(['/', '\\']);
        if self.counts_only && has_path {
            return None;
        }
        Some(Address { session: shell_word(session), flags })
    }

    /// The `review` of the sessions that this `scan` found at those paths.
    pub fn review(&self, paths: &[PathBuf]) -> Option<String> {
        self.line()?;
        let paths = paths.iter().map(|path| shell_word(&path.to_string_lossy()));
        let arguments = paths.chain(self.typed(&CHOOSING)).chain(self.typed(&AUDITING));
        Some(arguments.fold("compaudit review".to_owned(), |command, word| command + " " + &word))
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
