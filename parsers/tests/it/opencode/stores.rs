//! Finding each kind of store, and reading it as it really is.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use compaudit_parsers::{Depth, Environment, Fidelity, Harness, Kind, Place, Severity, discover};
use serde_json::json;

use super::build::{Chat, DATABASE, With, alter, open, time, v1, v2};
use super::severities;
use crate::scratch::{Scratch, read, windows};

fn files(chat: &Chat) -> Scratch {
    let scratch = Scratch::new();
    chat.write_files(&scratch);
    scratch
}

fn exported(text: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("saved.txt", text);
    scratch
}

fn every_store_of(chat: &Chat) -> Vec<Scratch> {
    let export = chat.export();
    let mut stores =
        vec![chat.stored(), exported(export.to_string()), exported(format!("{export:#}"))];
    if chat.messages[0].get("info").is_some() {
        let older = Scratch::new();
        chat.write_project_files(&older);
        stores.extend([files(chat), older]);
    }
    stores
}

#[test]
fn the_data_folder_and_the_database_can_be_moved() {
    let stores = |variables: &[(&str, &str)]| {
        let environment = Environment::new("/home/dev", variables.iter().copied());
        Harness::named("opencode").unwrap().default_stores(&environment)
    };
    assert_eq!(stores(&[]), ["/home/dev/.local/share/opencode"].map(PathBuf::from));
    let moved = stores(&[("XDG_DATA_HOME", "/data"), ("OPENCODE_DB", "../work.db")]);
    assert_eq!(moved, ["/data/opencode", "/data/opencode/../work.db"].map(PathBuf::from));
    assert_eq!(stores(&[("OPENCODE_DB", "/srv/a.db")])[1], PathBuf::from("/srv/a.db"));
    assert_eq!(stores(&[("OPENCODE_DB", ":memory:")]).len(), 1);
}

#[test]
fn every_store_and_generation_gives_the_same_boundary() {
    let expected = v1::compacted().read();
    for store in [v1::compacted(), v2::compacted()].iter().flat_map(every_store_of) {
        let (sessions, problems) = read(&store.path("."), Depth::Boundaries);
        assert_eq!((sessions.len(), problems), (1, vec![]));
        let session = &sessions[0];
        assert_eq!((&*session.id, session.cwd.as_deref()), ("ses_a", Some("/srv/app")));
        assert_eq!(windows(session, 0), windows(&expected, 0));
        assert_eq!(session.boundaries[0].key, expected.boundaries[0].key);
    }
}

#[test]
fn a_session_without_a_boundary_has_no_entries_unless_all_of_it_is_wanted() {
    let talk = r#"a "compaction" with "summary": true"#;
    for store in
        [Chat::v1([v1::user(talk)]), Chat::v2([v2::user(talk)])].iter().flat_map(every_store_of)
    {
        let (sessions, _) = read(&store.path("."), Depth::Boundaries);
        assert_eq!((sessions[0].entries.len(), sessions[0].cwd.as_deref()), (0, Some("/srv/app")));
        assert_eq!(store.session().live.len(), 1);
    }
}

#[test]
fn a_prune_alone_is_not_ruled_out() {
    let pruned = v1::bash("ls", "a").with("state/time/compacted", time(2));
    for store in every_store_of(&Chat::v1([v1::user("go"), v1::assistant([pruned])])) {
        assert_eq!(read(&store.path("."), Depth::Boundaries).0[0].boundaries[0].kind, Kind::Prune);
    }
}

#[test]
fn a_fork_inherits_boundaries_with_their_keys_and_an_unrelated_session_has_others() {
    let pruned = v1::assistant([v1::bash("ls", "a").with("state/time/compacted", time(1) + 1)]);
    let eventful = Chat::v1([v1::user("a"), pruned, v1::request(1), v1::failed_summary(2)]);
    for chat in [v1::compacted(), v2::compacted(), eventful] {
        let (original, fork) = (chat.read(), chat.fork().read());
        assert_eq!(original.boundaries.len(), fork.boundaries.len());
        for (original, copy) in original.boundaries.iter().zip(&fork.boundaries) {
            assert_eq!(
                (&original.key, original.inherited, copy.inherited),
                (&copy.key, false, true)
            );
        }
    }
    let key = |summary| {
        Chat::v2([v2::user("a"), v2::compaction(summary)]).read().boundaries.remove(0).key
    };
    assert_ne!(key("one"), key("another"));
}

