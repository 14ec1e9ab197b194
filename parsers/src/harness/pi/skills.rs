//! The ways in which a skill's body reaches the model. Pi has no skill tool.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::model::ToolCall;
use crate::read::text::between;
use crate::tools::skill_file_name;

/// The skills that the session has named so far, by location. Only this tells that a lone
/// `name.md` is a skill.
#[derive(Debug, Default)]
pub(super) struct Catalogue<'a> {
    cwd: Option<&'a str>,
    names: FxHashMap<String, String>,
}

impl<'a> Catalogue<'a> {
    pub fn new(cwd: Option<&'a str>) -> Self {
        Self { cwd, names: FxHashMap::default() }
    }

    /// Takes in the `<available_skills>` list of a system prompt.
    pub fn learn_list(&mut self, prompt: &str) {
        for skill in prompt.split("<skill>").skip(1) {
            let name = between(skill, "<name>", "</name>");
            if let Some((name, path)) = name.zip(between(skill, "<location>", "</location>")) {
                self.learn(name, path);
            }
        }
    }

    pub fn learn(&mut self, name: &str, path: &str) {
        self.names.insert(path.to_owned(), name.to_owned());
    }

    /// The name and path of the first skill that a call reads.
    pub fn read_by<'n>(&'n self, call: &'n ToolCall) -> Option<(&'n str, &'n str)> {
        call.files_read().find_map(|path| Some((self.name_at(path)?, path)))
    }

    /// The name of the skill that is stored at a path.
    fn name_at<'n>(&'n self, path: &'n str) -> Option<&'n str> {
        let in_cwd = || {
            let relative = path.strip_prefix("./").unwrap_or(path);
            self.names.get(&format!("{}/{relative}", self.cwd?))
        };
        let by_scheme = || path.strip_prefix("skill://").filter(|name| !name.contains('/'));
        let listed = self.names.get(path).or_else(in_cwd);
        listed.map(String::as_str).or_else(|| skill_file_name(path)).or_else(by_scheme)
    }

    /// The name and path of the listed skill whose file, front matter and all, this text is.
    pub fn file_of(&self, text: &str) -> Option<(&str, &str)> {
        let (front_matter, _) = text.strip_prefix("---\n")?.split_once("\n---")?;
        let name = front_matter.lines().find_map(|line| line.strip_prefix("name:"))?.trim();
        let listed = self.names.iter().filter(|(_, listed)| *listed == name);
        listed.map(|(path, name)| (name.as_str(), path.as_str())).min()
    }
}

/// A `/skill:name` command, which is stored with the skill's body in its place.
#[derive(Debug)]
pub(super) struct Expansion<'a> {
    pub name: &'a str,
    pub path: &'a str,
    /// The lines that pi puts above the body.
    pub preamble: &'a str,
    pub body: &'a str,
    /// What the user typed after the command.
    pub arguments: &'a str,
}

impl<'a> Expansion<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        Self::tagged(text).or_else(|| Self::untagged(text))
    }

    fn tagged(text: &'a str) -> Option<Self> {
        let (name, rest) = text.strip_prefix("<skill name=\"")?.split_once("\" location=\"")?;
        let (path, rest) = rest.split_once("\">")?;
        let (preamble, rest) = split_preamble(text, rest);
        let (body, arguments) = rest.split_once("\n</skill>")?;
        Some(Self { name, path, preamble, body, arguments: arguments.trim() })
    }

    /// The form that releases before 0.50 wrote.
    fn untagged(text: &'a str) -> Option<Self> {
        let (path, rest) = text.strip_prefix("Skill location: ")?.split_once('\n')?;
        let file = path.strip_suffix(".md")?;
        let name = skill_file_name(path).or_else(|| Path::new(file).file_name()?.to_str())?;
        let (preamble, rest) = split_preamble(text, rest);
        let (body, arguments) = rest.rsplit_once("\n\n---\n\nUser: ").unwrap_or((rest, ""));
        Some(Self { name, path, preamble, body, arguments })
    }
}

/// Splits `text` where the body starts. `rest` is the end of `text` after the skill's location.
fn split_preamble<'a>(text: &'a str, rest: &'a str) -> (&'a str, &'a str) {
    let rest = rest.trim_start();
    let note = rest.strip_prefix("References are relative to ");
    let body = note.and_then(|note| note.split_once('\n')).map_or(rest, |(_, body)| body);
    text.split_at(text.len() - body.trim_start().len())
}
