//! What the agent has already done outside the checkout, where no `git status` will show it.

use compaudit_parsers::{EntryId, Origin, Outward};
use rustc_hash::FxHashMap;

use super::Done;
use super::past::Past;
use crate::excerpt::marked_start;
use crate::identifier::Class;

/// How many characters say what was done.
const ACTION: usize = 160;

/// How many further targets of one action are named.
const TARGETS: usize = 30;

/// A longer output is a record of many things, and no receipt.
const RECEIPT: usize = 300;

/// Oldest first. The same action on several things is one item, which stands where it was last done.
pub(super) fn of(past: &Past<'_>) -> Vec<Done> {
    let mut done = Vec::<Done>::new();
    let mut places = FxHashMap::default();
    for output in outputs(past).into_iter().rev() {
        let Some(call) = past.entries()[output].answers() else { continue };
        for change in changes(past, call, output).into_iter().rev() {
            let id = change.target.filter(|target| target.is_id).map(|target| target.name);
            let kind = id.as_ref().map_or(change.title.clone(), |id| change.title.replace(id, ""));
            let place = *places.entry(kind).or_insert(done.len());
            let id = id.map(|id| past.safe(&id, call));
            match done.get_mut(place) {
                Some(later) => later.add_earlier(id),
                None => done.push(Done {
                    action: marked_start(&past.safe(&change.title, call), ACTION),
                    address: if id.is_none() { address(past, output) } else { None },
                    targets: Vec::from_iter(id),
                    times: 1,
                    location: past.index.locate(call),
                }),
            }
        }
    }
    done.reverse();
    done
}

/// A copy counts only where it is all that is left of an earlier history.
fn outputs(past: &Past<'_>) -> Vec<EntryId> {
    let entries = past.entries();
    let mut has_original = false;
    let counts = |&id: &EntryId| {
        let is_original = entries[id].origin == Origin::Original;
        has_original |= is_original;
        is_original || !has_original
    };
    past.history
        .iter()
        .copied()
        .filter(|&id| entries[id].answers().is_some())
        .filter(counts)
        .collect()
}

/// What a call changed, unless the new context still has the call.
fn changes(past: &Past<'_>, call: EntryId, output: EntryId) -> Vec<Outward> {
    let mut changes = past.index.done_outward(output);
    if !changes.is_empty() && past.boundary().after.iter().any(|kept| kept == call) {
        changes.clear();
    }
    changes
}

/// The one URL in a receipt, such as that of a new pull request.
fn address(past: &Past<'_>, output: EntryId) -> Option<String> {
    let index = past.index;
    if past.entries()[output].bytes() > RECEIPT {
        return None;
    }
    let symbols = index.counted(output).map(|noted| noted.symbol);
    let urls: Vec<_> =
        symbols.filter(|&symbol| index.catalog.class(symbol) == Class::Url).collect();
    match urls[..] {
        [only] => Some(past.safe(&index.spelling(only), output)),
        _ => None,
    }
}

impl Done {
    fn add_earlier(&mut self, target: Option<String>) {
        self.times += 1;
        if let Some(target) = target
            && self.targets.len() <= TARGETS
            && !self.targets.contains(&target)
        {
            self.targets.push(target);
        }
    }
}
