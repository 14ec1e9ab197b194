//! Takes transcript text out of a report that will be shown to strangers.
//!
//! Each part is built anew from the fields that are listed here, so a field that is added to the
//! report is hidden until it is listed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{
    Boundary, Cause, Excerpt, Finding, Lead, Location, Report, Session, Skill, SkillUse, Subject,
};
use crate::identifier::concealment::without_whole_ids;
use crate::skill_name::skill_key;

impl Report {
    /// Leaves only what a public log may show: damaged spellings, skill names, counts and locations.
    /// A cut secret is then never completed.
    pub(crate) fn conceal(&mut self) {
        for boundary in self.sessions.iter_mut().flat_map(|session| &mut session.boundaries) {
            *boundary = concealed(std::mem::take(boundary));
        }
    }

    /// Leaves no transcript text at all: only counts, rules, ids of sessions and locations.
    pub(crate) fn keep_counts_only(&mut self) {
        self.conceal();
        let mut skills = Numbers::new("skill ");
        for session in &mut self.sessions {
            *session = counts_of(std::mem::take(session));
            for boundary in &mut session.boundaries {
                for finding in &mut boundary.findings {
                    finding.text = None;
                    finding.excerpt = None;
                }
                for skill in &mut boundary.skills {
                    skill.name = skills.of(&skill_key(&skill.name)).to_string();
                    for call in &mut skill.uses {
                        call.missing.clear();
                        call.forbidden.clear();
                    }
                }
            }
        }
        self.number_needle_groups();
    }

    /// A group of needles may be named for what it holds.
    fn number_needle_groups(&mut self) {
        let totals = &mut self.totals;
        let mut survivals = vec![
            &mut totals.survival,
            &mut totals.survival_cited,
            &mut totals.prune_survival,
            &mut totals.prune_survival_cited,
        ];
        let mut steps = Vec::new();
        for boundary in self.sessions.iter_mut().flat_map(|session| &mut session.boundaries) {
            survivals.extend(boundary.survival.iter_mut().chain(&mut boundary.survival_cited));
            steps.extend(boundary.decay.iter_mut().flatten());
        }
        let classes = survivals.iter().flat_map(|survival| survival.0.keys());
        let names = NeedleNames::of(classes.map(String::as_str));
        survivals.into_iter().for_each(|survival| names.apply(&mut survival.0));
        steps.into_iter().for_each(|step| names.apply(&mut step.classes));
    }

    /// Calls the stores `store-1`, `store-2` and so on, since a path may name a user or a project.
    /// It follows `keep_counts_only`, and does not visit the parts which that empties.
    pub(crate) fn number_stores(&mut self) {
        let mut numbers = Numbers::new("store-");
        for session in &mut self.sessions {
            session.source = numbers.of(&session.source).to_string();
            for file in session.files.iter_mut().flatten() {
                file.source = numbers.of(&file.source).to_string();
            }
            let requests =
                session.timeline.iter_mut().flatten().map(|request| &mut request.location);
            for location in requests.chain(session.boundaries.iter_mut().flat_map(locations)) {
                location.source = numbers.of(&location.source);
            }
        }
        for attempt in &mut self.failed_attempts {
            attempt.location.source = numbers.of(&attempt.location.source);
        }
        for file in &mut self.unchecked_files {
            file.location.source = numbers.of(&file.location.source);
        }
        for problem in &mut self.problems {
            let number = numbers.of(&problem.location.source);
            problem.message = problem.message.replace(&*problem.location.source, &number);
            problem.location.source = number;
        }
    }
}

fn counts_of(session: Session) -> Session {
    Session {
        harness: session.harness,
        id: session.id,
        source: session.source,
        parent: session.parent,
        version: session.version,
        files: session.files,
        timeline: session.timeline,
        boundaries: session.boundaries,
        stored: session.stored,
        ..Session::default()
    }
}

fn concealed(boundary: Boundary) -> Boundary {
    Boundary {
        number: boundary.number,
        time: boundary.time,
        location: boundary.location,
        kind: boundary.kind,
        sliding: boundary.sliding,
        trigger: boundary.trigger,
        fidelity: boundary.fidelity,
        fidelity_reason: boundary.fidelity_reason,
        generation: boundary.generation,
        model: boundary.model,
        tokens_before: boundary.tokens_before,
        tokens_after: boundary.tokens_after,
        survival: boundary.survival,
        survival_cited: boundary.survival_cited,
        carried_by: boundary.carried_by,
        survival_by_age: boundary.survival_by_age,
        never_reached_summariser: boundary.never_reached_summariser,
        summariser_limit: boundary.summariser_limit,
        pointer: boundary.pointer.map(|_| "(not shown)".to_owned()),
        findings: boundary.findings.into_iter().map(concealed_finding).collect(),
        skills: boundary.skills.into_iter().map(concealed_skill).collect(),
        file_counts: boundary.file_counts,
        decay: boundary.decay,
        summary_characters: boundary.summary_characters,
        findable: boundary.findable,
        messages: boundary.messages,
        cost: boundary.cost,
        leads: boundary.leads.into_iter().map(concealed_lead).collect(),
        rank: boundary.rank,
        ..Boundary::default()
    }
}

