//! The tables of boundaries and of survival.

use super::runs::Listed;
use super::{Column, Line, Sheet, View};
use crate::output::words::{self, ShortIds, grouped};
use crate::report::{Counts, Kind, LeadKind, Ratio, Survival, Totals};

/// The three columns that the classes are shown in: paths, URLs and ids.
pub(crate) fn columns(survival: Option<&Survival>) -> [Option<Counts>; 3] {
    [
        survival.map(|survival| survival.class("path")),
        survival.map(|survival| survival.class("url")),
        survival.map(Survival::ids),
    ]
}

/// A row for each boundary.
pub(super) fn boundaries(rows: &[Listed<'_>], ids: &ShortIds<'_>, view: View) -> Sheet {
    Sheet {
        columns: vec![
            Column::text(&["harness", "session"]),
            Column::text(&["when", "(UTC)"]),
            Column::text(&["kind", "tokens"]),
            Column::figure(&["paths", "kept"]),
            Column::figure(&["URLs", "kept"]),
            Column::figure(&["ids", "kept"]),
            Column::figure(&["read", "again"]),
            Column::text(&["leads", "findings"]),
        ],
        rows: rows.iter().map(|listed| row(listed, ids, view)).collect(),
    }
}

fn row(listed: &Listed<'_>, ids: &ShortIds<'_>, view: View) -> Vec<Vec<Line>> {
    let Listed { session, boundary, more } = *listed;
    let kind = match boundary.kind {
        Kind::Opaque => "unreadable".into(),
        _ if more > 0 => format!("1 of {}", words::count(more + 1, "slide")),
        _ if boundary.sliding => "slide".into(),
        kind => kind.to_string(),
    };
    let [before, after] = [boundary.tokens_before, boundary.tokens_after].map(words::tokens);
    let mut cells = vec![
        vec![
            Line::Boundary(session.harness, boundary.number),
            Line::Foreign(ids.of(&session.id).to_owned()),
        ],
        Line::above(
            words::time(boundary.time, "%F"),
            boundary.time.map(|time| words::time(Some(time), "%R")).unwrap_or_default(),
        ),
        Line::above(kind, format!("{before} → {after}")),
    ];
    cells.extend(columns(view.survival(boundary)).map(|counts| match counts {
        Some(counts) if counts.unknown > 0 => {
            Line::above(counts.survival().to_string(), "or more".into())
        }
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

pub(crate) fn short_name(kind: LeadKind) -> &'static str {
    match kind {
        LeadKind::UsedDamagedId => "damaged id",
        LeadKind::RepeatedAction => "repeated action",
        LeadKind::RefetchedResult => "fetched again",
        LeadKind::GuessedPath => "guessed path",
        LeadKind::RefusedCall => "refused call",
        LeadKind::BlindSkill => "blind skill",
        LeadKind::FailedOnEvictedFile => "failed call",
        LeadKind::CostlyReread => "costly reread",
    }
}

/// The pooled survival by class, unless nothing was counted.
pub(super) fn pooled(totals: &Totals, view: View) -> Option<Sheet> {
    let share = |ratio: Ratio| match ratio.of {
        0 => Line::Plain("-".into()),
        _ => Line::Share(grouped(ratio.count as u64), words::percent(ratio)),
    };
    let mut columns = vec![Column::text(&["class"])];
    if !view.cited {
        columns.push(Column::figure(&["in context", "before"]));
        columns.push(Column::figure(&["kept", "verbatim"]));
    }
    columns.push(Column::figure(&["cited by user", "or agent"]));
    columns.push(Column::figure(&["of those, kept", "verbatim"]));
    columns.push(Column::figure(&["or findable in", "any spelling"]));
    let row = |(class, _): (&str, Counts)| {
        let mut lines = vec![Line::Foreign(class.to_owned())];
        if !view.cited {
            let all = totals.survival.class(class);
            lines.extend([number(all.before), share(all.survival())]);
        }
        let cited = totals.survival_cited.class(class);
        lines.extend([number(cited.before), share(cited.survival()), share(cited.findable())]);
        lines.into_iter().map(|line| vec![line]).collect()
    };
    let rows: Vec<_> = view.pooled(totals).classes().into_iter().map(row).collect();
    (!rows.is_empty()).then_some(Sheet { columns, rows })
}

/// Every fate, by class. Fates that nothing met are left out.
pub(crate) fn survival(title: &str, survival: &Survival) -> Sheet {
    type Fate = (&'static str, fn(Counts) -> usize);
    let fates: [Fate; 6] = [
        ("of those, by brief", |counts| counts.restored),
        ("respelled", |counts| counts.respelled),
        ("truncated", |counts| counts.truncated),
        ("altered", |counts| counts.altered),
        ("unknown", |counts| counts.unknown),
        ("lost", |counts| counts.lost),
    ];
    let met: Vec<_> = fates.into_iter().filter(|(_, of)| of(survival.all()) > 0).collect();
    let row = |(class, counts): (&str, Counts)| {
        let percent =
            if counts.unknown > 0 { String::new() } else { words::percent(counts.survival()) };
        let class = Line::Foreign(class.to_owned());
        let known = [class, number(counts.before), number(counts.kept), Line::Plain(percent)];
        let lines = known.into_iter().chain(met.iter().map(|(_, of)| number(of(counts))));
        lines.map(|line| vec![line]).collect()
    };
    let figures = ["before", "kept", ""].into_iter().chain(met.iter().map(|&(name, _)| name));
    let mut columns = vec![Column::text(&[title])];
    columns.extend(figures.map(|name| Column::figure(&[name])));
    Sheet { columns, rows: survival.classes().into_iter().map(row).collect() }
}

fn number(number: usize) -> Line {
    Line::Plain(grouped(number as u64))
}
