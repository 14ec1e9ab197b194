//! Makes entries of both sides, and tells what the second did to the first.

use std::borrow::Cow;

use super::side::Side;
use crate::harness::requests::atoms::{self, AtomId, Atoms};
use crate::harness::requests::change::Change;
use crate::harness::requests::shape::Speaker;
use crate::model::SourceId;
use crate::timeline::Earlier;
use crate::{Entries, EntryId, Kind, Origin, Role, Stamp, Window};

pub(super) struct Windows {
    /// `None` if the second side only goes on from the first.
    pub kind: Option<Kind>,
    pub before: Window,
    pub after: Window,
}

pub(super) fn build(
    entries: &mut Entries,
    atoms: &Atoms,
    [before, after]: [&Side; 2],
    sources: [SourceId; 2],
) -> Windows {
    let stamps = |side: &Side, source| {
        side.lines.iter().map(|&line| Stamp::new(source, line, None)).collect::<Vec<_>>()
    };
    let after_stamps = stamps(after, sources[1]);
    let mut old = before.atoms.clone();
    let mut old_stamps = stamps(before, sources[0]);
    let reply = before.reply.iter().take_while(|&&id| !atoms[id].is_block());
    old.extend(reply);
    old_stamps
        .resize(old.len(), old_stamps.last().copied().unwrap_or(Stamp::new(sources[0], 0, None)));
    for place in arrived(atoms, &old, &after.atoms) {
        old.push(after.atoms[place]);
        old_stamps.push(after_stamps[place]);
    }

    let mut writer = Writer { entries, atoms, written: Vec::new(), starts: Vec::new() };
    old.iter().zip(old_stamps).for_each(|(&id, stamp)| writer.plain(id, stamp));
    let before_window = writer.take_window();

    let change = Change::between(atoms, &old, &after.atoms);
    let texts: Vec<Cow<'_, str>> = old.iter().map(|&id| atoms.text(id)).collect();
    let lines: Earlier<_, _> =
        texts.iter().flat_map(|text| text.lines()).map(|line| (line.trim(), ())).collect();
    let carriers = carriers(atoms, &change);
    let is_text = before.is_plain_text || after.is_plain_text;
    let kind = if is_text && !has_new_seal(atoms, &change) {
        Some(Kind::Summary)
    } else {
        kind(atoms, &change, &carriers)
    };
    for (place, (&id, stamp)) in after.atoms.iter().zip(after_stamps).enumerate() {
        let is_carrier = carriers.contains(&place)
            || atoms[id].kind == atoms::Kind::Text(Speaker::System)
                && change.sources[place].is_none();
        match change.sources[place] {
            Some(source) => writer.kept(id, old[source], stamp),
            None if is_carrier && kind == Some(Kind::Summary) => writer.summary(id, &lines, stamp),
            None => writer.plain(id, stamp),
        }
    }
    Windows { kind, before: before_window, after: writer.take_window() }
}

/// The places after of the reply to the first request and of its results, which joined the context
/// before the second was made of it.
fn arrived(atoms: &Atoms, before: &[AtomId], after: &[AtomId]) -> Vec<usize> {
    let Some(reply) = atoms.newest_reply(after) else { return Vec::new() };
    let results = (reply.end..after.len()).filter(|&place| atoms[after[place]].is_result());
    let last = atoms.talk(before).next_back();
    let [ahead, with_reply] =
        [reply.start, reply.end].map(|end| atoms.talk(&after[..end]).next_back());
    match last {
        Some(_) if last == with_reply => results.collect(),
        Some(_) if last == ahead => reply.chain(results).collect(),
        _ => Vec::new(),
    }
}

/// The places after of the new texts that stand in for what was dropped.
fn carriers(atoms: &Atoms, change: &Change<'_>) -> Vec<usize> {
    let kind = |place: usize| atoms[change.after[place]].kind;
    let is_kept_reply =
        |&place: &usize| atoms[change.after[place]].is_written() && change.sources[place].is_some();
    let newest_kept = (0..change.after.len()).rfind(is_kept_reply);
    let is_carrier = |&place: &usize| match kind(place) {
        atoms::Kind::Compaction | atoms::Kind::Text(Speaker::Summariser | Speaker::Unknown) => true,
        atoms::Kind::Text(Speaker::User | Speaker::Assistant) => {
            newest_kept.is_none_or(|kept| place < kept)
        }
        atoms::Kind::Text(Speaker::System) => atoms.has_grown(change.after[place], change.before),
        _ => false,
    };
    let mut carriers: Vec<_> = change.added().filter(is_carrier).collect();
    // With no reply to go by, a last message of the user's is taken for the next prompt.
    if let [.., other, last] = carriers[..]
        && newest_kept.is_none()
        && kind(last) == atoms::Kind::Text(Speaker::User)
        && kind(other) != atoms::Kind::Text(Speaker::System)
    {
        carriers.pop();
    }
    carriers
}

