//! The names by which a rule's `by` knows each process. `docs/config.md` describes them.

use std::collections::{BTreeMap, BTreeSet};

use crate::knowledge::{Preset, coding_agents, family_of, is_shell, toolchain_programs};
use crate::path::short_name;
use crate::run::{ANYWHERE, BuiltInRoot, Process, Processes};

/// Returns the names of each process, in the trace's order. A program that is not installed has no
/// bare name, unless it belongs to a coding agent.
pub fn actors(processes: &Processes) -> Vec<Vec<String>> {
    let helper_folders = helper_folders(processes);
    let mut all = Vec::new();
    for (process, part) in processes.iter().zip(parts_in_coding_agents(processes)) {
        let installed = installed_name(process);
        let mut names = Vec::from_iter(installed.iter().flat_map(|name| [name, family_of(name)]));
        let folder = process.program.rsplit_once('/').map(|(folder, _)| folder);
        names.extend(folder.and_then(|folder| helper_folders.get(folder)));
        // `#!/usr/bin/env node` puts the interpreter in its script's place.
        let parent = process.parent.map(|id| processes.get(id));
        let script = parent.filter(|parent| parent.pid == process.pid).and_then(installed_name);

        let mut roles = Vec::new();
        for (name, program) in toolchain_programs() {
            if let Some(interpreter) = &program.interpreter
                && names.contains(&interpreter.as_str())
            {
                if process.command == Some(format!("{interpreter} -m {name}")) {
                    names.push(name);
                }
                if let Some(script) = script.filter(|script| family_of(script) == name) {
                    names.extend([script, name]);
                }
            }
            let mut commands = processes.ancestry(Some(process.id)).flat_map(|it| &it.command);
            if names.contains(&name) && commands.any(|command| program.upkeep.contains(command)) {
                roles.push(format!("{name}-upkeep"));
            }
        }
        roles.extend(match part {
            Some(Part::Itself(agent)) => Some(agent.to_string()),
            Some(Part::Helper(agent)) => installed.map(|name| format!("{agent}-{name}")),
            Some(Part::InTool(agent)) if coding_agent_of(process) == Some(agent) => {
                Some(format!("{agent}-in-tool"))
            }
            Some(Part::InTool(agent)) if is_shell_of_sandbox(process, agent, processes) => {
                Some(format!("{agent}-sandbox"))
            }
            Some(Part::InTool(_)) | None => None,
        });
        let file_name = short_name(&process.program);
        let in_any_folder = names.iter().copied().chain([file_name, family_of(file_name)]);
        roles.extend(in_any_folder.map(|name| [ANYWHERE, name].concat()));
        all.push(names.into_iter().map(str::to_owned).chain(roles).collect());
    }
    all
}

/// Returns the folders in which the installed programs of a run keep their helpers, with each
/// program.
fn helper_folders(processes: &Processes) -> BTreeMap<String, &'static str> {
    let mut folders = BTreeMap::new();
    for (name, program) in toolchain_programs() {
        for process in processes.iter().filter(|process| installed_name(process) == Some(name)) {
            if let Some(prefix) = process.program.strip_suffix(&format!("bin/{name}")) {
                folders
                    .extend(program.helper_folders.iter().map(|it| ([prefix, it].concat(), name)));
            }
        }
    }
    folders
}

/// What a process is to the coding agent that it descends from.
#[derive(Clone, Copy)]
enum Part {
    Itself(Preset),
    /// The agent started it.
    Helper(Preset),
    /// A shell of the agent's started it.
    InTool(Preset),
}

fn parts_in_coding_agents(processes: &Processes) -> Vec<Option<Part>> {
    let mut parts = Vec::<Option<Part>>::new();
    for process in processes.iter() {
        let parent = process.parent.map(|id| processes.get(id));
        let is_under_a_shell = parent.and_then(installed_name).is_some_and(is_shell);
        let is_a_fork = parent.is_some_and(|parent| parent.program == process.program);
        parts.push(match (parent.and_then(|parent| parts[parent.id]), coding_agent_of(process)) {
            (Some(Part::Helper(agent)), None) if is_a_fork => Some(Part::Helper(agent)),
            (Some(Part::Helper(agent)), _) if is_under_a_shell => Some(Part::InTool(agent)),
            (Some(Part::InTool(agent)), _) | (Some(Part::Helper(agent)), None) => {
                Some(Part::InTool(agent))
            }
            (_, Some(agent)) => Some(Part::Itself(agent)),
            (Some(Part::Itself(agent)), None) => Some(Part::Helper(agent)),
            (None, None) => None,
        });
    }
    parts
}

/// A tool's command starts through another program, so what it leaves running is never such a shell.
fn is_shell_of_sandbox(process: &Process, agent: Preset, processes: &Processes) -> bool {
    let Some(sandbox) = agent.data().agent.iter().flat_map(|it| &it.sandbox).next() else {
        return false;
    };
    let since_the_agent =
        processes.ancestry(Some(process.id)).take_while(|it| coding_agent_of(it).is_none());
    let names = BTreeSet::from_iter(since_the_agent.map(installed_name));
    installed_name(process) == Some("sh")
        && names == BTreeSet::from([Some("sh"), Some(sandbox.program.as_str())])
}

/// Returns the preset of the coding agent whose own program a process runs.
fn coding_agent_of(process: &Process) -> Option<Preset> {
    let paths = || process.script.iter().chain([&process.program]);
    let found = coding_agents().find(|(_, agent)| {
        installed_name(process) == Some(&agent.program)
            || agent.installed_in.iter().any(|folder| paths().any(|path| path.contains(folder)))
    });
    found.map(|(preset, _)| preset)
}

/// Returns the name of a program from `<bin>` or from the virtual environment.
fn installed_name(process: &Process) -> Option<&str> {
    let (folder, name) = process.known_as.as_deref()?.rsplit_once('/')?;
    (folder == format!("<{}>", BuiltInRoot::Bin) || folder.ends_with("/bin")).then_some(name)
}
