//! What a search makes of one file or folder, and why.

use std::fmt;

use crate::format::{Store, Uncheckable};
use crate::source::Source;
use crate::{Harness, Problem};

pub(super) enum Outcome {
    Found(Harness, Store),
    /// A zip or tar archive, whose members are still to be searched.
    Archive(Source),
    Unchecked(Option<Harness>, Source, Uncheckable),
    PassedOver(Source, Reason),
    /// A named file in which a harness keeps something else. A glob over a store names such files
    /// too, so it is a problem only if no store was found.
    Barred(Problem),
    Failed(Option<Harness>, Problem),
}

impl Outcome {
    /// Whether the file was looked at, and is nothing of interest.
    pub fn is_no_store(&self) -> bool {
        matches!(self, Self::PassedOver(_, reason) if *reason != Reason::Excluded)
    }
}

/// Why a file or folder is not read, where that is no problem.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Reason {
    Excluded,
    /// Its harness is not among those that were asked for.
    OtherHarness,
    /// A harness keeps something else there.
    Barred,
    Empty,
    Package,
    Binary,
    NoRecord,
    NoTable,
    /// Entire wrote it beside a transcript.
    Digest,
    /// With what kept it from being read.
    Unlikely(String),
    /// Another path led to it.
    Met,
    SameBytes,
    /// A longer or newer copy is read in its place.
    Superseded,
    LinkUpward,
}

impl Reason {
    pub fn log(&self, path: impl AsRef<std::path::Path>) {
        log::debug!("{}: passed over: {self}", path.as_ref().display());
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Excluded => "it is excluded",
            Self::OtherHarness => "its harness was not asked for",
            Self::Barred => "a harness keeps something other than sessions here",
            Self::Empty => "it is empty",
            Self::Package => "a package or a document, which is opened only if it is named",
            Self::Binary => "it is not text, a database or an archive",
            Self::NoRecord => "no harness's record was found in it",
            Self::NoTable => "a database with no harness's tables",
            Self::Digest => "Entire's own digest of the transcript beside it",
            Self::Unlikely(cause) => {
                return write!(f, "it is not named like a transcript, and is not read ({cause})");
            }
            Self::Met => "another path already led to it",
            Self::SameBytes => "a file with the same name and bytes was already met",
            Self::Superseded => "a longer or newer copy of it is read",
            Self::LinkUpward => "a link to a folder above it",
        })
    }
}
