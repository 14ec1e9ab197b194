//! The files beside a log that hold what is too long for a line.
//!
//! A conversation log has `tool-results/<name>`. A version 2 log has `blobs/<SHA-256>` and a
//! [`pack`], and a result there is named `result-<SHA-256>.txt` unless the session was converted
//! from the older log.

use std::cell::OnceCell;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::pack;
use crate::read::json::{self, Raw};
use crate::source::Source;
use crate::{Place, Problem};

/// An older result's name ends in this many digits of its content's hash.
const SHORT_HASH: usize = 16;

/// Reading drops a byte-order mark, which fx counted.
const BYTE_ORDER_MARK: usize = 3;

pub(super) struct Sidecars {
    folder: Source,
    /// The blob of each file that a conversion moved, by its old name.
    moved: FxHashMap<String, String>,
    packed: OnceCell<FxHashMap<String, String>>,
    by_short_hash: OnceCell<FxHashMap<String, String>>,
    /// The line that names the first missing file, and how many are missing.
    missing: Option<(u64, usize)>,
}

impl Sidecars {
    pub fn new(folder: Source) -> Self {
        let (moved, packed, by_short_hash) = Default::default();
        Self { folder, moved, packed, by_short_hash, missing: None }
    }

    pub fn blob(&mut self, hash: &str, line: u64) -> Option<String> {
        let text = self.read_blob(hash);
        self.expect(text, line)
    }

    /// A tool's whole output, of which fx stored that many bytes.
    pub fn result(&mut self, name: &str, bytes: usize, line: u64) -> Option<String> {
        let hash = name.trim_end_matches(".txt").rsplit('-').next().unwrap_or_default();
        let text = if is_hash(hash) {
            self.read_blob(hash)
        } else {
            self.read("tool-results", name).or_else(|| {
                let blob = self.moved.get(name).or_else(|| self.by_short_hash().get(hash))?;
                self.read_blob(blob)
            })
        };
        self.expect(text.filter(|text| text.len() + BYTE_ORDER_MARK >= bytes), line)
    }

    /// Reads the blob that a `moved_files` setting names, which maps old paths to blobs.
    pub fn note_moves(&mut self, setting: Raw<'_>, line: u64) {
        let hash = setting.fields().and_then(|fields| fields.get("map")).unwrap_or(setting).text();
        let Some(map) = hash.and_then(|hash| self.blob(&hash, line)) else { return };
        let Ok(map) = json::parse::<Raw<'_>>(&map) else { return };
        map.scalars(|path, blob| {
            if let Some(name) = path.and_then(|path| path.rsplit('/').next()) {
                self.moved.insert(name.to_owned(), blob.to_owned());
            }
        });
    }

    pub fn problem(&self, log: &Path) -> Option<Problem> {
        let (line, count) = self.missing?;
        let cause = format!(
            "this record's file in tool-results/ or blobs/ is missing, cut short or unreadable; \
             such records in the log: {count}"
        );
        Some(Problem::incomplete(log, cause).at(Place::Line(line)))
    }

    fn read(&self, folder: &str, name: &str) -> Option<String> {
        self.folder.sidecar(&format!("{folder}/{name}"))?.text().ok()
    }

    fn read_blob(&self, hash: &str) -> Option<String> {
        self.read("blobs", hash).or_else(|| self.packed().get(hash).cloned())
    }

    fn packed(&self) -> &FxHashMap<String, String> {
        self.packed.get_or_init(|| pack::read(&self.folder))
    }

    fn expect(&mut self, text: Option<String>, line: u64) -> Option<String> {
        if text.is_none() {
            self.missing.get_or_insert((line, 0)).1 += 1;
        }
        text
    }

    fn by_short_hash(&self) -> &FxHashMap<String, String> {
        self.by_short_hash.get_or_init(|| {
            let files = self.folder.join("blobs").list();
            let names = files.iter().map(|file| file.name().to_owned());
            let hashes = names.filter(|name| is_hash(name)).chain(self.packed().keys().cloned());
            hashes.map(|hash| (hash[..SHORT_HASH].to_owned(), hash)).collect()
        })
    }
}

fn is_hash(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
