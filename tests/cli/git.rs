//! `--git` and `--commits`: transcripts that are committed, by hand or by the Entire CLI.

use std::process::Command;

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};
use crate::story::{Story, UUID};

const CUT: &str = "Job 9c41d7e2… is stuck.";
const FINE: &str = "All is well.";
const CHECKPOINTS: &str = "entire/checkpoints/v1";

/// A session with a boundary for each summary. It grows by two lines for each.
fn session(id: &str, summaries: &[&str]) -> String {
    let step =
        |story: Story, summary: &&str| story.user(&format!("See job {UUID}")).compact(summary);
    summaries.iter().fold(Story::with_id(id), step).text()
}

/// A sandbox that is a repository with one empty commit on `main`.
pub struct Repo(pub Sandbox);

impl Repo {
    pub fn of(sandbox: Sandbox) -> Self {
        let repo = Self(sandbox);
        repo.git("init -qb main");
        repo.git("commit -q --allow-empty -m start");
        repo
    }

    fn new() -> Self {
        Self::of(Sandbox::new())
    }

    fn git_with(&self, arguments: &[&str]) -> String {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
        git.args(["-c", "user.name=Dev", "-c", "user.email=dev@example.com"]).args(arguments);
        Run::of(git.current_dir(self.0.path("")), "").exits(0).stdout.trim().to_owned()
    }

    pub fn git(&self, arguments: &str) -> String {
        self.git_with(&arguments.split(' ').collect::<Vec<_>>())
    }

    fn commit(&self, files: &[(&str, &str)], message: &str) {
        for (name, text) in files {
            self.0.write(name, text);
        }
        self.git("add -A");
        self.git_with(&["commit", "-q", "--allow-empty", "-m", message]);
    }

    /// Adds files to a branch that shares nothing with `main`.
    fn commit_apart(&self, branch: &str, files: &[(&str, &str)]) {
        let is_new = self.git(&format!("branch --list {branch}")).is_empty();
        self.git(&format!("switch -q {}{branch}", if is_new { "--orphan " } else { "" }));
        self.commit(files, "apart");
        self.git("switch -q main");
    }

    /// Stores a checkpoint whose own work starts after that many lines, and commits the work.
    fn checkpoint(&self, id: &str, transcript: &str, start: usize) {
        let folder = format!("{}/{}/0", &id[..2], &id[2..]);
        let metadata = json!({"session_id": "a", "checkpoint_transcript_start": start}).to_string();
        let [full, about] = ["full.jsonl", "metadata.json"].map(|name| format!("{folder}/{name}"));
        self.commit_apart(CHECKPOINTS, &[(&full, transcript), (&about, &metadata)]);
        self.commit(&[], &format!("Work\n\nEntire-Checkpoint: {id}"));
    }

    /// Runs, in that folder, the git command that a failed run printed.
    fn follow_advice(&self, folder: &str, run: &Run) {
        let (_, advice) = run.stderr.split_once("`git ").unwrap();
        let (arguments, _) = advice.split_once('`').unwrap();
        self.git(&format!("-C {folder} {}", arguments.replace('\'', "")));
    }

    /// The numbers of the boundaries that a scan with those arguments reports.
    #[track_caller]
    fn boundaries(&self, arguments: &str) -> Vec<Value> {
        let report = self.0.run(&format!("scan --format json {arguments}")).exits(0).json();
        assert_eq!(report["problems"], json!([]));
        let sessions = report["sessions"].as_array().unwrap().iter();
        let boundaries = sessions.flat_map(|session| session["boundaries"].as_array().unwrap());
        boundaries.map(|boundary| boundary["number"].clone()).collect()
    }
}

