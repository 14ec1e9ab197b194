//! Finds a few likely requests among any number, so that threading costs the same for each.

use std::iter::successors;

use rustc_hash::FxHashMap;

use crate::harness::requests::atoms::hash;

/// How many of the requests under one key are tried, the newest first.
const TRIED: usize = 16;

/// How many bytes an anchor covers: as many of these as its line has. The short ones are in many texts
/// by chance.
const ANCHORS: [usize; 2] = [16, 48];

/// The requests under each key.
#[derive(Default)]
pub(super) struct Buckets {
    /// The first request under a key, and the newest of its links.
    heads: FxHashMap<u64, (u32, u32)>,
    /// A request, and the link before it under the same key.
    links: Vec<(u32, Option<u32>)>,
}

impl Buckets {
    /// Says whether the key is new.
    pub fn insert(&mut self, key: u64, request: usize) -> bool {
        let link = self.links.len() as u32;
        let (_, newest) = self.heads.entry(key).or_insert((request as u32, link));
        let earlier = Some(std::mem::replace(newest, link)).filter(|&earlier| earlier != link);
        self.links.push((request as u32, earlier));
        earlier.is_none()
    }

    pub fn has(&self, key: u64) -> bool {
        self.heads.contains_key(&key)
    }

    /// The newest requests under a key, and then the first.
    pub fn get(&self, key: u64) -> impl Iterator<Item = usize> + Clone {
        self.heads.get(&key).into_iter().flat_map(|&(first, newest)| {
            let chain = successors(Some(newest), |&link| self.links[link as usize].1);
            let newest = chain.take(TRIED).map(|link| self.links[link as usize].0);
            newest
                .take_while(move |&request| request != first)
                .chain([first])
                .map(|request| request as usize)
        })
    }
}

/// Requests by how their lists end.
///
/// A list is put under its last key, then its last two, four and so on, until it is the first there.
/// So one with an ending of its own costs one entry, and thousands that end in "Done." stay apart.
#[derive(Default)]
pub(super) struct Endings(Buckets);

impl Endings {
    pub fn insert(&mut self, salt: u64, backwards: impl Iterator<Item = u64>, request: usize) {
        endings(salt, backwards).any(|ending| self.0.insert(ending, request));
    }

    /// Requests among which are those whose lists end most like this one.
    pub fn like(&self, salt: u64, backwards: impl Iterator<Item = u64>) -> Vec<usize> {
        let known = endings(salt, backwards).take_while(|&ending| self.0.has(ending));
        let mut found: Vec<_> = known.flat_map(|ending| self.0.get(ending)).collect();
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// A hash of each ending. The last is of the whole list, and unlike that of any longer one's ending.
fn endings(salt: u64, backwards: impl Iterator<Item = u64>) -> impl Iterator<Item = u64> {
    let mut ending = salt;
    let keys = backwards.map(Some).chain([None]);
    keys.zip(1_usize..).filter_map(move |(key, length)| {
        ending = hash((ending, key));
        (key.is_none() || length.is_power_of_two()).then_some(ending)
    })
}

/// Requests by a few bytes of a line of theirs, to find those that another text quotes.
#[derive(Default)]
pub(super) struct Quotable {
    requests: Buckets,
    /// The anchor of each line, by its hash.
    lines: FxHashMap<u64, u64>,
}

impl Quotable {
    /// A new line is known by bytes that no other line is known by, if it has any.
    pub fn insert(&mut self, line: &str, request: usize) {
        let length = ANCHORS.into_iter().rfind(|&length| length <= line.len());
        let Some(length) = length else { return };
        let unused = || anchors(line, length).find(|&anchor| !self.requests.has(anchor));
        let anchor = *self.lines.entry(hash(line)).or_insert_with(|| {
            unused().or_else(|| anchors(line, length).last()).unwrap_or_default()
        });
        self.requests.insert(anchor, request);
    }

    pub fn has(&self, line: &str) -> bool {
        self.lines.contains_key(&hash(line))
    }

    /// For each anchor in the text, the requests under it.
    pub fn quoted_in(
        &self,
        text: &str,
    ) -> impl Iterator<Item = impl Iterator<Item = usize> + Clone> {
        let all = ANCHORS.into_iter().flat_map(move |length| anchors(text, length));
        all.filter(|&anchor| self.requests.has(anchor)).map(|anchor| self.requests.get(anchor))
    }
}

/// A hash of so many bytes from each place where a word may start. Beyond ASCII that is any character.
fn anchors(text: &str, length: usize) -> impl Iterator<Item = u64> {
    let bytes = text.as_bytes();
    let starts_word = move |at: usize| {
        at == 0 || !bytes[at - 1].is_ascii_alphanumeric() && text.is_char_boundary(at)
    };
    let windows = bytes.windows(length).enumerate();
    windows.filter(move |&(at, _)| starts_word(at)).map(|(_, window)| hash(window))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_found_among_thousands_that_end_as_it_does() {
        let mut index = Endings::default();
        let list = |number: u64| [7, 8, 9, 100 + number, 1].into_iter();
        (0..5000).for_each(|number| index.insert(0, list(number), number as usize));
        for number in [0, 1, 2500, 4999] {
            let found = index.like(0, list(number));
            assert!(found.contains(&(number as usize)) && found.len() < 4 * TRIED, "{found:?}");
        }
    }

    #[test]
    fn a_line_is_found_inside_another_whatever_its_script() {
        let mut index = Quotable::default();
        index.insert("The kiln is cold enough to open.", 1);
        index.insert("窯はもう開けられるほど冷えています。", 2);
        let found = |text| Vec::from_iter(index.quoted_in(text).flatten());
        assert_eq!(found("Earlier:The kiln is cold enough to open.</memo>"), [1]);
        assert_eq!(found("要約は窯はもう開けられるほど冷えています。"), [2]);
        assert_eq!(found("The kiln is hot, so leave it shut."), [0; 0]);
    }
}
