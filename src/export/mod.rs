//! A session in no harness's terms, as the lines of `compaudit export`.

mod window;

use compaudit_parsers::{self as parsers, Action, EntryId, Origin, Role, Window};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::window::messages;
use crate::index::Index;
use crate::report::{Fidelity, Kind, Location, Trigger, Versions};

/// Entry ids in the order that the model saw them, as `[first, last]` runs that include both ends.
type Runs = Vec<[usize; 2]>;

/// One line of an export: the session first, then its entries, then its boundaries.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub(crate) enum Line {
    /// The conversation.
    Session {
        /// What made the export.
        #[serde(flatten)]
        versions: Versions,
        /// The harness that wrote it.
        harness: &'static str,
        /// Its id in that harness.
        id: String,
        /// The file, folder or database that holds it.
        source: String,
        /// The working directory.
        cwd: Option<String>,
        /// The session that started it, if it is a sub-agent.
        parent: Option<String>,
        /// The context at the end of the live branch.
        live: Runs,
    },
    /// One piece of text that the model saw.
    Entry {
        /// What windows call it. Ids are not in the order of time.
        id: usize,
        /// system, boilerplate, injected, file, user, assistant, summary, digest, skill-body,
        /// tool-call or tool-output.
        role: &'static str,
        /// original, copy (stored or rendered again) or reinjected.
        origin: &'static str,
        /// Whether the model got only part of the body that it carries.
        cut: bool,
        /// When it was stored.
        #[schemars(with = "Option<String>")]
        time: Option<Timestamp>,
        /// Where it is stored.
        location: Location,
        /// What its role adds.
        #[serde(flatten)]
        detail: RoleFields,
        /// The text, with credentials masked. A tool call has one `name: value` line an argument.
        text: String,
    },
    /// A point where context was lost.
    Boundary {
        /// Its place in the session, from 1.
        number: usize,
        /// The number of the boundary before it on its branch.
        previous: Option<usize>,
        /// Whether the store marks it as a copy from another session.
        inherited: bool,
        /// What replaced the history.
        kind: Kind,
        /// What set it off.
        trigger: Trigger,
        /// How faithful the windows are.
        fidelity: Fidelity,
        /// Why they are not exact.
        fidelity_reason: Option<&'static str>,
        /// When it happened.
        #[schemars(with = "Option<String>")]
        time: Option<Timestamp>,
        /// Where it is recorded.
        location: Location,
        /// The model that was in use.
        model: Option<String>,
        /// The size of the context before.
        tokens_before: Option<u64>,
        /// The size of the context after.
        tokens_after: Option<u64>,
        /// The context just before; null if it is unknown.
        before: Option<Runs>,
        /// The context of the first request after.
        after: Runs,
        /// What followed on each branch, up to its next boundary.
        followed: Vec<Runs>,
    },
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub(crate) struct RoleFields {
    /// A tool call's tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<String>,
    /// A tool call's action: read, edit, shell, load-skill, plan or other.
    #[serde(skip_serializing_if = "Option::is_none")]
    action: Option<&'static str>,
    /// The files that a tool call names, or that a file or skill body is from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    paths: Vec<String>,
    /// The id of the call that a tool output or skill body answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    answers: Option<usize>,
    /// Whether a tool output is a failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    failed: Option<bool>,
    /// A skill body's skill.
    #[serde(skip_serializing_if = "Option::is_none")]
    skill: Option<String>,
}

