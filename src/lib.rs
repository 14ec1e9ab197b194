//! Audits what a coding agent lost when its context was compacted.
//!
//! Three nouns cover the crate:
//!
//! - An **identifier** is a path, URL or id in the text that the model saw. An [`Extractor`] finds
//!   them.
//! - Each identifier in the context before a compaction meets a [**fate**](report::Fate): kept,
//!   respelled, truncated, altered, unknown or lost.
//! - A [**finding**](report::Finding) is what a [`Rule`] has to say about a compaction, such as that
//!   its summary cut an id short.
//!
//! [`parsers`] finds and reads the harnesses' stores, and [`scan`] turns what it found into a
//! [`Report`](report::Report), as [`audit()`] does sessions that have already been read. [`recovery`]
//! and [`recall`](mod@recall) hand an agent back what it lost, and [`compare`] sets two reports side by side.
//! Nothing here changes a store or uses the network.
//!
//! ```
//! use compaudit::parsers::{Harness, discover};
//! use compaudit::{Selection, Settings, scan};
//!
//! let store = tempfile::tempdir()?;
//! std::fs::write(store.path().join("session.jsonl"), r#"
//! {"type":"session","id":"demo","cwd":"/srv/app"}
//! {"type":"message","message":{"role":"user","content":"Cite atom:f6b7c841329064dd in docs/a.md"}}
//! {"type":"compaction","summary":"docs/a.md cites atom:f6b7c841…","firstKeptEntryIndex":2}
//! "#)?;
//!
//! let found = discover(&[store.path()], &Harness::all());
//! let report = scan(&found, &Settings::default(), &Selection::default(), || {});
//!
//! let paths = report.totals.survival.class("path");
//! assert_eq!((paths.kept, paths.before), (1, 1));
//!
//! let (_session, _boundary, finding) = report.findings().next().expect("an id was cut");
//! assert_eq!(finding.rule.name(), "truncated-id");
//! assert_eq!(finding.candidates, ["atom:f6b7c841329064dd"]);
//! # Ok::<(), std::io::Error>(())
//! ```

// Only `index` reads a session's text. The list is in `clippy.toml`.
#![warn(clippy::disallowed_methods)]

mod atomic;
mod audit;
#[doc(hidden)]
pub mod cli;
pub mod compare;
mod config;
mod digest;
mod excerpt;
mod exclude;
mod export;
mod gate;
mod hook;
mod identifier;
mod index;
mod inert;
mod location;
mod numerals;
mod output;
mod private;
pub mod recall;
pub mod recovery;
pub mod report;
mod rules;
mod scan;
mod settings;
mod skill_name;
mod suggest;
mod threads;
mod threshold;
mod trace;
mod weights;

pub use compaudit_parsers as parsers;
pub use identifier::{Extractor, ExtractorError, Identifier};
pub use report::Rule;
pub use scan::{Selection, audit, scan};
pub use settings::{Detail, Settings};
