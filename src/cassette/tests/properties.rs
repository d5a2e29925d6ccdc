//! For each API: any field of a reply comes back, and any value of a request counts.

use fastrand::Rng;

use super::streams::streamed;
use super::*;
use crate::json::object;
use crate::text::Word;

/// The fields of the samples that the manual lists as made anew, or as not counting.
const IDS_AND_TIMES: [&str; 9] = [
    "id",
    "call_id",
    "responseId",
    "created",
    "created_at",
    "updated",
    "tool_call_id",
    "tool_use_id",
    "toolUseId",
];
const DATA: [&str; 6] = ["input", "args", "arguments", "response", "result", "json"];

fn sample(api: Api) -> (String, Verbatim, Verbatim) {
    let path = format!("{}/testdata/model-calls/{}.json", env!("CARGO_MANIFEST_DIR"), api.as_str());
    let mut sample = Verbatim::parse(&std::fs::read_to_string(path).unwrap()).unwrap();
    (sample["target"].text().to_owned(), sample.take("request"), sample.take("reply"))
}

/// Returns the way to each value that is no id or time, by keys and places.
fn ways(value: &Verbatim, way: &[String]) -> Vec<Vec<String>> {
    let steps = match value {
        Verbatim::List(items) => {
            Vec::from_iter(items.iter().enumerate().map(|(at, it)| (at.to_string(), it)))
        }
        _ => Vec::from_iter(value.fields().iter().map(|(key, it)| (key.clone(), it))),
    };
    let is_in_data = way.iter().skip(1).any(|key| DATA.contains(&key.as_str()));
    let steps =
        steps.into_iter().filter(|(key, _)| is_in_data || !IDS_AND_TIMES.contains(&key.as_str()));
    let below = steps.flat_map(|(step, it)| ways(it, &[way, &[step]].concat()));
    [way.to_vec()].into_iter().chain(below).collect()
}

fn at<'v>(value: &'v mut Verbatim, way: &[String]) -> &'v mut Verbatim {
    way.iter().fold(value, |value, step| match value {
        Verbatim::List(items) => &mut items[step.parse::<usize>().unwrap()],
        object => &mut object[step],
    })
}

fn word(rng: &mut Rng) -> String {
    String::from_iter((0..7).map(|_| rng.char('g'..='z')))
}

fn any_value(rng: &mut Rng) -> Verbatim {
    match rng.u8(..5) {
        0 => rng.bool().into(),
        1 => Verbatim::Number(format!("{}{}.50", rng.u64(1..), rng.u64(..))),
        2 => vec![any_value(rng), any_value(rng)].into(),
        3 => object! { "z": any_value(rng), "a": word(rng) },
        _ => format!("{}\n\"é\" {}", word(rng), word(rng)).into(),
    }
}

/// Changes a scalar, or adds a field that nobody has heard of to an object. Returns whether it could.
fn change(value: &mut Verbatim, rng: &mut Rng) -> bool {
    match value {
        Verbatim::List(_) => return false,
        Verbatim::Object(fields) => fields.push((word(rng), any_value(rng))),
        Verbatim::String(text) => text.push_str(&word(rng)),
        Verbatim::Number(digits) => digits.push_str(if digits == "0" { ".5" } else { "1" }),
        Verbatim::Bool(flag) => *flag = !*flag,
        Verbatim::Null => *value = any_value(rng),
    }
    true
}

/// Returns the first place at which `given` lacks something of `real`. Inputs must be the same text.
fn first_loss(real: &Verbatim, given: &Verbatim, key: &str) -> Option<String> {
    let lost = match (real, given) {
        _ if IDS_AND_TIMES.contains(&key) => given.is_null(),
        (Verbatim::Object(fields), _) if !DATA.contains(&key) => {
            return fields.iter().find_map(|(key, it)| first_loss(it, &given[key], key));
        }
        (Verbatim::List(real), Verbatim::List(given)) if real.len() == given.len() => {
            return real.iter().zip(given).find_map(|(real, given)| first_loss(real, given, ""));
        }
        _ => real != given,
    };
    lost.then(|| format!("{key}: {real} came back as {given}"))
}

