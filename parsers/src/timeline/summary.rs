//! A summary inside the harness's own words.

use crate::model::{Entries, Role, Stamp, Window};

/// The message that carries a summary, split by who wrote each part.
#[derive(Clone, Copy)]
pub(crate) struct Summary<'a> {
    pub opening: &'a str,
    /// What the model wrote.
    pub written: &'a str,
    /// What the harness added, such as where to find the dropped history.
    pub closing: &'a str,
}

impl<'a> Summary<'a> {
    /// What the model wrote is a piece even if it is blank, since an empty summary is a finding.
    pub fn pieces(self) -> impl Iterator<Item = (Role, &'a str)> {
        let stock = |text: &'a str| (!text.trim().is_empty()).then_some((Role::Boilerplate, text));
        [stock(self.opening), Some((Role::Summary, self.written)), stock(self.closing)]
            .into_iter()
            .flatten()
    }

    pub fn push(self, entries: &mut Entries, stamp: Stamp) -> Window {
        self.pieces().map(|(role, text)| entries.push(role, text, stamp)).collect()
    }
}
