//! How `fx` stores are read.