fn has_new_seal(atoms: &Atoms, change: &Change<'_>) -> bool {
    change.added().any(|place| atoms[change.after[place]].kind == atoms::Kind::Encrypted)
}

fn kind(atoms: &Atoms, change: &Change<'_>, carriers: &[usize]) -> Option<Kind> {
    let is_lost = |&place: &usize| {
        let id = change.before[place];
        let atom = &atoms[id];
        let counts = atom.is_talk()
            || atom.is_block()
            || atom.kind == atoms::Kind::Text(Speaker::Summariser);
        // A closing instruction may move to the end of each request.
        counts && !change.after.contains(&id)
    };
    if has_new_seal(atoms, change) {
        Some(Kind::Opaque)
    } else if change.dropped.iter().any(is_lost) {
        Some(if carriers.is_empty() { Kind::Reset } else { Kind::Summary })
    } else {
        change.has_pruned().then_some(Kind::Prune)
    }
}

/// Some lines of a text that are all old, or all new.
struct Run<'a> {
    text: &'a str,
    lines_above: u64,
    is_old: bool,
}

/// Blank lines start no run.
fn runs<'t>(earlier: &Earlier<&str, ()>, text: &'t str) -> Vec<Run<'t>> {
    let mut runs: Vec<Run<'t>> = Vec::new();
    let mut start = 0;
    let mut end = 0;
    for (lines_above, line) in (0..).zip(text.split_inclusive('\n')) {
        let at = end;
        end += line.len();
        if line.trim().is_empty() {
            continue;
        }
        let is_old = earlier.had(&line.trim());
        match runs.last_mut() {
            Some(run) if run.is_old == is_old => run.text = &text[start..end],
            _ => {
                start = at;
                runs.push(Run { text: line, lines_above, is_old });
            }
        }
    }
    runs
}

/// Writes one side, and then the other.
struct Writer<'a> {
    entries: &'a mut Entries,
    atoms: &'a Atoms,
    /// The side's atoms so far, and the first entry of each.
    written: Vec<AtomId>,
    starts: Vec<EntryId>,
}

impl Writer<'_> {
    fn take_window(&mut self) -> Window {
        self.written.clear();
        std::mem::take(&mut self.starts)
            .first()
            .map(|&start| self.entries.since(start))
            .into_iter()
            .collect()
    }

    /// Notes the atom that is written next. Returns the entry of the call that it answers.
    fn open(&mut self, id: AtomId) -> Option<EntryId> {
        let call = self.atoms.call_of(id, &self.written).map(|place| self.starts[place]);
        self.written.push(id);
        self.starts.push(self.entries.next_id());
        call
    }

    fn plain(&mut self, id: AtomId, stamp: Stamp) {
        let call = self.open(id);
        self.atoms.write(&self.written, call, self.entries, stamp);
    }

    fn kept(&mut self, id: AtomId, old: AtomId, stamp: Stamp) {
        let call = self.open(id);
        self.atoms.write_copy(&self.written, old, call, self.entries, stamp);
    }

    /// Only the lines that the first side lacks are the summary.
    fn summary(&mut self, id: AtomId, earlier: &Earlier<&str, ()>, stamp: Stamp) {
        self.open(id);
        let is_plain_text = self.atoms[id].kind == atoms::Kind::Text(Speaker::Unknown);
        for run in runs(earlier, &self.atoms.text(id)) {
            // The lines of a JSON string are all on one line of the file.
            let below = if is_plain_text { run.lines_above } else { 0 };
            let stamp = Stamp::new(stamp.source, stamp.position + below, None);
            if run.is_old {
                let copy = self.entries.push(self.atoms.role(&self.written), run.text, stamp);
                self.entries.get_mut(copy).origin = Origin::Copy;
            } else {
                self.entries.push(Role::Summary, run.text, stamp);
            }
        }
    }
}
