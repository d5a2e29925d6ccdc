use super::*;

const KEY: &str = "Zq81-unlike-any-other";

fn environment() -> BTreeMap<String, String> {
    let variables = [
        ("SERVICE_API_KEY", KEY),
        ("AWS_SECRET_ACCESS_KEY", "first0part0of0it/second/third"),
        ("DATABASE_URL", "postgres://me:a-long-password@db/app"),
        ("SHORT_TOKEN", "elevenchars"),
        ("MAX_TOKENS", "100000000000000"),
        ("TOKEN_FILE", "plain-name-of-a-file"),
        ("SSH_KEY", "/etc/no-such/deploy"),
        ("OTHER_KEY", ".aws/credentials"),
        ("GCP_KEY", "service-account.json"),
        ("DEPLOY_KEY", "testdata/deploy_production"),
        ("SECRET_STORE", "vault.internal.test"),
        ("DB_PASS", "p@ss word/0123"),
        ("TOKEN", "taken"),
    ];
    variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
}

#[test]
fn a_secret_is_masked_wherever_it_stands_and_nothing_else_is() {
    let mask = Secrets::of(&environment(), &[]).mask();
    let github = format!("/t/cache_ghp_{}.json", "a1".repeat(18));
    let masked = [
        ("/w/Zq81-unlike-any-other.txt", "/w/<secret:SERVICE_API_KEY>.txt"),
        ("zq81-unlike-any-other.test:443", "<secret:SERVICE_API_KEY>.test:443"),
        ("/w/p%40ss%20word%2F0123", "/w/<secret:DB_PASS>"),
        ("/w/first0part0of0it", "/w/<secret:AWS_SECRET_ACCESS_KEY>"),
        ("/w/postgres:/me:a-long-password@db", "/w/postgres:/me:<secret:PASSWORD>@db"),
        ("/w/page?n=1&access_token=x1", "/w/page?n=1&access_token=<secret:ACCESS_TOKEN>"),
        ("/w/sk-0123456789abcdefghijKL", "/w/<secret:OPENAI_API_KEY>"),
        (&github, "/t/cache_<secret:GH_TOKEN>.json"),
    ];
    for (text, expected) in masked {
        assert_eq!(mask.apply(text), expected);
        assert_eq!(mask.apply(expected), expected);
    }
    for text in [
        "/w/elevenchars",
        "/w/service-account.json",
        "/w/testdata/deploy_production",
        "vault.internal.test:443",
        "/w/100000000000000",
        "/w/plain-name-of-a-file",
        "/etc/no-such/deploy",
        "/h/.aws/credentials",
        "/w/task-0123456789abcdefghijKL",
        "/w/sk-learn-notes-for-the-course-of-2026",
        "/w/key=a-partition-of-a-table/part",
    ] {
        assert_eq!(mask.apply(text), text);
    }
}

#[test]
fn a_command_is_written_with_variables() {
    let rows = [
        ("a --api-key K --model m", r#"a --api-key "$API_KEY" --model m"#),
        ("a '--password=two words'", r#"a '--password='"$PASSWORD""#),
        (
            "a --token x --token y --token x",
            r#"a --token "$TOKEN_2" --token "$TOKEN_3" --token "$TOKEN_2""#,
        ),
        ("a Zq81-unlike-any-other", r#"a "$SERVICE_API_KEY""#),
        ("a --key Zq81-unlike-any-other", r#"a --key "$SERVICE_API_KEY""#),
        ("a https://me:1p/w@h/", r#"a https://me:"$PASSWORD"@h/"#),
        ("a -u me:pw --auth a", r#"a -u me:"$PASSWORD" --auth "$AUTH""#),
        ("a https://me:p@ss@h/", r#"a https://me:"$PASSWORD"@h/"#),
        ("a 'http://h/?apiKey=k&n=1'", r#"a 'http://h/?apiKey='"$API_KEY"'&n=1'"#),
        ("env 'MY_SECRET=twelve or more' a", r#"env 'MY_SECRET='"$MY_SECRET" a"#),
        (
            "sh -c 'A_KEY=0123456789ab a --secret s; b'",
            r#"sh -c 'A_KEY='"$A_KEY"' a --secret '"$SECRET"'; b'"#,
        ),
        (
            "a -H 'Authorization: Bearer 0123456789ab'",
            r#"a -H 'Authorization: Bearer '"$AUTHORIZATION""#,
        ),
    ];
    let unchanged = [
        "a --token-limit 8k --sort-key name -u 0:0 'rotate the --api-key flag'",
        "a --max-tokens 100 --key-file k --key ./k --no-token b ''",
        "sh -c 'a --token $T http://me:$P@h'",
        "a 'Fix the token: it expires' http://h:80/a@b",
    ];
    for (line, expected) in rows.into_iter().chain(unchanged.map(|line| (line, line))) {
        let words = shlex::split(line).unwrap();
        assert_eq!(ShellLine::of(&words, &environment()).text, expected);
    }
}
