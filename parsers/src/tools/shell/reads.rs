//! The files whose contents a script shows to the model.

use super::{Destination, Dialect, Script, split};
use crate::tools::folder;

/// A script without one of these words, in any case, prints no file.
const PRINTERS: [&str; 9] = ["bat", "cat", "content", "gc", "head", "nl", "sed", "tail", "type"];

/// Programs that pass on the text which is piped into them, or a run of its lines.
const PAGERS: [&str; 19] = [
    "bat",
    "cat",
    "cut",
    "expand",
    "fold",
    "head",
    "jq",
    "less",
    "more",
    "nl",
    "out-host",
    "out-string",
    "sed",
    "select",
    "select-object",
    "tail",
    "tee",
    "tr",
    "write-output",
];

/// The parameters of `Get-Content` whose value is no file. PowerShell takes any start of a name.
const CONTENT_OPTIONS: [&str; 17] = [
    "credential",
    "delimiter",
    "ea",
    "encoding",
    "erroraction",
    "errorvariable",
    "exclude",
    "filter",
    "first",
    "head",
    "include",
    "last",
    "readcount",
    "stream",
    "tail",
    "totalcount",
    "warningaction",
];

/// The ways to spell the home folder, which are the only variables that a path may start with.
const HOMES: [&str; 4] = ["$env:userprofile", "$env:home", "${home}", "$home"];

/// No system has a longer path.
const LONGEST_FOLDER: usize = 4096;

/// The files that a script prints.
#[derive(Default)]
pub(in crate::tools) struct Printed {
    /// From the folder in which it starts, or else as they are written.
    pub files: Vec<String>,
    /// Whether one is in a folder that cannot be told.
    pub strays: bool,
}

pub(in crate::tools) fn printed_files(script: &str, dialect: Option<Dialect>) -> Printed {
    let mut printed = Printed::default();
    let mut words = script.as_bytes().split(|byte| !byte.is_ascii_alphabetic());
    if !words.any(|word| PRINTERS.iter().any(|own| own.as_bytes().eq_ignore_ascii_case(word))) {
        return printed;
    }
    let dialect = dialect.unwrap_or_else(|| Dialect::of(script));
    // The commands do not show where a subshell ends, and its folder with it.
    let has_subshell = script.contains("(cd ") || script.contains("( cd ");
    let mut here = Some(String::new());
    for step in steps(&split(script, dialect), dialect).into_iter().rev() {
        match (step, &here) {
            (Step::Prints(file), Some(here)) => printed.files.push(folder::placed(&file, here)),
            (Step::Prints(file), None) => {
                printed.files.push(file);
                printed.strays = true;
            }
            (Step::Moves(Some(to)), Some(from)) if !has_subshell && from.len() < LONGEST_FOLDER => {
                here = Some(folder::placed(to, from));
            }
            (Step::Moves(_), _) => here = None,
        }
    }
    printed
}

enum Step<'a> {
    Prints(String),
    /// To that folder, if it can be told.
    Moves(Option<&'a str>),
}

/// The last first, since a pipe's end decides whether its start is shown.
fn steps(script: &Script, dialect: Dialect) -> Vec<Step<'_>> {
    let mut steps = Vec::new();
    let mut words = Vec::new();
    let mut next_shows_its_input = false;
    for command in script.commands.iter().rev() {
        words.clear();
        words.extend(script.words(command));
        match words[..] {
            ["cd", to] | ["cd", to, ">" | "2>", ..]
                if !to.starts_with('-') && !to.contains(['*', '?', '$', '{']) =>
            {
                steps.push(Step::Moves(Some(to)));
            }
            ["cd" | "popd" | "pushd", ..] => steps.push(Step::Moves(None)),
            _ => {}
        }
        let name = words[0].rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
        let program = name.trim_end_matches(".exe");
        let shown = !words.contains(&">")
            && match command.output {
                Destination::Model => true,
                Destination::NextCommand => next_shows_its_input,
                Destination::Captured => false,
            };
        next_shows_its_input = shown && PAGERS.contains(&program);
        if shown {
            steps.extend(
                files_of(program, &words[1..], dialect).into_iter().rev().map(Step::Prints),
            );
        }
    }
    steps
}

