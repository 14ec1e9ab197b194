//! What a tool call means, whichever harness's tool it is.

mod call;
pub(crate) mod shell;

pub(crate) use call::{Call, skill_file_name};
