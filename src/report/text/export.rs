//! Where an export differs from the lock and the config.

use std::collections::{BTreeMap, BTreeSet};

use super::{BOLD, paint};
use crate::config::Config;
use crate::export::{Remarks, SandboxPath, Shape};
use crate::text::printable;

pub fn remarks(remarks: &Remarks, config: &Config) -> String {
    let unheld = remarks.unheld.iter().map(|(hit, why)| {
        let (line, pattern) = (config.rules[hit.rule].line, &config.pattern(*hit).text);
        format!("the `never` on {pattern} ({}:{line}): {why}", config.name())
    });
    let exclusion = (!remarks.stand_ins.is_empty())
        .then(|| format!("printf '/%s\\n' {} >> .git/info/exclude", remarks.stand_ins.join(" ")));
    let sections = [
        ("Wider than the lock and the rules", Vec::from_iter(remarks.widened.iter().cloned())),
        ("Not enforced", unheld.chain(remarks.not_enforced.iter().cloned()).collect()),
        ("Refused, though the agent may need it", remarks.refused.iter().cloned().collect()),
        (
            "Run this before srt",
            [preparations(&remarks.must_exist), Vec::from_iter(exclusion)].concat(),
        ),
    ];
    let sections = sections.iter().filter(|(_, lines)| !lines.is_empty()).map(|(title, lines)| {
        let lines = lines.iter().map(|line| format!("  {}\n", printable(line)));
        format!("{}\n{}", paint(BOLD, title), String::from_iter(lines))
    });
    sections.collect()
}

/// Returns shell lines that make what is missing, and empty nothing.
fn preparations(wanted: &BTreeMap<SandboxPath, Shape>) -> Vec<String> {
    let (mut folders, mut files) = (BTreeSet::new(), Vec::new());
    for (place, shape) in wanted {
        if *shape == Shape::Folder {
            folders.insert(place.clone());
            continue;
        }
        let path = shell_word(place);
        let make = if place.as_str().ends_with(".json") { "echo {} >" } else { "touch" };
        files.push(format!("[ -e {path} ] || {make} {path}"));
        folders.extend(place.parent().filter(|folder| folder.parent().is_some()));
    }
    let deepest = folders
        .iter()
        .filter(|folder| !folders.iter().any(|other| other != *folder && other.is_in(folder)));
    deepest.map(|folder| format!("mkdir -p {}", shell_word(folder))).chain(files).collect()
}

fn shell_word(place: &SandboxPath) -> String {
    let (home, rest) =
        place.as_str().split_at(if place.as_str().starts_with("~/") { 2 } else { 0 });
    format!("{home}{}", shlex::try_quote(rest).expect("a place has no control character"))
}
