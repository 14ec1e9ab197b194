//! Turns tool calls and their results into entries, for every kind of log.

use std::borrow::Cow;
use std::sync::Arc;

use crate::model::{Action, Call, EntryId, Loader, Role, Stamp};
use crate::read::json::{self, Fields, Raw, push_line};
use crate::read::text::between;
use crate::timeline::{self, Skill, Timeline};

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

pub(super) fn call(timeline: &mut Timeline, id: &str, mut call: Call, stamp: Stamp) {
    let side_file = argument(&call.text, "resource").is_some_and(|name| name != "SKILL.md");
    if matches!(call.meaning.action, Action::LoadSkill(_)) && side_file {
        call.meaning.action = Action::Other;
    }
    timeline.calls.insert(id, timeline.session.entries.push_call(call, stamp));
}

pub(super) fn result(timeline: &mut Timeline, outcome: &Outcome<'_>, stamp: Stamp) {
    let (call, entries) = (timeline.calls.get(outcome.call_id), &mut timeline.session.entries);
    let output = Output::decode(outcome);
    let failed = output.failed || outcome.status.is_some_and(|status| status != "success");
    let mut sent =
        timeline::Output { cut: outcome.cut, ..timeline::Output::new(call, &output.text, failed) };
    sent.refused = failed && is_denial(outcome.body);
    let asked = || call.map(|call| entries.text(call)).unwrap_or_default();
    let body = (outcome.tool == "skill" && !failed)
        .then(|| SkillBody::of(outcome.body, &asked()))
        .flatten();
    if let Some(SkillBody { name, path, cut }) = &body {
        sent.skill = Skill::Named { name, path: path.as_deref(), loader: Loader::Harness };
        sent.cut |= cut;
        // The call names a folder, which need not be spelled as the skill is.
        if let Some(Role::ToolCall(call)) = call.map(|call| &mut entries.get_mut(call).role) {
            Arc::make_mut(call).action = Action::LoadSkill((*name).to_owned());
        }
    }
    let entry = sent.push(entries, stamp).start;
    for handle in outcome.handle.into_iter().chain(output.handle.as_deref()) {
        entries.push_text(Role::Boilerplate, handle, stamp);
    }
    if let (Some(shell), Some(call)) = (output.shell, call) {
        follow_task(timeline, shell, call, entry);
    }
}

/// Whether the user, or the rules that the user set, did not permit the call.
fn is_denial(body: &str) -> bool {
    let error = Fields::parse(body).ok().and_then(|body| body.object("error"));
    error.is_some_and(|error| error.is("type", "tool_permission_denied"))
}

fn follow_task(timeline: &mut Timeline, shell: Shell, call: EntryId, result: EntryId) {
    let Timeline { session, tasks, .. } = timeline;
    let asked = || argument(&session.entries.text(call), "session_id").map(String::from);
    let Some(id) = shell.id.or_else(|| tasks.any_running().then(asked)?) else { return };
    if !shell.running {
        tasks.end(&id, result);
    } else if !tasks.is_running(&id) {
        tasks.start(&id, call);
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

/// What the skill tool's wrapper says of the body in it.
struct SkillBody<'a> {
    name: &'a str,
    path: Option<String>,
    cut: bool,
}

impl<'a> SkillBody<'a> {
    /// `None` if the result is one of the skill's side files.
    fn of(result: &'a str, call: &str) -> Option<Self> {
        let tag = between(result, "<skill_content", ">")?;
        let attribute = |name: &str| between(tag, &format!(" {name}=\""), "\"");
        let is_body = attribute("resource").is_none_or(|resource| resource == "SKILL.md");
        let location = attribute("location").or_else(|| argument(call, "location"));
        let path = location.filter(|location| !location.starts_with("skill:")).map(|folder| {
            format!("{}/SKILL.md", folder.trim_end_matches("SKILL.md").trim_end_matches('/'))
        });
        let cut = attribute("complete") == Some("false")
            || attribute("offset").is_some_and(|offset| offset != "0");
        Some(Self { name: attribute("name").filter(|_| is_body)?, path, cut })
    }
}

/// A one-line argument in a call's text.
fn argument<'a>(call: &'a str, name: &str) -> Option<&'a str> {
    call.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
}