fn files_of(program: &str, arguments: &[&str], dialect: Dialect) -> Vec<String> {
    let has = |test: fn(&str) -> bool| arguments.iter().any(|word| test(word));
    let mut files = match program {
        "get-content" => operands(arguments, is_content_option),
        "gc" | "type" if dialect == Dialect::PowerShell || has(looks_like_a_file) => {
            operands(arguments, is_content_option)
        }
        "cat" => operands(arguments, |option| option.len() > 3 && is_content_option(option)),
        "head" | "tail" => {
            operands(arguments, |option| takes_value(option, "cns", &["bytes", "lines"]))
        }
        "nl" => operands(arguments, |option| takes_value(option, "bdfhilnsvw", &[])),
        "bat" => operands(arguments, |option| {
            let long =
                ["color", "highlight-line", "language", "line-range", "paging", "style", "theme"];
            takes_value(option, "Hlmr", &long)
        }),
        "sed" if has(|word| is_option(word, 'i', "--in-place")) => Vec::new(),
        "sed" => {
            let mut all =
                operands(arguments, |option| takes_value(option, "efl", &["expression", "file"]));
            let has_script =
                has(|word| is_option(word, 'e', "--expression") || is_option(word, 'f', "--file"));
            all.split_off(all.len().min(usize::from(!has_script)))
        }
        "powershell" | "pwsh" => {
            let is_flag = |word: &&str| !word.eq_ignore_ascii_case("-command") && *word != "-c";
            let script: Vec<_> = arguments.iter().copied().skip_while(is_flag).skip(1).collect();
            let nested = script
                .iter()
                .any(|word| word.contains("pwsh") || word.to_lowercase().contains("powershell"));
            return if nested {
                Vec::new()
            } else {
                printed_files(&script.join(" "), Some(Dialect::PowerShell)).files
            };
        }
        _ => Vec::new(),
    };
    files.retain(|file| is_literal(file));
    files
}

/// The arguments that are neither an option, an option's value nor a redirection of errors.
fn operands(arguments: &[&str], takes_value: impl Fn(&str) -> bool) -> Vec<String> {
    let (mut found, mut words) = (Vec::new(), arguments.iter().copied());
    while let Some(word) = words.next() {
        if word == "2>" || word.starts_with('-') && takes_value(word) {
            words.next();
        } else if !word.starts_with(['-', '+', '<']) {
            found.push(word.to_owned());
        }
    }
    found
}

/// Whether the next word is this option's value. In a cluster such as `-ne`, the first letter that
/// takes one must be the last.
fn takes_value(option: &str, short: &str, long: &[&str]) -> bool {
    match option.strip_prefix("--") {
        Some(name) => long.contains(&name),
        None => option.find(|letter| short.contains(letter)) == Some(option.len() - 1),
    }
}

fn is_option(word: &str, short: char, long: &str) -> bool {
    let mut cluster = word.strip_prefix('-').unwrap_or_default().chars();
    word.starts_with(long) || cluster.find(|&c| c == short || !"nErsuz".contains(c)) == Some(short)
}

fn is_content_option(option: &str) -> bool {
    let name = option[1..].to_ascii_lowercase();
    name.len() > 1 && CONTENT_OPTIONS.iter().any(|known| known.starts_with(&name))
}

/// In a POSIX shell, `type` and `gc` are other programs, whose operands have neither.
fn looks_like_a_file(word: &str) -> bool {
    word.contains(['\\', '.']) && !word.contains(' ') || word.contains(":\\")
}

