//! Finds the request that wrote a summary, and the history that it was given.
//!
//! A summariser is a dead end whose reply is new text in a later request. Given no history it is
//! none: a pipeline also passes one step's answer to the next.

use std::cmp::Reverse;
use std::ops::Range;

use memchr::memmem::Finder;
use rustc_hash::FxHashMap;

use super::Threader;
use super::index::Quotable;
use crate::harness::requests::atoms::{AtomId, Kind};
use crate::harness::requests::shape::Speaker;
use crate::read::text::first_chars;

/// A reply with less than this in its long lines is no summary.
const SHORTEST_SUMMARY: usize = 100;

/// A line of up to so many bytes, such as a heading, could be anyone's.
const SHORT_LINE: usize = 20;

/// A summariser may be shown only the start of each message.
const QUOTED_START: usize = 200;

/// How many conversations, and how many ends of each, are searched for what a summariser quotes.
const SEARCHED: usize = 8;

const VOTES_PER_LINE: usize = 1000;

/// The indexes through which summarisers are found. Each is filled only when it is asked.
#[derive(Default)]
pub(super) struct Summarisers {
    /// The dead ends among the first so many steps, by their replies.
    replies: (Quotable, usize),
    /// The first so many steps, by what each added to its conversation.
    histories: (Quotable, usize),
    /// The requests for a compaction block whose reply the log does not show.
    pub waiting: Vec<usize>,
    /// The newest steps of each conversation that nothing follows, by its first step.
    ends: FxHashMap<usize, Vec<usize>>,
}

/// A summariser, and where a later request has its reply.
#[derive(Clone)]
pub(super) struct Found {
    pub step: usize,
    /// Each atom that has some of the reply, with the part of its text that does.
    pub carriers: Vec<(AtomId, Range<usize>)>,
}

impl Summarisers {
    pub fn note_end(&mut self, root: usize, step: usize, parent: Option<usize>) {
        let ends = self.ends.entry(root).or_default();
        ends.retain(|&end| Some(end) != parent);
        if ends.len() == SEARCHED {
            ends.remove(0);
        }
        ends.push(step);
    }
}

pub(super) fn long_lines(text: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    text.lines().map(str::trim).filter(|line| line.len() > SHORT_LINE)
}

impl Threader {
    /// What a harness would take of a step's reply as the summary.
    pub(super) fn offered(&self, step: usize) -> String {
        let reply = self.steps[step].reply.iter().flatten();
        let texts = reply.filter(|&&id| self.atoms[id].kind == Kind::Text(Speaker::Assistant));
        let text = texts.map(|&id| self.atoms.text(id)).collect::<Vec<_>>().join("\n");
        // A model that is asked to think first puts the summary between tags.
        if !text.contains("<summary>") {
            return text;
        }
        match text.rsplit_once("<summary>").and_then(|(_, rest)| rest.split_once("</summary>")) {
            Some((summary, _)) if summary.len() >= SHORTEST_SUMMARY => summary.to_owned(),
            _ => text,
        }
    }

