//! What `scan`'s tables say, apart from how a terminal or Markdown draws it.

use super::scan::{View, columns};
use super::words::{self, ShortIds, count, grouped};
use crate::report::{
    Boundary, Counts, Fidelity, Finding, Group, GroupBy, Kind, Level, Session, Survival, Totals,
};

/// A table whose cells may have several lines.
pub(super) struct Sheet {
    /// The heading of the first column, which may name what the table is by.
    title: String,
    /// The other headings. One that starts with `>` is aligned to the right.
    others: Vec<&'static str>,
    pub rows: Vec<Vec<Vec<Line>>>,
}

impl Sheet {
    pub fn headings(&self) -> Vec<&str> {
        [&*self.title].into_iter().chain(self.others.iter().copied()).collect()
    }
}

/// One line of a cell.
pub(super) enum Line {
    Plain(String),
    Faint(String),
    Level(Level, String),
    /// Text from a store or from the user, which is not yet inert.
    Foreign(String),
    /// A harness, and a boundary's number with its mark.
    Boundary(&'static str, String),
}

fn two(first: String, second: String) -> Vec<Line> {
    vec![Line::Plain(first), Line::Faint(second)]
}

/// A row for each boundary.
pub(super) fn boundaries(rows: &[(&Session, &Boundary)], ids: &ShortIds<'_>, view: View) -> Sheet {
    Sheet {
        title: "harness\nsession".into(),
        others: vec![
            "when\n(UTC)",
            "trigger\ngen.",
            ">tokens\n→ after",
            ">paths\nkept",
            ">URLs\nkept",
            ">ids\nkept",
            ">files\nnamed",
            "findings",
        ],
        rows: rows.iter().map(|(session, boundary)| row(session, boundary, ids, view)).collect(),
    }
}

fn row(session: &Session, boundary: &Boundary, ids: &ShortIds<'_>, view: View) -> Vec<Vec<Line>> {
    let marked = |number: usize, before: &str, after: &str| {
        if number > 0 { format!("{before}{number}{after}") } else { String::new() }
    };
    let inexact = if boundary.fidelity == Fidelity::Exact { "" } else { "*" };
    let generation = match (boundary.kind, boundary.generation) {
        (Kind::Summary, Some(generation)) => format!("gen {generation}"),
        (Kind::Summary, None) => "gen ?".into(),
        (kind, _) => kind.to_string(),
    };
    let mut cells = vec![
        vec![
            Line::Boundary(session.harness, format!("{}{inexact}", boundary.number)),
            Line::Foreign(ids.of(&session.id).to_owned()),
        ],
        two(
            words::time(boundary.time, "%F"),
            boundary.time.map(|time| words::time(Some(time), "%R")).unwrap_or_default(),
        ),
        two(boundary.trigger.to_string(), generation),
        two(words::tokens(boundary.tokens_before), words::tokens(boundary.tokens_after)),
    ];
    let kept = |counts: Option<Counts>| {
        two(words::kept(counts), marked(counts.map_or(0, |c| c.respelled), "+", ""))
    };
    cells.extend(columns(view.survival(boundary)).map(kept));
    cells.push(two(
        words::named(boundary),
        marked(boundary.file_counts.map_or(0, |files| files.reread), "", "↻"),
    ));
    let short = |(level, text): (Level, String)| {
        Line::Level(level, text.replace("warnings", "warn.").replace("warning", "warn."))
    };
    cells.push(words::levels(boundary.finding_counts()).into_iter().take(2).map(short).collect());
    cells
}

/// What the marks in those rows mean.
pub(super) fn legend(rows: &[(&Session, &Boundary)]) -> String {
    let mut legend =
        String::from("Under each count: +N more are there respelled; N↻ files were read again.");
    if rows.iter().any(|(_, boundary)| boundary.known_survival(false).is_none()) {
        legend += " ? is unknown; N+ is at least N.";
    }
    if rows.iter().any(|(_, boundary)| boundary.fidelity != Fidelity::Exact) {
        legend += " * marks windows that are not exact.";
    }
    legend
}

pub(super) fn more_boundaries(more: usize) -> Option<String> {
    (more > 0).then(|| format!("These are the worst; --all lists {} more.", grouped(more as u64)))
}

/// A row for each group.
pub(super) fn groups(groups: &[Group], by: GroupBy, view: View) -> Sheet {
    let row = |group: &Group| {
        let survival = Some(view.pooled(&group.totals)).filter(|_| group.totals.pooled() > 0);
        let kept = |counts: Option<Counts>| {
            let percent = counts.map(|counts| words::percent(counts.survival()));
            two(words::kept(counts), percent.unwrap_or_default())
        };
        let auto = group.auto_tokens.map_or(vec![Line::Plain("-".into())], |spread| {
            let [min, median, max] =
                [spread.min, spread.median, spread.max].map(|count| words::tokens(Some(count)));
            two(median, format!("{min}-{max}"))
        });
        let name = group.name.clone().map_or(Line::Plain("unknown".into()), Line::Foreign);
        let boundaries = two(
            grouped(group.totals.boundaries as u64),
            format!("{:.1}", group.boundaries_per_session),
        );
        let counts = columns(survival).map(kept);
        [vec![name], boundaries].into_iter().chain(counts).chain([auto]).collect()
    };
    Sheet {
        title: by.to_string(),
        others: vec![
            ">boundaries\nper session",
            ">paths\nkept",
            ">URLs\nkept",
            ">ids\nkept",
            ">auto fired at\n(range)",
        ],
        rows: groups.iter().map(row).collect(),
    }
}

/// The pooled survival, unless nothing was counted.
pub(super) fn pooled(totals: &Totals, view: View) -> Option<Sheet> {
    let sheet = survival(if view.cited { "cited" } else { "class" }, view.pooled(totals));
    Some(sheet).filter(|sheet| !sheet.rows.is_empty())
}

/// Every fate, by class. Fates that nothing met are left out.
pub(super) fn survival(title: &str, survival: &Survival) -> Sheet {
    type Column = (&'static str, fn(Counts) -> usize);
    let fates: [Column; 5] = [
        (">respelled", |counts| counts.respelled),
        (">truncated", |counts| counts.truncated),
        (">altered", |counts| counts.altered),
        (">unknown", |counts| counts.unknown),
        (">lost", |counts| counts.lost),
    ];
    let met: Vec<_> = fates.into_iter().filter(|(_, of)| of(survival.all()) > 0).collect();
    let row = |(class, counts): (&str, Counts)| {
        let number = |number: usize| Line::Plain(grouped(number as u64));
        let percent =
            if counts.unknown > 0 { String::new() } else { words::percent(counts.survival()) };
        let class = Line::Foreign(class.to_owned());
        let known = [class, number(counts.before), number(counts.kept), Line::Plain(percent)];
        let lines = known.into_iter().chain(met.iter().map(|(_, of)| number(of(counts))));
        lines.map(|line| vec![line]).collect()
    };
    let fates = met.iter().map(|&(name, _)| name);
    Sheet {
        title: title.to_owned(),
        others: [">before", ">kept", ">"].into_iter().chain(fates).collect(),
        rows: survival.classes().into_iter().map(row).collect(),
    }
}

/// The sentences under the pooled survival.
pub(super) fn totals(totals: &Totals, view: View) -> Vec<String> {
    let files = totals.files;
    let mut lines = Vec::from_iter(words::left_out(totals, view.cited));
    if files.touched > 0 {
        let (named, bare) = (files.named, files.named_without_contents);
        let tokens = words::tokens(Some(files.reread_tokens));
        let reread = format!("{} read again ({tokens} tokens)", files.reread);
        lines.push(format!(
            "Files: {named} of {} still named, {bare} of those without their contents; {reread}.",
            files.touched
        ));
    }
    if totals.skills.cases > 0 {
        let (skills, blind) = (totals.skills, totals.skills.bhr.count);
        lines.push(format!(
            "Skills: evicted at {} of {}; used blind at {blind}.",
            skills.evicted,
            count(skills.cases, "crossing")
        ));
    }
    lines.push(format!("Findings: {}.", words::findings(totals.findings)));
    lines
}

/// The errors of those boundaries, in their order.
pub(super) fn errors<'a>(
    rows: &[(&'a Session, &'a Boundary)],
) -> Vec<(&'a Session, &'a Boundary, &'a Finding)> {
    let findings = rows.iter().flat_map(|&(s, b)| b.findings.iter().map(move |f| (s, b, f)));
    findings.filter(|(.., finding)| finding.level == Level::Error).collect()
}
