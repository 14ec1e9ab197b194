//! The session model that every parser fills and every audit reads.

mod boundary;
mod entries;
mod entry;
mod location;
mod session;
mod spill;
mod window;

pub use boundary::{Boundary, Fidelity, Kind, Previous, Trigger};
pub use entries::Entries;
pub use entry::{Action, Entry, EntryId, Loader, Origin, Role, SkillBody, Todo, ToolCall};
pub(crate) use location::SourceId;
pub use location::{Location, Place, Stamp};
pub use session::{Session, Task, Usage};
pub use window::Window;