#[test]
fn every_sample_store_reads_the_same_from_a_git_tree() {
    let repo = Repo::of(Sandbox::with_testdata());
    let totals =
        |place| repo.0.run(&format!("scan --format json {place}")).exits(0).json()["totals"].take();
    let expected = totals("testdata");
    repo.commit(&[], "samples");
    std::fs::remove_dir_all(repo.0.path("testdata")).unwrap();
    for place in ["--git HEAD", "--git main:testdata", "--git main:./testdata/"] {
        assert_eq!(totals(place), expected, "{place}");
    }
    assert_eq!(totals("--commits HEAD~1..HEAD")["survival"], expected["survival"]);
}

#[test]
fn every_command_that_takes_paths_reads_git_and_names_places_as_git_does() {
    let repo = Repo::new();
    repo.commit_apart("logs", &[("runs/a.jsonl", &session("a", &[CUT]))]);
    repo.0.run("check --git logs").exits(1).prints("logs:runs/a.jsonl:3");
    repo.0.run("scan --git logs").exits(0).prints("--git logs:runs/a.jsonl");
    for command in ["show a", "recover latest", "export a --repo .", "trace 9c41d7e2", "skills"] {
        repo.0.run(&format!("{command} --git logs:runs/a.jsonl")).exits(0);
        repo.0.run(&format!("{command} --commits main..logs")).exits(0);
    }
    repo.0.run("check --git gone").exits(2).complains("git fetch origin gone:gone");
    repo.0.run("check --git logs:gone").exits(2).complains("logs:gone");
    repo.0.run("check --commits gone..main").exits(2).complains("gone..main");
    Sandbox::new().run("check --git logs").exits(2).complains("--repo");
}

#[test]
fn a_git_tree_can_be_a_side_of_a_comparison() {
    let repo = Repo::new();
    repo.commit(&[("runs/a.jsonl", &session("a", &["One"]))], "First");
    repo.commit(&[("runs/b.jsonl", &session("b", &["Two"]))], "Second");
    let trees = repo.0.run("compare --git HEAD~1:runs --git HEAD:runs").exits(0);
    trees.prints("A HEAD~1:runs: 1 compaction in").prints("B HEAD:runs: 2 compactions in");
    repo.0.run("compare runs --git HEAD~1").exits(0).prints("B HEAD~1: 1 compaction in");
    repo.0.run("compare runs").exits(2).complains("name two sides");
}

#[test]
fn the_variables_of_a_git_hook_do_not_change_the_repository() {
    let (repo, other) = (Repo::new(), Repo::new());
    repo.commit(&[("a.jsonl", &session("a", &[CUT]))], "work");
    let mut check = other.0.command(&["check", "--git", "main", "--repo"]);
    check.arg(repo.0.path(""));
    for (name, path) in
        [("GIT_DIR", ""), ("GIT_COMMON_DIR", ""), ("GIT_OBJECT_DIRECTORY", "objects")]
    {
        check.env(name, other.0.path(".git").join(path));
    }
    Run::of(&mut check, "").exits(1);
}

#[test]
fn a_cut_hash_fits_every_object_that_starts_so_even_if_a_branch_has_that_name() {
    let repo = Repo::new();
    let commit = repo.git("rev-parse HEAD");
    repo.commit(&[], "later");
    repo.git(&format!("branch {}", &commit[..9]));
    let git = compaudit::parsers::Git::open(&repo.0.path("")).unwrap();
    assert_eq!(git.objects_starting(&commit[..9].to_uppercase()).unwrap(), [commit]);
    // The ids of these two texts share their first five digits.
    repo.commit(&[("x", "195\n"), ("y", "389\n")], "twins");
    assert_eq!(
        git.objects_starting("6bb2").unwrap(),
        [repo.git("rev-parse HEAD:y"), repo.git("rev-parse HEAD:x")]
    );
}

#[test]
fn a_range_has_only_the_boundaries_that_it_brought() {
    let repo = Repo::new();
    for summaries in [&[CUT][..], &[CUT, FINE], &[CUT, FINE, CUT]] {
        repo.commit(&[("runs/a.jsonl", &session("a", summaries))], "work");
    }
    assert_eq!(repo.boundaries("--commits HEAD~2..HEAD"), [2, 3]);
    assert_eq!(repo.boundaries("--commits HEAD~2..HEAD runs"), [2, 3]);
    repo.0.run("check --commits HEAD~2..HEAD~1").exits(0);
    repo.0.run("check --commits HEAD~1..HEAD").exits(1);
    repo.0.run("check --commits HEAD..HEAD").exits(0).complains("brought no boundary");
}

