//! Recognises a record from what is left of it.

use memchr::memmem;

/// A member that gives away what a record was, even if that is cut or of an unknown shape.
///
/// Text that only quotes one does not show it, since the quotes in a string are escaped.
#[derive(Clone, Copy)]
pub(crate) struct Sign {
    pub name: &'static str,
    /// How the member's JSON text starts.
    pub value: &'static str,
}

impl Sign {
    pub fn is_in(self, json: &str) -> bool {
        let name = format!("\"{}\"", self.name);
        memmem::find_iter(json.as_bytes(), &name)
            .filter_map(|at| json[at + name.len()..].trim_ascii_start().strip_prefix(':'))
            .any(|value| value.trim_ascii_start().starts_with(self.value))
    }
}
