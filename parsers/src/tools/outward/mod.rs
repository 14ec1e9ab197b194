//! Which calls change something outside the checkout: a comment, a ticket, a message, a release.
//!
//! A push is none, since git itself tells what was pushed. Nor is a request to the agent's own
//! machine, which tries out the code.

mod command;
mod http;
mod tool;

use super::naming::{has_any, words_of};
use crate::model::{Action, ToolCall};

/// Things that hold many others. Two tickets in one project are not the same target.
const CONTAINERS: [&str; 24] = [
    "account",
    "assignee",
    "board",
    "calendar",
    "channel",
    "chat",
    "cloud",
    "commit",
    "cycle",
    "database",
    "group",
    "label",
    "milestone",
    "org",
    "organization",
    "parent",
    "project",
    "repository",
    "space",
    "state",
    "team",
    "user",
    "webhook",
    "workspace",
];

/// How a service's answer says no, once its spaces are taken out. `curl` still exits with 0.
const REJECTIONS: [&str; 10] = [
    "\"error\":\"",
    "\"error\":{",
    "\"errors\":[{",
    "\"ok\":false",
    "\"status\":\"4",
    "\"success\":false",
    "(HTTP4",
    "(HTTP5",
    "HTTP/1.14",
    "HTTP/24",
];

/// One change that a call asks for outside the checkout.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outward {
    /// What is done, and to what, such as `gh pr comment 12`, `POST repos/a/b/issues` or
    /// `create_issue Cracked lid`. It may hold a credential.
    pub title: String,
    /// What tells a second such change from a new one. `None` if doing it again is ordinary, as with
    /// a deployment.
    pub target: Option<Target>,
}

/// What an outward call acts on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    /// Equal for two calls that do the same to the same id, or that have no id and the same arguments.
    pub key: String,
    /// How a text would mention it: its id, or else its title or the start of its message.
    pub name: String,
    /// Whether that is an id.
    pub is_id: bool,
}

impl ToolCall {
    /// What the call asks to change outside the checkout. `text` gives its entry's text, and is not
    /// called for a tool that never does.
    pub fn outward<T: AsRef<str>>(&self, text: impl FnOnce() -> T) -> Vec<Outward> {
        match &self.action {
            Action::Shell { command } => {
                text().as_ref().get(command.clone()).map(command::changes).unwrap_or_default()
            }
            Action::Other => Vec::from_iter(tool::change(&self.tool, text)),
            Action::Read { .. } | Action::Edit | Action::LoadSkill(_) | Action::Plan { .. } => {
                Vec::new()
            }
        }
    }
}

impl Outward {
    /// Whether the output of a call that did not fail is a service's refusal all the same.
    pub fn was_rejected(output: &str) -> bool {
        let start = &output[..output.floor_char_boundary(400)];
        let start: String = start.split_whitespace().collect();
        REJECTIONS.iter().any(|rejection| start.contains(rejection))
    }

    /// A change to the thing with that id. The title must tell it from changes to others.
    fn to_id(title: String, id: &str) -> Self {
        let target = Target { key: title.clone(), name: id.to_owned(), is_id: true };
        Self { title, target: Some(target) }
    }

    /// A change that only its arguments tell from another.
    fn by_arguments(title: String, arguments: &str, name: &str) -> Self {
        let target =
            Target { key: format!("{title}\n{arguments}"), name: name.to_owned(), is_id: false };
        Self { title, target: Some(target) }
    }
}

/// Whether an argument gives the one thing that is acted on, as `issueId: KIL-4` does.
fn names_target(name: &str, value: &str) -> bool {
    let words = words_of(name);
    let is_id = ["id", "iid", "key", "number", "ts", "issue", "ticket", "thread"];
    let is_target = words.last().is_some_and(|last| is_id.contains(&last.as_str()))
        && !has_any(&words, &["api", "idempotency", "phone"])
        || words == ["in", "reply", "to"];
    let is_literal = !value.is_empty() && !value.contains([' ', '$']);
    is_target && is_literal && !words.iter().any(|word| is_container(word))
}

fn is_container(word: &str) -> bool {
    CONTAINERS.contains(&word.strip_suffix('s').unwrap_or(word))
}

/// The title among some arguments, or else the start of the message.
fn subject<'a>(arguments: &[(&str, &'a str)]) -> Option<&'a str> {
    const CHARACTERS: usize = 80;
    let names = ["title", "subject", "summary", "name", "body", "text", "message", "content"];
    let value = |wanted: &&str| arguments.iter().find(|(name, _)| name == wanted);
    let line = names.iter().find_map(value)?.1.trim().lines().next()?;
    if line.len() <= CHARACTERS {
        return Some(line);
    }
    // A cut inside a word could leave a part of an id, or of a credential that is then not known.
    let start = &line[..line.floor_char_boundary(CHARACTERS)];
    let in_word = |character: char| character.is_ascii_graphic();
    Some(start.trim_end_matches(in_word).trim_end()).filter(|words| !words.is_empty())
}

#[cfg(test)]
mod tests {
    use crate::model::Call;

    use super::*;

    fn of(call: &Call) -> Vec<Outward> {
        call.meaning.outward(|| &call.text)
    }

