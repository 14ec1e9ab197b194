//! Claude Code: one append-only JSON Lines file for each session and sub-agent.
//!
//! The lines that matter are *rows*, which name their parent and so form a tree. A boundary is a
//! `system` row of subtype `compact_boundary`, or in the earliest releases a summary row on its
//! own, or a `compaction` block that the server put in a reply. A `microcompact_boundary` row and a
//! `content-replacement` line are prunes.
//!
//! A window is the chain of parents from some row up to the nearest compaction, with the rest of
//! each reply on that chain and the rows that the compaction kept. *Before* starts from the row
//! that the boundary names as its logical parent, and *after* from the parent of the next reply.
//!
//! [`file`] streams [`line`](mod@line)s into a [`transcript`], which gives their text a role
//! ([`prompt`], [`summary`], [`attachment`], [`calls`], [`skill`]) and grows a [`tree`]. Then
//! [`boundaries`] builds each [`context`] and follows the [`branches`]. A headless run's output
//! takes the same way, through [`stream`]. A sub-agent that is a fork is read after its parent, as
//! a [`family`].

mod attachment;
mod block;
mod boundaries;
mod branches;
mod calls;
mod context;
mod family;
mod file;
mod identity;
mod imitation;
mod line;
mod links;
mod log;
mod meter;
mod notice;
mod prompt;
mod skill;
mod start;
mod stream;
mod summary;
mod transcript;
mod tree;
mod writer;

use std::path::PathBuf;

use self::identity::Identity;
use self::log::Log;
use crate::format::{Format, Store, Uncheckable};
use crate::problem::Problems;
use crate::read::json::Fields;
use crate::read::records;
use crate::read::seams::Seams;
use crate::read::text::is_uuid;
use crate::source::Source;
use crate::{Environment, Harness, StoredSession};

const HARNESS: Harness = Harness("claude");

/// A session that was opened and left holds only bookkeeping lines, whose types are an open set.
/// A larger file than this must have a row.
const BOOKKEEPING_BYTES: u64 = 16 << 10;

/// The lines that a session can have before anything is said in it.
const OPENING_TYPES: [&str; 8] = [
    "agent-name",
    "agent-setting",
    "ai-title",
    "custom-title",
    "last-prompt",
    "mode",
    "permission-mode",
    "queue-operation",
];

const ONLY_RESULT: Uncheckable = Uncheckable {
    kind: "the result of `claude -p --output-format json`",
    advice: "it never shows a compaction; add --verbose",
};

pub(crate) struct Claude;

impl Format for Claude {
    fn harness(&self) -> Harness {
        HARNESS
    }

    fn default_stores(&self, environment: &Environment) -> Vec<PathBuf> {
        let home = environment.home();
        let mut roots = vec![
            environment.path_or("CLAUDE_CONFIG_DIR", ".claude"),
            environment.path_or("XDG_CONFIG_HOME", ".config").join("claude"),
            home.join("Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig"),
        ];
        let application_data = [
            home.join("Library/Application Support"),
            environment.path_or("APPDATA", "AppData/Roaming"),
            environment.path_or("XDG_CONFIG_HOME", ".config"),
        ];
        roots.extend(application_data.into_iter().flat_map(cowork_roots));
        roots.into_iter().map(|root| root.join("projects")).collect()
    }

    fn recognises_record(&self, record: &Fields<'_>) -> bool {
        if !record.has("uuid") || !record.has("parentUuid") {
            // Hundreds of these can stand before the first row.
            return record.is("type", "summary") && record.has("leafUuid")
                || record.is("type", "file-history-snapshot") && record.has("messageId")
                || family::is_reference(record)
                || self.prints(record);
        }
        let inner = |name| record.object(name);
        // Qwen Code has the same envelope around `message.parts`.
        inner("message").is_some_and(|message| message.has("content"))
            || inner("attachment").is_some_and(|attachment| !attachment.is("type", "model_call"))
            || record.is("subtype", "compact_boundary")
            || record.is("type", "progress")
    }

