//! The text that fx puts together by rule in place of dropped turns.
//!
//! It quotes the first few prompts, replies and results, however many turns it stands for. fx's
//! stock lines about interrupted turns are left out: they come last and name nothing.

/// The bytes of a prompt or reply that are quoted.
pub(super) const LINE_LIMIT: usize = 156;

const MAX_LINES: usize = 24;
const MAX_BYTES: usize = 1200;
const TITLE: &str = "Conversation summary:";
const COUNT: &str = "- Earlier turns compacted: ";

/// Each section's heading and the number of items that it takes, in the order of [`Section`].
const SECTIONS: [(&str, usize); 4] = [
    ("Recent user requests:", 4),
    ("Assistant outcomes:", 3),
    ("Tool execution evidence:", 4),
    ("Background activity:", 3),
];

#[derive(Clone, Copy)]
pub(super) enum Section {
    Requests,
    Outcomes,
    Evidence,
    Background,
}

/// What a run of turns gives to a digest. It grows by a turn at a time, as the window slides.
#[derive(Clone, Default)]
pub(super) struct Digest {
    turns: usize,
    sections: [Vec<String>; SECTIONS.len()],
}

impl Digest {
    pub fn of_one_turn() -> Self {
        Self { turns: 1, ..Self::default() }
    }

    pub fn extend(&mut self, section: Section, items: impl IntoIterator<Item = String>) {
        self.fill(section as usize, items.into_iter().filter(|item| !item.is_empty()));
    }

    pub fn append(&mut self, later: &Self) {
        self.turns += later.turns;
        for (section, items) in later.sections.iter().enumerate() {
            self.fill(section, items.iter().cloned());
        }
    }

    fn fill(&mut self, section: usize, items: impl Iterator<Item = String>) {
        let room = SECTIONS[section].1 - self.sections[section].len();
        self.sections[section].extend(items.take(room));
    }

    /// The text, which takes in the digest before it. With no turns it is just that one.
    pub fn render(&self, previous: Option<String>) -> Option<String> {
        if self.turns == 0 {
            return previous;
        }
        let mut lines = vec![TITLE.to_owned(), format!("{COUNT}{}", self.turns)];
        if let Some(previous) = previous {
            lines.push("- Previously compacted context:".to_owned());
            lines.extend(previous.lines().map(|line| line.trim().to_owned()));
        }
        for ((heading, _), items) in SECTIONS.iter().zip(&self.sections) {
            if !items.is_empty() {
                lines.push(format!("- {heading}"));
                lines.extend(items.iter().map(|item| format!("- {item}")));
            }
        }
        Some(fit(&lines))
    }
}

/// Leaves out each line that is a repeat or does not fit, and says how many if there is room.
fn fit(lines: &[String]) -> String {
    fn add<'a>(kept: &mut Vec<&'a str>, line: &'a str) -> bool {
        let bytes = kept.iter().map(|line| line.len() + 1).sum::<usize>() + line.len();
        let fits = kept.len() < MAX_LINES && bytes <= MAX_BYTES && !kept.contains(&line);
        kept.extend(fits.then_some(line));
        fits
    }
    let mut kept = Vec::new();
    let omitted = lines.iter().filter(|line| !line.is_empty() && !add(&mut kept, line)).count();
    let notice = format!("- ... {omitted} additional line(s) omitted.");
    if omitted > 0 {
        add(&mut kept, &notice);
    }
    kept.join("\n")
}

/// The start of a text on one line, cut with no mark.
pub(super) fn clip(text: &str, bytes: usize) -> String {
    let mut line = String::new();
    for word in text.split([' ', '\t', '\r', '\n']).filter(|word| !word.is_empty()) {
        line.extend([&word[..word.ceil_char_boundary(bytes)], " "]);
        if line.len() > bytes {
            break;
        }
    }
    line[..line.floor_char_boundary(bytes)].trim_end_matches(' ').to_owned()
}

pub(in crate::harness::fx) fn is_digest(text: &str) -> bool {
    text.strip_prefix(TITLE).is_some_and(|rest| rest.trim_start().starts_with(COUNT))
}