    /// The dead ends whose replies are in those atoms of a step. Those that no request has used
    /// come first, then those of which the least is missing, and then the newest.
    pub(super) fn summarisers(&mut self, step: usize, fresh: &[AtomId]) -> Vec<Found> {
        let is_text = |id: &&AtomId| {
            matches!(self.atoms[**id].kind, Kind::Text(_) | Kind::Compaction)
                && self.atoms[**id].bytes as usize >= SHORTEST_SUMMARY
        };
        let fresh: Vec<_> = fresh.iter().filter(is_text).copied().collect();
        if fresh.is_empty() {
            return Vec::new();
        }
        self.index_replies(step);
        let texts: Vec<_> = fresh.iter().map(|&id| (id, self.atoms.text(id))).collect();
        let quoted = texts.iter().flat_map(|(_, text)| self.summarisers.replies.0.quoted_in(text));
        let mut candidates: Vec<_> = quoted.flatten().collect();
        candidates.sort_unstable();
        candidates.dedup();
        let mut held = Vec::new();
        for other in candidates {
            let is_elsewhere =
                !self.may_share_session(other, step) && self.steps.parent(other).is_some();
            if self.steps[other].child.is_some()
                || is_elsewhere
                || self.steps.extends(&self.atoms, step, other)
            {
                continue;
            }
            let offered = self.offered(other);
            let lines = long_lines(&offered);
            let most_missing = lines.clone().count() / 5;
            let is_missing = |line: &&str| !texts.iter().any(|(_, text)| has_line(text, line));
            // Most candidates share only a line by chance, and are given up after a few.
            let missing = lines.filter(is_missing).take(most_missing + 1).count();
            if missing <= most_missing {
                // Summaries that follow a template may differ in a single line.
                held.push((
                    (self.steps[other].adopter.is_some(), missing, Reverse(other)),
                    offered,
                ));
            }
        }
        held.sort_unstable();
        let mut found: Vec<Found> = Vec::new();
        for ((.., Reverse(other)), offered) in held {
            let carriers: Vec<_> = texts
                .iter()
                .filter_map(|(id, text)| Some((*id, extent(&offered, text)?)))
                .collect();
            // An older summary that the new one repeats has no part of its own.
            let is_covered = |(id, part): &(AtomId, Range<usize>)| {
                let mut taken = found.iter().flat_map(|newer| &newer.carriers);
                taken.any(|(other, whole)| {
                    other == id && whole.start < part.end && part.start < whole.end
                })
            };
            if !carriers.iter().all(is_covered) {
                found.push(Found { step: other, carriers });
            }
        }
        found
    }

    fn index_replies(&mut self, until: usize) {
        for step in std::mem::replace(&mut self.summarisers.replies.1, until)..until {
            let bytes: u64 = self.steps[step]
                .reply
                .iter()
                .flatten()
                .map(|&id| u64::from(self.atoms[id].bytes))
                .sum();
            if self.steps[step].child.is_some() || bytes < SHORTEST_SUMMARY as u64 {
                continue;
            }
            let offered = self.offered(step);
            let mut lines: Vec<_> = long_lines(&offered).collect();
            if lines.iter().map(|line| line.len()).sum::<usize>() < SHORTEST_SUMMARY {
                continue;
            }
            let index = &mut self.summarisers.replies.0;
            if !lines.iter().all(|line| index.has(line)) {
                lines.retain(|line| !index.has(line));
            }
            // A harness may strip a line or two, so one would not be enough.
            let mut chosen = vec![0, lines.len() / 2, lines.len() - 1];
            chosen.dedup();
            chosen.into_iter().for_each(|line| index.insert(lines[line], step));
        }
    }

    /// The step whose history a summariser was given, in the conversation of the agent at `step`.
    pub(super) fn summarised(&mut self, summariser: usize, step: usize) -> Option<usize> {
        let view = self.steps.view(summariser);
        let is_instructed = view.last().is_some_and(|&id| {
            matches!(
                self.atoms[id].kind,
                Kind::Text(Speaker::User | Speaker::System | Speaker::Harness)
            )
        });
        let has_replies = self.atoms.newest_reply(view).is_some();
        let is_agent = self.is_same_agent(summariser, step, &[summariser]);
        let is_request = self.steps[summariser].asks_for_summary || is_instructed || !is_agent;
        // A harness may take the last reply out before it asks.
        let extended = self.steps.parent(summariser).or_else(|| self.opening(summariser));
        match extended {
            Some(parent) => {
                (is_request && self.is_same_agent(parent, step, &[summariser])).then_some(parent)
            }
            // A request with this agent's prompt and replies of its own is not quoting.
            None if has_replies && is_agent => None,
            None => self.quoted(summariser, step),
        }
    }

