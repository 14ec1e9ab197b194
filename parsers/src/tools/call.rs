//! Turns a tool's name and arguments into an entry's text and meaning.
//!
//! Harnesses copy each other's tools, so one table of names serves them all, and bare message lists
//! too. A parser corrects the result where its harness differs.

use super::{folder, shell, skill_file_name};
use crate::model::{Action, Call, Todo, ToolCall};
use crate::read::json::{self, Fields, Raw, push_line};

const READERS: [&str; 4] = ["read", "read_file", "readfile", "notebookread"];
const EDITORS: [&str; 11] = [
    "apply_patch",
    "create_file",
    "edit",
    "edit_file",
    "multiedit",
    "notebookedit",
    "patch",
    "search_replace",
    "str_replace",
    "write",
    "write_file",
];
const SHELLS: [&str; 9] = [
    "bash",
    "exec_command",
    "local_shell",
    "powershell",
    "run_terminal_cmd",
    "run_terminal_command",
    "shell",
    "shell_command",
    "terminal",
];
const PLANNERS: [&str; 3] = ["todo_write", "todowrite", "update_plan"];
const PATH_ARGUMENTS: [&str; 6] =
    ["filePath", "file_path", "notebook_path", "path", "target_directory", "target_file"];
const RANGE_ARGUMENTS: [&str; 6] =
    ["end_line", "limit", "line_count", "max_chars", "offset", "start_line"];
const PATCH_HEADERS: [&str; 4] =
    ["*** Add File: ", "*** Delete File: ", "*** Move to: ", "*** Update File: "];

impl Call {
    /// `arguments` is a JSON object's text; anything else is taken as the call's raw input.
    pub fn new(tool: &str, arguments: &str) -> Self {
        Self::build(tool, arguments, json::parse(arguments).ok())
    }

    /// Like [`new`](Self::new), for arguments that are already known to be JSON, if there are any.
    pub fn of_json(tool: &str, arguments: Option<Raw<'_>>) -> Self {
        Self::build(tool, arguments.map_or("", Raw::get), arguments)
    }

    fn build(tool: &str, arguments: &str, parsed: Option<Raw<'_>>) -> Self {
        let parsed = parsed.filter(|raw| raw.get().starts_with('{'));
        let is = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(tool));
        let fields = || parsed.and_then(Raw::fields).unwrap_or_default();
        let text = String::with_capacity(arguments.len());
        let mut builder = Builder { text, ..Builder::default() };
        let listed = || {
            // Nearly every call opens with its command as one string, and need not be taken apart.
            let is_script = arguments.starts_with(r#"{"command":""#);
            (!is_script).then(fields)?.get("command").filter(|raw| raw.get().starts_with('['))
        };
        match (parsed, is(&SHELLS).then(|| listed()?.parse().ok()).flatten()) {
            (_, Some(words)) => builder.words_and_rest(words, &fields()),
            (Some(raw), None) => raw.scalars(|name, value| builder.argument(name, value)),
            (None, None) => builder.argument(None, arguments),
        }
        if is(&SHELLS) {
            builder.command.get_or_insert(0..if parsed.is_none() { arguments.len() } else { 0 });
            builder.finish_shell(tool)
        } else if is(&READERS) {
            let partial = builder.ranged;
            builder.finish(tool, Action::Read { partial })
        } else if is(&EDITORS) {
            builder.paths.extend(patched_files(&builder.text));
            builder.finish(tool, Action::Edit)
        } else if is(&["skill"]) {
            let name = ["skill", "name", "id", "location"].iter().find_map(|n| fields().text(n));
            let action = name.map_or(Action::Other, |name| Action::LoadSkill(skill_named(&name)));
            builder.finish(tool, action)
        } else {
            let action = is(&PLANNERS).then(|| plan(&fields())).flatten();
            builder.finish(tool, action.unwrap_or(Action::Other))
        }
    }

    /// A shell command that the harness stores without other arguments.
    pub fn shell(tool: &str, command: &str) -> Self {
        let mut builder = Builder::default();
        builder.argument(Some("command"), command);
        builder.finish_shell(tool)
    }

