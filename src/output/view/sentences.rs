//! What a scan comes to, in plain sentences that every format for people shares.

use std::collections::BTreeSet;

use crate::identifier::path::base_name;
use crate::output::words::{self, count, grouped};
use crate::report::{
    Boundary, Contents, Counts, FailedAttempt, Kind, Messages, Ratio, Report, Session, Severity,
    SkillMeasures, Totals, Trigger, Work, project_folder,
};

/// Said once on a page that has leads.
pub(crate) const LEAD_CAVEAT: &str = "A lead is a reason to look, not proof of harm.";

/// How many compactions there were, in how many sessions, and when.
pub(crate) fn headline(report: &Report) -> String {
    let totals = &report.totals;
    if totals.boundaries == 0 {
        return words::coverage(totals);
    }
    let kinds =
        [(totals.compactions(), "compaction"), (totals.prunes, "prune"), (totals.slides, "slide")];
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
    let kinds = match &kinds[..] {
        [first, second, third] => format!("{first}, {second} and {third}"),
        fewer => fewer.join(" and "),
    };
    format!("{kinds} in {sessions}{when}")
}

/// A label and a sentence for each of the cost, the user's messages, the skills and the hook's
/// help that is known.
pub(crate) fn answers(report: &Report) -> Vec<(&'static str, String)> {
    let totals = &report.totals;
    let all = [
        ("Cost", super::cost::sentences(totals.cost, totals.compactions())),
        ("Messages", messages(totals.messages)),
        ("Skills", skills(&totals.skills)),
        ("Hook", restored(totals.survival.all())),
        ("Attempts", failed_attempts(&report.failed_attempts)),
    ];
    all.into_iter().filter_map(|(label, sentence)| Some((label, sentence?))).collect()
}

/// How many skills were dropped, if any were.
fn skills(measures: &SkillMeasures) -> Option<String> {
    let Ratio { count: evicted, of: known } = measures.dropped();
    let blind = match measures.bhr.count {
        0 => String::new(),
        blind => format!(", and {blind} then used without a reload"),
    };
    let unknown = match measures.unknown {
        0 => String::new(),
        unknown => format!(" The store cannot tell for {unknown} more."),
    };
    let loaded = count(known, "loaded skill");
    (evicted > 0).then(|| format!("{evicted} of {loaded} dropped{blind}.{unknown}"))
}

/// How many attempts to compact failed, if any did.
fn failed_attempts(attempts: &[FailedAttempt]) -> Option<String> {
    let sessions: BTreeSet<_> =
        attempts.iter().map(|attempt| (attempt.harness, &attempt.session)).collect();
    (!attempts.is_empty()).then(|| {
        let sessions = count(sessions.len(), "session");
        let attempts = count(attempts.len(), "attempt");
        format!("{attempts} to compact failed, in {sessions}; the JSON report says where.")
    })
}

/// What compaudit's own brief adds to the kept identifiers, if anything.
pub(crate) fn restored(counts: Counts) -> Option<String> {
    let (restored, kept) = (grouped(counts.restored as u64), count(counts.kept, "kept identifier"));
    (counts.restored > 0).then(|| {
        format!("compaudit's brief alone holds {restored} of the {kept}; those do not count as findable.")
    })
}

/// Nothing where no message is known.
pub(crate) fn messages(Messages { window, earlier }: Messages) -> Option<String> {
    let of =
        |ratio: Ratio| format!("{} of {}", grouped(ratio.count as u64), grouped(ratio.of as u64));
    let recent = format!("{} from the user", of(window.share()));
    let older = format!("{} from before an earlier compaction", of(earlier.share()));
    let quoted = match (window.before, earlier.before) {
        (0, 0) => return None,
        (_, 0) => recent,
        (0, _) => older,
        _ => format!("{recent}, and {older}"),
    };
    Some(format!("The new context quotes {quoted}."))
}

/// What became of a file's contents, in a word or two.
pub(crate) fn contents(contents: Contents) -> &'static str {
    match contents {
        Contents::Kept => "kept",
        Contents::Partial => "partly kept",
        Contents::Gone => "gone",
        Contents::Unknown => "maybe gone",
    }
}

pub(crate) fn why_contents_are_unknown(boundary: &Boundary) -> &'static str {
    if boundary.is_checked() {
        "Maybe gone: the harness may have put the file back without recording it."
    } else {
        "Maybe gone: the summary cannot be read, and may hold some of the file."
    }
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
    let slides = format!("{} of a window", count(totals.slides, "slide"));
    let apart =
        [(totals.survival_unknown, unknown), (totals.prunes, prunes), (totals.slides, slides)];
    let apart: Vec<_> = apart.into_iter().filter(|own| own.0 > 0).map(|own| own.1).collect();
    (!apart.is_empty()).then(|| format!("Not counted: {}.", apart.join("; ")))
}

/// What kind of boundary it is, when and where it happened, and what it did to the context's size.
/// Not yet inert.
pub(crate) fn facts(boundary: &Boundary, place: &str) -> String {
    let mut facts = String::new();
    if boundary.time.is_some() {
        facts += &words::time(boundary.time, "%F %R UTC, ");
    }
    facts += &format!("{place}: ");
    if boundary.trigger != Trigger::Unknown {
        facts += &format!("{} ", boundary.trigger);
    }
    facts += &match boundary.kind {
        Kind::Opaque => "summary (unreadable)".to_owned(),
        _ if boundary.sliding => "slide of the window".to_owned(),
        kind => kind.to_string(),
    };
    if let (Kind::Summary | Kind::Opaque, Some(generation)) = (boundary.kind, boundary.generation) {
        facts += &format!(", generation {generation}");
    }
    if boundary.tokens_before.or(boundary.tokens_after).is_some() {
        let [before, after] = [boundary.tokens_before, boundary.tokens_after].map(words::tokens);
        facts += &format!(", {before} → {after} tokens");
    }
    facts
}

/// What a report says where it has no boundary to open: a heading, and what it leaves unchecked.
pub(crate) fn nothing_to_open(report: &Report) -> (&'static str, Option<String>) {
    let totals = &report.totals;
    let unread = report.problems.iter().filter(|problem| problem.severity > Severity::Damaged);
    let unread: BTreeSet<_> = unread.map(|problem| &problem.location.source).collect();
    let gaps = [
        (totals.unchecked, "summary", "that cannot be read"),
        (report.unchecked_files.len(), "conversation", "that cannot show a compaction"),
        (unread.len(), "file", "that could not be read whole"),
    ];
    let gaps = gaps.into_iter().filter(|&(number, ..)| number > 0);
    let gaps: Vec<_> =
        gaps.map(|(number, noun, why)| format!("{} {why}", count(number, noun))).collect();
    if gaps.is_empty() {
        return ("Nothing stands out: no lead, error or warning", None);
    }
    let sentence = format!(
        "Not checked: {}. What could be checked has no lead, error or warning.",
        gaps.join("; ")
    );
    ("Not everything could be checked", Some(sentence))
}

/// The name of the session's working directory, or of its repository if that is a worktree. Not yet
/// inert.
pub(crate) fn project(session: &Session) -> Option<String> {
    let folder = project_folder(session.cwd.as_deref()?);
    let name = base_name(folder.trim_end_matches(['/', '\\']));
    (!name.is_empty()).then(|| name.to_owned())
}

/// A boundary as someone would remember it: "claude in shop/, 2026-11-30". Not yet inert.
pub(crate) fn origin(session: &Session, boundary: &Boundary) -> String {
    let folder = project(session).map(|name| format!(" in {name}/"));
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
