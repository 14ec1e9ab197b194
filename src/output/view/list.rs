//! Lists that are cut short and say so.

use serde::Serialize;

use crate::output::words::grouped;

/// The start of a ranked list.
#[derive(Serialize)]
pub(crate) struct List<T> {
    pub shown: Vec<T>,
    /// How many items are left out.
    pub more: usize,
}

impl<T> List<T> {
    /// Takes no more than `limit` items, so those past it are never built.
    pub fn cut(
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        limit: usize,
    ) -> Self {
        let items = items.into_iter();
        Self { more: items.len().saturating_sub(limit), shown: items.take(limit).collect() }
    }

    /// The sentence that stands for the items that are left out, if any are.
    pub fn rest(&self) -> Option<String> {
        (self.more > 0).then(|| format!("--all lists {} more.", grouped(self.more as u64)))
    }
}
