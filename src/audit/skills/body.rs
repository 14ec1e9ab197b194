//! What a skill's instructions say exactly, and which tools and programs they govern.

use std::collections::{BTreeMap, BTreeSet};

use compaudit_parsers::commands;

use crate::identifier::path::base_name;
use crate::index::without_line_number;

const SHELL_LANGUAGES: [&str; 6] = ["bash", "console", "powershell", "sh", "shell", "zsh"];

/// Programs that an agent runs with or without any skill.
const EVERYDAY: &str = "[ [[ awk basename brew cargo case cat cd chmod cp curl cut date diff dirname \
    docker done du echo esac eval exit export false fi file find for function gh git go grep head \
    jq kill less ln local ls make mkdir mktemp mv npm open pip pip3 pnpm printf ps pwd pytest read \
    return rg rm rmdir sed set sleep sort stat tail tar tee test timeout touch tr tree true uniq \
    unzip wc wget which xargs yarn zip";

/// Programs that only run another, which is then the one that counts.
const RUNNERS: [&str; 15] = [
    ".", "bash", "bun", "bunx", "deno", "node", "npx", "python", "python3", "ruby", "sh", "source",
    "tsx", "uv", "uvx",
];

/// A runner's own commands, after which no program of note follows.
const RUNNER_COMMANDS: [&str; 9] =
    ["add", "build", "install", "lint", "pip", "sync", "test", "tsc", "typecheck"];

/// Harnesses' own tools that are named like a skill's.
const EVERYDAY_TOOLS: [&str; 8] = [
    "apply_patch",
    "ask_user_question",
    "list_dir",
    "spawn_agent",
    "view_image",
    "web_fetch",
    "web_search",
    "write_stdin",
];

const PROHIBITIONS: [&str; 4] = ["never use ", "do not use ", "don't use ", "avoid using "];

/// The exact things in a skill's body.
#[derive(Debug, Default)]
pub(super) struct Body {
    /// Code spans, flags with their values, and forbidden names.
    pub needles: BTreeSet<String>,
    /// Each program that it shows as a command, with the arguments that it is shown with.
    pub programs: BTreeMap<String, BTreeSet<String>>,
    /// Words that are spelled as tools are: `mcp__db__query`, `deploy_service`.
    pub tools: BTreeSet<String>,
}

impl Body {
    pub fn new(text: &str) -> Self {
        let mut body = Self::default();
        // The script so far, inside a code block; `None` within it if the block is not shell.
        let mut block: Option<Option<String>> = None;
        for line in text.lines().map(without_line_number) {
            match (line.trim().strip_prefix("```"), &mut block) {
                (Some(language), None) => {
                    block = Some(SHELL_LANGUAGES.contains(&language.trim()).then(String::new))
                }
                (Some(_), Some(script)) => {
                    body.script(&script.take().unwrap_or_default());
                    block = None;
                }
                (None, Some(Some(script))) => {
                    script.extend([line.trim_start().trim_start_matches("$ "), "\n"])
                }
                (None, Some(None)) => {}
                (None, None) => body.prose(line),
            }
            body.needles.extend(flags(line));
            body.tools.extend(tools(line));
        }
        body
    }

    fn prose(&mut self, line: &str) {
        for span in
            line.split('`').skip(1).step_by(2).take(line.matches('`').count() / 2).map(str::trim)
        {
            self.needles.extend((span.len() >= 3).then(|| span.to_owned()));
            let has_flag =
                span.split_whitespace().skip(1).any(|word| word.starts_with('-') && word.len() > 1);
            if has_flag || span.split_whitespace().take(3).any(is_script) {
                self.script(span);
            }
        }
        let lower = line.to_ascii_lowercase();
        let prohibitions = PROHIBITIONS.iter().filter(|words| lower.contains(**words));
        for start in prohibitions.filter_map(|words| Some(lower.find(words)? + words.len())) {
            let listed = line[start..].split(". ").next().unwrap_or_default().replace(" or ", ",");
            let names = listed.split(',').map(|name| name.trim_matches([' ', '.', '*', '"']));
            let names = names.filter(|name| name.len() >= 3 && !name.contains([' ', '`']));
            self.needles.extend(names.map(str::to_owned));
        }
    }

