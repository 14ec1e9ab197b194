//! Audits sessions that share a history as one with branches, and gives each its own boundaries.

use compaudit_parsers::{Charge, Depth, Family, Member, Problem, Session};

use super::session::{self, AuditedBoundary, AuditedSession, Digests};
use super::{Audited, Observer, Selection};
use crate::audit::Auditor;
use crate::index::{Extent, with_index};
use crate::{Detail, Settings};

/// Reads a family, and audits those of its sessions that are selected.
pub(super) fn audit(
    family: &Family<'_>,
    settings: &Settings,
    selection: &Selection,
    observe: Option<Observer<'_>>,
) -> Audited {
    let mut reading =
        family.read(if observe.is_some() { Depth::Tokens } else { selection.depth() });
    reading.retain(|session| selection.takes(session));
    if let Some(observe) = observe {
        for holder in &reading.sessions {
            holder.members().iter().for_each(|member| observe(holder, member));
        }
    }
    reading.sessions.iter_mut().for_each(keep_charges_at_boundaries);
    if settings.detail < Detail::Full {
        // Only a full report has a timeline, and a long session's is tens of megabytes.
        reading.sessions.iter_mut().for_each(|session| session.usage = Vec::new());
    }
    audit_sessions(&reading.sessions, reading.problems, settings, |member| family.place_of(member))
}

/// A bill needs only the requests on either side of a boundary, and a long session's others take
/// tens of megabytes.
fn keep_charges_at_boundaries(session: &mut Session) {
    let are_together = |a: &Charge, b: &Charge| {
        a.boundaries_before() == b.boundaries_before()
            && session.locate(a.stamp).path.as_os_str() == session.locate(b.stamp).path.as_os_str()
    };
    let mut kept = Vec::new();
    for run in session.charges.chunk_by(are_together) {
        kept.extend(run.first());
        kept.extend(run[1..].last());
    }
    session.charges = kept;
}

/// `place_of` gives a member's index among the sessions of the search.
pub(super) fn audit_sessions(
    holders: &[Session],
    mut problems: Vec<Problem>,
    settings: &Settings,
    place_of: impl Fn(&Member<'_>) -> usize,
) -> Audited {
    let mut sessions = Vec::new();
    for holder in holders {
        let members = holder.members();
        match audit_members(holder, &members, settings) {
            Ok(audited) => {
                for (mut session, member) in audited.into_iter().zip(&members) {
                    session.about.stored = place_of(member);
                    sessions.push(session);
                }
            }
            Err(problem) => problems.push(problem),
        }
    }
    (sessions, problems)
}

fn audit_members(
    holder: &Session,
    members: &[Member<'_>],
    settings: &Settings,
) -> Result<Vec<AuditedSession>, Problem> {
    let positions: Vec<_> = members.iter().flat_map(|member| &member.boundaries).copied().collect();
    if positions.is_empty() {
        return Ok(members.iter().map(|member| as_if_alone(member, Vec::new())).collect());
    }
    let audit = || {
        with_index(holder, &settings.extractor, Extent::Boundaries, |index| {
            session::boundaries(&Auditor::new(index, settings), &positions, settings.detail)
        })
    };
    let (boundaries, digests) = if settings.detail == Detail::Full {
        rayon::join(audit, || Some(Digests::of(holder)))
    } else {
        (audit(), None)
    };
    let mut boundaries = boundaries?.into_iter();
    let audited = |member: &Member<'_>| {
        let boundaries = boundaries.by_ref().take(member.boundaries.len()).collect();
        let mut audited = as_if_alone(member, boundaries);
        if let Some(digests) = &digests
            && !member.boundaries.is_empty()
        {
            audited.about.files = Some(digests.files_of(member));
            audited.about.timeline = Some(session::timeline(member));
        }
        audited
    };
    Ok(members.iter().map(audited).collect())
}

/// Numbers and links a member's boundaries as a reading of it alone would.
fn as_if_alone(member: &Member<'_>, mut boundaries: Vec<AuditedBoundary>) -> AuditedSession {
    for (AuditedBoundary { evidence, .. }, &position) in
        boundaries.iter_mut().zip(&member.boundaries)
    {
        evidence.record.number = member.number(position);
        let lineage = &mut evidence.lineage;
        lineage.inherited |= !member.own().contains(&position);
        lineage.previous =
            lineage.previous.and_then(|previous| member.boundaries.binary_search(&previous).ok());
    }
    AuditedSession::with(member, boundaries)
}
