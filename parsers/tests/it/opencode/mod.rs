//! How `opencode` stores are read.
