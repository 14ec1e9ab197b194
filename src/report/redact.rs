//! Takes transcript text out of a report that will be shown to strangers.

use super::{Aftermath, Boundary, Report};

impl Report {
    /// Leaves only what a public log may show: damaged spellings, skill names, counts and locations.
    /// A cut secret is then never completed.
    pub fn conceal(&mut self) {
        self.each_boundary(conceal);
    }

    /// Leaves no transcript text at all: only counts, rules, ids of sessions and locations.
    pub fn keep_counts_only(&mut self) {
        self.sessions.iter_mut().for_each(|session| session.cwd = None);
        self.each_boundary(|boundary| {
            conceal(boundary);
            for finding in &mut boundary.findings {
                (finding.text, finding.excerpt) = (None, None);
            }
            for (index, skill) in boundary.skills.iter_mut().enumerate() {
                skill.name = format!("skill {}", index + 1);
            }
        });
    }

    fn each_boundary(&mut self, change: impl Fn(&mut Boundary)) {
        self.sessions.iter_mut().flat_map(|session| &mut session.boundaries).for_each(change);
    }
}

fn conceal(boundary: &mut Boundary) {
    (boundary.identifiers, boundary.summary) = (None, None);
    boundary.pointer = boundary.pointer.take().map(|_| "(not shown)".to_owned());
    boundary.files.clear();
    boundary.aftermath = Aftermath::default();
    boundary.skills.iter_mut().for_each(|skill| skill.path = None);
    for finding in &mut boundary.findings {
        finding.candidates.clear();
        if let Some(excerpt) = &mut finding.excerpt {
            excerpt.before.clear();
            excerpt.after.clear();
        }
    }
}
