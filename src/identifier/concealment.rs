//! Takes the whole ids out of a damaged spelling, which a public log may then show.

use super::credential::{Labelled, merged};
use super::scan::scan_colourless;
use super::{Names, Words, ellipsis};

/// What stands in for an id.
const ID: &str = "[id]";

pub(crate) fn without_whole_ids(spelling: &str) -> String {
    // In a path or a URL, an id may be whole although it touches the ellipsis.
    let mut parted = spelling.to_owned();
    for span in ellipsis::runs(spelling) {
        parted.replace_range(span.clone(), &" ".repeat(span.len()));
    }
    let is_place = parted.contains(['/', '\\']) || spelling.starts_with("arn:");
    let scanned = if is_place { &parted } else { spelling };
    let mut ids = Vec::new();
    scan_colourless(scanned, &Labelled::default(), Names::Skipped, Words::Known, &mut |mention| {
        // A cut id's own stem stays, but another id may be its prefix.
        let is_prefix = || spelling[mention.span.end..].starts_with(['-', '_', ':']);
        if mention.class.is_opaque()
            && !mention.text.starts_with("arn:")
            && (is_place || is_prefix())
        {
            ids.push(mention.span);
        }
    });
    let mut concealed = spelling.to_owned();
    for span in merged(ids).into_iter().rev() {
        concealed.replace_range(span, ID);
    }
    concealed
}
