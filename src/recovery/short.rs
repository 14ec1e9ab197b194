//! Chooses what is worth an agent's attention when nobody has asked for more.

use compaudit_parsers::Boundary;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Brief;
use super::noise::{self, is_machinery, splits};
use super::text::length;
use crate::identifier::path::from_cwd;
use crate::index::Index;
use crate::report::IdentifierFate;

/// On real boundaries the first twenty files held 96 % of those that were read again.
pub(super) const FILES: usize = 20;
pub(super) const IDENTIFIERS: usize = 20;
const WORK: usize = 12;
const MESSAGE: usize = 1500;
const PLAN: usize = 4000;

/// Few identifiers are ever used again, so only this many may take a brief past [`USUAL_LENGTH`].
const SURE_IDENTIFIERS: usize = 5;
const USUAL_LENGTH: usize = 2500;

/// An output with more lost identifiers than this is a listing, and names none in particular.
const LISTING: usize = 10;

impl Brief {
    /// Only what an agent is likely to need: up to 20 files and 20 identifiers, with no build
    /// output, system path or second spelling, and the user's messages less what they pasted.
    /// This is what `recover` gives when no budget is named, [`within`](Self::within)
    /// [`DEFAULT_BUDGET`](super::DEFAULT_BUDGET).
    pub fn short(mut self) -> Self {
        let whole = self.clone();
        self.files.keep(whole.files.items.iter().map(|file| !file.is_noise).collect());
        self.files.keep(vec![true; FILES]);
        self.open_work.keep(vec![true; WORK]);
        self.plan = self.plan.map(|plan| match length(&plan.text) {
            ..=MESSAGE => plan,
            _ => plan.without_pastes().shortened(PLAN),
        });
        for message in &mut self.messages.items {
            *message = message.without_pastes().shortened(MESSAGE);
        }

        let mut chosen = vec![false; whole.identifiers.items.len()];
        self.identifiers.keep(Vec::new());
        self.whole_length.get_or_insert(length(&whole.to_string()));
        let mut size = length(&self.to_string());
        let places: FxHashMap<_, _> = whole.identifiers.items.iter().zip(0..).collect();
        let useful = whole.useful.iter().filter_map(|text| Some((text, *places.get(text)?)));
        for (taken, (text, place)) in useful.enumerate() {
            size += length(from_cwd(text, whole.cwd.as_deref())) + "- ``\n".len();
            chosen[place] = taken < SURE_IDENTIFIERS || size <= USUAL_LENGTH;
        }
        self.identifiers = whole.identifiers.clone();
        self.identifiers.keep(chosen);
        if !self.has_left_out() {
            self.whole_length = whole.whole_length;
        }
        self
    }
}

/// The lost identifiers that a short brief may have, the most wanted first: those that somebody
/// wrote, then those that a tool gave as its answer, and last those that a file holds. `lost` has the
/// most recently seen first.
pub(super) fn useful(
    lost: &[&IdentifierFate],
    named: &[&str],
    boundary: &Boundary,
    index: &Index<'_>,
) -> Vec<String> {
    let paths = &index.paths;
    let in_files = boundary.before.as_ref().map(|before| noise::only_in_files(before, index));
    let in_files = in_files.unwrap_or_default();
    let is_in_a_file = |id: &IdentifierFate| {
        id.spellings.iter().chain([&id.text]).all(|text| in_files.contains(&**text))
    };
    let mut in_output = FxHashMap::<_, usize>::default();
    let place = |id: &IdentifierFate| id.last_seen.to_string();
    lost.iter().for_each(|id| *in_output.entry(place(id)).or_default() += 1);
    let is_answer = |id: &IdentifierFate| in_output[&place(id)] <= LISTING;
    let is_useful_path = |id: &IdentifierFate| {
        // In a file, `./util` starts from that file's folder.
        let is_an_import = id.text.starts_with('.') && id.text.contains("./") && is_in_a_file(id);
        let is_a_pattern = id.text.contains('\\') && paths.whole(".").starts_with('/');
        (id.cited || is_answer(id))
            && !is_an_import
            && !is_a_pattern
            && !is_machinery(&id.text, index)
    };
    let mut wanted: Vec<_> = (lost.iter().copied())
        .filter(
            |id| if id.class == "path" { is_useful_path(id) } else { id.text != index.session.id },
        )
        .collect();
    wanted.sort_by_cached_key(|id| {
        (is_in_a_file(id), !id.cited && !is_answer(id), !id.cited && id.class == "path")
    });

    // A file's folders, and the ends of its path, tell nothing that its path does not.
    let mut said = FxHashSet::default();
    let say = |said: &mut FxHashSet<String>, path: &str| {
        let whole = paths.whole(path);
        said.extend(splits(&whole).flat_map(|(folder, end)| [folder.to_owned(), end.to_owned()]));
        said.insert(whole);
    };
    named.iter().for_each(|path| say(&mut said, path));
    let mut useful = Vec::<&IdentifierFate>::new();
    for id in wanted {
        let is_new = if id.class == "path" {
            let end = id.text.trim_start_matches(['.', '/']);
            let is_new = !said.contains(&paths.whole(&id.text)) && !said.contains(end);
            say(&mut said, &id.text);
            is_new
        } else {
            // A short hash gives way to its long form, and an id to a record or URL that has it.
            let is_inside = |own: &&IdentifierFate| {
                id.class != "url" && own.class != "path" && own.text.contains(&id.text)
            };
            let is_longer =
                |own: &IdentifierFate| own.class == "hash" && id.text.contains(&own.text);
            useful.retain(|own| !is_longer(own));
            !useful.iter().any(is_inside)
        };
        useful.extend(is_new.then_some(id));
        if useful.len() == IDENTIFIERS {
            break;
        }
    }
    useful.into_iter().map(|id| id.text.clone()).collect()
}
