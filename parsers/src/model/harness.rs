//! Whose session it is.

use std::fmt;

/// A coding agent's harness, known by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Harness(pub(crate) &'static str);

impl Harness {
    /// Its name, such as `claude`.
    pub fn name(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for Harness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}
