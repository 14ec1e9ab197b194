//! Skills that the agent reads as ordinary files.

use crate::ToolCall;

/// How a `SKILL.md` starts.
const FRONT_MATTER: &str = "---\nname:";

/// The folder's name, if the path is a `SKILL.md` in one.
pub(crate) fn skill_file_name(path: &str) -> Option<&str> {
    let mut parts = path.rsplit(['/', '\\']);
    let folder = parts.next().filter(|&file| file == "SKILL.md").and_then(|_| parts.next())?;
    (!matches!(folder, "" | "." | "..")).then_some(folder)
}

/// A `SKILL.md` in a tool's output.
pub(crate) struct PrintedSkill<'a> {
    pub name: &'a str,
    pub path: &'a str,
    /// Where its part of the output starts. That runs to the next skill's.
    pub start: usize,
}

/// The skills whose files the call printed, in order. They cover the whole output.
///
/// Front matter shows where each starts, and that it was printed even if a later step of the
/// command failed. Without that, the output of a call that succeeded counts as the first skill's.
pub(crate) fn printed_skills<'a>(
    call: &'a ToolCall,
    failed: bool,
    output: &str,
) -> Vec<PrintedSkill<'a>> {
    let skill = |path| Some(PrintedSkill { name: skill_file_name(path)?, path, start: 0 });
    let mut skills: Vec<_> = call.files_read().filter_map(skill).collect();
    if skills.is_empty() {
        return skills;
    }
    let starts: Vec<_> = output.match_indices(FRONT_MATTER).map(|(at, _)| at).collect();
    if starts.len() == skills.len() {
        skills.iter_mut().zip(starts).skip(1).for_each(|(skill, start)| skill.start = start);
    } else {
        skills.truncate(usize::from(!failed));
    }
    skills
}
