//! A copy of a sample store whose parts can be rewritten, and what must hold for any audit of it.
//!
//! The fuzz targets use this file too.

use std::path::{Path, PathBuf};

use compaudit::parsers::{Harness, discover};
use compaudit::report::{Counts, Report, Survival};
use compaudit::{Detail, Selection, Settings, scan};
use rusqlite::Connection;
use rusqlite::types::ValueRef;
use tempfile::TempDir;
use walkdir::WalkDir;

/// A store as a list of parts: its files, or the cells of its database.
pub struct Specimen {
    folder: TempDir,
    parts: Vec<Part>,
    /// The database and its original bytes.
    database: Option<(PathBuf, Vec<u8>)>,
}

struct Part {
    home: Home,
    original: Vec<u8>,
}

enum Home {
    File(PathBuf),
    /// A cell, by the statement that sets it.
    Cell {
        update: String,
        is_blob: bool,
    },
}

impl Specimen {
    /// Copies a harness's folder of `testdata/`.
    pub fn of(sample: &Path) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (mut parts, mut database) = (Vec::new(), None);
        let entries = WalkDir::new(sample).sort_by_file_name().into_iter().map(Result::unwrap);
        for file in entries.filter(|entry| entry.file_type().is_file()) {
            let copy = folder.path().join(file.path().strip_prefix(sample).unwrap());
            let original = std::fs::read(file.path()).unwrap();
            let extension = copy.extension().and_then(|own| own.to_str());
            // These are what a database was built from.
            if matches!(extension, Some("sql" | "txtpb")) {
                continue;
            }
            std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
            std::fs::write(&copy, &original).unwrap();
            if extension == Some("db") {
                parts.extend(cells(&open(&copy)));
                database = Some((copy, original));
            } else {
                parts.push(Part { home: Home::File(copy), original });
            }
        }
        Self { folder, parts, database }
    }

    /// What each part holds in the sample.
    pub fn originals(&self) -> Vec<Vec<u8>> {
        self.parts.iter().map(|part| part.original.clone()).collect()
    }

    /// Gives the parts these contents, and those that are left over none. An empty cell is null.
    /// Returns the database, if the store has one.
    pub fn write(&self, contents: &[impl AsRef<[u8]>]) -> Option<&Path> {
        let connection = self.database.as_ref().map(|(path, original)| {
            std::fs::write(path, original).unwrap();
            open(path)
        });
        for (index, Part { home, original }) in self.parts.iter().enumerate() {
            let content = contents.get(index).map_or(&[][..], AsRef::as_ref);
            match home {
                Home::File(path) => std::fs::write(path, content).unwrap(),
                Home::Cell { .. } if content == original => {}
                Home::Cell { update, is_blob } => {
                    let value = match content {
                        [] => ValueRef::Null,
                        _ if *is_blob => ValueRef::Blob(content),
                        _ => ValueRef::Text(content),
                    };
                    // The schema may refuse the value, as it would the harness's.
                    _ = connection.as_ref().unwrap().execute(update, [value]);
                }
            }
        }
        self.database.as_ref().map(|(path, _)| path.as_path())
    }

    pub fn audit(&self) -> Report {
        audit(self.folder.path())
    }
}

pub fn open(database: &Path) -> Connection {
    let connection = Connection::open(database).unwrap();
    connection.execute_batch("PRAGMA synchronous = OFF").unwrap();
    connection
}

pub fn tables(connection: &Connection) -> Vec<String> {
    let mut query =
        connection.prepare("SELECT name FROM sqlite_master WHERE type = 'table'").unwrap();
    query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

fn cells(connection: &Connection) -> Vec<Part> {
    let mut cells = Vec::new();
    for table in tables(connection) {
        let mut query = connection.prepare(&format!("SELECT rowid, * FROM {table}")).unwrap();
        let columns: Vec<_> = query.column_names().map(String::from).collect();
        let mut rows = query.query([]).unwrap();
        while let Some(row) = rows.next().unwrap() {
            let rowid: i64 = row.get(0).unwrap();
            for (index, column) in columns.iter().enumerate().skip(1) {
                let value = row.get_ref(index).unwrap();
                let original = match value {
                    ValueRef::Integer(number) => number.to_string().into_bytes(),
                    _ => value.as_bytes().unwrap_or_default().to_vec(),
                };
                let update = format!("UPDATE {table} SET {column} = ? WHERE rowid = {rowid}");
                let is_blob = matches!(value, ValueRef::Blob(_));
                cells.push(Part { home: Home::Cell { update, is_blob }, original });
            }
        }
    }
    cells
}

pub fn in_full_detail() -> Settings {
    let mut settings = Settings::default();
    settings.detail = Detail::Full;
    settings
}

/// The whole audit of what is at a path. It panics unless the report is consistent.
pub fn audit(path: &Path) -> Report {
    let found = discover(&[path], &Harness::all());
    let report = scan(&found, &in_full_detail(), &Selection::default(), || {});
    assert_consistent(&report);
    report
}

/// Fates add up, in each count and from the identifiers to the totals.
pub fn assert_consistent(report: &Report) {
    let totals = &report.totals;
    assert_eq!(totals.boundaries, report.boundaries().count());
    assert_fates_add_up(&totals.survival, &totals.survival_cited);
    assert_fates_add_up(&totals.prune_survival, &totals.prune_survival_cited);
    for (_, boundary) in report.boundaries() {
        let identifiers = boundary.identifiers.as_deref().unwrap_or_default();
        match (&boundary.survival, &boundary.survival_cited) {
            (Some(all), Some(cited)) => {
                assert_fates_add_up(all, cited);
                assert_eq!(all.all().before, identifiers.len());
                assert_eq!(cited.all().before, identifiers.iter().filter(|own| own.cited).count());
            }
            (all, cited) => assert!(all.is_none() && cited.is_none() && identifiers.is_empty()),
        }
        for decay in boundary.decay.iter().flatten() {
            assert!(decay.all.survivors + decay.all.reacquired <= decay.all.before);
        }
    }
    serde_json::to_writer(std::io::sink(), report).unwrap();
}

fn assert_fates_add_up(all: &Survival, cited: &Survival) {
    for (_, counts) in all.classes().into_iter().chain(cited.classes()) {
        let Counts { before, kept, respelled, truncated, altered, unknown, lost, .. } = counts;
        assert_eq!(kept + respelled + truncated + altered + unknown + lost, before);
    }
    assert!(cited.classes().iter().all(|(name, own)| own.before <= all.class(name).before));
}
