//! The recovery brief as data. These types are the contract of `recover --format json`.

use schemars::JsonSchema;
use serde::Serialize;

use crate::report::{Contents, Kind, Location, State, Work};

/// What an agent needs after a boundary, most urgent first. It displays as the agent should read it.
///
/// Credentials are masked. Nothing comes from tool output but identifiers and a plan that the user
/// approved.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Brief {
    /// The version of this contract.
    pub schema_version: u32,
    /// The harness that wrote the session.
    pub harness: &'static str,
    /// The session's id.
    pub session: String,
    /// The store that holds it; null if the budget has no room to say.
    pub source: Option<String>,
    /// The boundary's place in the session, from 1.
    pub boundary: usize,
    /// What replaced the history.
    pub kind: Kind,
    /// Whether some of the history is not on disk, so that more may be lost than is listed.
    pub history_missing: bool,
    /// The file in which a hook wrote the ledger before the boundary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ledger: Option<String>,
    /// The skills whose instructions are gone.
    pub skills: Section<UnloadedSkill>,
    /// The identifiers that the summary damaged.
    pub corrections: Section<Correction>,
    /// The files whose contents are gone, those that the new context does not name in full first.
    pub files: Section<LostFile>,
    /// The plan that the user approved last, unless the new context has it.
    pub plan: Option<Message>,
    /// The user's words on the branch that the new context does not quote, oldest first.
    pub messages: Section<Message>,
    /// What was already done outside the checkout, oldest first.
    pub done: Section<Done>,
    /// The last long lists that the user was shown, oldest first.
    pub lists: Section<ShownList>,
    /// What was unfinished, that of the last turn or two first.
    pub open_work: Section<Work>,
    /// The lost identifiers that no other section names, most recently seen first.
    pub identifiers: Section<String>,
    /// The budget that holds everything; null if nothing was left out.
    pub whole_length: Option<usize>,
    /// The working directory. The text gives paths from there.
    #[serde(skip)]
    pub(super) cwd: Option<String>,
    /// How many items of `open_work` belong to the last turn or two.
    #[serde(skip)]
    pub(super) recent_work: usize,
    #[serde(skip)]
    pub(super) plan_left_out: bool,
    /// Whether the text says what was left out. It does not if all of that is spare.
    #[serde(skip)]
    pub(super) names_recover: bool,
    /// Whether the text ends by naming `recall`, as it does in all but the smallest budgets.
    #[serde(skip)]
    pub(super) names_recall: bool,
}

impl Brief {
    /// Whether the boundary took nothing that is worth telling.
    pub fn is_empty(&self) -> bool {
        self.whole_length.is_none()
            && self.skills.items.is_empty()
            && self.corrections.items.is_empty()
            && self.files.items.is_empty()
            && self.plan.is_none()
            && self.messages.items.is_empty()
            && self.done.items.is_empty()
            && self.lists.items.is_empty()
            && self.open_work.items.is_empty()
            && self.identifiers.items.is_empty()
    }

    /// Whether an item, or a part of one, has been taken out.
    pub(super) fn has_left_out(&self) -> bool {
        let counts = [
            self.skills.left_out,
            self.corrections.left_out,
            self.files.left_out,
            self.messages.left_out,
            self.done.left_out,
            self.lists.left_out,
            self.open_work.left_out,
            self.identifiers.left_out,
        ];
        self.plan_left_out || self.has_cut_text() || counts.iter().any(|&count| count > 0)
    }

    /// Whether the plan or a message is given only in part.
    pub(super) fn has_cut_text(&self) -> bool {
        self.plan.iter().chain(&self.messages.items).any(|text| text.characters_left_out > 0)
    }
}

/// One part of a brief.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "{T}Section")]
#[non_exhaustive]
pub struct Section<T> {
    /// What is given.
    pub items: Vec<T>,
    /// How many more there are.
    pub left_out: usize,
}

impl<T> From<Vec<T>> for Section<T> {
    fn from(items: Vec<T>) -> Self {
        Self { items, left_out: 0 }
    }
}

/// A skill that must be read again before it is used.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct UnloadedSkill {
    /// Its name.
    pub name: String,
    /// Its `SKILL.md`, where the store says; relative if it is under the working directory.
    pub path: Option<String>,
    /// Evicted, partial or unknown.
    pub state: State,
    /// Whether it has been read again since the boundary.
    pub reloaded: bool,
}

/// A spelling in the summary that is cut, altered or made up.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Correction {
    /// As the summary has it.
    pub text: String,
    /// What it stands for, if exactly one identifier fits.
    pub whole: Option<String>,
    /// The identifiers that fit, at most 20.
    pub candidates: Vec<String>,
    /// Whether a short brief leaves it out.
    #[serde(skip)]
    pub(super) is_spare: bool,
}

/// A file that the agent had read or edited, or that the summary's closing part names.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LostFile {
    /// Its path, as the agent last spelled it.
    pub path: String,
    /// Whether the agent had changed it.
    pub edited: bool,
    /// Gone, partial or unknown.
    pub contents: Contents,
    /// Whether a short brief leaves it out.
    #[serde(skip)]
    pub(super) is_spare: bool,
}

/// Something that the user typed or approved.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Message {
    /// Its words.
    pub text: String,
    /// What the agent had asked, if the message is an answer that says little by itself.
    pub question: Option<String>,
    /// The items of the agent's last reply that it picks by number or letter.
    pub chosen: Vec<String>,
    /// The message's first words, if the new context quotes its start and `text` is the rest.
    pub follows: Option<String>,
    /// How many characters were taken out of it.
    pub characters_left_out: usize,
    /// Where it is.
    pub location: Location,
    #[serde(skip)]
    pub(super) genre: Genre,
    /// Whether a short brief leaves it out.
    #[serde(skip)]
    pub(super) is_spare: bool,
}

impl Message {
    pub(super) fn new(text: String, location: Location, genre: Genre) -> Self {
        Self {
            text,
            question: None,
            chosen: Vec::new(),
            follows: None,
            characters_left_out: 0,
            location,
            genre,
            is_spare: false,
        }
    }
}

/// An action outside the checkout that succeeded, such as a comment, a ticket or a release.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Done {
    /// What was done, and to what, the last time.
    pub action: String,
    /// The ids of the things to which it was done, the last first.
    pub targets: Vec<String>,
    /// How often it was done.
    pub times: usize,
    /// The URL of what it made, if the tool printed just one.
    pub address: Option<String>,
    /// Where its last call is.
    pub location: Location,
}

/// A reply of the agent that holds a long list.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ShownList {
    /// Its heading or its first line.
    pub title: String,
    /// Where it is. `recall --at` takes the line or the row.
    pub location: Location,
}

/// What sort of text a [`Message`] is, which decides how it is cut and how much it is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Genre {
    Prompt,
    /// Such as `yes` or `1-2`.
    BareReply,
    Plan,
}