    fn shell(command: &str) -> Vec<Outward> {
        of(&Call::shell("bash", command))
    }

    fn target(changes: Vec<Outward>) -> Target {
        changes[0].target.clone().unwrap()
    }

    #[test]
    fn a_command_that_changes_something_outside_is_named_with_its_target() {
        for (command, title) in [
            ("gh pr comment 12 --body 'Glazed.'", "gh pr comment 12"),
            ("gh -R a/b issue close --comment done 12", "gh issue close 12"),
            ("cd x && gh issue create -t 'Cracked lid' -b y", "gh issue create Cracked lid"),
            ("glab mr note 4 -m ok", "glab mr note 4"),
            ("gh api repos/a/b/issues/9/comments -f body=x", "POST repos/a/b/issues/9/comments"),
            ("gh api --method=DELETE /repos/a/b/releases/5", "DELETE repos/a/b/releases/5"),
            ("curl -sSX PUT -H 'A: b' https://k.example/lids/7?key=1", "PUT k.example/lids/7"),
            ("curl https://ann:pw@k.example/lids --json '{}'", "POST k.example/lids"),
            ("http POST k.example/lids/7 size=2", "POST k.example/lids/7"),
            ("Invoke-RestMethod -Uri https://k.example/a -Method Post", "POST k.example/a"),
            ("echo hot | mail -s Kiln ann@k.example", "mail Kiln"),
            ("/usr/bin/npm publish --tag next", "npm publish"),
        ] {
            let titles: Vec<_> = shell(command).into_iter().map(|change| change.title).collect();
            assert_eq!(titles, [title], "{command}");
        }
    }

    #[test]
    fn a_look_a_push_and_a_trial_change_nothing_outside() {
        for command in [
            "git push origin main",
            "gh pr view 12 --comments",
            "gh pr create --help",
            "gh api repos/a/b/issues/9/comments --jq '.[].id'",
            "gh api -X GET search/issues -f q=lid",
            "gh api graphql -f query='query { viewer { login } }'",
            "curl -fsSL https://k.example/lids/7 -o out -D headers",
            "curl -G https://k.example/lids -d size=2",
            "curl -X POST http://localhost:3000/lids -d '{}'",
            "curl -d '{}' 127.0.0.1:80/lids",
            "curl -d '{}' https://k.example/lids/_search",
            "echo 'gh pr comment 12'",
            "cargo publish --dry-run",
        ] {
            assert_eq!(shell(command), [], "{command}");
        }
    }

    #[test]
    fn two_replies_to_one_thread_have_one_target_whatever_they_say() {
        let reply =
            |id, body| format!("gh api repos/a/b/pulls/3/comments/{id}/replies -f body={body}");
        let first = target(shell(&reply(4471, "Done")));
        assert_eq!(first.name, "4471");
        assert_eq!(first, target(shell(&reply(4471, "Mended"))));
        assert_ne!(first.key, target(shell(&reply(4472, "Done"))).key);
        assert_eq!(shell(&[reply(1, "a"), reply(2, "a")].join("\n")).len(), 2);
    }

    #[test]
    fn a_mutation_is_told_by_the_id_in_it() {
        let command = r#"gh api graphql -f query='mutation { resolveReviewThread(input: {threadId: "PRRT_k7"}) { thread { id } } }'"#;
        assert_eq!(target(shell(command)).name, "PRRT_k7");
    }

    #[test]
    fn new_things_in_one_container_differ_by_their_arguments() {
        let ticket = |title: &str| {
            let arguments = format!(r#"{{"teamId":"7731","title":"{title}"}}"#);
            target(of(&Call::new("mcp__tracker__create_issue", &arguments)))
        };
        assert_eq!(ticket("Lid").name, "Lid");
        assert_ne!(ticket("Lid").key, ticket("Door").key);
        let post =
            |title| target(shell(&format!("curl k.example/projects/55/issues -d title={title}")));
        assert_ne!(post("Lid").key, post("Door").key);
    }

    #[test]
    fn a_tool_is_outward_by_the_words_of_its_name() {
        let is_outward = |tool| !of(&Call::new(tool, r#"{"issueId":"KIL-4"}"#)).is_empty();
        for tool in ["mcp__jira__addCommentToJiraIssue", "send_email", "slack_post_message"] {
            assert!(is_outward(tool), "{tool}");
        }
        for tool in [
            "mcp__tracker__list_issues",
            "get_issue_comment",
            "TaskCreate",
            "SendMessage",
            "send_input",
            "mcp__chrome-devtools__close_page",
        ] {
            assert!(!is_outward(tool), "{tool}");
        }
        let wrapped = r#"{"tool_name":"tracker__create_comment","tool_input":{"issueId":"KIL-4"}}"#;
        assert_eq!(target(of(&Call::new("use_tool", wrapped))).name, "KIL-4");
    }

    #[test]
    fn an_error_in_the_answer_is_a_rejection_and_an_empty_one_is_not() {
        assert!(Outward::was_rejected(r#"{"ok": false, "error": "no_channel"}"#));
        assert!(!Outward::was_rejected(r#"{"id": 4, "error": null, "errors": []}"#));
    }
}
