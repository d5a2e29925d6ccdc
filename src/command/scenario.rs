//! The scenario that stands for an agent's flags, to be stored in a config.

use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};

use super::agent::Agent;
use super::frontend::Invocation;
use crate::config::{Relayed, Scenario};
use crate::diagnostic::{Problem, problem};
use crate::knowledge::Provider;
use crate::path::resolve;
use crate::run::has_secret;

pub fn scenario_of(
    name: &str,
    agent: Option<&Agent>,
    config: &Utf8Path,
    invocation: &Invocation,
) -> Result<Scenario, Problem> {
    let Some(agent) = agent else {
        return Ok(Scenario { name: name.to_owned(), ..Scenario::default() });
    };
    if agent.command.is_empty() {
        return Err(problem!(Usage, "`init --scenario` needs the agent's command, or bundles")
            .help("End with `--record -- python agent.py`."));
    }
    if agent.options.before.iter().any(|line| invocation.mask().apply(line) != line.as_str()) {
        return Err(problem!(Usage, "`--before` holds a secret, which the config would keep")
            .help("Put the line in single quotes, with \"$NAME\" in place of the secret."));
    }
    let here =
        invocation.current_dir.as_ref().map(|here| here.to_string_lossy()).unwrap_or_default();
    let absolute =
        |path: &Utf8Path| Utf8PathBuf::from(&*resolve(Utf8Path::new(&here).join(path).as_str()));
    let folder = absolute(config).with_file_name("");
    let mut options = agent.options.clone().with_each_path(|path| {
        let way = pathdiff::diff_utf8_paths(absolute(&path), &folder).unwrap_or(path);
        if way.as_str().is_empty() { ".".into() } else { way }
    });
    options.relay = options.relay.iter().map(|relayed| with_its_url(relayed, invocation)).collect();
    let run = Some(invocation.shell_line(&agent.command_words()).text);
    Ok(Scenario { name: name.to_owned(), run, options })
}

/// Returns the agent with a relative path for each word that names a file in the config's folder, where a
/// scenario starts. An absolute one would lead every other checkout back to this one.
pub fn for_any_checkout(agent: &Agent, config: &Utf8Path, invocation: &Invocation) -> Agent {
    let mut agent = agent.clone();
    let Ok(here) = invocation.here() else { return agent };
    let folder = here.join(config.with_file_name(""));
    for word in &mut agent.command {
        let path = Path::new(word);
        if let (Ok(rest), true) = (path.strip_prefix(&folder), path.exists()) {
            *word = Path::new(".").join(rest).into();
        }
    }
    agent
}

/// With its URL, the scenario needs no variable. Credentials are left for a live run's variable to
/// give.
fn with_its_url(Relayed { variable, url }: &Relayed, invocation: &Invocation) -> Relayed {
    let held = invocation.variable(variable).filter(|url| !url.is_empty());
    let held = held.map(|url| url.to_string_lossy().trim().to_owned());
    let url = url.clone().or(held).or(Provider::of(variable).map(Provider::url));
    let public = url.and_then(|url| {
        let (scheme, rest) = url.split_once("://")?;
        let (server, tail) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        let is_public =
            |text: &&str| !has_secret(&invocation.mask().apply(&format!("http://host{text}")));
        // With a secret in its path, only the variable can give it.
        let tail = [tail, tail.split(['?', '#']).next()?].into_iter().find(is_public)?;
        Some(format!("{scheme}://{}{tail}", server.rsplit('@').next()?))
    });
    Relayed { variable: variable.clone(), url: public }
}
