//! What a boundary's own record says, before any text is looked at.

use crate::index::Index;
use crate::report::{Aftermath, Boundary, Fidelity, Lineage};

/// Its part of the report, with nothing worked out yet.
pub(super) fn of(index: &Index<'_>, position: usize) -> Boundary {
    let (session, boundary) = (index.session, &index.session.boundaries[position]);
    let (fidelity, fidelity_reason) = Fidelity::of(&boundary.fidelity);
    let (generation, least_generation) = index.branches.generation(position);
    Boundary {
        number: position + 1,
        time: boundary.stamp.time(),
        location: session.locate(boundary.stamp).into(),
        kind: boundary.kind.into(),
        trigger: boundary.trigger.into(),
        fidelity,
        fidelity_reason,
        generation,
        model: boundary.model.clone(),
        tokens_before: boundary.tokens_before,
        tokens_after: boundary.tokens_after,
        summariser_limit: boundary.summariser_limit,
        pointer: boundary.pointer.as_deref().map(|pointer| index.mask(pointer)),
        lineage: Lineage {
            key: boundary.key.clone(),
            keyed_by_content: boundary.keyed_by_content,
            inherited: boundary.inherited,
            earlier: boundary.earlier,
            wording: None,
            aliases: Vec::from_iter(session.alias.clone()),
            previous: index.branches.previous(position),
            least_generation,
            counted: false,
        },
        survival: None,
        findable: None,
        survival_cited: None,
        carried_by: Default::default(),
        survival_by_age: None,
        never_reached_summariser: None,
        identifiers: None,
        findings: Vec::new(),
        summary_characters: None,
        messages: None,
        cost: None,
        leads: Vec::new(),
        skills: Vec::new(),
        file_counts: None,
        aftermath: Aftermath::default(),
        files: Vec::new(),
        decay: None,
        open_work: None,
        rank: 0,
        summary: None,
    }
}
