//! How `mirror` stores are read.
