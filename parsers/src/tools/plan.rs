//! The plan that the user approved, whichever way the harness asked.

use crate::model::{Action, Entries, Entry, EntryId, Role};
use crate::read::text::between;

/// The tools by which an agent asks to stop planning. A result that did not fail is the approval.
pub(super) const APPROVALS: [&str; 3] = ["exit_plan_mode", "exitplanmode", "plan_exit"];

/// How a prompt opens that hands an approved plan to a fresh context. The plan is its next lines.
const HANDOVERS: [&str; 3] = [
    "A previous agent produced the plan below",
    "Implement the following plan:",
    "PLEASE IMPLEMENT THIS PLAN:",
];

/// A plan that the user approved.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    /// The entry that holds it.
    pub entry: EntryId,
    /// Its wording.
    pub text: String,
}

/// The plan that was approved last in a history, whose entries are given oldest first.
///
/// A `<proposed_plan>` has no answer of its own. It counts once the user says to implement it, or
/// the agent begins to edit files.
pub fn approved_plan(
    entries: &Entries,
    history: impl IntoIterator<Item = EntryId>,
) -> Option<Plan> {
    let (mut approved, mut proposed, mut plan_file) = (None, None, None);
    let mut texts = entries.texts();
    for id in history {
        let plan = |text: &str| Some(Plan { entry: id, text: text.trim().to_owned() });
        let found = match &entries[id].role {
            Role::Assistant => {
                proposed = Some(texts.get(id))
                    .filter(|text| text.contains("<proposed_plan>"))
                    .and_then(|text| between(text, "<proposed_plan>", "</proposed_plan>"))
                    .and_then(plan)
                    .or(proposed);
                None
            }
            Role::User => match texts.get(id).split_once('\n') {
                Some((first, rest)) if HANDOVERS.iter().any(|way| first.starts_with(way)) => {
                    plan(rest)
                }
                _ => proposed.take_if(|_| entries.text(id).starts_with("Implement the plan")),
            },
            Role::ToolCall(call) if call.action == Action::Edit => {
                if call.paths.iter().any(|path| is_plan_file(path)) {
                    plan_file = ["content", "file_text"]
                        .iter()
                        .find_map(|name| argument(entries, id, name));
                }
                proposed.take()
            }
            _ if let Some(call) = approved_call(entries, &entries[id]) => {
                // The result has the plan as the user edited it.
                let text = entries.text(id);
                let quoted =
                    text.split_once("## Approved Plan").and_then(|(_, rest)| rest.split_once('\n'));
                let asked = || argument(entries, call, "plan").or_else(|| plan_file.take());
                quoted.and_then(|(_, text)| plan(text)).or_else(asked)
            }
            _ => None,
        };
        approved = found.filter(|plan| !plan.text.is_empty()).or(approved);
    }
    approved
}

fn approved_call(entries: &Entries, output: &Entry) -> Option<EntryId> {
    let Role::ToolOutput { call: Some(call), failed: false } = output.role else { return None };
    let tool = &entries[call].call()?.tool;
    (!output.refused && APPROVALS.iter().any(|name| name.eq_ignore_ascii_case(tool)))
        .then_some(call)
}

fn is_plan_file(path: &str) -> bool {
    let mut names = path.rsplit(['/', '\\']);
    names.next().is_some_and(|file| file.eq_ignore_ascii_case("plan.md"))
        || names.next() == Some("plans")
}

/// An argument that may have many lines. It runs to the end of the call, less any path after it.
fn argument(entries: &Entries, call: EntryId, name: &str) -> Option<Plan> {
    let text = format!("\n{}", entries.text(call));
    let (_, value) = text.split_once(&format!("\n{name}: "))?;
    let later = ["\nfile_path: ", "\nfilePath: ", "\nplanFilePath: ", "\ntool: Bash\nprompt: "];
    let last_path = value.rfind('\n').filter(|&last| value[last..].starts_with("\npath: "));
    let end = later.iter().filter_map(|name| value.find(name)).chain(last_path).min();
    Some(Plan { entry: call, text: value[..end.unwrap_or(value.len())].trim().to_owned() })
}
