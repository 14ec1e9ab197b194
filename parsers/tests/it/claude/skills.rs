//! The ways in which a skill's body arrives.

use compaudit_parsers::{Entry, Loader, Origin, Role, Session, SkillBody};
use serde_json::json;

use super::log::{Log, entries};

const BODY: &str = "Base directory for this skill: /home/dev/skills/deploy\n\nRun `ship --slow`.";

fn bodies(session: &Session) -> Vec<(&SkillBody, &Entry, String)> {
    let live = entries(session, &session.live).into_iter();
    live.filter_map(|(entry, text)| match &entry.role {
        Role::SkillBody(body) => Some((&**body, entry, text.trim().to_owned())),
        _ => None,
    })
    .collect()
}

fn launched(companion: &str) -> Log {
    let log =
        Log::new().tool("c", "Skill", json!({"skill": "ops:deploy"})).result("c", "Launching");
    log.meta(companion).with(json!({"sourceToolUseID": "c"}))
}

#[test]
fn the_skill_tool_loads_the_row_that_accompanies_its_result() {
    let session = launched(&format!("{BODY}\n\nARGUMENTS: `prod`")).read();
    let [(body, entry, text)] = &bodies(&session)[..] else { panic!() };
    assert_eq!((&*body.name, body.loader, &**text), ("ops:deploy", Loader::Harness, BODY));
    assert_eq!(body.path.as_deref(), Some("/home/dev/skills/deploy/SKILL.md"));
    assert_eq!((body.call, entry.origin), (session.live.iter().next(), Origin::Original));
}

#[test]
fn a_bundled_skill_has_a_body_and_no_path() {
    let session = launched("# Simplify").read();
    assert_eq!(bodies(&session)[0].0.path, None);
}

#[test]
fn a_typed_command_loads_the_skill_under_the_typed_name() {
    let typed = "<command-message>x</command-message>\n<command-name>/ops:deploy</command-name>";
    let session = Log::new().user(typed).meta(BODY).read();
    let body = bodies(&session)[0].0;
    assert_eq!((&*body.name, body.call, body.loader), ("ops:deploy", None, Loader::Harness));
}

#[test]
fn a_repeated_call_brings_no_body() {
    for notice in ["Skill /deploy is already loaded above", "Skill /deploy was loaded earlier"] {
        assert!(bodies(&launched(notice).read()).is_empty());
    }
}

#[test]
fn a_reload_brings_the_body_again() {
    let reload = format!("(Reload of /deploy: it was cut)\n\n{BODY}");
    let as_result = Log::new().tool("c", "Skill", json!({"skill": "deploy"})).result("c", &reload);
    for log in [launched(&reload), as_result] {
        let session = log.read();
        let [(body, _, text)] = &bodies(&session)[..] else { panic!() };
        assert!(body.path.is_some() && text.ends_with("`ship --slow`."));
    }
}

#[test]
fn a_skill_that_is_read_loses_its_line_numbers() {
    let log = Log::new().tool("c", "Read", json!({"file_path": "/skills/deploy/SKILL.md"}));
    let session = log.result("c", "1\t```sh\n     2→ship\n3\t```").read();
    let [(body, _, text)] = &bodies(&session)[..] else { panic!() };
    assert_eq!((&*body.name, body.loader, &**text), ("deploy", Loader::File, "```sh\nship\n```"));
}

#[test]
fn each_restored_skill_is_the_part_of_the_rendering_under_its_heading() {
    let listed = json!({"type": "invoked_skills",
        "skills": [{"name": "a", "content": "Use A."}, {"name": "b", "content": "Use B. And more."}]});
    let cut = "Use B.\n[... skill content truncated for compaction; read it again]";
    let rendering = format!(
        "<system-reminder>\nEarlier:\n### Skill: a\nPath: user:a\n\nUse A.\n\
         ### Skill: b\nPath: user:b\n\n{cut}\n</system-reminder>"
    );
    let unsent = json!({"type": "invoked_skills", "skills": [], "reloadTexts": ["All of B"]});
    let session = Log::new().compact("S").rendered(listed, &rendering).attachment(unsent).read();
    let bodies = bodies(&session);
    let found: Vec<_> =
        bodies.iter().map(|(body, e, text)| (&*body.name, e.cut, &**text)).collect();
    assert_eq!(found, [("a", false, "Use A."), ("b", true, cut)]);
    assert!(bodies.iter().all(|(_, entry, _)| entry.origin == Origin::Reinjected));
    assert!(!session.boundaries[0].unrecorded_reinjection);
}

#[test]
fn a_restored_skill_with_no_rendering_is_its_listed_content() {
    let listed = json!({"type": "invoked_skills", "skills": [{"name": "deploy", "content": BODY}]});
    let session = Log::new().compact("S").attachment(listed).read();
    let [(_, entry, text)] = &bodies(&session)[..] else { panic!() };
    assert_eq!((entry.origin, &**text), (Origin::Reinjected, BODY));
}

#[test]
fn a_file_with_no_attachment_cannot_show_that_skills_were_restored() {
    assert!(launched(BODY).compact("S").read().boundaries[0].unrecorded_reinjection);
}
