//! How much a session's agent reads again when nothing has been taken from it.

use compaudit_parsers::{Action, Kind, Role, Session, Window};
use rustc_hash::FxHashMap;

use super::Index;

impl Index<'_> {
    /// The tokens that an ordinary call of this session spends on reading a file again.
    ///
    /// It is measured as the cost of a boundary is, but where nothing happened: between two calls
    /// in the later half of a window that a compaction ended, averaged over all such points. An
    /// earlier point would have too few files behind it to compare with a boundary.
    pub fn usual_reread_rate(&self) -> f64 {
        *self.reread_rate.get_or_init(|| {
            let returned = bytes_returned(self.session);
            let compactions = self.session.boundaries.iter().filter(|own| own.kind != Kind::Prune);
            let windows = compactions.flat_map(|own| &own.before);
            let rates = windows.map(|window| rate_within(self, window, &returned));
            let (calls, bytes) = rates.fold((0.0, 0.0), |sum, (calls, bytes_a_call)| {
                (sum.0 + calls, sum.1 + calls * bytes_a_call)
            });
            bytes / 4.0 / f64::max(calls, 1.0)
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

/// How many calls a window has, and the bytes that each reads again.
///
/// A read counts once for every point that parts it from its file's first touch, and a call once
/// for every point before it.
fn rate_within(index: &Index<'_>, window: &Window, returned: &[usize]) -> (f64, f64) {
    let entries = &index.session.entries;
    let calls: Vec<_> = window.iter().filter_map(|id| Some((id, entries[id].call()?))).collect();
    let mut first_touched = FxHashMap::default();
    let (mut bytes, mut calls_after) = (0.0, 0.0);
    for (place, (id, call)) in calls.iter().enumerate() {
        let points = (place + 1).saturating_sub(calls.len().div_ceil(2)) as f64;
        let mut since_first_touch =
            |path: &str| points - *first_touched.entry(index.paths.key(path)).or_insert(points);
        let each = returned[id.index()] as f64 / call.files_read().count().max(1) as f64;
        bytes += call.files_read().map(|path| each * since_first_touch(path)).sum::<f64>();
        for path in call.paths.iter().filter(|_| call.action == Action::Edit) {
            since_first_touch(path);
        }
        calls_after += points;
    }
    (calls.len() as f64, bytes / f64::max(calls_after, 1.0))
}
