//! `blobs.pack`, which holds a session's small blobs in place of a file for each.
//!
//! A record is `FXB1`, the body's SHA-256, its length, a checksum and the body.

use std::io::{BufReader, Read};

use rustc_hash::FxHashMap;

use crate::source::Source;

const LONGEST_BODY: usize = 4096;

/// Each body by its hash in hex. Whatever lies past damage is left out, and is missed when a
/// record of the log names it.
pub(super) fn read(folder: &Source) -> FxHashMap<String, String> {
    let Some(pack) = folder.sidecar("blobs.pack").and_then(|pack| pack.open().ok()) else {
        return FxHashMap::default();
    };
    let mut pack = BufReader::new(pack);
    std::iter::from_fn(|| record(&mut pack)).collect()
}

fn record(pack: &mut impl Read) -> Option<(String, String)> {
    let mut header = [0; 44];
    pack.read_exact(&mut header).ok()?;
    let (hash, rest) = header.strip_prefix(b"FXB1")?.split_at(32);
    let length = u32::from_le_bytes(*rest.first_chunk()?) as usize;
    let mut body = (length <= LONGEST_BODY).then(|| vec![0; length])?;
    pack.read_exact(&mut body).ok()?;
    Some((hex::encode(hash), String::from_utf8_lossy(&body).into_owned()))
}
