//! Renderers. Each formats a finished report: none ranks, decides or joins.
//!
//! Whatever came from a store, file names included, passes through [`inert`](crate::inert) or through the
//! format's own escaping before it is written.

mod checkout;
pub(crate) mod compare;
pub(crate) mod diagnostics;
pub(crate) mod github;
pub(crate) mod html;
mod indented;
pub(crate) mod json;
pub(crate) mod junit;
pub(crate) mod markdown;
pub(crate) mod places;
pub(crate) mod review;
pub(crate) mod rows;
pub(crate) mod sarif;
pub(crate) mod scan;
pub(crate) mod show;
pub(crate) mod skills;
mod story;
pub(crate) mod style;
pub(crate) mod table;
pub(crate) mod threshold;
pub(crate) mod trace;
pub(crate) mod view;
pub(crate) mod words;
