//! Separates what a model wrote in a summary from what pi added to it.

use crate::{Kind, Role};

/// The lists of files that pi appends. A split turn repeats the previous summary whole, so they
/// can stand in the middle too.
const FILE_LISTS: [(&str, &str); 2] =
    [("<read-files>", "</read-files>"), ("<modified-files>", "</modified-files>")];

/// Stands between the summary of the history and that of the turn which was split.
const SPLIT_TURN: &str = "**Turn Context (split turn):**";

const STOCK_LINES: [&str; 2] = ["No prior history.", SPLIT_TURN];

/// Whether a turn was split, and one of the two requests for a summary was answered with nothing.
pub(super) fn has_empty_half(summary: &str) -> bool {
    let Some((history, turn)) = summary.rsplit_once(SPLIT_TURN) else { return false };
    let Some(history) = history.trim_end().strip_suffix("---") else { return false };
    let has_turn = parts(turn, Kind::Summary).iter().any(|(role, _)| *role == Role::Summary);
    history.trim().is_empty() || !has_turn
}

/// The parts of a compaction's `summary` in order, none of them blank.
pub(super) fn parts(summary: &str, kind: Kind) -> Vec<(Role, &str)> {
    let written = if kind == Kind::Opaque { Role::Digest } else { Role::Summary };
    let mut parts = Vec::new();
    // Where the text that is in no part yet starts, and the file list that is open.
    let (mut rest, mut list) = (0, None);
    let mut end = 0;
    for line in summary.split_inclusive('\n') {
        let start = end;
        end += line.len();
        let line = line.trim_end();
        if let Some(&(_, close)) = FILE_LISTS.iter().find(|&&(open, _)| open == line) {
            list = Some((start, close));
        } else if let Some((opened, _)) = list.take_if(|&mut (_, close)| close == line) {
            parts.push((written.clone(), &summary[rest..opened]));
            parts.push((Role::Injected, &summary[opened..end]));
            rest = end;
        } else if STOCK_LINES.contains(&line) {
            let above = summary[rest..start].trim_end();
            parts.push((written.clone(), above.strip_suffix("\n---").unwrap_or(above)));
            parts.push((Role::Boilerplate, line));
            (rest, list) = (end, None);
        }
    }
    parts.push((written, &summary[rest..]));
    let trimmed = parts.into_iter().map(|(role, text)| (role, text.trim()));
    trimmed.filter(|(_, text)| !text.is_empty()).collect()
}
