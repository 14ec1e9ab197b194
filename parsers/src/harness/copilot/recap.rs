//! Rebuilds the message that stands in for the history after a compaction.
//!
//! Only the summary is stored. Around it the harness repeats the user's prompts from the whole
//! session and the body of the skill that was loaded last.

use std::ops::Range;

use super::skills::Skills;
use crate::model::{Entries, EntryId, Fidelity, Loader, Origin, Role, Stamp, Window};
use crate::read::json::Fields;

/// How many prompts are repeated, and how many UTF-16 units of them.
#[derive(Clone, Copy)]
struct Limit {
    count: usize,
    length: usize,
}

const ALL: Limit = Limit { count: 20, length: 30_000 };
/// Past that, each end of the session has a share.
const OLDEST: Limit = Limit { count: 3, length: 5_999 };
const NEWEST: Limit = Limit { count: 16, length: 24_001 };

const CUT_MARK: &str = "...<truncated>...";

#[derive(Clone, Copy)]
struct Prompt {
    entry: EntryId,
    length: usize,
}

#[derive(Default)]
pub(super) struct Recap {
    prompts: Vec<Prompt>,
    pub skills: Skills,
    /// Why the message may have held more or less than is rebuilt, from here on.
    doubt: Option<Fidelity>,
}

impl Recap {
    pub fn add_prompt(&mut self, entry: EntryId, text: &str) {
        self.prompts.push(Prompt { entry, length: text.encode_utf16().count() });
        self.skills.calls.clear();
    }

    pub fn prompt_count(&self) -> usize {
        self.prompts.len()
    }

    pub fn doubt(&mut self, doubt: Fidelity) {
        self.doubt.get_or_insert(Fidelity::Exact).lower(doubt);
    }

    pub fn fidelity(&self) -> Fidelity {
        self.doubt.clone().unwrap_or(Fidelity::Exact)
    }

    /// Appends the message of a compaction that began after that many prompts.
    pub fn write(
        &self,
        entries: &mut Entries,
        prompts: usize,
        data: &Fields<'_>,
        stamp: Stamp,
    ) -> Window {
        let start = entries.next_id();
        let prompts = &self.prompts[..prompts];
        let [(oldest, oldest_limit), (newest, newest_limit)] = groups(prompts);
        repeat(entries, &prompts[oldest.clone()], oldest_limit);
        if let omitted @ 1.. = newest.start - oldest.end {
            entries.push(Role::Boilerplate, &format!("... {omitted} messages omitted ..."), stamp);
        }
        repeat(entries, &prompts[newest], newest_limit);
        entries.mark_since(start, Origin::Reinjected);

        if let Some(summary) = data.text("summaryContent") {
            entries.push(Role::Summary, &summary, stamp);
        }

        let additions = entries.next_id();
        if let Some(latest) = self.skills.loaded.last() {
            let body = latest.body.map(|body| entries.text(body).into_owned()).unwrap_or_default();
            entries.push(
                Role::skill(&latest.name, latest.path.as_deref(), None, Loader::Harness),
                &body,
                stamp,
            );
        }
        for skill in &self.skills.loaded {
            let line = format!("{}: {}", skill.name, skill.path.as_deref().unwrap_or_default());
            entries.push(Role::Boilerplate, &line, stamp);
        }
        entries.push_text(
            Role::Injected,
            &data.text("activeWorkflowSummary").unwrap_or_default(),
            stamp,
        );
        entries.mark_since(additions, Origin::Reinjected);
        Window::from_iter([entries.since(start)])
    }
}

/// The oldest and the newest prompts that are repeated, each with the length at which one is cut.
fn groups(prompts: &[Prompt]) -> [(Range<usize>, usize); 2] {
    let all = prompts.len();
    if fitting(prompts.iter(), ALL) == all {
        return [(0..0, 0), (0..all, ALL.length)];
    }
    let newest = all - fitting(prompts.iter().rev(), NEWEST);
    [(0..fitting(prompts[..newest].iter(), OLDEST), OLDEST.length), (newest..all, NEWEST.length)]
}

/// How many of the prompts fit. The first always does, since it can be cut.
fn fitting<'a>(prompts: impl Iterator<Item = &'a Prompt>, limit: Limit) -> usize {
    let mut total = 0;
    let fits = |(place, prompt): &(usize, &Prompt)| {
        total += prompt.length;
        *place == 0 || total <= limit.length
    };
    prompts.take(limit.count).enumerate().take_while(fits).count()
}

fn repeat(entries: &mut Entries, prompts: &[Prompt], limit: usize) {
    for prompt in prompts {
        let text = entries.text(prompt.entry).into_owned();
        if prompt.length <= limit {
            entries.push_copy(prompt.entry, &text, false);
            continue;
        }
        let units: Vec<_> = text.encode_utf16().take(limit - CUT_MARK.len()).collect();
        let copy = entries.push_copy(prompt.entry, &String::from_utf16_lossy(&units), true);
        entries.push(Role::Boilerplate, CUT_MARK, entries[copy].stamp);
    }
}
