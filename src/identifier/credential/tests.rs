//! Tables of what is masked and what is not. `«…»` marks a credential; all are made up.

use super::*;
use crate::identifier::table::{no, yes};
use crate::identifier::{Class, Extractor};

const HEX: &str = "7d2e90c4b1f85a36e04c9b72d81f6a53";
const RANDOM: &str = "Vb7kQ2xWm9TzR4pLc8Hn";
const ENCODED: &str = "MIIEvQb7kQ2xWm9TzR4pLc8Hn/Yd3Fs6Gj1Ka5Ue0Xo+Bq7Nw2Zr9Ct4Mv8Py3Lh";

/// Just what is marked is masked, and no identifier holds any of it.
#[track_caller]
fn masks(forms: &[&str]) {
    let mut wrong = Vec::new();
    for form in forms {
        let form = form.replace("HEX", HEX).replace("RANDOM", RANDOM).replace("ENCODED", ENCODED);
        let parts = || form.split(['«', '»']).enumerate();
        let text: String = parts().map(|(_, part)| part).collect();
        let right: String = parts().map(|(n, part)| if n % 2 == 1 { MASK } else { part }).collect();
        let found = Extractor::default().identifiers(&text);
        let mut secrets = parts().filter(|(n, part)| n % 2 == 1 && part.len() >= 8);
        let leaks =
            secrets.any(|(_, secret)| found.iter().any(|id| id.text.contains(&secret[..8])));
        if mask(&text) != right || leaks {
            wrong.push(format!("{form:?}\n  gave {:?} {found:?}", mask(&text)));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn a_label_is_found_in_each_way_of_writing_one() {
    masks(&[
        "API_KEY=«HEX»",
        "export GITHUB_TOKEN_PROD=«HEX» && make",
        "SECRET_KEY_BASE=«HEX»",
        "DB_PASS=«HEX»",
        "DEVOPS_PAT=«HEX»",
        "APP_KEY=«base64:ENCODED=»",
        "key=«HEX»",
        "apikey:«HEX»",
        "\"accessToken\": \"«HEX»\",",
        "'password' => '«HEX»',",
        "define('DB_PASSWORD', '«tulips»');",
        "client.setApiKey(\"«RANDOM»\")",
        "os.environ[\"API_TOKEN\"] = \"«HEX»\"",
        "const token: string = '«HEX»'",
        "const API_KEY: &str = \"«HEX»\";",
        "aws_secret_access_key = «/b7kQ2xWm9/TzR4pLc8HnYd3Fs6+Gj1Ka5Ue0Xo»",
        "//registry.example/:_authToken=«HEX»",
        "{\"r.example\": {\"auth\": \"«YW5uOnR1bGlwcw==»\"}}",
        "client-key-data: «ENCODED»",
        "token (prod): «HEX»",
        "**Token:** `«HEX»`",
        "<password>«HEX»</password>",
        "<add key=\"ApiKey\" value=\"«HEX»\" />",
        "| password | «HEX» |",
        "password    «tulips42»",
        "machine a.example login ann password «tulips»",
        "CREATE USER ann WITH PASSWORD '«tulips»';",
        "CREATE USER ann IDENTIFIED BY '«tulips»';",
        "ENV DB_PASSWORD «tulips»",
        "${DB_PASSWORD:-«tulips42»}",
        "--secret «HEX» --verbose",
        "the password is «HEX».",
        "my password is «swordfish»",
        "the token «HEX», our API key «HEX»",
        "The API key for staging is «HEX»",
        "Temporary password generated for root@localhost: «tulips42»",
        "password: Some(\"«tulips42»\"),",
        "const p = process.env.DB_PASSWORD ?? '«tulips42»';",
        "<Password><![CDATA[«tulips»]]></Password>",
        "password: &db «tulips»",
        "api_keys: [\"«HEX»\", \"«RANDOM»\"]",
        "auth: «ann:Tulips42»",
        "user: ann pass: «tulips42»",
        "password：«tulips42»，好",
    ]);
}

#[test]
fn a_value_may_be_digits_a_word_or_a_phrase() {
    masks(&[
        "password: «482913»",
        "\"password\": «4829»,",
        "API_TOKEN=«48291375»",
        "password: «tulips»",
        "password = «tulips»",
        "POSTGRES_PASSWORD=«postgres»",
        "SECRET_KEY=«only-we-know-this»",
        "secret_key: «only-we-know-this»",
        "passphrase: «green kettle marble road»",
        "PASSPHRASE=«green kettle marble road»",
        "password='«two w0rds!»' ok",
        r#""password": "«tu\"lips»""#,
        "PGPASSWORD=«p@ss/w0rd» psql",
        "password: «$2b$12$RANDOM»",
    ]);
}

#[test]
fn a_label_is_found_through_decoration_and_on_neighbouring_lines() {
    masks(&[
        "\x1b[34;1m\"password\"\x1b[0m: \x1b[0;32m\"«HEX»\"\x1b[0m",
        "API_\x1b[01;31m\x1b[KTOK\x1b[m\x1b[KEN=«HEX»",
        r#"{\\\"password\\\":\\\"«HEX»\\\"}"#,
        r"A=1\nTOKEN=«HEX»\nB=2",
        r"token\u003d«HEX»\u0026page=2",
        "&quot;token&quot;: &quot;«HEX»&quot;",
        "password:\n  «HEX»",
        "Your API key:\n\n```\n«HEX»\n```",
        "token: >-\n  «HEX»\n  «RANDOM»\nnext: 1",
        "     9→token: |\n    10→  «HEX»\n    11→next: 1",
        "a/b.yml:9:  token: >-\na/b.yml-10-    «HEX»\na/b.yml-11-  next: 1",
        "token: \"«HEX»\n  «RANDOM»\"\nnext: 1",
        "api_keys:\n  - «HEX»\n  - «RANDOM»\nhash: 4be91f07c3a85d26",
        "secrets:\n  billing: «HEX»\n  billing_id: 4be91f07c3a85d26",
        "args:\n- --token\n- «RANDOM»",
        "<key>password</key>\n<string>«tulips»</string>",
        " - name: DB_PASSWORD\n-  value: «tulips»\n+  value: «daisies»",
        "a.yml-9-api_key:\na.yml:10:  «HEX»",
        "a.yml-token: >-\na.yml-  «HEX»",
        r#"{"out":"  9\ttoken: |\n 10\t  «HEX»\n 11\t  «RANDOM»"}"#,
        "+  password:\r\n+    «tulips»\r\n",
        "2026-01-02T10:00:59.1Z token:\n2026-01-02T10:01:00.2Z   «HEX»",
        "{\"name\":\"API_TOKEN\",\"value\":\"«HEX»\"}",
        "{\"value\":\"«HEX»\",\"name\":\"API_TOKEN\"}",
        "  7\t- name: DB_PASSWORD\n  8\t  value: «tulips»\n  9\t- name: PORT\n 10\t  value: 8080",
        "- name: DB_PASSWORD\n  value: >-\n    «HEX»",
        "\"Name\": \"/prod/db/url\",\n\"Type\": \"SecureString\",\n\"Value\": \"«HEX»\"",
        "\"db_password\": {\n  \"sensitive\": true,\n  \"value\": \"«tulips»\"\n}",
        "variable \"db_password\" {\n  default = \"«tulips»\"\n}",
    ]);
}

#[test]
fn any_scheme_of_authorization_and_any_cookie_is_masked() {
    let long = format!("Cookie: {}sid=«HEX»", "a=«1»; ".repeat(200));
    masks(&[
        "Authorization: Bearer «HEX»",
        "authorization: basic «YW5uOnR1bGlwcw==»",
        "-H 'AUTHORIZATION: SSWS «RANDOM»' -v",
        "\"Authorization\": \"«HEX»\"",
        "req.Header.Set(\"Authorization\", \"Token «HEX»\")",
        "Proxy-Authorization: Digest «username=\"ann\", response=\"HEX\"»\nHost: a",
        "Authorization: AWS4-HMAC-SHA256 «Credential=a/b, Signature=HEX»",
        "Authorization: Bearer\n  «HEX»",
        "map[Authorization:[Basic «RANDOM»]]",
        "\"cookies\": [{\"name\": \"sid\", \"value\": \"«HEX»\"}], \"id\": \"RANDOM\"",
        ".a.example\tTRUE\t/\tFALSE\t0\tsid\t«HEX»",
        "with bearer «HEX»",
        "\"cookie\": \"theme=«dark»; sid=«HEX»\", \"a\": 1",
        "Set-Cookie: sid=«HEX»; Expires=Wed, 21 Oct 2026 07:28:00 GMT; Path=/; HttpOnly",
        &long,
    ]);
}

#[test]
fn a_connection_string_loses_its_password() {
    masks(&[
        "amqp://a:«xx»@h1,amqp://a:«RANDOM»@h2",
        r#""url":"postgres:\/\/app:«RANDOM»@db\/x","mail":"a@b.example""#,
        "redis://:«RANDOM»@cache:6379/0",
        "https://«HEX»@example.com/a",
        "https://example.com/a?page=2&api_key=«HEX»&sig=«RANDOM»",
        "https://hooks.slack.com/services/T01/B02/«RANDOM»",
        "jdbc:sqlserver://db:1433;user=ann@corp;password=«RANDOM»;encrypt=true",
        "Server=db;Uid=sa;Pwd=«Tulips!»;",
        "Server=db;Password=«two words»;Port=1",
        "Server=db;PWD={«a;b»};Port=1",
        "AccountName=a;AccountKey=«ENCODED==»;EndpointSuffix=b",
        "host=db password=«tulips» sslmode=require",
        "a.env:3:DSN=root:«tulips»@tcp(db:3306)/app",
        "app:«RANDOM»@db.example:5432/app",
        "jdbc:oracle:thin:ann/«tulips»@db:1521/app",
    ]);
    for mark in (b'!'..=b'~').map(char::from).filter(char::is_ascii_punctuation) {
        masks(&[
            &format!("postgres://app:«RANDOM{mark}9x»@db:5432/x"),
            &format!("postgres://app:«9x{mark}RANDOM»@db:5432/x"),
            &format!("root:«RANDOM{mark}9x»@tcp(db)/x"),
            &format!("Server=db;Pwd=«Tulips{mark}9x»;Port=1"),
            &format!("DB_PASSWORD=«Tulips{mark}9x»"),
        ]);
    }
    yes(Class::Url, &[("postgres://ann:tu^lips$@db/x", "postgres://ann:[masked]@db/x")]);
}

#[test]
fn a_programs_option_for_a_password_is_known() {
    masks(&[
        "mysql -u root -p«HEX» db",
        "mysql -u root -p db",
        "sshpass -p '«two words»' ssh -p 2222 host",
        "docker login -u ann -p «tulips» r.example",
        "echo '«tulips»' | docker login -u ann --password-stdin",
        "redis-cli -h cache -a «tulips» ping",
        "curl -s \\\n  -u admin:«HEX» localhost",
        "curl -b 'sid=«HEX»' localhost",
        "mkdir -p build && docker run -p 80:80 -u 1000:1000 mysql",
    ]);
}

#[test]
fn a_password_may_have_any_mark_in_it() {
    masks(&[
        "DB_PASSWORD=«K[4Tqz]m=7&xe#R^»",
        "DB_PASSWORD=«t4B{LXW{Gk}UP7NE»",
        "password: «zRw8TK<MB:>JJd++»",
        "password = «{x7Qk#2mZ]vB9}»",
        "PASSWORD=«=Qx7(kM2]zP9w»",
        "PASSWORD=«${k7Xq(Zm2#vB»",
        "PASSWORD=«/k7Xq(Zm2#vB»",
        "PASSWORD=«k7X'[q\"(Zm2#vB»",
        r"PASSWORD=«k7\nX[q(Zm2#vB»",
        "\"password\": \"«<k7Xq(Zm2#vB>»\",",
        "docker run -e \"DB_PASSWORD=«k7Xq(Zm2)#vB»\" db",
        "connect(password=\"«[k7Xq!Zm2#vB]»\")",
        "--password «Xq[7k]Zm2vB» --verbose",
        "the password is «Xq[7k]Z#m2vB».",
        "DB_PASSWORD=«Summer(2024)»",
        "DB_PASSWORD=«tulips[42]»",
        "password: «Summer(2024)!»",
        "password: «my(dog)rex»",
    ]);
}

#[test]
fn fewer_than_one_in_two_hundred_generated_passwords_leak_whatever_their_marks() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut leaked = Vec::new();
    let forms =
        ["DB_PASSWORD=«\nPORT=1", "db:\n  password: «", "password = «", "The password is «"];
    for form in forms.iter().cycle().take(4000) {
        let password: String = (0..random.usize(12..=24)).map(|_| random.char('!'..='~')).collect();
        let text = form.replace('«', &password);
        let masked = mask(&text);
        if (0..password.len() - 5).any(|at| masked.contains(&password[at..at + 6])) {
            leaked.push(format!("{text} gave {masked}"));
        }
    }
    assert!(leaked.len() < 20, "{}:\n{}", leaked.len(), leaked.join("\n"));
}

#[test]
fn short_options_may_be_bundled() {
    masks(&[
        "curl -fsSLu ann:«tulips» localhost",
        "curl.exe localhost -ku'ann:«two words»'",
        "curl -uann:«tulips» -ousers:all.txt -XPUT localhost",
        "mysql -uapp -hprod -Bp«tulips» db",
        "zip -rP «tulips» a.zip docs",
        "ldapsearch -xw «tulips» -b dc=a",
        "htpasswd -bc users ann «tulips»",
        "http POST localhost -a ann:«tulips»",
        "anydb -u ann -p «Tulips42» && docker run -u 1000:1000 -p 8080:80 app",
        "smbclient //nas/docs -U ann%«Tulips42»",
        "vault login «RANDOM»",
        "ssh-keygen -t ed25519 -N '«tulips»' -f id",
    ]);
}

#[test]
fn what_is_fed_to_a_program_that_wants_a_secret_is_masked() {
    masks(&[
        "printf '%s\\n' \"«tulips»\" | helm registry login r.example --password-stdin",
        "echo -n «tulips» |\n  gh auth login --with-token",
        "echo '«tulips»' | sudo -S apt update",
        "cd a && echo ann:«tulips» | sudo chpasswd",
        "echo «tulips» | npx wrangler secret put SIGNING",
        "echo «tulips» | vercel env add API_KEY production",
        "echo «tulips» | gpg --batch --passphrase-fd 0 a.gpg",
        "echo -n «tulips» | gcloud secrets create db --data-file=-",
        "docker login -u ann --password-stdin <<< '«tulips»'",
        "docker login -u ann --password-stdin <<EOF\n«tulips»\nEOF",
        "echo \"$TOKEN\" | docker login --password-stdin",
        "echo tulips | grep -c password",
        "echo tulips | curl -H \"Authorization: Bearer $TOKEN\" -d @- localhost",
        "echo «tulips» | kinit ann",
    ]);
}

#[test]
fn a_command_that_stores_a_secret_loses_its_value() {
    masks(&[
        "gh secret set DEPLOY -b «tulips» --repo a/b",
        "Run `gh secret set -R a/b DEPLOY --body=\"«two words»\"` first",
        "fly secrets set SMTP=«tulips» SIGNING='«daisies»'",
        "kubectl create secret generic db -n prod --from-literal=url=«tulips»",
        "az keyvault secret set --vault-name v --name db --value «tulips»",
        "aws ssm put-parameter --name /prod/db/password --value «tulips»",
        "aws ssm put-parameter --name /prod/db --value «tulips» --type SecureString",
        "aws configure set aws_secret_access_key «tulips»",
        "vault kv put secret/app db=«tulips»",
        "dotnet user-secrets set \"Db:Url\" \"«tulips»\"",
        "npm config set //r.example/:_authToken «tulips»",
        "gh secret set DEPLOY -b«tulips»",
        "fly secrets set -a shop SMTP=«tulips»",
        "pulumi config set db «tulips» --secret",
        "git config --global github.token «tulips42»",
        "netlify env:set API_KEY «tulips42»",
        "gh pr create --title \"Add token\" --body \"It expires\"",
        "gh secret set DEPLOY < key.txt",
        "Set API_KEY first, then add secret rotation support",
    ]);
}

#[test]
fn a_pair_given_as_auth_loses_its_password() {
    masks(&[
        "get(url, auth=(\"ann\", \"«tulips»\"))",
        "get(url, auth=HTTPBasicAuth(user, '«tulips»'))",
        "\"auth\": [\n  \"ann\",\n  \"«tulips42»\"\n]",
        ".basic_auth(\"ann\", Some(\"«tulips»\"))",
        "req.SetBasicAuth(\"ann\", \"«tulips»\")",
        "get(url, auth=HTTPDigestAuth('ann', '«tulips42»'))",
        "db.auth.basic('ann', '«tulips»')",
        "auth: [ann, «tulips42»]",
        "smtp.login(\"ann\", \"«tulips42»\")",
        "auth: 'ann:«tulips42»',",
        "--auth ann:«tulips»",
        "url: localhost\nauth: ann\n«tulips42»",
        "auth: [\"cookie\", \"saml\"], requireAuth(\"admin\", \"editor\"), auth: \"read:user\"",
    ]);
}

#[test]
fn text_that_is_typed_into_a_secret_field_is_masked() {
    masks(&[
        "element: Password input field\nref: e12\ntext: «tulips»",
        "text: «tulips»\nselector: input[type=password]",
        "name: Email\ntype: textbox\nvalue: ann\nname: Confirm password\ntype: textbox\nvalue: «tulips»",
        "{\"label\": \"API key\", \"text\": \"«tulips42»\"}",
        "await page.fill('#password', '«tulips»');",
        "page.getByLabel(\"Password\").fill(\"«tulips»\")",
        "find_element(By.ID, \"passwordField\").send_keys(\"«tulips»\")",
        "browse fill \"#login-password\" \"«tulips»\"",
        "- textbox \"Password\" [active] [ref=e7]: «tulips»",
        "element: Forgot password link\ntext: tulips",
        "element: Email\ntext: tulips\nelement: Password field on the form\ntext: «daisies»",
    ]);
}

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
        ("Is there a password for this archive?", "Tulips-42", "Tulips-42"),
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
fn every_private_key_loses_its_body_and_nothing_else() {
    masks(&[
        "-----BEGIN PRIVATE KEY-----\n«ENCODED\nAb3=»\n-----END PRIVATE KEY-----\nDone",
        "-----BEGIN PGP PRIVATE KEY BLOCK-----\nVersion: 2\n\n«ENCODED\n=Ab3d»\n-----END PGP PRIVATE KEY BLOCK-----",
        " 1→-----BEGIN EC PRIVATE KEY-----\n 2→«ENCODED\n 3→Ab3=»\n 4→-----END EC PRIVATE KEY-----",
        r#""private_key": "«-----BEGIN PRIVATE KEY-----»\n«ENCODED»\n-----END PRIVATE KEY-----\n""#,
        "K=-----BEGIN RSA PRIVATE KEY----- «ENCODED Ab3=» -----END RSA PRIVATE KEY-----",
        "-----BEGIN OPENSSH PRIVATE KEY-----\n«ENCODED»\n[output cut]\nLanded in HEX",
        "«ENCODED\nAb3=»\n-----END PRIVATE KEY-----",
        "Private-Lines: 1\n«ENCODED»\nPrivate-MAC: 00",
        "It looks for `-----BEGIN PRIVATE KEY-----` headers.\nLanded in HEX",
        "-----BEGIN PUBLIC KEY-----\nENCODED\n-----END PUBLIC KEY-----",
    ]);
}

#[test]
fn a_providers_key_needs_no_label() {
    masks(&[
        "«sk_live_RANDOM»",
        "+«ghp_RANDOM».",
        r"a\n«sk-ant-RANDOM»",
        "«eyJRANDOM.eyJRANDOM.a-b_c»",
    ]);
    no(&[&format!("sk_live_{RANDOM}")]);
}

#[test]
fn code_prose_and_stand_ins_are_left_alone() {
    masks(&[
        "--- PASS: TestRampUp2Fast (0.00s)",
        "PASS: test_oauth2_login",
        "Tests pass: HEX",
        "Key decisions: none",
        "the key is simple, and the password is required.",
        "\"key\": \"BILL-1234\"",
        "key: src/a.rs",
        "key: build-linux-x64-node20",
        "monkey: HEX",
        "max_tokens: 4096, a token budget",
        "Unexpected token: semicolon",
        "nextPageToken: RANDOM",
        "PWD=/home/ann/app2",
        "password: string;",
        "fn new(password: &[u8]) -> Lexer<'a, Token> where",
        "user, password = split",
        "key: RsaHashedKeyGenParams|EcKeyGenParams",
        "Root cause identified: `flush`",
        "token: Option<String>,",
        "password: kv[1][0]",
        "secret: map[string]string{",
        "password = hash(raw,salt)",
        "PASSWORD=getenv(\"DB_PW\")",
        "token = tokens[i+1]",
        "password: Vec<u8>",
        "lt_token: Option<Token![<]>,",
        "token = r'(?:[%s]+|#)'",
        "Token    string `json:\"token\"`",
        "token := os.Getenv(\"API_TOKEN\")",
        "token = lexer.next_token()",
        "password = request.form[\"password\"]",
        "apiKey: process.env.API_KEY,",
        "const apiKey = await load();",
        "connect(password=password, token=tok)",
        "self.password = password",
        "{ token: accessToken, secret: other }",
        "password = input(\"Password: \") or \"none\"",
        "\"password\": \"Password is required\"",
        "password: The password of the user.",
        "Token: used for signing in",
        "id-token: write",
        "GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}",
        "API_KEY=$API_KEY TOKEN=<your token> SECRET=your-secret-here PASSWORD=****",
        "API_KEY=\nPORT=8080",
        "  --token string   The token to use",
        "pass the --token flag",
        "Authorization: Bearer ${token}",
        "Authorization: required for all routes",
        "credentials: 'include'",
        "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db\n- name: A\n  value: tulips",
        "postgres://app:${PASSWORD}@db/x http://localhost:8080/@scope/name",
        "image: app:v1.2@sha256:HEX npm:react@18.2.0 mailto:ann2@example.com",
        "npm_package_dependencies_es6 ASIA_PACIFIC_REGION",
    ]);
}

#[test]
fn a_key_that_names_something_is_an_identifier() {
    let record = format!("atom:{HEX}");
    yes(Class::Record, &[(&format!("**Key**: {record}"), &record)]);
    for label in [
        "primary key ",
        "primary key: ",
        "\"idempotency_key\": \"",
        "token_id=",
        "PASS ",
        "the key ",
    ] {
        yes(Class::Hash, &[(&format!("{label}{HEX}"), HEX)]);
    }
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