/// Gives each line to `write`. An entry that no window names is left out: the model never saw it,
/// or only on a branch that was abandoned with no boundary.
pub(crate) fn each_line<E>(
    index: &Index<'_>,
    write: impl FnMut(Line) -> Result<(), E>,
) -> Result<(), E> {
    let session = index.session;
    let mut named = vec![false; session.entries.len()];
    let windows = session.boundaries.iter().flat_map(|boundary| {
        [&boundary.run_up.added, &boundary.change.added].into_iter().chain(&boundary.followed)
    });
    windows.chain([&session.live]).flat_map(Window::iter).for_each(|id| named[id.index()] = true);
    let header = Line::Session {
        versions: Versions::of(index.extractor),
        harness: session.harness.name(),
        id: session.id.clone(),
        source: session.source.to_string_lossy().into_owned(),
        cwd: session.cwd.clone(),
        parent: session.parent.clone(),
        live: runs(&session.live),
    };
    let entries =
        session.entries.iter().filter(|(id, _)| named[id.index()]).map(|(id, _)| entry(index, id));
    let boundaries =
        (1..).zip(&session.boundaries).map(|(number, own)| boundary(session, number, own));
    std::iter::once(header).chain(entries).chain(boundaries).try_for_each(write)
}

fn entry(index: &Index<'_>, id: EntryId) -> Line {
    let entry = &index.session.entries[id];
    let mut detail =
        RoleFields { answers: entry.answers().map(EntryId::index), ..RoleFields::default() };
    match &entry.role {
        Role::ToolCall(call) => {
            (detail.tool, detail.action) =
                (Some(call.tool.to_string()), Some(action_name(&call.action)));
            detail.paths = call.paths.iter().map(|path| index.mask(path)).collect();
        }
        Role::ToolOutput { failed, .. } => detail.failed = Some(*failed),
        Role::File(path) => detail.paths.push(index.mask(path)),
        Role::SkillBody(body) => {
            detail.skill = Some(body.name.clone());
            detail.paths.extend(body.path.iter().map(|path| index.mask(path)));
        }
        _ => {}
    }
    let origin = match entry.origin {
        Origin::Original => "original",
        Origin::Reinjected => "reinjected",
        Origin::Copy => "copy",
    };
    Line::Entry {
        id: id.index(),
        role: role_name(&entry.role),
        origin,
        cut: entry.cut,
        time: entry.stamp.time(),
        location: index.locate(id),
        detail,
        text: index.mask(&index.text(id)),
    }
}

fn boundary(session: &parsers::Session, number: usize, boundary: &parsers::Boundary) -> Line {
    let (fidelity, fidelity_reason) = Fidelity::of(&boundary.fidelity);
    Line::Boundary {
        number,
        previous: boundary.previous.index().map(|previous| previous + 1),
        inherited: boundary.inherited,
        kind: boundary.kind.into(),
        trigger: boundary.trigger.into(),
        fidelity,
        fidelity_reason,
        time: boundary.stamp.time(),
        location: session.locate(boundary.stamp).into(),
        model: boundary.model.clone(),
        tokens_before: boundary.tokens_before,
        tokens_after: boundary.tokens_after,
        before: boundary.before.as_ref().map(runs),
        after: runs(&boundary.after),
        followed: boundary.followed.iter().map(runs).collect(),
    }
}

fn runs(window: &Window) -> Runs {
    let mut runs = Runs::new();
    for id in window.iter().map(EntryId::index) {
        match runs.last_mut() {
            Some([_, last]) if *last + 1 == id => *last = id,
            _ => runs.push([id, id]),
        }
    }
    runs
}

pub(crate) fn role_name(role: &Role) -> &'static str {
    match role {
        Role::System => "system",
        Role::Boilerplate => "boilerplate",
        Role::File(_) => "file",
        Role::User => "user",
        Role::Assistant => "assistant",
        Role::Summary => "summary",
        Role::Digest => "digest",
        Role::SkillBody(_) => "skill-body",
        Role::ToolCall(_) => "tool-call",
        Role::ToolOutput { .. } => "tool-output",
        Role::Injected => "injected",
    }
}

fn action_name(action: &Action) -> &'static str {
    match action {
        Action::Read { .. } => "read",
        Action::Edit => "edit",
        Action::Shell { .. } => "shell",
        Action::LoadSkill(_) => "load-skill",
        Action::Plan { .. } => "plan",
        Action::Other => "other",
    }
}
