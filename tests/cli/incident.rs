//! The small sessions that the gate's tests share.

use crate::sandbox::Sandbox;
use crate::story::Story;

pub const WHOLE: &str = "atom:b84e17d3329064dd9c3a99e7c3b24f01";
pub const CUT: &str = "atom:b84e17d3…";
/// The part of the id that the summary dropped.
pub const REST: &str = "329064dd9c3a99e7c3b24f01";

pub const CHECK_FORMATS: [&str; 6] = ["text", "json", "sarif", "github", "junit", "markdown"];
pub const SCAN_FORMATS: [&str; 5] = ["table", "json", "jsonl", "csv", "markdown"];

/// One error: the id of line 4 is cut on line 5, and then used on line 6.
pub fn cut_id() -> Story {
    Story::new()
        .user("Find the source in src/ledger.rs")
        .shell("ledger list", WHOLE)
        .compact(&format!("The quince figure rests on {CUT} alone. See src/ledger.rs."))
        .shell(&format!("ledger show {CUT}"), "no such record")
}

/// One warning.
pub fn empty_summary() -> Story {
    Story::with_id("empty").user("Tidy src/db.rs").compact("")
}

/// No finding, and one of two paths kept.
pub fn clean() -> Story {
    Story::with_id("clean").user("Tidy src/db.rs and src/pool.rs").compact("Tidied src/db.rs.")
}

/// [`cut_id`] in `story.jsonl`, beside `empty.jsonl`, `clean.jsonl` and the sample stores. The one
/// boundary in `testdata/codex` is opaque.
pub fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with_testdata();
    sandbox
        .write("story.jsonl", cut_id().text())
        .write("empty.jsonl", empty_summary().text())
        .write("clean.jsonl", clean().text());
    sandbox
}
