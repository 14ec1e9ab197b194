//! Where Codex's tools differ from those that harnesses have in common.

use crate::Action;
use crate::model::Call;
use crate::read::json::Fields;
use crate::tools::skill_file_name;

pub(super) const PATCH: &str = "apply_patch";

/// A call whose input is a JSON object's text or free text.
pub(super) fn call(tool: &str, input: &str, cwd: Option<&str>) -> Call {
    let mut call = Call::new(tool, input).in_its_workdir(cwd);
    if let Action::Shell { command } = &call.meaning.action {
        let command = call.text.get(command.clone()).unwrap_or_default();
        // Codex applies a patch itself when the model sends it as a shell command.
        if command.trim_start().starts_with(PATCH) {
            let mut patch = Call::new(PATCH, &call.text);
            if let Some(folder) = Fields::parse(input).ok().and_then(|all| all.text("workdir")) {
                patch.run_in(&folder, cwd);
            }
            return patch;
        }
    } else if matches!(tool, "skills__read" | "skills.read")
        && let Some(name) = loaded_skill(&Fields::parse(input).unwrap_or_default())
    {
        call.meaning.action = Action::LoadSkill(name);
    }
    call
}

/// The skill that `skills.read` asks for, unless it wants some other file of the package.
fn loaded_skill(arguments: &Fields<'_>) -> Option<String> {
    let (package, resource) = (arguments.text("package"), arguments.text("resource"));
    let resource = resource.or_else(|| arguments.text("uri"));
    if resource.as_deref().is_some_and(|resource| !resource.ends_with("SKILL.md")) {
        return None;
    }
    let last_part = || package.as_deref()?.trim_end_matches('/').rsplit('/').next();
    resource.as_deref().and_then(skill_file_name).or_else(last_part).map(str::to_owned)
}
