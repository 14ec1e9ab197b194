//! The sections of a brief that the audit has already worked out.

use rustc_hash::FxHashSet;

use super::{Correction, LostFile, UnloadedSkill, Work};
use crate::audit::{DamagedIds, Evidence, Form};
use crate::identifier::path::from_cwd;
use crate::index::Index;
use crate::report::{Fate, Finding, IdentifierFate, Outcome, Resolution, State, Subject};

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

/// Worst first, as the findings are, and then what an earlier summary damaged and this one copied.
/// To the audit such an id is known, since the window before had it.
pub(super) fn corrections(
    findings: &[Finding],
    evidence: &Evidence,
    damaged: &DamagedIds,
) -> Vec<Correction> {
    let cut_paths = evidence.damage.iter().filter(|damage| damage.form == Form::CutPath);
    let mut cut_paths: FxHashSet<_> = cut_paths.map(|damage| &damage.spelling).collect();
    let found = findings.iter().filter(|finding| finding.rule.subject() == Subject::Spelling);
    let mut corrections: Vec<_> = found.filter_map(correction).collect();

    let stem = |text: &str| text.trim_end_matches(['.', '…']).to_owned();
    let mut corrected: FxHashSet<_> = corrections.iter().map(|given| stem(&given.text)).collect();
    for (_, copied) in evidence.summary.iter().flat_map(|part| damaged.find(&part.text)) {
        let damage = &copied.damage;
        if corrected.insert(stem(&damage.spelling)) {
            cut_paths.extend((damage.form == Form::CutPath).then_some(&damage.spelling));
            corrections.push(Correction {
                text: damage.spelling.clone(),
                whole: copied.whole().map(str::to_owned),
                candidates: damage.candidates.iter().map(|(whole, _)| whole.clone()).collect(),
                is_spare: false,
            });
        }
    }
    for correction in &mut corrections {
        correction.candidates.retain(|candidate| !damaged.is_in(candidate));
        correction.whole.take_if(|whole| damaged.is_in(whole));
        // A cut id may pass for a whole one, but nobody takes a cut path for a file.
        correction.is_spare = correction.whole.is_none() && cut_paths.contains(&correction.text);
    }
    corrections
}

fn correction(finding: &Finding) -> Option<Correction> {
    let whole = match &finding.candidates[..] {
        [only] if finding.resolution != Some(Resolution::Ambiguous) => Some(only.clone()),
        _ => None,
    };
    let candidates = finding.candidates.clone();
    Some(Correction { text: finding.text.clone()?, whole, candidates, is_spare: false })
}

/// The recent work first, and how much of it there is. A command that failed on a damaged id is not
/// worth running again.
pub(super) fn open_work(mut work: Vec<(Work, bool)>, damaged: &DamagedIds) -> (Vec<Work>, usize) {
    work.retain(
        |(item, _)| !matches!(item, Work::FailedCommand { command } if damaged.is_in(command)),
    );
    for (item, _) in &mut work {
        if let Work::Todo { text } | Work::Task { call: text, .. } = item {
            *text = damaged.explain(text, None);
        }
    }
    work.sort_by_key(|&(_, is_recent)| !is_recent);
    let recent = work.partition_point(|&(_, is_recent)| is_recent);
    (work.into_iter().map(|(item, _)| item).collect(), recent)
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
pub(super) fn identifiers(
    all: &[IdentifierFate],
    named: &[&str],
    damaged: &DamagedIds,
) -> Vec<String> {
    let mut named: FxHashSet<_> = named.iter().copied().collect();
    all.iter()
        .filter(|id| !matches!(id.fate, Fate::Kept | Fate::Respelled) && named.insert(&id.text))
        .filter(|id| !damaged.is_in(&id.text))
        .map(|id| id.text.clone())
        .collect()
}
