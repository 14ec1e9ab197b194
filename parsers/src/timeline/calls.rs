//! Pairs each tool result with its call, and finds the skill bodies and the user's words in results.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::ops::Range;

use foldhash::quality::FixedState;
use rustc_hash::FxHashMap;

use crate::model::{Action, Entries, EntryId, Loader, Role, Stamp};
use crate::tools::{Answers, asks_the_user, is_refusal, printed_skills};

/// The entries of each call and of its result, by the harness's id for the call.
pub(crate) struct Calls<Id: ?Sized = str> {
    /// By a hash of the id, which keeps a long session's table small.
    named: FxHashMap<u64, Pair>,
    /// The unanswered calls that have no id. Their results are taken to come in the same order.
    unnamed: VecDeque<EntryId>,
    id: PhantomData<Id>,
}

struct Pair {
    call: Option<EntryId>,
    output: Option<EntryId>,
}

impl<Id: ?Sized> Default for Calls<Id> {
    fn default() -> Self {
        Self { named: FxHashMap::default(), unnamed: VecDeque::new(), id: PhantomData }
    }
}

impl<Id: Hash + ?Sized> Calls<Id> {
    /// A newer call with the same id takes the place of an older one.
    pub fn insert(&mut self, id: &Id, call: EntryId) {
        self.named.insert(hash(id), Pair { call: Some(call), output: None });
    }

    pub fn get(&self, id: &Id) -> Option<EntryId> {
        self.named.get(&hash(id))?.call
    }

    /// Notes the first entry of a result, and returns its call if that is on disk.
    pub fn answer(&mut self, id: &Id, output: EntryId) -> Option<EntryId> {
        let pair = self.named.entry(hash(id)).or_insert(Pair { call: None, output: None });
        pair.output = Some(output);
        pair.call
    }

    /// The first entry of the newest result that was noted by [`answer`](Self::answer).
    pub fn output(&self, id: &Id) -> Option<EntryId> {
        self.named.get(&hash(id))?.output
    }

    pub fn insert_unnamed(&mut self, call: EntryId) {
        self.unnamed.push_back(call);
    }

    /// The call that a result without an id answers.
    pub fn answer_unnamed(&mut self) -> Option<EntryId> {
        self.unnamed.pop_front()
    }

    /// Gives up on the results of the unnamed calls that came before that entry.
    pub fn abandon_unnamed(&mut self, before: EntryId) {
        self.unnamed.drain(..self.unnamed.partition_point(|&call| call < before));
    }

    pub fn clear(&mut self) {
        self.named.clear();
        self.unnamed.clear();
    }
}

fn hash(id: impl Hash) -> u64 {
    FixedState::default().hash_one(id)
}

/// What a tool returned, as the model got it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Output<'a> {
    /// The call that it answers, if that is on disk.
    pub call: Option<EntryId>,
    pub text: &'a str,
    pub failed: bool,
    /// Whether the harness left part of it out.
    pub cut: bool,
    /// Whether the record says that the user refused or interrupted the call. The usual wordings
    /// of a failed result are recognised without this.
    pub refused: bool,
    pub skill: Skill<'a>,
}

/// What a parser knows of the skill in a result. Any `SKILL.md` that the call printed is found
/// without its help.
#[derive(Clone, Copy, Default)]
pub(crate) enum Skill<'a> {
    #[default]
    Unknown,
    /// The harness's skill tool returns the body, so the result is whichever skill was asked for.
    AskedFor { path: Option<&'a str> },
    /// The harness's wrapper or catalogue says which skill the result is.
    Named { name: &'a str, path: Option<&'a str>, loader: Loader },
}

impl<'a> Output<'a> {
    pub fn new(call: Option<EntryId>, text: &'a str, failed: bool) -> Self {
        Self { call, text, failed, ..Self::default() }
    }

