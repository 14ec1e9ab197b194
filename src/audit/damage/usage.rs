//! Finds the later tool calls that passed a damaged spelling: that is the incident.

use super::Damage;
use crate::audit::Scope;
use crate::identifier::credential::MASK;
use crate::identifier::ellipsis;
use crate::identifier::phrase::Phrases;

pub(super) fn note(scope: &Scope<'_>, damage: &mut [Damage]) {
    if damage.is_empty() {
        return;
    }
    let forms = damage
        .iter()
        .enumerate()
        .filter(|(_, damage)| damage.spelling != MASK)
        .flat_map(|(slot, damage)| forms(&damage.spelling).map(move |form| (slot, form)));
    let (slots, forms): (Vec<_>, Vec<_>) = forms.unzip();
    let phrases = Phrases::new(&forms);
    let entries = &scope.session.entries;
    for &id in scope.sequel.entries.iter().filter(|&&id| entries[id].call().is_some()) {
        let text = scope.index.text(id);
        for (found, span) in phrases.find(&text) {
            let damage = &mut damage[slots[found]];
            // The end of a path, or its start, also stands within the whole one.
            let within_path = text[span.end..].starts_with(['/', '\\'])
                || text[span.end..]
                    .strip_prefix('.')
                    .is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
                || forms[found].starts_with(['/', '\\'])
                    && text[..span.start].ends_with(char::is_alphanumeric);
            if !(within_path && damage.form == super::Form::CutPath)
                && damage.calls.last() != Some(&id)
            {
                damage.used_at.get_or_insert_with(|| scope.index.locate(id));
                damage.failed |= scope.sequel.failed(scope.session, id);
                damage.calls.push(id);
            }
        }
    }
}

/// The spelling as it is, with either ellipsis in its middle or none, and with none at its ends.
fn forms(spelling: &str) -> impl Iterator<Item = String> + use<> {
    let unified = ellipsis::unified(spelling).replace("[…]", "…");
    let bare = unified.trim_start_matches('…').trim_end_matches(['…', '.']).to_owned();
    let ellipses: &[&str] = if bare.contains('…') { &["…", "...", ""] } else { &[""] };
    ellipses.iter().map(move |ellipsis| bare.replace('…', ellipsis)).chain([spelling.to_owned()])
}
