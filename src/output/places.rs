//! Short locations, for a page that has already named its session's source.

use std::path::Path;

use crate::inert;
use crate::report::Location;

pub(crate) struct Places<'a>(&'a str);

impl<'a> Places<'a> {
    pub fn within(source: &'a str) -> Self {
        Self(source)
    }

    /// `line 12` or `part#7` in the source itself, and `updates.jsonl:12` in a file of its folder.
    pub fn of(&self, location: &Location) -> String {
        let (source, file) = (Path::new(self.0), Path::new(&*location.source));
        match (location.line, location.row) {
            (Some(line), _) if file == source => format!("line {line}"),
            (_, Some(_)) if file == source => location.place()[1..].to_owned(),
            _ => {
                let folders = [Some(source).filter(|_| file != source), source.parent()];
                let near =
                    folders.into_iter().flatten().find_map(|folder| file.strip_prefix(folder).ok());
                inert::line(format_args!("{}{}", near.unwrap_or(file).display(), location.place()))
            }
        }
    }
}
