//! How message lists are read.
