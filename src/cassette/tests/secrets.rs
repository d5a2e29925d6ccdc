//! A cassette holds no secret, and its replay needs none.

use super::*;

const ENV_FILE: &str = "export DB_PASSWORD='planted#long&word'\r\nPIN_SECRET=pl4nt # short\nAUTH_ENABLED=true\nKEY=plain-setting-value\n";

#[test]
fn what_a_run_read_from_a_sensitive_file_is_stored_as_a_token_and_spelled_from_that_file() {
    let input =
        json!({ "line": "login planted#long&word --pin-secret=pl4nt pl4nt plain-setting-value" });
    let mut deck = here().recording();
    deck.vault().learn_file(".env", ENV_FILE);
    let cassette = record_call(deck, &input, ENV_FILE).cassette();
    let stored =
        "login <secret:DB_PASSWORD> --pin-secret=<secret:PIN_SECRET> pl4nt plain-setting-value";
    assert_eq!(replies_of(&cassette)[0]["turns"][0]["calls"][0]["input"]["line"], stored);
    assert!(cassette.variables.is_empty());

    let replay = |file: &str| {
        let mut deck = here().playing(&cassette);
        deck.vault().learn_file(".env", file);
        (replay_call(&mut deck, file), deck.finish().played.stale)
    };
    let (given, stale) = replay(&ENV_FILE.replace("planted#long", "another#long"));
    assert_eq!(
        (given.to_string(), stale.len()),
        (input.to_string().replace("planted", "another"), 0)
    );
    let (_, stale) = replay(&ENV_FILE.replace("true", "false").replace("export ", ""));
    assert_eq!(stale[0], ["DB_PASSWORD='<secret:DB_PASSWORD>'\r", "AUTH_ENABLED=false"]);
}

#[test]
fn entries_that_are_named_like_secrets_get_a_token_for_each_value() {
    let pem = "-----BEGIN RSA PRIVATE KEY-----\nplanted\n-----END RSA PRIVATE KEY-----";
    let input = json!({
        "a": { "password": "planted" }, "b": { "password": "planted too" }, "body": "{\"apiKey\": \"planted-3\"}",
        "file": pem, "key": "name", "next_page_token": "abc", "key_points": "two words",
    });
    let cassette = record_call(here().recording(), &input, "ok").cassette();
    let stored = json!({
        "a": { "password": "<secret:PASSWORD>" }, "b": { "password": "<secret:PASSWORD_2>" }, "body": "{\"apiKey\": \"<secret:API_KEY>\"}",
        "file": "<secret:PRIVATE_KEY>", "key": "name", "next_page_token": "abc", "key_points": "two words",
    });
    assert_eq!(replies_of(&cassette)[0]["turns"][0]["calls"][0]["input"], stored);

    let mut deck = here().with("PASSWORD", "set in CI").playing(&cassette);
    let given = replay_call(&mut deck, "ok");
    assert_eq!(
        [&given["a"]["password"], &given["b"]["password"]],
        ["set in CI", &made_up("PASSWORD_2")]
    );
    assert_eq!(deck.objections(), NONE);
}

#[test]
fn a_secret_is_found_in_each_usual_shape_and_a_plain_word_is_none() {
    let file = "SMTP_PASS=\"planted with spaces\"\nDBPASS=planted-run-together\n";
    let plain =
        json!({ "token": "ETH", "auth": "required", "translation_key": "checkout.button.label" });
    let input = json!({
        "file": file, "form": "access_token=planted1&scope=x", "plain": plain,
        "env": [{ "name": "DB_PASSWORD", "value": "planted" }], "secret": { "value": "planted too" },
    });
    let mut deck = here().recording();
    deck.vault().learn_file(".env", file);
    let turn = &replies_of(&record_call(deck, &input, "ok").cassette())[0]["turns"][0];
    assert!(!turn.to_string().contains("planted"), "{turn}");
    assert_eq!(turn["calls"][0]["input"]["plain"], plain);
}

#[test]
fn a_native_turn_holds_no_secret_and_keeps_its_probabilities() {
    let mut reply = calling("call_live", "login", &json!({ "password": "plan\"ted" }));
    let logprobs = json!({ "content": [{ "token": "Hi", "logprob": -0.5 }] });
    reply["choices"][0]["logprobs"] = logprobs.clone();
    let mut deck = here().recording();
    deck.live(CHAT, &offering("login"), &reply);
    let choice = &replies_of(&deck.cassette())[0]["turns"][0]["reply"]["choices"][0];
    assert_eq!(
        choice["message"]["tool_calls"][0]["function"]["arguments"],
        r#"{"password":"<secret:PASSWORD>"}"#
    );
    assert_eq!(choice["logprobs"], logprobs);
}

#[test]
fn the_variables_whose_values_were_sent_are_listed_and_may_be_made_up() {
    let request = |token: &str| json!({ "tools": [{ "type": "mcp", "authorization": token }] });
    let place = here()
        .with("DOCS_TOKEN", "planted-docs-token")
        .with("LOGIN", "abc")
        .with("UNSENT_KEY", "planted-unsent-key");
    let mut deck = place.recording();
    let prompt = prompt(RESPONSES, &request("planted-docs-token"));
    let number = deck.call(&prompt, &vec![("authorization".into(), "Bearer abc".into())]);
    deck.hear(number, &prompt, &read(prompt.api, r#"{"object":"response"}"#).reply, true);
    let cassette = deck.cassette();
    assert_eq!(Vec::from_iter(&cassette.variables), ["DOCS_TOKEN", "LOGIN"]);

    for (name, is_stale) in [("DOCS_TOKEN", false), ("ADMIN_TOKEN", true)] {
        let mut deck = here().with(name, &made_up(name)).playing(&cassette);
        deck.ask(RESPONSES, &request(&made_up(name)));
        assert_eq!(!deck.objections().is_empty(), is_stale);
    }
}
