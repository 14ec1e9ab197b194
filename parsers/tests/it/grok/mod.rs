//! How `grok` stores are read.
