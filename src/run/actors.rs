//! The names by which a rule's `by` knows each process. `docs/config.md` has the table in words.

use std::collections::BTreeSet;

use super::{BuiltInRoot, CodingAgent, Process, Processes};
use crate::path::without_version;

const GIT_EXEC_PATHS: [&str; 2] = ["lib/git-core", "libexec/git-core"];
const GIT_UPKEEP: [&str; 3] = ["git gc", "git maintenance", "git fsmonitor--daemon"];
pub const SHELLS: [&str; 4] = ["sh", "dash", "bash", "zsh"];
const INTERPRETERS: [(&str, &str); 2] = [("npm", "node"), ("pip", "python")];

/// The names of each process, in the trace's order. A program that is not installed has none, unless it
/// belongs to a coding agent.
pub fn actors(processes: &Processes) -> Vec<Vec<String>> {
    let gits = processes.iter().filter(|process| installed_name(process) == Some("git"));
    let prefixes = gits.filter_map(|git| git.program.strip_suffix("bin/git"));
    let git_exec_paths: BTreeSet<_> = prefixes
        .flat_map(|prefix| GIT_EXEC_PATHS.map(|folder| format!("{prefix}{folder}")))
        .collect();
    let names_of = |(process, part): (&Process, Option<Part>)| {
        let mut names = Vec::new();
        if let Some(name) = installed_name(process) {
            names.extend([name, family_of(name)]);
        }
        if names.contains(&"python") && process.command.as_deref() == Some("python -m pip") {
            names.push("pip");
        }
        // `#!/usr/bin/env node` puts the interpreter in its script's place.
        let replaced =
            process.parent.map(|id| processes.get(id)).filter(|parent| parent.pid == process.pid);
        if let Some(script) = replaced.and_then(installed_name)
            && INTERPRETERS.iter().any(|(family, interpreter)| {
                *family == family_of(script) && names.contains(interpreter)
            })
        {
            names.extend([script, family_of(script)]);
        }
        if process
            .program
            .rsplit_once('/')
            .is_some_and(|(folder, _)| git_exec_paths.contains(folder))
        {
            names.push("git");
        }
        if names.contains(&"git") && is_upkeep(process, processes) {
            names.push("git-upkeep");
        }
        let in_agent = part.and_then(|part| match part {
            Part::Itself(agent) => Some(agent.to_string()),
            Part::Helper(agent) => Some(format!("{agent}-{}", installed_name(process)?)),
            Part::InTool(agent) => (CodingAgent::of(process, installed_name(process))
                == Some(agent))
            .then(|| format!("{agent}-in-tool")),
        });
        names.into_iter().map(str::to_owned).chain(in_agent).collect()
    };
    processes.iter().zip(parts_in_coding_agents(processes)).map(names_of).collect()
}

/// What a process is to the coding agent that it descends from.
#[derive(Clone, Copy)]
enum Part {
    Itself(CodingAgent),
    /// The agent started it.
    Helper(CodingAgent),
    /// A shell of the agent's started it. Some agents serve there as `grep`, or as part of a sandbox.
    InTool(CodingAgent),
}

fn parts_in_coding_agents(processes: &Processes) -> Vec<Option<Part>> {
    let mut parts = Vec::<Option<Part>>::new();
    for process in processes.iter() {
        let parent = process.parent.map(|id| processes.get(id));
        let is_under_a_shell =
            parent.and_then(installed_name).is_some_and(|name| SHELLS.contains(&name));
        let is_a_fork = parent.is_some_and(|parent| parent.program == process.program);
        parts.push(
            match (
                parent.and_then(|parent| parts[parent.id]),
                CodingAgent::of(process, installed_name(process)),
            ) {
                (Some(Part::Helper(agent)), None) if is_a_fork => Some(Part::Helper(agent)),
                (Some(Part::Helper(agent)), _) if is_under_a_shell => Some(Part::InTool(agent)),
                (Some(Part::InTool(agent)), _) | (Some(Part::Helper(agent)), None) => {
                    Some(Part::InTool(agent))
                }
                (_, Some(agent)) => Some(Part::Itself(agent)),
                (Some(Part::Itself(agent)), None) => Some(Part::Helper(agent)),
                (None, None) => None,
            },
        );
    }
    parts
}

/// Whether a Git process, or one that started it, is at work that Git begins by itself.
fn is_upkeep(process: &Process, processes: &Processes) -> bool {
    let mut ancestry = processes.ancestry(Some(process.id));
    ancestry.any(|it| it.command.as_deref().is_some_and(|command| GIT_UPKEEP.contains(&command)))
}

/// The name of a program from `<bin>` or from the virtual environment.
fn installed_name(process: &Process) -> Option<&str> {
    let known_as = process.known_as.as_deref()?;
    let (folder, name) = known_as.rsplit_once('/')?;
    (folder == format!("<{}>", BuiltInRoot::Bin) || folder.ends_with("/bin")).then_some(name)
}

/// The program that this one is a version or a helper of, or else itself.
pub fn family_of(name: &str) -> &str {
    match without_version(name) {
        family @ ("python" | "pip") => family,
        "git-upload-pack" | "git-receive-pack" => "git",
        "uvx" => "uv",
        "npx" => "npm",
        "nodejs" => "node",
        _ => name,
    }
}
