//! Names what a request does, as a capability: `DELETE api.example.com/tickets/*`.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use hyper::HeaderMap;
use hyper::http::request::Parts;
use regex::Regex;
use serde_json::Value;

use crate::run::has_secret;
use crate::secret::{Mask, has_made_up_secret};
use crate::url::without_id;

/// The headers that name an operation, where one URL serves many.
const HEADERS: [&str; 4] =
    ["x-amz-target", "x-http-method-override", "x-http-method", "soapaction"];
const LONGEST_NAME: usize = 100;

/// Returns one value for each operation of a request. `server` is its host, as a lock has it.
pub fn values_of(request: &Parts, server: &str, body: &[u8], mask: &Mask) -> Vec<String> {
    let path = mask.apply(request.uri.path());
    let path = Vec::from_iter(path.split('/').map(without_secret_or_id)).join("/");
    let line = format!("{} {server}{path}", request.method);
    let mut operations = operations(&request.headers, request.uri.query(), body);
    operations.retain(|name| (1..=LONGEST_NAME).contains(&name.len()));
    if operations.is_empty() {
        return vec![line];
    }
    operations.iter().map(|name| format!("{line} {name}")).collect()
}

fn without_secret_or_id(segment: &str) -> String {
    if has_secret(segment) || has_made_up_secret(segment) {
        "*".to_owned()
    } else {
        without_id(segment)
    }
}

fn operations(headers: &HeaderMap, query: Option<&str>, body: &[u8]) -> BTreeSet<String> {
    let named = HEADERS.iter().filter_map(|name| headers.get(*name)?.to_str().ok());
    let mut operations = BTreeSet::from_iter(named.map(|name| name.trim_matches('"').to_owned()));
    let text = str::from_utf8(body).unwrap_or_default();
    let pairs = query.into_iter().chain([text]).flat_map(|form| form.split('&'));
    operations.extend(pairs.filter_map(|pair| pair.strip_prefix("Action=")).map(str::to_owned));
    if !text.contains("mutation") && !text.contains("jsonrpc") {
        return operations;
    }
    let json = serde_json::from_str(text).unwrap_or_else(|_| serde_json::json!({ "query": text }));
    for message in json.as_array().map_or(std::slice::from_ref(&json), Vec::as_slice) {
        operations.extend(mutations(message["query"].as_str().unwrap_or_default()));
        operations.extend(remote_procedure(message).map(str::to_owned));
    }
    operations
}

/// Returns the method of a JSON-RPC call, unless it is MCP's, whose tools have a kind of their own.
fn remote_procedure(message: &Value) -> Option<&str> {
    let method = message["method"].as_str().filter(|_| message["jsonrpc"].is_string())?;
    (!method.contains('/') && !["initialize", "ping"].contains(&method)).then_some(method)
}

/// Returns the fields at the top of each mutation in a GraphQL document. The client chooses the name
/// of an operation and any alias, so those say nothing.
fn mutations(document: &str) -> Vec<String> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let tokens = r#"(?s:""".*?""")|"(?:[^"\\]|\\.)*"|#.*|[@$]?\w+(?:\s*:)?|\.\.\.\s*(?:on\s+\w+)?|[{}()]"#;
        Regex::new(tokens).expect("it is valid")
    });
    let (mut fields, mut is_in_a_mutation, mut arguments) = (Vec::new(), false, 0);
    // For each open brace, whether its fields are at the top of a mutation.
    let (mut braces, mut opens_the_top) = (Vec::new(), false);
    for token in TOKEN.find_iter(document).map(|token| token.as_str()) {
        match token {
            "(" => arguments += 1,
            ")" => arguments -= 1,
            _ if arguments > 0 => {}
            "{" => braces.push(std::mem::take(&mut opens_the_top)),
            "}" => _ = braces.pop(),
            "mutation" if braces.is_empty() => (is_in_a_mutation, opens_the_top) = (true, true),
            "Mutation" if braces.is_empty() => opens_the_top = is_in_a_mutation,
            _ if braces.last() != Some(&true) || token.ends_with(':') => {}
            _ if token.starts_with("...") => opens_the_top = true,
            _ if token.starts_with(char::is_alphabetic) => {
                fields.push(token.to_owned());
                opens_the_top = false;
            }
            _ => {}
        }
    }
    fields
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secret::Secrets;

    fn values(target: &str, header: Option<(&str, &str)>, body: &str) -> String {
        let mut request = hyper::Request::post(target);
        if let Some((name, value)) = header {
            request = request.header(name, value);
        }
        let secrets = Secrets::of(&[("BOT_TOKEN".into(), "made-up-of-words".into())].into(), &[]);
        let (request, ()) = request.body(()).unwrap().into_parts();
        values_of(&request, "a.test", body.as_bytes(), &secrets.mask())
            .join("; ")
            .replace("POST a.test", "")
    }

    #[test]
    fn an_id_is_a_star() {
        for id in [
            "7",
            "T-1",
            "ord_12",
            "C01ABC",
            "5f3a9bc",
            "cus_NffrFeUfNVHib",
            "a1b2c3",
            "2027-01-01",
            "123e4567-e89b-42d3-a456-426614174000",
            "me%40example.com",
            "botmade-up-of-words",
            "replayed-BOT_TOKEN-key",
        ] {
            assert_eq!(values(&format!("/a/{id}/b?c=1"), None, ""), "/a/*/b", "{id}");
        }
        assert_eq!(values("/jobs/12:cancel/34.json", None, ""), "/jobs/*:cancel/*.json");
    }

    #[test]
    fn a_name_stays() {
        let path =
            "/v1/v2beta1/v1.2/oauth2/s3/all/chat.postMessage/shop2.git/batchUpdateValues/@me";
        assert_eq!(values(path, None, ""), path);
    }

    #[test]
    fn one_url_with_many_operations_has_a_value_for_each() {
        let target = Some(("x-amz-target", "DynamoDB_20120810.DeleteTable"));
        assert_eq!(values("/", target, "{}"), "/ DynamoDB_20120810.DeleteTable");
        assert_eq!(values("/", None, "Action=DeleteUser&UserName=a"), "/ DeleteUser");
        assert_eq!(values("/?Action=Publish", None, ""), "/ Publish");
        assert_eq!(values("/", None, r#"{"jsonrpc":"2.0","method":"wipe"}"#), "/ wipe");
        assert_eq!(values("/", None, r#"{"jsonrpc":"2.0","method":"tools/call"}"#), "/");
    }

    #[test]
    fn a_mutation_is_named_by_its_fields() {
        let of =
            |query: &str| values("/q", None, &serde_json::json!({ "query": query }).to_string());
        let two = r#"mutation Harmless($a: In = {b: 1}) { x: wipe(a: "} mutation {") @skip(if: $a) { id } add }"#;
        assert_eq!(of(two), "/q add; /q wipe");
        assert_eq!(of("mutation { ... on Mutation { wipe { id } } }"), "/q wipe");
        assert_eq!(of("mutation { ...F } fragment F on Mutation { wipe }"), "/q F; /q wipe");
        assert_eq!(of("query { mutation { id } }"), "/q");
    }
}
