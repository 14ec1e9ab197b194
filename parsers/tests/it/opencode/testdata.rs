//! The database in `testdata/`, and the generator that builds it from its source.

use std::path::{Path, PathBuf};

use compaudit_parsers::{Depth, Fidelity, Trigger};
use rusqlite::Connection;
use rusqlite::types::Value;

use crate::scratch::{Scratch, read, windows};

fn testdata(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata/opencode").join(name)
}

fn generate(path: &Path) {
    let source = std::fs::read_to_string(testdata("opencode.sql")).unwrap().replace("\r\n", "\n");
    let script = format!("PRAGMA page_size = 1024; {source} PRAGMA journal_mode = WAL;");
    Connection::open(path).unwrap().execute_batch(&script).unwrap();
}

/// The schema and every row. The bytes of the file depend on SQLite's release.
fn rows(path: &Path) -> Vec<Vec<Value>> {
    let database = Connection::open(path).unwrap();
    let select = |query: &str| -> Vec<Vec<Value>> {
        let mut query = database.prepare(query).unwrap();
        let width = query.column_count();
        let rows = query.query_map([], |row| (0..width).map(|column| row.get(column)).collect());
        rows.unwrap().map(Result::unwrap).collect()
    };
    let mut rows = select("SELECT name, sql FROM sqlite_master ORDER BY name");
    for table in select("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name") {
        let Value::Text(table) = &table[0] else { panic!("{table:?}") };
        rows.extend(select(&format!("SELECT rowid, * FROM {table} ORDER BY rowid")));
    }
    rows
}

#[test]
fn the_committed_database_is_what_its_source_builds_and_is_the_only_store_there() {
    let scratch = Scratch::new();
    let (built, committed) = (scratch.path("built.db"), scratch.path("committed.db"));
    generate(&built);
    if std::env::var_os("UPDATE_TESTDATA").is_some_and(|update| update == "1") {
        std::fs::copy(&built, testdata("opencode.db")).unwrap();
    }
    std::fs::copy(testdata("opencode.db"), &committed).unwrap();
    assert!(rows(&committed) == rows(&built), "out of date: run this test with UPDATE_TESTDATA=1");

    let (sessions, problems) = read(&testdata(""), Depth::Boundaries);
    assert_eq!((sessions.len(), problems), (1, vec![]));
    let [boundary] = &sessions[0].boundaries[..] else { panic!("not one boundary") };
    assert_eq!((boundary.trigger, &boundary.fidelity), (Trigger::Auto, &Fidelity::Exact));
    assert_eq!((boundary.tokens_before, boundary.tokens_after), (Some(171_060), Some(9870)));
    let (before, after) = windows(&sessions[0], 0);
    assert_eq!((before.len(), after.len()), (12, 4));
}
