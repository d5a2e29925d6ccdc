//! Writes a lock.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::{APPEND, HEADER, version_of};
use crate::run::{Footprint, Reach, Use};
use crate::text::{Word, quoted};

pub fn write(footprint: &Footprint) -> String {
    let version = version_of(footprint.view());
    let mut text = format!("{HEADER}\nversion = {version}\n");
    text += &list("observed", &footprint.observed);
    text.extend(footprint.signs_of_work.iter().map(|signs| list("every-run", signs)));
    text.push('\n');
    let mut capabilities: Vec<_> = footprint.capabilities.iter().collect();
    capabilities.sort_by_key(|used| used.kind);
    for used @ Use { kind, value, .. } in capabilities {
        let users = footprint.users.get(&(kind, value.into())).into_iter().flatten();
        let mut lines =
            Vec::from_iter(users.map(|(user, &reach)| line(Use { reach, ..used }, user)));
        if lines.is_empty() {
            lines.push(line(used, ""));
        }
        for line in lines {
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

fn line(Use { kind, value, reach }: Use, user: &str) -> String {
    let (value, by) = (
        quoted(value),
        if user.is_empty() { String::new() } else { format!(" by {}", quoted(user)) },
    );
    match reach {
        Reach::Done => format!("{kind} {value}{by}"),
        Reach::Appended => format!("{APPEND} {value}{by}"),
        Reach::Blocked | Reach::Failed => format!("{kind} {value} {reach}{by}"),
    }
}

fn list(key: &str, words: &BTreeSet<impl Word>) -> String {
    let words = Vec::from_iter(words.iter().map(|word| quoted(word.as_str())));
    format!("{key} = [{}]\n", words.join(", "))
}
