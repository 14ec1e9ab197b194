//! Bars for each week or month. Coordinates are percentages of the plot from its top left.

use jiff::civil::Date;
use serde::Serialize;

use super::survival::hundredths;
use crate::output::words::{self, count};
use crate::report::{Group, Property, Report, Totals};

/// One figure through time. A period with no compaction is a gap.
#[derive(Serialize)]
pub(super) struct Trend<'a> {
    title: &'static str,
    /// The label at the top of the axis.
    top: String,
    first: &'a str,
    last: &'a str,
    bars: Vec<Bar<'a>>,
}

#[derive(Serialize)]
struct Bar<'a> {
    period: &'a str,
    value: String,
    /// What the figure rests on.
    basis: String,
    x: f64,
    width: f64,
    y: f64,
    height: f64,
}

/// A title, a group's figure with the number of compactions behind it, and how that is written.
type Figure = (&'static str, fn(&Totals) -> Option<(f64, usize)>, fn(f64) -> String);

const FIGURES: [Figure; 3] = [
    ("Compactions", compactions, |number| words::grouped(number as u64)),
    ("Weighted tokens for each compaction", mean_bill, |mean| words::net_tokens(mean as i64)),
    ("Cited identifiers that were lost", lost, |percent| format!("{percent:.0}%")),
];

fn compactions(totals: &Totals) -> Option<(f64, usize)> {
    let number = totals.compactions();
    Some((number as f64, number))
}

fn mean_bill(totals: &Totals) -> Option<(f64, usize)> {
    let bill = totals.cost.bill?;
    Some((bill.weighted_tokens as f64 / bill.compactions as f64, bill.compactions))
}

fn lost(totals: &Totals) -> Option<(f64, usize)> {
    Some((100.0 - totals.findable.percent()?, totals.pooled()))
}

/// None unless the groups are several weeks or months.
pub(super) fn trends(report: &Report, by: Option<Property>) -> Vec<Trend<'_>> {
    let groups = report.groups.iter().flatten();
    let periods: Vec<_> = groups.filter_map(|group| Period::of(group, by?)).collect();
    let [first, .., last] = &periods[..] else { return Vec::new() };
    let slot = 100.0 / (last.number - first.number + 1) as f64;
    let trend = |(title, figure, label): Figure| {
        let known = periods.iter().filter_map(|period| Some((period, figure(period.totals)?)));
        let top = known.clone().map(|(_, (value, _))| value).reduce(f64::max)?;
        let bars = known.map(|(period, (value, compactions))| {
            let height = if value > 0.0 { hundredths(100.0 * value / top) } else { 0.0 };
            Bar {
                period: period.name,
                value: label(value),
                basis: count(compactions, "compaction"),
                x: hundredths(slot * ((period.number - first.number) as f64 + 0.1)),
                width: hundredths(0.8 * slot).max(0.2),
                y: hundredths(100.0 - height),
                height,
            }
        });
        Some(Trend {
            title,
            top: label(top),
            first: first.name,
            last: last.name,
            bars: bars.collect(),
        })
    };
    FIGURES.into_iter().filter_map(trend).collect()
}

struct Period<'a> {
    name: &'a str,
    /// One more for each later week or month.
    number: i64,
    totals: &'a Totals,
}

impl<'a> Period<'a> {
    fn of(group: &'a Group, by: Property) -> Option<Self> {
        let name = group.name.as_deref()?;
        let number = match by {
            Property::Week => {
                name.parse::<Date>().ok()?.duration_since(Date::MIN).as_hours() / (7 * 24)
            }
            Property::Month => {
                let start: Date = format!("{name}-01").parse().ok()?;
                12 * i64::from(start.year()) + i64::from(start.month())
            }
            _ => return None,
        };
        Some(Self { name, number, totals: &group.totals })
    }
}
