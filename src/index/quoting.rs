//! What a report may quote from a session: its places, and its text with credentials masked.

use std::ops::Range;
use std::sync::Arc;

use compaudit_parsers::EntryId;
use rustc_hash::FxHashMap;

use super::{Index, Noted, Symbol};
use crate::identifier::{Names, credential, scan};
use crate::location::Location;

impl Index<'_> {
    /// The identifier as first written, less any credential inside it.
    pub fn spelling(&self, symbol: Symbol) -> String {
        let text = self.catalog.text(symbol);
        // No identifier that holds a provider's key is shorter, and the extractor masked the rest.
        if text.len() < 24 && self.secrets.values().next().is_none() {
            text.to_owned()
        } else {
            self.mask(text)
        }
    }

    pub fn locate(&self, id: EntryId) -> Location {
        let location = self.session.locate(self.session.entries[id].stamp);
        match self.file_names.get(location.path.as_os_str()) {
            Some(name) => Location::new(Arc::clone(name), location.place),
            None => location.into(),
        }
    }

    /// Like [`locate`](Self::locate), but in a plain text the line that mentions the identifier.
    pub fn locate_mention(&self, id: EntryId, symbol: Symbol) -> Location {
        let mut location = self.locate(id);
        if let Some(line) = location
            .line
            .as_mut()
            .filter(|_| self.session.is_plain_text(self.session.entries[id].stamp))
        {
            let feeds = self.line_feeds.get_or_init(|| self.lines_of_mentions());
            *line += feeds.get(&(id, symbol)).copied().unwrap_or(0);
        }
        location
    }

    fn lines_of_mentions(&self) -> FxHashMap<(EntryId, Symbol), u64> {
        let mut lines = FxHashMap::default();
        for (id, _) in
            self.session.entries.iter().filter(|(_, entry)| self.session.is_plain_text(entry.stamp))
        {
            let feeds: Vec<_> = memchr::memchr_iter(b'\n', self.text(id).as_bytes()).collect();
            let line = |noted: &Noted| {
                ((id, noted.symbol), feeds.partition_point(|&feed| feed < noted.offset()) as u64)
            };
            lines.extend(self.mentions(id).iter().map(line));
        }
        lines
    }

    /// Where a text has credentials, including those that only another entry labels as such. The
    /// spans are in order and do not overlap.
    pub fn secrets(&self, text: &str) -> Vec<Range<usize>> {
        let mut secrets = self.secrets.spans(text);
        if !self.catalog.has_secrets() {
            return secrets;
        }
        // An id is the same in another letter case, or with its prefix.
        scan(text, Names::Skipped, &mut |mention| {
            let known = self.catalog.get(mention.class, &mention.text);
            if known.is_some_and(|symbol| self.catalog.is_secret(symbol)) {
                secrets.push(mention.span);
            }
        });
        credential::merged(secrets)
    }

    /// The text with every credential masked.
    pub fn mask(&self, text: &str) -> String {
        credential::replace(text, self.secrets(text)).into_owned()
    }

    /// The start of an entry's text, masked and ending in `…` if there is more.
    pub fn opening(&self, id: EntryId, characters: usize) -> String {
        self.opening_of(&self.text(id), characters)
    }

    /// The same for any text of the session.
    pub fn opening_of(&self, text: &str, characters: usize) -> String {
        let text = text.trim();
        // Mask more than is quoted: a credential that was cut first might not be recognised.
        let masked = self.mask(
            &text[..text.floor_char_boundary(characters.saturating_mul(4).saturating_add(1024))],
        );
        match masked.char_indices().nth(characters) {
            Some((end, _)) => format!("{}…", &masked[..end]),
            None => masked,
        }
    }
}
