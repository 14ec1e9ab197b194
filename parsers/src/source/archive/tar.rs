//! The members of a tar archive, which lie in it as they are.

use std::io;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tar::EntryType;

use super::{Holder, Members, corrupt};
use crate::source::bytes::{Bytes, Opened};
use crate::source::decode::needs_step;
use crate::source::tree::{Children, Member, Node};

/// The unit of a tar archive. An empty one marks the end.
const BLOCK: u64 = 512;

pub(super) fn starts(head: &[u8]) -> bool {
    head.get(257..262) == Some(b"ustar") && head[..257].contains(&0)
}

pub(super) fn list(bytes: Bytes, holder: &Holder, members: &mut Members) -> io::Result<()> {
    let (length, mut end) = (bytes.length(), 0);
    let mut archive = tar::Archive::new(bytes);
    // Archives that were joined by `cat` have end marks between them.
    archive.set_ignore_zeros(true);
    // The library's messages quote the header, which in a damaged archive may be a transcript.
    for entry in archive.entries_with_seek()? {
        let entry = entry.map_err(|_| corrupt("a member's header cannot be read"))?;
        let (header, start) = (entry.header(), entry.raw_file_position());
        end = start.saturating_add(header.entry_size().unwrap_or(0));
        let target = entry.link_name_bytes().unwrap_or_default();
        let node = match header.entry_type() {
            EntryType::Directory => Node::Folder(Children::default()),
            EntryType::Symlink => Node::Link(String::from_utf8_lossy(&target).into_owned().into()),
            EntryType::Link => members.file(&target).unwrap_or(Node::Special),
            EntryType::XGlobalHeader => continue,
            EntryType::Char | EntryType::Block | EntryType::Fifo => Node::Special,
            kind => Node::File(Arc::new(File {
                holder: holder.clone(),
                start: (!kind.is_gnu_sparse()).then_some(start),
                length: entry.size(),
                seconds: header.mtime().ok(),
            })),
        };
        members.add(&entry.path_bytes(), node)?;
    }
    if end.saturating_add(BLOCK) > length { Err(corrupt("it has no end mark")) } else { Ok(()) }
}

struct File {
    holder: Holder,
    /// `None` for a sparse file, whose bytes are not in one piece.
    start: Option<u64>,
    length: u64,
    seconds: Option<u64>,
}

impl Member for File {
    fn length(&self) -> u64 {
        self.length
    }

    fn open(&self) -> io::Result<Opened> {
        let start =
            self.start.ok_or_else(|| needs_step("a sparse member; unpack it with `tar`"))?;
        self.holder.part(start, self.length).map(Opened::Seekable)
    }

    fn modified(&self) -> Option<SystemTime> {
        SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(self.seconds?))
    }
}
