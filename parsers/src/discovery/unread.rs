//! Tells by its name whether a file that cannot be read may be a transcript.

use std::path::Path;

const COMPRESSIONS: [&str; 11] =
    ["age", "bz2", "gz", "lz", "lz4", "lzma", "xz", "z", "zst", "zstd", "br"];
const STORES: [&str; 6] = ["db", "json", "jsonl", "ndjson", "sqlite", "sqlite3"];
const CAPTURES: [&str; 7] = ["json", "log", "ndjson", "out", "output", "stdout", "txt"];
const ARCHIVES: [&str; 9] = ["7z", "rar", "tar", "tbz", "tbz2", "tgz", "txz", "tzst", "zip"];

/// Formats that are zip or tar archives inside, but in which nobody keeps transcripts.
const PACKAGES: [&str; 22] = [
    "aar", "apk", "crate", "docx", "egg", "epub", "gem", "ipa", "jar", "keras", "npz", "nupkg",
    "odp", "ods", "odt", "pptx", "pt", "pth", "vsix", "war", "whl", "xlsx",
];

/// A file's name, in lower case.
pub(super) struct Name(String);

impl Name {
    pub fn of(path: &Path) -> Self {
        Self(path.file_name().unwrap_or_default().to_string_lossy().to_lowercase())
    }

    /// The name less the extension of a compression, if it has one.
    fn unpacked(&self) -> &str {
        let packed = self.0.rsplit_once('.').filter(|(_, last)| COMPRESSIONS.contains(last));
        packed.map_or(&self.0, |(inner, _)| inner)
    }

    fn is_one_of(&self, extensions: &[&str]) -> bool {
        self.unpacked().rsplit_once('.').is_some_and(|(_, last)| extensions.contains(&last))
    }

    pub fn is_archive(&self) -> bool {
        self.is_one_of(&ARCHIVES)
    }

    pub fn is_package(&self) -> bool {
        self.is_one_of(&PACKAGES)
    }

    /// Whether a program's output might be saved under it.
    pub fn may_be_capture(&self) -> bool {
        self.is_one_of(&CAPTURES) || !self.unpacked().contains('.')
    }

    /// Brotli is the one compression that its first bytes do not give away.
    pub fn is_brotli(&self) -> bool {
        self.0.ends_with(".br")
    }

    /// Whether it is that of a store or an archive, or says only that the file is compressed.
    pub fn may_be_transcript(&self) -> bool {
        let says_nothing = self.unpacked() != self.0 && !self.unpacked().contains('.');
        self.0.contains(".jsonl") || self.is_one_of(&STORES) || self.is_archive() || says_nothing
    }
}
