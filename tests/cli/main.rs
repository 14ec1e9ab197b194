//! The command as a user runs it, in a scratch home folder.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod incident;
mod readers;
mod sandbox;
mod specimen;
mod story;

mod aftermath;
mod baseline;
mod brief;
mod check;
mod claude_records;
mod compare;
mod config;
mod effort;
mod failures;
mod fates;
mod findings;
mod forensics;
mod forks;
mod formats;
mod git;
mod groups;
mod hook;
mod hook_watch;
mod hostile;
mod html;
mod install;
mod leads;
mod manual;
mod messages;
mod mutation;
mod properties;
mod prunes;
mod recall;
mod recover;
mod repair;
mod scan;
mod secrets;
mod skills;
mod spellings;
mod spill;
mod stored;
mod unread;
mod window;
mod writing;
