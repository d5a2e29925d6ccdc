//! What differs between two configs.

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use toml_edit::{DocumentMut, Item};

use super::settings::setting_changes;
use super::{Change, Topic};
use crate::config::{Config, Effect};
use crate::kind::RuleKey;
use crate::text::Word;

/// A config's own settings, or those of one of its scenarios.
#[derive(Default)]
pub struct ConfigSettings(Map<String, Value>);

impl ConfigSettings {
    /// Returns those of a scenario, or with `None` those that all scenarios share.
    pub fn of(config: &Config, scenario: Option<&str>) -> Self {
        let text = config.file.as_ref().map_or("", |file| &file.text);
        let document: DocumentMut = text.parse().expect("the config is valid");
        let table = scenario.map_or(document.as_item(), |name| &document["scenario"][name]);
        let Value::Object(mut settings) = as_json(table) else { return Self::default() };
        settings.retain(|key, _| !["version", "scenario"].contains(&key.as_str()));
        Self(settings)
    }

    pub fn changes_to(mut self, mut new: Self) -> Vec<Change> {
        let (is_the_same, mut changes) = (self.0 == new.0, Vec::new());
        for effect in Effect::all() {
            let (old, new) = (self.take_rules(effect), new.take_rules(effect));
            let (added, removed) = match effect {
                Effect::Allow => {
                    ((Topic::RuleLoosened, "allows"), (Topic::RuleTightened, "no longer allows"))
                }
                Effect::Never => {
                    ((Topic::RuleTightened, "forbids"), (Topic::RuleLoosened, "no longer forbids"))
                }
            };
            for ((topic, verb), own, other) in [(added, &new, &old), (removed, &old, &new)] {
                for (rule, reason) in own.iter().filter(|(rule, _)| !other.contains_key(*rule)) {
                    let words = format!("{verb} {{}} (reason: {{}})");
                    changes.push(Change::new(topic, words, [rule, reason]));
                }
            }
        }
        changes.extend(setting_changes(&self.0.into(), &new.0.into()));
        if changes.is_empty() && !is_the_same {
            let words = "the config's entries have another order, form or reason";
            changes.push(Change::new(Topic::SettingChanged, words, []));
        }
        changes
    }

    /// Takes out the rules of one effect. Returns each pattern together with its rule's other keys,
    /// and the rule's reason.
    fn take_rules(&mut self, effect: Effect) -> BTreeMap<String, String> {
        let mut patterns = BTreeMap::new();
        let Some(Value::Array(rules)) = self.0.remove(effect.as_str()) else { return patterns };
        for rule in rules.iter().filter_map(Value::as_object) {
            let reason = rule.get("reason").and_then(Value::as_str).unwrap_or_default();
            let (mut matched, mut conditions) = (Vec::new(), Vec::new());
            for (key, value) in rule.iter().filter(|(key, _)| *key != "reason") {
                match value.as_array().filter(|_| RuleKey::parse(key).is_some()) {
                    Some(list) => matched.extend(list.iter().map(|it| format!("{key} = [{it}]"))),
                    None => conditions.push(format!("{key} = {value}")),
                }
            }
            // A `never` may have nothing but its ports.
            if matched.is_empty() {
                matched.extend(conditions.pop());
            }
            for pattern in matched {
                let keys = [&[pattern], &conditions[..]].concat();
                patterns.insert(keys.join(", "), reason.to_owned());
            }
        }
        patterns
    }
}

/// Returns an item's meaning, without its form and without the `x-` keys, which are the team's own.
fn as_json(item: &Item) -> Value {
    if let Some(table) = item.as_table_like() {
        let fields = table.iter().filter(|(key, _)| !key.starts_with("x-"));
        return fields.map(|(key, field)| (key, as_json(field))).collect();
    }
    match item.clone().into_value() {
        Ok(toml_edit::Value::Array(items)) => {
            items.into_iter().map(|item| as_json(&item.into())).collect()
        }
        Ok(toml_edit::Value::String(text)) => text.into_value().into(),
        Ok(toml_edit::Value::Integer(number)) => number.into_value().into(),
        Ok(toml_edit::Value::Boolean(switch)) => switch.into_value().into(),
        Ok(other) => other.decorated("", "").to_string().into(),
        Err(_) => Value::Null,
    }
}
