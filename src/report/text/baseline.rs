//! What `baseline` has to say of a lock, and of the rules that shaped it.

use jiff::civil::Date;

use crate::config::Rule;
use crate::run::Capability;
use crate::text::{printable, visible};

/// Returns a line for each rule with a last day. Such a waiver keeps what it allows out of the
/// lock, and fails the gate once it has expired.
pub fn waivers(rules: &[&Rule], config_name: &str, today: Date) -> String {
    let lines = rules.iter().filter_map(|rule| {
        let last_day = rule.expires.as_ref()?.value;
        let effect = if rule.is_expired(today) {
            "has expired, and fails the gate until you delete or renew it".to_owned()
        } else {
            format!(
                "holds until {last_day}. To accept what it allows for good, delete it and run this again"
            )
        };
        Some(format!("The rule at {}:{} {effect}.\n", printable(config_name), rule.line))
    });
    lines.collect()
}

/// Such a line is easy to miss among a lock's other changes.
pub fn newly_sensitive(capabilities: &[Capability]) -> String {
    let lead = "The lock now grants a sensitive path. Check that you mean it";
    capabilities.iter().map(|it| format!("{lead}: {} {}\n", it.kind, visible(&it.value))).collect()
}
