//! What a scan comes to, in plain sentences that every format for people shares.

use serde::Serialize;

use crate::identifier::path::{base_name, from_cwd};
use crate::output::words::{self, count, grouped};
use crate::report::{
    Boundary, Cost, Counts, Lead, LeadKind, Level, Location, Messages, Ratio, Report, Session,
    Totals, Work, project_folder,
};

/// Said once on a page that has leads.
pub(crate) const LEAD_CAVEAT: &str = "What followed is a reason to look, not proof of a cause.";

/// How many compactions there were, in how many sessions, and when.
pub(crate) fn headline(report: &Report) -> String {
    let totals = &report.totals;
    if totals.boundaries == 0 {
        return words::coverage(totals);
    }
    let kinds = [(totals.boundaries - totals.prunes, "compaction"), (totals.prunes, "prune")];
    let kinds: Vec<_> =
        kinds.iter().filter(|own| own.0 > 0).map(|own| count(own.0, own.1)).collect();
    let mut sessions = count(totals.sessions, "session");
    if totals.sessions_with_boundaries < totals.sessions {
        sessions = format!("{} of {sessions}", grouped(totals.sessions_with_boundaries as u64));
    }
    let days = report.period().map(|ends| ends.map(|end| words::time(Some(end), "%F")));
    let when = match days {
        Some([first, last]) if first == last => format!(", on {first}"),
        Some([first, last]) => format!(", {first} to {last}"),
        None => String::new(),
    };
    format!("{} in {sessions}{when}", kinds.join(" and "))
}

/// A label and a sentence for each of the cost, the user's messages, the skills and the hook's
/// help that is known.
pub(crate) fn answers(totals: &Totals) -> Vec<(&'static str, String)> {
    let skills = (totals.skills.evicted > 0).then(|| {
        let (evicted, loaded) = (totals.skills.evicted, count(totals.skills.cases, "loaded skill"));
        let blind = match totals.skills.bhr.count {
            0 => String::new(),
            blind => format!(", and {blind} then used without a reload"),
        };
        format!("{evicted} of {loaded} dropped{blind}.")
    });
    let all = [
        ("Cost", cost(totals.cost)),
        ("Messages", messages(totals.messages)),
        ("Skills", skills),
        ("Hook", restored(totals.survival.all())),
    ];
    all.into_iter().filter_map(|(label, sentence)| Some((label, sentence?))).collect()
}

/// What compaudit's own brief adds to the kept identifiers, if anything.
pub(crate) fn restored(counts: Counts) -> Option<String> {
    let (restored, kept) = (grouped(counts.restored as u64), count(counts.kept, "kept identifier"));
    (counts.restored > 0).then(|| {
        format!("compaudit's brief alone holds {restored} of the {kept}; those do not count as findable.")
    })
}

/// Nothing where no call followed.
pub(crate) fn cost(cost: Cost) -> Option<String> {
    let [again, usual] =
        [cost.reread_tokens, cost.usual_reread_tokens].map(|own| words::tokens(Some(own)));
    match (cost.calls, cost.reread_tokens) {
        (0, _) => None,
        (_, 0) => Some("No dropped file was read again.".into()),
        _ => Some(format!(
            "{again} tokens of dropped files were read again, where {usual} is usual."
        )),
    }
}

/// Nothing where no message is known.
pub(crate) fn messages(Messages { window, earlier }: Messages) -> Option<String> {
    let of = |own: Ratio| format!("{} of {}", grouped(own.count as u64), grouped(own.of as u64));
    let (recent, older) = (of(window.share()), of(earlier.share()));
    Some(match (window.before, earlier.before) {
        (0, 0) => return None,
        (_, 0) => format!("{recent} from the user are still quoted."),
        (0, _) => format!("{older} from before an earlier compaction are still quoted."),
        _ => format!(
            "{recent} from the user are still quoted, and {older} from before an earlier compaction."
        ),
    })
}

/// What kind of open work it is, and its own words. Neither is inert yet.
pub(crate) fn work(work: &Work) -> (String, &str) {
    match work {
        Work::Todo { text } => ("to do".into(), text),
        Work::Task { id: Some(id), call } => (format!("background task {id}"), call),
        Work::Task { id: None, call } => ("background task".into(), call),
        Work::FailedCommand { command } => ("had just failed".into(), command),
    }
}

