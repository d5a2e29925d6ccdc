//! What differs between two locks.

use std::collections::HashSet;

use super::{Change, Topic};
use crate::lock;
use crate::run::Footprint;
use crate::text::quoted;

/// Compares the lines that each would be written as, so that their order and form do not count.
pub fn lock_changes(old: Option<&Footprint>, new: &Footprint) -> Vec<Change> {
    let (old_text, new_text) = (old.map(lock::write).unwrap_or_default(), lock::write(new));
    let [(old_settings, old_lines), (new_settings, new_lines)] =
        [&old_text, &new_text].map(|text| text.split_once("\n\n").unwrap_or_default());

    let sensitive = new.capabilities.iter().filter(|used| used.is_sensitive());
    let sensitive = Vec::from_iter(sensitive.map(|used| format!(" {}", quoted(used.value))));
    let mut changes = Vec::new();
    let mut added = Vec::from_iter(only_in(new_lines, old_lines));
    // A report may have room for only the first few, and reads are the most.
    added.sort_by_key(|line| line.starts_with("read "));
    for line in added {
        let is_sensitive = sensitive.iter().any(|value| line.contains(value));
        let topic = if is_sensitive { Topic::SensitivePathAdded } else { Topic::CapabilityAdded };
        let words = if line.starts_with("offer ") { "{}, which is only on offer" } else { "{}" };
        changes.push(Change::new(topic, words, [line]));
    }
    let removed = only_in(old_lines, new_lines);
    changes.extend(removed.map(|line| Change::new(Topic::CapabilityRemoved, "{}", [line])));

    if let Some(old) = old.filter(|_| old_settings != new_settings) {
        let topic = if asks_less(new, old) { Topic::RuleLoosened } else { Topic::SettingChanged };
        for (verb, own, other) in
            [("asks", new_settings, old_settings), ("no longer asks", old_settings, new_settings)]
        {
            let words = format!("the lock {verb} {{}} of a run");
            changes.extend(only_in(own, other).map(|line| Change::new(topic, &words, [line])));
        }
    }
    changes
}

fn only_in<'a>(own: &'a str, other: &'a str) -> impl Iterator<Item = &'a str> {
    let known = HashSet::<&str>::from_iter(other.lines());
    own.lines().filter(move |line| !line.is_empty() && !known.contains(line))
}

/// Returns whether a run that showed less, or did less work, could now pass.
fn asks_less(new: &Footprint, old: &Footprint) -> bool {
    let [new_work, old_work] = [new, old].map(|it| it.signs_of_work.clone().unwrap_or_default());
    !new.observed.is_superset(&old.observed) || !new_work.is_superset(&old_work)
}
