//! The targets, and the work by which each is judged.

mod growth;
mod hook;
mod logs;
mod memory;
mod recall;
mod session;
mod shapes;
mod speed;

use std::fmt;

use anyhow::Result;

use crate::bench::Bench;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Row {
    /// Sessions that all have a boundary, beside ccusage
    Corpus,
    /// A store where nine sessions in ten have none, beside ccusage
    Sparse,
    /// `threshold` on the stores of those two rows, beside ccusage
    Threshold,
    /// The same sessions in each harness's format
    Harnesses,
    /// One 2 GB session
    Giant,
    /// One database with 2,000 sessions
    Database,
    /// Ten times the sessions, and the boundaries
    Growth,
    /// Ten times the prunes, forks and snapshots in git, in each command
    Shapes,
    /// One 350 MB session, on one thread and on two, and one boundary of it
    Session,
    /// `--since` where no session has a boundary
    Since,
    /// The HTML page for 2,000 sessions
    Page,
    /// The hook when it has nothing to say
    Hook,
    /// A search of one long session, beside its scan
    Recall,
    /// A 2 GB log of requests, and ten times its conversations or the turns of a sliding window
    Logs,
}

impl Row {
    pub fn measure(self, bench: &Bench<'_>) -> Result<Vec<Outcome>> {
        match self {
            Self::Corpus => speed::corpus(bench),
            Self::Sparse => speed::sparse(bench),
            Self::Threshold => speed::threshold(bench),
            Self::Harnesses => speed::harnesses(bench),
            Self::Giant => memory::giant(bench),
            Self::Database => memory::database(bench),
            Self::Growth => growth::all(bench),
            Self::Shapes => shapes::all(bench),
            Self::Session => session::long(bench),
            Self::Since => speed::since(bench),
            Self::Page => memory::page(bench),
            Self::Hook => hook::idle(bench),
            Self::Recall => recall::beside_scan(bench),
            Self::Logs => logs::all(bench),
        }
    }
}

/// A line of the closing table.
pub struct Outcome {
    work: String,
    target: &'static str,
    measured: String,
    /// `None` if there was nothing to compare with.
    pub met: Option<bool>,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = self.met.map_or("not judged", |met| if met { "met" } else { "not met" });
        write!(f, "| {} | {} | {} | {verdict} |", self.work, self.target, self.measured)
    }
}
