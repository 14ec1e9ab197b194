//! The SHA-256 of a file, by which a reader of a report can tell that they have the same one.

use std::io::{self, Read};
use std::path::Path;

use sha2::{Digest, Sha256};

use super::Source;
use super::tree::Origin;

impl Source {
    /// The file that is shown under that path, and that was reached from this one.
    pub fn shown_as(&self, path: &Path) -> Self {
        let (Some((tree, _)), Some(shown)) = (&self.within, path.to_str()) else {
            return Self::new(path);
        };
        if let Some(inner) = shown.strip_prefix(&*self.at("").path.to_string_lossy()) {
            return self.at(inner);
        }
        match &tree.origin {
            // A fork's parent may have been found in another commit.
            Origin::Git(git) if let Ok(file) = git.named(shown) => file,
            Origin::Git(_) | Origin::Archive(_) => Self::new(path),
        }
    }

    /// The digest of its bytes as they are stored, as `sha256sum` prints it. `None` if they cannot
    /// be read again.
    pub fn sha256(&self) -> Option<String> {
        // Opening a pipe a second time would wait for ever.
        if !self.is_file() {
            return None;
        }
        self.stored().and_then(sha256).ok()
    }
}

fn sha256(mut bytes: impl Read) -> io::Result<String> {
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 64 << 10];
    loop {
        match bytes.read(&mut buffer)? {
            0 => return Ok(hex::encode(hasher.finalize())),
            read => hasher.update(&buffer[..read]),
        }
    }
}
