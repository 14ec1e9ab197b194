//! The sections of a brief that the audit has already worked out.

use rustc_hash::FxHashSet;

use super::{Correction, LostFile, UnloadedSkill, Work, noise};
use crate::audit::{DamagedIds, Evidence, SummaryText};
use crate::identifier::path::from_cwd;
use crate::index::Index;
use crate::report::{Contents, Fate, Finding, IdentifierFate, Outcome, Resolution, State, Subject};

pub(super) fn skills(evidence: &Evidence, index: &Index<'_>) -> Vec<UnloadedSkill> {
    let unloaded = evidence.skills.iter().filter(|skill| skill.state != State::Kept);
    let skills = unloaded.map(|skill| UnloadedSkill {
        name: index.mask(&skill.name),
        path: skill
            .path
            .as_deref()
            .map(|path| from_cwd(path, index.session.cwd.as_deref()).to_owned()),
        state: skill.state,
        reloaded: skill.reloaded_at.is_some() && skill.outcome != Outcome::ReloadFailed,
    });
    skills.collect()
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

/// Corrects what an earlier summary damaged and this one copied. To the audit such an id is known,
/// since the window before had it.
pub(super) fn correct_copied(
    corrections: &mut Vec<Correction>,
    summary: &[SummaryText],
    damaged: &DamagedIds,
) {
    let stem = |text: &str| text.trim_end_matches(['.', '…']).to_owned();
    let mut corrected: FxHashSet<_> = corrections.iter().map(|own| stem(&own.text)).collect();
    for (_, own) in summary.iter().flat_map(|part| damaged.find(&part.text)) {
        if corrected.insert(stem(&own.damage.spelling)) {
            corrections.push(Correction {
                text: own.damage.spelling.clone(),
                whole: own.whole().map(str::to_owned),
                candidates: own.damage.candidates.iter().map(|(whole, _)| whole.clone()).collect(),
            });
        }
    }
    for own in corrections {
        own.candidates.retain(|candidate| !damaged.is_in(candidate));
        own.whole.take_if(|whole| damaged.is_in(whole));
    }
}

/// A command that failed on a damaged id is not worth running again.
pub(super) fn open_work(mut work: Vec<Work>, damaged: &DamagedIds) -> Vec<Work> {
    work.retain(|own| !matches!(own, Work::FailedCommand { command } if damaged.is_in(command)));
    for own in &mut work {
        if let Work::Todo { text } | Work::Task { call: text, .. } = own {
            *text = damaged.explain(text, None);
        }
    }
    work
}

pub(super) fn files(
    evidence: &Evidence,
    index: &Index<'_>,
    skills: &[UnloadedSkill],
) -> Vec<LostFile> {
    let whole = |path| index.paths.whole(path);
    let of_skills: FxHashSet<_> =
        skills.iter().filter_map(|skill| skill.path.as_deref()).map(whole).collect();
    (evidence.files.iter().zip(noise::among(&evidence.files, index)))
        .filter(|(file, _)| file.contents != Contents::Kept)
        .filter(|(file, _)| !of_skills.contains(&whole(&file.path)))
        .map(|(file, is_noise)| LostFile {
            path: file.path.clone(),
            edited: file.edits > 0,
            contents: file.contents,
            is_noise,
        })
        .collect()
}

/// The names that the first sections of a brief give.
pub(super) fn named<'a>(
    evidence: &'a Evidence,
    skills: &'a [UnloadedSkill],
    corrections: &'a [Correction],
    files: &'a [LostFile],
) -> Vec<&'a str> {
    let skill_paths = skills.iter().filter_map(|skill| skill.path.as_deref());
    let as_loaded = evidence.skills.iter().filter_map(|skill| skill.path.as_deref());
    let corrected =
        corrections.iter().flat_map(|own| own.whole.as_deref().into_iter().chain([&*own.text]));
    (skill_paths.chain(as_loaded).chain(corrected))
        .chain(files.iter().map(|own| &*own.path))
        .collect()
}

/// The lost identifiers that are real and not `named`, most recently seen first.
pub(super) fn identifiers<'a>(
    all: &'a [IdentifierFate],
    named: &[&'a str],
    damaged: &DamagedIds,
) -> Vec<&'a IdentifierFate> {
    let mut named: FxHashSet<_> = named.iter().copied().collect();
    all.iter()
        .filter(|id| !matches!(id.fate, Fate::Kept | Fate::Respelled) && named.insert(&id.text))
        .filter(|id| !damaged.is_in(&id.text))
        .collect()
}
