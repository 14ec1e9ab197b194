//! The `context-recovery` Agent Skill, for harnesses that have no hooks.

use compaudit_parsers::Environment;

use super::{Contents, Setup, UserFile};

const SKILL: &str = include_str!("../../../integrations/skills/context-recovery/SKILL.md");
const PROCEDURE: &str =
    include_str!("../../../integrations/skills/context-recovery/references/procedure.md");

/// Where each reads the user's skills, under the home folder. `skill` is the folder that many share.
pub(super) const HOMES: [(&str, &str); 3] =
    [("fx", ".fx/skills"), ("mirror", ".mirror/skills"), ("skill", ".agents/skills")];

pub(super) fn setup(target: &str, environment: &Environment) -> Option<Setup> {
    let (_, home) = HOMES.into_iter().find(|&(name, _)| name == target)?;
    let folder = environment.home().join(home).join("context-recovery");
    let references = folder.join("references");
    Some(Setup {
        files: vec![
            (UserFile(folder.join("SKILL.md")), Contents::Whole(SKILL)),
            (UserFile(references.join("procedure.md")), Contents::Whole(PROCEDURE)),
        ],
        folders: vec![references, folder],
        next_step: Some("The skill runs `compaudit`, which must be on the agent's PATH."),
    })
}