#[test]
fn a_commit_that_moves_or_copies_a_transcript_brings_none_of_its_boundaries() {
    let repo = Repo::new();
    repo.commit(&[("1/a.jsonl", &session("a", &[CUT]))], "work");
    repo.git("mv 1 moved");
    repo.commit(&[], "move");
    repo.commit(&[("2/a.jsonl", &session("a", &[CUT, FINE]))], "copy");
    assert_eq!(repo.boundaries("--commits HEAD~2..HEAD~1"), [0; 0]);
    assert_eq!(repo.boundaries("--commits HEAD~1..HEAD"), [2]);
}

#[test]
fn a_session_that_a_later_commit_overwrote_or_removed_was_still_brought() {
    let repo = Repo::new();
    repo.commit(&[("last.jsonl", &session("a", &[CUT]))], "first run");
    repo.commit(&[("last.jsonl", &session("b", &[FINE]))], "second run");
    repo.git("rm -q last.jsonl");
    repo.commit(&[], "tidy");
    assert_eq!(repo.boundaries("--commits HEAD~3..HEAD"), [1, 1]);
}

#[test]
fn a_branch_is_not_blamed_for_what_it_merged_from_its_base() {
    let repo = Repo::new();
    repo.git("branch topic");
    repo.commit(&[("a.jsonl", &session("a", &[CUT]))], "on main");
    repo.git("switch -q topic");
    repo.commit(&[("b.jsonl", &session("b", &[FINE]))], "on topic");
    repo.0.run("check --commits main...topic").exits(0).prints("; 1 ");
    repo.git("merge -q --no-edit main");
    repo.0.run("check --commits main..topic").exits(0).prints("; 1 ");
}

#[test]
fn a_clone_that_lacks_commits_or_files_says_what_to_fetch_and_fetches_nothing() {
    let repo = Repo::new();
    repo.commit(&[("a.jsonl", &session("a", &[CUT]))], "work");
    repo.git("config uploadpack.allowFilter true");
    repo.git("clone -q --no-local --depth 1 . shallow");
    repo.git("clone -q --no-local --no-checkout --filter blob:none . partial");
    repo.0.run("check --repo shallow --commits HEAD").exits(2).complains("git fetch --unshallow");
    repo.0
        .run("check --repo partial --git HEAD")
        .exits(2)
        .complains("HEAD:a.jsonl: not in this partial clone");
    assert!(repo.git("-C partial rev-list --objects --missing=print HEAD").contains('?'));
}

#[test]
fn a_trailer_brings_the_boundaries_between_its_checkpoints_start_and_end() {
    let repo = Repo::new();
    repo.checkpoint("aa0000000001", &session("a", &[CUT]), 0);
    repo.checkpoint("bb0000000002", &session("a", &[CUT, FINE]), 3);
    repo.checkpoint("cc0000000003", &session("a", &[CUT, FINE, FINE]), 5);
    assert_eq!(repo.boundaries("--commits HEAD~3..HEAD~2"), [1]);
    assert_eq!(repo.boundaries("--commits HEAD~2..HEAD"), [2, 3]);
    repo.commit(&[], "Squashed\n\n* One\n\n  Entire-Checkpoint: aa0000000001\n\n* Three\nentire-checkpoint: cc0000000003");
    assert_eq!(repo.boundaries("--commits HEAD~1..HEAD"), [1, 3]);
    // A CI clone has the checkpoints only as a remote branch.
    repo.git("clone -q . clone");
    assert_eq!(repo.boundaries("--repo clone --commits HEAD~1..HEAD"), [1, 3]);
}

