//! When each path was first passed to a tool or attached.

use compaudit_parsers::{EntryId, Role};
use rustc_hash::FxHashMap;

use super::Index;

/// By the whole path.
pub(super) type FirstTouched = FxHashMap<String, EntryId>;

impl Index<'_> {
    /// Whether an earlier entry, on any branch, passed that path to a tool or attached it.
    pub fn was_touched_before(&self, path: &str, entry: EntryId) -> bool {
        let first = self.first_touched.get_or_init(|| first_touched(self));
        first.get(&*self.paths.key(path)).is_some_and(|&first| first < entry)
    }
}

fn first_touched(index: &Index<'_>) -> FirstTouched {
    let mut first = FirstTouched::default();
    for (id, entry) in index.session.entries.iter() {
        let attached = if let Role::File(path) = &entry.role { Some(&**path) } else { None };
        let passed = entry.call().into_iter().flat_map(|call| &call.paths).map(String::as_str);
        for path in attached.into_iter().chain(passed) {
            first.entry(index.paths.key(path).into_owned()).or_insert(id);
        }
    }
    first
}
