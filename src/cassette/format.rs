//! The file. These comments are the descriptions in its schema.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, SocketAddr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::json::{Verbatim, object};
use crate::model::{Api, Reply};
use crate::run::{Place, RequestDigests};
use crate::text::Word;

pub const CASSETTE: &str = "assay_diff.cassette.v2";
/// How the `schema` of any version starts.
pub const ANY_CASSETTE: &str = "assay_diff.cassette.";
/// In bytes.
pub const MAX_CASSETTE: usize = 64 << 20;

/// The other side of a run: what its model and its services replied.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "assay-diff cassette")]
pub struct Cassette {
    /// For an editor.
    #[serde(rename = "$schema", default, skip_serializing_if = "Option::is_none")]
    pub editor_schema: Option<String>,
    #[schemars(extend("const" = CASSETTE))]
    pub schema: String,
    /// Tools whose results, and hosts whose requests, differ in each run and so do not count.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub varies: Vec<String>,
    /// Regular expressions for text in a request that does not count.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conversations: Vec<Conversation>,
    /// Every exchange that is no call to a model.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub http: Vec<Exchange>,
    /// The variables whose secret values were sent. A replay makes up each one that is unset.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    #[schemars(extend("items" = { "type": "string", "pattern": "^[A-Za-z_][A-Za-z0-9_]*$" }))]
    pub variables: BTreeSet<String>,
    /// What was asked. Without it, the cassette is never stale.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recorded_under: Option<RecordedUnder>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "conversation")]
pub struct Conversation {
    /// Text that a user message of its first request must hold.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1))]
    pub when: Option<String>,
    /// A side call, such as for a title, offers no tools. It may go unused, or be used again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub side: bool,
    #[schemars(length(min = 1))]
    pub turns: Vec<Turn>,
}

/// One reply of the model. A plain one has text, calls or both. A native one has `api` and `reply`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "turn", extend("minProperties" = 1))]
pub struct Turn {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(min = 1))]
    pub calls: Vec<Call>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("enum" = Vec::from_iter(Api::all())))]
    pub api: Option<Api>,
    /// The HTTP status, if it is not 200.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 200, max = 599))]
    pub status: Option<u16>,
    /// The reply as that API gives it whole. A replay fills in its ids and its usual fields.
    #[serde(default, skip_serializing_if = "Verbatim::is_null")]
    #[schemars(extend("type" = ["object", "array", "string"]))]
    pub reply: Verbatim,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "call")]
pub struct Call {
    #[schemars(length(min = 1))]
    pub tool: String,
    /// An object, or a string for a free-form tool.
    #[serde(default = "no_input", skip_serializing_if = "Verbatim::is_null")]
    #[schemars(extend("type" = ["object", "string"]))]
    pub input: Verbatim,
    /// false if the request must not offer this tool.
    #[serde(default = "yes", skip_serializing_if = "Clone::clone")]
    pub offered: bool,
}

/// A request and its reply, whose body is one of `json`, `text` and `base64`, or else empty.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "exchange")]
pub struct Exchange {
    /// The method and the URL, without a query. A path alone fits any host.
    #[schemars(pattern("^[A-Z-]+ (https?://[^/? ]+)?/[^?]*$"))]
    pub request: String,
    /// 200 if it is left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 200, max = 599))]
    pub status: Option<u16>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Verbatim::is_null")]
    pub json: Verbatim,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base64: Option<String>,
    /// The outline of its `json`, which the file has under `recorded_under`.
    #[serde(skip)]
    pub(super) spacing: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "recorded_under")]
pub struct RecordedUnder {
    /// The model's name, or several with commas between them.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub model: String,
    /// The variables for a model's key that were set, since an agent may choose by them.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub keys: BTreeSet<String>,
    /// Where the model was called. These never pass through.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub model_origins: BTreeSet<String>,
    /// The variables that said where a server is, or which region or version to ask for. A replay sets each one that is unset.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: BTreeMap<String, String>,
    /// The addresses of each name that was looked up. One with none was not found.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub dns: BTreeMap<String, BTreeSet<IpAddr>>,
    /// The addresses and ports that took no connection, and take none in a replay.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    #[schemars(with = "Vec<String>")]
    pub unreachable: BTreeSet<SocketAddr>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<RequestDigests>,
    /// For each turn, the token counts and other fields of its reply that follow from the request.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub accounts: BTreeMap<Place, Verbatim>,
    /// The outline of each call's arguments, or of an exchange's `json`, if that was not compact, as in `{_: _}`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub spacing: BTreeMap<Place, Vec<String>>,
    /// The turns that were made in the background, and fetched later.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub polled: BTreeSet<Place>,
}

fn no_input() -> Verbatim {
    object! {}
}

fn yes() -> bool {
    true
}

impl Cassette {
    pub fn to_text(&self) -> String {
        serde_json::to_string_pretty(self).expect("its keys are strings") + "\n"
    }

    pub fn turn(&self, place: Place) -> Option<&Turn> {
        let Place::Turn { conversation, turn } = place else { return None };
        self.conversations.get(conversation)?.turns.get(turn)
    }