#[test]
fn each_session_is_listed_with_its_own_time_and_whether_it_is_a_sub_agent() {
    let child =
        v1::compacted().renamed("ses_b").with("parentID", "ses_a").with("time/updated", 5000);
    let (database, folder) = (v1::compacted().stored(), files(&v1::compacted()));
    child.insert(&open(&database.path(DATABASE)));
    child.write_files(&folder);
    for store in [database, folder] {
        let found = discover(&[store.path(".")], &Harness::all()).sessions;
        let listed: Vec<_> = found.iter().map(|stored| (&*stored.id, stored.subagent)).collect();
        assert_eq!(listed, [("ses_a", false), ("ses_b", true)]);
        assert_eq!(found[1].modified, Some(SystemTime::UNIX_EPOCH + Duration::from_secs(5)));
        assert_eq!(store.sessions()[1].parent.as_deref(), Some("ses_a"));
    }
}

#[test]
fn messages_are_in_order_of_time_and_not_of_id() {
    let prompts: Vec<_> = (0..12).map(|n| n.to_string()).collect();
    let ending = [v1::prompt([v1::compaction()]), v1::summary(12, "gist")];
    for store in every_store_of(&Chat::v1(prompts.iter().map(|n| v1::user(n)).chain(ending))) {
        assert_eq!(windows(&store.session(), 0).0, prompts);
    }
}

#[test]
fn a_session_of_many_batches_is_read_whole() {
    let prompts: Vec<_> = (0..2100).map(|n| format!("{n:<1000}")).collect();
    let rows = prompts.iter().map(|text| v2::user(text)).chain([v2::compaction("gist")]);
    assert_eq!(windows(&Chat::v2(rows).read(), 0).0, prompts);
}

#[test]
fn the_preview_has_2_x_rows_under_a_table_named_session() {
    let scratch = v2::compacted().stored();
    alter(
        &scratch,
        "ALTER TABLE session_v2 RENAME TO session; ALTER TABLE session DROP revert;
                     ALTER TABLE session_message DROP seq",
    );
    assert_eq!(windows(&scratch.session(), 0).1, ["gist", "recent", "kept", "next"]);
}

#[test]
fn files_that_a_newer_store_imported_are_not_read_again() {
    let scratch = v1::compacted().stored();
    for id in ["ses_a", "ses_b"] {
        v1::compacted().renamed(id).write_files(&scratch);
    }
    for id in ["ses_a", "ses_b", "ses_c"] {
        v1::compacted().renamed(id).write_project_files(&scratch);
    }
    let mut sessions = scratch.sessions();
    sessions.sort_by(|a, b| a.id.cmp(&b.id));
    let expected = [
        DATABASE,
        "opencode/storage/session/global/ses_b.json",
        "opencode/project/app/storage/session/info/ses_c.json",
    ];
    let sources: Vec<_> = sessions.into_iter().map(|session| session.source).collect();
    assert_eq!(sources, expected.map(|name| scratch.path(name)));
}

#[test]
fn credentials_and_saved_tool_output_are_not_opened() {
    let scratch = v2::compacted().stored();
    let decoy = v2::compacted().renamed("ses_decoy").export().to_string();
    for name in
        ["auth.json", "mcp-auth.json", "tool-output/a", "shell/p/a.out", "storage/session_share/a"]
    {
        scratch.write(&format!("opencode/{name}"), &decoy);
    }
    assert_eq!(scratch.session().id, "ses_a");
}

#[test]
fn a_file_named_like_the_database_that_is_none_is_a_problem() {
    let scratch = Scratch::new();
    scratch.write("opencode/opencode-next.db", "overwritten");
    scratch.write("other/opencode-plugin.db", "a stranger's");
    assert_eq!(severities(&scratch.read().1), [Severity::Incomplete]);
}

#[test]
fn anything_from_a_newer_release_is_a_problem_even_with_no_boundary() {
    let chat = Chat::v2([v2::user("a")]);
    let new_table = chat.stored();
    alter(&new_table, "CREATE TABLE session_v3 (id)");
    let new_rows = Chat::v2([v2::user("a"), json!({"type": "fold"}), json!({"type": "fold"})]);
    for store in [
        chat.with("version", "3.0.1").stored(),
        new_table,
        new_rows.stored(),
        exported(new_rows.export().to_string()),
    ] {
        let (sessions, problems) = read(&store.path("."), Depth::Boundaries);
        assert_eq!((sessions.len(), severities(&problems)), (1, vec![Severity::Incomplete]));
    }
}

#[test]
fn a_damaged_row_is_named_and_the_rest_is_read() {
    for (chat, table, id) in
        [(v1::compacted(), "part", "prt_1_0"), (v2::compacted(), "session_message", "msg_1")]
    {
        for data in [r#"'{"text":"private'"#, r#"'{"type":"text","text":7}'"#, "NULL"] {
            let scratch = chat.stored();
            alter(
                &scratch,
                &format!("UPDATE {table} SET data = {data}, rowid = 77 WHERE id = '{id}'"),
            );
            let (sessions, problems) = scratch.read();
            assert_eq!(severities(&problems), [Severity::Damaged]);
            assert_eq!(problems[0].place, Place::Row { table, row: 77 });
            assert!(!problems[0].message.contains("private"));
            assert_eq!(windows(&sessions[0], 0).0, ["old", "recent", "kept"]);
            assert!(matches!(sessions[0].boundaries[0].fidelity, Fidelity::Partial(_)));
        }
    }
}

