//! What a gate says of each file that it does not read, and how a team accepts one.

use serde_json::json;

use crate::sandbox::Sandbox;
use crate::story::Story;

const POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9000\n";
const CHAT: &str =
    r#"[{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]"#;
const FORMATS: [&str; 6] = ["text", "json", "sarif", "github", "junit", "markdown"];

/// A clean session in `runs`, and that file beside it.
fn beside_a_clean_session(name: &str, bytes: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("runs/clean.jsonl", Story::new().user("Tidy up").compact("Tidied up.").text());
    sandbox.write(&format!("runs/{name}"), bytes);
    sandbox
}

#[test]
fn a_transcript_that_needs_a_step_is_named_with_it_and_the_check_is_incomplete() {
    for (name, bytes, step) in [
        ("a.jsonl", POINTER.as_bytes(), "git lfs pull"),
        ("state.db", POINTER.as_bytes(), "git lfs pull"),
        ("run.zip", POINTER.as_bytes(), "git lfs pull"),
        ("a.jsonl.xz", b"\xfd7zXZ\0\0\x04", "xz -d"),
        ("run.tar.bz2", b"BZh91AY&SY", "bzip2 -d"),
        ("a.json.br", b"\x1b\x20", "brotli -d"),
        ("a.jsonl.enc", b"Salted__\x91\x02", "openssl enc -d"),
        ("a.jsonl.asc", b"-----BEGIN PGP MESSAGE-----\n", "gpg --decrypt"),
        ("a.jsonl.gpg", b"\x8c\x0d\x04\x09\x03", "encrypted"),
        ("a.jsonl", b"\x8c\xfd\xa4\x99\x03", "encrypted"),
        ("run.7z", b"7z\xbc\xaf\x27\x1c", "7z x"),
        ("run.zip", b"<html>Not found</html>", "named like an archive"),
    ] {
        let sandbox = beside_a_clean_session(name, bytes);
        sandbox
            .run("check runs")
            .exits(2)
            .complains(name)
            .complains(step)
            .prints("1 file not read");
        sandbox.run("scan runs").exits(0).complains(name);
        sandbox.run(&format!("check runs --exclude {name}")).exits(0).omits(name);
    }
}

#[cfg(unix)]
#[test]
fn a_link_that_leads_nowhere_is_named_if_it_or_its_target_is_named_like_a_transcript() {
    for (link, target, code) in
        [("a.jsonl", "gone", 2), ("latest", "gone.jsonl", 2), ("lib", "gone.so", 0)]
    {
        let sandbox = beside_a_clean_session("notes.md", "");
        std::os::unix::fs::symlink(target, sandbox.path(&format!("runs/{link}"))).unwrap();
        sandbox.run("check runs").exits(code);
    }
}

