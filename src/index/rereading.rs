//! How much a session's agent reads again when nothing has been taken from it.

use compaudit_parsers::{Action, EntryId, Role, Session, Window};
use rustc_hash::FxHashMap;

use super::{Index, KnownLines};

impl Index<'_> {
    /// The tokens that an ordinary call of that boundary's session spends on reading a file again.
    ///
    /// It is measured as the cost of a boundary is, but where nothing happened: between two calls
    /// in the later half of a window that a compaction ended, averaged over all such points. An
    /// earlier point would have too few files behind it to compare with a boundary.
    pub fn usual_reread_rate(&self, position: usize) -> f64 {
        self.reread_rates.get_or_init(|| of_each_boundary(self))[position]
    }

    /// What a call that read a file returned. A window does not tell, since a prune may have
    /// cleared it.
    pub fn returned_by(&self, call: EntryId) -> Option<EntryId> {
        self.returned.get_or_init(|| outputs_of_reads(self.session)).get(&call).copied()
    }
}

/// It is the same throughout a session. In a family, a member's also counts what it inherited.
fn of_each_boundary(index: &Index<'_>) -> Vec<f64> {
    let session = index.session;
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
            let own = window.map_or([0.0; 2], |window| within(index, window));
            on_branch.push(plus(earlier(&on_branch, position), own));
            sum = plus(sum, own);
        }
        rates.resize(positions.end, sum[1] / 4.0 / sum[0].max(1.0));
    }
    rates
}

/// The longest output of each call that read a file and did not fail.
fn outputs_of_reads(session: &Session) -> FxHashMap<EntryId, EntryId> {
    let entries = &session.entries;
    let mut outputs = FxHashMap::default();
    for (id, entry) in entries.iter() {
        if let Role::ToolOutput { call: Some(call), failed: false } = entry.role
            && entries[call].call().is_some_and(|call| call.files_read().next().is_some())
        {
            let longest = outputs.entry(call).or_insert(id);
            if entry.bytes() > entries[*longest].bytes() {
                *longest = id;
            }
        }
    }
    outputs
}

/// A call's reading or editing of one file.
struct Touch {
    /// The entry that has the file's text: a read's output, or an edit's call.
    text: EntryId,
    /// How many points come before it.
    points: usize,
    /// For a read, how many files it printed.
    files_read: Option<usize>,
}

/// How many calls a window has, and the bytes that they would read again.
///
/// A line that is read counts once for every point that parts it from its first showing, and a call
/// once for every point before it.
fn within(index: &Index<'_>, window: &Window) -> [f64; 2] {
    let entries = &index.session.entries;
    let calls: Vec<_> = window.iter().filter_map(|id| Some((id, entries[id].call()?))).collect();
    let mut files = FxHashMap::<_, Vec<_>>::default();
    let mut calls_after = 0;
    for (place, &(id, call)) in calls.iter().enumerate() {
        let points = (place + 1).saturating_sub(calls.len().div_ceil(2));
        let mut note = |path, text, files_read| {
            let touches = files.entry(index.paths.key(path)).or_default();
            touches.push(Touch { text, points, files_read });
        };
        if call.action == Action::Edit {
            call.paths.iter().for_each(|path| note(path.as_str(), id, None));
        } else if let Some(output) = index.returned_by(id) {
            let count = call.files_read().count();
            call.files_read().for_each(|path| note(path, output, Some(count)));
        }
        calls_after += points;
    }
    let bytes: usize = files.values().map(|touches| read_again(index, touches)).sum();
    let calls = calls.len() as f64;
    [calls, calls * bytes as f64 / calls_after.max(1) as f64]
}

/// The bytes of one file's reads, each times the points since it was first shown.
fn read_again(index: &Index<'_>, touches: &[Touch]) -> usize {
    let can_count = |touch: &Touch| touch.files_read.is_some() && touch.points > touches[0].points;
    // Most files are not read twice, and their text is then not needed.
    let Some(last) = touches.iter().rposition(can_count) else { return 0 };
    let mut known = KnownLines::default();
    let mut sum = 0;
    for (place, touch) in touches[..=last].iter().enumerate() {
        let text = index.text(touch.text);
        let mut bytes = 0;
        let found = |length, first| bytes += length * (touch.points - first);
        if place < last {
            known.find_and_learn(&text, touch.points, found);
        } else {
            known.find_in(&text, found);
        }
        if let Some(files) = touch.files_read {
            sum += bytes.min(text.len() / files * (touch.points - touches[0].points));
        }
    }
    sum
}
