//! How Codex shortens text that is too long: it keeps both ends and marks the gap.

use std::borrow::Cow;

use crate::read::json::Fields;

const BYTES_PER_TOKEN: usize = 4;

/// How much text may be sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Budget {
    Tokens(usize),
    Bytes(usize),
}

impl Budget {
    /// The default for tool output, where a rollout does not store the setting.
    pub const ASSUMED: Self = Self::Tokens(12_000);

    /// The budget for tool output under a `truncation_policy`: its limit and a fifth more.
    pub fn of_policy(policy: &Fields<'_>) -> Option<Self> {
        let limit: usize = policy.value("limit")?;
        let limit = limit.saturating_add(limit.div_ceil(5));
        match &*policy.text("mode")? {
            "tokens" => Some(Self::Tokens(limit)),
            "bytes" => Some(Self::Bytes(limit)),
            _ => None,
        }
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Tokens(tokens) => tokens.saturating_mul(BYTES_PER_TOKEN),
            Self::Bytes(bytes) => bytes,
        }
    }

    /// What is left after a text of that length, if it fits.
    pub fn spend(self, bytes: usize) -> Option<Self> {
        match self {
            Self::Tokens(left) => left.checked_sub(tokens(bytes)).map(Self::Tokens),
            Self::Bytes(left) => left.checked_sub(bytes).map(Self::Bytes),
        }
    }

    /// The texts as they are sent, and whether any is shortened. The first that does not fit is
    /// cut to what is left, and the rest are dropped.
    pub fn fit<'a>(mut self, texts: impl Iterator<Item = &'a str>) -> (Vec<Cow<'a, str>>, bool) {
        let mut sent = Vec::new();
        for text in texts {
            let Some(left) = self.spend(text.len()) else {
                sent.extend((self.bytes() > 0).then(|| self.cut(text).into()));
                return (sent, true);
            };
            sent.push(text.into());
            self = left;
        }
        (sent, false)
    }

    fn cut(self, text: &str) -> String {
        let head = self.bytes() / 2;
        let (start, gap, end) = split(text, head, self.bytes() - head);
        match self {
            Self::Tokens(_) => [start, &marker(text.len() - self.bytes()), end].concat(),
            Self::Bytes(_) => format!("{start}…{} chars truncated…{end}", gap.chars().count()),
        }
    }
}

fn tokens(bytes: usize) -> usize {
    bytes.div_ceil(BYTES_PER_TOKEN)
}

/// What stands for that many bytes.
pub(super) fn marker(bytes: usize) -> String {
    format!("…{} tokens truncated…", tokens(bytes))
}

/// Whether Codex has already shortened this text.
pub(super) fn has_marker(text: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), " truncated…")
        .any(|at| text[..at].ends_with(" tokens") || text[..at].ends_with(" chars"))
}

/// At most `head` bytes from the start, the middle, and at most `tail` bytes from the end.
pub(super) fn split(text: &str, head: usize, tail: usize) -> (&str, &str, &str) {
    let (start, rest) = text.split_at(text.floor_char_boundary(head));
    let (gap, end) = rest.split_at(rest.ceil_char_boundary(rest.len().saturating_sub(tail)));
    (start, gap, end)
}
