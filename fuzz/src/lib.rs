//! What the fuzz targets do with an input, and the seeds that they start from.
//!
//! An input is one or more *sections*, which become the files or cells of a scratch store. It
//! never names a path.

pub mod seeds;
#[path = "../../tests/cli/specimen.rs"]
mod specimen;

use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use compaudit::parsers::messages;
use compaudit::{Settings, audit};
use tempfile::TempDir;

use self::specimen::{Specimen, assert_consistent, in_full_detail};

const SEPARATOR: &[u8] = b"\n=8<=\n";

static SETTINGS: LazyLock<Settings> = LazyLock::new(in_full_detail);

/// Audits a harness's sample store with the sections as its parts.
pub fn store(harness: &str, input: &[u8]) {
    static SPECIMEN: OnceLock<Specimen> = OnceLock::new();
    let specimen = SPECIMEN.get_or_init(|| Specimen::of(&testdata().join(harness)));
    specimen.write(&sections(input));
    specimen.audit();
}

/// Audits the input as one file, which may be a store of any harness.
pub fn file(input: &[u8]) {
    specimen::audit(&scratch_file("store.jsonl", input));
}

/// Audits the second section as what replaced the first, and by itself.
pub fn comparison(input: &[u8]) {
    let sections = sections(input);
    let before = scratch_file("before", sections[0]);
    let after = scratch_file("after", sections.get(1).unwrap_or(&sections[0]));
    let readings = [messages::compare(&before, &after), messages::text(&after)];
    assert_consistent(&audit(&readings, &SETTINGS));
}

/// Finds the identifiers in the input. Each must be a slice of it.
pub fn identifiers(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    for identifier in SETTINGS.extractor.identifiers(&text) {
        assert!(text.get(identifier.span).is_some_and(|spelling| !spelling.is_empty()));
    }
}

fn sections(mut input: &[u8]) -> Vec<&[u8]> {
    let mut sections = Vec::new();
    while let Some(end) = memchr::memmem::find(input, SEPARATOR) {
        sections.push(&input[..end]);
        input = &input[end + SEPARATOR.len()..];
    }
    sections.push(input);
    sections
}

fn scratch_file(name: &str, bytes: &[u8]) -> PathBuf {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
    let path = FOLDER.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    path
}

fn testdata() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata")
}
