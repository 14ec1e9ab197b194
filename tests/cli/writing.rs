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