#[test]
fn other_files_are_silent_however_they_are_kept() {
    for (name, bytes) in [
        ("logo.png", POINTER.as_bytes()),
        ("prices.csv.xz", b"\xfd7zXZ\0\0\x04"),
        ("app.tar.gz.asc", b"-----BEGIN PGP SIGNATURE-----\n"),
        ("users.json", br#"[{"role": "user", "content": "profile"}]"#),
    ] {
        let run = beside_a_clean_session(name, bytes).run("check runs --fail-on-unknown").exits(0);
        assert_eq!(run.stderr, "");
    }
}

#[test]
fn a_conversation_that_cannot_be_checked_is_named_in_every_format_and_fails_only_if_asked() {
    let sandbox = beside_a_clean_session("chat.json", CHAT);
    for format in FORMATS {
        for (flag, code) in [("", 0), ("--fail-on-unknown", 1)] {
            let run = sandbox.run(&format!("check runs --format {format} {flag}")).exits(code);
            assert!(format == "text" || run.stdout.contains("chat.json"), "{run:?}");
            run.complains("chat.json: a list of chat messages was not checked");
        }
    }
    sandbox.run("check runs").prints("1 conversation could not be checked");
    sandbox.run("check runs --counts-only --format markdown").exits(0).prints("store-2");
    sandbox.run("check runs/chat.json").exits(2).complains("was not checked");
    sandbox.run("check runs --fail-on-unknown --exclude *.json").exits(0);
    sandbox.run("scan runs").exits(0).prints("a list of chat messages (1 file)").omits("chat.json");
    let totals = sandbox.run("scan runs --format json").json()["totals"].take();
    assert_eq!(totals["files_unchecked"], json!({"a list of chat messages": 1}));
}

#[test]
fn the_verdict_counts_unchecked_boundaries_and_conversations_apart() {
    let sandbox = Sandbox::with_testdata();
    sandbox.write("testdata/chat.json", CHAT);
    sandbox.run("check testdata").prints("1 boundary and 1 conversation could not be checked");
}

#[test]
fn a_log_that_cannot_be_opened_is_named_as_not_checked() {
    for (name, bytes) in [("job.log.xz", &b"\xfd7zXZ\0\0\x04"[..]), ("run.enc", b"Salted__\x91")] {
        let sandbox = beside_a_clean_session(name, bytes);
        sandbox.run("check runs").exits(0).complains(name);
        sandbox.run("check runs --fail-on-unknown").exits(1);
    }
}

#[cfg(unix)]
#[test]
fn a_temporary_folder_that_cannot_be_used_is_blamed_in_place_of_the_input() {
    let sandbox = Sandbox::new();
    let mut check = sandbox.command(&["check", "-"]);
    check.env("TMPDIR", sandbox.path("gone"));
    let run = crate::sandbox::Run::of(&mut check, "");
    run.exits(2).complains("set TMPDIR").omits("not read");
}

#[test]
fn a_check_of_a_folder_that_is_itself_excluded_does_not_pass() {
    let sandbox = beside_a_clean_session("a.jsonl", POINTER);
    sandbox.run("check runs --exclude runs").exits(2).complains("no session found");
}

#[test]
fn a_glob_fits_the_last_names_of_a_path_and_all_below_them() {
    let sandbox = beside_a_clean_session("old/2025/a.jsonl", POINTER);
    for glob in ["old", "old/", "./runs/old", "runs/old/**", "2025/*.jsonl", "{a,b}.jsonl"] {
        sandbox.run(&format!("check runs --exclude {glob}")).exits(0);
        sandbox.run(&format!("check runs/old/2025/a.jsonl --exclude {glob}")).exits(0);
    }
    for glob in ["ol", "old/*.jsonl", "other/old"] {
        sandbox.run(&format!("check runs --exclude {glob}")).exits(2).complains("Git LFS");
    }
    sandbox.run("check runs --exclude [").exits(2).complains("--exclude: `[` is no glob");
}

#[test]
fn the_configurations_globs_hold_from_any_folder_and_never_fit_the_names_above_it() {
    let sandbox = beside_a_clean_session("old/a.jsonl", POINTER);
    let own_name = sandbox.path("").file_name().unwrap().to_str().unwrap().to_owned();
    sandbox.write("compaudit.toml", format!("exclude = ['runs/old', '{own_name}']"));
    let mut check = sandbox.command(&["check", "."]);
    crate::sandbox::Run::of(check.current_dir(sandbox.path("runs")), "").exits(0);
    sandbox.write("compaudit.toml", "\nexclude = ['[']");
    sandbox.run("check runs").exits(2).complains("compaudit.toml:2");
}

#[test]
fn a_checkpoints_snapshot_that_is_only_a_pointer_is_not_taken_for_a_short_one() {
    let sandbox = Sandbox::new();
    for (folder, text) in [("c1", &*Story::new().user("Tidy up").text()), ("c2", POINTER)] {
        sandbox.write(&format!("runs/{folder}/0/full.jsonl"), text);
        sandbox.write(&format!("runs/{folder}/0/metadata.json"), r#"{"session_id": "a"}"#);
    }
    sandbox.run("check runs").exits(2).complains("git lfs pull");
}

#[test]
fn verbose_says_why_each_file_was_taken_or_passed_over_and_changes_no_result() {
    let sandbox = beside_a_clean_session("chat.json", CHAT);
    sandbox.write("runs/empty.log", "").write("runs/logo.png", POINTER).write("runs/old/a", "x");
    sandbox.write("runs/notes.md", "Notes").write("runs/.claude/.credentials.json", "{}");
    let run = sandbox.run("check runs --exclude old --verbose").exits(0);
    assert_eq!(run.stdout, sandbox.run("check runs --exclude old").omits("debug:").stdout);
    run.complains("debug: runs/clean.jsonl: taken: it has pi's records")
        .complains("runs/chat.json: not checked: it is a list of chat messages")
        .complains("runs/empty.log: passed over: it is empty")
        .complains("runs/logo.png: passed over: it is not named like a transcript")
        .complains("runs/old: passed over: it is excluded")
        .complains("runs/notes.md: passed over: no harness's record")
        .complains(".credentials.json: passed over: a harness keeps something other");
    let run = sandbox.run("-v scan runs --harness codex");
    run.complains("runs/clean.jsonl: passed over: its harness was not asked for");
}
