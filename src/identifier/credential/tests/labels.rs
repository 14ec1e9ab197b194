//! Credentials that a name, a header or a URL gives away.

use super::*;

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
