//! What the agent spent on reading files again after a boundary.

use super::Scope;
use crate::report::{Cost, FileCounts};

pub(super) fn of(scope: &Scope<'_>, files: FileCounts) -> Cost {
    let calls = scope.sequel.calls(scope.session).count();
    let usual =
        if calls == 0 { 0.0 } else { scope.index.usual_reread_rate(scope.position) * calls as f64 };
    Cost { calls, reread_tokens: files.reread_tokens, usual_reread_tokens: usual.round() as u64 }
}