    fn script(&mut self, script: &str) {
        for (program, arguments) in programs(script) {
            self.programs.entry(program).or_default().extend(arguments);
        }
    }
}

/// The names by which a body may call a tool: in full, and without its server's.
pub(super) fn tool_names(tool: &str) -> impl Iterator<Item = &str> {
    let names = [tool, tool.rsplit("__").next().unwrap_or_default()];
    names.into_iter().filter(move |_| !EVERYDAY_TOOLS.contains(&tool))
}

fn is_script(word: &str) -> bool {
    let extension = base_name(word).rsplit_once('.').map(|(_, extension)| extension);
    match extension {
        Some(extension) => {
            word.contains('/') && ["js", "mjs", "ps1", "py", "rb", "sh", "ts"].contains(&extension)
        }
        None => word.starts_with("./") && !word.ends_with('/'),
    }
}

/// The words on a line that are spelled as tools are.
fn tools(line: &str) -> impl Iterator<Item = String> {
    let line = if line.contains('_') { line } else { "" };
    let words = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
    words.filter(|word| word.contains('_')).map(str::to_owned)
}

/// Each `--name=value` on a line.
fn flags(line: &str) -> impl Iterator<Item = String> {
    let line = if line.contains('=') { line } else { "" };
    let words = line
        .split(|c: char| c.is_whitespace() || c == '`')
        .map(|word| word.trim_end_matches([',', '.', ')']));
    let has_value = |word: &&str| word.split_once('=').is_some_and(|(_, value)| !value.is_empty());
    words.filter(|word| word.starts_with("--")).filter(has_value).map(str::to_owned)
}

/// The programs of note that a script runs, by their base names, and their arguments.
pub(super) fn programs(script: &str) -> impl Iterator<Item = (String, Vec<String>)> + use<> {
    commands(script).into_iter().filter_map(|words| {
        let mut words = words.iter().map(String::as_str);
        let mut program = base_name(words.next()?);
        while RUNNERS.contains(&program) {
            let next = words.find(|word| !matches!(*word, "run" | "x" | "-m" | "-y" | "--yes"))?;
            program = Some(base_name(next)).filter(|name| !RUNNER_COMMANDS.contains(name))?;
        }
        let named = program.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && !program.contains([' ', ':']);
        (named && !EVERYDAY.split(' ').any(|everyday| everyday == program))
            .then(|| (program.to_owned(), words.map(str::to_owned).collect()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "Ship with `shipctl up --ring=canary`, after `git status -s`.\n\
        Never use force-push or `yolo`. See `docs/plan.md` and `scripts/check.py`.\n\
        ```bash\n$ npx migrate-db --dry-run=true\nls\n```\n```python\nimport os\n```\n";

    #[test]
    fn needles_are_code_spans_flags_and_forbidden_names() {
        let needles = Vec::from_iter(Body::new(TEXT).needles);
        let expected = [
            "--dry-run=true",
            "--ring=canary",
            "docs/plan.md",
            "force-push",
            "git status -s",
            "scripts/check.py",
            "shipctl up --ring=canary",
            "yolo",
        ];
        assert_eq!(needles, expected);
    }

    #[test]
    fn programs_are_those_shown_as_commands_less_the_everyday_ones() {
        let numbered: String =
            TEXT.lines().enumerate().map(|(n, line)| format!("  {n}→{line}\n")).collect();
        for text in [TEXT, &numbered] {
            assert_eq!(
                Vec::from_iter(Body::new(text).programs.into_keys()),
                ["check.py", "migrate-db", "shipctl"]
            );
        }
    }
}
