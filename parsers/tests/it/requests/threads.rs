//! Which request follows which, and what is a boundary.

use compaudit_parsers::{Fidelity, Place};

use super::*;
use crate::scratch::windows;

fn summarised(bed: usize, recap: &str) -> Vec<Value> {
    [calls(&history(bed)), vec![summariser(&history(bed), recap), resumed(recap)]].concat()
}

#[test]
fn a_summary_is_its_summarisers_reply_and_before_ends_with_the_last_reply() {
    let log = Log::of(&summarised(7, RECAP));
    assert_eq!((log.kinds(), log.sessions.len()), (vec![Kind::Summary], 1));
    let session = log.compacted();
    assert_eq!(summary(session, 0), RECAP);
    assert_eq!(windows(session, 0).0.last().unwrap(), "Before noon would be best.");
    assert_eq!(session.boundaries[0].fidelity, Fidelity::Exact);
    assert_eq!(session.locate(session.boundaries[0].stamp).place, Place::Line(5));
}

#[test]
fn conversations_that_take_turns_and_say_the_same_stay_apart() {
    let recap = |bed| RECAP.replace("seven", &format!("number {bed}"));
    let logs: Vec<_> = (0..40).map(|bed| summarised(bed, &recap(bed))).collect();
    let by_turns =
        (0..logs[0].len()).flat_map(|turn| logs.iter().map(move |log| log[turn].clone()));
    let log = Log::of(&Vec::from_iter(by_turns));
    assert_eq!(log.kinds(), [Kind::Summary; 40]);
    for session in &log.sessions {
        let bed = (0..40).find(|&bed| summary(session, 0) == recap(bed)).unwrap();
        assert!(windows(session, 0).0.contains(&reading(bed)));
    }
}

#[test]
fn a_conversation_keeps_its_id_and_keys_as_its_log_grows() {
    let names = |records: &[Value]| {
        let log = Log::of(records);
        (log.compacted().id.clone(), log.compacted().boundaries[0].key.clone())
    };
    let longer = [calls(&history(2)), summarised(7, RECAP), calls(&history(3))].concat();
    assert_eq!(names(&summarised(7, RECAP)), names(&longer));
}

#[test]
fn a_summary_with_a_tail_needs_no_summariser_and_no_logged_replies() {
    let history = history(7);
    let after = [&[system(), user(RECAP)], &history[4..], &[user("Do it.")]].concat();
    let mut records = calls(&history);
    records.push(call(&after, agent("Done.")));
    let bodies: Vec<_> = records.iter().map(|record| record["request"].clone()).collect();
    for log in [Log::of(&records), Log::of(&bodies)] {
        assert_eq!(log.kinds(), [Kind::Summary]);
        assert_eq!(summary(log.compacted(), 0), RECAP);
    }
}

#[test]
fn a_summary_may_be_put_into_the_system_prompt() {
    let history = history(7);
    let prompt = says("system", format!("{PROMPT}\nSo far:\n{RECAP}"));
    let after = call(&[prompt, user("Carry on.")], agent("Opening it."));
    let log = Log::of(&[calls(&history), vec![summariser(&history, RECAP), after]].concat());
    assert_eq!(summary(log.compacted(), 0), RECAP);
}

#[test]
fn a_shorter_result_is_a_prune_and_a_dropped_turn_a_reset() {
    let whole = [history(7), vec![user("Do it.")]].concat();
    let mut cleared = whole.clone();
    cleared[3]["content"] = "[gone]".into();
    let slid = [&whole[..1], &whole[5..]].concat();
    for (next, kind) in [(cleared, Kind::Prune), (slid, Kind::Reset)] {
        let records = [calls(&whole), vec![call(&next, agent("Done."))]].concat();
        assert_eq!(Log::of(&records).kinds(), [kind]);
    }
}

#[test]
fn a_retry_after_a_summary_counts_once() {
    let mut records = summarised(7, RECAP);
    let mut failed = resumed(RECAP);
    failed["response"] = json!({"error": {"message": "overloaded"}});
    let mut again = resumed(RECAP);
    again["response"]["choices"][0]["message"] = agent("I will open it.");
    records.insert(4, failed);
    records.push(again);
    assert_eq!(Log::of(&records).kinds(), [Kind::Summary]);
}

#[test]
fn an_abandoned_turn_is_no_part_of_before() {
    let history = history(7);
    let abandoned =
        [&history[..5], &[user("Never mind the beds."), agent("As you wish.")]].concat();
    let mut records = summarised(7, RECAP);
    records.insert(2, calls(&abandoned).pop().unwrap());
    let log = Log::of(&records);
    assert_eq!(log.kinds(), [Kind::Summary]);
    assert!(!windows(log.compacted(), 0).0.contains(&"As you wish.".to_owned()));
}

#[test]
fn a_clock_in_the_system_prompt_loses_nothing() {
    let mut records = calls(&history(7));
    for (minute, record) in records.iter_mut().enumerate() {
        record["request"]["messages"][0] = says("system", format!("{PROMPT} It is 9:0{minute}."));
    }
    let log = Log::of(&records);
    assert_eq!((log.kinds(), log.sessions.len()), (vec![], 1));
}

