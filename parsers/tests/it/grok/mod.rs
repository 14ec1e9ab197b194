//! Grok Build's session folders.

mod before;
mod branches;
mod builder;
mod compactions;
mod pruning;
mod roles;
mod stores;
mod unlogged;
