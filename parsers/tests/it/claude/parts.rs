//! Sessions that the Agent SDK stored in many parts.

use compaudit_parsers::{Depth, Fidelity};

use super::log::Log;
use crate::scratch::{Scratch, read, windows};

fn part(number: usize) -> String {
    format!("bucket/app/main/part-179000000000{number}-{}.jsonl", 9 - number)
}

/// Each line in a part of its own.
fn stored(log: &Log) -> Scratch {
    let scratch = Scratch::new();
    for (number, line) in log.lines.chunks(1).enumerate() {
        scratch.write_lines(&part(number), line);
    }
    scratch
}

#[test]
fn the_parts_in_a_folder_are_one_session_in_the_order_of_their_times() {
    let scratch = stored(&Log::new().user("ask").reply("answer").compact("gist").user("next"));
    let session = scratch.session();
    assert_eq!(
        windows(&session, 0),
        (vec!["ask".into(), "answer".into()], vec!["gist".into(), "next".into()])
    );
    let boundary = &session.boundaries[0];
    assert_eq!((&*session.id, &boundary.fidelity), ("main", &Fidelity::Exact));
    assert_eq!(session.locate(boundary.stamp).path, scratch.path(&part(2)));
}

#[test]
fn naming_one_part_names_its_session() {
    let scratch = stored(&Log::new().user("ask").compact("gist"));
    let (sessions, _) = read(&scratch.path(&part(0)), Depth::Boundaries);
    assert_eq!(windows(&sessions[0], 0).0, ["ask"]);
}
