//! The session model that every parser fills and every audit reads.

mod boundary;
mod charge;
mod entries;
mod entry;
mod forks;
pub(crate) mod growth;
mod harness;
mod member;
mod session;
mod spill;
mod stamp;
mod window;

pub use boundary::{Boundary, Change, Fidelity, Kind, Previous, Trigger};
pub use charge::{Charge, Tokens};
pub use entries::{Entries, Texts};
pub(crate) use entry::Call;
pub use entry::{Action, Entry, EntryId, Loader, Origin, Role, SkillBody, Todo, ToolCall};
pub(crate) use forks::Line;
pub use harness::Harness;
pub use member::Member;
pub(crate) use session::KnownDigests;
pub use session::{Capture, Session, Task, Usage};
pub(crate) use stamp::SourceId;
pub use stamp::Stamp;
pub(crate) use window::Edit;
pub use window::Window;
