//! opencode, in its two generations and five stores.
//!
//! | Store | Generation | Module |
//! |---|---|---|
//! | `opencode.db`, table `session_message` | 2.x | [`stores::database`] |
//! | `opencode.db`, tables `message` and `part` | 1.x | [`stores::database`] |
//! | `storage/`, one JSON file for each record | 1.x, up to 1.1 | [`stores::files`] |
//! | an export, one JSON document | either | [`stores::export`] |
//! | the output of `opencode run` | 1.x | [`stores::stream`] |
//!
//! A store only hands over records in order. [`v1`] and [`v2`] know what marks a boundary in their
//! generation and what survives it, and both write to a timeline. A session that 2.x
//! took over from 1.x goes through one and then the other.

mod header;
mod record;
mod stores;
mod text;
mod v1;
mod v2;

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::stores::files::Storage;
use self::stores::{database, export, stream};
use crate::format::{Format, Store, Uncheckable};
use crate::problem::Problems;
use crate::read::json::Fields;
use crate::read::records;
use crate::read::seams::{ByName, Seams};
use crate::source::Source;
use crate::{Environment, Harness, StoredSession};

const HARNESS: Harness = Harness("opencode");

pub(crate) struct Opencode;

impl Format for Opencode {
    fn harness(&self) -> Harness {
        HARNESS
    }

    fn default_stores(&self, environment: &Environment) -> Vec<PathBuf> {
        let data = environment.path_or("XDG_DATA_HOME", ".local/share").join("opencode");
        let named = environment.path("OPENCODE_DB").filter(|path| path != Path::new(":memory:"));
        let named = named.map(|path| data.join(path));
        [data].into_iter().chain(named).collect()
    }

    fn recognises_record(&self, record: &Fields<'_>) -> bool {
        export::session_id(record).is_some() || self.prints(record)
    }

    fn prints(&self, record: &Fields<'_>) -> bool {
        stream::session_id(record).is_some()
    }

    fn recognises_start(&self, start: &str) -> bool {
        export::recognises_start(start)
    }

    fn recognises_tables(&self, tables: &[String]) -> bool {
        database::recognises(tables)
    }

    fn recognises_folder(&self, folder: &Source) -> bool {
        Storage::recognises(folder)
    }

    fn telltales(&self) -> &'static [&'static str] {
        &["sessionID", "compaction"]
    }

    fn is_boundary(&self, record: &Fields<'_>) -> bool {
        let is_part = record.has("sessionID") || record.has("messageID");
        let is_row = record.has("status") && record.has("summary");
        let continues = |about: Fields<'_>| about.has("compaction_continue");
        record.is("type", "compaction") && (is_part || is_row)
            || is_part && record.object("metadata").is_some_and(continues)
    }

    fn passes_over(&self, path: &Source) -> bool {
        let Some(folder) = path.parent() else { return false };
        match path.name() {
            "auth.json" | "mcp-auth.json" => {
                folder.ends_with("opencode") || is_data_folder(&folder)
            }
            "bin" | "log" | "repos" | "shell" | "snapshot" | "tool-output" | "worktree" => {
                is_data_folder(&folder)
            }
            "session_diff" | "session_share" => folder.ends_with("storage"),
            _ => folder.ends_with("storage/session_share"),
        }
    }

    fn expects(&self, file: &Source) -> bool {
        let stem = file.name().strip_suffix(".db").unwrap_or_default();
        let in_data_folder = || file.parent().is_some_and(|folder| folder.ends_with("opencode"));
        stem == "opencode" || stem.starts_with("opencode-") && in_data_folder()
    }

    fn seams(&self) -> Box<dyn Seams> {
        ByName::boxed(|record| {
            let exported = || Some(format!("export of {}", export::session_id(record)?));
            stream::session_id(record).or_else(exported)
        })
    }

    fn cannot_check(&self, file: &Source) -> Option<Uncheckable> {
        streamed_session(file).and_then(|_| stream::cannot_check(file))
    }

    fn sessions(&self, stores: Vec<Store>, problems: &mut Problems) -> Vec<StoredSession> {
        let (mut sessions, mut folders, mut files) = (Vec::new(), Vec::new(), Vec::new());
        for store in stores {
            match store {
                Store::Database(found) => sessions.extend(database::sessions(found, problems)),
                Store::Folder(folder) => folders.push(Storage::new(folder)),
                Store::File(input) => files.push(input),
            }
        }
        // Each newer store imported the older one under the same ids, and left it in place.
        let mut imported: FxHashSet<_> = sessions.iter().map(|found| found.id.clone()).collect();
        let (newer, older): (Vec<_>, _) = folders.into_iter().partition(Storage::is_global);
        for folders in [newer, older] {
            let found = folders.iter().flat_map(|storage| storage.sessions(&imported, problems));
            let found: Vec<_> = found.collect();
            imported.extend(found.iter().map(|found| found.id.clone()));
            sessions.extend(found);
        }
        sessions.par_extend(files.into_par_iter().map(|file| match streamed_session(&file) {
            Some(id) => stream::session(file, id),
            None => export::session(file),
        }));
        sessions
    }
}

/// The id of the file's session, unless the file is an export.
fn streamed_session(file: &Source) -> Option<String> {
    let first = records::probe(file, |record| {
        let streamed = stream::session_id(record);
        (streamed.is_some() || record.has("messages")).then_some(streamed)
    });
    first.ok()??
}

fn is_data_folder(folder: &Source) -> bool {
    folder.ends_with("opencode")
        && ["opencode.db", "storage/migration", "auth.json"]
            .iter()
            .any(|name| folder.join(name).exists())
}
