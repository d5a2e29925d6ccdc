//! What each file of `knowledge/` must hold. Reading one already refuses a key that is unknown or missing.

use std::collections::BTreeSet;

use regex::Regex;

use super::*;
use crate::config::Config;
use crate::diagnostic::NamedText;
use crate::kind::Kind;
use crate::path::inside;
use crate::run::ANYWHERE;
use crate::text::Word;

#[test]
fn no_two_files_have_one_preset_or_one_command() {
    assert_eq!(BTreeSet::from_iter(Preset::spellings()).len(), PRESET_FILES.len());
    let mut programs = BTreeSet::new();
    for (name, text) in COMMAND_FILES {
        for program in parse::<BTreeMap<String, serde::de::IgnoredAny>>(name, text).into_keys() {
            assert!(programs.insert(program), "{name}");
        }
    }
}

#[test]
fn each_preset_has_rules_can_be_proposed_and_names_plain_places() {
    let plain = Regex::new(r"^<(work|home|tmp)>(/[\w.-]+)*(/\*\*)?$").unwrap();
    for preset in Preset::all() {
        let data = preset.data();
        assert!(preset.rules().starts_with("[[allow]]"), "{preset} has no rule of its own");
        let has_programs = data.agent.is_some() || !data.programs.is_empty();
        assert_eq!(data.proposed_for == Occasion::OwnPrograms, has_programs, "{preset}");
        assert!(data.needs.iter().all(|name| Preset::parse(name).is_some()), "{preset}");
        let of_programs = data.programs.values().flat_map(|program| &program.sandbox_writes);
        let moved = data.moved_by.values().chain(data.moved_before_the_run_by.values());
        let own = data.programs.values().flat_map(|program| &program.own_folders);
        let own = own.chain(data.agent.iter().flat_map(|agent| &agent.own_folders));
        for place in data.sandbox_writes.iter().chain(of_programs).chain(moved).chain(own) {
            assert!(plain.is_match(place), "{preset}: {place}");
        }
    }
}

#[test]
fn each_presets_rules_can_be_read_and_are_by_programs_that_can_exist() {
    for preset in Preset::all() {
        let file = NamedText { name: "config".to_owned(), text: format!("presets = ['{preset}']") };
        let config = Config::read(Some(file)).unwrap_or_else(|it| panic!("{preset}: {it:#?}"));
        if preset.data().proposed_for != Occasion::OwnPrograms {
            continue;
        }
        for name in config.rules.iter().flat_map(|rule| &rule.conditions.by) {
            let name = name.trim_start_matches(ANYWHERE);
            let is_or_is_of = |own: &str| name == own || name.starts_with(&format!("{own}-"));
            let is_known = coding_agents().any(|(agent, _)| is_or_is_of(agent.as_str()))
                || toolchain_programs().any(|(program, _)| is_or_is_of(program))
                || is_shell(name)
                || ["bwrap", "socat"].contains(&name);
            assert!(is_known, "{preset}: no process is called `{name}`");
        }
    }
}

#[test]
fn each_coding_agent_can_be_recognised_relayed_and_sandboxed() {
    let relay = Regex::new("^[A-Z_]+=https://").unwrap();
    for (preset, agent) in coding_agents() {
        assert!(
            preset.rules().contains(&format!("by = [\"{preset}\"]")),
            "{preset} has no rule by it"
        );
        assert!(!preset.rules().contains("<agents"), "{preset}");
        assert!(agent.installed_in.iter().all(|folder| folder.starts_with('/')), "{preset}");
        assert!(relay.is_match(&agent.relay), "{preset}: `relay` is not VAR=URL");
        assert!(!preset.data().sandbox_writes.is_empty(), "{preset} has no `sandbox_writes`");
        assert!(!agent.steering.is_empty(), "{preset} has no `steering`");
        for name in agent.secrets.iter().chain(&agent.steering).chain(&agent.steering_in_home) {
            assert!(!name.starts_with(['/', '<', '~']) && !name.contains('*'), "{preset}: {name}");
            assert!(
                is_sensitive(Kind::Write, &format!("<home>/{name}"))
                    || agent.unpacks.iter().any(|folder| inside(name, folder).is_some()),
                "{preset}: {name}"
            );
        }
    }
}

#[test]
fn each_pattern_is_valid_and_matches_no_ordinary_text() {
    let of_prompts = Prompts::all(|it| &it.surroundings).chain(Prompts::all(|it| &it.late_results));
    let others = KEY_SHAPES.values().chain(&APIS.uncounted.surroundings);
    for pattern in of_prompts.chain(others.map(String::as_str)) {
        let regex = Regex::new(pattern).unwrap();
        assert!(
            !regex.is_match("You are a careful agent.\nFix the bug in /work/a.py."),
            "{pattern}"
        );
        assert_eq!(regex.captures_len(), 1, "{pattern} has a group that captures");
    }
    for start in Prompts::all(|it| &it.forks).chain(Prompts::all(|it| &it.side_calls)) {
        assert!(start.len() > 15, "{start:?} could start any message");
    }
}
