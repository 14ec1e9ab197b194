//! No command loses a file by writing one.

use crate::sandbox::Sandbox;
use crate::story::{Story, UUID};

const WRITERS: [&str; 2] = ["check story.jsonl --write-baseline", "recover story.jsonl --ledger"];

fn sandbox() -> Sandbox {
    Story::new().user(UUID).compact("Job 9c41d7e2…").user(UUID).save()
}

#[test]
fn a_ledger_replaces_only_a_ledger_or_an_empty_file() {
    let sandbox = sandbox();
    let first_release = "# The skills and live identifiers of a session, written by compaudit\n";
    for replaceable in ["", first_release, &first_release.replace('\n', "\r\n")] {
        sandbox.write("out", replaceable).run("recover story.jsonl --ledger out").exits(0);
        assert!(sandbox.read("out").contains(UUID));
    }
    for precious in [&Story::with_id("other").user("Hello").text(), "# Notes\n", "\n"] {
        let run = sandbox.write("out", precious).run("recover story.jsonl --ledger out");
        run.exits(2).complains("out: not overwritten");
        assert_eq!(sandbox.read("out"), precious);
    }
}

#[test]
fn a_file_is_replaced_while_a_reader_has_it_open() {
    for writer in WRITERS {
        let sandbox = sandbox();
        let reader = std::fs::File::open(sandbox.write("out", "").path("out")).unwrap();
        sandbox.run(&format!("{writer} out")).exits(0);
        assert_eq!(std::io::read_to_string(reader).unwrap(), "");
        assert_ne!(sandbox.read("out"), "");
    }
}

#[cfg(unix)]
#[test]
fn a_failed_write_leaves_the_old_file_and_no_other() {
    for writer in WRITERS {
        let sandbox = sandbox();
        sandbox.run(&format!("{writer} files/out")).exits(2).complains("files/out");
        let folder = sandbox.path("files/out").with_file_name("");
        sandbox.run(&format!("{writer} files/out")).exits(0);
        let old = sandbox.read("files/out");
        let script = format!("trap '' XFSZ; ulimit -f 0; \"$0\" {writer} files/out");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_compaudit")]);
        shell.current_dir(sandbox.path(".")).env_clear().env("HOME", sandbox.path("."));
        crate::sandbox::Run::of(&mut shell, "").exits(2).complains("files/out");
        assert_eq!(sandbox.read("files/out"), old);
        assert_eq!(std::fs::read_dir(folder).unwrap().count(), 1);
    }
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_a_file_keeps_its_mode_and_a_stream_is_written_to() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    for writer in WRITERS {
        let sandbox = sandbox();
        let real = sandbox.write("real", "").path("real");
        std::fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
        symlink("real", sandbox.path("link")).unwrap();
        sandbox.run(&format!("{writer} link")).exits(0);
        assert!(sandbox.path("link").is_symlink());
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
        let written = sandbox.read("real");
        assert!(!written.is_empty());
        sandbox.run(&format!("{writer} /dev/stdout")).exits(0).prints(&written);
    }
}
