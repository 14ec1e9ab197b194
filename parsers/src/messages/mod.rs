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

mod piece;
mod side;
mod windows;

use std::path::Path;

use self::side::Side;
use crate::problem::Problems;
use crate::read::text::digest;
use crate::source::Source;
use crate::{Boundary, Fidelity, Harness, Kind, Previous, Problem, Reading, Role, Session, Stamp};

/// The harness of the sessions that this module makes. It has no store, so it is not among
/// [`Harness::all`].
pub const HARNESS: Harness = Harness("messages");

/// The `name` of a message that holds a compaction's summary.
pub const SUMMARY: &str = "compaction_summary";

/// The `name` of a message that the harness added, such as an instruction file. It is never taken
/// for the summary or for the user's words.
pub const INJECTED: &str = "harness_injected";

/// The `name` of a message with the harness's stock text, whose identifiers are not counted.
pub const BOILERPLATE: &str = "harness_boilerplate";

/// One session with one boundary, whose windows are the two files.
///
/// Each is plain text, or else a request body or a list of messages (a JSON array or JSON Lines) in
/// the OpenAI Chat, OpenAI Responses or Anthropic shape. What `after` repeats of `before` is a
/// [`Copy`](crate::Origin::Copy), and the lines of prose that it adds are the
/// [`Summary`](Role::Summary). A new encrypted compaction item makes the boundary
/// [`Opaque`](Kind::Opaque). If either file is unreadable or is broken JSON, there is no session.
pub fn compare(before: &Path, after: &Path) -> Reading {
    let mut problems = Problems::default();
    if before == Path::new("-") && after == before {
        problems.push(Problem::unreadable("<stdin>", "only one side can be standard input"));
        return reading(None, problems);
    }
    let [before, after] = [before, after].map(|path| {
        let side = Side::read(path, &mut problems);
        problems.note(side)
    });
    reading(before.zip(after).map(|(before, after)| between(before, after)), problems)
}

/// One session with one boundary, whose *before* is unknown and whose *after* is the whole file as
/// one [`Summary`](Role::Summary) entry.
pub fn text(path: &Path) -> Reading {
    let mut problems = Problems::default();
    let session = problems.note(lone_summary(path));
    reading(session, problems)
}

fn between(before: Side, after: Side) -> Session {
    let mut session = session_of(&after.path);
    let sources = [&before, &after].map(|side| {
        if side.is_plain_text {
            session.add_text_file(&side.path)
        } else {
            session.add_file(&side.path)
        }
    });
    let is_opaque = after.encrypted.iter().any(|item| !before.encrypted.contains(item));
    let kind = if is_opaque { Kind::Opaque } else { Kind::Summary };
    let key = digest([&*before.digest, &after.digest]);
    let mut boundary = Boundary::new(key, kind, Stamp::new(sources[1], 0, None));
    if before.is_partial || after.is_partial {
        boundary.fidelity = Fidelity::Partial("some messages could not be read");
    }
    boundary.model = after.model.or(before.model);
    let windows = windows::build(&mut session.entries, [before.pieces, after.pieces], sources);
    (boundary.before, boundary.after) = (Some(windows.0), windows.1);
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
    let (mut sessions, problems) = (Vec::from_iter(session), problems.into_vec());
    sessions.iter_mut().for_each(|session| session.damaged = !problems.is_empty());
    Reading { sessions, problems }
}
