//! Recognises a record from what is left of it.

use memchr::memmem;

/// A text that ends within the value still shows it, if it has this much of it.
const TELLING: usize = r#""comp"#.len();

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
        let is_cut = |value: &str| value.len() >= TELLING && self.value.starts_with(value);
        memmem::find_iter(json.as_bytes(), &name)
            .filter_map(|at| json[at + name.len()..].trim_ascii_start().strip_prefix(':'))
            .map(str::trim_ascii_start)
            .any(|value| value.starts_with(self.value) || is_cut(value))
    }
}
