//! The files in the workspace that are generated but checked in, so that building needs only Rust.

use std::path::{Path, PathBuf};

use rusqlite::Connection;
use rusqlite::types::Value;

use crate::scratch::Scratch;

pub fn in_workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

pub fn asked_to(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| value == "1")
}

/// The checked-in database must hold what `built` does. `UPDATE_TESTDATA=1` makes it so.
pub fn assert_current(checked_in: &str, built: &Path) {
    let checked_in = in_workspace(checked_in);
    if asked_to("UPDATE_TESTDATA") {
        std::fs::copy(built, &checked_in).unwrap();
    }
    // Opening it in place could leave side files there.
    let scratch = Scratch::new();
    let copy = scratch.write("copy.db", std::fs::read(checked_in).unwrap());
    assert!(rows(&copy) == rows(built), "out of date: run this test with UPDATE_TESTDATA=1");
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
    rows.extend(select("PRAGMA user_version"));
    for table in select("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name") {
        let Value::Text(table) = &table[0] else { panic!("{table:?}") };
        rows.extend(select(&format!("SELECT rowid, * FROM {table} ORDER BY rowid")));
    }
    rows
}
