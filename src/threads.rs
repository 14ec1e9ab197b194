//! Starts the threads that a command works on.

use std::num::NonZeroUsize;

use rayon::{ThreadPoolBuildError, ThreadPoolBuilder};

/// Starts rayon's pool, by default with a thread for each core. The calling thread is one of them,
/// so that an audit reuses the memory that its parsing has freed.
pub(crate) fn start(count: Option<NonZeroUsize>) -> Result<(), ThreadPoolBuildError> {
    let pool = ThreadPoolBuilder::new().num_threads(count.map_or(0, NonZeroUsize::get));
    let started = pool.use_current_thread().build_global();
    // A program that embeds the command line may have a pool already.
    if count.is_some() { started } else { Ok(()) }
}
