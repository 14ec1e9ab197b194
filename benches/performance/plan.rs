//! The size and shape of a generated store.

pub const CALLS_PER_TURN: usize = 15;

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
    /// Every this many windows, a 20 MB line: by turns an image and a tool's output.
    pub long_line_every: Option<usize>,
    /// In a log of requests, how many replies a sliding window keeps.
    pub window: Option<usize>,
}

impl Plan {
    pub const TYPICAL: Self = Self {
        sessions: 1,
        compacting: 1,
        boundaries: 2,
        calls: 90,
        long_line_every: None,
        window: None,
    };

    pub fn all_boundaries(&self) -> usize {
        // Each request drops a reply, once more of them have come than the window keeps.
        let replies = self.calls + self.calls.div_ceil(CALLS_PER_TURN);
        let slides = self.window.map_or(0, |window| replies.saturating_sub(window + 1));
        self.sessions.div_ceil(self.compacting) * self.boundaries + self.sessions * slides
    }
}