#[test]
fn a_checkpoint_is_found_in_a_ref_of_its_own_and_in_the_second_layout() {
    let (repo, ulid) = (Repo::new(), "01JZ8Q4V7M3N5P6R8S9T0W1XYZ");
    let metadata = json!({"session_id": "a", "transcript_lines_at_start": 3}).to_string();
    let transcript = session("a", &[CUT, FINE]);
    repo.commit_apart("own", &[("0/full.jsonl", &transcript), ("0/metadata.json", &metadata)]);
    repo.commit_apart("full", &[("aa/0000000001/0/raw_transcript", &transcript)]);
    repo.commit_apart("about", &[("aa/0000000001/0/metadata.json", &metadata)]);
    for (name, branch) in
        [(&*format!("YZ/{ulid}"), "own"), ("v2/full/current", "full"), ("v2/main", "about")]
    {
        repo.git(&format!("update-ref refs/entire/checkpoints/{name} {branch}"));
    }
    for id in [ulid, "aa0000000001"] {
        repo.commit(&[], &format!("Work\n\nEntire-Checkpoint: {id}"));
        assert_eq!(repo.boundaries("--commits HEAD~1..HEAD"), [2], "{id}");
        repo.git("reset -q HEAD~1");
    }
}

#[test]
fn checkpoints_that_were_not_fetched_are_named_with_a_fetch_that_gets_them() {
    let repo = Repo::new();
    repo.checkpoint("aa0000000001", &session("a", &[CUT]), 0);
    repo.git("clone -q --single-branch . clone");
    let check = "check --repo clone --commits HEAD~1..HEAD";
    repo.0.run(&format!("{check} --exclude aa0000000001")).exits(0);
    let run = repo.0.run(check).exits(2).complains("aa0000000001").omits("file not read");
    repo.follow_advice("clone", &run);
    repo.0.run(check).exits(1);
}

#[test]
fn a_checkpoint_that_is_missing_beside_others_of_its_kind_is_only_not_checked() {
    let repo = Repo::new();
    repo.checkpoint("aa0000000001", &session("a", &[FINE]), 0);
    repo.commit(&[], "Work\n\nEntire-Checkpoint: bb0000000002");
    repo.0.run("check --commits HEAD~2..HEAD").exits(0).complains("bb0000000002");
    repo.0.run("check --commits HEAD~2..HEAD --fail-on-unknown").exits(1);
    // The branch comes with a clone, and the refs do not.
    repo.commit(&[], "Work\n\nEntire-Checkpoint: 01JZ8Q4V7M3N5P6R8S9T0W1XYZ");
    repo.0.run("check --commits HEAD~1..HEAD").exits(2);
    repo.git(&format!("update-ref refs/entire/checkpoints/01/aa0000000001 {CHECKPOINTS}"));
    repo.0.run("check --commits HEAD~1..HEAD").exits(0);
}

#[test]
fn a_checkpoint_that_was_migrated_to_a_ref_is_found_there() {
    let repo = Repo::new();
    repo.commit_apart("own", &[("0/full.jsonl", &session("a", &[CUT]))]);
    repo.git("update-ref refs/entire/checkpoints/01/aa0000000001 own");
    repo.commit(&[], "Work\n\nEntire-Checkpoint: aa0000000001");
    assert_eq!(repo.boundaries("--commits HEAD~1..HEAD"), [1]);
}

#[test]
fn a_checkpoint_that_starts_at_the_top_again_brings_only_what_is_new() {
    let repo = Repo::new();
    repo.checkpoint("aa0000000001", &session("a", &[CUT]), 0);
    repo.commit(&[], "Other work");
    repo.checkpoint("bb0000000002", &session("a", &[CUT, FINE]), 0);
    assert_eq!(repo.boundaries("--commits HEAD~1..HEAD"), [2]);
    assert_eq!(repo.boundaries("--commits HEAD~3..HEAD"), [1, 2]);
}