    /// Places its relative paths in the folder that it ran in, unless that is the session's own.
    pub fn run_in(&mut self, folder: &str, cwd: Option<&str>) {
        if self.strays || cwd.is_some_and(|cwd| folder::is_same(folder, cwd)) {
            return;
        }
        for path in &mut self.meaning.paths {
            *path = folder::placed(path, folder);
        }
    }

    /// The same for the folder that its `workdir` argument names.
    pub fn in_its_workdir(mut self, cwd: Option<&str>) -> Self {
        let Action::Shell { command } = &self.meaning.action else { return self };
        let mut others = self.text[..command.start].lines().chain(self.text[command.end..].lines());
        if !self.meaning.paths.is_empty()
            && let Some(folder) = others.find_map(|line| line.strip_prefix("workdir: "))
        {
            let folder = folder.to_owned();
            self.run_in(&folder, cwd);
        }
        self
    }
}

#[derive(Default)]
struct Builder {
    text: String,
    paths: Vec<String>,
    command: Option<std::ops::Range<usize>>,
    ranged: bool,
}

impl Builder {
    fn argument(&mut self, name: Option<&str>, value: &str) {
        push_line(&mut self.text, name, value);
        match name {
            Some("command" | "cmd") if self.command.is_none() => {
                self.command = Some(self.text.len() - value.len()..self.text.len());
            }
            Some(name) if PATH_ARGUMENTS.contains(&name) && !value.is_empty() => {
                // Most calls have one path, and a list that grew would have to shrink again.
                self.paths.reserve_exact(usize::from(self.paths.is_empty()));
                self.paths.push(value.to_owned());
            }
            Some(name) => self.ranged |= RANGE_ARGUMENTS.contains(&name),
            None => {}
        }
    }

    /// A command that is given as a list of words, then the call's other arguments.
    fn words_and_rest(&mut self, words: Vec<json::Text<'_>>, arguments: &Fields<'_>) {
        self.argument(Some("command"), &script_of(words));
        for (outer, raw) in arguments.0.iter().filter(|(name, _)| **name != *"command") {
            raw.scalars(|name, value| self.argument(name.or(Some(outer)), value));
        }
    }

    fn finish_shell(mut self, tool: &str) -> Call {
        let command = self.command.take().unwrap_or_default();
        let dialect = tool.eq_ignore_ascii_case("powershell").then_some(shell::Dialect::PowerShell);
        let printed = shell::printed_files(&self.text[command.clone()], dialect);
        self.paths = printed.files;
        Call { strays: printed.strays, ..self.finish(tool, Action::Shell { command }) }
    }

    fn finish(mut self, tool: &str, action: Action) -> Call {
        self.paths.shrink_to_fit();
        let meaning = ToolCall { tool: tool.to_owned(), action, paths: self.paths };
        Call { text: self.text, meaning, strays: false }
    }
}

/// The script in `["bash", "-lc", script]` or `["pwsh", "-Command", script]`, or else the words joined.
fn script_of(words: Vec<json::Text<'_>>) -> String {
    let is_shell = |program: &str| {
        ["sh", "powershell"].iter().any(|end| program.trim_end_matches(".exe").ends_with(end))
    };
    match &words[..] {
        [program, flag, script]
            if is_shell(program) && flag.starts_with('-') && flag.ends_with('c') =>
        {
            script.to_string()
        }
        [.., flag, script] if flag.eq_ignore_ascii_case("-command") => script.to_string(),
        _ => words.iter().map(|word| &**word).collect::<Vec<_>>().join(" "),
    }
}

fn patched_files(patch: &str) -> Vec<String> {
    let header =
        |line: &str| PATCH_HEADERS.iter().find_map(|h| line.strip_prefix(h).map(String::from));
    if patch.contains("*** Begin Patch") {
        patch.lines().filter_map(header).collect()
    } else {
        Vec::new()
    }
}

fn plan(arguments: &Fields<'_>) -> Option<Action> {
    let items: Vec<Fields<'_>> = arguments.get("todos").or(arguments.get("plan"))?.parse().ok()?;
    let todo = |item: Fields<'_>| Todo {
        id: item.text("id").map(String::from),
        text: item.text("content").or_else(|| item.text("step")).map(String::from),
        done: item.is("status", "completed") || item.is("status", "cancelled"),
    };
    let replace = arguments.value("merge") != Some(true);
    Some(Action::Plan { replace, todos: items.into_iter().map(todo).collect() })
}

