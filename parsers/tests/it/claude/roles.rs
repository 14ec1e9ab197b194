//! Whose text each part of a row is.

use compaudit_parsers::Role::{Assistant, Boilerplate, File, Injected, Summary, ToolOutput, User};
use compaudit_parsers::{Origin, Role};
use serde_json::json;

use super::log::{Log, assert_live, entries};
use crate::scratch::{texts, texts_where, thoughts};

const OPENING: &str =
    "This session is being continued from a previous conversation that ran out of context.";
const POINTER: &str = "If you need specific details from before compaction, read the full \
    transcript at: /home/dev/main.jsonl";
const CARRY_ON: &str = "Please continue the conversation from where we left it off.";

#[test]
fn only_what_the_model_wrote_is_the_summary() {
    let covers = "The summary below covers the earlier portion of the conversation.";
    let tools = "<system-reminder>\n<tools-used-before-summary>Bash</tools-used-before-summary>\n\
        </system-reminder>";
    for (text, pointer) in [
        (format!("{OPENING} {covers}\n\n{tools}\nSummary:\nDone.\n\n{POINTER}\n{CARRY_ON}"), true),
        (format!("{OPENING} The conversation is summarized below:\nDone.\n{CARRY_ON}"), false),
        ("Done.".to_owned(), false),
    ] {
        let session = Log::new().user("u").compact(&text).read();
        let boundary = &session.boundaries[0];
        assert_eq!(texts_where(&session, &boundary.after, |role| *role == Summary), ["Done."]);
        assert_eq!(texts(&session, &boundary.after), ["Done."]);
        assert_eq!(boundary.pointer.as_deref(), pointer.then_some("/home/dev/main.jsonl"));
    }
}

#[test]
fn a_summary_may_quote_an_earlier_pointer() {
    let session = Log::new().compact(&format!("It said: {POINTER}. Then more.\n{POINTER}")).read();
    assert_eq!(texts(&session, &session.live), [format!("It said: {POINTER}. Then more.")]);
}

#[test]
fn a_prompt_is_unwrapped_from_what_was_put_around_it() {
    let text = "<ide_selection>fn a()</ide_selection>\nFix <b>this</b>\n\
        <system-reminder>Mind the hook</system-reminder>";
    let reminder = "<system-reminder>Mind the hook</system-reminder>";
    assert_live(
        &Log::new().user(text),
        &[(Injected, "fn a()"), (User, "Fix <b>this</b>"), (Injected, reminder)],
    );
}

#[test]
fn the_harnesss_own_messages_are_not_the_users() {
    let log = Log::new().meta("Hook feedback").user("[Request interrupted by user]");
    let log = log.user("Wake up").with(json!({"origin": {"kind": "cron"}}));
    let log =
        log.reply("No response requested.").with(json!({"message": {"model": "<synthetic>"}}));
    assert_live(
        &log,
        &[
            (Injected, "Hook feedback"),
            (Boilerplate, "[Request interrupted by user]"),
            (Injected, "Wake up"),
            (Boilerplate, "No response requested."),
        ],
    );
}

#[test]
fn commands_read_as_they_were_typed() {
    let output = "<local-command-stdout>Set</local-command-stdout>";
    let log = Log::new()
        .user("<command-name>/cost</command-name>\n<command-args></command-args>")
        .user("<command-name>/compact</command-name>\n<command-args>keep ids</command-args>")
        .row("system", "local")
        .with(json!({"subtype": "local_command", "content": output}))
        .row("system", "silent")
        .with(json!({"subtype": "away_summary", "content": "Not sent"}))
        .user("<bash-input>pwd</bash-input>")
        .user("<bash-stdout>/srv</bash-stdout><bash-stderr></bash-stderr>");
    assert_live(
        &log,
        &[
            (Boilerplate, "/cost"),
            (User, "/compact keep ids"),
            (Injected, "Set"),
            (User, "pwd"),
            (ToolOutput { call: None, failed: false }, "/srv"),
        ],
    );
}

