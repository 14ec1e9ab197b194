//! The Agent Skills: `context-recovery`, for harnesses that have no hooks, and `compaction-review`.

use compaudit_parsers::Environment;

use super::{Contents, Setup, UserFile};

const REVIEW: &str = include_str!("../../../integrations/skills/compaction-review/SKILL.md");
const RECOVERY: &str = include_str!("../../../integrations/skills/context-recovery/SKILL.md");
const PROCEDURE: &str =
    include_str!("../../../integrations/skills/context-recovery/references/procedure.md");

/// Where each reads the user's skills, under the home folder. `skill` is the folder that many share.
pub(super) const HOMES: [(&str, &str); 3] =
    [("fx", ".fx/skills"), ("mirror", ".mirror/skills"), ("skill", ".agents/skills")];

pub(super) fn setup(target: &str, environment: &Environment) -> Option<Setup> {
    let (_, home) = HOMES.into_iter().find(|&(name, _)| name == target)?;
    let skills = environment.home().join(home);
    let review = skills.join("compaction-review");
    let recovery = skills.join("context-recovery");
    let references = recovery.join("references");
    Some(Setup {
        files: vec![
            (UserFile(recovery.join("SKILL.md")), Contents::Whole(RECOVERY)),
            (UserFile(references.join("procedure.md")), Contents::Whole(PROCEDURE)),
            (UserFile(review.join("SKILL.md")), Contents::Whole(REVIEW)),
        ],
        folders: vec![references, recovery, review],
        next_step: Some("The skills run `compaudit`, which must be on the agent's PATH."),
    })
}
