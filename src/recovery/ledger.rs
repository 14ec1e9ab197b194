//! Everything that a boundary could take, written down while it is still there.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use compaudit_parsers::{Loader, Problem, Role};
use rustc_hash::FxHashSet;

use crate::Settings;
use crate::audit::DamagedIds;
use crate::identifier::path::from_cwd;
use crate::index::{Index, branch};
use crate::inert;
use crate::skill_name::skill_key;

/// The first line, by which a ledger of any release is known.
const HEADING: &str = "# The skills and live identifiers of a session, written by compaudit";

/// The live identifiers and the skills of a session. It displays as a text that
/// [`KnownIds`](crate::index::KnownIds) can read, with one of them on each line.
#[derive(Clone, Debug)]
pub(crate) struct Ledger {
    /// The skills that were loaded on the live branch, whether or not they still are.
    pub skills: Vec<LedgerSkill>,
    /// The identifiers by the name of their class, in the order of first mention.
    pub identifiers: BTreeMap<String, Vec<String>>,
}

/// A skill as it was last loaded.
#[derive(Clone, Debug)]
pub(crate) struct LedgerSkill {
    /// Its name.
    pub name: String,
    /// Its `SKILL.md`, where the store says; relative if it is under the working directory.
    pub path: Option<String>,
    /// How it was loaded.
    pub loader: Loader,
}

impl Ledger {
    pub(super) fn of(index: &Index<'_>, settings: &Settings) -> Result<Self, Problem> {
        let session = index.session;
        let damaged = DamagedIds::on_branch(index, session.head, settings)?;
        let (mut identifiers, mut seen) = (BTreeMap::<_, Vec<_>>::new(), FxHashSet::default());
        for noted in
            session.live.iter().flat_map(|id| index.counted(id).chain(index.known_words(id)))
        {
            let symbol = noted.symbol;
            if seen.insert(symbol) && !damaged.is_in(index.catalog.text(symbol)) {
                let class = index.class_name(symbol).to_owned();
                identifiers.entry(class).or_default().push(index.spelling(symbol));
            }
        }
        Ok(Self { skills: skills(index), identifiers })
    }

    /// Whether a ledger may go there. `--ledger *.jsonl` must not cost a transcript.
    pub(crate) fn may_replace(path: &Path) -> io::Result<bool> {
        if !path.metadata().is_ok_and(|about| about.is_file() && about.len() > 0) {
            return Ok(true);
        }
        let mut start = Vec::new();
        File::open(path)?.take(HEADING.len() as u64).read_to_end(&mut start)?;
        Ok(start == HEADING.as_bytes())
    }
}

fn skills(index: &Index<'_>) -> Vec<LedgerSkill> {
    let session = index.session;
    let earlier: Vec<_> =
        branch(session, session.head).map(|(own, _)| index.arrivals(own)).collect();
    let newest_first = [&session.live].into_iter().chain(&earlier).flat_map(|own| own.iter().rev());
    let mut skills = BTreeMap::new();
    for id in newest_first {
        let Role::SkillBody(body) = &session.entries[id].role else { continue };
        let skill = skills.entry(skill_key(&body.name)).or_insert_with(|| LedgerSkill {
            name: index.mask(&body.name),
            path: None,
            loader: body.loader,
        });
        if skill.path.is_none() {
            skill.path =
                body.path.as_deref().map(|path| index.mask(from_cwd(path, session.cwd.as_deref())));
        }
    }
    skills.into_values().collect()
}

impl fmt::Display for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADING}")?;
        if !self.skills.is_empty() {
            writeln!(f, "\n[skill]")?;
        }
        for LedgerSkill { name, path, .. } in &self.skills {
            let path = path.as_ref().map(|path| format!("\t{}", inert::line(path)));
            writeln!(f, "{}{}", inert::line(name), path.unwrap_or_default())?;
        }
        for (class, identifiers) in &self.identifiers {
            writeln!(f, "\n[{}]", inert::line(class))?;
            identifiers.iter().try_for_each(|text| writeln!(f, "{}", inert::line(text)))?;
        }
        Ok(())
    }
}
