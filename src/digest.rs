//! SHA-256 in the forms that reports and baselines use.

use sha2::{Digest, Sha256};

/// The digest of some texts, each kept apart from the next.
pub(crate) fn hex_digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex::encode(hasher.finalize())
}
