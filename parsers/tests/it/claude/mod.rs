//! Claude Code sessions.

mod branches;
mod charges;
mod damage;
mod forks;
mod log;
mod parts;
mod prunes;
mod roles;
mod skills;
mod speakers;
mod store;
mod tools;
mod user;
mod windows;
