//! How `claude` stores are read.
