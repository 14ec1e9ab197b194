//! Bare message lists and plain text, from any agent framework.
//!
//! There is no store to find and nothing marks a boundary: the caller says that one lies between
//! two files. Nothing marks the summary either, so it is taken to be the prose that is new in the
//! second. A file may be compressed or in UTF-16, and `-` is standard input.
//!
//! ```
//! use compaudit_parsers::{Role, messages};
//!
//! let folder = tempfile::tempdir()?;
//! let (before, after) = (folder.path().join("before.json"), folder.path().join("after.txt"));
//! std::fs::write(&before, r#"[{"role": "user", "content": "Fix src/db.rs"}]"#)?;
//! std::fs::write(&after, "A fix is due.")?;
//!
//! let session = &messages::compare(&before, &after).sessions[0];
//! let first = session.boundaries[0].after.iter().next().expect("the text is not empty");
//! assert_eq!(session.entries[first].role, Role::Summary);
//! # Ok::<(), std::io::Error>(())
//! ```

mod side;
mod windows;

use std::path::Path;

use self::side::Side;
use crate::harness::requests::atoms::Atoms;
pub use crate::harness::requests::shape::{BOILERPLATE, INJECTED, SUMMARY};
use crate::problem::Problems;
use crate::read::text::digest;
use crate::source::Source;
use crate::{Boundary, Fidelity, Harness, Kind, Previous, Problem, Reading, Role, Session, Stamp};

/// The harness of the sessions that this module makes. It has no store, so it is not among
/// [`Harness::all`].
pub const HARNESS: Harness = Harness("messages");

/// One session whose one boundary has the two files as its windows. It has no boundary if both
/// hold messages and the second has lost nothing of the first.
///
/// Each is plain text, a list of messages (a JSON array or JSON Lines), or one request in any shape
/// and container that a log of requests may have. What `after` repeats of `before` is a
/// [`Copy`](crate::Origin::Copy), and the lines of prose that it has in the place of the rest are
/// the [`Summary`](Role::Summary). If either file is unreadable or is broken JSON, there is no session.
pub fn compare(before: &Path, after: &Path) -> Reading {
    let mut problems = Problems::default();
    if before == Path::new("-") && after == before {
        problems.push(Problem::unreadable("<stdin>", "only one side can be standard input"));
        return reading(None, problems);
    }
    let mut atoms = Atoms::default();
    let [before, after] = [before, after].map(|path| {
        let side = Side::read(path, &mut atoms, &mut problems);
        problems.note(side)
    });
    let session = before.zip(after).and_then(|(before, after)| {
        let session = between(&atoms, &before, &after);
        problems.note(atoms.check(&after.path).map(|()| session))
    });
    reading(session, problems)
}

/// One session with one boundary, whose *before* is unknown and whose *after* is the whole file as
/// one [`Summary`](Role::Summary) entry.
pub fn text(path: &Path) -> Reading {
    let mut problems = Problems::default();
    let session = problems.note(lone_summary(path));
    reading(session, problems)
}

fn between(atoms: &Atoms, before: &Side, after: &Side) -> Session {
    let mut session = session_of(&after.path);
    let sources = [before, after].map(|side| {
        if side.is_plain_text {
            session.add_text_file(&side.path)
        } else {
            session.add_file(&side.path)
        }
    });
    session.damaged = before.is_partial || after.is_partial;
    let windows = windows::build(&mut session.entries, atoms, [before, after], sources);
    // What is not known of the second side may be anything, so it cannot pass for a continuation.
    let Some(kind) = windows.kind.or(session.damaged.then_some(Kind::Summary)) else {
        session.live = windows.after;
        return session;
    };
    let key = digest([&*before.digest, &after.digest]);
    let mut boundary = Boundary::new(key, kind, Stamp::new(sources[1], 0, None));
    if session.damaged {
        boundary.fidelity = Fidelity::Partial("some messages could not be read");
    }
    boundary.model = after.model.clone().or_else(|| before.model.clone());
    boundary.before = Some(windows.before);
    boundary.after = windows.after;
    end_with(session, boundary)
}

fn lone_summary(path: &Path) -> Result<Session, Problem> {
    let input = Source::named(path)?;
    let text = side::text_of(&input)?;
    let mut session = session_of(input.path());
    let stamp = Stamp::new(session.add_text_file(input.path()), 1, None);
    // The text is left out of the key, so that a baseline outlives an edit.
    let key = digest([&*input.path().to_string_lossy()]);
    let mut boundary = Boundary::new(key, Kind::Summary, stamp);
    boundary.fidelity = Fidelity::Partial("the text comes without its history");
    boundary.previous = Previous::Unknown;
    boundary.after.push(session.entries.push(Role::Summary, &text, stamp));
    Ok(end_with(session, boundary))
}

fn session_of(path: &Path) -> Session {
    Session::new(HARNESS, path.file_name().unwrap_or_default().to_string_lossy(), path)
}

fn end_with(mut session: Session, boundary: Boundary) -> Session {
    (session.live, session.head) = (boundary.after.clone(), Some(0));
    session.boundaries.push(boundary);
    crate::timeline::note_changes(&mut session);
    session
}

fn reading(session: Option<Session>, problems: Problems) -> Reading {
    Reading { sessions: Vec::from_iter(session), problems: problems.into_vec() }
}