#[test]
fn a_checkpoint_or_a_session_of_one_with_no_transcript_is_named() {
    let about = json!({"session_id": "b", "checkpoint_id": "x"}).to_string();
    for files in [
        &[("bb/0000000002/metadata.json", "{}")][..],
        &[("bb/0000000002/1/metadata.json", &about)],
        &[("bb/0000000002/0/metadata.json", &about), ("bb/0000000002/0/full.jsonl", "")],
    ] {
        let repo = Repo::new();
        repo.commit_apart(CHECKPOINTS, files);
        repo.commit(&[], "Work\n\nEntire-Checkpoint: bb0000000002");
        let run = repo.0.run("check --commits HEAD~1..HEAD --fail-on-unknown").exits(1);
        run.complains("has no transcript").prints("1 conversation could not");
    }
}

#[test]
fn a_path_that_fits_no_file_does_not_pass_a_range_and_one_that_is_untouched_does() {
    let repo = Repo::new();
    repo.commit(&[("runs/a.jsonl", &session("a", &[CUT]))], "work");
    repo.commit(&[("brief/b.jsonl", &session("b", &[FINE]))], "more");
    repo.git("rm -qr brief");
    repo.commit(&[], "tidy");
    for path in ["runs", "./runs/", "*.jsonl", "brief"] {
        repo.0.run(&format!("check --commits HEAD~2..HEAD {path}")).exits(0);
    }
    repo.0.run("check --commits HEAD~2..HEAD runs run").exits(2).complains("run: no file");
}

#[test]
fn a_cut_that_a_later_commit_overwrote_under_the_same_id_was_still_brought() {
    for later in [session("a", &[]), session("a", &[FINE]), session("a", &[FINE, FINE])] {
        let repo = Repo::new();
        repo.commit(&[("a.jsonl", &session("a", &[CUT]))], "first run");
        repo.commit(&[("a.jsonl", &later)], "second run");
        repo.0.run("check --commits HEAD~2..HEAD").exits(1);
    }
}

#[test]
fn a_range_is_followed_past_a_shallow_edge_whose_parent_another_branch_brought() {
    let repo = Repo::new();
    repo.git("switch -qc first");
    repo.commit(&[("a.jsonl", &session("a", &[CUT]))], "work");
    repo.git("switch -qc second");
    repo.commit(&[], "more");
    repo.git("clone -q --no-local --depth 1 --no-single-branch . clone");
    repo.0.run("check --repo clone --commits origin/main..origin/second").exits(1);
    repo.0.run("check --repo clone --commits origin/first..origin/second").exits(0);
}

#[test]
fn a_revision_that_is_missing_is_no_unread_file_and_its_advice_gets_it() {
    let repo = Repo::new();
    repo.git("switch -qc work");
    repo.commit(&[], "one");
    repo.commit(&[], "two");
    for (number, base) in ["main", "origin/main", "HEAD~2"].into_iter().enumerate() {
        let depth = if number == 2 { " --depth 1" } else { "" };
        repo.git(&format!("clone -q --no-local --single-branch{depth} . clone{number}"));
        let check = format!("check --repo clone{number} --commits {base}..HEAD");
        let run = repo.0.run(&check).exits(2).complains(&format!("`{base}`")).omits("not read");
        repo.follow_advice(&format!("clone{number}"), &run);
        repo.0.run(&check).exits(0);
    }
}

