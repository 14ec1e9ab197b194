//! The secrets whose label is in an earlier entry: a question, a command or a page's snapshot.

use compaudit_parsers::{Action, Entry, EntryId, Origin, Role};
use rustc_hash::FxHashMap;

use super::Reader;
use crate::identifier::credential::{Labelled, Printing, Secrets, Typing};

/// A call that types a secret is no longer.
const LONGEST_TYPING: usize = 1024;

/// A question that asks the model for a secret and for nothing else is no longer.
const LONGEST_QUESTION: usize = 120;

/// How many messages before a lone word may announce it as a secret.
const TALK_REACH: usize = 4;

/// How many entries before a call may show the field that it types into.
const SNAPSHOT_REACH: usize = 12;

/// The calls that may print or type a secret. They are noted while their text is at hand, so that
/// only the few entries around them are read a second time.
#[derive(Default)]
pub(super) struct Exchanges {
    printing: FxHashMap<EntryId, Printing>,
    typing: Vec<EntryId>,
}

impl Exchanges {
    pub fn note(&mut self, id: EntryId, entry: &Entry, text: &str) {
        let Some(call) = entry.call() else { return };
        let printing = match &call.action {
            Action::Shell { command } => text.get(command.clone()).and_then(Printing::by_script),
            Action::Read { .. } => call.paths.iter().find_map(|path| Printing::by_reading(path)),
            Action::Other if text.len() <= LONGEST_TYPING && !Typing::all(text).is_empty() => {
                return self.typing.push(id);
            }
            _ => None,
        };
        self.printing.extend(printing.map(|printing| (id, printing)));
    }

    pub fn merge(&mut self, later: Self) {
        self.printing.extend(later.printing);
        self.typing.extend(later.typing);
    }

    pub fn secrets(&self, reader: Reader<'_>) -> Secrets {
        let entries = &reader.session().entries;
        let mut secrets = Secrets::default();
        let mut last_said = None;
        // A short question of the user's which the model is answering.
        let mut open_question = None;
        let mut recent = Vec::new();
        // What the user and the model have said to each other.
        let mut talk = Vec::new();
        for (id, entry) in entries.iter() {
            match &entry.role {
                Role::User => {
                    let reply = reader.text(id);
                    // It may answer the model's last words, or a prompt that a tool printed since.
                    let last = recent.last().copied().filter(|&last| Some(last) != last_said);
                    let questions = last_said.into_iter().chain(last).map(|id| reader.text(id));
                    for question in questions.chain(entries.question(id).map(Into::into)) {
                        secrets.learn(Labelled::of_reply(&question, &reply));
                        secrets.learn(Labelled::of_lone_word(&question, &reply));
                    }
                    let earlier = talk.iter().rev().take(TALK_REACH).map(|&id| reader.text(id));
                    secrets.learn(Labelled::of_late_word(earlier, &reply));
                    talk.push(id);
                    let is_question = reply.len() <= LONGEST_QUESTION && reply.ends_with('?');
                    open_question = is_question.then_some(reply);
                }
                Role::Assistant if entry.origin == Origin::Original || last_said.is_none() => {
                    last_said = Some(id);
                    if !entries.is_reasoning(id) {
                        talk.push(id);
                    }
                    if let Some(question) = &open_question {
                        secrets.learn(Labelled::of_answer(question, &reader.text(id)));
                    }
                }
                Role::ToolCall(call) => {
                    if self.typing.binary_search(&id).is_ok() {
                        let text = reader.text(id);
                        secrets.learn(Labelled::of_call(&call.tool, &text));
                        typed(&text, &recent, reader, &mut secrets);
                    }
                }
                // The output of a command that the user typed has no call.
                Role::ToolOutput { call: None, failed } => {
                    let typed = recent.last().filter(|&&last| entries[last].role == Role::User);
                    let printing = typed.and_then(|&last| Printing::by_script(&reader.text(last)));
                    if let Some(printing) = printing {
                        secrets.learn(printing.secrets(&reader.text(id), *failed));
                    }
                }
                Role::ToolOutput { call: Some(call), failed } => {
                    if let Some(printing) = self.printing.get(call) {
                        secrets.learn(printing.secrets(&reader.text(id), *failed));
                    }
                }
                _ => continue,
            }
            recent.push(id);
        }
        secrets
    }
}

/// Learns what a call types, if one of the entries before it shows that to be a secret.
fn typed(call: &str, earlier: &[EntryId], reader: Reader<'_>, secrets: &mut Secrets) {
    for typing in Typing::all(call) {
        // With no name for its field, it goes where the last call or its output left the cursor.
        let reach = if typing.field.is_some() { SNAPSHOT_REACH } else { 2 };
        for &id in earlier.iter().rev().take(reach) {
            secrets.learn(Labelled::of_typing(&reader.text(id), &typing));
        }
    }
}
