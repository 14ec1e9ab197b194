//! Keys that are known by their shape, and text that only looks like a credential.

use super::*;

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
