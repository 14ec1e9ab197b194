//! The `claude` harness, whose stores are not read yet.

use std::path::PathBuf;

use crate::format::{Format, Store};
use crate::problem::Problems;
use crate::{Environment, Harness, StoredSession};

const HARNESS: Harness = Harness("claude");

pub(crate) struct Claude;

impl Format for Claude {
    fn harness(&self) -> Harness {
        HARNESS
    }

    fn default_stores(&self, _environment: &Environment) -> Vec<PathBuf> {
        Vec::new()
    }

    fn sessions(&self, _stores: Vec<Store>, _problems: &mut Problems) -> Vec<StoredSession> {
        Vec::new()
    }
}
