//! Where an export differs from the lock and the config.

use std::collections::{BTreeMap, BTreeSet};

use super::{BOLD, paint};
use crate::config::Config;
use crate::export::{COMMONDIR_LINK, Premise, Remarks, SandboxPath, Shape};
use crate::text::printable;

pub fn remarks(remarks: &Remarks, config: &Config) -> String {
    let unheld = remarks.unheld.iter().map(|(hit, why)| {
        let (line, pattern) = (config.rules[hit.rule].line, &config.pattern(*hit).text);
        format!("the `never` on {pattern} ({}:{line}): {why}", config.name())
    });
    let unheld = unheld.chain(remarks.unmet.iter().map(|it| format!("it cannot {it}")));
    let sections = [
        ("Wider than the lock and the rules", Vec::from_iter(remarks.widened.iter().cloned())),
        ("Not enforced", unheld.chain(remarks.not_enforced.iter().cloned()).collect()),
        ("Refused, though the agent may need it", remarks.refused.iter().cloned().collect()),
        ("Run this before srt", script(remarks)),
    ];
    let sections = sections.iter().filter(|(_, lines)| !lines.is_empty()).map(|(title, lines)| {
        let lines = lines.iter().map(|line| format!("  {}\n", printable(line)));
        format!("{}\n{}", paint(BOLD, title), String::from_iter(lines))
    });
    sections.collect()
}

/// Returns shell lines that stop where the policy would not hold, and else prepare for it.
fn script(remarks: &Remarks) -> Vec<String> {
    let mut lines = Vec::from_iter(remarks.premises.iter().map(check));
    lines.extend(preparations(&remarks.must_exist));
    for folder in &remarks.need_commondir {
        let [file, link] = ["commondir", COMMONDIR_LINK].map(|name| shell_word(&folder.join(name)));
        lines.push(format!("[ -e {file} ] || echo ./ > {file}"));
        lines.push(format!("ln -sfT commondir {link}"));
    }
    if !remarks.stand_ins.is_empty() {
        let patterns = Vec::from_iter(remarks.stand_ins.iter().map(|pattern| quote(pattern)));
        let add = r#"grep -qsxF "$name" "$exclude" || printf '%s\n' "$name" >> "$exclude""#;
        lines.push("exclude=$(git rev-parse --git-path info/exclude)".to_owned());
        lines.push(format!("for name in {}; do {add}; done", patterns.join(" ")));
    }
    lines
}

fn check(premise: &Premise) -> String {
    let test = match premise {
        Premise::Linux => r#"[ "$(uname)" = Linux ]"#.to_owned(),
        Premise::PlainPath(start) => {
            format!("case $(realpath -s {}) in *[][*?]*) false; esac", shell_word(start))
        }
        Premise::SameFolder(start, folder) => {
            format!("[ {} -ef {} ]", shell_word(start), shell_word(folder))
        }
        Premise::GitFolder { top, folder } => {
            let found = format!("git -C {} rev-parse --absolute-git-dir", shell_word(top));
            format!(r#"[ "$({found})" -ef {} ]"#, shell_word(folder))
        }
        Premise::Exists(file) => format!("[ -e {} ]", shell_word(file)),
    };
    let advice = match premise {
        Premise::Linux => "The policy is for Linux",
        _ => "Export the policy again here",
    };
    format!("{test} || {{ echo '{advice}' >&2; exit 1; }}")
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
    match place.split_start() {
        ("~", "") => "~".to_owned(),
        ("~", rest) => format!("~/{}", quote(&rest[1..])),
        _ => quote(place.as_str()),
    }
}

fn quote(word: &str) -> String {
    shlex::try_quote(word).expect("no path has a NUL").into_owned()
}
