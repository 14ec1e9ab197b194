//! The change in the bill and the compactions, against the threshold.
//!
//! Coordinates are percentages of the plot from its top left. The sizes stand on a logarithmic
//! axis, since the usual ones span a factor of ten.

use serde::Serialize;

use super::survival::hundredths;
use crate::output::view::outlook::{change, size};
use crate::output::words::grouped;
use crate::threshold::{Curve, Row};

/// The least distance between two labels on the axis.
const LABEL_GAP: f64 = 11.0;

#[derive(Serialize)]
pub(super) struct Plot {
    title: &'static str,
    /// Labels, with their heights.
    ticks: Vec<(String, f64)>,
    /// The height of the figure as it was recorded.
    recorded: f64,
    points: Vec<Point>,
}

#[derive(Serialize)]
struct Point {
    x: f64,
    y: f64,
    size: String,
    value: String,
    is_labelled: bool,
    is_advised: bool,
}

/// None for a single size, which makes no curve.
pub(super) fn plots(curve: &Curve) -> Vec<Plot> {
    if curve.rows.len() < 2 {
        return Vec::new();
    }
    let compactions = curve.recorded.figures.compactions as f64;
    vec![
        plot("Change in the bill", curve, |row| row.change, 0.0, change),
        plot(
            "Compactions",
            curve,
            |row| row.figures.compactions as f64,
            compactions,
            |count| grouped(count as u64),
        ),
    ]
}

fn plot(
    title: &'static str,
    curve: &Curve,
    value: fn(&Row) -> f64,
    recorded: f64,
    label: fn(f64) -> String,
) -> Plot {
    let rows = &curve.rows;
    let low = rows.iter().map(value).fold(0.0, f64::min);
    let high = rows.iter().map(value).fold(recorded, f64::max);
    let y = |value: f64| {
        if high > low { hundredths(100.0 * (high - value) / (high - low)) } else { 50.0 }
    };
    let [left, right] = [&rows[0], &rows[rows.len() - 1]].map(|row| (row.threshold as f64).ln());
    let x = |tokens: u64| hundredths(100.0 * ((tokens as f64).ln() - left) / (right - left));

    let advised = curve.advice.threshold;
    let mut labelled: Vec<_> = advised.map(x).into_iter().collect();
    let point = |row: &Row| {
        let x = x(row.threshold);
        let has_room = labelled.iter().all(|other| (other - x).abs() >= LABEL_GAP);
        labelled.extend(has_room.then_some(x));
        let is_advised = advised == Some(row.threshold);
        Point {
            x,
            y: y(value(row)),
            size: size(row.threshold),
            value: label(value(row)),
            is_labelled: has_room || is_advised,
            is_advised,
        }
    };
    let points = rows.iter().map(point).collect();
    let mut ticks = vec![(label(high), y(high)), (label(low), y(low))];
    ticks.dedup();
    Plot { title, ticks, recorded: y(recorded), points }
}
