//! Matches a list that states the history again against what the history held.
//!
//! Many stores say what a compaction kept by writing the kept items out again, and a log of
//! requests repeats the whole history in each. An item that is found here keeps its entries, so its
//! text is held once and counts as kept rather than as new.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// The items of a history, each of which one item of a restated list can claim.
///
/// A key is whatever makes two items the same in the parser's format: an id, or a hash of content.
/// Of equal items the newest is claimed first, since it is the end of a history that is kept.
pub(crate) struct Earlier<K, T> {
    items: Vec<Slot<T>>,
    /// For each key that the history had, the newest item with it that is still unclaimed.
    newest: FxHashMap<K, Option<usize>>,
}

struct Slot<T> {
    /// `None` once it is claimed.
    item: Option<T>,
    /// The item before it that has the same key.
    equal: Option<usize>,
}

impl<K: Eq + Hash, T> Earlier<K, T> {
    /// For each key of a list, the item that it restates. An item without a key is always new.
    pub fn restate<I>(&mut self, list: I) -> Vec<Option<T>>
    where
        I: IntoIterator<Item = Option<K>, IntoIter: DoubleEndedIterator>,
    {
        // Going backwards leaves equal items in the order that they had.
        let mut kept: Vec<_> = list.into_iter().rev().map(|key| self.claim(&key?)).collect();
        kept.reverse();
        kept
    }

    /// The same for one item, where a parser learns a list's keys only as it writes the list.
    pub fn claim(&mut self, key: &K) -> Option<T> {
        let newest = self.newest.get_mut(key)?;
        let slot = &mut self.items[(*newest)?];
        *newest = slot.equal;
        slot.item.take()
    }

    /// Whether the history had an item with that key, claimed or not.
    pub fn had(&self, key: &K) -> bool {
        self.newest.contains_key(key)
    }

    /// The items that nothing has claimed, oldest first.
    pub fn dropped(self) -> impl Iterator<Item = T> {
        self.items.into_iter().filter_map(|slot| slot.item)
    }
}

impl<K: Eq + Hash, T> FromIterator<(K, T)> for Earlier<K, T> {
    /// Takes a history, oldest first.
    fn from_iter<I: IntoIterator<Item = (K, T)>>(history: I) -> Self {
        let history = history.into_iter();
        let mut items = Vec::with_capacity(history.size_hint().0);
        let mut newest = FxHashMap::default();
        newest.reserve(items.capacity());
        for (key, item) in history {
            let equal = newest.insert(key, Some(items.len())).flatten();
            items.push(Slot { item: Some(item), equal });
        }
        Self { items, newest }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter is a key, and its place is the item.
    fn history(keys: &str) -> Earlier<char, usize> {
        keys.chars().zip(0..).collect()
    }

    #[test]
    fn of_equal_items_the_newest_are_kept_in_their_order() {
        let mut earlier = history("ayaza");
        assert_eq!(earlier.restate("aza".chars().map(Some)), [Some(2), Some(3), Some(4)]);
        assert_eq!(Vec::from_iter(earlier.dropped()), [0, 1]);
    }

    #[test]
    fn an_item_is_claimed_once_and_one_without_a_key_is_new() {
        let mut earlier = history("ab");
        assert_eq!(earlier.restate([Some('a'), Some('a'), None]), [None, Some(0), None]);
        assert_eq!(earlier.claim(&'a'), None);
        assert!(earlier.had(&'a') && !earlier.had(&'c'));
    }
}
