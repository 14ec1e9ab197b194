//! What `scan`'s tables say, apart from how a terminal or Markdown draws it.

use super::scan::{View, columns};
use super::words::{self, ShortIds, grouped};
use crate::report::{
    Boundary, Counts, Finding, Kind, LeadKind, Level, Ratio, Session, Survival, Totals,
};

/// A table whose cells may have several lines.
pub(super) struct Sheet {
    /// The heading of the first column, which may name what the table is by.
    pub title: String,
    /// The other headings. One that starts with `>` is aligned to the right.
    pub others: Vec<&'static str>,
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
    /// A harness, and a boundary's number.
    Boundary(&'static str, usize),
}

pub(super) fn two(first: String, second: String) -> Vec<Line> {
    vec![Line::Plain(first), Line::Faint(second)]
}

/// A row for each boundary.
pub(super) fn boundaries(rows: &[(&Session, &Boundary)], ids: &ShortIds<'_>, view: View) -> Sheet {
    Sheet {
        title: "harness\nsession".into(),
        others: vec![
            "when\n(UTC)",
            "kind\ntokens",
            ">paths\nkept",
            ">URLs\nkept",
            ">ids\nkept",
            ">read\nagain",
            "leads\nfindings",
        ],
        rows: rows.iter().map(|(session, boundary)| row(session, boundary, ids, view)).collect(),
    }
}

fn row(session: &Session, boundary: &Boundary, ids: &ShortIds<'_>, view: View) -> Vec<Vec<Line>> {
    let kind = match boundary.kind {
        Kind::Opaque => "unreadable".into(),
        kind => kind.to_string(),
    };
    let [before, after] = [boundary.tokens_before, boundary.tokens_after].map(words::tokens);
    let mut cells = vec![
        vec![
            Line::Boundary(session.harness, boundary.number),
            Line::Foreign(ids.of(&session.id).to_owned()),
        ],
        two(
            words::time(boundary.time, "%F"),
            boundary.time.map(|time| words::time(Some(time), "%R")).unwrap_or_default(),
        ),
        two(kind, format!("{before} → {after}")),
    ];
    cells.extend(columns(view.survival(boundary)).map(|counts| match counts {
        Some(counts) if counts.unknown > 0 => two(counts.survival().to_string(), "or more".into()),
        Some(counts) if counts.restored > 0 => {
            let help = [format!("{} by", grouped(counts.restored as u64)), "brief".into()];
            [Line::Plain(words::kept(Some(counts)))]
                .into_iter()
                .chain(help.map(Line::Faint))
                .collect()
        }
        counts => vec![Line::Plain(words::kept(counts))],
    }));
    let again = words::tokens(boundary.cost.map(|cost| cost.reread_tokens));
    cells.push(vec![Line::Plain(again)]);
    let leads = boundary.lead_kinds().map(|kind| Line::Plain(short_name(kind).into()));
    let levels = words::levels(boundary.finding_counts()).into_iter().take(2);
    cells.push(leads.chain(levels.map(|(level, text)| Line::Level(level, text))).collect());
    cells
}

pub(super) fn short_name(kind: LeadKind) -> &'static str {
    match kind {
        LeadKind::UsedDamagedId => "damaged id",
        LeadKind::GuessedPath => "guessed path",
        LeadKind::RefusedCall => "refused call",
        LeadKind::BlindSkill => "blind skill",
        LeadKind::FailedOnEvictedFile => "failed call",
        LeadKind::CostlyReread => "costly reread",
    }
}

pub(super) fn more_boundaries(more: usize) -> Option<String> {
    (more > 0).then(|| format!("--all lists {} more.", grouped(more as u64)))
}

/// The pooled survival by class, unless nothing was counted.
pub(super) fn pooled(totals: &Totals, view: View) -> Option<Sheet> {
    const HEADINGS: [&str; 5] = [
        ">in context\nbefore",
        ">kept\nverbatim",
        ">cited by user\nor agent",
        ">of those, kept\nverbatim",
        ">or findable in\nany spelling",
    ];
    let skipped = if view.cited { 2 } else { 0 };
    let row = |(class, _): (&str, Counts)| {
        let (all, cited) = (totals.survival.class(class), totals.survival_cited.class(class));
        let number = |number: usize| grouped(number as u64);
        let share = |own: Ratio| match own.of {
            0 => "-".into(),
            _ => format!("{} {:>4}", number(own.count), words::percent(own)),
        };
        let figures = [
            number(all.before),
            share(all.survival()),
            number(cited.before),
            share(cited.survival()),
            share(cited.findable()),
        ];
        let figures = figures.into_iter().skip(skipped).map(Line::Plain);
        [Line::Foreign(class.to_owned())].into_iter().chain(figures).map(|own| vec![own]).collect()
    };
    let rows: Vec<_> = view.pooled(totals).classes().into_iter().map(row).collect();
    let others = HEADINGS[skipped..].to_vec();
    (!rows.is_empty()).then(|| Sheet { title: "class".into(), others, rows })
}

/// Every fate, by class. Fates that nothing met are left out.
pub(super) fn survival(title: &str, survival: &Survival) -> Sheet {
    type Column = (&'static str, fn(Counts) -> usize);
    let fates: [Column; 6] = [
        (">of those, by brief", |counts| counts.restored),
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

/// The errors of those boundaries, in their order.
pub(super) fn errors<'a>(
    rows: &[(&'a Session, &'a Boundary)],
) -> Vec<(&'a Session, &'a Boundary, &'a Finding)> {
    let findings = rows.iter().flat_map(|&(s, b)| b.findings.iter().map(move |f| (s, b, f)));
    findings.filter(|(.., finding)| finding.level == Level::Error).collect()
}
