//! Stores in zip and tar archives.

use std::io::Write;
use std::path::Path;

use compaudit_parsers::{Depth, Harness, Severity, discover};
use flate2::Compression;
use flate2::write::{DeflateEncoder, GzEncoder};
use rawzip::{CompressionMethod, ZipArchiveWriter};
use rusqlite::Connection;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::scratch::{Scratch, read};
use crate::testdata::in_workspace;

type Members = [(String, Vec<u8>)];

fn pi(id: &str) -> Vec<u8> {
    format!("{{\"type\":\"session\",\"version\":3,\"id\":\"{id}\",\"cwd\":\"/srv\"}}\n").into()
}

fn member(name: &str, bytes: impl Into<Vec<u8>>) -> (String, Vec<u8>) {
    (name.into(), bytes.into())
}

fn zip(members: &Members) -> Vec<u8> {
    let mut archive = ZipArchiveWriter::new(Vec::new());
    for (name, bytes) in members {
        let name = rawzip::path::EntryPath::verbatim(name.as_bytes());
        let file = archive.new_file(name).compression_method(CompressionMethod::DEFLATE);
        let (mut entry, config) = file.start().unwrap();
        let mut writer = config.wrap(DeflateEncoder::new(&mut entry, Compression::fast()));
        writer.write_all(bytes).unwrap();
        let (encoder, descriptor) = writer.finish().unwrap();
        encoder.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap()
}

fn tar(members: &Members) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn members_of(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let files = WalkDir::new(folder).into_iter().map(Result::unwrap);
    let files = files.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
    let name =
        |file: &Path| file.strip_prefix(folder).unwrap().to_str().unwrap().replace('\\', "/");
    files.map(|file| (name(&file), std::fs::read(&file).unwrap())).collect()
}

/// Each session's id, its boundaries' keys and all its text, from a reading with no problem.
fn contents(path: &Path) -> Vec<(String, Vec<String>, String)> {
    let (sessions, problems) = read(path, Depth::Full);
    assert_eq!(problems, []);
    let contents = sessions.iter().map(|session| {
        let keys = session.boundaries.iter().map(|boundary| boundary.key.clone()).collect();
        let text = session.entries.iter().map(|(id, _)| session.entries.text(id)).collect();
        (session.id.clone(), keys, text)
    });
    contents.collect()
}

/// The ids found in a folder with that file, and the problems of the search.
fn search(name: &str, bytes: &[u8]) -> (Vec<String>, Vec<(Severity, String)>) {
    let scratch = Scratch::new();
    scratch.write(name, bytes);
    let (sessions, problems) = scratch.read();
    let problems = problems.into_iter().map(|problem| (problem.severity, problem.message));
    (sessions.into_iter().map(|session| session.id).collect(), problems.collect())
}

#[track_caller]
fn assert_unreadable(name: &str, bytes: &[u8], cause: &str) {
    let (_, problems) = search(name, bytes);
    let fits =
        |(severity, own): &(_, String)| *severity == Severity::Unreadable && own.contains(cause);
    assert!(problems.iter().any(fits), "{name}: {problems:?}");
}

#[test]
fn every_sample_store_reads_the_same_from_every_kind_of_archive() {
    let testdata = in_workspace("testdata");
    let (members, expected) = (members_of(&testdata), contents(&testdata));
    let plain = tar(&members);
    for (name, bytes) in [
        ("run.zip", zip(&members)),
        ("run.tar.gz", gzip(&plain)),
        ("run.tar.zst", zstd::encode_all(&plain[..], 1).unwrap()),
        ("artifact", zip(&[member("inner.tgz", gzip(&plain))])),
        ("run.tar", plain),
    ] {
        let scratch = Scratch::new();
        assert_eq!(contents(&scratch.write(name, bytes)), expected, "{name}");
        assert_eq!(contents(&scratch.path("")), expected, "{name} in a folder");
    }
}

#[test]
fn a_location_names_the_archive_and_the_member_and_can_be_opened() {
    let (scratch, members) =
        (Scratch::new(), [member("logs/a.jsonl", pi("a")), member("b.jsonl", pi("b"))]);
    scratch.write("run.zip", zip(&[member("inner.tar", tar(&members))]));
    let source = scratch.sessions().remove(1).source;
    assert!(source.to_str().unwrap().ends_with("run.zip!/inner.tar!/logs/a.jsonl"), "{source:?}");
    assert_eq!(contents(source.ancestors().nth(2).unwrap()).len(), 2);
    assert_eq!(contents(&source), [("a".into(), vec![], String::new())]);
}

#[test]
fn members_whose_names_collide_or_lead_outside_are_all_read_and_never_written() {
    let names =
        ["a.jsonl", "a.jsonl", "../a.jsonl", "/a.jsonl", "a.jsonl/b.jsonl", "c\\..\\d.jsonl"];
    let members: Vec<_> =
        names.iter().zip(0..).map(|(name, n)| member(name, pi(&format!("s{n}")))).collect();
    let scratch = Scratch::new();
    scratch.write("in/run.zip", zip(&members));
    assert_eq!(scratch.sessions().len(), names.len());
    assert_eq!(members_of(&scratch.path("")).len(), 1);
}

#[test]
fn a_link_in_an_archive_is_followed_only_within_it() {
    let scratch = Scratch::new();
    let outside = scratch.write("outside.jsonl", pi("outside"));
    let mut archive = tar::Builder::new(Vec::new());
    for (name, target) in [
        ("out.jsonl", &*outside),
        ("up.jsonl", Path::new("../outside.jsonl")),
        ("loop.jsonl", Path::new("loop.jsonl")),
    ] {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(tar::EntryType::Symlink);
        header.set_size(0);
        archive.append_link(&mut header, name, target).unwrap();
    }
    let found =
        discover(&[scratch.write("run.tar", archive.into_inner().unwrap())], &Harness::all());
    assert_eq!((found.sessions.len(), found.problems.len()), (0, 3));
}

#[test]
fn a_cut_off_archive_is_unreadable_and_its_whole_members_are_still_read() {
    let noise: Vec<u8> =
        (0..20_000_u32).flat_map(|n| n.wrapping_mul(2_654_435_761).to_le_bytes()).collect();
    let members = [member("a.jsonl", pi("a")), member("noise", noise), member("b.jsonl", pi("b"))];
    let (plain, packed, zipped) = (tar(&members), gzip(&tar(&members)), zip(&members));
    for (name, cut) in [
        ("run.tar", &plain[..1024]),
        ("run.tar", &plain[..9000]),
        ("run.tgz", &packed[..packed.len() * 3 / 4]),
    ] {
        assert_eq!(search(name, cut).0, ["a"]);
        assert_unreadable(name, cut, "cut off");
    }
    assert_unreadable("run.zip", &zipped[..zipped.len() / 2], "cut off");
}

/// A zip of one session, with a number in the list of members replaced.
fn zip_listing(offset: usize, number: u32) -> Vec<u8> {
    let mut bytes = zip(&[member("a.jsonl", pi("a"))]);
    let record = memchr::memmem::rfind(&bytes, b"PK\x01\x02").unwrap();
    bytes[record + offset..][..4].copy_from_slice(&number.to_le_bytes());
    bytes
}

#[test]
fn a_zip_member_must_be_what_the_list_says_and_the_list_must_keep_the_limit() {
    let (checksum, length) = (16, 24);
    assert_unreadable("run.zip", &zip_listing(checksum, 7), "length and checksum");
    assert_unreadable("run.zip", &zip_listing(length, 7), "length and checksum");
    assert_unreadable("run.zip", &zip_listing(length, 2 << 30), "over the limit of 1024 MiB");
}

#[test]
fn archives_within_an_archive_share_its_limit_and_nest_only_so_deep() {
    let half = zip_listing(24, 600 << 20);
    assert_unreadable(
        "run.zip",
        &zip(&[member("a.zip", half.clone()), member("b.zip", half)]),
        "over the limit",
    );
    let nest = |depth| (0..depth).fold(pi("a"), |inner, _| zip(&[member("run.zip", inner)]));
    assert_eq!(search("run.zip", &nest(4)), (vec!["a".into()], vec![]));
    assert_unreadable("run.zip", &nest(5), "within 4 archives");
}

#[test]
fn an_archive_of_other_things_is_silent_in_a_folder_and_refused_by_name() {
    let bytes = zip(&[member("notes.md", "# Notes\n"), member("._a.jsonl", "\0\x05\x16\x07")]);
    assert_eq!(search("notes.zip", &bytes), (vec![], vec![]));
    assert_eq!(search("cut.docx", &bytes[..60]), (vec![], vec![]));
    let (_, problems) = read(&Scratch::new().write("notes.zip", bytes), Depth::Full);
    assert!(problems[0].message.contains("not a session store"), "{problems:?}");
}

#[test]
fn a_database_in_an_archive_has_the_finished_transactions_of_its_log_and_no_others() {
    let scratch = Scratch::new();
    let sample = members_of(&in_workspace("testdata/mirror"));
    let (_, database) = sample.iter().find(|(name, _)| name.ends_with(".db")).unwrap();
    let path = scratch.write("live/state.db", database);
    let whole = contents(&path);
    let writer = Connection::open(&path).unwrap();
    let script = "PRAGMA foreign_keys = OFF; CREATE TEMP TABLE kept AS SELECT * FROM react_entry;
                  DELETE FROM react_entry; PRAGMA journal_mode = WAL; PRAGMA cache_size = 1;
                  INSERT INTO react_entry SELECT * FROM kept;
                  BEGIN; DELETE FROM react_entry; CREATE TABLE filler AS SELECT zeroblob(500000);";
    writer.execute_batch(script).unwrap();
    let mut members = members_of(&scratch.path("live"));
    assert_eq!(contents(&scratch.write("logged.zip", zip(&members))), whole);
    members.retain(|(name, _)| !name.ends_with("-wal"));
    assert_ne!(contents(&scratch.write("unlogged.zip", zip(&members))), whole);
}

#[test]
fn a_member_has_the_digest_of_its_bytes_as_they_are_stored() {
    let scratch = Scratch::new();
    let record =
        r#"{"type":"message","id":"m","parentId":null,"message":{"role":"user","content":"Hi"}}"#;
    let packed = gzip(&[&pi("a"), record.as_bytes()].concat());
    let inner = gzip(&tar(&[member("logs/a.jsonl.gz", packed.clone())]));
    scratch.write("run.zip", zip(&[member("run.tgz", inner)]));
    let session = scratch.session();
    let shown = scratch.path("run.zip").display().to_string() + "!/run.tgz!/logs/a.jsonl.gz";
    let expected = hex::encode(Sha256::digest(packed));
    assert_eq!(session.digests(), [(Path::new(&shown), Some(expected))]);
}
