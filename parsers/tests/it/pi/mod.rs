//! How `pi` stores are read.
