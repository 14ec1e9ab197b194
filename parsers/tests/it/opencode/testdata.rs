//! The database in `testdata/`, and the generator that builds it from its source.

use std::path::Path;

use compaudit_parsers::{Depth, Fidelity, Trigger};
use rusqlite::Connection;

use crate::scratch::{Scratch, read, windows};
use crate::testdata::{assert_current, in_workspace};

fn generate(path: &Path) {
    let source = std::fs::read_to_string(in_workspace("testdata/opencode/opencode.sql"))
        .unwrap()
        .replace("\r\n", "\n");
    let script = format!("PRAGMA page_size = 1024; {source} PRAGMA journal_mode = WAL;");
    Connection::open(path).unwrap().execute_batch(&script).unwrap();
}

#[test]
fn the_committed_database_is_what_its_source_builds_and_is_the_only_store_there() {
    let scratch = Scratch::new();
    let built = scratch.path("built.db");
    generate(&built);
    assert_current("testdata/opencode/opencode.db", &built);

    let (sessions, problems) = read(&in_workspace("testdata/opencode"), Depth::Boundaries);
    assert_eq!((sessions.len(), problems), (1, vec![]));
    let [boundary] = &sessions[0].boundaries[..] else { panic!("not one boundary") };
    assert_eq!((boundary.trigger, &boundary.fidelity), (Trigger::Auto, &Fidelity::Exact));
    assert_eq!((boundary.tokens_before, boundary.tokens_after), (Some(171_060), Some(9870)));
    let (before, after) = windows(&sessions[0], 0);
    assert_eq!((before.len(), after.len()), (12, 4));
}
