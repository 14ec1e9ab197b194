//! The size of the context, request by request, with the boundaries between them.
//!
//! Coordinates are percentages of the plot from its top left, so that it can stretch to any width
//! while its labels keep their size. The axis counts requests: in time, one idle night would
//! squeeze a session into a line.

use serde::Serialize;

use super::survival::hundredths;
use crate::output::view::List;
use crate::report::{Boundary, Request, Session};

/// About how many requests are plotted. Past that, each point is the peak of several.
const POINTS: usize = 600;
/// The least distance between two boundaries' labels.
const LABEL_GAP: f64 = 6.0;

#[derive(Serialize)]
pub(super) struct Chart {
    requests: usize,
    peak: u64,
    /// Token counts, with their heights.
    ticks: Vec<(u64, f64)>,
    /// An outline for each run of requests between two boundaries.
    areas: Vec<String>,
    markers: Vec<Marker>,
    /// The same boundaries as a table.
    rows: List<Crossing>,
}

#[derive(Serialize)]
struct Marker {
    number: usize,
    x: f64,
    /// The heights of the sizes before and after.
    before: Option<f64>,
    after: Option<f64>,
    /// Whether a request follows it directly. If none does, it may be on an abandoned branch.
    followed: bool,
    linked: bool,
    labelled: bool,
}

#[derive(Serialize)]
struct Crossing {
    number: usize,
    requests_before: usize,
    tokens_before: Option<u64>,
    tokens_after: Option<u64>,
}

impl Chart {
    /// Nothing if the store records no size. The `linked` boundaries have a section to go to.
    pub fn new(session: &Session, linked: &[&Boundary], rows: usize) -> Option<Self> {
        let requests = session.timeline.as_deref().unwrap_or_default();
        let recorded = session.boundaries.iter().flat_map(|b| [b.tokens_before, b.tokens_after]);
        let peak = requests.iter().map(|r| r.tokens).chain(recorded.flatten()).max()?;
        let plot = Plot::new(requests.len(), session.boundaries.len(), peak);

        let crossing = |boundary: &Boundary| Crossing {
            number: boundary.number,
            requests_before: requests.partition_point(|r| r.after_boundary < Some(boundary.number)),
            tokens_before: boundary.tokens_before,
            tokens_after: boundary.tokens_after,
        };
        let crossings: Vec<_> = session.boundaries.iter().map(crossing).collect();
        let marker = |(passed, crossing): (usize, &Crossing)| Marker {
            number: crossing.number,
            x: plot.x(crossing.requests_before, passed as f64 + 0.5),
            before: crossing.tokens_before.map(|tokens| plot.y(tokens)),
            after: crossing.tokens_after.map(|tokens| plot.y(tokens)),
            followed: requests
                .get(crossing.requests_before)
                .is_some_and(|next| next.after_boundary == Some(crossing.number)),
            linked: linked.binary_search_by_key(&crossing.number, |b| b.number).is_ok(),
            labelled: false,
        };
        let mut markers: Vec<_> = crossings.iter().enumerate().map(marker).collect();
        label(&mut markers);

        let mut start = 0;
        let area = |run: &[Request]| {
            let passed = crossings.partition_point(|crossing| crossing.requests_before <= start);
            start += run.len();
            plot.outline(run, start - run.len(), passed)
        };
        let runs = requests.chunk_by(|a, b| a.after_boundary == b.after_boundary);
        Some(Self {
            requests: requests.len(),
            peak,
            ticks: plot.ticks(),
            areas: runs.map(area).collect(),
            markers,
            rows: List::cut(crossings, rows),
        })
    }
}

/// Labels as many markers as have room, those with a link first.
fn label(markers: &mut [Marker]) {
    let mut taken: Vec<f64> = Vec::new();
    for linked in [true, false] {
        for marker in markers.iter_mut().filter(|marker| marker.linked == linked) {
            marker.labelled = taken.iter().all(|x| (x - marker.x).abs() >= LABEL_GAP);
            taken.extend(marker.labelled.then_some(marker.x));
        }
    }
}

/// The scales. Across, each request has a width of one and each boundary a gap.
struct Plot {
    width: f64,
    gap: f64,
    requests_per_point: usize,
    /// Tokens between two ticks, and how many such steps reach the peak.
    step: u64,
    steps: u64,
}

impl Plot {
    fn new(requests: usize, boundaries: usize, peak: u64) -> Self {
        let gap = (requests as f64 / (boundaries as f64 + 10.0) / 8.0).max(0.25);
        let power = 10_u64.pow((peak / 4).max(1).ilog10());
        let round = [1, 2, 5].map(|digit| digit * power);
        let step = round.into_iter().find(|&step| peak.div_ceil(step) <= 4).unwrap_or(10 * power);
        Self {
            width: requests as f64 + boundaries as f64 * gap,
            gap,
            requests_per_point: requests.div_ceil(POINTS).max(1),
            step,
            steps: peak.div_ceil(step).max(1),
        }
    }

    fn x(&self, requests: usize, boundaries: f64) -> f64 {
        hundredths(100.0 * (requests as f64 + boundaries * self.gap) / self.width)
    }

    fn y(&self, tokens: u64) -> f64 {
        hundredths(100.0 - 100.0 * tokens as f64 / self.step as f64 / self.steps as f64)
    }

    fn ticks(&self) -> Vec<(u64, f64)> {
        let counts = (0..=self.steps).map(|steps| steps.saturating_mul(self.step));
        counts.map(|tokens| (tokens, self.y(tokens))).collect()
    }

    /// An SVG path of steps, for a run that follows so many requests and boundaries.
    fn outline(&self, run: &[Request], mut requests: usize, boundaries: usize) -> String {
        let mut path = format!("M{} 100", self.x(requests, boundaries as f64));
        for point in run.chunks(self.requests_per_point) {
            let peak = point.iter().map(|request| request.tokens).max().unwrap_or_default();
            requests += point.len();
            path += &format!("V{}H{}", self.y(peak), self.x(requests, boundaries as f64));
        }
        path + "V100"
    }
}