#[test]
fn another_agent_that_is_given_the_last_turn_is_no_boundary() {
    let history = history(7);
    let judge = says("system", "Grade the politeness of what follows, from one to five.");
    let graded = call(&[&[judge], &history[4..], &[user("Grade?")]].concat(), agent("Five."));
    assert_eq!(Log::of(&[calls(&history), vec![graded]].concat()).kinds(), []);
}

#[test]
fn a_pipeline_that_hands_its_answer_on_has_no_summariser() {
    let draft = call(&[system(), user("Draft a note on the beds.")], agent(RECAP));
    let edit = call(&[system(), user(&format!("Shorten this note:\n{RECAP}"))], agent("Water 7."));
    assert_eq!(Log::of(&[draft, edit]).kinds(), []);
}

#[test]
fn a_reply_that_comes_back_cut_is_not_lost() {
    let asked = [system(), user("Which beds are dry today?")];
    let kept = agent(RECAP.lines().next().unwrap());
    let next = call(&[&asked[..], &[kept, user("And?")]].concat(), agent("Bed seven."));
    let log = Log::of(&[call(&asked, agent(RECAP)), next]);
    assert_eq!((log.kinds(), log.sessions.len()), (vec![], 1));
}

#[test]
fn a_log_that_skips_a_request_has_no_boundary() {
    let mut records = calls(&history(7));
    records.remove(1);
    assert_eq!(Log::of(&records).kinds(), []);
}

#[test]
fn results_find_their_calls_when_ids_are_reused_or_do_not_match() {
    let reused = [tool("same", 1), tool("same", 2)];
    let mut mismatched = [tool("call_1", 1), tool("call_2", 2)];
    for [call, _] in &mut mismatched {
        let id = &mut call["tool_calls"][0]["id"];
        *id = id.as_str().unwrap().replace("call", "item").into();
    }
    for work in [reused, mismatched] {
        let history = [&[system(), user("Probe.")], &work.concat()[..], &[agent("Dry.")]].concat();
        let log = Log::of(&calls(&history));
        assert_eq!(log.kinds(), []);
        let entries = &log.sessions[0].entries;
        let asked = entries.iter().filter_map(|(_, entry)| Some(entries.text(entry.answers()?)));
        assert_eq!(Vec::from_iter(asked), ["bed: 1", "bed: 2"]);
    }
}

#[test]
fn calls_are_ordered_by_their_start_across_files_and_a_second_copy_counts_once() {
    let mut records = summarised(7, RECAP);
    for (second, record) in records.iter_mut().enumerate() {
        record["timestamp"] = (1_790_000_000 + second).into();
        record["response"]["usage"] = json!({"prompt_tokens": 100 + second});
    }
    let scratch = Scratch::new();
    scratch.write_lines("copy.jsonl", &records);
    records.reverse();
    scratch.write_lines("a.jsonl", &records[..2]);
    scratch.write_lines("b.jsonl", &records[2..]);
    let log = Log::within(&scratch);
    assert_eq!(log.kinds(), [Kind::Summary]);
    let boundary = &log.compacted().boundaries[0];
    assert_eq!((boundary.tokens_before, boundary.tokens_after), (Some(102), Some(104)));
    assert_eq!(boundary.summariser.map(|tokens| tokens.input), Some(103));
    assert_eq!(log.compacted().charges.len(), 4);
    assert_eq!(boundary.stamp.time().unwrap().as_second(), 1_790_000_004);
    assert_eq!((boundary.followed.len(), boundary.model.as_deref()), (1, Some("m")));
}

#[test]
fn many_summaries_from_one_template_each_find_their_own_history() {
    let small_talk = (0..6).flat_map(|turn| {
        [
            user(&format!(
                "Tell me once more, for time number {turn}, how the greenhouse is doing."
            )),
            agent("Fine."),
        ]
    });
    let history = |bed| [history(bed), small_talk.clone().collect()].concat();
    let stock = |heading| format!("{heading}: there is nothing of this kind to report.\n");
    let recap = |bed| {
        let rest = ["Errors", "Files", "Plans", "Risks", "Tasks", "Users"].map(stock).concat();
        format!("{}The dry bed is number {bed}, as was measured.\n{rest}", stock("Aims"))
    };
    let beds = 0..40;
    let mut records: Vec<_> = beds.clone().flat_map(|bed| calls(&history(bed))).collect();
    records.extend(beds.clone().map(|bed| summariser(&history(bed), &recap(bed))));
    records.extend(beds.clone().map(|bed| resumed(&recap(bed))));
    let log = Log::of(&records);
    assert_eq!(log.kinds(), [Kind::Summary; 40]);
    for session in &log.sessions {
        let bed = beds.clone().find(|&bed| summary(session, 0) == recap(bed).trim()).unwrap();
        assert!(windows(session, 0).0.contains(&reading(bed)));
    }
}
