//! Tells which loads are of one skill. A name is not enough: two plugins or folders may share it.

use std::hash::BuildHasher;

use compaudit_parsers::{EntryId, Loader, Origin, Role, SkillBody};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Index;
use super::paths::{Paths, tail_of};
use crate::skill_name::{plugin_of, skill_key};

/// One skill of a session, under whatever names and paths it was loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SkillId(usize);

#[derive(Default)]
pub(super) struct SkillIds {
    /// What is known of each skill.
    known: Vec<Traits>,
    by_key: FxHashMap<String, Vec<SkillId>>,
    by_file: FxHashMap<(String, String), SkillId>,
    by_text: FxHashMap<(String, u64), SkillId>,
    of_body: FxHashMap<EntryId, SkillId>,
    of_call: FxHashMap<EntryId, Vec<SkillId>>,
}

/// What sets a skill apart from others of its name.
#[derive(Default)]
struct Traits {
    plugin: Option<String>,
    /// Its path's [key](Paths::key).
    file: Option<String>,
    /// How its path ends, if the folder that the path starts from is in doubt.
    tail: Option<String>,
    /// Whether the harness loaded it on request, and so gave it the name that it has.
    invoked: bool,
}

impl Traits {
    /// Whether nothing shows them to be two, given that their files and texts are not the same.
    fn may_be(&self, other: &Self) -> bool {
        let ends_as = |a: &Self, b: &Self| {
            a.file.as_ref().zip(b.tail.as_ref()).is_some_and(|(file, tail)| file.ends_with(tail))
        };
        match (&self.plugin, &other.plugin, &self.file, &other.file) {
            (Some(a), Some(b), ..) => a == b,
            (_, _, Some(_), Some(_)) => ends_as(self, other) || ends_as(other, self),
            (None, None, ..) => true,
            (Some(plugin), _, _, Some(file)) | (_, Some(plugin), Some(file), _) => {
                file.split('/').any(|folder| skill_key(folder) == *plugin)
            }
            _ => !(self.invoked && other.invoked),
        }
    }

    /// How well a load that gives only a name fits this skill.
    fn fit(&self, plugin: Option<&String>) -> (bool, bool) {
        (self.plugin.as_ref() == plugin, self.invoked)
    }

    fn is_of_another_plugin(&self, plugin: Option<&String>) -> bool {
        self.plugin.as_ref().zip(plugin).is_some_and(|(own, other)| own != other)
    }
}

impl SkillIds {
    fn new(index: &Index<'_>) -> Self {
        let (entries, mut ids) = (&index.session.entries, Self::default());
        for (id, entry) in entries.iter() {
            let Role::SkillBody(about) = &entry.role else { continue };
            let text = (!entry.cut).then(|| digest(&index.text(id))).flatten();
            let invoked = about.loader == Loader::Harness && entry.origin == Origin::Original;
            let skill = ids.identify(about, text, invoked, &index.paths);
            ids.of_body.insert(id, skill);
            if let Some(call) = about.call {
                ids.of_call.entry(call).or_default().push(skill);
            }
        }
        ids
    }

    fn identify(
        &mut self,
        about: &SkillBody,
        text: Option<u64>,
        invoked: bool,
        paths: &Paths,
    ) -> SkillId {
        let (key, path) = (skill_key(&about.name), about.path.as_deref());
        // A relative path may follow a `cd`. Only a whole text can show that it is another skill's.
        let in_doubt = |path: &&str| text.is_none() || paths.key(path).starts_with('~');
        let load = Traits {
            plugin: plugin_of(&about.name),
            file: path.map(|path| paths.key(path).into_owned()),
            tail: path.filter(in_doubt).and_then(tail_of).map(|tail| paths.folded(tail)),
            invoked,
        };
        let file = load.file.clone().map(|file| (key.clone(), file));
        let text = text.map(|text| (key.clone(), text));
        let (known, plugin) = (&self.known, load.plugin.as_ref());
        let namesakes = self.by_key.entry(key).or_default();
        let same_file = file.as_ref().and_then(|file| self.by_file.get(file));
        let same_text = text.as_ref().and_then(|text| self.by_text.get(text));
        let same_text = same_text.filter(|id| !known[id.0].is_of_another_plugin(plugin));
        let likeliest = || {
            let possible = namesakes.iter().filter(|id| known[id.0].may_be(&load));
            possible.max_by_key(|id| known[id.0].fit(plugin))
        };
        let found = same_file.or(same_text).or_else(likeliest).copied();
        let id = found.unwrap_or_else(|| {
            namesakes.push(SkillId(self.known.len()));
            self.known.push(Traits { tail: load.tail, ..Traits::default() });
            SkillId(self.known.len() - 1)
        });
        let known = &mut self.known[id.0];
        known.plugin = known.plugin.take().or(load.plugin);
        known.file = known.file.take().or(load.file);
        known.invoked |= invoked;
        self.by_file.extend(file.map(|file| (file, id)));
        self.by_text.extend(text.map(|text| (text, id)));
        id
    }
}

/// A hash of a skill's instructions, whichever tool printed them.
fn digest(text: &str) -> Option<u64> {
    let bare = |line| without_line_number(line).trim();
    let lines: Vec<_> = text.lines().map(bare).filter(|line| !line.is_empty()).collect();
    let front_matter =
        lines.windows(2).position(|two| two[0] == "---" && two[1].starts_with("name:"));
    (!lines.is_empty()).then(|| FxBuildHasher.hash_one(&lines[front_matter.unwrap_or(0)..]))
}

/// Tools that read files put `12→`, `12: ` or `12` and a tab before each line.
pub(crate) fn without_line_number(line: &str) -> &str {
    let rest = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    let numbered = rest.len() < line.trim_start().len();
    rest.strip_prefix(['→', '\t', ':', '|']).filter(|_| numbered).unwrap_or(line)
}

impl Index<'_> {
    fn skill_ids(&self) -> &SkillIds {
        self.skill_ids.get_or_init(|| SkillIds::new(self))
    }

    /// The skill whose body the entry carries.
    pub fn skill_of(&self, id: EntryId) -> Option<SkillId> {
        let is_body = matches!(self.session.entries[id].role, Role::SkillBody(_));
        is_body.then(|| self.skill_ids().of_body.get(&id).copied()).flatten()
    }

    /// The skills that a call loaded. If no body answered it, those that it may have meant.
    pub fn skills_asked_for(&self, id: EntryId) -> Vec<SkillId> {
        let Some(call) = self.session.entries[id].call() else { return Vec::new() };
        let Some(name) = call.skill() else { return Vec::new() };
        let (ids, key, plugin) = (self.skill_ids(), skill_key(name), plugin_of(name));
        if let Some(loaded) = ids.of_call.get(&id) {
            return loaded.clone();
        }
        let at = |path| ids.by_file.get(&(key.clone(), self.paths.key(path).into_owned()));
        if let Some(&skill) = call.files_read().find_map(at) {
            return vec![skill];
        }
        let namesakes = ids.by_key.get(&key).into_iter().flatten().copied();
        let possible =
            namesakes.filter(|id| !ids.known[id.0].is_of_another_plugin(plugin.as_ref()));
        let fit = |id: &SkillId| ids.known[id.0].fit(plugin.as_ref());
        let best = possible.clone().map(|id| fit(&id)).max();
        possible.filter(|id| Some(fit(id)) == best).collect()
    }
}
