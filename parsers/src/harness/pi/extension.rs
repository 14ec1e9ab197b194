//! What an extension keeps in a compaction's `details`, to send in the place of the summary.

use crate::Role;
use crate::read::content::TextBlock;
use crate::read::json::{Fields, Raw, TextOr};

/// The readable messages of a `replacementHistory` that has an encrypted summary. `None` if the
/// details have no such history, at their top or in a section of one extension's own.
pub(super) fn encrypted_history(details: Raw<'_>) -> Option<Vec<(Role, String)>> {
    let details = details.fields()?;
    let in_section = || details.0.iter().find_map(|(_, section)| history(&section.fields()?));
    let items = history(&details).or_else(in_section)?;
    let is_summary = |item: &Fields<'_>| {
        item.has("encrypted_content")
            && item.text("type").is_some_and(|kind| kind.contains("compaction"))
    };
    items.iter().any(is_summary).then(|| items.iter().filter_map(message).collect())
}

fn history<'a>(holder: &Fields<'a>) -> Option<Vec<Fields<'a>>> {
    holder.value("replacementHistory")
}

fn message(item: &Fields<'_>) -> Option<(Role, String)> {
    let role = match &*item.text("role")? {
        "user" => Role::User,
        "assistant" => Role::Assistant,
        _ => Role::Injected,
    };
    let content: TextOr<'_, TextBlock<'_>> = item.value("content")?;
    Some((role, content.text().into_owned()))
}
