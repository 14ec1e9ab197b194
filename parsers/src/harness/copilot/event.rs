//! The envelope of an event.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::Error as _;

use crate::read::json::{self, Fields, Text};
use crate::read::time;

pub(super) const START: &str = "session.start";
pub(super) const COMPACTION: &str = "session.compaction_complete";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Event<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    #[serde(default)]
    pub data: Fields<'a>,
    pub id: Option<Text<'a>>,
    timestamp: Option<Text<'a>>,
    pub agent_id: Option<Text<'a>>,
}

impl Event<'_> {
    pub fn time(&self) -> Option<Timestamp> {
        time::iso(self.timestamp.as_deref()?)
    }

    /// Refuses a compaction in a form that is not known, which would pass for bookkeeping or for
    /// one that failed.
    pub fn check_type(&self) -> Result<(), json::Error> {
        match (&*self.kind, self.data.value::<bool>("success")) {
            (COMPACTION, None) => Err(json::Error::missing_field("success")),
            (COMPACTION, _) => Ok(()),
            _ if self.data.has("summaryContent") => Err(json::Error::custom("an unknown type")),
            _ => Ok(()),
        }
    }

    pub fn string(&self, name: &str) -> Option<String> {
        self.data.text(name).map(String::from)
    }
}
