//! Turns tool calls and their results into entries, for every kind of log.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::model::{Action, EntryId, Loader, Role, Session, Stamp};
use crate::read::json::{self, Fields, Raw, push_line};
use crate::read::text::between;
use crate::tools::{Call, Tasks};

/// The longest JSON escape that a cut can leave unfinished: `\ud83`.
const UNFINISHED_ESCAPE: usize = 5;

/// A tool's result as the model got it.
pub(super) struct Outcome<'a> {
    pub call_id: &'a str,
    pub tool: &'a str,
    pub status: Option<&'a str>,
    pub body: &'a str,
    /// Whether `body` is only the start of the output.
    pub cut: bool,
    /// The name by which the model was told to fetch the rest.
    pub handle: Option<&'a str>,
}

/// Pairs results with their calls, and background commands with their ends.
#[derive(Default)]
pub(super) struct Tools {
    calls: FxHashMap<String, EntryId>,
    pub tasks: Tasks,
}

impl Tools {
    /// Call ids need not be unique across turns.
    pub fn start_turn(&mut self) {
        self.calls.clear();
    }

    pub fn has_call(&self, id: &str) -> bool {
        self.calls.contains_key(id)
    }

    pub fn call(&mut self, session: &mut Session, id: &str, mut call: Call, stamp: Stamp) {
        let side_file = argument(&call.text, "resource").is_some_and(|name| name != "SKILL.md");
        if matches!(call.meaning.action, Action::LoadSkill(_)) && side_file {
            call.meaning.action = Action::Other;
        }
        self.calls.insert(id.to_owned(), session.entries.push_call(call, stamp));
    }

    pub fn result(&mut self, session: &mut Session, outcome: &Outcome<'_>, stamp: Stamp) {
        let call = self.calls.get(outcome.call_id).copied();
        let output = Output::decode(outcome);
        let failed = output.failed || outcome.status.is_some_and(|status| status != "success");
        let entry = session.entries.push_output(call, failed, &output.text, stamp).start;
        session.entries.cut_since(entry, outcome.cut);
        if outcome.tool == "skill" && !failed {
            mark_skill(session, entry, call, outcome.body);
        }
        for handle in outcome.handle.into_iter().chain(output.handle.as_deref()) {
            session.entries.push_text(Role::Boilerplate, handle, stamp);
        }
        if let (Some(shell), Some(call)) = (output.shell, call) {
            self.follow_task(session, shell, call, entry);
        }
    }

    fn follow_task(&mut self, session: &Session, shell: Shell, call: EntryId, result: EntryId) {
        let asked = || argument(&session.entries.text(call), "session_id").map(String::from);
        let Some(id) = shell.id.or_else(|| self.tasks.any_running().then(asked)?) else { return };
        if !shell.running {
            self.tasks.end(&id, result);
        } else if !self.tasks.is_running(&id) {
            self.tasks.start(&id, call);
        }
    }
}

/// A result's body with any JSON decoded, so that no `\n` sticks to an identifier.
struct Output<'a> {
    text: Cow<'a, str>,
    failed: bool,
    handle: Option<String>,
    shell: Option<Shell>,
}

struct Shell {
    id: Option<String>,
    running: bool,
}

impl<'a> Output<'a> {
    fn decode(outcome: &Outcome<'a>) -> Self {
        let body = outcome.body;
        let exit_code = body.strip_prefix("exit_code=").filter(|_| outcome.tool == "terminal");
        let failed = exit_code.is_some_and(|code| !code.starts_with('0'));
        let plain = Self { text: Cow::Borrowed(body), failed, handle: None, shell: None };
        if !body.starts_with('{') || outcome.tool == "read_file" {
            return plain;
        }
        let whole = if outcome.cut { closed(body) } else { Cow::Borrowed(body) };
        match Fields::parse(&whole) {
            Ok(fields) if fields.has("output_delta") => Self::of_shell(&fields),
            Ok(_) if body.contains('\\') => {
                json::parse(&whole).map_or(plain, |raw| Self::of_text(Raw::flatten(raw)))
            }
            _ => plain,
        }
    }

    fn of_text(text: String) -> Self {
        Self { text: Cow::Owned(text), failed: false, handle: None, shell: None }
    }

    fn of_shell(fields: &Fields<'_>) -> Self {
        let mut text = fields.text("output_delta").map(String::from).unwrap_or_default();
        if let Some(error) = fields.get("error") {
            push_line(&mut text, Some("error"), &error.flatten());
        }
        let id = fields.text("session_id").map(String::from);
        Self {
            failed: fields.get("exit_code").is_some_and(|code| code.get() != "0"),
            handle: fields.text("full_output_handle").map(String::from),
            shell: Some(Shell { id, running: fields.is("state", "running") }),
            ..Self::of_text(text)
        }
    }
}

/// An object that was cut off inside one of its own strings, made whole; anything else as it is.
fn closed(start: &str) -> Cow<'_, str> {
    (0..=UNFINISHED_ESCAPE)
        .filter_map(|dropped| start.get(..start.len().checked_sub(dropped)?))
        .map(|kept| format!("{kept}\"}}"))
        .find(|text| Fields::parse(text).is_ok())
        .map_or(Cow::Borrowed(start), Cow::Owned)
}

/// Makes a result of the skill tool a skill body, unless it is one of the skill's side files.
fn mark_skill(session: &mut Session, result: EntryId, call: Option<EntryId>, body: &str) {
    let Some(tag) = between(body, "<skill_content", ">") else { return };
    let attribute = |name: &str| between(tag, &format!(" {name}=\""), "\"");
    let is_body = attribute("resource").is_none_or(|resource| resource == "SKILL.md");
    let Some(name) = attribute("name").filter(|_| is_body) else { return };
    let asked = call.map(|call| session.entries.text(call)).unwrap_or_default();
    let location = attribute("location").or_else(|| argument(&asked, "location"));
    let path = location.filter(|location| !location.starts_with("skill:")).map(|folder| {
        format!("{}/SKILL.md", folder.trim_end_matches("SKILL.md").trim_end_matches('/'))
    });
    let entry = session.entries.get_mut(result);
    entry.role = Role::skill(name, path.as_deref(), call, Loader::Harness);
    entry.cut |= attribute("complete") == Some("false")
        || attribute("offset").is_some_and(|offset| offset != "0");
    // The call names a folder, which need not be spelled as the skill is.
    if let Some(Role::ToolCall(call)) = call.map(|call| &mut session.entries.get_mut(call).role) {
        Arc::make_mut(call).action = Action::LoadSkill(name.to_owned());
    }
}

/// A one-line argument in a call's text.
fn argument<'a>(call: &'a str, name: &str) -> Option<&'a str> {
    call.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
}
