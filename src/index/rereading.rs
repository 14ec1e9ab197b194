//! How much a session's agent reads again when nothing has been taken from it.

use compaudit_parsers::{Action, Kind, Role, Session, Window};
use rustc_hash::FxHashSet;

use super::Index;

impl Index<'_> {
    /// The tokens that an ordinary call of this session spends on reading a file again.
    ///
    /// It is measured as the cost of a boundary is, but at a point where nothing happened: the
    /// middle call of each window that a compaction ended.
    pub fn usual_reread_rate(&self) -> f64 {
        *self.reread_rate.get_or_init(|| {
            let returned = bytes_returned(self.session);
            let compactions = self.session.boundaries.iter().filter(|own| own.kind != Kind::Prune);
            let windows = compactions.flat_map(|own| &own.before);
            let halves = windows.map(|window| second_half(self, window, &returned));
            let (calls, bytes) = halves.fold((0, 0), |sum, own| (sum.0 + own.0, sum.1 + own.1));
            bytes as f64 / 4.0 / calls.max(1) as f64
        })
    }
}

/// By the index of each call. A window does not tell, since a prune may have cleared the output.
fn bytes_returned(session: &Session) -> Vec<usize> {
    let mut returned = vec![0; session.entries.len()];
    for (_, entry) in session.entries.iter() {
        if let Role::ToolOutput { call: Some(call), failed: false } = entry.role {
            returned[call.index()] = entry.bytes().max(returned[call.index()]);
        }
    }
    returned
}

/// The calls in the second half of a window, and the bytes that they read of the first half's files.
fn second_half(index: &Index<'_>, window: &Window, returned: &[usize]) -> (usize, usize) {
    let entries = &index.session.entries;
    let calls: Vec<_> = window.iter().filter_map(|id| Some((id, entries[id].call()?))).collect();
    let (first, second) = calls.split_at(calls.len() / 2);
    let mut touched = FxHashSet::default();
    for (_, call) in first {
        let edited = call.paths.iter().filter(|_| call.action == Action::Edit).map(String::as_str);
        touched.extend(call.files_read().chain(edited).map(|path| index.paths.key(path)));
    }
    let read_again = second.iter().filter_map(|(id, call)| {
        let again = call.files_read().filter(|path| touched.contains(&index.paths.key(path)));
        (returned[id.index()] * again.count()).checked_div(call.files_read().count())
    });
    (second.len(), read_again.sum())
}
