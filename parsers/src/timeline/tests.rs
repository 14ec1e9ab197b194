use super::*;
use crate::model::{Harness, Role, SourceId};

fn stamp() -> Stamp {
    Stamp::new(SourceId(0), 1, None)
}

impl Timeline {
    fn empty() -> Self {
        Self::new(Session::new(Harness("test"), "id", "file"))
    }

    fn hear(&mut self, text: &str) {
        let entry = self.session.entries.push(Role::User, text, stamp());
        self.say([entry]);
    }

    fn reply(&mut self, text: &str, tokens: u64) {
        self.request(stamp(), Some("model"), Some(Tokens { input: tokens, ..Tokens::default() }));
        self.hear(text);
    }

    fn summarise(&mut self, text: &str) {
        let boundary = self.boundary(text, Kind::Summary, stamp());
        let summary = self.session.entries.push(Role::Summary, text, stamp());
        self.cut(boundary, Window::from_iter([summary]));
    }

    fn done(self) -> Session {
        self.finish(&mut Problems::default())
    }
}

fn texts(session: &Session, window: &Window) -> String {
    window.iter().map(|id| session.entries.text(id)).collect::<Vec<_>>().join(" ")
}

fn followed(session: &Session, boundary: usize) -> Vec<String> {
    session.boundaries[boundary].followed.iter().map(|window| texts(session, window)).collect()
}

#[test]
fn a_boundary_gets_its_windows_and_sizes_from_the_requests_around_it() {
    let mut timeline = Timeline::empty();
    timeline.hear("ask");
    timeline.reply("answer", 900);
    timeline.summarise("summary");
    timeline.hear("next");
    timeline.reply("one", 100);
    timeline.reply("two", 200);
    let session = timeline.done();
    let boundary = &session.boundaries[0];
    assert_eq!(texts(&session, boundary.before.as_ref().unwrap()), "ask answer");
    assert_eq!(texts(&session, &boundary.after), "summary next");
    assert_eq!((boundary.tokens_before, boundary.tokens_after), (Some(900), Some(100)));
    assert_eq!(followed(&session, 0), ["next one two"]);
    assert_eq!(texts(&session, &session.live), "summary next one two");
}

#[test]
fn an_abandoned_branch_comes_after_the_live_one_and_leaves_no_usage() {
    let mut timeline = Timeline::empty();
    timeline.summarise("first");
    timeline.reply("shared", 1);
    let fork = timeline.mark();
    timeline.reply("undone", 2);
    timeline.summarise("abandoned");
    timeline.end_branch();
    timeline.return_to(fork);
    timeline.reply("redone", 3);
    timeline.summarise("second");
    let session = timeline.done();
    assert_eq!(followed(&session, 0), ["shared redone", "shared undone"]);
    assert_eq!(session.boundaries[2].previous, Previous::Boundary(0));
    assert_eq!(session.usage.iter().map(|usage| usage.tokens).collect::<Vec<_>>(), [1, 3]);
    assert_eq!(session.head, Some(2));
}

#[test]
fn what_is_taken_back_is_on_no_branch() {
    let mut timeline = Timeline::empty();
    timeline.summarise("summary");
    timeline.reply("kept", 1);
    let point = timeline.mark();
    timeline.reply("dropped", 2);
    timeline.take_back(point);
    let session = timeline.done();
    assert_eq!(followed(&session, 0), ["kept"]);
    assert_eq!(session.usage.len(), 1);
}

#[test]
fn a_gap_leaves_the_history_unknown_and_ends_at_the_next_summary() {
    let mut timeline = Timeline::empty();
    timeline.admit_lost_start();
    timeline.admit(Fidelity::Partial("no start"));
    timeline.summarise("first");
    timeline.summarise("second");
    let session = timeline.done();
    let [first, second] = &session.boundaries[..] else { panic!() };
    assert_eq!((first.previous, &first.before), (Previous::Unknown, &None));
    assert_eq!(second.fidelity, Fidelity::Exact);
}

#[test]
fn a_trail_of_many_runs_is_dropped_without_recursion() {
    let mut trail = Trail::default();
    (0..500_000).for_each(|n| trail.push(EntryId(2 * n)));
    let copy = trail.clone();
    drop(trail);
    assert_eq!(copy.window().len(), 500_000);
}
