//! The parts of a skill's name.

/// The key that all spellings of a skill's name share. Harnesses swap `_` and `-`, and put a
/// plugin's name in front. Two skills may have one key.
pub(crate) fn skill_key(name: &str) -> String {
    name.rsplit(':').next().unwrap_or(name).to_ascii_lowercase().replace('_', "-")
}

/// The key of the plugin that a skill's name starts with, if it has one.
pub(crate) fn plugin_of(name: &str) -> Option<String> {
    name.rsplit_once(':').map(|(plugin, _)| skill_key(plugin))
}
