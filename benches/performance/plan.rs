//! The size and shape of a generated store.

/// The default is about what a day's real sessions look like: some 2 MB each in Claude Code's
/// format, a quarter of it text that the model saw.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Plan {
    pub sessions: usize,
    /// One session in this many has boundaries. The others are as long, but never compact.
    pub compacting: usize,
    pub boundaries: usize,
    /// The tool calls in each window.
    pub calls: usize,
    /// Further ids that each window's tools list.
    pub ids: usize,
    /// How many of those each summary cuts.
    pub cut_ids: usize,
    /// Every this many windows, a 20 MB line: by turns an image and a tool's output.
    pub long_line_every: Option<usize>,
}

impl Plan {
    pub const TYPICAL: Self = Self {
        sessions: 1,
        compacting: 1,
        boundaries: 2,
        calls: 90,
        ids: 0,
        cut_ids: 0,
        long_line_every: None,
    };

    pub fn all_boundaries(&self) -> usize {
        self.sessions.div_ceil(self.compacting) * self.boundaries
    }
}
