//! The conversation log and the version 2 log.
//!
//! A checkpoint record marks a boundary. The context at any line is the newest checkpoint's text,
//! the items that it kept, and every item since. Kept items stand above the checkpoint and are not
//! written again, so *after* is the new text, those items and, between turns, the next prompt.
//! The trigger is not stored: fx compacts by itself only inside a turn, and on `/compact` only
//! between turns.

mod context;
pub(super) mod events;
mod handoff;
mod item;
pub(super) mod log;
mod pack;
mod payload;
mod replay;
mod sidecars;
mod summary;
