//! How `codex` stores are read.
