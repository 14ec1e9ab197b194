//! What a tool call means, whichever harness's tool it is.

mod call;
pub(crate) mod shell;
mod skill;

pub(crate) use skill::{printed_skills, skill_file_name};
