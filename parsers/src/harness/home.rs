//! A harness's own folder, in which credentials lie beside the sessions.

use crate::source::Source;

pub(super) struct Home {
    /// Its usual name, such as `.gemini`.
    pub name: &'static str,
    /// The folder in it that holds the sessions.
    pub sessions: &'static str,
    /// What can hold credentials. These are left alone even if the home has another name.
    pub secrets: &'static [&'static str],
}

impl Home {
    /// Whether a file or folder lies in the home and must not be opened.
    pub fn bars(&self, path: &Source) -> bool {
        let [name, folder, ..] = path.names_upward();
        let beside_sessions = || path.sibling(self.sessions).is_dir();
        match (folder == self.name, self.secrets.contains(&name)) {
            (true, true) => true,
            (false, false) => false,
            _ => name != self.sessions && beside_sessions(),
        }
    }
}