    pub fn requests(&self) -> &[RequestDigests] {
        self.recorded_under.as_ref().map_or(&[], |under| &under.requests)
    }

    /// Returns what to call a part of the request that got the reply at a place.
    pub fn name_of(&self, part: &str, place: Place) -> String {
        let main_count = self.conversations.iter().filter(|it| !it.side).count();
        match place {
            Place::Http(index) => match self.http.get(index) {
                Some(exchange) => format!("{part} of {}", exchange.request),
                None => format!("{part} of {place}"),
            },
            Place::Turn { conversation, .. } if main_count > 1 => {
                format!("in conversation {}, {part}", conversation + 1)
            }
            Place::Turn { .. } => part.to_owned(),
        }
    }

    /// Returns a digest of its replies in their places, which digests of requests refer to.
    pub fn replies_digest(&self) -> Digest {
        Digest::of(self.replies_text().as_bytes())
    }

    /// Returns whether a replay of it hands out a made-up secret.
    pub fn has_secrets(&self) -> bool {
        self.replies_text().contains("<secret:")
    }

    pub(super) fn replies_text(&self) -> String {
        serde_json::to_string(&(&self.conversations, &self.http)).expect("its keys are strings")
    }

    /// Returns how many of its turns and exchanges another cassette lacks.
    pub fn replies_not_in(&self, other: &Self) -> usize {
        fn lacking<T: PartialEq>(own: Vec<&T>, mut theirs: Vec<&T>) -> usize {
            let is_lacking = |reply: &&T| {
                let found = theirs.iter().position(|their| their == reply);
                found.map(|index| theirs.swap_remove(index)).is_none()
            };
            own.into_iter().filter(is_lacking).count()
        }
        let [own, theirs] =
            [self, other].map(|it| it.conversations.iter().flat_map(|it| &it.turns));
        lacking(own.collect(), theirs.collect())
            + lacking(self.http.iter().collect(), other.http.iter().collect())
    }
}

impl Turn {
    /// Returns its text and calls, in whichever form it has them.
    pub fn said(&self) -> Reply {
        if let Some(api) = self.api {
            return api.said(&self.reply).to_reply();
        }
        let calls = self.calls.iter().map(|call| (call.tool.clone(), call.input.clone()));
        Reply { text: self.text.clone().unwrap_or_default(), calls: calls.collect() }
    }

    pub(super) fn is_an_error(&self) -> bool {
        self.status.is_some_and(|status| status >= 300) || !self.reply["error"].is_empty()
    }

    /// Returns the same turn, with each of its strings [rewritten].
    pub(super) fn rewritten(&self, rewrite: Rewrite) -> Self {
        let mut turn = self.clone();
        turn.text = turn.text.map(|text| rewrite("", &text));
        turn.calls.iter_mut().for_each(|call| call.input = rewritten("", &call.input, rewrite));
        turn.reply = rewritten("", &turn.reply, rewrite);
        turn
    }
}

pub(super) const SET_COOKIE: &str = "set-cookie";

impl Exchange {
    /// Returns the same exchange, with each string of its reply [rewritten].
    pub(super) fn rewritten(&self, rewrite: Rewrite) -> Self {
        let mut exchange = self.clone();
        for (name, value) in &mut exchange.headers {
            // Of a cookie, only the value is a secret.
            *value = rewrite(if name == SET_COOKIE { "" } else { name }, value);
        }
        exchange.json = rewritten("", &exchange.json, rewrite);
        exchange.text = exchange.text.map(|text| rewrite("", &text));
        exchange
    }
}

/// Is given a string and, before that, the name that it stands under.
pub(super) type Rewrite<'a> = &'a mut dyn FnMut(&str, &str) -> String;

/// Returns a value with each key and string rewritten, also inside a call's `arguments`. Of a key
/// that stands twice, the last is kept.
pub(super) fn rewritten(key: &str, value: &Verbatim, rewrite: Rewrite) -> Verbatim {
    match value {
        Verbatim::String(text) => {
            let input = if key == "arguments" { Verbatim::parse(text) } else { None };
            match input.map(|input| (rewritten("", &input, rewrite), input)) {
                Some((new, input)) if new == input => value.clone(),
                Some((new, _)) => new.to_string().into(),
                None => rewrite(key, text).into(),
            }
        }
        Verbatim::List(items) => items.iter().map(|item| rewritten(key, item, rewrite)).collect(),
        Verbatim::Object(fields) => {
            let name = ["name", "Name", "key", "Key"].iter().find_map(|it| value[it].name());
            let each = fields.iter().map(|(own, field)| {
                let named = match own.as_str() {
                    // Beside a probability, a `token` is a piece of text and no credential.
                    _ if value.get("logprob").is_some() => "",
                    "value" | "Value" => name.unwrap_or(key),
                    own => own,
                };
                (rewrite("", own), rewritten(named, field, rewrite))
            });
            Verbatim::Object(indexmap::IndexMap::<_, _>::from_iter(each).into_iter().collect())
        }
        Verbatim::Null | Verbatim::Bool(_) | Verbatim::Number(_) => value.clone(),
    }
}
