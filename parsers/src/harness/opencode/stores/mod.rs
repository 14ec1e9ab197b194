//! The places where records are kept. Each lists its sessions and hands over their records in order.

pub(super) mod database;
pub(super) mod export;
pub(super) mod files;
mod rows;
pub(super) mod stream;
