//! Finds the paths and URLs that an elided one may stand for, however they were spelled.

use crate::identifier::Class;
use crate::identifier::path::base_name;
use crate::index::paths::{Paths, SEPARATORS, is_rooted};
use crate::index::{Catalog, Family, Symbol};

/// A path or URL with its middle or its end left out.
pub(super) struct Elision<'a> {
    paths: &'a Paths,
    head: &'a str,
    tail: &'a str,
    /// The head from the root on.
    rooted: String,
}

impl<'a> Elision<'a> {
    pub fn new(paths: &'a Paths, head: &'a str, tail: &'a str) -> Self {
        let mut rooted = paths.whole(head);
        if head.ends_with(SEPARATORS) && !rooted.ends_with('/') {
            rooted.push('/');
        }
        Self { paths, head, tail, rooted }
    }

    /// Up to `most` of the places that fit.
    pub fn fits(&self, catalog: &Catalog, most: usize) -> Vec<Symbol> {
        if self.tail.is_empty() {
            let heads = self.heads();
            let starting = heads.iter().flat_map(|head| catalog.fitting(Family::Place, head, ""));
            return starting.take(most).collect();
        }
        let (head, tail) = (self.comparable(self.head), self.comparable(self.tail));
        let (inner, rooted) = (format!("/{head}"), self.comparable(&self.rooted));
        let fits = |&symbol: &Symbol| {
            let text = catalog.text(symbol);
            if catalog.class(symbol) != Class::Path {
                return text.strip_suffix(self.tail).is_some_and(|own| own.starts_with(self.head));
            }
            self.comparable(text).strip_suffix(&tail).is_some_and(|start| {
                start.starts_with(&head)
                    || !is_rooted(self.head) && start.contains(&inner)
                    || self.paths.key(text).starts_with(&rooted)
            })
        };
        let candidates = catalog.places_with(base_name(self.tail), self.folders());
        candidates.iter().copied().filter(fits).take(most).collect()
    }

    fn comparable(&self, path: &str) -> String {
        self.paths.folded(path.replace('\\', "/"))
    }

    /// The head as written and from the root, with either separator and either case of a drive.
    fn heads(&self) -> Vec<String> {
        let mut heads = vec![self.head.to_owned(), self.head.replace('\\', "/")];
        if let Some((drive, rest)) = self.rooted.split_once(':').filter(|own| own.0.len() == 1) {
            heads.push(format!("{}:{rest}", drive.to_ascii_lowercase()));
        }
        heads.push(self.rooted.clone());
        heads.extend(heads.clone().iter().map(|head| head.replace('/', "\\")));
        heads.sort_unstable();
        heads.dedup();
        heads
    }

    /// Names of folders that every fit spells out. A relative path leaves out those of the root.
    fn folders(&self) -> impl Iterator<Item = &str> {
        let (above, last) = match self.head.rsplit_once(SEPARATORS) {
            Some((folder, _)) => (folder, base_name(folder)),
            None => ("", ""),
        };
        let is_root = is_rooted(self.head) && (above == last || self.paths.works_in(above));
        let inner = self.tail.rsplit_once(SEPARATORS).map_or("", |(folders, _)| folders);
        let names = inner.split(SEPARATORS).skip(1).chain((!is_root).then_some(last));
        names.filter(|name| !matches!(*name, "" | "." | ".."))
    }
}
