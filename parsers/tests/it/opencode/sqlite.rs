//! Databases as they really are: live, copied, locked, cut off and compressed.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use compaudit_parsers::{Depth, Harness, Severity, discover};
use flate2::write::GzEncoder;
use rusqlite::Connection;

use super::build::{Chat, DATABASE, open, v2};
use super::severities;
use crate::scratch::{Scratch, read};

/// Tells a copy of the test binary to play the harness on the database that it names.
const WRITER: &str = "COMPAUDIT_TEST_WRITER";

/// An open database whose compaction is only in its write-ahead log.
fn compact_in_log(path: &Path) -> Connection {
    let database = open(path);
    Chat::v2([v2::user("a")]).insert(&database);
    let compaction = r#"PRAGMA wal_checkpoint(TRUNCATE);
        INSERT INTO session_message VALUES ('msg_1', 'ses_a', 'compaction', 9, 9, '{"summary":"s"}')"#;
    database.execute_batch(compaction).unwrap();
    database
}

/// The files with these suffixes, copied while the database was open.
fn copied_while_open(suffixes: &[&str]) -> Scratch {
    let (live, copy) = (Scratch::new(), Scratch::new());
    let _open = compact_in_log(&live.path(DATABASE));
    for name in suffixes.iter().map(|suffix| format!("{DATABASE}{suffix}")) {
        fs::copy(live.path(&name), copy.path(&name)).unwrap();
    }
    copy
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, (Vec<u8>, SystemTime)> {
    let file = |path: PathBuf| {
        let content = (fs::read(&path).unwrap(), path.metadata().unwrap().modified().unwrap());
        (path, content)
    };
    fs::read_dir(folder).unwrap().map(|entry| file(entry.unwrap().path())).collect()
}

/// The number of boundaries in a sound store, none of whose files may change or be added.
fn boundaries_untouched(scratch: &Scratch) -> usize {
    let before = contents(&scratch.path("opencode"));
    let count = scratch.session().boundaries.len();
    assert!(contents(&scratch.path("opencode")) == before, "the store was changed");
    count
}

/// A database with a rollback journal, which a writer can lock against readers.
fn lockable(scratch: &Scratch) -> Connection {
    let database = Connection::open(scratch.path(DATABASE)).unwrap();
    v2::compacted().insert(&database);
    database
}

fn gzip(path: &Path) {
    let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(&fs::read(path).unwrap()).unwrap();
    fs::write(path.with_added_extension("gz"), packed.finish().unwrap()).unwrap();
    fs::remove_file(path).unwrap();
}

/// The writer is another process, since SQLite shares one index among a process's connections.
#[test]
fn a_live_writers_log_is_read_and_none_of_its_files_changes() {
    if let Some(path) = std::env::var_os(WRITER) {
        let _open = compact_in_log(Path::new(&path));
        eprintln!("ready");
        std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
        return;
    }
    let scratch = Scratch::new();
    let mut writer = Command::new(std::env::current_exe().unwrap())
        .args(["--nocapture", "a_live_writers_log_is_read_and_none_of_its_files_changes"])
        .env(WRITER, scratch.path(DATABASE))
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let said = BufReader::new(writer.stderr.as_mut().unwrap()).lines().next();
    assert_eq!(said.unwrap().unwrap(), "ready");
    assert_eq!(contents(&scratch.path("opencode")).len(), 3);
    assert_eq!(boundaries_untouched(&scratch), 1);
    assert!(writer.wait().unwrap().success());
}

#[test]
fn a_copy_is_read_with_whichever_side_files_it_has_and_none_is_changed_or_added() {
    assert_eq!(boundaries_untouched(&copied_while_open(&["", "-wal", "-shm"])), 1);
    assert_eq!(boundaries_untouched(&copied_while_open(&["", "-wal"])), 1);
    assert_eq!(boundaries_untouched(&copied_while_open(&["", "-shm"])), 0);
    assert_eq!(boundaries_untouched(&copied_while_open(&[""])), 0);
}

#[test]
fn a_closed_database_gets_no_side_file_and_an_empty_log_stays() {
    let scratch = v2::compacted().stored();
    assert_eq!(boundaries_untouched(&scratch), 1);
    for suffix in ["-wal", "-shm"] {
        scratch.write(&format!("{DATABASE}{suffix}"), "");
        assert_eq!(boundaries_untouched(&scratch), 1);
    }
}

#[test]
fn a_database_whose_very_tables_are_only_in_the_log_is_recognised() {
    let scratch = Scratch::new();
    let database = open(&scratch.path("renamed.bin"));
    v2::compacted().insert(&database);
    assert_eq!(scratch.session().boundaries.len(), 1);
}

#[test]
fn a_compaction_written_after_the_search_is_read() {
    let scratch = Chat::v2([v2::user("a")]).stored();
    let found = discover(&[scratch.path(DATABASE)], &Harness::all());
    let database = open(&scratch.path(DATABASE));
    let compaction = r#"INSERT INTO session_message VALUES ('m', 'ses_a', 'compaction', 9, 9, '{"summary":"s"}')"#;
    database.execute_batch(compaction).unwrap();
    assert_eq!(found.sessions[0].read(Depth::Boundaries).sessions[0].boundaries.len(), 1);
}

#[cfg(unix)]
#[test]
fn a_read_only_folder_is_read() {
    use std::os::unix::fs::PermissionsExt;
    let set =
        |path: &Path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    for (suffixes, count) in [(&["", "-wal", "-shm"][..], 1), (&["", "-wal"], 1), (&[""], 0)] {
        let scratch = copied_while_open(suffixes);
        let folder = scratch.path("opencode");
        contents(&folder).keys().for_each(|file| set(file, 0o444));
        set(&folder, 0o555);
        assert_eq!(boundaries_untouched(&scratch), count);
        set(&folder, 0o755);
    }
}

#[cfg(unix)]
#[test]
fn a_link_is_read_with_the_log_beside_its_target() {
    let (target, scratch) = (copied_while_open(&["", "-wal"]), Scratch::new());
    std::os::unix::fs::symlink(target.path(DATABASE), scratch.path(DATABASE)).unwrap();
    assert_eq!(boundaries_untouched(&scratch), 1);
}

#[cfg(unix)]
#[test]
fn a_folders_name_is_never_taken_for_part_of_a_uri() {
    let copy = copied_while_open(&["", "-wal"]);
    for name in ["a b", "what?mode=rw", "#1", "100%", "%41", "résumé & co"] {
        let scratch = Scratch::new();
        for file in ["opencode.db", "opencode.db-wal"] {
            fs::copy(
                copy.path(&format!("opencode/{file}")),
                scratch.path(&format!("{name}/{file}")),
            )
            .unwrap();
        }
        assert_eq!(scratch.session().boundaries.len(), 1, "{name}");
    }
}

#[test]
fn a_brief_lock_is_waited_for() {
    let scratch = Scratch::new();
    let writer = lockable(&scratch);
    writer.execute_batch("BEGIN EXCLUSIVE").unwrap();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            std::thread::sleep(Duration::from_millis(300));
            writer.execute_batch("COMMIT").unwrap();
        });
        assert_eq!(scratch.session().boundaries.len(), 1);
    });
}

