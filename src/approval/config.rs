//! What differs between two configs.

use std::collections::HashSet;

use serde_json::{Map, Value};
use toml_edit::{DocumentMut, Item};

use super::settings::setting_changes;
use super::{Change, Topic};
use crate::config::{Config, Effect};
use crate::kind::{Access, RuleKey};
use crate::text::Word;

/// A config's TOML, with every key as it was written.
pub struct ConfigDocument(DocumentMut);

impl ConfigDocument {
    pub fn of(config: &Config) -> Self {
        let text = config.file.as_ref().map_or("", |file| &file.text);
        Self(text.parse().expect("the config is valid"))
    }

    /// Returns those of a scenario, or with `None` those that all scenarios share.
    pub fn settings(&self, scenario: Option<&str>) -> ConfigSettings {
        let table = scenario.map_or(self.0.as_item(), |name| &self.0["scenario"][name]);
        let Value::Object(mut settings) = as_json(table) else { return ConfigSettings::default() };
        settings.retain(|key, _| !["version", "scenario"].contains(&key.as_str()));
        ConfigSettings(settings)
    }
}

/// A config's own settings, or those of one of its scenarios.
#[derive(Default)]
pub struct ConfigSettings(Map<String, Value>);

impl ConfigSettings {
    pub fn changes_to(mut self, mut new: Self) -> Vec<Change> {
        let (is_the_same, mut changes) = (self.0 == new.0, Vec::new());
        let (old_allows, new_allows) =
            (self.take_rules(Effect::Allow), new.take_rules(Effect::Allow));
        let mut gone = only_in(&old_allows, &new_allows);
        for rule in only_in(&new_allows, &old_allows) {
            changes.push(match gone.iter().position(|old| rule.is_narrower_than(old)) {
                Some(index) => {
                    let texts = [&*rule.text(), &gone.remove(index).text()];
                    Change::new(Topic::RuleTightened, "allows only {}, and allowed {}", texts)
                }
                None => rule.change(Topic::RuleLoosened, "allows"),
            });
        }
        changes
            .extend(gone.iter().map(|rule| rule.change(Topic::RuleTightened, "no longer allows")));

        let (old_nevers, new_nevers) =
            (self.take_rules(Effect::Never), new.take_rules(Effect::Never));
        for rule in only_in(&new_nevers, &old_nevers) {
            changes.push(rule.change(Topic::RuleTightened, "forbids"));
        }
        for rule in only_in(&old_nevers, &new_nevers) {
            changes.push(rule.change(Topic::RuleLoosened, "no longer forbids"));
        }
        changes.extend(setting_changes(&self.0.into(), &new.0.into()));
        if changes.is_empty() && !is_the_same {
            let words = "the config's entries have another order, form or reason";
            changes.push(Change::new(Topic::SettingChanged, words, []));
        }
        changes
    }

    /// Takes out the rules of one effect, as one for each pattern.
    fn take_rules(&mut self, effect: Effect) -> Vec<SingleRule> {
        let mut singles = Vec::new();
        let Some(Value::Array(rules)) = self.0.remove(effect.as_str()) else { return singles };
        for rule in rules.iter().filter_map(Value::as_object) {
            let reason = rule.get("reason").and_then(Value::as_str).unwrap_or_default();
            let (mut patterns, mut conditions) = (Vec::new(), Map::new());
            for (key, value) in rule.iter().filter(|(key, _)| *key != "reason") {
                match value.as_array().filter(|_| RuleKey::parse(key).is_some()) {
                    Some(list) => {
                        patterns.extend(list.iter().map(|it| Some(format!("{key} = [{it}]"))))
                    }
                    None => drop(conditions.insert(key.clone(), value.clone())),
                }
            }
            if patterns.is_empty() {
                patterns.push(None);
            }
            for pattern in patterns {
                singles.push(SingleRule {
                    pattern,
                    conditions: conditions.clone(),
                    reason: reason.to_owned(),
                });
            }
        }
        singles
    }
}

/// One pattern of a rule, with the rule's other keys.
struct SingleRule {
    /// A `never` may have nothing but its ports.
    pattern: Option<String>,
    conditions: Map<String, Value>,
    reason: String,
}

impl SingleRule {
    fn text(&self) -> String {
        let conditions = self.conditions.iter().map(|(key, value)| format!("{key} = {value}"));
        Vec::from_iter(self.pattern.clone().into_iter().chain(conditions)).join(", ")
    }

    fn change(&self, topic: Topic, verb: &str) -> Change {
        Change::new(topic, format!("{verb} {{}} (reason: {{}})"), [&self.text(), &self.reason])
    }

    /// Returns whether, as an `allow`, it is sure to let through no more than another does.
    fn is_narrower_than(&self, other: &Self) -> bool {
        let narrows = |key: &String| match (
            key.as_str(),
            self.conditions.get(key),
            other.conditions.get(key),
        ) {
            (_, own, theirs) if own == theirs => true,
            ("by" | "only" | "ports" | "expires", Some(_), None) => true,
            ("expires", Some(own), Some(theirs)) => own.as_str() < theirs.as_str(),
            ("access", own, _) => own.is_none_or(|access| access == Access::Read.as_str()),
            ("sensitive", own, _) => own.is_none_or(|sensitive| sensitive == false),
            _ => false,
        };
        self.pattern == other.pattern
            && self.conditions.keys().chain(other.conditions.keys()).all(narrows)
    }
}

fn only_in<'a>(own: &'a [SingleRule], other: &[SingleRule]) -> Vec<&'a SingleRule> {
    let known = HashSet::<String>::from_iter(other.iter().map(SingleRule::text));
    own.iter().filter(|rule| !known.contains(&rule.text())).collect()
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