fn as_a_stream(target: &str, request: &Verbatim) -> (String, Verbatim) {
    let mut request = request.clone();
    request["stream"] = true.into();
    let target = target.replace(":generateContent", ":streamGenerateContent?alt=sse");
    (target.replace("/converse", "/converse-stream"), request)
}

#[test]
fn any_field_that_is_added_to_a_reply_or_changed_comes_back() {
    let mut rng = Rng::with_seed(33);
    for api in Api::all() {
        let (target, request, usual) = sample(api);
        let forms = [(target.clone(), request.clone()), as_a_stream(&target, &request)];
        for way in ways(&usual, &[]).iter().cycle().take(120) {
            let mut reply = usual.clone();
            // A reply that says it is of another kind is in no API, and one index is in no stream.
            let is_its_kind =
                matches!(&way[..], [key] if ["type", "object"].contains(&key.as_str()));
            let is_an_index = way.last().is_some_and(|key| key == "index");
            if is_its_kind || !change(at(&mut reply, way), &mut rng) {
                continue;
            }
            let was_streamed = rng.bool() && !is_an_index;
            let body = if was_streamed {
                streamed(api.as_str(), reply.clone())
            } else {
                reply.to_string().into_bytes()
            };
            let mut deck = here().recording();
            deck.live_bytes(
                &forms[was_streamed as usize].0,
                &forms[was_streamed as usize].1,
                &body,
            );
            let cassette = deck.cassette();
            for (target, request) in &forms[..if is_an_index { 1 } else { 2 }] {
                let mut deck = elsewhere().playing(&cassette);
                let mut given = deck.ask_verbatim(target, request);
                if given["object"].is_null() && api.as_str() == "chat-completions" {
                    given["object"] = "chat.completion".into();
                }
                assert_eq!(first_loss(&reply, &given, ""), None, "{target} at {way:?}");
                assert_eq!(deck.objections(), NONE, "{target} at {way:?}");
            }
        }
    }
}

#[test]
fn any_value_that_is_added_to_a_request_or_changed_is_an_objection() {
    let mut rng = Rng::with_seed(33);
    for api in Api::all() {
        let (target, usual, reply) = sample(api);
        let mut deck = here().recording();
        deck.live(&target, &usual, &reply);
        let cassette = deck.cassette();
        let objections = |request: &Verbatim| {
            let mut deck = here().playing(&cassette);
            deck.ask(&target, request);
            deck.objections()
        };
        assert_eq!(objections(&usual), NONE);
        for way in ways(&usual, &[]) {
            let (mut changed, mut shorter) = (usual.clone(), usual.clone());
            if change(at(&mut changed, &way), &mut rng) {
                assert_ne!(objections(&changed), NONE, "{target} at {way:?}: {changed}");
            }
            if let Verbatim::List(items) = at(&mut shorter, &way) {
                items.remove(rng.usize(..items.len()));
                assert_ne!(objections(&shorter), NONE, "{target} at {way:?}: {shorter}");
            }
        }
    }
}

#[test]
fn a_reply_that_has_only_text_and_calls_is_a_plain_turn_with_its_input_as_written() {
    for api in Api::all() {
        let (target, request, reply) = sample(api);
        for body in [reply.to_string().into_bytes(), streamed(api.as_str(), reply.clone())] {
            let mut deck = here().recording();
            deck.live_bytes(&target, &request, &body);
            let turns = serde_json::to_string(&deck.cassette().conversations[0].turns).unwrap();
            let start = r#"[{"text":"Saving it again, with care.","calls":[{"tool":"save","input":{"zone":"b","mode":"read""#;
            assert!(turns.starts_with(start), "{turns}");
            assert_eq!(
                turns.contains("123456789012345678901234567890,\"share\":0.10}"),
                reply.to_string().contains("0.10")
            );
        }
    }
}
