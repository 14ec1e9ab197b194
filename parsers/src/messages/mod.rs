//! Bare message lists and plain text, from any agent framework.