#[test]
fn thinking_is_read_and_signatures_images_and_bookkeeping_are_not() {
    let image = json!({"type": "image", "source": {"data": "AAAA"}});
    let log = Log::new()
        .row("user", "u")
        .with(json!({"message": {"content": [image, {"type": "text", "text": "Look"}]}}))
        .line(json!({"type": "api-request-blob", "message": {"content": "ledger"}}))
        .line(json!({"type": "queue-operation", "content": {"odd": 1}, "message": 7}))
        .block("t", json!({"type": "thinking", "thinking": "Hmm", "signature": "c2ln"}))
        .block("s", json!({"type": "advisor_tool_result", "content": {"sealed": "x"}}));
    assert_live(&log, &[(User, "Look"), (Assistant, "Hmm")]);
    assert_eq!(thoughts(&log.read()), ["Hmm"]);
}

#[test]
fn an_attachment_sends_its_rendering_and_nothing_else() {
    let log = Log::new()
        .attachment(json!({"type": "hook_additional_context", "content": ["not sent"]}))
        .rendered(json!({"type": "skill_listing", "content": "more"}), "catalogue")
        .rendered(json!({"type": "instructions"}), "rules")
        .rendered(json!({"type": "file", "filename": "/a.rs"}), "fn a()")
        .rendered(json!({"type": "queued_command", "prompt": "Stop"}), "They said: Stop (now)")
        .attachment(json!({"type": "compact_file_reference", "filename": "/not/sent.rs"}));
    assert_live(
        &log,
        &[
            (Boilerplate, "catalogue"),
            (Injected, "rules"),
            (File("/a.rs".into()), "fn a()"),
            (Boilerplate, "They said:"),
            (User, "Stop"),
            (Boilerplate, "(now)"),
        ],
    );
}

#[test]
fn attachments_of_releases_that_stored_no_rendering_are_read_from_their_fields() {
    let file = json!({"type": "file", "filename": "/a.rs", "content": {"file": {"content": "A"}}});
    let log = Log::new()
        .all(json!({"version": "2.1.100"}))
        .attachment(file)
        .attachment(json!({"type": "compact_file_reference", "filename": "/b.rs"}))
        .attachment(json!({"type": "nested_memory", "content": {"content": "memory"}}))
        .attachment(json!({"type": "skill_listing", "content": "catalogue"}))
        .attachment(json!({"type": "hook_additional_context", "content": ["one", "two"]}))
        .attachment(json!({"type": "hook_success", "hookEvent": "SessionStart", "content": "hi"}))
        .attachment(json!({"type": "hook_success", "hookEvent": "Stop", "content": "not sent"}))
        .attachment(json!({"type": "queued_command", "prompt": [{"type": "text", "text": "Wait"}]}))
        .attachment(json!({"type": "edited_text_file", "filename": "/c.rs", "snippet": "C"}))
        .all(json!({"version": "2.1.358"}))
        .rendered(json!({"type": "instructions"}), "after an upgrade");
    let expected: [(Role, _); 9] = [
        (File("/a.rs".into()), "/a.rs\nA"),
        (Injected, "/b.rs"),
        (Injected, "memory"),
        (Boilerplate, "catalogue"),
        (Injected, "one\ntwo"),
        (Injected, "hi"),
        (User, "Wait"),
        (Injected, "/c.rs\nC"),
        (Injected, "after an upgrade"),
    ];
    assert_live(&log, &expected);
}

#[test]
fn a_file_put_back_is_reinjected_and_one_that_a_prompt_mentions_is_not() {
    let file = json!({"type": "file", "filename": "/a.rs"});
    let log = Log::new().compact("S").rendered(file.clone(), "restored").user("See @a.rs");
    let session =
        log.rendered(file, "mentioned").rendered(json!({"type": "instructions"}), "rules").read();
    let live = entries(&session, &session.live);
    let put_back = live.iter().filter(|(entry, _)| entry.origin == Origin::Reinjected);
    assert_eq!(put_back.map(|(_, text)| text).collect::<Vec<_>>(), ["restored", "rules"]);
}
