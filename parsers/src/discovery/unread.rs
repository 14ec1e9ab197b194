//! Tells by its name what a file may be whose content cannot be seen, or does not settle it.

use std::path::Path;

const COMPRESSIONS: [&str; 10] = ["br", "bz2", "gz", "lz", "lz4", "lzma", "xz", "z", "zst", "zstd"];
/// With base64, which hides as much.
const ENCRYPTIONS: [&str; 11] =
    ["aes", "age", "b64", "base64", "cpt", "crypt", "enc", "encrypted", "gpg", "pgp", "vault"];
const STORES: [&str; 7] = ["db", "har", "json", "jsonl", "ndjson", "sqlite", "sqlite3"];
const LOGS: [&str; 4] = ["log", "out", "output", "stdout"];
const ARCHIVES: [&str; 9] = ["7z", "rar", "tar", "tbz", "tbz2", "tgz", "txz", "tzst", "zip"];

/// Formats that are zip or tar archives inside, but in which nobody keeps transcripts.
const PACKAGES: [&str; 22] = [
    "aar", "apk", "crate", "docx", "egg", "epub", "gem", "ipa", "jar", "keras", "npz", "nupkg",
    "odp", "ods", "odt", "pptx", "pt", "pth", "vsix", "war", "whl", "xlsx",
];

/// Prose and code, in which a record is an example or a fixture.
const DOCUMENTS: [&str; 42] = [
    "adoc", "bash", "c", "cc", "cjs", "cpp", "cs", "dart", "diff", "ex", "exs", "go", "h", "htm",
    "html", "ipynb", "java", "js", "jsx", "kt", "lua", "map", "markdown", "md", "mdx", "mjs",
    "patch", "php", "ps1", "py", "rb", "rs", "rst", "sh", "snap", "swift", "toml", "ts", "tsx",
    "yaml", "yml", "zig",
];

/// A file's name, in lower case.
pub(super) struct Name(String);

impl Name {
    pub fn of(path: &Path) -> Self {
        Self(path.file_name().unwrap_or_default().to_string_lossy().to_lowercase())
    }

    /// The name less the extensions of compression and encryption, and the number of a rotated log.
    fn unpacked(&self) -> &str {
        let mut name = &*self.0;
        while let Some((inner, last)) = name.rsplit_once('.')
            && (COMPRESSIONS.contains(&last)
                || ENCRYPTIONS.contains(&last)
                || last.parse::<u16>().is_ok())
        {
            name = inner;
        }
        name
    }

    fn is_one_of(&self, extensions: &[&str]) -> bool {
        ends_in(self.unpacked(), extensions)
    }

    pub fn is_archive(&self) -> bool {
        self.is_one_of(&ARCHIVES)
    }

    pub fn is_package(&self) -> bool {
        self.is_one_of(&PACKAGES)
    }

    pub fn is_document(&self) -> bool {
        self.is_one_of(&DOCUMENTS)
    }

    /// Whether a program's output is often saved under it.
    pub fn is_log(&self) -> bool {
        self.is_one_of(&LOGS)
    }

    pub fn is_json_lines(&self) -> bool {
        self.is_one_of(&["jsonl", "ndjson"])
    }

    /// Whether it is that of a text with records, even if the file has NULs.
    pub fn is_text(&self) -> bool {
        self.is_log() || self.is_one_of(&["json", "ndjson", "txt"])
    }

    /// Brotli is the one compression that its first bytes do not give away.
    pub fn is_brotli(&self) -> bool {
        self.0.ends_with(".br")
    }

    /// Many ciphers leave no mark at the start either.
    pub fn is_encrypted(&self) -> bool {
        ends_in(&self.0, &ENCRYPTIONS)
    }

    /// Whether it says only that the file is compressed or encrypted.
    pub fn says_nothing(&self) -> bool {
        (ends_in(&self.0, &COMPRESSIONS) || self.is_encrypted()) && !self.unpacked().contains('.')
    }

    /// Whether it is that of a store or an archive, or of anything that was packed for keeping.
    pub fn may_be_transcript(&self) -> bool {
        let is_packed = ends_in(&self.0, &COMPRESSIONS) || self.0.ends_with(".age");
        self.0.contains(".jsonl")
            || self.is_one_of(&STORES)
            || self.is_archive()
            || is_packed && self.says_nothing()
    }
}

fn ends_in(name: &str, extensions: &[&str]) -> bool {
    name.rsplit_once('.').is_some_and(|(_, last)| extensions.contains(&last))
}