    fn prints(&self, record: &Fields<'_>) -> bool {
        stream::session_id(record).is_some() || stream::is_result(record)
    }

    fn telltales(&self) -> &'static [&'static str] {
        &[
            "parentUuid",
            "compact_boundary",
            "isCompactSummary",
            "claude_code_version",
            "parent_tool_use_id",
            "num_turns",
        ]
    }

    fn is_boundary(&self, record: &Fields<'_>) -> bool {
        let is_marked = record.is("subtype", "compact_boundary")
            || record.is("subtype", "microcompact_boundary")
            || record.value("isCompactSummary") == Some(true);
        let members =
            ["compactMetadata", "message", "parentUuid", "sessionId", "session_id", "uuid"];
        is_marked && members.iter().any(|name| record.has(name))
    }

    fn precedes_messages(&self, record: &Fields<'_>) -> bool {
        record.has("sessionId") && OPENING_TYPES.iter().any(|kind| record.is("type", kind))
    }

    fn passes_over(&self, path: &Source) -> bool {
        match path.names_upward() {
            [".credentials.json" | ".claude.json" | "calls.jsonl.record", ..]
            | ["file-history", ".claude", ..]
            | ["model-calls", "subagents", ..]
            | ["tool-results", _, _, "projects", _] => true,
            // The summariser's copy of a history.
            [name, ..] => name.starts_with("agent-acompact-"),
        }
    }

    fn expects(&self, file: &Source) -> bool {
        let [name, _, "projects", ".claude", _] = file.names_upward() else { return false };
        name.strip_suffix(".jsonl").is_some_and(is_uuid)
            && !file.metadata().is_ok_and(|about| about.length <= BOOKKEEPING_BYTES)
    }

    fn is_in_place(&self, file: &Source) -> bool {
        let (name, project, root) = match file.names_upward() {
            [name, "subagents", _, project, "projects"] => (name, project, ""),
            [name, project, "projects", root, _] => (name, project, root),
            _ => return false,
        };
        let is_id = |stem: &str| is_uuid(stem) || stem.starts_with("agent-");
        // The root can have any name, but a project's is its path with dashes for separators.
        let is_project = root == ".claude" || project.starts_with('-') || project.contains("--");
        is_project && name.strip_suffix(".jsonl").is_some_and(is_id)
    }

    fn seams(&self) -> Box<dyn Seams> {
        Box::<Identity>::default()
    }

    fn markers(&self) -> &'static [&'static str] {
        &file::MARKERS
    }

    fn cannot_check(&self, file: &Source) -> Option<Uncheckable> {
        if self.is_in_place(file) {
            return None;
        }
        let judge = |record: &Fields<'_>| {
            if stream::is_result(record) {
                return Some(Some(ONLY_RESULT));
            }
            self.recognises_record(record).then(|| imitation::opened_by(record))
        };
        let why = records::probe(file, judge).ok()???;
        // Whoever printed a boundary in this form, it can be audited.
        let boundary = records::probe(file, |record| self.is_boundary(record).then_some(()));
        (boundary == Ok(None)).then_some(why)
    }

    fn sessions(&self, stores: Vec<Store>, _problems: &mut Problems) -> Vec<StoredSession> {
        family::sessions(Log::group(stores.into_iter().filter_map(Store::into_file)))
    }
}

/// Cowork gives each of its sessions a folder like `~/.claude`, by account and organisation.
fn cowork_roots(application_data: PathBuf) -> Vec<PathBuf> {
    let accounts = Source::new(application_data.join("Claude/local-agent-mode-sessions")).list();
    let sessions =
        accounts.iter().flat_map(Source::list).flat_map(|organisation| organisation.list());
    let local = sessions.filter(|folder| folder.name().starts_with("local_") && folder.is_dir());
    local.map(|folder| folder.path().join(".claude")).collect()
}
