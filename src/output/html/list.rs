//! Lists that are cut short and say so.

use serde::Serialize;

/// The start of a ranked list.
#[derive(Serialize)]
pub(super) struct List<T> {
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
}
