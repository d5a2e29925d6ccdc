//! The config's JSON Schema, for editors. A rule's keys come from the table of kinds.

use serde_json::{Value, json};

use super::scenario::SHARED_KEYS;
use super::{Effect, KEEP_CHANGES, Only, OptionValue, Preset, Requirement, RunOptions, VERSION};
use crate::kind::{Access, Manner, RuleKey};
use crate::text::Word;

pub fn schema() -> Value {
    let roots = json!({ "$ref": "#/$defs/roots" });
    let equivalent_ports =
        list("An address known on one of these ports is known on all of them.", port());
    let require =
        list("Without this evidence, the verdict is inconclusive.", words::<Requirement>());
    let mut schema = table(json!({
        "version": { "const": VERSION },
        "presets": list("Built-in rules for what a toolchain does for itself.", words::<Preset>()),
        "roots": roots,
        "runtime": {
            "description": "Roots of one runtime, which win over the shared ones.",
            "type": "object",
            "patternProperties": { "^x-": true },
            "additionalProperties": table(json!({ "roots": roots })),
        },
        "network": table(json!({ "equivalent_ports": equivalent_ports })),
        "evidence": table(json!({
            "require": require,
            "may_idle": { "description": "Whether a run that does none of its bases' work may pass.", "type": "boolean" },
        })),
        "allow": list("Capabilities that may be new.", rule(Effect::Allow)),
        "never": list("What fails the gate, new or not.", rule(Effect::Never)),
    }));
    schema["properties"]["scenario"] = json!({
        "description": "Named ways to run an agent. `--scenario NAME` picks one, and its lock.",
        "type": "object",
        "propertyNames": { "pattern": "^[A-Za-z0-9_][A-Za-z0-9_-]*$" },
        "patternProperties": { "^x-": true },
        "additionalProperties": scenario(&schema["properties"]),
    });
    schema["$schema"] = json!("https://json-schema.org/draft/2020-12/schema");
    schema["title"] = json!("assay-diff.toml");
    schema["description"] = json!("The roots and rules of the assay-diff gate.");
    schema["$defs"]["roots"] = json!({
        "description": "Named folders. A path under one reads as <name>/..., and {run_id} stands for the run's id.",
        "type": "object",
        "propertyNames": { "pattern": "^[A-Za-z0-9_-]+$" },
        "patternProperties": { "^x-": true },
        "additionalProperties": { "type": "string", "pattern": "^/(.*/)?$" },
    });
    schema
}

/// `shared` has the config's own keys, some of which a scenario adds to.
fn scenario(shared: &Value) -> Value {
    let text = json!({ "type": "string", "minLength": 1 });
    let mut keys = json!({ "run": text });
    keys["run"]["description"] = json!(
        "The agent's command. It starts in the config's folder, and paths here are relative to that."
    );
    let documented = schemars::schema_for!(RunOptions).to_value();
    for (key, shape) in RunOptions::default().entries() {
        keys[&key] = match shape {
            OptionValue::Text(_) => text.clone(),
            OptionValue::Flag(_) => json!({ "type": "boolean" }),
            OptionValue::List(_) if key == KEEP_CHANGES => {
                json!({ "type": ["boolean", "array"], "items": text })
            }
            OptionValue::List(_) => json!({ "type": "array", "items": text }),
        };
        keys[&key]["description"] = documented["properties"][&key]["description"].clone();
    }
    for key in SHARED_KEYS {
        keys[key] = shared[key].clone();
    }
    table(keys)
}

fn rule(effect: Effect) -> Value {
    let mut keys = json!({
        "ports": list("The ports of `endpoints`; any port if left out.", json!({ "anyOf": [port(), { "type": "string", "pattern": "^[0-9]+ *- *[0-9]+$" }] })),
        "access": words::<Access>(),
        "reason": { "description": "Why the rule is there.", "type": "string", "minLength": 1 },
    });
    keys["ports"]["minItems"] = json!(1);
    keys["access"]["default"] = json!(Access::Read);
    for key in RuleKey::all() {
        keys[key.as_str()] =
            list(key.plain_kind().row().patterns, json!({ "type": "string", "minLength": 1 }));
    }
    let mut matching: Vec<_> = RuleKey::spellings().collect();
    match effect {
        Effect::Allow => {
            keys["access"]["description"] = json!("`write` also allows writes to `files`.");
            keys["by"] = list(
                "The programs that may be the one to act.",
                json!({ "type": "string", "pattern": r"^(\*\*/)?[^/* ]+$" }),
            );
            keys["by"]["minItems"] = json!(1);
            keys["only"] = words::<Only>();
            keys["only"]["description"] = json!("What must be true of the file.");
            keys["as"] = list(
                "The manners that it covers, such as one signal. Without it, it covers no mode change.",
                words::<Manner>(),
            );
            keys["as"]["minItems"] = json!(1);
            keys["sensitive"] = json!({ "description": "Whether its wildcards cover sensitive paths too.", "type": "boolean" });
            keys["expires"] = json!({
                "description": "The last day on which the rule holds, in UTC.",
                "type": "string",
                "pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}$",
            });
        }
        Effect::Never => {
            keys["access"]["description"] = json!("`write` forbids only writes to `files`.");
            matching.push("ports");
        }
    }
    let mut rule = table(keys);
    rule["required"] = json!(["reason"]);
    rule["anyOf"] = matching.into_iter().map(|key| json!({ "required": [key] })).collect();
    rule
}

/// Returns a table with these keys, and any that start with `x-`.
fn table(keys: Value) -> Value {
    json!({ "type": "object", "properties": keys, "patternProperties": { "^x-": true }, "additionalProperties": false })
}

fn list(description: &str, items: Value) -> Value {
    json!({ "description": description, "type": "array", "items": items })
}

fn port() -> Value {
    json!({ "type": "integer", "minimum": 0, "maximum": 65535 })
}

fn words<W: Word>() -> Value {
    json!({ "enum": W::spellings().collect::<Vec<_>>() })
}
