//! The format of a needles file.

/// Each needle with its group. A `[name]` line starts a group; blank lines are ignored.
pub(super) fn parse(text: &str) -> impl Iterator<Item = (Option<&str>, &str)> {
    let mut group = None;
    text.lines().map(str::trim).filter(|line| !line.is_empty()).filter_map(move |line| {
        let name = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        match name.filter(|name| !name.contains(['[', ']'])) {
            Some(name) => {
                group = Some(name.trim()).filter(|name| !name.is_empty());
                None
            }
            None => Some((group, line)),
        }
    })
}
