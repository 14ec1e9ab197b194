//! Why and where JSON did not parse. No message quotes the text, which is a transcript's.

use std::fmt;

use serde::de;

use super::cursor::NESTING_LIMIT;

/// What is wrong. The place is wherever the cursor stopped, which keeps results small.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    /// The text ends within a value, and is sound up to there.
    Unfinished,
    Syntax,
    TooDeep,
    /// The value is not what the parser's type asks for.
    Shape,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unfinished | Self::Syntax => f.write_str("invalid JSON"),
            Self::TooDeep => write!(f, "nesting over the limit of {NESTING_LIMIT} levels"),
            Self::Shape => f.write_str("a field of an unexpected type"),
        }
    }
}

impl std::error::Error for Fault {}

impl de::Error for Fault {
    fn custom<T: fmt::Display>(_message: T) -> Self {
        Self::Shape
    }
}

/// A fault and its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Error {
    fault: Fault,
    line: usize,
    column: usize,
}

impl Error {
    /// `read` is the text up to the fault.
    #[cold]
    pub(super) fn after(read: &[u8], fault: Fault) -> Self {
        let line_start = memchr::memrchr(b'\n', read).map_or(0, |feed| feed + 1);
        let line = 1 + memchr::memchr_iter(b'\n', &read[..line_start]).count();
        Self { fault, line, column: read.len() - line_start }
    }

    /// The line from 1, or 0 for an error that a parser made.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Whether nothing is wrong but that the text ends too soon.
    pub fn is_eof(&self) -> bool {
        self.fault == Fault::Unfinished
    }

    pub fn is_too_deep(&self) -> bool {
        self.fault == Fault::TooDeep
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.column {
            0 => write!(f, "{}", self.fault),
            column => write!(f, "{} at column {column}", self.fault),
        }
    }
}

impl std::error::Error for Error {}

impl de::Error for Error {
    fn custom<T: fmt::Display>(_message: T) -> Self {
        Self { fault: Fault::Shape, line: 0, column: 0 }
    }
}
