//! Writes the lists of reads, the only ones in which `srt` takes patterns.
//!
//! `srt` puts the folder of `.` or `~` in front of a pattern before it parses it. In `shop[1]`, it
//! would look for `./*.env` in `shop1`, and in `shop[9-1]` it would not start. So no pattern starts with `.`.

use std::collections::BTreeSet;

use crate::export::places::{Places, SandboxPath};
use crate::export::{Premise, Remarks};

/// `srt` follows these links without reading their targets as patterns.
const WORK_DIR_LINK: &str = "/proc/self/cwd";
const ROOT_LINK: &str = "/proc/self/root";

pub fn entries(
    list: &BTreeSet<SandboxPath>,
    places: &Places,
    remarks: &mut Remarks,
) -> BTreeSet<String> {
    let mut entries = BTreeSet::new();
    for place in list {
        if SandboxPath::built_in(place.as_str().trim_end_matches("/**")).is_plain() {
            entries.insert(place.to_string());
            continue;
        }
        match place.split_start() {
            ("", path) => _ = entries.insert(from_the_root(path)),
            (".", rest) => {
                entries.insert(escape(&format!("{WORK_DIR_LINK}{rest}")));
                remarks.premises.insert(Premise::Linux);
            }
            (start, rest) => {
                entries.insert(escape(place.as_str()));
                let start = SandboxPath::built_in(start);
                let folder = SandboxPath::built_in(places.absolute(&start));
                if folder.is_plain() {
                    remarks.premises.insert(Premise::PlainPath(start));
                } else {
                    entries.insert(from_the_root(&(folder.as_str().replace('*', "?") + rest)));
                    remarks.premises.insert(Premise::SameFolder(start, folder));
                }
            }
        }
    }
    entries
}

/// `srt` skips a pattern unless its first name is plain.
fn from_the_root(pattern: &str) -> String {
    let first = SandboxPath::built_in(pattern.split('/').nth(1).unwrap_or_default());
    escape(&format!("{}{pattern}", if first.is_plain() { "" } else { ROOT_LINK }))
}

/// Once each `[` is in a class of its own, a `]` closes none.
fn escape(pattern: &str) -> String {
    pattern.replace('[', "[[]")
}
