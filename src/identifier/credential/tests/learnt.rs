//! Credentials whose label is in another text.

use super::*;

#[track_caller]
fn learnt(labelled: Labelled) -> String {
    labelled.values.join(" ")
}

#[test]
fn the_reply_to_a_request_for_a_secret_is_one() {
    let asked = "The login failed. What is the admin password?";
    for (question, reply, secret) in [
        (asked, "Tulips-42", "Tulips-42"),
        (asked, "swordfish", "swordfish"),
        (asked, "It's `swordfish`.", "swordfish"),
        (asked, "482913", "482913"),
        (asked, "green kettle marble road", "green kettle marble road"),
        (asked, "Try p@ss!word, and see src/db2.rs if it fails", "p@ss!word"),
        ("Please paste your API key here and I will go on.", RANDOM, RANDOM),
        ("I need the token for staging.\n\nThen I can deploy.", HEX, HEX),
        ("[sudo] password for ann:", "tulips", "tulips"),
        ("The database wants a password. Could you share it?", "tulips", "tulips"),
        ("To go on I need:\n1. the host\n2. your API token", RANDOM, RANDOM),
        ("Which password should I use for staging?", "tulips", "tulips"),
        ("The form now requires a password. Anything else?", "commit", ""),
        ("Users enter a token on the next page.", HEX, ""),
        ("Shall I rotate the token?", HEX, ""),
        (asked, "skip", ""),
        (asked, "I will type it myself", ""),
        (asked, "why?", ""),
        ("What password policy do you want?", "bcrypt12", ""),
        ("The token is now refreshed. Which commit is next?", HEX, ""),
    ] {
        assert_eq!(learnt(Labelled::of_reply(question, reply)), secret, "{question} {reply}");
    }
}

#[test]
fn a_lone_word_is_a_secret_if_a_recent_message_announced_one() {
    for (message, reply, secret) in [
        ("Is there a password for this archive?", "Tulips-42", "Tulips-42"),
        ("My next message is the password.", "Tulips-42\n", "Tulips-42"),
        ("Please paste your API key.", RANDOM, RANDOM),
        ("Please paste your API key.", "continue", ""),
        ("My next message is the password.", HEX, ""),
        ("My next message is the password.", "src/db2.rs", ""),
        ("The token is now refreshed.", RANDOM, ""),
        ("Which branch?", "Tulips-42", ""),
        ("What is the password?", "`Tulips-42`", "Tulips-42"),
        ("The form now hashes the password.", "python3", ""),
    ] {
        let labelled = Labelled::of_late_word(["Go ahead.", message], reply);
        assert_eq!(learnt(labelled), secret, "{message} {reply}");
    }
}

#[test]
fn a_lone_word_answers_the_last_question_or_any_talk_of_a_password_just_before_it() {
    let talk = ["Which interpreter?", "Later.", "What is the password?"];
    assert_eq!(learnt(Labelled::of_late_word(talk, "python3")), "");
    for question in ["Which one?", "What is it?", "Where do I find it?", "How can I help?"] {
        let talk = [question, "What is the password?"];
        assert_eq!(learnt(Labelled::of_late_word(talk, "Tulips-42")), "Tulips-42", "{question}");
    }
    let message = "The form now hashes the password. Which interpreter should I use?";
    assert_eq!(learnt(Labelled::of_lone_word(message, "python3")), "");
    assert_eq!(learnt(Labelled::of_lone_word("It has a password.", "Tulips-42")), "Tulips-42");
}

#[test]
fn the_output_of_a_command_that_prints_a_secret_is_one() {
    let printed = |script: &str, output: &str| {
        Printing::by_script(script)
            .map(|printing| learnt(printing.secrets(output, false)))
            .unwrap_or_default()
    };
    for script in [
        "echo $API_KEY",
        "source .env && printf '%s\\n' \"${STRIPE_KEY}\"",
        "docker exec app printenv DB_PASSWORD",
        "$env:API_TOKEN",
        "gh auth token",
        "docker exec app sh -c 'echo $DB_PASSWORD'",
        "echo $HOST $API_KEY",
        "gcloud auth print-access-token 2>/dev/null",
        "cat /run/secrets/db",
        "cat ~/.app/token.txt | tr -d ' '",
        "grep API_KEY .env | cut -d= -f2",
        "curl -s localhost/login | jq -r .access_token",
        "kubectl get secret db -o jsonpath='{.data.password}' | base64 -d",
        "op read op://prod/db/password",
        "python -c \"import os; print(os.environ['API_KEY'])\"",
    ] {
        assert_eq!(printed(script, &format!("Exit code: 0\nOutput:\n{HEX}\n")), HEX, "{script}");
    }
    assert_eq!(printed("echo \"Using $DB_PASSWORD now\"", "Using tulips now"), "tulips");
    for script in [
        "echo $API_KEY | sha256sum",
        "echo ${API_KEY:+set}",
        "echo $API_KEY > key; git rev-parse HEAD",
        "git log -1 --format=%H -- token",
        "curl -H \"Authorization: Bearer $TOKEN\" localhost | jq -r .id",
        "TOKEN=$(gh auth token) make id",
        "cat src/token.rs",
        "echo $PWD",
    ] {
        assert_eq!(printed(script, HEX), "", "{script}");
    }
}

#[test]
fn a_plain_word_that_was_given_as_a_password_is_masked_only_where_it_stands_alone() {
    let mut secrets = Secrets::default();
    secrets.learn(Labelled::of_reply("Password?", "kettle"));
    let text = "Use kettle. See src/kettle/a.rs, kettle.rs and kettles";
    assert_eq!(replace(text, secrets.spans(text)), text.replacen("kettle", MASK, 1));
}

#[test]
fn a_labelled_value_is_masked_elsewhere_unless_it_is_an_ordinary_word() {
    let mut secrets = Secrets::default();
    secrets.learn(Labelled::of("DB_PASSWORD=postgres\nAPI_KEY=tulips42"));
    let text = "postgres takes tulips42";
    assert_eq!(replace(text, secrets.spans(text)), "postgres takes [masked]");
}

#[test]
fn known_values_are_masked_even_if_their_matcher_could_not_be_built() {
    let mut secrets = Secrets::default();
    secrets.learn(Labelled::of("API_KEY=tulips42\nDB_PASSWORD=tulips42x9"));
    secrets.searcher = OnceLock::from(None);
    let text = "try tulips42x9, then tulips42";
    assert_eq!(replace(text, secrets.spans(text)), "try [masked], then [masked]");
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        cases: 2000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(13),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn any_jumble_of_cues_and_marks_gives_spans_of_the_text(
        pieces in proptest::collection::vec(proptest::sample::select(&[
            "password", "--token", "--password-stdin", "echo ", "[", "]", ",", "secrets", "\tTRUE\t/", " for ", "Cookie", "Authorization", "name", "value", "curl", " -u", " -b ",
            "mysql -p", "://", "@", "@tcp(", ":", ": ", "=", ";", "\"", "'", "\n", "\r", " ", "\\", "\\n",
            "\\u00e9", "é", "→", "…", "\x1b[1m", "|", ">", "{", "}", "(", "**", " is ", "a", "12", "/",
            "C:\\a", "$HOME", "sk-", "-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----", HEX, ENCODED,
        ][..]), 0..24),
    ) {
        let text = pieces.concat();
        let ids = Extractor::default().identifiers(&text).into_iter().map(|id| id.span);
        for span in Secrets::default().spans(&text).into_iter().chain(ids) {
            proptest::prop_assert!(text.get(span).is_some_and(|part| !part.is_empty()));
        }
    }
}
