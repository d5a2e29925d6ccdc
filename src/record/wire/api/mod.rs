//! Whole requests and replies of the four model APIs, read into a cassette's terms and written from them.
//!
//! `model` skims the same traffic for its tools alone, as it passes and in bounded memory.

mod chat;
mod gemini;
mod json;
mod messages;
mod responses;
#[cfg(test)]
mod tests;

use encoding_rs::UTF_8;
use serde_json::Value;

use crate::cassette::{Answer, Api, Prompt, Reply, drop_inherited};

/// A reply's body: one document, or server-sent events.
enum Written {
    Document(Value),
    Events(Vec<Value>),
}

/// The API that a POST to this URL path asks for a model's reply. Gateways put anything in front.
pub fn api_of(target: &str) -> Option<Api> {
    const ENDINGS: [(&str, Api); 7] = [
        ("/chat/completions", Api::ChatCompletions),
        ("/responses", Api::Responses),
        ("/messages", Api::Messages),
        (":generateContent", Api::Gemini),
        (":streamGenerateContent", Api::Gemini),
        // Anthropic's models on Vertex AI.
        (":rawPredict", Api::Messages),
        (":streamRawPredict", Api::Messages),
    ];
    let path = decoded_path(target);
    let (_, api) = ENDINGS.iter().find(|(ending, _)| path.ends_with(ending))?;
    // OpenAI's Assistants API has messages too.
    (!path.contains("/threads/")).then_some(*api)
}

fn decoded_path(target: &str) -> String {
    let path = target.split_once('?').map_or(target, |(path, _query)| path);
    percent_encoding::percent_decode_str(path.trim_end_matches('/'))
        .decode_utf8_lossy()
        .into_owned()
}

/// `target` is the URL's path and query. `None` if the body is no JSON object.
pub fn read_request(target: &str, body: &[u8]) -> Option<Prompt> {
    let (api, path) = (api_of(target)?, decoded_path(target));
    let request = json::parse(&UTF_8.decode_with_bom_removal(body).0).filter(Value::is_object)?;
    let in_path = path.rsplit_once("/models/").and_then(|(_, rest)| Some(rest.rsplit_once(':')?.0));
    let model = in_path.or(request["model"].as_str()).unwrap_or_default();
    let mut prompt = Prompt::new(
        api,
        model,
        request["stream"] == true || path.ends_with(":streamGenerateContent"),
    );
    match api {
        Api::ChatCompletions => chat::read_request(&request, &mut prompt),
        Api::Responses => responses::read_request(&request, &mut prompt),
        Api::Messages => messages::read_request(&request, &mut prompt),
        Api::Gemini => gemini::read_request(&request, &mut prompt),
    }
    drop_inherited(&mut prompt);
    Some(prompt)
}

/// Reads a reply that is known to be whole, streamed or not.
pub fn read_reply(api: Api, body: &[u8]) -> Reply {
    let pieces = json::pieces(&UTF_8.decode_with_bom_removal(body).0);
    match api {
        Api::ChatCompletions => chat::read_reply(&pieces),
        Api::Responses => responses::read_reply(&pieces),
        Api::Messages => messages::read_reply(&pieces),
        Api::Gemini => gemini::read_reply(&pieces),
    }
}

/// The content type and the body of the reply that gives this answer to a request.
pub fn write_reply(target: &str, prompt: &Prompt, answer: &Answer) -> (&'static str, String) {
    let written = match prompt.api {
        Api::ChatCompletions => chat::write_reply(prompt, answer),
        Api::Responses => responses::write_reply(prompt, answer),
        Api::Messages => messages::write_reply(prompt, answer),
        Api::Gemini => gemini::write_reply(prompt, answer, target.contains("alt=sse")),
    };
    let events = match written {
        Written::Document(document) => return ("application/json", document.to_string()),
        Written::Events(events) => events,
    };
    let event = |data: &Value| match (data.as_str(), data["type"].as_str()) {
        (Some(word), _) => format!("data: {word}\n\n"),
        (None, Some(name)) => format!("event: {name}\ndata: {data}\n\n"),
        (None, None) => format!("data: {data}\n\n"),
    };
    ("text/event-stream", events.iter().map(event).collect())
}
