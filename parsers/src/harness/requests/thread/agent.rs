//! Tells whether two system prompts are one agent's. A prompt may change with every request.

use rustc_hash::FxHashSet;

use super::Threader;
use super::summariser::long_lines;

impl Threader {
    /// Whether they share three fifths of their words, leaving out what a summariser wrote: those
    /// that are given, and the last ones of either conversation.
    pub(super) fn is_same_agent(&self, one: usize, other: usize, summarisers: &[usize]) -> bool {
        if self.steps[one].prompt == self.steps[other].prompt {
            return true;
        }
        let [first, second] = [one, other].map(|step| {
            let texts: Vec<_> =
                self.steps[step].prompt.iter().map(|&id| self.atoms.text(id)).collect();
            texts.join("\n")
        });
        if differ_in_one_place(first.as_bytes(), second.as_bytes()) {
            return true;
        }
        let earlier = [one, other]
            .into_iter()
            .filter_map(|step| self.last_summarisers.get(&self.steps[step].root))
            .flatten();
        let summaries: Vec<_> =
            summarisers.iter().chain(earlier).map(|&step| self.offered(step)).collect();
        let is_summary = |line: &str| {
            summaries.iter().any(|summary| {
                long_lines(summary).any(|written| line.contains(written))
                    || summary.lines().any(|written| written.trim() == line.trim())
            })
        };
        let [first, second] = [&first, &second].map(|prompt| {
            prompt
                .lines()
                .filter(|line| !is_summary(line))
                .flat_map(str::split_whitespace)
                .collect::<FxHashSet<_>>()
        });
        let shared = first.intersection(&second).count();
        shared * 5 >= (first.len() + second.len() - shared) * 3
    }
}

/// The usual change is a clock, which can be seen without taking the words apart.
fn differ_in_one_place(one: &[u8], other: &[u8]) -> bool {
    let start = one.iter().zip(other).take_while(|(a, b)| a == b).count();
    let end = one[start..]
        .iter()
        .rev()
        .zip(other[start..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    (start + end) * 10 >= one.len().max(other.len()) * 9
}
