//! Renderers. Each formats a finished report and computes nothing.
//!
//! Whatever came from a store, file names included, passes through [`inert`] or through the
//! format's own escaping before it is written.

pub(crate) mod brief;
pub(crate) mod diagnostics;
pub(crate) mod inert;
pub(crate) mod json;
pub(crate) mod scan;
pub(crate) mod style;
pub(crate) mod table;
pub(crate) mod words;
