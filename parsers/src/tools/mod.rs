//! What a tool call means, whichever harness's tool it is.

mod call;
pub(crate) mod shell;
mod tasks;

pub(crate) use call::{Call, skill_file_name};
pub(crate) use tasks::Tasks;
