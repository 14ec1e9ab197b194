//! Takes transcript text out of a report that will be shown to strangers.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Aftermath, Boundary, Location, Report, Subject, skill_key};

impl Report {
    /// Leaves only what a public log may show: damaged spellings, skill names, counts and locations.
    /// A cut secret is then never completed.
    pub fn conceal(&mut self) {
        self.each_boundary(conceal);
    }

    /// Leaves no transcript text at all: only counts, rules, ids of sessions and locations.
    pub fn keep_counts_only(&mut self) {
        self.sessions.iter_mut().for_each(|session| session.cwd = None);
        let mut numbers = FxHashMap::default();
        self.each_boundary(|boundary| {
            conceal(boundary);
            for finding in &mut boundary.findings {
                (finding.text, finding.excerpt) = (None, None);
            }
            for skill in &mut boundary.skills {
                let next = numbers.len() + 1;
                let number = numbers.entry(skill_key(&skill.name)).or_insert(next);
                skill.name = format!("skill {number}");
            }
        });
    }

    /// Calls the stores `store-1`, `store-2` and so on, since a path may name a user or a project.
    /// It follows `keep_counts_only`, and does not visit the parts which that empties.
    pub(crate) fn number_stores(&mut self) {
        let mut numbers = Numbers::default();
        for session in &mut self.sessions {
            session.source = numbers.of(&session.source).to_string();
            for file in session.files.iter_mut().flatten() {
                file.source = numbers.of(&file.source).to_string();
            }
            let requests = session.timeline.iter_mut().flatten().map(|own| &mut own.location);
            for location in requests.chain(session.boundaries.iter_mut().flat_map(locations)) {
                location.source = numbers.of(&location.source);
            }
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

    fn each_boundary(&mut self, change: impl FnMut(&mut Boundary)) {
        self.sessions.iter_mut().flat_map(|session| &mut session.boundaries).for_each(change);
    }
}

fn conceal(boundary: &mut Boundary) {
    (boundary.identifiers, boundary.summary, boundary.open_work) = (None, None, None);
    boundary.pointer = boundary.pointer.take().map(|_| "(not shown)".to_owned());
    boundary.files.clear();
    boundary.aftermath = Aftermath::default();
    boundary.skills.iter_mut().for_each(|skill| skill.path = None);
    for lead in &mut boundary.leads {
        (lead.tool, lead.text, lead.error) = (None, None, None);
    }
    for finding in &mut boundary.findings {
        if finding.rule.subject() == Subject::Quotation {
            (finding.text, finding.excerpt) = (None, None);
        }
        finding.candidates.clear();
        if let Some(excerpt) = &mut finding.excerpt {
            excerpt.before.clear();
            excerpt.after.clear();
        }
    }
}

/// What each file or folder is called, in the order of first mention.
#[derive(Default)]
struct Numbers(FxHashMap<String, Arc<str>>);

impl Numbers {
    fn of(&mut self, path: &str) -> Arc<str> {
        let next = self.0.len() + 1;
        Arc::clone(self.0.entry(path.to_owned()).or_insert_with(|| format!("store-{next}").into()))
    }
}

fn locations(boundary: &mut Boundary) -> Vec<&mut Location> {
    let mut all = vec![&mut boundary.location];
    all.extend(boundary.leads.iter_mut().map(|lead| &mut lead.location));
    for finding in &mut boundary.findings {
        all.push(&mut finding.location);
        all.extend(finding.last_seen.iter_mut().chain(&mut finding.used_at));
    }
    for skill in &mut boundary.skills {
        all.push(&mut skill.loaded_at);
        all.extend(&mut skill.reloaded_at);
        all.extend(skill.uses.iter_mut().map(|own| &mut own.location));
    }
    all
}