    /// The end of the conversation that a summariser's request quotes most.
    fn quoted(&mut self, summariser: usize, step: usize) -> Option<usize> {
        self.index_histories(step);
        let Self { atoms, steps, summarisers, .. } = &*self;
        let given = steps[summariser].prompt.iter().chain(steps.view(summariser));
        let text = given.map(|&id| atoms.text(id)).collect::<Vec<_>>().join("\n");
        let mut votes = FxHashMap::<usize, usize>::default();
        for requests in summarisers.histories.0.quoted_in(&text) {
            // A line that many conversations have says little.
            let share = VOTES_PER_LINE / requests.clone().count();
            requests.for_each(|other| *votes.entry(steps[other].root).or_default() += share);
        }
        votes.remove(&steps[summariser].root);
        let mut roots: Vec<_> =
            votes.into_iter().map(|(root, count)| Reverse((count, root))).collect();
        roots.sort_unstable();
        let ends = roots
            .iter()
            .take(SEARCHED)
            .filter_map(|Reverse((_, root))| summarisers.ends.get(root))
            .flatten();

        let quoted_bytes = |&id: &AtomId| {
            let whole = atoms.text(id);
            let start = first_chars(whole.trim(), QUOTED_START);
            // A harness may quote a text with its line feeds escaped.
            let line = start.lines().next().filter(|line| line.len() > SHORT_LINE).unwrap_or(start);
            if start.len() > 10 && text.contains(line) { line.len() } else { 0 }
        };
        let reply_bytes = |step: usize| steps.left(step)[1].iter().map(quoted_bytes).sum::<usize>();
        let score = |&end: &usize| {
            let mut quotes: Vec<_> = steps
                .view(end)
                .iter()
                .map(|id| (quoted_bytes(id), atoms[*id].key))
                .filter(|&(bytes, _)| bytes > 0)
                .collect();
            quotes.sort_unstable();
            quotes.dedup();
            let bytes = quotes.iter().map(|(bytes, _)| bytes).sum::<usize>() + reply_bytes(end);
            (quotes.len() >= 2).then_some((bytes, end))
        };
        let is_open = |end: &&usize| {
            steps[**end].adopter.is_none()
                && self.may_share_session(**end, step)
                && self.is_same_agent(**end, step, &[summariser])
        };
        let (_, end) = ends.filter(is_open).filter_map(score).max()?;
        // A request that suggests the next prompt is an end too, but nothing of its own is quoted.
        let is_aside = |&parent: &usize| {
            let [view, reply] = steps.left(parent);
            let added = steps.view(end).get(view.len() + reply.len()..).unwrap_or_default();
            let is_prompt = |id: &AtomId| {
                atoms[*id].kind == Kind::Text(Speaker::User)
                    && atoms[*id].bytes as usize > SHORT_LINE
                    && quoted_bytes(id) == 0
            };
            matches!(added, [only] if is_prompt(only))
                && reply_bytes(end) == 0
                && reply_bytes(parent) > 0
        };
        Some(steps.parent(end).filter(is_aside).unwrap_or(end))
    }

    fn index_histories(&mut self, until: usize) {
        let Self { atoms, steps, summarisers, .. } = self;
        for step in std::mem::replace(&mut summarisers.histories.1, until)..until {
            let view = steps.view(step);
            let added = &view[atoms.newest_reply(view).map_or(0, |reply| reply.end)..];
            for &id in added.iter().chain(steps.left(step)[1]) {
                let text = atoms.text(id);
                let start = first_chars(text.trim(), QUOTED_START);
                summarisers.histories.0.insert(start.lines().next().unwrap_or_default(), step);
            }
        }
    }
}

/// Preparing a search for all of a long line would cost more than the search.
fn has_line(text: &str, line: &str) -> bool {
    let line = line.as_bytes();
    let start = Finder::new(&line[..line.len().min(32)]);
    let mut rest = text.as_bytes();
    while let Some(at) = start.find(rest) {
        if rest[at..].starts_with(line) {
            return true;
        }
        rest = &rest[at + 1..];
    }
    false
}

/// The part of a text that is from a summary. The wrapper around it is the harness's.
fn extent(summary: &str, text: &str) -> Option<Range<usize>> {
    if let Some(start) = text.find(summary.trim()) {
        return Some(start..start + summary.trim().len());
    }
    let start = long_lines(summary).find_map(|line| text.find(line))?;
    let mut end = start;
    for line in summary
        .lines()
        .map(str::trim)
        .skip_while(|line| !text[start..].starts_with(line) || line.is_empty())
    {
        // A short line counts only where it comes next.
        let next = text[end..]
            .find(line)
            .filter(|&gap| line.len() > SHORT_LINE || text[end..end + gap].trim().is_empty());
        end += next.map_or(0, |gap| gap + line.len());
    }
    Some(start..end)
}
