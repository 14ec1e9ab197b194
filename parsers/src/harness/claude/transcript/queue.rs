//! Messages that the user typed while the agent was working.
//!
//! Before release 2.1.100 only `queue-operation` lines show them: `enqueue` with the text, then
//! `remove` when the model got it in mid-turn, `dequeue` when it became a prompt with a row of its
//! own, or `popAll` when the user took it back.

use std::collections::VecDeque;

use crate::harness::claude::notice;
use crate::model::Stamp;

/// The release from which a `queued_command` attachment holds the message.
const FIRST_WITH_ATTACHMENT: [u32; 3] = [2, 1, 100];

/// Each waiting item. `None` stands for one of the harness's own notices.
#[derive(Default)]
pub(super) struct Queue(VecDeque<Option<(String, Stamp)>>);

impl Queue {
    /// Applies an operation, and returns the typed message that it delivers, if any.
    pub fn apply(
        &mut self,
        operation: &str,
        text: Option<&str>,
        stamp: Stamp,
    ) -> Option<(String, Stamp)> {
        match operation {
            "enqueue" => {
                let text = text.unwrap_or_default();
                let is_notice = notice::opens(text) || text.starts_with(r#"{"task_id":"#);
                self.0.push_back((!is_notice).then(|| (text.to_owned(), stamp)));
            }
            // Typed messages go first, and not every notice is ever logged as leaving.
            "dequeue" => {
                self.0.retain(Option::is_some);
                self.0.pop_front();
            }
            "popAll" => self.0.clear(),
            "remove" => {
                // A slash command waits for the end of the turn.
                let leaves = |item: &Option<(String, _)>| match (item, text) {
                    (Some((own, _)), Some(named)) => own == named,
                    (Some((own, _)), None) => !is_command(own),
                    (None, named) => named.is_none(),
                };
                return self.0.remove(self.0.iter().position(leaves)?)?;
            }
            _ => {}
        }
        None
    }
}

fn is_command(text: &str) -> bool {
    let name = text.strip_prefix('/').and_then(|rest| rest.split_whitespace().next());
    name.is_some_and(|name| !name.contains('/'))
}

/// Whether that release stores a delivered message nowhere else.
pub(super) fn is_only_record(release: &str) -> bool {
    release.split('.').map(|number| number.parse().unwrap_or(0)).lt(FIRST_WITH_ATTACHMENT)
}