fn concealed_finding(finding: Finding) -> Finding {
    let (text, excerpt) = match finding.rule.subject() {
        Subject::Quotation => (None, None),
        Subject::Spelling => (finding.text.as_deref().map(without_whole_ids), finding.excerpt),
        _ => (finding.text, finding.excerpt),
    };
    Finding {
        rule: finding.rule,
        level: finding.level,
        message: finding.message,
        text,
        resolution: finding.resolution,
        candidates: Vec::new(),
        last_seen: finding.last_seen,
        used: finding.used,
        used_at: finding.used_at,
        repaired: finding.repaired,
        location: finding.location,
        excerpt: excerpt.map(|excerpt| Excerpt {
            line: excerpt.line,
            before: String::new(),
            after: String::new(),
        }),
        fingerprint: finding.fingerprint,
        other_fingerprints: finding.other_fingerprints,
    }
}

fn concealed_skill(skill: Skill) -> Skill {
    let concealed_use = |call: SkillUse| SkillUse {
        location: call.location,
        complies: call.complies,
        missing: call.missing,
        forbidden: call.forbidden,
    };
    Skill {
        name: skill.name,
        path: None,
        state: skill.state,
        outcome: skill.outcome,
        needles: skill.needles,
        loaded_at: skill.loaded_at,
        reloaded_at: skill.reloaded_at,
        redundant_tokens: skill.redundant_tokens,
        uses: skill.uses.into_iter().map(concealed_use).collect(),
        reminded: skill.reminded,
    }
}

fn concealed_lead(lead: Lead) -> Lead {
    Lead {
        kind: lead.kind,
        location: lead.location,
        tool: None,
        text: None,
        error: None,
        cause: lead.cause.map(|cause| Cause {
            location: cause.location,
            text: None,
            left: cause.left,
        }),
        order: lead.order,
    }
}

/// What the groups of needles are called where their names are hidden: `needle:1`, `needle:2` and so
/// on, in the order of those names.
pub(crate) struct NeedleNames(Vec<String>);

impl NeedleNames {
    pub fn of<'a>(classes: impl IntoIterator<Item = &'a str>) -> Self {
        let groups: BTreeSet<_> =
            classes.into_iter().filter(|class| class.starts_with("needle:")).collect();
        Self(groups.into_iter().map(str::to_owned).collect())
    }

    /// The name that a class is shown by.
    pub fn public(&self, class: &str) -> String {
        match self.0.iter().position(|group| group == class) {
            Some(place) => format!("needle:{}", place + 1),
            None => class.to_owned(),
        }
    }

    fn apply<T>(&self, by_class: &mut BTreeMap<String, T>) {
        let named = std::mem::take(by_class).into_iter();
        by_class.extend(named.map(|(class, counts)| (self.public(&class), counts)));
    }
}

/// What each of some things is called, in the order of first mention.
struct Numbers {
    prefix: &'static str,
    names: FxHashMap<String, Arc<str>>,
}

impl Numbers {
    fn new(prefix: &'static str) -> Self {
        Self { prefix, names: FxHashMap::default() }
    }

    fn of(&mut self, thing: &str) -> Arc<str> {
        let next = self.names.len() + 1;
        let name = self.names.entry(thing.to_owned());
        Arc::clone(name.or_insert_with(|| format!("{}{next}", self.prefix).into()))
    }
}

fn locations(boundary: &mut Boundary) -> Vec<&mut Location> {
    let mut all = vec![&mut boundary.location];
    for lead in &mut boundary.leads {
        all.push(&mut lead.location);
        all.extend(lead.cause.as_mut().map(|cause| &mut cause.location));
    }
    for finding in &mut boundary.findings {
        all.push(&mut finding.location);
        all.extend(finding.last_seen.iter_mut().chain(&mut finding.used_at));
    }
    for skill in &mut boundary.skills {
        all.push(&mut skill.loaded_at);
        all.extend(&mut skill.reloaded_at);
        all.extend(skill.uses.iter_mut().map(|call| &mut call.location));
    }
    all
}
