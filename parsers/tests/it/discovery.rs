//! Which files a search takes for stores, passes over, or reports.

use std::path::Path;

use compaudit_parsers::{Discovery, Harness, Severity, discover};

use crate::samples::samples;
use crate::scratch::Scratch;

const PI: &str = "{\"type\":\"session\",\"version\":3,\"id\":\"p\",\"cwd\":\"/srv\"}\n";
const FX: &str = "{\"v\":1,\"seq\":1,\"ts\":1,\"kind\":\"session_created\",\"id\":\"f\"}\n";

fn search(paths: &[impl AsRef<Path>]) -> Discovery {
    discover(paths, &Harness::all())
}

/// The sessions' ids, and how many files were passed over, in a search that met no problem.
#[track_caller]
fn tally(found: &Discovery) -> (Vec<&str>, usize) {
    assert_eq!(found.problems, []);
    (found.sessions.iter().map(|stored| &*stored.id).collect(), found.passed_over)
}

#[track_caller]
fn assert_refused(path: &Path, cause: &str) {
    let found = search(&[path, path]);
    let [problem] = &found.problems[..] else { panic!("{found:?}") };
    assert_eq!((&*problem.source, problem.severity), (path, Severity::Unreadable));
    assert!(problem.message.contains(cause) && found.sessions.is_empty(), "{found:?}");
}

#[test]
fn hidden_and_git_ignored_folders_are_searched() {
    let scratch = Scratch::new();
    scratch.write("repo/.git/HEAD", "ref: refs/heads/main\n");
    scratch.write("repo/.gitignore", "logs/\n*.jsonl\n");
    scratch.write("repo/logs/a.jsonl", PI);
    scratch.write("repo/.hidden/deep/.b.jsonl", FX);
    assert_eq!(tally(&search(&[scratch.path("repo")])), (vec!["f", "p"], 2));
}

#[test]
fn files_that_are_no_store_are_counted_in_a_folder_and_refused_by_name() {
    let scratch = Scratch::new();
    let others = [
        scratch.write("all/empty.jsonl", ""),
        scratch.write("all/notes.md", "# Notes\n"),
        scratch.write("all/package.json", "{\n  \"name\": \"app\"\n}\n"),
        scratch.write("all/metrics.jsonl", "{\"cpu\":1}\n{\"cpu\":2}\n"),
        scratch.write("all/photo.png", b"\x89PNG\r\n\x1a\n\0\0"),
        scratch.write("all/debug.log", format!("[info] wrote {PI}")),
    ];
    scratch.write("all/a.jsonl", PI);
    assert_eq!(tally(&search(&[scratch.path("all")])), (vec!["p"], others.len()));
    others.iter().for_each(|file| assert_refused(file, "not a session store"));
}

#[test]
fn a_harnesss_other_file_is_refused_alone_and_passed_over_beside_a_store() {
    let scratch = Scratch::new();
    let other = scratch.write(".fx/history.jsonl", PI);
    assert_refused(&other, "keeps something else here");
    assert_eq!(tally(&search(&[other, scratch.write("a.jsonl", PI)])), (vec!["p"], 1));
}

#[test]
fn a_path_that_does_not_exist_is_a_problem_and_the_rest_is_searched() {
    let scratch = Scratch::new();
    assert_refused(&scratch.path("gone"), "os error");
    let found = search(&[scratch.path("gone"), scratch.write("a.jsonl", PI)]);
    assert_eq!((found.sessions.len(), found.problems.len()), (1, 1));
}

#[test]
fn a_header_far_down_a_file_is_no_session_unless_a_message_follows() {
    let scratch = Scratch::new();
    let message = r#"{"type":"message","id":"m","parentId":null,"message":{"role":"assistant","stopReason":"stop"}}"#;
    for line in ["{\"cpu\":1}\n", "not JSON\n"] {
        scratch.write("all/a.jsonl", line.repeat(5) + PI);
        assert_eq!(tally(&search(&[scratch.path("all")])).0.len(), 1);
        scratch.write("all/a.jsonl", line.repeat(5000) + PI);
        assert_eq!(tally(&search(&[scratch.path("all")])), (vec![], 1));
        scratch.write("all/a.jsonl", line.repeat(5000) + PI + message);
        assert_eq!(tally(&search(&[scratch.path("all")])).0.len(), 1);
    }
}

#[test]
fn a_broken_archive_in_a_folder_is_a_problem_only_if_it_is_named_like_a_transcript() {
    let scratch = Scratch::new();
    scratch.write("x.jsonl.d/manual.gz", b"\x1f\x8b\x08\0");
    let transcript = scratch.write("x.jsonl.d/a.jsonl.gz", b"\x1f\x8b\x08\0");
    let found = search(&[scratch.path("x.jsonl.d")]);
    assert_eq!(found.problems.iter().map(|p| &p.source).collect::<Vec<_>>(), [&transcript]);
    assert_eq!(found.passed_over, 1);
}