    /// Appends it as one entry, or as a skill body for each skill in it. A question tool's answers
    /// follow as the user's own entries.
    pub fn push(self, entries: &mut Entries, stamp: Stamp) -> Range<EntryId> {
        let asks =
            |&call: &EntryId| !self.failed && entries[call].call().is_some_and(asks_the_user);
        let answers =
            self.call.filter(asks).and_then(|call| Answers::of(&entries.text(call), self.text));
        let text = answers.as_ref().map_or(self.text, |answers| &answers.rest);
        let start = Output { text, ..self }.push_parts(entries, stamp);
        entries.get_mut(start).refused = self.refused || self.failed && is_refusal(self.text);
        for (question, answer) in answers.iter().flat_map(|answers| &answers.given) {
            entries.push_answer(question, answer, stamp);
        }
        entries.since(start)
    }

    fn push_parts(self, entries: &mut Entries, stamp: Stamp) -> EntryId {
        let Self { call, text, failed, cut, skill, .. } = self;
        let asked = call.and_then(|call| entries[call].call());
        let action = asked.map(|asked| &asked.action);
        let printed = asked.map(|asked| printed_skills(asked, failed, text)).unwrap_or_default();
        let ends = printed.iter().skip(1).map(|next| next.start).chain([text.len()]);
        let bodies = printed.iter().zip(ends).map(|(skill, end)| {
            (Role::skill(skill.name, Some(skill.path), call, Loader::File), &text[skill.start..end])
        });
        let mut bodies: Vec<_> = bodies.collect();
        let known = match (skill, action) {
            _ if failed || bodies.len() > 1 => None,
            (Skill::Named { name, path, loader }, _) => Some(Role::skill(name, path, call, loader)),
            (Skill::AskedFor { path }, Some(Action::LoadSkill(name))) => {
                Some(Role::skill(name, path, call, Loader::Harness))
            }
            _ => None,
        };
        bodies.retain(|_| known.is_none());
        let whole = bodies.is_empty().then(|| known.unwrap_or(Role::ToolOutput { call, failed }));
        let (start, partial) = (entries.next_id(), action == Some(&Action::Read { partial: true }));
        for (role, text) in whole.map(|role| (role, text)).into_iter().chain(bodies) {
            entries.push(role, text, stamp);
        }
        entries.cut_since(start, cut || partial);
        start
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Call, SourceId};

    fn stamp() -> Stamp {
        Stamp::new(SourceId(0), 1, None)
    }

    #[test]
    fn a_result_without_an_id_answers_the_oldest_call_that_still_waits() {
        let mut calls = Calls::<str>::default();
        (0..3).for_each(|call| calls.insert_unnamed(EntryId(call)));
        calls.abandon_unnamed(EntryId(1));
        let answered = [(); 3].map(|()| calls.answer_unnamed());
        assert_eq!(answered, [Some(EntryId(1)), Some(EntryId(2)), None]);
    }

    #[test]
    fn the_output_of_reading_a_skill_file_is_a_skill_body_unless_it_failed() {
        let mut entries = Entries::default();
        let call = Call::new("bash", r#"{"command":"cat skills/deploy/SKILL.md"}"#);
        let call = Some(entries.push_call(call, stamp()));
        let body = Output::new(call, "Deploy with care.", false).push(&mut entries, stamp()).start;
        let error = Output::new(call, "No such file", true).push(&mut entries, stamp()).start;
        let path = Some("skills/deploy/SKILL.md");
        assert_eq!(entries[body].role, Role::skill("deploy", path, call, Loader::File));
        assert_eq!(entries[error].role, Role::ToolOutput { call, failed: true });
    }

    #[test]
    fn a_command_that_prints_several_skills_gives_a_body_for_each() {
        let mut entries = Entries::default();
        let call = Some(entries.push_call(Call::shell("sh", "cat a/SKILL.md b/SKILL.md"), stamp()));
        let (a, b) = ("$ cat\n---\nname: a\n---\nA.\n", "---\nname: b\n---\nB.");
        let ids = Output::new(call, &[a, b].concat(), false).push(&mut entries, stamp());
        let found = EntryId::each(ids).map(|id| (entries[id].role.clone(), entries.text(id)));
        let body = |name, path| Role::skill(name, Some(path), call, Loader::File);
        let expected = [(body("a", "a/SKILL.md"), a.into()), (body("b", "b/SKILL.md"), b.into())];
        assert_eq!(found.collect::<Vec<_>>(), expected);
    }
}
