//! `misattributed-quote`: the summary quotes as the user's what the user never wrote.

use super::{Definition, Evidence, Hit, Subject};
use crate::Settings;
use crate::audit::Misquotation;
use crate::report::Level;

pub(super) static RULE: Definition = Definition {
    name: "misattributed-quote",
    level: Level::Warning,
    subject: Subject::Quotation,
    title: "the summary quotes as the user's what the user never wrote",
    explanation: "\
The summary gives a quotation of eight or more words as the user's. Four fifths of it are in the \
assistant's own text, and it is in no message, command or tool output. Or it quotes the orders that \
the harness gave the summariser, such as not to call any tools. The agent will take it for a request, \
or for consent, that nobody gave. The rule is silent unless the whole history is on disk.

What to do: check what the agent did on the strength of those words, and tell it that they were \
not yours.",
};

pub(super) fn find(evidence: &Evidence, _: &Settings) -> Vec<Hit> {
    let hit = |quotation: &Misquotation| {
        let message = match quotation.written_at {
            Some(_) => "the summary quotes as the user's what only the assistant wrote",
            None => "the summary quotes as the user's the harness's orders to the summariser",
        };
        Hit {
            text: Some(quotation.text.clone()),
            place: Some(quotation.place.clone()),
            written_at: quotation.written_at.clone(),
            ..Hit::new(message)
        }
    };
    evidence.misquotations.iter().map(hit).collect()
}
