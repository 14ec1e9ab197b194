//! Audits what a coding agent lost when its context was compacted.
