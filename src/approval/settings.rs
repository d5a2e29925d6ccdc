//! Compares the settings of two configs or two cassettes, key by key.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Change, Topic};

/// The keys under which more is let through, or less is checked, the more that they hold.
const LOOSENING: [&str; 9] = [
    "evidence.may_idle",
    "ignore",
    "io_uring",
    "keep_changes",
    "network.equivalent_ports",
    "pass_through",
    "presets",
    "store",
    "varies",
];
/// The keys under which more is checked, the more that they hold.
const TIGHTENING: [&str; 1] = ["evidence.require"];

/// Each value by its dotted key. A switch that is off is left out, like one that is not there.
#[derive(Default)]
struct Flat {
    single: BTreeMap<String, String>,
    listed: BTreeSet<(String, String)>,
}

impl Flat {
    fn of(table: &Value) -> Self {
        let mut flat = Self::default();
        flat.add("", table);
        flat
    }

    fn add(&mut self, key: &str, value: &Value) {
        match value {
            Value::Null | Value::Bool(false) => {}
            Value::Object(fields) => {
                let dot = if key.is_empty() { "" } else { "." };
                for (name, field) in fields {
                    self.add(&format!("{key}{dot}{name}"), field);
                }
            }
            Value::Array(items) => {
                self.listed.extend(items.iter().map(|item| (key.to_owned(), text_of(item))));
            }
            single => drop(self.single.insert(key.to_owned(), text_of(single))),
        }
    }
}

fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn topic_of(key: &str, is_added: bool) -> Topic {
    match (LOOSENING.contains(&key), TIGHTENING.contains(&key), is_added) {
        (true, _, true) | (_, true, false) => Topic::RuleLoosened,
        (true, _, false) | (_, true, true) => Topic::RuleTightened,
        (false, false, _) => Topic::SettingChanged,
    }
}

pub fn setting_changes(old: &Value, new: &Value) -> Vec<Change> {
    let (old, new, mut changes) = (Flat::of(old), Flat::of(new), Vec::new());
    for (key, value) in &new.single {
        let topic = topic_of(key, true);
        match old.single.get(key) {
            None => changes.push(Change::new(topic, "{} is {}", [key, value])),
            Some(earlier) if earlier != value => {
                changes.push(Change::new(topic, "{} is now {}, and was {}", [key, value, earlier]));
            }
            Some(_) => {}
        }
    }
    for (key, earlier) in old.single.iter().filter(|(key, _)| !new.single.contains_key(*key)) {
        changes.push(Change::new(topic_of(key, false), "{} is gone, and was {}", [key, earlier]));
    }
    for (key, item) in new.listed.difference(&old.listed) {
        changes.push(Change::new(topic_of(key, true), "{} has {}", [key, item]));
    }
    for (key, item) in old.listed.difference(&new.listed) {
        changes.push(Change::new(topic_of(key, false), "{} no longer has {}", [key, item]));
    }
    changes
}