/// A skill tool's argument is a name, or a location that ends in the skill's folder.
fn skill_named(argument: &str) -> String {
    let last = || argument.trim_end_matches('/').rsplit('/').next();
    skill_file_name(argument).or_else(last).unwrap_or(argument).to_owned()
}

impl ToolCall {
    /// The files whose contents the call asks for.
    pub fn files_read(&self) -> impl Iterator<Item = &str> {
        let reads = matches!(self.action, Action::Read { .. } | Action::Shell { .. });
        self.paths.iter().filter(move |_| reads).map(String::as_str)
    }

    /// The skill that the call tries to load, by the skill tool or by reading its `SKILL.md`.
    pub fn skill(&self) -> Option<&str> {
        match &self.action {
            Action::LoadSkill(name) => Some(name),
            _ => self.files_read().find_map(skill_file_name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command(call: &Call) -> &str {
        let Action::Shell { command } = &call.meaning.action else { panic!("{call:?}") };
        &call.text[command.clone()]
    }

    #[test]
    fn only_a_shells_flag_is_followed_by_a_script() {
        let call = Call::new("shell", r#"{"command":["gcc","-c","src/main.c"]}"#);
        assert_eq!(command(&call), "gcc -c src/main.c");
    }

    #[test]
    fn a_shell_command_is_found_in_each_argument_shape() {
        for arguments in [
            r#"{"description":"look","command":"cat 'a b.txt'"}"#,
            r#"{"cmd":"cat 'a b.txt'"}"#,
            r#"{"request":{"action":"run","command":"cat 'a b.txt'"}}"#,
            r#"{"command":["bash","-lc","cat 'a b.txt'"]}"#,
        ] {
            let call = Call::new("shell", arguments);
            assert_eq!(command(&call), "cat 'a b.txt'");
            assert_eq!(call.meaning.paths, ["a b.txt"]);
        }
    }

    #[test]
    fn a_command_that_is_a_list_keeps_the_other_arguments() {
        let call = Call::new("shell", r#"{"workdir":"/a","command":["ls","b"],"env":{"X":"/c"}}"#);
        assert_eq!(call.text, "command: ls b\nworkdir: /a\nX: /c");
        assert_eq!(command(&call), "ls b");
    }

    #[test]
    fn a_file_in_a_folder_that_cannot_be_told_is_not_placed_in_the_one_that_the_call_started_in() {
        for (script, path) in [
            ("cat a", "/app/web/a"),
            ("cd .. && cat a", "/app/a"),
            ("cd $(git root) && cat a", "a"),
        ] {
            let mut call = Call::shell("bash", script);
            call.run_in("/app/web", Some("/app"));
            assert_eq!(call.meaning.paths, [path]);
        }
    }

    #[test]
    fn a_read_of_some_lines_is_partial() {
        let call = Call::new("Read", r#"{"file_path":"/a/b.rs","limit":20}"#);
        assert_eq!(call.meaning.action, Action::Read { partial: true });
        assert_eq!(call.text, "file_path: /a/b.rs\nlimit: 20");
    }

    #[test]
    fn a_patch_names_the_files_that_it_edits() {
        let patch = "*** Begin Patch\n*** Update File: src/a.rs\n@@\n*** End Patch";
        assert_eq!(Call::new("apply_patch", patch).meaning.paths, ["src/a.rs"]);
    }

    #[test]
    fn a_skill_is_named_by_its_tool_or_its_folder() {
        for (tool, arguments) in [
            ("Skill", r#"{"skill":"deploy"}"#),
            ("skill", r#"{"location":"skill:ns:0/deploy"}"#),
            ("read", r#"{"path":"C:\\skills\\deploy\\SKILL.md"}"#),
        ] {
            assert_eq!(Call::new(tool, arguments).meaning.skill(), Some("deploy"));
        }
        assert_eq!(Call::new("edit", r#"{"path":"deploy/SKILL.md"}"#).meaning.skill(), None);
    }
}
