//! Tells where one session's records end and the next one's begin, in a file that `cat` made.

use super::json::Fields;

/// How a record stands to the session that is being read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Belonging {
    Same,
    /// It starts another session of the same harness.
    Another,
    /// It names no session.
    Unclear,
}

/// Follows one session through a file, from its first record.
pub(crate) trait Seams {
    fn meet(&mut self, record: &Fields<'_>) -> Belonging;

    /// Whether the two ends of a record's text show that it goes on with this session, so that it
    /// need not be parsed. If another session follows after all, the file is read again without this.
    fn skims(&self, _record: &[u8]) -> bool {
        false
    }

    /// The session's id, if the records so far give it.
    fn session(&self) -> Option<String> {
        None
    }
}

/// For a harness in which a record that bears another name starts another session.
pub(crate) struct ByName {
    name_in: fn(&Fields<'_>) -> Option<String>,
    name: Option<String>,
}

impl ByName {
    pub fn boxed(name_in: fn(&Fields<'_>) -> Option<String>) -> Box<dyn Seams> {
        Box::new(Self { name_in, name: None })
    }
}

impl Seams for ByName {
    fn meet(&mut self, record: &Fields<'_>) -> Belonging {
        match (self.name_in)(record) {
            None => Belonging::Unclear,
            Some(name) if self.name.as_ref().is_some_and(|own| *own != name) => Belonging::Another,
            name => {
                self.name = name;
                Belonging::Same
            }
        }
    }
}