#[test]
fn a_submodule_is_entered_if_it_is_checked_out_and_otherwise_named() {
    let inner = Repo::new();
    inner.commit(&[("a.jsonl", &session("a", &[CUT]))], "work");
    let repo = Repo::new();
    let from = inner.0.path("").display().to_string();
    repo.git_with(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", &from, "runs"]);
    repo.commit(&[], "add");
    repo.0.write("runs/b.jsonl", session("b", &[FINE]));
    repo.git("-C runs add b.jsonl");
    repo.git("-C runs commit -qm more");
    repo.commit(&[], "move");
    repo.0.run("check --commits HEAD~2..HEAD~1").exits(1);
    let report = repo.0.run("scan --commits HEAD~1..HEAD --format json").json();
    assert_eq!(report["totals"]["boundaries"], 1);
    let source = report["sessions"][0]["source"].as_str().unwrap();
    assert!(source.starts_with("runs@"), "{source}");
    repo.0.run(&format!("show b --git {source}")).exits(0);

    repo.git("clone -q . clone");
    let check = "check --repo clone --commits HEAD~1..HEAD";
    repo.0.run(check).exits(0).complains("runs: a submodule was not checked");
    repo.0.run(&format!("{check} runs")).exits(2).complains("git submodule update");
}

#[test]
fn an_archive_that_cannot_be_opened_fails_a_range_only_if_it_was_asked_for() {
    let repo = Repo::new();
    let pointer = "version https://git-lfs.github.com/spec/v1\n";
    repo.commit(
        &[("art/a.zip", pointer), ("art/b.zip", "PK\x03\x04 cut"), ("art/c.tgz", "text")],
        "art",
    );
    repo.0.run("check --commits HEAD~1..HEAD").exits(0).prints("3 conversations could not");
    repo.0.run("check --commits HEAD~1..HEAD art/a.zip").exits(2).complains("git lfs pull");
}

#[test]
fn only_the_longest_snapshot_is_read_with_all_its_chunks() {
    let repo = Repo::new();
    let transcript = session("a", &[FINE, CUT]);
    let lines: Vec<_> = transcript.lines().collect();
    repo.checkpoint("aa0000000001", "{ never parsed\n", 0);
    repo.checkpoint("bb0000000002", &lines[..2].join("\n"), 3);
    let chunk = |number| format!("bb/0000000002/0/full.jsonl.00{number}");
    repo.commit_apart(
        CHECKPOINTS,
        &[(&chunk(1), &format!("{}\n", lines[2])), (&chunk(2), &lines[3..].join("\n"))],
    );
    assert_eq!(repo.boundaries(&format!("--git {CHECKPOINTS}")), [1, 2]);
    assert_eq!(repo.boundaries("--commits HEAD~1..HEAD"), [2]);
    repo.commit_apart(CHECKPOINTS, &[(&chunk(4), "{}")]);
    repo.0
        .run(&format!("check --git {CHECKPOINTS}"))
        .exits(2)
        .complains("chunk before this one is missing");
}

#[test]
fn each_commit_of_a_range_has_the_tree_that_git_gives_it() {
    let repo = Repo::new();
    let pruned = session("a", &[CUT]);
    // fx keeps backups in `pruned` only where that lies beside its log.
    repo.commit(&[("s/log.jsonl", "{}"), ("runs", "a file")], "first");
    repo.commit(&[("s/pruned/a.jsonl", &pruned)], "beside the log");
    repo.git("rm -q s/log.jsonl runs");
    repo.commit(&[("runs/b.jsonl", &session("b", &[FINE]))], "a folder where a file was");
    assert_eq!(repo.boundaries("--commits HEAD~3..HEAD"), [1]);
    repo.git("rm -qr runs");
    repo.commit(&[("runs", &session("c", &[FINE]))], "and a file again");
    repo.commit(&[("s/pruned/d.jsonl", &session("d", &[FINE]))], "the log has gone");
    assert_eq!(repo.boundaries("--commits HEAD~5..HEAD"), [1, 1, 1]);
    assert_eq!(repo.boundaries("--commits HEAD~5..HEAD s"), [1]);
}

#[test]
fn what_any_of_a_ranges_bases_had_is_not_brought_by_a_copy() {
    let repo = Repo::new();
    repo.git("branch topic");
    for id in ["a", "b", "c"] {
        repo.git("switch -q main");
        repo.commit(&[("last.jsonl", &session(id, &[CUT]))], "on main");
        repo.git("switch -q topic");
        repo.git("merge -q --no-ff --no-edit main");
        repo.commit(&[(&format!("{id}.jsonl"), &session(id, &[CUT, FINE]))], "a longer copy");
    }
    assert_eq!(repo.boundaries("--commits main..topic"), [2, 2, 2]);
}
