//! Which of the user's messages are still quoted.

use serde_json::{Value, json};

use crate::story::Story;

const RULE: &str = "Leave the ledger tables alone while you work.";
const TASK: &str = "Now move the receipt printer to the new queue.";

/// Quoted and before, in the window and then earlier.
fn counts(boundary: &Value) -> [u64; 4] {
    let count = |part, name| boundary["messages"][part][name].as_u64().unwrap();
    [
        count("window", "quoted"),
        count("window", "before"),
        count("earlier", "quoted"),
        count("earlier", "before"),
    ]
}

fn is_quoted(message: &str, summary: &str) -> bool {
    counts(&Story::new().user(message).compact(summary).audit()[0])[0] == 1
}

#[test]
fn this_window_is_counted_apart_from_earlier_ones() {
    let story = Story::new().user(RULE).compact(RULE).user(TASK).user("ok").compact(TASK);
    let boundaries = story.user("ok").compact(&format!("{RULE}\n- \"OK\"")).audit();
    let all: Vec<_> = boundaries.iter().map(counts).collect();
    assert_eq!(all, [[1, 1, 0, 0], [1, 2, 0, 1], [1, 1, 2, 3]]);
}

#[test]
fn a_quotation_may_differ_in_case_and_punctuation_but_is_no_paraphrase() {
    assert!(is_quoted(RULE, "User: leave the ledger-tables alone, while you…"));
    assert!(!is_quoted(RULE, "The user does not want the ledger tables changed."));
}

#[test]
fn a_long_message_is_quoted_only_if_its_rest_is() {
    let steps: String =
        (0..30).map(|n| format!("Column {n} holds probe {n}, at {n} degrees.\n")).collect();
    let message = format!("{TASK}\n{steps}");
    assert!(is_quoted(&message, &format!("The user said:\n{message}")));
    assert!(!is_quoted(&message, TASK));
    assert!(!is_quoted(&message, &message[..message.len() / 2]));
}

#[test]
fn a_short_message_must_stand_by_itself() {
    for summary in ["They said \"Ship it!\" twice.", "Then `ship it`.", "Said:\n2. ship it"] {
        assert!(is_quoted("ship it", summary), "{summary}");
    }
    assert!(!is_quoted("ship it", "We will ship it on Monday."));
}

#[test]
fn scripts_without_spaces_are_quoted_within_a_longer_sentence() {
    assert!(is_quoted("不要修改账本的数据表", "用户强调不要修改账本的数据表并且要先测试"));
    assert!(is_quoted("อย่าแก้ไขตารางบัญชี", "ผู้ใช้บอกว่าอย่าแก้ไขตารางบัญชีเด็ดขาด"));
    assert!(!is_quoted("不要修改账本的数据表", "用户希望账本保持不变"));
}

#[test]
fn a_kept_message_is_quoted_and_a_repetition_in_the_next_prompt_is_not() {
    let story = Story::new().user(RULE).keep().user(TASK).compact("Fine.").user(RULE);
    let all: Vec<_> = story.compact("Fine.").audit().iter().map(counts).collect();
    assert_eq!(all, [[1, 2, 0, 0], [0, 1, 0, 2]]);
}

#[test]
fn a_prompt_that_was_undone_is_on_no_later_branch() {
    let story = Story::new().user(RULE).compact("Fine.").user(TASK).compact(TASK).rewind_to(3);
    let last = story.user("Stop.").compact(TASK).audit().pop().unwrap();
    assert_eq!(counts(&last), [0, 1, 0, 1]);
    assert_eq!(last["summary_characters"], json!(TASK.len()));
}