/// What the pooled survival leaves out, if anything.
pub(crate) fn not_counted(totals: &Totals) -> Option<String> {
    let unknown = format!("{} that cannot be read", count(totals.survival_unknown, "compaction"));
    let prunes = format!("{} of tool output", count(totals.prunes, "prune"));
    let apart = [(totals.survival_unknown, unknown), (totals.prunes, prunes)];
    let apart: Vec<_> = apart.into_iter().filter(|own| own.0 > 0).map(|own| own.1).collect();
    (!apart.is_empty()).then(|| format!("Not counted: {}.", apart.join("; ")))
}

/// Why a boundary is worth opening.
#[derive(Serialize)]
pub(crate) struct Reason<'a> {
    /// It starts in lower case, quotes nothing and has no full stop.
    pub sentence: String,
    /// The path, id or command that it is about. Not yet inert.
    pub text: Option<&'a str>,
    pub location: &'a Location,
    /// How many more leads of its kind, or findings of its level, the boundary has.
    pub more: usize,
    /// The finding's, if it is no lead.
    pub level: Option<Level>,
}

/// A boundary's first lead of each kind, and then its worst finding unless that is only a note.
pub(crate) fn reasons(boundary: &Boundary) -> Vec<Reason<'_>> {
    let kinds = boundary.leads.chunk_by(|a, b| a.kind == b.kind);
    let leads = kinds.map(|same| Reason {
        sentence: lead(&same[0], boundary),
        more: same.len() - 1,
        text: same[0].text.as_deref(),
        location: &same[0].location,
        level: None,
    });
    let finding = boundary.finding_to_tell().map(|worst| {
        let same = boundary.findings.iter().filter(|own| own.level == worst.level).count();
        Reason {
            sentence: worst.message.clone(),
            more: same - 1,
            text: worst.text.as_deref(),
            location: &worst.location,
            level: Some(worst.level),
        }
    });
    leads.chain(finding).collect()
}

/// What happened, with the figures of a costly one.
pub(crate) fn lead(lead: &Lead, boundary: &Boundary) -> String {
    match (lead.kind, boundary.cost) {
        (LeadKind::CostlyReread, Some(cost)) => {
            let [again, usual] =
                [cost.reread_tokens, cost.usual_reread_tokens].map(|own| words::tokens(Some(own)));
            format!("the agent read {again} tokens again, where {usual} is usual; the largest file")
        }
        (kind, _) => kind.title().to_owned(),
    }
}

impl Reason<'_> {
    /// Its text as someone in the working directory would write it, in about so many characters.
    pub fn short_text(&self, cwd: Option<&str>, characters: usize) -> Option<String> {
        self.text.map(|text| shortened(from_cwd(text, cwd), characters))
    }

    /// ", and 2 more", to follow its place, or nothing.
    pub fn and_more(&self) -> String {
        if self.more > 0 { format!(", and {} more", self.more) } else { String::new() }
    }
}

/// A boundary as someone would remember it: "claude in shop/, 2026-11-30". Not yet inert.
pub(crate) fn origin(session: &Session, boundary: &Boundary) -> String {
    let folder = session.cwd.as_deref().map(project_folder);
    let folder = folder.as_deref().map(|own| base_name(own.trim_end_matches(['/', '\\'])));
    let folder = folder.filter(|name| !name.is_empty()).map(|name| format!(" in {name}/"));
    let day = boundary.time.map(|time| words::time(Some(time), ", %F"));
    format!("{}{}{}", session.harness, folder.unwrap_or_default(), day.unwrap_or_default())
}

/// The leads and findings in all, and the files that were no store.
pub(crate) fn tally(report: &Report) -> String {
    let leads = report.boundaries().map(|(_, boundary)| boundary.leads.len()).sum();
    let leads = if leads > 0 { count(leads, "lead") + ", " } else { String::new() };
    let passed_over = words::passed_over(&report.totals);
    format!("In all: {leads}{}{passed_over}.", words::findings(report.totals.findings))
}

/// Whole words up to about that many characters. A path or id is never cut.
fn shortened(text: &str, characters: usize) -> String {
    let mut gaps = text.char_indices().skip(characters);
    match gaps.find(|&(_, own)| own.is_whitespace() || "、。，".contains(own)) {
        Some((end, _)) => format!("{} […]", &text[..end]),
        None => text.to_owned(),
    }
}