#[test]
fn a_lasting_lock_makes_the_database_unreadable() {
    let scratch = Scratch::new();
    let writer = lockable(&scratch);
    writer.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let (sessions, problems) = scratch.read();
    assert_eq!((sessions.len(), severities(&problems)), (0, vec![Severity::Unreadable]));
    assert!(problems[0].message.contains("locked"));
}

#[test]
fn a_lasting_lock_is_waited_for_once_and_not_for_each_session() {
    let scratch = Scratch::new();
    let writer = lockable(&scratch);
    v2::compacted().renamed("ses_b").insert(&writer);
    let found = discover(&[scratch.path(DATABASE)], &Harness::all());
    writer.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let first = found.sessions[0].read(Depth::Full).problems;
    drop(writer);
    assert_eq!(severities(&first), [Severity::Unreadable]);
    assert_eq!(found.sessions[1].read(Depth::Full).problems, first);
}

#[test]
fn a_truncated_database_is_unreadable() {
    let whole = fs::read(v2::compacted().stored().path(DATABASE)).unwrap();
    for length in [20, 100, 4096, whole.len() / 2, whole.len() - 1] {
        let scratch = Scratch::new();
        scratch.write(DATABASE, &whole[..length]);
        let (sessions, problems) = scratch.read();
        assert_eq!((sessions.len(), severities(&problems)), (0, vec![Severity::Unreadable]));
        assert!(problems[0].message.contains("truncated"), "{length}: {}", problems[0]);
    }
}

#[test]
fn a_compressed_database_is_read_with_its_log_under_its_own_name() {
    let scratch = copied_while_open(&["", "-wal"]);
    for name in ["opencode/opencode.db", "opencode/opencode.db-wal"] {
        gzip(&scratch.path(name));
        assert_eq!(boundaries_untouched(&scratch), 1);
    }
    assert_eq!(scratch.session().files(), [scratch.path("opencode/opencode.db.gz")]);
}

#[test]
fn a_compressed_backup_is_not_read_with_the_log_of_the_database_beside_it() {
    let scratch = copied_while_open(&["", "-wal"]);
    let plain = fs::read(scratch.path(DATABASE)).unwrap();
    gzip(&scratch.path(DATABASE));
    scratch.write(DATABASE, plain);
    let (sessions, _) = read(&scratch.path("opencode/opencode.db.gz"), Depth::Full);
    assert_eq!(sessions[0].boundaries.len(), 0);
}
