//! Proposes a rule for each hidden folder that a program of the agent's makes for itself in the cold replay.

use std::collections::{BTreeMap, BTreeSet};

use super::generated::names_of_cold_replay;
use super::globs::VaryingName;
use crate::config::{Glob, Strictness, escape_glob};
use crate::kind::{Kind, Manners, RuleKey};
use crate::knowledge::{COLD, family_of};
use crate::path::short_name;
use crate::policy::{Policy, Subject};
use crate::run::{ANYWHERE, Act, BuiltInRoot, Detail, Run, split_root};

#[derive(Debug)]
pub struct StateFolder {
    /// A glob for the folder and all that is in it.
    pub glob: String,
    /// The programs that used it, as a rule's `by` names them.
    pub programs: BTreeSet<String>,
    /// The mode changes that they made there.
    pub modes: Manners,
}

pub fn state_folders(ordinary: &[Run], cold: &Run, policy: Policy) -> Vec<StateFolder> {
    let generated = names_of_cold_replay(&ordinary[0], cold, policy);
    let mut found = BTreeMap::<String, BTreeSet<String>>::new();
    for folder in made_folders(cold) {
        let glob = glob_for(folder, cold, &generated);
        let Ok(pattern) = Glob::new(&glob, Strictness::Strict) else { continue };
        for run in ordinary.iter().chain([cold]) {
            let is_in_it = |act: &&Act| {
                let marked = run.speller.checkout_name.spellings(&act.value);
                let mut spellings = marked.iter().map(String::as_str).chain([&*act.value]);
                spellings.any(|path| pattern.matches(&format!("{path}/.")) || pattern.matches(path))
            };
            let lacks_a_rule =
                |act: &&Act| policy.decide(Subject::of(run, act)).allowed_by.is_empty();
            let uses = run.acts.iter().filter(|act| may_be_state(act) && !act.is_sensitive());
            for act in uses.filter(is_in_it).filter(lacks_a_rule) {
                found.entry(glob.clone()).or_default().extend(own_program(run, act));
            }
        }
    }
    found.retain(|_, programs| !programs.is_empty());
    let folder = |(glob, programs)| StateFolder { glob, programs, modes: Manners::default() };
    found.into_iter().map(folder).collect()
}

fn may_be_state(act: &Act) -> bool {
    act.kind.key() == RuleKey::Files && act.has(Detail::MayBeState)
}

/// Returns the hidden folders that a program made for itself, and put something in. In the project, what a
/// tool makes is the agent's work.
fn made_folders(cold: &Run) -> BTreeSet<&str> {
    let made = cold.records().filter(|(act, record)| {
        act.kind == Kind::Write && record.made.is_some() && act.succeeded() && may_be_state(act)
    });
    let (mut own, mut filled) = (BTreeSet::new(), BTreeSet::new());
    for (act, record) in made {
        let Some((root, rest)) = split_root(&act.value) else { continue };
        let Some(name) = rest.strip_prefix('/').and_then(|it| COLD.own_folder(it)) else {
            continue;
        };
        let folder = &act.value[..act.value.len() - rest.len() + 1 + name.len()];
        let is_work = root.parse() != Ok(BuiltInRoot::Home) && !record.calls.is_empty();
        if folder != &*act.value {
            filled.insert(folder);
        } else if !is_work && own_program(cold, act).is_some() {
            own.insert(folder);
        }
    }
    &own & &filled
}

/// The folder's own name may hold the checkout's, or be generated.
fn glob_for(folder: &str, cold: &Run, generated: &[VaryingName]) -> String {
    let depth = |path: &str| path.matches('/').count();
    let is_for_it = |name: &&VaryingName| {
        name.examples.contains(folder)
            && name.glob.strip_suffix("/**").is_some_and(|it| depth(it) == depth(folder))
    };
    if let Some(name) = generated.iter().find(is_for_it) {
        return name.glob.clone();
    }
    let marked = cold.speller.checkout_name.in_every_place(folder);
    escape_glob(marked.as_deref().unwrap_or(folder)) + "/**"
}

/// Returns the name of the program that acted, unless that only did what a tool call told it.
fn own_program(run: &Run, act: &Act) -> Option<String> {
    let record = act.record()?;
    let process = run.processes.get(record.process?);
    let called = short_name(process.known_as.as_ref().unwrap_or(&process.program));
    if !record.calls.is_empty() && COLD.only_does_as_told(called) {
        return None;
    }
    let names = [
        family_of(called).to_owned(),
        [ANYWHERE, family_of(short_name(&process.program))].concat(),
    ];
    let can_be_written = |name: &String| !name.trim_start_matches(ANYWHERE).contains(['*', ' ']);
    names.into_iter().find(|name| run.actors[process.id].contains(name) && can_be_written(name))
}