#[test]
fn a_lone_surrogate_is_not_damage_but_invalid_utf_8_is() {
    for (odd, expected) in [(r"'\ud83d'", vec![]), ("x'ff'", vec![Severity::Damaged])] {
        let scratch = v2::compacted().stored();
        alter(
            &scratch,
            &format!("UPDATE session_message SET data = replace(data, 'gist', 'gist' || {odd})"),
        );
        let (sessions, problems) = scratch.read();
        assert_eq!(severities(&problems), expected);
        assert!(windows(&sessions[0], 0).1[0].starts_with("gist\u{fffd}"));
    }
}

#[test]
fn missing_files_of_a_compaction_are_a_problem_and_it_is_still_found() {
    for (folder, kind) in [("msg_4", Kind::Summary), ("msg_5", Kind::Opaque)] {
        let scratch = files(&v1::compacted());
        std::fs::remove_dir_all(scratch.path(&format!("opencode/storage/part/{folder}"))).unwrap();
        let (sessions, problems) = read(&scratch.path("."), Depth::Boundaries);
        assert_eq!(severities(&problems), [Severity::Incomplete]);
        assert_eq!(sessions[0].boundaries[0].kind, kind);
    }
}

#[test]
fn a_file_store_without_its_messages_is_a_problem() {
    let scratch = files(&v1::compacted());
    std::fs::remove_dir_all(scratch.path("opencode/storage/message")).unwrap();
    assert_eq!(severities(&scratch.read().1), [Severity::Incomplete]);
}

#[test]
fn messages_are_read_when_their_session_file_is_damaged_or_gone() {
    let scratch = files(&v1::compacted());
    v1::compacted().renamed("ses_b").write_files(&scratch);
    scratch.write("opencode/storage/session/global/ses_a.json", "{");
    std::fs::remove_file(scratch.path("opencode/storage/session/global/ses_b.json")).unwrap();
    let (sessions, problems) = scratch.read();
    assert_eq!(sessions.iter().map(|s| s.boundaries.len()).collect::<Vec<_>>(), [1, 1]);
    assert_eq!(severities(&problems), [Severity::Incomplete]);
}

#[test]
fn a_2_x_export_gives_its_folder_and_hints_at_its_release() {
    let thought = v2::assistant([v2::row("reasoning", "hmm")]);
    let chat = Chat::v2([v2::user("a"), thought, v2::keeping(0, "gist")]);
    let chat = chat.with("version", ()).with("directory", ()).with("location/directory", "/srv/b");
    let session = exported(chat.export().to_string()).session();
    assert_eq!(session.cwd.as_deref(), Some("/srv/b"));
    assert_eq!(windows(&session, 0).1, ["gist", "a", "hmm"]);
    let session = exported(chat.with("time/busy", time(1)).export().to_string()).session();
    assert_eq!(windows(&session, 0).1, ["gist", "a"]);
}

#[test]
fn an_entry_of_an_export_has_the_line_where_its_record_starts() {
    let text = format!("\u{feff}\n{:#}", v1::compacted().export()).replace('\n', "\r\n");
    let session = exported(&text).session();
    for (id, entry) in session.entries.iter().filter(|(_, entry)| entry.bytes() < 10) {
        let Place::Line(line) = session.locate(entry.stamp).place else { panic!() };
        let record: String = text.lines().skip(line as usize - 1).take(5).collect();
        assert!(
            record.trim_start().starts_with('{') && record.contains(&*session.entries.text(id))
        );
    }
}

#[test]
fn a_message_that_an_export_repeats_counts_once() {
    for mut chat in [v1::compacted(), v2::compacted()] {
        chat.messages.extend_from_within(2..);
        let session = exported(chat.export().to_string()).session();
        assert_eq!((session.boundaries.len(), session.boundaries[0].followed[0].len()), (1, 2));
    }
}

#[test]
fn an_export_that_was_cut_off_is_unreadable_even_when_met_in_a_folder() {
    let export = v1::compacted().export();
    for text in [export.to_string(), format!("{export:#}")] {
        let (sessions, problems) = exported(&text[..text.len() * 2 / 3]).read();
        assert_eq!((sessions.len(), severities(&problems)), (0, vec![Severity::Unreadable]));
    }
    assert_eq!(exported(r#"{"info":{"id":"ses_1"}}"#).read().1, []);
}
