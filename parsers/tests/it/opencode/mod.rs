mod build;
mod sqlite;
mod stores;
mod testdata;
mod upgrade;
mod v1;
mod v2;

use compaudit_parsers::{Entry, Problem, Session, Severity, Window};

/// The entry of a window whose text starts so.
fn entry<'s>(session: &'s Session, window: &Window, start: &str) -> &'s Entry {
    let found = window.iter().find(|&id| session.entries.text(id).starts_with(start));
    &session.entries[found.unwrap_or_else(|| panic!("no entry starts with {start:?}"))]
}

fn severities(problems: &[Problem]) -> Vec<Severity> {
    problems.iter().map(|problem| problem.severity).collect()
}
