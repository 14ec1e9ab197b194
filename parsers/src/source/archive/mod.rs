//! Opens a zip or tar archive as a folder.

mod tar;
mod zip;

use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::bytes::{Bytes, Opened};
use super::decode::{MAGIC, Packing, corrupt, over_limit, unpacked_limit};
use super::tree::{Children, MOST_ENTRIES, Node, Origin, Tree};
use super::{Content, Source, temporary};
use crate::Problem;

/// What stands between an archive's path and a member's.
pub(crate) const SEPARATOR: &str = "!/";

/// How many archives may lie one within another. An artifact is often a zip of a tar.
const MOST_NESTED: usize = 4;

/// The most folders that a member may lie in.
const MOST_FOLDERS: usize = 128;

pub(super) fn starts_archive(head: &[u8]) -> bool {
    zip::starts(head) || tar::starts(head)
}

/// What an archive may unpack to, together with all the archives within it.
#[derive(Clone, Debug)]
pub(super) struct Allowance {
    pub limit: u64,
    spent: Arc<AtomicU64>,
    nested: usize,
}

impl Allowance {
    fn spend(&self, bytes: u64) -> io::Result<()> {
        let bytes = bytes.min(self.limit + 1);
        if self.spent.fetch_add(bytes, Ordering::Relaxed) + bytes > self.limit {
            return Err(over_limit(self.limit));
        }
        Ok(())
    }
}

/// The archives that paths have led into. Each is listed once, however many members are named.
#[derive(Default)]
pub(crate) struct Archives(HashMap<Source, Option<Source>>);

impl Archives {
    /// What a path names, which may lead into archives as a location does: `run.zip!/logs/a.jsonl`.
    pub fn locate(&mut self, path: &Source) -> Source {
        let Some(text) = path.inner_path().to_str().filter(|text| text.contains('!')) else {
            return path.clone();
        };
        // The path of an archive's top folder may have lost its last slash.
        let text = if text.ends_with('!') { format!("{text}/") } else { text.to_owned() };
        if !path.exists()
            && let Some((archive, member)) = text.rsplit_once(SEPARATOR)
            && let Some(top) = self.top_folder(path.at(archive))
        {
            return top.join(member);
        }
        path.clone()
    }

    fn top_folder(&mut self, path: Source) -> Option<Source> {
        let archive = self.locate(&path);
        let list = || {
            let is_archive = archive.is_file() && archive.content() == Ok(Content::Archive);
            if is_archive { archive.unpack().ok().map(|(top, _)| top) } else { None }
        };
        self.0.entry(path).or_insert_with(list).clone()
    }
}

impl Source {
    /// The top folder of this archive, and the problem that left some of its members out, if any.
    pub fn unpack(&self) -> Result<(Self, Option<Problem>), Problem> {
        let mut members = Members::default();
        let (allowance, end) = self.list_members(&mut members).map_err(|e| self.failed(e))?;
        let mut label = self.path.clone().into_os_string();
        label.push(SEPARATOR);
        let tree =
            Tree { label, root: Node::Folder(members.root), origin: Origin::Archive(allowance) };
        Ok((Self::root_of(tree), end.err().map(|error| self.failed(error))))
    }

    fn list_members(&self, members: &mut Members) -> io::Result<(Allowance, io::Result<()>)> {
        let opened = self.stored()?;
        let allowance = match self.allowance() {
            Some(outer) if outer.nested == MOST_NESTED => {
                return Err(io::Error::other(format!("it lies within {MOST_NESTED} archives")));
            }
            Some(outer) => Allowance { nested: outer.nested + 1, ..outer.clone() },
            None => Allowance {
                limit: unpacked_limit(opened.length()),
                spent: Arc::default(),
                nested: 1,
            },
        };
        let (holder, bytes, unpacked) = match opened {
            Opened::Seekable(bytes) if Packing::of(&bytes.head(MAGIC)?) == Packing::None => {
                (self.clone(), bytes, Ok(()))
            }
            // A compressed stream cannot seek to a member, so it is unpacked into a copy first.
            opened => {
                let (bytes, end) = Bytes::lasting_copy(self.unpacked(opened)?)?;
                // The members that a full disk cut off are not at fault.
                let end = match end {
                    Err(error) if temporary::is_cause_of(&error) => return Err(error),
                    end => end,
                };
                let end = end.and(allowance.spend(bytes.length()));
                (Self { copy: Some(bytes.clone()), pin: None, ..self.clone() }, bytes, end)
            }
        };
        let holder = Holder(Arc::new(holder));
        let listed = if zip::starts(&bytes.head(4)?) {
            zip::list(bytes, &holder, &allowance, members)
        } else {
            tar::list(bytes, &holder, members)
        };
        Ok((allowance, unpacked.and(listed)))
    }
}

/// An archive's file. It is opened anew for each member, since a scan may keep thousands.
#[derive(Clone)]
struct Holder(Arc<Source>);

impl Holder {
    fn part(&self, start: u64, length: u64) -> io::Result<Bytes> {
        let Opened::Seekable(bytes) = self.0.stored()? else { return Err(corrupt("it changed")) };
        bytes.part(start, length).ok_or_else(|| corrupt("it ends within this member"))
    }
}

/// An archive's members, as they are listed.
#[derive(Default)]
struct Members {
    root: Children,
    count: usize,
}

impl Members {
    fn add(&mut self, path: &[u8], node: Node) -> io::Result<()> {
        let path = plain_path(path);
        if path.iter().count() > MOST_FOLDERS {
            return Err(io::Error::other(format!("a member lies in over {MOST_FOLDERS} folders")));
        }
        let (mut folder, mut names) = (&mut self.root, path.iter().peekable());
        while let Some(name) = names.next() {
            let is_folder = names.peek().is_some() || matches!(node, Node::Folder(_));
            if !is_folder || !matches!(folder.get(name), Some(Node::Folder(_))) {
                self.count += 1;
                if self.count > MOST_ENTRIES {
                    return Err(io::Error::other(format!("it has over {MOST_ENTRIES} members")));
                }
                // Unpacking would overwrite the earlier member, which must not go unread.
                if let Some(earlier) = folder.get(name).cloned() {
                    let mut aside = OsString::from(format!("~{}~", self.count));
                    aside.push(name);
                    folder.insert_mut(aside, earlier);
                }
                folder.insert_mut(name.into(), Node::Folder(Children::default()));
            }
            match folder.get_mut(name) {
                Some(place) if !is_folder => {
                    *place = node;
                    break;
                }
                Some(Node::Folder(children)) => folder = children,
                _ => break,
            }
        }
        Ok(())
    }

    /// The file that was added under that path.
    fn file(&self, path: &[u8]) -> Option<Node> {
        let path = plain_path(path);
        let mut names = path.iter();
        let first = self.root.get(names.next()?)?;
        let node = names.try_fold(first, |node, name| node.children().ok()?.get(name))?;
        node.member().ok().cloned().map(Node::File)
    }
}

/// A member's path as names alone. Windows tools write backslashes.
fn plain_path(path: &[u8]) -> PathBuf {
    let path = String::from_utf8_lossy(path);
    let is_name = |name: &&str| Path::new(name).file_name().is_some_and(|own| own == *name);
    path.split(['/', '\\']).filter(is_name).collect()
}
