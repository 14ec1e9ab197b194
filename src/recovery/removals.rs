//! The files that the agent deleted or moved away.

use compaudit_parsers::{Action, EntryId, commands};
use globset::GlobBuilder;
use rustc_hash::FxHashMap;

use super::past::Past;
use crate::index::paths::is_rooted;

const REMOVERS: [&str; 6] = ["del", "remove-item", "rm", "rmdir", "trash", "unlink"];
const MOVERS: [&str; 2] = ["move-item", "mv"];

/// The paths of a branch by their keys, each with the last call that took it away or used it.
#[derive(Default)]
pub(super) struct Removals {
    removed: FxHashMap<String, EntryId>,
    used: FxHashMap<String, EntryId>,
}

impl Removals {
    pub fn of(past: &Past<'_>) -> Self {
        let paths = &past.index.paths;
        let mut removals = Self::default();
        for &id in past.history.iter().filter(|&&id| !past.was_in_vain(id)) {
            let Some(call) = past.entries()[id].call() else { continue };
            removals.used.extend(call.paths.iter().map(|path| (paths.key(path).into_owned(), id)));
            let taken = match past.script(id) {
                Some(script) => taken_by_script(&script),
                None if call.action == Action::Edit => taken_by_patch(&past.index.text(id)),
                None => Vec::new(),
            };
            for path in taken {
                removals.remove(paths.key(&path).into_owned(), id);
            }
        }
        removals
    }

    fn remove(&mut self, key: String, call: EntryId) {
        if key.contains('*')
            && let Ok(glob) = GlobBuilder::new(&key).literal_separator(true).build()
        {
            let glob = glob.compile_matcher();
            let matching = self.used.keys().filter(|used| glob.is_match(used));
            self.removed.extend(matching.map(|used| (used.clone(), call)));
        } else {
            self.removed.insert(key, call);
        }
    }

    /// Whether the file with that key, or a folder above it, went and was not used again.
    pub fn has(&self, key: &str) -> bool {
        let mut places = key.match_indices('/').map(|(at, _)| &key[..at]).chain([key]);
        let used = self.used.get(key);
        places.any(|place| self.removed.get(place).is_some_and(|removal| Some(removal) >= used))
    }
}

fn taken_by_script(script: &str) -> Vec<String> {
    let is_among = |programs: &[&str], word: &str| {
        programs.iter().any(|program| program.eq_ignore_ascii_case(word))
    };
    // Splitting a script costs far more than this.
    let mut words = script.split(|character: char| !character.is_alphabetic() && character != '-');
    if !words.any(|word| is_among(&REMOVERS, word) || is_among(&MOVERS, word)) {
        return Vec::new();
    }
    let mut folder = String::from(".");
    let mut taken = Vec::new();
    for words in commands(script) {
        let words = words.strip_prefix(&["git".to_owned()]).unwrap_or(&words);
        let Some((program, arguments)) = words.split_first() else { continue };
        let operands = arguments.iter().take_while(|word| !word.ends_with(['>', '<']));
        let place =
            |path: &String| if is_rooted(path) { path.clone() } else { format!("{folder}/{path}") };
        let mut operands: Vec<_> =
            operands.filter(|word| !word.starts_with('-')).map(place).collect();
        if program == "cd" {
            folder = operands.pop().unwrap_or(folder);
        } else if is_among(&MOVERS, program) {
            operands.pop();
            taken.extend(operands);
        } else if is_among(&REMOVERS, program) && !arguments.iter().any(|word| word == "--cached") {
            taken.extend(operands);
        }
    }
    taken
}

fn taken_by_patch(patch: &str) -> Vec<String> {
    let mut updated = None;
    let mut taken = Vec::new();
    for header in patch.lines().filter_map(|line| line.strip_prefix("*** ")) {
        match header.split_once(": ") {
            Some(("Delete File", path)) => taken.push(path.to_owned()),
            Some(("Update File", path)) => updated = Some(path.to_owned()),
            Some(("Move to", _)) => taken.extend(updated.take()),
            _ => {}
        }
    }
    taken
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_takes_what_it_removes_or_moves_in_the_folder_where_it_stands() {
        let script = "cd app && git rm -q a.rs; mv b.rs c.rs 2>/dev/null; rm -rf /tmp/x";
        assert_eq!(taken_by_script(script), ["./app/a.rs", "./app/b.rs", "/tmp/x"]);
        assert!(taken_by_script("git rm --cached a.rs; echo rm b.rs").is_empty());
    }

    #[test]
    fn a_patch_takes_what_it_deletes_or_moves() {
        let patch = "*** Update File: a\n*** Delete File: b\n*** Update File: c\n*** Move to: d";
        assert_eq!(taken_by_patch(patch), ["b", "c"]);
    }
}
