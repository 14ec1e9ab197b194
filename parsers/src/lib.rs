//! Rebuilds what a coding agent's model saw on each side of a context compaction.
//!
//! Three nouns cover the crate:
//!
//! - A **store** is what a [`Harness`] keeps on disk: a file, a folder or a database.
//!   [`discover`] recognises stores by their content and lists the sessions in them.
//! - A [`Session`] is one conversation: the [`Entry`] values that the model saw, in no
//!   harness's terms.
//! - A [`Boundary`] is a point where context was lost. It names the [`Window`] of entries just
//!   before it and the window of the first request after it.
//!
//! Nothing here writes to a store or uses the network.
//!
//! ```
//! use compaudit_parsers::{Depth, Harness, discover};
//!
//! let folder = tempfile::tempdir()?;
//! std::fs::write(folder.path().join("session.jsonl"), r#"
//! {"type":"session","version":3,"id":"demo","cwd":"/srv/app"}
//! {"type":"message","id":"a","parentId":null,"message":{"role":"user","content":"Fix src/db.rs"}}
//! {"type":"compaction","id":"b","parentId":"a","summary":"A fix is due.","firstKeptEntryId":"b"}
//! "#)?;
//!
//! let found = discover(&[folder.path()], &Harness::all());
//! for stored in &found.sessions {
//!     for session in stored.read(Depth::Full).sessions {
//!         let before = session.boundaries[0].before.as_ref().expect("the history is on disk");
//!         let texts: Vec<_> = before.iter().map(|id| session.entries.text(id)).collect();
//!         assert_eq!(texts, ["Fix src/db.rs"]);
//!     }
//! }
//! # Ok::<(), std::io::Error>(())
//! ```

mod discovery;
mod format;
mod harness;
mod location;
pub mod messages;
mod model;
mod problem;
mod read;
mod source;
mod timeline;
mod tools;

pub use discovery::{Discovery, Family, Search, discover};
pub use format::{Depth, Environment, Reading, StoredSession};
pub use harness::ProjectFolder;
pub use jiff::Timestamp;
pub use location::{Location, Place};
pub use model::*;
pub use problem::{Culprit, Problem, Severity, Unchecked};
pub use source::{Git, read_text};
pub use tools::shell::commands;
pub use tools::{Failure, Fetch, Outward, Plan, Target, approved_plan, argument};
