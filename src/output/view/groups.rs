//! The table of `scan --by`.

use super::tables::columns;
use super::{Column, Line, Sheet, View};
use crate::output::words::{self, grouped};
use crate::report::{Counts, Group, Property, Ratio, Totals};

/// A heading, and a group's cell under it; `None` where the group has nothing to say.
type Figure<'a> = (&'a [&'a str], &'a dyn Fn(&Group) -> Option<Vec<Line>>);

/// A row for each group. A column in which no group has anything to say is left out.
pub(super) fn sheet(groups: &[Group], by: Property, view: View) -> Sheet {
    let kept = |column: usize| {
        move |group: &Group| {
            let counts = columns(Some(view.pooled(&group.totals)))[column];
            share(counts.as_ref().map(Counts::survival)?, &group.totals)
        }
    };
    let has_bill = groups.iter().any(|group| group.totals.cost.bill.is_some());
    let all: [Figure<'_>; 9] = [
        (&["compactions"], &compactions),
        (&["prunes"], &|group| if_any(group.totals.prunes)),
        (&["slides"], &|group| if_any(group.totals.slides)),
        if has_bill { (&["cost", "pause"], &cost) } else { (&["net read", "again"], &rereading) },
        (&["findable", "of cited"], &|group| share(group.totals.findable, &group.totals)),
        (&["paths", "kept"], &kept(0)),
        (&["URLs", "kept"], &kept(1)),
        (&["ids", "kept"], &kept(2)),
        (&["size when", "automatic"], &auto_tokens),
    ];
    let is_used = |(_, cell): &Figure<'_>| groups.iter().any(|group| cell(group).is_some());
    let used: Vec<_> = all.into_iter().filter(is_used).collect();
    let row = |group: &Group| {
        let name = group.name.clone().map_or(Line::Plain("unknown".into()), Line::Foreign);
        let nothing = || vec![Line::Plain("-".into())];
        let cells = used.iter().map(|(_, cell)| cell(group).unwrap_or_else(nothing));
        [vec![name]].into_iter().chain(cells).collect()
    };
    let mut columns = vec![Column::text(&[by.into()])];
    columns.extend(used.iter().map(|(heading, _)| Column::figure(heading)));
    Sheet { columns, rows: groups.iter().map(row).collect() }
}

fn if_any(number: usize) -> Option<Vec<Line>> {
    (number > 0).then(|| vec![Line::Plain(grouped(number as u64))])
}

fn compactions(group: &Group) -> Option<Vec<Line>> {
    let number = group.totals.compactions();
    Some(Line::above(
        grouped(number as u64),
        format!("{:.1}/session", group.compactions_per_session),
    ))
}

/// Weighted tokens above the time that was lost.
fn cost(group: &Group) -> Option<Vec<Line>> {
    let cost = group.totals.cost;
    let bill = cost.bill.map(|bill| words::net_tokens(bill.weighted_tokens));
    let pause = cost.pause.map(|pause| words::duration(pause.seconds));
    if bill.is_none() && pause.is_none() {
        return None;
    }
    Some(Line::above(bill.unwrap_or_else(|| "?".into()), pause.unwrap_or_default()))
}

fn rereading(group: &Group) -> Option<Vec<Line>> {
    let cost = Some(group.totals.cost).filter(|cost| cost.calls > 0)?;
    Some(vec![Line::Plain(words::net_tokens(cost.net_reread_tokens))])
}

fn share(ratio: Ratio, totals: &Totals) -> Option<Vec<Line>> {
    if totals.pooled() == 0 && totals.survival_unknown > 0 {
        return Some(vec![Line::Plain("unknown".into())]);
    }
    (ratio.of > 0).then(|| Line::above(ratio.to_string(), words::percent(ratio)))
}

fn auto_tokens(group: &Group) -> Option<Vec<Line>> {
    let spread = group.auto_tokens?;
    let [min, median, max] =
        [spread.min, spread.median, spread.max].map(|n| words::tokens(Some(n)));
    Some(Line::above(median, if min == max { String::new() } else { format!("{min}-{max}") }))
}
