//! The long lists that the user was shown. A summary keeps their count, and the user then picks by
//! number.

use compaudit_parsers::{EntryId, Role};

use super::ShownList;
use super::listing::{has_long_list, number, prose};
use super::past::Past;
use crate::excerpt::marked_start;

const MOST: usize = 3;

/// How many characters of a title are given.
const TITLE: usize = 80;

/// The last few that the boundary dropped, oldest first.
pub(super) fn of(past: &Past<'_>) -> Vec<ShownList> {
    let entries = past.entries();
    let is_kept = |id, text: &str| {
        let mut after = past.boundary().after.iter();
        after.any(|kept| {
            entries[kept].bytes() == entries[id].bytes() && past.index.text(kept) == text
        })
    };
    let is_reply = |&id: &EntryId| entries[id].role == Role::Assistant && !entries.is_reasoning(id);
    let mut lists = Vec::<ShownList>::new();
    for id in past.boundary().before.iter().flat_map(|window| window.iter().rev()).filter(is_reply)
    {
        let text = past.index.text(id);
        if !has_long_list(&text) || is_kept(id, &text) {
            continue;
        }
        let title = title(&past.safe(&text, id));
        // The newer of two is the one that the user has in mind.
        if lists.iter().all(|later| later.title != title) {
            lists.push(ShownList { title, location: past.index.locate(id) });
        }
        if lists.len() == MOST {
            break;
        }
    }
    lists.reverse();
    lists
}

/// Its first heading, unless that is one of the items, or else its first line.
fn title(reply: &str) -> String {
    let mut before_items = prose(reply).take_while(|line| number(line).is_none());
    let heading = before_items.find(|line| line.starts_with('#'));
    let has_words = |line: &&str| line.contains(char::is_alphanumeric) && !line.starts_with('<');
    let line = heading.or_else(|| prose(reply).find(has_words));
    let plain = line.unwrap_or_default().replace(['*', '`'], "");
    marked_start(plain.trim_matches(['#', ':', ' ']), TITLE)
}
