//! Exchanges that are no calls to a model.

use super::*;

pub fn post(target: &str, body: &impl ToString) -> HttpRequest {
    let (method, origin) = ("POST".to_owned(), "https://api.test".to_owned());
    HttpRequest {
        method,
        origin,
        target: target.into(),
        body: body.to_string().into(),
        ..Default::default()
    }
}

pub fn ok(content_type: &str, body: impl Into<Vec<u8>>) -> HttpReply {
    HttpReply {
        status: 200,
        headers: vec![("content-type".into(), content_type.into())],
        body: body.into(),
    }
}

fn record(exchanges: &[(HttpRequest, HttpReply)]) -> Cassette {
    let mut deck = here().recording();
    for (sent, reply) in exchanges {
        let number = deck.http(sent);
        deck.hear_http(number, sent, reply.clone());
    }
    deck.cassette()
}

pub fn fetch(deck: &mut Deck, sent: &HttpRequest) -> Option<HttpReply> {
    let number = deck.http(sent);
    deck.answer_http(number, sent)
}

fn objections(recorded: HttpRequest, place: Place, now: &HttpRequest) -> Vec<String> {
    let mut deck = place.playing(&record(&[(recorded, ok("text/plain", "ok"))]));
    assert!(fetch(&mut deck, now).is_some());
    deck.objections()
}

#[test]
fn each_request_gets_its_own_reply_in_any_order_and_then_the_last_again() {
    let embedding = |text| HttpRequest {
        is_for_a_model: true,
        ..post("/embeddings", &json!({ "input": text }))
    };
    let asked = ["of 2026-01-01", "of 2026-01-02", "poll", "poll", "poll"];
    let replies = ["[1]", "[2]", "[3]", "[4]", "[4]"].map(|body| ok("application/json", body));
    let cassette = record(&Vec::from_iter(asked.map(embedding).into_iter().zip(replies.clone())));
    assert_eq!(cassette.http.len(), 4);
    let mut deck = here().playing(&cassette);
    for index in [2, 1, 3, 0, 4, 4] {
        assert_eq!(fetch(&mut deck, &embedding(asked[index])).unwrap(), replies[index]);
    }
    assert_eq!((fetch(&mut deck, &post("/other", &"")), deck.objections()), (None, Vec::new()));
}

#[test]
fn any_body_comes_back_with_only_the_headers_that_a_client_needs() {
    let mut reply = ok("image/png", [0xff, 0, 1]);
    let link = ("link".to_owned(), "</next>".to_owned());
    reply.headers.extend([
        link,
        ("x-served-by".into(), "planted".into()),
        ("date".into(), "now".into()),
    ]);
    let cassette =
        record(&[(post("/a?q=planted", &"planted"), HttpReply { status: 404, ..reply.clone() })]);
    assert!(!cassette.to_text().contains("planted"));
    reply.headers.truncate(2);
    assert_eq!(
        fetch(&mut here().playing(&cassette), &post("/a?q=planted", &"planted")),
        Some(HttpReply { status: 404, ..reply })
    );
}

#[test]
fn a_cookie_comes_back_without_its_value_and_never_expires() {
    for (set, replayed) in [
        ("id=planted; Path=/; Expires=Thu, 01 Jan 2026 00:00:00 GMT", "id=replayed; Path=/"),
        ("planted", "=replayed"),
        (
            "id=; Expires=Thu, 01 Jan 1970 00:00:00 GMT",
            "id=; Expires=Thu, 01 Jan 1970 00:00:00 GMT",
        ),
        ("id=\"planted-and-long-enough\"; HttpOnly", "; HttpOnly"),
        ("planted-and-long-enough; Secure", "; Secure"),
    ] {
        let reply = HttpReply { headers: vec![("set-cookie".into(), set.into())], ..ok("", "") };
        let cassette = record(&[(post("/login", &""), reply)]);
        assert!(!cassette.to_text().contains("planted"), "{set}");
        let headers = fetch(&mut here().playing(&cassette), &post("/login", &"")).unwrap().headers;
        assert!(headers[0].1.ends_with(replayed), "{set}: {headers:?}");
    }
}

#[test]
fn the_query_the_body_and_all_but_the_listed_headers_count() {
    let with = |name: &str, value: &str| HttpRequest {
        headers: vec![(name.into(), value.into())],
        ..post("/a", &"")
    };
    let of = |part: &str| [format!("{part} of POST https://api.test/a")];
    assert_eq!(objections(post("/a?x=1&y=2", &""), here(), &post("/a?y=2&x=1", &"")), NONE);
    assert_eq!(objections(post("/a?x=1", &""), here(), &post("/a?x=2", &"")), of("the query"));
    assert_eq!(
        objections(with("x-tenant", "a"), here(), &with("x-tenant", "b")),
        [of("the headers").concat() + ": x-tenant"]
    );
    for name in ["x-request-id", "user-agent", "authorization", "x-api-key", "cookie"] {
        assert_eq!(
            objections(with(name, "one-value"), here(), &with(name, "another")),
            NONE,
            "{name}"
        );
    }
    let form = |boundary: &str| HttpRequest {
        body: format!("--{boundary}\r\nA").into(),
        ..with("content-type", &format!("multipart/form-data; boundary={boundary}"))
    };
    assert_eq!(objections(form("x1y"), here(), &form("z2w")), NONE);

    let varies = Place {
        exceptions: Exceptions { varies: vec!["api.test".into()], ignore: Vec::new() },
        ..here()
    };
    assert_eq!(objections(post("/a/1", &"1"), varies, &post("/a/2", &"2")), NONE);
}

#[test]
fn of_dates_and_ids_only_what_follows_the_clock_is_excused() {
    let between = |before: Value, after: Value| {
        objections(post("/a", &before), elsewhere(), &post("/a", &after)).is_empty()
    };
    let body = |due: &str, at: Value| json!({ "due": due, "at": at });
    let (then, now) = (json!("2027-01-01T12:00:03.5Z"), json!("2027-05-07T05:00:01"));
    assert!(between(body("2027-03-01", then.clone()), body("2027-03-01", now.clone())));
    assert!(between(body("2026-12-25", json!(1798804800)), body("2027-04-30", json!(1809658800))));
    assert!(!between(body("2027-03-01", then.clone()), body("2027-03-02", now)));
    assert!(!between(body("", then), body("", json!("2027-05-07T09:10:00Z"))));
    assert!(!between(
        json!("326e20e3-c065-4b72-8f3f-dc0f60b3ae02"),
        json!("01a2c20c-2945-7003-aa1b-223f24a80353")
    ));
}

#[test]
fn a_json_rpc_id_is_echoed() {
    let call =
        |id: Value| post("/mcp", &json!({ "jsonrpc": "2.0", "id": id, "method": "tools/list" }));
    let result = |id: Value| json!({ "id": id, "jsonrpc": "2.0", "result": {} });
    for (content_type, [start, end]) in [
        ("application/json", ["", ""]),
        ("text/event-stream", ["event: message\r\ndata: ", "\r\n\r\n"]),
    ] {
        let reply = |id| ok(content_type, format!("{start}{}{end}", result(id)));
        let mut deck = here().playing(&record(&[(call(json!(7)), reply(json!(7)))]));
        assert_eq!(fetch(&mut deck, &call(json!("x"))), Some(reply(json!("x"))));
        assert_eq!(deck.objections(), NONE);
    }
}
