//! Opens a cassette of version 1. These comments are the descriptions in its schema.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Deserialize;

use super::format::{Cassette, Conversation, Exchange, RecordedUnder};
use crate::json::Verbatim;

pub const VERSION_1: &str = "assay_diff.cassette.v1";

/// The model's side of a run.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Version1 {
    #[serde(rename = "$schema", default)]
    editor_schema: Option<String>,
    schema: String,
    #[serde(default)]
    ignore: Vec<String>,
    #[schemars(length(min = 1))]
    conversations: Vec<Conversation>,
    /// The replies to other requests, such as `POST /v1/embeddings`, in order. The last one repeats.
    #[serde(default)]
    #[schemars(extend(
        "propertyNames" = { "pattern": "^[A-Z]+ /[^? ]*$" },
        "additionalProperties" = { "type": "array", "minItems": 1 },
    ))]
    other: BTreeMap<String, Vec<Verbatim>>,
    #[serde(default)]
    recorded_under: Option<OldDigests>,
}

/// They cover only a few parts of a request, so they cannot show that it is the same.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "only the model's name is of use")]
struct OldDigests {
    apis: BTreeSet<String>,
    model: String,
    tools: BTreeSet<String>,
    digests: BTreeSet<String>,
    lines: String,
}

/// It keeps its `schema`, until it is upgraded.
impl From<Version1> for Cassette {
    fn from(old: Version1) -> Self {
        let http = old.other.into_iter().flat_map(|(request, replies)| {
            let exchange =
                move |json| Exchange { request: request.clone(), json, ..Default::default() };
            replies.into_iter().map(exchange)
        });
        let model = old.recorded_under.map(|digests| digests.model);
        Self {
            editor_schema: old.editor_schema,
            schema: old.schema,
            ignore: old.ignore,
            conversations: old.conversations,
            http: http.collect(),
            recorded_under: model.map(|model| RecordedUnder { model, ..Default::default() }),
            ..Self::default()
        }
    }
}
