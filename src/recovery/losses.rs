//! The sections of a brief that the audit has already worked out.

use rustc_hash::FxHashSet;

use super::{Correction, LostFile, UnloadedSkill};
use crate::index::Index;
use crate::report::{Boundary, Contents, Fate, Finding, Outcome, Resolution, State, Subject};

pub(super) fn skills(boundary: &Boundary, index: &Index<'_>) -> Vec<UnloadedSkill> {
    let unloaded = boundary.skills.iter().filter(|skill| skill.state != State::Kept);
    let skills = unloaded.map(|skill| UnloadedSkill {
        name: index.mask(&skill.name),
        path: skill.path.as_deref().map(|path| from_cwd(path, index).to_owned()),
        state: skill.state,
        reloaded: skill.reloaded_at.is_some() && skill.outcome != Outcome::ReloadFailed,
    });
    skills.collect()
}

/// The path relative to the working directory, if it lies there.
pub(super) fn from_cwd<'a>(path: &'a str, index: &Index<'_>) -> &'a str {
    let inside = index.session.cwd.as_deref().and_then(|cwd| path.strip_prefix(cwd));
    inside.and_then(|rest| rest.strip_prefix(['/', '\\'])).unwrap_or(path)
}

/// Worst first, as the findings are.
pub(super) fn corrections(findings: &[Finding]) -> Vec<Correction> {
    let damaged = findings.iter().filter(|finding| finding.rule.subject() == Subject::Spelling);
    let corrections = damaged.filter_map(|finding| {
        let whole = match &finding.candidates[..] {
            [only] if finding.resolution != Some(Resolution::Ambiguous) => Some(only.clone()),
            _ => None,
        };
        Some(Correction {
            text: finding.text.clone()?,
            whole,
            candidates: finding.candidates.clone(),
        })
    });
    corrections.collect()
}

pub(super) fn files(
    boundary: &Boundary,
    index: &Index<'_>,
    skills: &[UnloadedSkill],
) -> Vec<LostFile> {
    let whole = |path| index.paths.whole(path);
    let of_skills: FxHashSet<_> =
        skills.iter().filter_map(|skill| skill.path.as_deref()).map(whole).collect();
    let gone = boundary.files.iter().filter(|file| file.contents != Contents::Kept);
    gone.filter(|file| !of_skills.contains(&whole(&file.path)))
        .map(|file| LostFile {
            path: file.path.clone(),
            edited: file.edits > 0,
            contents: file.contents,
        })
        .collect()
}

pub(super) fn identifiers(
    boundary: &Boundary,
    skills: &[UnloadedSkill],
    corrections: &[Correction],
    files: &[LostFile],
) -> Vec<String> {
    let skill_paths = skills.iter().filter_map(|skill| skill.path.as_deref());
    let as_loaded = boundary.skills.iter().filter_map(|skill| skill.path.as_deref());
    let mut named: FxHashSet<_> = (skill_paths.chain(as_loaded))
        .chain(
            corrections.iter().flat_map(|own| own.whole.as_deref().into_iter().chain([&*own.text])),
        )
        .chain(files.iter().map(|file| &*file.path))
        .collect();
    let all = boundary.identifiers.iter().flatten();
    all.filter(|id| !matches!(id.fate, Fate::Kept | Fate::Respelled) && named.insert(&id.text))
        .map(|id| id.text.clone())
        .collect()
}
