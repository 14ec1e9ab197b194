//! How much a session's agent reads again when nothing has been taken from it.

use compaudit_parsers::{Action, Role, Session, Window};
use rustc_hash::FxHashMap;

use super::Index;

impl Index<'_> {
    /// The tokens that an ordinary call of that boundary's session spends on reading a file again.
    ///
    /// It is measured as the cost of a boundary is, but where nothing happened: between two calls
    /// in the later half of a window that a compaction ended, averaged over all such points. An
    /// earlier point would have too few files behind it to compare with a boundary.
    pub fn usual_reread_rate(&self, position: usize) -> f64 {
        self.reread_rates.get_or_init(|| of_each_boundary(self))[position]
    }
}

/// It is the same throughout a session. In a family, a member's also counts what it inherited.
fn of_each_boundary(index: &Index<'_>) -> Vec<f64> {
    let (session, returned) = (index.session, bytes_returned(index.session));
    // The calls and bytes of each boundary's window, with those of the earlier ones on its branch.
    let (mut on_branch, mut rates) = (Vec::<[f64; 2]>::new(), Vec::new());
    while rates.len() < session.boundaries.len() {
        let positions = session.owner(rates.len()).own();
        let earlier =
            |sums: &[_], at| index.branches.previous(at).map_or([0.0; 2], |own| sums[own]);
        let plus = |a: [f64; 2], b: [f64; 2]| [a[0] + b[0], a[1] + b[1]];
        let mut sum = earlier(&on_branch, positions.start);
        for position in positions.clone() {
            let boundary = &session.boundaries[position];
            let window = boundary.before.as_ref().filter(|_| boundary.is_compaction());
            let own = window.map_or([0.0; 2], |window| within(index, window, &returned));
            on_branch.push(plus(earlier(&on_branch, position), own));
            sum = plus(sum, own);
        }
        rates.resize(positions.end, sum[1] / 4.0 / sum[0].max(1.0));
    }
    rates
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

/// How many calls a window has, and the bytes that they would read again.
///
/// A read counts once for every point that parts it from its file's first touch, and a call once
/// for every point before it.
fn within(index: &Index<'_>, window: &Window, returned: &[usize]) -> [f64; 2] {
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
    [calls.len() as f64, calls.len() as f64 * (bytes / f64::max(calls_after, 1.0))]
}