#[test]
fn the_filter_leaves_out_other_harnesses_and_their_problems() {
    let scratch = Scratch::new();
    scratch.write("home/a.jsonl", PI);
    scratch.write("home/b.jsonl", FX);
    scratch.write("home/.fx/sessions/s/events.jsonl", "{\"format\":\"other\"}\n");
    let only = |name| discover(&[scratch.path("home")], &[Harness::named(name).unwrap()]);
    assert_eq!(tally(&only("pi")).0, ["p"]);
    let found = only("fx");
    assert_eq!((&*found.sessions[0].id, found.sessions.len(), found.problems.len()), ("f", 1, 1));
}

#[test]
fn what_is_named_twice_or_lies_in_another_path_counts_once() {
    let scratch = Scratch::new();
    let file = scratch.write("a/b/c.jsonl", PI);
    scratch.write("a/b/notes.md", "# Notes\n");
    let [outer, inner, roundabout] = ["a", "a/b", "a/b/../b"].map(|name| scratch.path(name));
    for paths in [
        [&outer, &outer],
        [&outer, &inner],
        [&inner, &outer],
        [&inner, &roundabout],
        [&file, &outer],
    ] {
        assert_eq!(tally(&search(&paths)), (vec!["p"], 1), "{paths:?}");
    }
}

#[test]
fn every_sample_is_found_from_its_file_and_once_with_its_folder() {
    for sample in samples() {
        assert!(!tally(&search(&[&sample.file])).0.is_empty(), "{}", sample.file.display());
        let home = sample.scratch.path("store/..");
        let (alone, together) =
            (search(&[&sample.root]), search(&[&sample.root, &sample.file, &home]));
        assert_eq!(tally(&alone), tally(&together));
    }
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::scratch::make_pipe;

    #[test]
    fn links_are_followed_and_a_store_keeps_its_own_path() {
        let scratch = Scratch::new();
        let own = scratch.write("home/z/a.jsonl", PI);
        scratch.write("elsewhere/b.jsonl", FX);
        symlink("z", scratch.path("home/alias")).unwrap();
        symlink(&own, scratch.path("home/alias.jsonl")).unwrap();
        symlink("../elsewhere", scratch.path("home/out")).unwrap();
        let found = search(&[scratch.path("home")]);
        assert_eq!(tally(&found), (vec!["f", "p"], 0));
        assert_eq!(found.sessions[1].source, own);
    }

    #[test]
    fn links_that_loop_or_lead_nowhere_hide_nothing_and_widen_nothing() {
        let scratch = Scratch::new();
        scratch.write("home/a/a.jsonl", PI);
        scratch.write("beside/b.jsonl", FX);
        for (link, target) in
            [("here", "."), ("up", "../.."), ("x", "y"), ("y", "x"), ("z", "gone")]
        {
            symlink(target, scratch.path(&format!("home/a/{link}"))).unwrap();
        }
        assert_eq!(tally(&search(&[scratch.path("home")])).0, ["p"]);
        assert_refused(&scratch.path("home/a/x"), "os error");
    }

    #[test]
    fn a_link_does_not_open_what_a_harness_keeps_private() {
        let scratch = Scratch::new();
        let private = scratch.write(".fx/auth.json", PI);
        symlink(&private, scratch.path("home/file")).unwrap();
        symlink(scratch.path(".fx"), scratch.path("home/folder")).unwrap();
        assert!(tally(&search(&[scratch.path("home")])).0.is_empty());
    }

    #[test]
    fn a_pipe_in_a_folder_is_never_opened() {
        let scratch = Scratch::new();
        make_pipe(&scratch.path("home/a.jsonl"));
        assert_eq!(tally(&search(&[scratch.path("home")])), (vec![], 1));
    }

    #[test]
    fn a_pipe_or_dead_link_in_a_stores_place_is_a_problem() {
        let scratch = Scratch::new();
        let [pipe, link] =
            ["a", "b"].map(|id| scratch.path(&format!(".fx/sessions/{id}/events.jsonl")));
        make_pipe(&pipe);
        symlink("gone", &link).unwrap();
        let found = search(&[scratch.path(".fx")]);
        assert_eq!(found.problems.iter().map(|p| &p.source).collect::<Vec<_>>(), [&pipe, &link]);
    }

    #[test]
    fn a_named_pipe_with_no_writer_is_given_up_on() {
        let scratch = Scratch::new();
        make_pipe(&scratch.path("pipe"));
        assert_refused(&scratch.path("pipe"), "nothing writes to");
    }

    #[test]
    fn a_device_is_refused() {
        assert_refused(Path::new("/dev/null"), "neither a file nor a pipe");
    }
}