fn is_literal(file: &str) -> bool {
    let after_home = HOMES.iter().find_map(|home| {
        let (start, rest) = file.split_at_checked(home.len())?;
        (start.eq_ignore_ascii_case(home) && rest.starts_with(['/', '\\'])).then_some(rest)
    });
    !after_home.unwrap_or(file).contains(['*', '?', '$', '{'])
        && !file.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(cases: &[(&str, &[&str])]) {
        for (script, files) in cases {
            assert_eq!(printed_files(script, None).files, *files, "{script}");
        }
    }

    #[test]
    fn only_files_that_reach_the_output_are_printed() {
        check(&[
            ("cd x && cat a.md 2>/dev/null b.md", &["x/a.md", "x/b.md"]),
            ("sed -n '1,20p' src/a.rs; head -n 5 b", &["src/a.rs", "b"]),
            ("nl -ba a.rs | sed -n 4,9p || cat b.rs", &["a.rs", "b.rs"]),
            ("cat $HOME/notes.md", &["$HOME/notes.md"]),
            ("cat a.md > b.md; cat c.md &> log", &[]),
            ("cat a.md | wc -l; cat b.md | head | sha256sum; cat c.md | head > d", &[]),
            ("kill $(cat app.pid) `cat b.pid`", &[]),
            ("sed -i s/a/b/ c.md; sed -Ei.bak s/a/b/ d.md", &[]),
            ("cat *.md $FILE", &[]),
            ("echo cat a.md; type cargo; gc -m 'Mend a.rs now'", &[]),
        ]);
    }

    #[test]
    fn a_file_is_in_the_folder_that_the_script_has_changed_to() {
        check(&[
            ("cd /srv/app && git pull && cat ./a.md /b.md", &["/srv/app/a.md", "/b.md"]),
            ("cd docs; cat a.md; cd -; cat b.md", &["docs/a.md", "b.md"]),
            ("(cd docs && make); cat a.md", &["a.md"]),
            ("cd $WORK && cat a.md", &["a.md"]),
            (
                "ls; cd web >/dev/null; cd src && cat ../a.md ../../../b.md",
                &["web/a.md", "../b.md"],
            ),
            ("cd / && cat etc/hosts; cd ~ && cat ../a.md", &["/etc/hosts", "~/../a.md"]),
            (r"cd C:\app; cat src/a.cs", &[r"C:\app\src\a.cs"]),
        ]);
    }

    #[test]
    fn the_value_of_an_option_is_no_file() {
        check(&[
            (
                "tail -c 2k a.log; head --lines 3x b.log; head -n3 c.log",
                &["a.log", "b.log", "c.log"],
            ),
            ("sed -ne 1,2p -e 7,9p a.rs; sed -f edit.sed b.rs", &["a.rs", "b.rs"]),
            ("bat -r 10:40 --style plain a.rs; nl -b a -w 3 b.rs", &["a.rs", "b.rs"]),
        ]);
    }

    #[test]
    fn powershell_reads_by_any_alias_and_in_any_case() {
        check(&[
            (r"get-content -LiteralPath 'D:\a b\_c.cs' -enc UTF8 -Raw", &[r"D:\a b\_c.cs"]),
            (r"GC a.cs,b.cs -TotalCount 9 | Select-Object -Skip 2", &["a.cs", "b.cs"]),
            (
                r"type lib\.env.sample; cat lib\_a.cs -Encoding utf8",
                &[r"lib\.env.sample", r"lib\_a.cs"],
            ),
            (r#"gc "$env:UserProfile\a.md""#, &[r"$env:UserProfile\a.md"]),
            (r#"pwsh -NoProfile -Command "Get-Content a\b.cs""#, &[r"a\b.cs"]),
            ("(Get-Content a.cs)[3..9]", &["a.cs"]),
            ("(Get-Content a.cs).Count; $text = Get-Content b.cs", &[]),
            ("Get-Content a.cs | Measure-Object -Line", &[]),
        ]);
    }

    #[test]
    fn the_braces_of_a_powershell_block_are_no_files() {
        check(&[
            ("ls *.log | ForEach-Object { $_.Name; Get-Content $_.FullName }", &[]),
            ("if (Test-Path a.cs) { Get-Content a.cs } else {Get-Content b.cs}", &["a.cs", "b.cs"]),
            ("foreach ($n in 1..2) { Get-Content a.cs -Tail $n }", &["a.cs"]),
            ("try { Get-Content ${HOME}/a.md } catch { }", &["${HOME}/a.md"]),
            ("ls | Where-Object { Get-Content a.cs }; $read = { Get-Content b.cs }", &[]),
        ]);
    }
}
