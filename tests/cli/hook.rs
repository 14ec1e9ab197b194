//! `hook`, called as each harness calls it.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox, testdata};
use crate::story::Story;

const CLAUDE: &str = "claude/projects/-home-dev-atlas/60f3625b-a82a-4f6e-b199-de6681189f85.jsonl";
const CORRECTION: &str = "`atom:f6b7c841…` is `atom:f6b7c841329064dd9c3a99e7c3b24f01`";
const BRIEF: &str = "# Recovery brief";
const STATE: &str = if cfg!(target_os = "macos") {
    "Library/Application Support/compaudit"
} else if cfg!(windows) {
    r"AppData\Local\compaudit"
} else {
    ".local/state/compaudit"
};

/// How much of Claude Code's sample session is on disk.
enum Written {
    History,
    Boundary,
    LaterTurns,
}

/// One session as its harness's hooks see it.
struct Session {
    sandbox: Sandbox,
    payload: Value,
}

impl Session {
    fn new(sandbox: Sandbox, id: &str, transcript: &str) -> Self {
        let payload = json!({"session_id": id, "transcript_path": sandbox.path(transcript)});
        Self { sandbox, payload }
    }

    fn claude(written: Written) -> Self {
        let session = Self::new(Sandbox::new(), "main", "main.jsonl");
        session.write("main.jsonl", written);
        session
    }

    fn pi(story: &Story) -> Self {
        Self::new(story.save(), "story", "story.jsonl").with("harness", "pi")
    }

    fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.payload[field] = value.into();
        self
    }

    /// The rows are dated long ago, whatever the clock says.
    fn write(&self, name: &str, written: Written) {
        let text = std::fs::read_to_string(testdata().join(CLAUDE)).unwrap();
        let lines = match written {
            Written::History => 43,
            Written::Boundary => 50,
            Written::LaterTurns => usize::MAX,
        };
        let text: String = text.split_inclusive('\n').take(lines).collect();
        self.sandbox.write(name, text.replace("\"2026-", "\"2020-"));
    }

    fn payload(&self, event: &str) -> String {
        let mut payload = self.payload.clone();
        payload["hook_event_name"] = event.into();
        if event == "SessionStart" && payload["source"].is_null() {
            payload["source"] = "compact".into();
        }
        payload.to_string()
    }

    fn fire(&self, event: &str) -> Run {
        self.sandbox.pipe("hook", self.payload(event)).exits(0)
    }

    /// What a command hook adds to the context.
    #[track_caller]
    fn context(&self, event: &str) -> String {
        let reply = &self.fire(event).json()["hookSpecificOutput"];
        assert_eq!(reply["hookEventName"], event);
        reply["additionalContext"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    fn is_quiet_at(&self, event: &str) {
        let run = self.fire(event);
        assert_eq!((&*run.stdout, &*run.stderr), ("", ""));
    }

    /// Claude Code's compaction, up to the point where it has written the boundary.
    fn compacted(self) -> Self {
        self.fire("PreCompact");
        self.fire("SessionStart");
        self.write("main.jsonl", Written::Boundary);
        self
    }

    fn folders(&self) -> Vec<PathBuf> {
        let folders = std::fs::read_dir(self.sandbox.path(STATE)).unwrap();
        folders.map(|entry| entry.unwrap().path()).collect()
    }
}

#[track_caller]
fn explains(run: Run, cause: &str) {
    assert_eq!(run.exits(0).complains(cause).stdout, "");
}

fn compacted_story() -> Story {
    Story::new().user("Mind BILL-1234.").assistant("Yes.").compact("Work goes on.")
}

#[test]
fn claude_gets_advice_then_a_warning_then_the_brief_once() {
    let session = Session::claude(Written::History);
    let advice = session.fire("PreCompact").prints("whole, or leave it out").prints("unloaded");
    assert!(!advice.stdout.starts_with('{'));
    let ledger = session.folders()[0].join("ledger.txt");
    assert!(std::fs::read_to_string(&ledger).unwrap().contains("\natom:f6b7c841329064dd"));

    assert!(session.context("SessionStart").contains("- `evidence-ledger` at"));
    session.write("main.jsonl", Written::Boundary);
    let brief = session.context("PostToolUse");
    assert!(brief.contains(CORRECTION) && brief.contains(ledger.to_str().unwrap()), "{brief}");
    assert!(!brief.contains("`evidence-ledger`"), "{brief}");
    session.is_quiet_at("PostToolUse");
    session.is_quiet_at("UserPromptSubmit");
}

#[test]
fn a_boundary_that_is_written_late_is_briefed_at_the_next_event() {
    let session = Session::claude(Written::History);
    session.fire("SessionStart");
    explains(session.fire("PostToolUse"), "no new boundary");
    session.write("main.jsonl", Written::Boundary);
    assert!(session.context("PostToolUseFailure").contains(CORRECTION));
}

#[test]
fn hooks_that_race_give_one_brief() {
    let session = Session::claude(Written::History).compacted();
    let runs: Vec<_> = std::thread::scope(|scope| {
        let racing: Vec<_> = (0..8).map(|_| scope.spawn(|| session.fire("PostToolUse"))).collect();
        racing.into_iter().map(|racer| racer.join().unwrap()).collect()
    });
    assert_eq!(runs.iter().filter(|run| run.stdout.contains(BRIEF)).count(), 1);
}

#[test]
fn a_boundary_from_before_the_hook_was_installed_is_not_briefed() {
    let session = Session::claude(Written::LaterTurns);
    session.is_quiet_at("PostToolUse");
    // Nor is it mistaken for the next one, which is not on disk yet.
    session.fire("SessionStart");
    explains(session.fire("PostToolUse"), "no new boundary");
}

#[test]
fn with_nothing_owed_no_transcript_or_configuration_is_read_and_nothing_is_written() {
    let session = Session::new(Sandbox::new(), "main", "missing.jsonl");
    session.sandbox.write("compaudit.toml", "not toml");
    for event in ["PostToolUse", "UserPromptSubmit", "Stop"] {
        session.is_quiet_at(event);
    }
    let session = session.with("source", "startup");
    session.is_quiet_at("SessionStart");
    assert!(!session.sandbox.path(STATE).exists());
}

#[test]
fn a_sub_agent_is_briefed_from_its_own_file_and_its_parent_is_not() {
    let child = Session::claude(Written::History).with("agent_id", "a7");
    child.write("main/subagents/agent-a7.jsonl", Written::History);
    child.fire("SessionStart");
    child.write("main/subagents/agent-a7.jsonl", Written::Boundary);
    let parent = child.with("agent_id", Value::Null);
    parent.is_quiet_at("PostToolUse");
    assert!(parent.with("agent_id", "a7").context("PostToolUse").contains(CORRECTION));
}

#[test]
fn a_reply_stays_within_ten_thousand_characters() {
    let paths: String = (0..2000).map(|n| format!("src/part_{n}/mod.rs\n")).collect();
    let session = Session::pi(&Story::new().shell("find src", &paths).compact("Listed."));
    let run = session.sandbox.pipe("hook --budget 50000", session.payload("session_compact"));
    assert!((9500..=10_000).contains(&run.exits(0).stdout.chars().count()));
}

#[test]
fn codex_is_briefed_at_session_start_even_without_a_path() {
    let name = "2026/11/17/rollout-2026-11-17T14-06-12-01a1e9d4-60f0-7618-afe1-b1433b106980.jsonl";
    for has_path in [true, false] {
        let sandbox = Sandbox::new();
        crate::sandbox::copy(&testdata().join("codex"), &sandbox.path(".codex"));
        let id = "01a1e9d4-60f0-7618-afe1-b1433b106980";
        let session = Session::new(sandbox, id, &format!(".codex/sessions/{name}"));
        let session = if has_path { session } else { session.with("transcript_path", Value::Null) };
        assert!(session.context("SessionStart").contains("- `backfill` at"));
        explains(session.fire("SessionStart"), "no new boundary");
    }
}

/// The sample session, whose last compaction was at 09:25 on 17 November, with one announced at that time.
fn grok(announced: &str) -> Session {
    let id = "01a21f3c-6b7e-7c41-9d52-8e0f4a6b13c7";
    let log = format!("testdata/grok/sessions/%2Fhome%2Fdev%2Ftileserver/{id}/updates.jsonl");
    let session = Session::new(Sandbox::with_testdata(), id, &log).with("hookEventName", "any");
    session.fire("PostCompact");
    let due = json!({"since": announced, "attempts": 0, "warned": []});
    std::fs::write(session.folders()[0].join("due"), due.to_string()).unwrap();
    session
}

#[test]
fn grok_is_briefed_with_the_next_tool_result_even_through_claudes_settings() {
    let session = grok("2026-11-17T09:26:00Z");
    let run = session.sandbox.pipe("hook claude", session.payload("PostToolUse")).exits(0);
    run.prints("additionalContext").prints("boundary 2").prints("cache-purge");
    session.is_quiet_at("PostToolUse");
}

#[test]
fn a_grok_payload_may_have_only_camel_case_keys() {
    let session = grok("2026-11-17T09:26:00Z");
    let payload = json!({
        "hookEventName": "post_tool_use",
        "sessionId": session.payload["session_id"],
        "transcriptPath": session.payload["transcript_path"],
    });
    let run = session.sandbox.pipe("hook", payload.to_string()).exits(0).prints("cache-purge");
    assert_eq!(run.json()["hookSpecificOutput"]["hookEventName"], "PostToolUse");
}

#[test]
fn a_boundary_long_before_the_announced_compaction_is_not_briefed() {
    let session = grok("2026-11-18T09:26:00Z");
    explains(session.fire("PostToolUse"), "no new boundary");
}

#[test]
fn qwen_gets_advice_then_the_brief_and_the_same_brief_when_it_resumes() {
    let id = "b435deee-e60c-4271-9361-4239f1347133";
    let log = format!("testdata/qwen/projects/-home-dev-ferries/chats/{id}.jsonl");
    let session = Session::new(Sandbox::with_testdata(), id, &log);
    let whole = session.sandbox.read(&log);
    session.sandbox.write(&log, whole.split_inclusive('\n').take(23).collect::<String>());
    assert!(session.context("PreCompact").contains("whole, or leave it out"));
    session.sandbox.write(&log, whole);
    let brief = session.context("SessionStart");
    assert!(brief.contains("`publish-feed`") && brief.contains("ledger.txt"), "{brief}");
    let resumed = session.with("source", "resume");
    assert_eq!(resumed.context("SessionStart"), brief);
    // The hook never briefed this one.
    resumed.with("session_id", "other").is_quiet_at("SessionStart");
}

#[test]
fn pi_is_briefed_in_plain_text_at_each_compaction() {
    let session = Session::pi(&compacted_story());
    assert!(session.fire("session_compact").stdout.starts_with("# Recovery brief for boundary 1"));
    session.is_quiet_at("session_before_compact");
    let story = compacted_story().user("Now BILL-77.").assistant("Yes.").compact("Done.");
    session.sandbox.write("story.jsonl", story.text());
    session.fire("session_compact").prints("boundary 2").prints("BILL-77");
}

#[test]
fn a_boundary_that_came_too_late_for_its_brief_is_not_taken_for_the_next_one() {
    let session = Session::pi(&Story::new().user("Mind BILL-1234.").assistant("Yes."));
    explains(session.fire("session_compact"), "no new boundary");
    session.sandbox.write("story.jsonl", compacted_story().text());
    session.is_quiet_at("session_before_compact");
    explains(session.fire("session_compact"), "no new boundary");
}

#[test]
fn a_compaction_that_lost_nothing_adds_nothing() {
    Session::pi(&Story::new().assistant("Hello.").compact("Hello.")).is_quiet_at("session_compact");
}

#[test]
fn after_a_failed_compaction_opencode_is_not_given_the_last_brief_and_the_search_ends() {
    let sandbox = Sandbox::new();
    crate::sandbox::copy(&testdata().join("opencode"), &sandbox.path(".local/share/opencode"));
    let payload = json!({"harness": "opencode", "session_id": "ses_5c81e07a3ffeKq2vRn8TbW4xLd"});
    let session = Session { sandbox, payload };
    session.fire("compaction").prints("whole, or leave it out");
    for _ in 0..3 {
        explains(session.fire("request"), "no new boundary");
    }
    session.is_quiet_at("request");
}

#[test]
fn bad_usage_and_bad_input_exit_zero_and_explain() {
    let session = Session::pi(&compacted_story());
    let (sandbox, payload) = (&session.sandbox, session.payload("session_compact"));
    for arguments in ["hook --nope", "--nope hook", "hook vim", "hook --budget x", "-j 0 hook pi"] {
        explains(sandbox.pipe(arguments, &payload), "error");
    }
    for input in [&b""[..], b"\xff\xfe", b"{\"hook_event_name\":", b"[]", b"{}"] {
        explains(sandbox.pipe("hook claude", input), "cannot read the hook's payload");
    }
    explains(sandbox.pipe("hook", payload.replace("\"pi\"", "\"vim\"")), "cannot tell which");
    sandbox.write("compaudit.toml", "not toml");
    explains(session.fire("session_compact"), "compaudit.toml:1");
    sandbox.run("hook install vim").exits(2);
}

#[test]
fn a_missing_transcript_or_an_unusable_state_folder_is_explained() {
    let session = Session::new(Sandbox::new(), "main", "missing.jsonl");
    explains(session.fire("PreCompact"), "no transcript at");
    let session = Session::pi(&compacted_story());
    session.sandbox.write(STATE, "a file");
    explains(session.fire("session_compact"), "cannot keep state");
}

#[test]
fn a_harness_need_not_close_stdin() {
    use std::io::Write;
    use std::process::Stdio;

    let session = Session::pi(&compacted_story());
    for (input, expected) in [(session.payload("session_compact"), BRIEF), ("{".into(), "gave up")]
    {
        let mut command = session.sandbox.command(&["hook"]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut open = child.stdin.take().unwrap();
        open.write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success());
        assert!(
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap().contains(expected)
        );
    }
}

#[test]
fn a_lone_surrogate_in_tool_output_does_not_spoil_the_payload() {
    let session = Session::claude(Written::History).compacted().with("tool_response", "CUT");
    let payload = session.payload("PostToolUse").replace("CUT", r"\ud83d");
    session.sandbox.pipe("hook claude", payload).exits(0).prints(BRIEF);
}

#[test]
fn ids_in_a_payload_cannot_lead_outside_the_state_folder() {
    let session = Session::pi(&compacted_story()).with("session_id", "../../../escaped");
    session.fire("session_compact").prints(BRIEF);
    assert_eq!(session.folders().len(), 1);
    assert!(!session.sandbox.path("escaped").exists());
    let child = Session::claude(Written::History).with("agent_id", "x/../../../main");
    explains(child.fire("PreCompact"), "not a name");
}

#[test]
fn state_goes_where_xdg_state_home_says_unless_it_is_relative() {
    let session = Session::pi(&compacted_story());
    let chosen = session.sandbox.path("elsewhere");
    for (value, expected) in [(chosen, "elsewhere/compaudit"), ("relative".into(), STATE)] {
        let mut command = session.sandbox.command(&["hook"]);
        Run::of(command.env("XDG_STATE_HOME", value), session.payload("session_compact"))
            .prints(BRIEF);
        assert!(session.sandbox.path(expected).is_dir());
    }
}

#[cfg(unix)]
#[test]
fn state_is_for_the_owner_only() {
    use std::os::unix::fs::PermissionsExt;

    let session = Session::claude(Written::LaterTurns).compacted();
    let mode = |path: PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
    let folder = session.folders().remove(0);
    let files = ["due", "ledger.txt", "lock", "settled"].map(|name| mode(folder.join(name)));
    assert_eq!(
        (files, mode(folder), mode(session.sandbox.path(STATE))),
        ([0o600; 4], 0o700, 0o700)
    );
}

#[cfg(unix)]
#[test]
fn the_state_of_long_quiet_sessions_is_removed() {
    let mut session = Session::pi(&compacted_story());
    session.fire("session_compact");
    let old = session.folders().remove(0);
    std::fs::File::open(&old).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    for id in ["second", "third"] {
        session = session.with("session_id", id);
        session.fire("session_compact");
    }
    assert_eq!((session.folders().len(), old.exists()), (2, false));
}
