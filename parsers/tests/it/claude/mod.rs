//! Claude Code sessions.

mod branches;
mod charges;
mod damage;
mod log;
mod prunes;
mod roles;
mod skills;
mod store;
mod tools;
mod user;
mod windows;
