//! The table of `scan --by`, apart from how a terminal, Markdown or the page draws it.

use super::cells::{Line, Sheet, two};
use super::scan::{View, columns};
use super::words::{self, grouped};
use crate::report::{Counts, Group, GroupBy, Ratio, Totals};

/// A heading, and a group's cell under it; `None` where the group has nothing to say.
type Column<'a> = (&'static str, &'a dyn Fn(&Group) -> Option<Vec<Line>>);

/// A row for each group. A column in which no group has anything to say is left out.
pub(super) fn sheet(groups: &[Group], by: GroupBy, view: View) -> Sheet {
    let kept = |column: usize| {
        move |group: &Group| {
            let counts = columns(Some(view.pooled(&group.totals)))[column];
            share(counts.as_ref().map(Counts::survival)?, &group.totals)
        }
    };
    let all: [Column<'_>; 8] = [
        (">compactions", &compactions),
        (">prunes", &|own| {
            (own.totals.prunes > 0).then(|| vec![Line::Plain(grouped(own.totals.prunes as u64))])
        }),
        (">tokens\nread again", &cost),
        (">findable\nof cited", &|own| share(own.totals.findable, &own.totals)),
        (">paths\nkept", &kept(0)),
        (">URLs\nkept", &kept(1)),
        (">ids\nkept", &kept(2)),
        (">auto at\ntokens", &auto_tokens),
    ];
    let used: Vec<_> =
        all.into_iter().filter(|(_, cell)| groups.iter().any(|own| cell(own).is_some())).collect();
    let row = |group: &Group| {
        let name = group.name.clone().map_or(Line::Plain("unknown".into()), Line::Foreign);
        let nothing = || vec![Line::Plain("-".into())];
        let cells = used.iter().map(|(_, cell)| cell(group).unwrap_or_else(nothing));
        [vec![name]].into_iter().chain(cells).collect()
    };
    Sheet {
        title: by.to_string(),
        others: used.iter().map(|&(heading, _)| heading).collect(),
        rows: groups.iter().map(row).collect(),
    }
}

fn compactions(group: &Group) -> Option<Vec<Line>> {
    let number = group.totals.boundaries - group.totals.prunes;
    Some(two(grouped(number as u64), format!("{:.1}/session", group.compactions_per_session)))
}

fn cost(group: &Group) -> Option<Vec<Line>> {
    let cost = Some(group.totals.cost).filter(|cost| cost.calls > 0)?;
    let usual = words::tokens(Some(cost.usual_reread_tokens));
    Some(two(words::tokens(Some(cost.reread_tokens)), format!("usual {usual}")))
}

fn share(ratio: Ratio, totals: &Totals) -> Option<Vec<Line>> {
    if totals.pooled() == 0 && totals.survival_unknown > 0 {
        return Some(vec![Line::Plain("unknown".into())]);
    }
    (ratio.of > 0).then(|| two(ratio.to_string(), words::percent(ratio)))
}

fn auto_tokens(group: &Group) -> Option<Vec<Line>> {
    let spread = group.auto_tokens?;
    let [min, median, max] =
        [spread.min, spread.median, spread.max].map(|n| words::tokens(Some(n)));
    Some(two(median, if min == max { String::new() } else { format!("{min}-{max}") }))
}
