//! Which session a file's records belong to.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use rustc_hash::FxHashSet;

use super::line::Id;
use super::{OPENING_TYPES, family, stream};
use crate::read::json::Fields;
use crate::read::seams::{Belonging, Seams};

/// How near to one end of a row its session's id stands: before the message, or after it.
const EDGE: usize = 512;

static SESSION_ID: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(r#""sessionId":""#));

/// Old releases give a resumed session a new id and go on in the same chain, so a new id starts
/// another session only where the chain breaks too.
#[derive(Default)]
pub(super) struct Identity {
    /// The newest id.
    session: Option<String>,
    streamed: bool,
    /// Whether it is a fork, whose file has no rows but its own.
    forked: bool,
    /// Whether the run printed only its result, so that whatever follows is another run's.
    is_bare_result: bool,
    /// Whose the rows have been so far.
    author: Option<Author>,
    rows: FxHashSet<Id>,
}

enum Author {
    Main,
    /// A sub-agent, whose rows carry the id of its parent's session, and its own if it has one.
    Agent(Option<String>),
}

impl Identity {
    fn row(&mut self, row: &Fields<'_>, session: &str) -> Belonging {
        let id = |name| Id::of(&row.text(name)?);
        let known = |id: Option<Id>| id.is_some_and(|id| self.rows.contains(&id));
        if self.session.as_deref().is_some_and(|own| own != session) || self.streamed {
            // A fork repeats the rows of its parent under its own id.
            let continues =
                !known(id("uuid")) && known(id("parentUuid").or(id("logicalParentUuid")));
            if !continues {
                return Belonging::Another;
            }
        }
        if self.forked
            && let Some(Author::Agent(agent)) = &self.author
            && row.text("agentId").as_deref() != agent.as_deref()
        {
            return Belonging::Another;
        }
        self.rows.extend(id("uuid"));
        if self.session.as_deref() != Some(session) {
            self.session = Some(session.to_owned());
        }
        if row.value("isSidechain") != Some(true) {
            self.author = Some(Author::Main);
        } else if self.author.is_none() {
            self.author = Some(Author::Agent(row.text("agentId").map(String::from)));
        }
        Belonging::Same
    }

    fn event(&mut self, session: &str) -> Belonging {
        if self.author.is_some()
            || self.is_bare_result
            || self.session.get_or_insert_with(|| session.into()) != session
        {
            return Belonging::Another;
        }
        self.streamed = true;
        Belonging::Same
    }

    fn result(&mut self, session: &str) -> Belonging {
        let is_first = self.session.is_none();
        let belonging = self.event(session);
        self.is_bare_result = is_first;
        belonging
    }
}

impl Seams for Identity {
    fn meet(&mut self, record: &Fields<'_>) -> Belonging {
        if family::is_reference(record) {
            if self.session.is_some() {
                return Belonging::Another;
            }
            self.forked = true;
            return Belonging::Same;
        }
        match record.text("sessionId").filter(|id| Id::of(id).is_some()) {
            Some(id) if record.has("uuid") && record.has("parentUuid") => self.row(record, &id),
            _ if stream::is_result(record) => {
                self.result(&record.text("session_id").unwrap_or_default())
            }
            _ => stream::session_id(record).map_or(Belonging::Unclear, |id| self.event(&id)),
        }
    }

    fn skims(&self, row: &[u8]) -> bool {
        let (Some(session), Some(Author::Main)) = (&self.session, &self.author) else {
            return false;
        };
        let names_session = |edge: &[u8]| {
            let value = &edge[SESSION_ID.find(edge)? + SESSION_ID.needle().len()..];
            Some(value.strip_prefix(session.as_bytes()).is_some_and(|rest| rest.starts_with(b"\"")))
        };
        let start = &row[..row.len().min(EDGE)];
        let end = &row[row.len().saturating_sub(EDGE)..];
        let is_of_type = |kind: &str| {
            let rest = row
                .strip_prefix(br#"{"type":""#)
                .and_then(|rest| rest.strip_prefix(kind.as_bytes()));
            rest.is_some_and(|rest| rest.starts_with(b"\""))
        };
        let is_labelled =
            row.starts_with(br#"{"parentUuid":"#) || OPENING_TYPES.into_iter().any(is_of_type);
        let is_own = if is_labelled {
            names_session(start).or_else(|| names_session(end)) == Some(true)
        } else {
            is_of_type("file-history-snapshot")
        };
        is_own && !self.forked && row.ends_with(b"}")
    }

    fn session(&self) -> Option<String> {
        match &self.author {
            Some(Author::Agent(agent)) => agent.as_ref().map(|agent| format!("agent-{agent}")),
            Some(Author::Main) | None => self.session.clone(),
        }
    }
}
