//! Sessions that the upgrade to 2.x copied from the 1.x tables.

use compaudit_parsers::{Depth, Origin, Previous};
use serde_json::Value;

use super::build::{Chat, DATABASE, With, alter, open, v1, v2};
use super::entry;
use crate::scratch::{Scratch, read, texts, windows};

/// The lossy copy of `v1::compacted`, with these rows after it.
fn copy(more: impl IntoIterator<Item = Value>) -> Chat {
    let compaction = v2::compaction("gist").with("metadata/recent", "[User]: recent");
    let start = [v2::user("old"), v2::reply("dropped"), v2::user("recent"), v2::reply("kept")];
    let end = [v2::user("next").with("copy_of", 6), v2::reply("done").with("copy_of", 7)];
    let more = more.into_iter().enumerate().map(|(n, row)| row.with("copy_of", 8 + n));
    Chat::v2(start.into_iter().chain([compaction]).chain(end).chain(more))
}

fn upgraded(copy: &Chat) -> Scratch {
    let scratch = v1::compacted().stored();
    copy.insert(&open(&scratch.path(DATABASE)));
    scratch
}

#[test]
fn an_upgraded_session_is_one_session_with_each_boundary_once() {
    let session = upgraded(&copy([v2::user("later"), v2::keeping(8, "second")])).session();
    assert_eq!(session.boundaries.len(), 2);
    assert_eq!(windows(&session, 0).1, ["gist", "recent", "kept", "next"]);
    assert_eq!(texts(&session, &session.boundaries[0].followed[0]), ["next", "done", "later"]);
    assert_eq!(session.boundaries[1].previous, Previous::Boundary(0));
}

#[test]
fn a_later_boundary_starts_from_the_lossy_copy_and_shares_the_entries_that_did_not_change() {
    let session = upgraded(&copy([v2::compaction("second")])).session();
    assert_eq!(windows(&session, 1).0, ["gist", "recent", "next", "done"]);
    let before = session.boundaries[1].before.as_ref().unwrap();
    assert_eq!(entry(&session, before, "gist").origin, Origin::Copy);
    assert!(before.iter().skip(2).eq(session.boundaries[0].followed[0].iter()));
}

#[test]
fn a_boundary_of_1_x_is_found_when_2_x_has_none() {
    let scratch = upgraded(&copy([]));
    alter(&scratch, "DELETE FROM session_message WHERE type = 'compaction'");
    let (sessions, _) = read(&scratch.path(DATABASE), Depth::Boundaries);
    assert_eq!(sessions[0].boundaries.len(), 1);
}

#[test]
fn a_fork_of_the_copy_has_the_key_of_the_1_x_boundary() {
    let scratch = upgraded(&copy([]));
    copy([]).fork().insert(&open(&scratch.path(DATABASE)));
    let sessions = scratch.sessions();
    let (original, forked) = (&sessions[0].boundaries[0], &sessions[1].boundaries[0]);
    assert_eq!(original.key, forked.key);
    assert_eq!((original.inherited, forked.inherited), (false, true));
}

#[test]
fn a_boundary_that_2_x_reverted_is_not_on_the_live_branch() {
    let scratch = upgraded(&copy([v2::user("instead")]));
    alter(&scratch, "DELETE FROM session_message WHERE id IN ('msg_4', 'msg_6', 'msg_7')");
    let session = scratch.session();
    assert_eq!((session.boundaries.len(), session.head), (1, None));
    assert_eq!(texts(&session, &session.live), ["old", "dropped", "recent", "kept", "instead"]);
}

#[test]
fn a_session_that_only_one_generation_lists_is_read_by_its_rules() {
    let sessions = upgraded(&v2::compacted().renamed("ses_b")).sessions();
    let counts: Vec<_> = sessions.iter().map(|s| (&*s.id, s.boundaries.len())).collect();
    assert_eq!(counts, [("ses_a", 1), ("ses_b", 1)]);
}

#[test]
fn the_session_message_table_of_1_x_is_not_a_second_copy() {
    let scratch = upgraded(&v2::compacted().renamed("ses_b").with("id", "ses_a"));
    alter(&scratch, "DROP TABLE session_v2");
    assert_eq!(scratch.session().boundaries.len(), 1);
}
