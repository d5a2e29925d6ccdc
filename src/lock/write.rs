//! Writes a lock.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::{APPEND, HEADER, version_of};
use crate::kind::{Kind, Manner};
use crate::run::{Footprint, Reach, Use, Way};
use crate::text::{Word, quoted};

pub fn write(footprint: &Footprint) -> String {
    let version = version_of(footprint.view());
    let mut text = format!("{HEADER}\nversion = {version}\n");
    text += &list("observed", &footprint.observed);
    text.extend(footprint.signs_of_work.iter().map(|signs| list("every-run", signs)));
    text.push('\n');
    let mut capabilities: Vec<_> = footprint.capabilities.iter().collect();
    capabilities.sort_by_key(|used| used.kind);
    for Use { kind, value, .. } in capabilities {
        for line in lines(footprint, kind, value) {
            let Some(keys) = footprint.redacted.get(value) else {
                let _ = writeln!(text, "{line}");
                continue;
            };
            for key in keys {
                let key = key.as_deref().map(|key| format!(" key {}", quoted(key)));
                let _ = writeln!(text, "{line}{}", key.unwrap_or_default());
            }
        }
    }
    if !footprint.offers.is_empty() {
        text.push('\n');
    }
    for (tool, digests) in &footprint.offers {
        if digests.is_empty() {
            let _ = writeln!(text, "offer {}", quoted(tool));
        }
        for digest in digests {
            let _ = writeln!(text, "offer {} digest {}", quoted(tool), quoted(digest));
        }
    }
    text
}

/// Returns a line for each way in which a capability was used.
fn lines(footprint: &Footprint, kind: Kind, value: &str) -> Vec<String> {
    let ways = footprint.ways_of(kind, value);
    let is_granted_anyway = |way: &Way, reach: &Reach| {
        let whole = Way { manner: None, ..way.clone() };
        !kind.always_has_a_manner() && *way != whole && ways.get(&whole) >= Some(reach)
    };
    let needed = ways.iter().filter(|(way, reach)| !is_granted_anyway(way, reach));
    needed.map(|(way, &reach)| line(Use::new(kind, value, reach), way)).collect()
}

fn line(Use { kind, value, reach, .. }: Use, Way { user, manner }: &Way) -> String {
    let value = quoted(value);
    let mut line = match manner {
        None => format!("{kind} {value}"),
        Some(Manner::Append) => format!("{APPEND} {value}"),
        Some(manner) => format!("{kind} {value} as \"{manner}\""),
    };
    if !reach.worked() {
        let _ = write!(line, " {reach}");
    }
    if !user.is_empty() {
        let _ = write!(line, " by {}", quoted(user));
    }
    line
}

fn list(key: &str, words: &BTreeSet<impl Word>) -> String {
    let words = Vec::from_iter(words.iter().map(|word| quoted(word.as_str())));
    format!("{key} = [{}]\n", words.join(", "))
}
