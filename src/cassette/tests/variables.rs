//! The variables that a run's requests were made from.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::http::{fetch, ok, post};
use super::*;

const RANDOM: &str = "a8Kd93jfLs02mZq7planted";

/// Records one exchange, as the server would, in a run that has read this `.env`.
fn recorded(place: Place, dotenv: &str, sent: &HttpRequest, reply: HttpReply) -> Finished {
    let mut deck = place.recording();
    deck.vault().learn_file(".env", dotenv);
    deck.vault().settings.note_url(&format!("{}{}", sent.origin, sent.target));
    let number = deck.http(sent);
    deck.hear_http(number, sent, reply);
    deck.finish()
}

fn cassette_of(finished: Finished) -> Cassette {
    finished.draft.unwrap().to_cassette().ok().unwrap()
}

fn with_header(name: &str, value: &str) -> HttpRequest {
    HttpRequest { headers: vec![(name.into(), value.into())], ..post("/a", &"") }
}

/// Returns what a replay objects to, where only the variables that it makes up are set.
fn replayed(cassette: &Cassette, sent: &HttpRequest) -> Vec<String> {
    let names = cassette.variables.iter();
    let mut deck = names.fold(here(), |it, name| it.with(name, &made_up(name))).playing(cassette);
    assert!(fetch(&mut deck, sent).is_some());
    deck.objections()
}

#[test]
fn a_url_is_stored_only_if_a_request_started_with_it() {
    let place = here()
        .with("USED", "HTTPS://api.test:443/v2/")
        .with("UNUSED", "https://api.test/planted")
        .with("SHORTER", "https://api.test/v")
        .with("WITH_A_QUERY", "https://api.test/v2?k=planted");
    let dotenv = "export OF_A_FILE='https://api.test'\n# OLD=https://api.test\nOTHER=planted";
    let finished = recorded(place, dotenv, &post("/v2/a", &""), ok("", ""));
    assert_eq!(finished.needed_variables, ["WITH_A_QUERY"]);
    let cassette = cassette_of(finished);
    let settings = [("OF_A_FILE", "https://api.test"), ("USED", "HTTPS://api.test:443/v2/")];
    assert_eq!(cassette.settings(), settings.map(|(name, it)| (name.to_owned(), it.to_owned())));
    assert!(!cassette.to_text().contains("planted"));
}

#[test]
fn a_random_name_in_a_variables_url_is_a_secret() {
    for path in [format!("/catch/12/{RANDOM}"), format!("/{RANDOM}/b/{RANDOM}0/send")] {
        let url = format!("https://api.test{path}");
        let (dotenv, place) = (format!("NOTIFY={url}"), here().with("NOTIFY", &url));
        for (place, dotenv) in [(place, ""), (here(), dotenv.as_str())] {
            let cassette = cassette_of(recorded(place, dotenv, &post(&path, &""), ok("", "")));
            assert!(!cassette.to_text().contains("planted"), "{}", cassette.to_text());
            let (name, url) = cassette.settings().remove(0);
            let mut deck = here().with(&name, &url).playing(&cassette);
            let sent = post(url.strip_prefix("https://api.test").unwrap(), &"");
            assert!(fetch(&mut deck, &sent).is_some());
            assert_eq!(deck.objections(), NONE);
        }
    }
}

#[test]
fn the_other_half_of_a_credential_is_made_up_too() {
    let basic = |user: &str| {
        let login = BASE64_STANDARD.encode(format!("{user}:password"));
        with_header("authorization", &format!("Basic {login}"))
    };
    let requests: [&dyn Fn(&str) -> HttpRequest; 3] =
        [&basic, &|id| post(&format!("/a?q=1&appid={id}"), &""), &|id| {
            post("/a", &json!({ "client_id": id, "scope": "all" }))
        }];
    for request in requests {
        let finished = recorded(here().with("WHO", "ann"), "", &request("ann"), ok("", ""));
        assert_eq!(finished.needed_variables, NONE);
        let cassette = cassette_of(finished);
        assert!(cassette.variables.contains("WHO"));
        assert_eq!(replayed(&cassette, &request(&made_up("WHO"))), NONE);
    }
    let of_a_customer = |id: u8| post(&format!("/a?client_id={id}"), &"");
    let cassette = cassette_of(recorded(here(), "", &of_a_customer(1), ok("", "")));
    assert_eq!(replayed(&cassette, &of_a_customer(2)), ["the query of POST https://api.test/a"]);
}

#[test]
fn any_other_variable_that_was_sent_is_named_and_not_stored() {
    let place = ["IN_PATH", "IN_QUERY", "IN_BODY", "UNSENT", "USER"]
        .iter()
        .fold(here().with("ON", "true"), |it, name| it.with(name, &format!("of-{name}")));
    let body = json!({ "a": ["of-IN_BODY", "of-USER", "true"] });
    let finished = recorded(place, "", &post("/of-IN_PATH?a=of-IN_QUERY", &body), ok("", ""));
    assert_eq!(finished.needed_variables, ["IN_BODY", "IN_PATH", "IN_QUERY"]);
    assert_eq!(cassette_of(finished).settings(), []);
}

#[test]
fn a_service_that_now_gets_the_models_key_is_stale() {
    let bearer = |token: &str| with_header("authorization", &format!("Bearer {token}"));
    let place =
        here().with("TICKETS_TOKEN", "of-the-tickets").with("OPENAI_API_KEY", "of-the-model");
    let cassette = cassette_of(recorded(place.clone(), "", &bearer("of-the-tickets"), ok("", "")));
    assert_eq!(replayed(&cassette, &bearer("any-other-token")), NONE);
    let mut deck = place.playing(&cassette);
    fetch(&mut deck, &bearer("of-the-model"));
    assert_eq!(
        deck.objections(),
        ["the model's key among the headers of POST https://api.test/a is new"]
    );
}

#[test]
fn a_session_in_a_services_reply_is_masked_and_a_token_in_a_header_comes_back() {
    for (content_type, body) in [
        ("application/json", json!({ "jwt": RANDOM }).to_string()),
        ("application/json", json!({ "user": { "sessionId": RANDOM } }).to_string()),
        ("text/plain", format!("https://app.test/back?code={RANDOM}")),
        ("text/xml", format!("<sessionId>{RANDOM}</sessionId>")),
        ("text/html", format!(r#"<input name="csrf_token" type="hidden" value="{RANDOM}">"#)),
    ] {
        let cassette = cassette_of(recorded(here(), "", &post("/a", &""), ok(content_type, body)));
        assert!(!cassette.to_text().contains("planted"), "{}", cassette.to_text());
    }
    let reply =
        HttpReply { headers: vec![("x-subject-token".into(), RANDOM.into())], ..ok("", "") };
    let cassette = cassette_of(recorded(here(), "", &post("/a", &""), reply));
    assert!(!cassette.to_text().contains("planted"));
    let headers = fetch(&mut here().playing(&cassette), &post("/a", &"")).unwrap().headers;
    assert_eq!(headers, [("x-subject-token".to_owned(), made_up("X_SUBJECT_TOKEN"))]);
}

#[test]
fn a_signature_that_starts_a_query_has_its_own_name() {
    let url = |signature: &str| format!("https://cdn.test/a?X-Amz-Signature={signature}&b=1");
    let cassette =
        cassette_of(recorded(here(), "", &post("/a", &""), ok("text/plain", url(RANDOM))));
    assert_eq!(cassette.http[0].text, Some(url("<secret:X_AMZ_SIGNATURE>")));
}
