//! What a tool call means, whichever harness's tool it is.

mod call;
mod failure;
mod fetch;
mod folder;
mod naming;
mod outward;
mod plan;
pub(crate) mod shell;
mod skill;
mod user;

pub use failure::Failure;
pub use fetch::Fetch;
pub use naming::argument;
pub use outward::{Outward, Target};
pub use plan::{Plan, approved_plan};
pub(crate) use skill::{printed_skills, skill_file_name};
pub(crate) use user::{Answers, asks_the_user, is_refusal};
