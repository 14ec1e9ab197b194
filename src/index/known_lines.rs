//! Tells which part of a read is a second reading: another page of a file is not.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

/// The lines of one file that the agent has seen.
#[derive(Default)]
pub(crate) struct KnownLines {
    /// By a hash of the line.
    lines: FxHashMap<u64, Line>,
    /// How many texts have been gone through.
    passes: u32,
}

struct Line {
    /// When it was first seen.
    moment: usize,
    /// How often a text that was learned had it, at most.
    known: u32,
    /// The last pass that met it, and how often that did.
    pass: u32,
    met: u32,
}

impl Line {
    /// Counts it once more in that pass.
    fn meet(&mut self, pass: u32) -> u32 {
        self.met = if self.pass == pass { self.met + 1 } else { 1 };
        self.pass = pass;
        self.met
    }
}

impl KnownLines {
    /// Notes that the agent saw this text at a moment, which is any number.
    pub fn learn(&mut self, text: &str, moment: usize) {
        self.find_and_learn(text, moment, |_, _| {});
    }

    /// Does what [`find_in`](Self::find_in) and then [`learn`](Self::learn) do, in one pass.
    pub fn find_and_learn(
        &mut self,
        text: &str,
        moment: usize,
        mut found: impl FnMut(usize, usize),
    ) {
        const USUAL_LINE: usize = 48;
        if self.lines.is_empty() {
            self.lines.reserve(text.len() / USUAL_LINE);
        }
        self.passes += 1;
        for (hash, length) in lines(text) {
            let line = self.lines.entry(hash).or_insert(Line { moment, known: 0, pass: 0, met: 0 });
            let met = line.meet(self.passes);
            if met <= line.known {
                found(length, line.moment);
            } else {
                line.known = met;
            }
        }
    }

    /// Gives `found` the length of each known line of the text, and when that was first seen.
    pub fn find_in(&mut self, text: &str, mut found: impl FnMut(usize, usize)) {
        self.passes += 1;
        for (hash, length) in lines(text) {
            if let Some(line) = self.lines.get_mut(&hash)
                && line.meet(self.passes) <= line.known
            {
                found(length, line.moment);
            }
        }
    }
}

/// The hash and the whole length of each line.
fn lines(text: &str) -> impl Iterator<Item = (u64, usize)> {
    let text = text.as_bytes();
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text).map(|feed| feed + 1).chain([text.len()]);
    let lines = ends.map(move |end| &text[std::mem::replace(&mut start, end)..end]);
    let lines = lines.filter(|line| !line.is_empty());
    lines.map(|line| (FxBuildHasher.hash_one(without_number(line)), line.len()))
}

/// Tools number the lines in several ways, and an edit above a line changes its number.
fn without_number(line: &[u8]) -> &[u8] {
    let line = line.trim_ascii_start();
    let digits = line.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let content = match &line[digits..] {
        _ if digits == 0 => line,
        [b'\t' | b':' | b'|', content @ ..] => content,
        rest => rest.strip_prefix("→".as_bytes()).unwrap_or(line),
    };
    content.trim_ascii()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes_known(learned: &[&str], text: &str) -> usize {
        let mut known = KnownLines::default();
        learned.iter().for_each(|text| known.learn(text, 0));
        let mut bytes = 0;
        known.find_in(text, |length, _| bytes += length);
        bytes
    }

    #[test]
    fn a_line_is_known_under_any_number() {
        assert_eq!(bytes_known(&["  1→let a;\n  2→let b;"], "7\tlet b;\n8\tlet c;\n"), 9);
    }

    #[test]
    fn a_line_is_known_only_as_often_as_one_read_had_it() {
        assert_eq!(bytes_known(&["end\nend\n", "end\n"], "end\nend\nend\nend\n"), 8);
    }
}
