//! The agent did again, outside the checkout, what it had done before the boundary.

use compaudit_parsers::{EntryId, Role, Target};
use rustc_hash::FxHashSet;

use super::{QUOTED_CHARACTERS, lead};
use crate::audit::Scope;
use crate::identifier::{Class, Names, phrase, scan};
use crate::report::{Cause, Lead, LeadKind};

/// The first repeat for each target. A prune leaves the calls in place.
pub(super) fn find(scope: &Scope<'_>) -> Vec<Lead> {
    let Scope { session, index, .. } = *scope;
    let mut leads = Vec::new();
    if !scope.boundary.is_compaction() {
        return leads;
    }
    let mut changed = FxHashSet::default();
    for &output in &scope.sequel.entries {
        let Some(call) = session.entries[output].answers() else { continue };
        for change in index.done_outward(output) {
            let Some(target) = change.target else { continue };
            if !changed.insert(target.key.clone()) {
                continue;
            }
            let calls = index.changes_of(&target.key);
            let earlier = &calls[..calls.partition_point(|&earlier| earlier < call)];
            let Some(&first) = scope.lost_among(earlier).first() else { continue };
            if !was_known(scope, &target, first, call) {
                let title = index.opening_of(&change.title, QUOTED_CHARACTERS);
                leads.push(Lead {
                    cause: Some(Cause::new(index.locate(first), title.clone())),
                    ..lead(scope, LeadKind::RepeatedAction, call, title)
                });
            }
        }
    }
    leads
}

/// Whether the new context or the user named the target, or the thing that the first call made.
fn was_known(scope: &Scope<'_>, target: &Target, first: EntryId, second: EntryId) -> bool {
    let Scope { session, index, .. } = *scope;
    let made = made_by(scope, first);
    let mut names = vec![target.name.as_str()];
    if !target.is_id {
        names.extend(made.as_deref());
    }
    let names_it = |text: &str| names.iter().any(|name| phrase::contains(text, name));
    let mut typed =
        scope.leading_up_to(second).filter(|&id| session.entries[id].role == Role::User);
    scope.new_context_has(names_it) || typed.any(|id| names_it(&index.text(id)))
}

/// The first ticket or address in a call's output, which is how a service names what it has made.
fn made_by(scope: &Scope<'_>, call: EntryId) -> Option<String> {
    let entries = &scope.session.entries;
    let mut later = entries.iter().skip(call.index());
    let (output, _) = later.find(|(_, entry)| entry.answers() == Some(call))?;
    let text = scope.index.text(output);
    let mut made = None;
    scan(&text, Names::Skipped, &mut |mention| {
        if made.is_none() && matches!(mention.class, Class::Ticket | Class::Url) {
            made = Some(mention.text.into_owned());
        }
    });
    made
}
