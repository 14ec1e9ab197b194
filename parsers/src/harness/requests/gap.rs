//! What a log may lack, each with the setting that would capture it.

use crate::format::Uncheckable;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Gap {
    /// A span has no messages.
    NotCaptured,
    Redacted,
    /// Bedrock has put the body into a file of its own.
    KeptElsewhere,
    /// The input is plain text or absent.
    NoMessages,
    /// A length limit has cut the messages.
    Cut,
    /// A count limit has dropped some of them.
    Dropped,
    /// The provider holds history to which the log has no link.
    HeldHistory,
    /// The request has a reply or a summary that no request in the log wrote.
    NoParent,
    /// It has the mark of a compaction item, and not the item.
    ItemLeftOut,
    /// It lets the provider clear results, and the log does not say whether that happened.
    UnknownClearing,
    /// A record cannot be read, and any request may be a boundary.
    Damaged,
    /// The last record is not whole.
    Torn,
    /// A harness's session follows in a file that is too long to be taken apart.
    OtherStore,
}

impl Gap {
    pub fn described(self) -> Uncheckable {
        let (kind, advice) = match self {
            Self::NotCaptured => (
                "a trace without its messages",
                "turn on the capture of content, such as OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY",
            ),
            Self::Redacted => (
                "a log with redacted messages",
                "unset LiteLLM's turn_off_message_logging, OPENINFERENCE_HIDE_INPUTS or the like",
            ),
            Self::KeptElsewhere => (
                "a log with bodies that are kept elsewhere",
                "Bedrock moves a body over 100 KB to S3; put it back in input.inputBodyJson, or log at the client",
            ),
            Self::NoMessages => (
                "a log with calls that have no list of messages",
                "record each call's whole list of messages as its input",
            ),
            Self::Cut => (
                "a log with messages that are cut off",
                "raise the logger's length limit, such as OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT",
            ),
            Self::Dropped => (
                "a trace with dropped messages",
                "raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT and OTEL_SPAN_EVENT_COUNT_LIMIT",
            ),
            Self::HeldHistory => (
                "a log with history that only the provider holds",
                "log the HTTP bodies from each conversation's start, or send the whole history in each request",
            ),
            Self::NoParent => (
                "a log with a conversation whose start is missing",
                "a request has a reply or a summary that no logged request explains; include the earlier calls and their replies",
            ),
            Self::ItemLeftOut => {
                ("a trace that leaves a compaction item out", "log the HTTP bodies, which have it")
            }
            Self::UnknownClearing => (
                "a log that does not say which results the provider cleared",
                "log the provider's own replies, which have context_management.applied_edits",
            ),
            Self::Damaged => (
                "a log with damaged records",
                "any request may be a boundary; give each process a log file of its own, and copy it whole",
            ),
            Self::Torn => (
                "a log that ends within a record",
                "any request may be a boundary; check it once the logger has flushed",
            ),
            Self::OtherStore => {
                ("a log with a harness's session in it", "keep the session in a file of its own")
            }
        };
        Uncheckable { kind, advice }
    }
}
