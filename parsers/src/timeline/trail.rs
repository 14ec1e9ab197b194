//! A growing list of entries whose copies share their past.

use std::iter::successors;
use std::ops::Range;
use std::rc::Rc;

use crate::model::{EntryId, Window};

/// Entries mostly follow each other, so the list is a chain of runs, the newest first.
#[derive(Clone, Default)]
pub(super) struct Trail {
    run: Range<u32>,
    earlier: Option<Rc<Trail>>,
}

impl Trail {
    pub fn push(&mut self, EntryId(id): EntryId) {
        if self.run.is_empty() {
            self.run.start = id;
        } else if self.run.end != id {
            self.earlier = Some(Rc::new(std::mem::take(self)));
            self.run.start = id;
        }
        self.run.end = id + 1;
    }

    pub fn window(&self) -> Window {
        let links: Vec<_> = successors(Some(self), |link| link.earlier.as_deref()).collect();
        links.iter().rev().map(|link| EntryId(link.run.start)..EntryId(link.run.end)).collect()
    }
}

impl Drop for Trail {
    /// Dropping a long chain by recursion would overflow the stack.
    fn drop(&mut self) {
        while let Some(mut link) = self.earlier.take().and_then(Rc::into_inner) {
            self.earlier = link.earlier.take();
        }
    }
}
