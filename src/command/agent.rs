//! How to run an agent, and how a command line would say so.

use std::ffi::OsString;

use camino::{Utf8Path, Utf8PathBuf};

use super::frontend::{Frontend, Invocation};
use super::output::settled;
use super::settings::workspace::Workspace;
use super::shell::{command_of, line};
use crate::cassette::Exceptions;
use crate::config::{
    Config, KEEP_CHANGES, ListedName, NameList, OptionValue, Relayed, RunOptions, Scenario,
};
use crate::diagnostic::{Problem, problem};
use crate::gate::CassetteCommands;

/// All that `record`, `init`, `baseline` and `gate` know of the agent that they run.
#[derive(Clone, Default)]
pub struct Agent {
    /// The program and its arguments. Empty if a scenario is to give them.
    pub command: Vec<OsString>,
    pub options: RunOptions,
    /// Whether the real model answers, though there is a cassette.
    pub live: bool,
    /// Where it starts, if that is not the current directory.
    pub folder: Option<Utf8PathBuf>,
    /// The config that judges it, and the cassettes of that config.
    pub gate_files: Vec<Utf8PathBuf>,
    /// The other scenarios that replay its cassette, and whether its own scenario names that too.
    pub cassette_users: Vec<String>,
    pub has_own_cassette: bool,
    /// Whether it has a scenario or a cassette, so that its runs are undone. Any other may be real work.
    pub is_a_test: bool,
    /// What its flags say not to count of a request. A cassette that is written for it keeps that.
    pub flagged: Exceptions,
    /// Whether the new text of a stale request may go to stderr.
    pub shows_prompts: bool,
    /// Whether this command has run it already.
    pub has_run: bool,
    /// It is `None` unless this run is a cold replay.
    pub cold_start: Option<ColdStart>,
}

#[derive(Clone)]
pub struct ColdStart {
    /// A real path with nothing at it, for its home, its temporary folder and its checkout.
    pub folder: Utf8PathBuf,
    /// The real paths of the files that an ordinary replay found, and that CI may not have.
    pub used_files: Vec<String>,
    /// Those of them to which it gets links.
    pub lent_files: Vec<String>,
}

pub fn exceptions_of(options: &RunOptions) -> Exceptions {
    let ignore = options.ignore.iter().map(|pattern| pattern.0.clone()).collect();
    Exceptions { varies: options.varies.clone(), ignore }
}

impl Agent {
    /// Returns this agent, with all that the config's chosen scenario adds to it.
    pub fn complete(
        &self,
        config: &Config,
        config_path: &Utf8Path,
        invocation: &Invocation,
    ) -> Result<Self, Problem> {
        let mut agent = Self { gate_files: config.gate_files(config_path), ..self.clone() };
        if let Some(scenario) = &config.scenario {
            let folder = config_path.with_file_name("");
            agent.options = agent
                .options
                .or(&scenario.options.clone().with_each_path(|path| folder.join(path)));
            agent.folder = Some(folder).filter(|folder| !folder.as_str().is_empty());
            if agent.command.is_empty() {
                let lacking = || {
                    problem!(NoScenario, "the scenario `{}` has no `run`", scenario.name)
                        .help("Give it one, or give a bundle.")
                };
                let run = scenario.run.as_deref().ok_or_else(lacking)?;
                agent.command = command_of(run, &invocation.variables, &agent.options.relay);
            }
        }
        let real = |path: &Utf8Path| settled(path).ok();
        let cassette = agent.options.cassette.as_deref().and_then(real);
        for scenario in &config.scenarios {
            let theirs = scenario.cassette_path(config_path);
            if cassette.is_none() || theirs.as_deref().and_then(real) != cassette {
                continue;
            }
            if config.scenario_name() == Some(&scenario.name) {
                agent.has_own_cassette = true;
            } else {
                agent.cassette_users.push(scenario.name.clone());
            }
        }
        agent.check()?;
        Ok(agent)
    }

    pub fn check(&self) -> Result<(), Problem> {
        if self.live && self.options.cassette.is_none() {
            return Err(problem!(Usage, "`--live` needs a cassette")
                .help("With none, the model is live already. To record one, add `--scenario NAME` or `--cassette FILE`."));
        }
        let lists = [("store", &self.options.store), ("pass-through", &self.options.pass_through)];
        if let Some((flag, _)) = lists.iter().find(|(_, names)| !names.is_empty())
            && self.options.cassette.is_none()
        {
            return Err(problem!(Usage, "`--{flag}` needs a cassette")
                .help("With none, nothing is stored, and everything is real."));
        }
        Ok(())
    }

    /// Returns this agent, with the usual cassette of its scenario if it is to record one and has none.
    pub fn with_usual_cassette(&self, scenario: Option<&Scenario>, config: &Utf8Path) -> Self {
        let mut agent = self.clone();
        if let Some(scenario) = scenario.filter(|it| self.live && it.options.cassette.is_none()) {
            let usual = config.with_file_name("").join(Scenario::usual_cassette(&scenario.name));
            agent.options.cassette.get_or_insert(usual);
        }
        agent
    }

    /// Returns what some entries stand for, under the variables that it is run with.
    pub fn name_list(&self, entries: &[ListedName], invocation: &Invocation) -> NameList {
        let mut variables = invocation.environment();
        variables.extend(self.options.relay.iter().filter_map(Relayed::given));
        NameList::new(entries, variables)
    }

    /// Returns its cassette, if the real model is to answer in that one's place.
    pub fn cassette_to_record(&self) -> Option<&Utf8Path> {
        if self.live { self.options.cassette.as_deref() } else { None }
    }

    pub fn command_words(&self) -> Vec<String> {
        self.command.iter().map(|word| word.to_string_lossy().into_owned()).collect()
    }

    /// Returns the flags that say how to record it, as they would be typed.
    pub fn flags(&self) -> Vec<String> {
        let mut words = Vec::new();
        for (key, value) in self.options.entries() {
            let flag = format!("--{}", key.replace('_', "-"));
            words.extend(matches!(value, OptionValue::Flag(true)).then(|| flag.clone()));
            for text in value.texts() {
                if key == KEEP_CHANGES {
                    words.push(format!("{flag}={text}"));
                } else {
                    words.extend([flag.clone(), text.clone()]);
                }
            }
        }
        words.extend(self.live.then(|| "--live".to_owned()));
        words
    }

    /// Returns the end of a command that records this agent in the same way.
    pub fn arguments(&self) -> Vec<String> {
        if self.command.is_empty() {
            return self.flags();
        }
        [vec!["--record".to_owned()], self.flags(), vec!["--".to_owned()], self.command_words()]
            .concat()
    }

    /// Returns the same as a shell line. Others read a report, so `...` stands for the agent's own
    /// arguments.
    pub fn in_brief(&self, invocation: &Invocation) -> String {
        let (words, own) = (self.arguments(), self.command.len().saturating_sub(1));
        invocation.shell_line(&words[..words.len() - own]).text + if own > 0 { " ..." } else { "" }
    }

    pub fn cassette_commands(
        &self,
        workspace: &Workspace,
        invocation: &Invocation,
    ) -> CassetteCommands {
        let flags = invocation.shell_line(&workspace.flags()).text;
        let ending = |live| Self { live, ..self.clone() }.in_brief(invocation);
        CassetteCommands {
            file: self.options.cassette.as_ref().map(ToString::to_string),
            record_again: line(&["assay-diff baseline", &flags, &ending(true)]),
            keep_replies: line(&["assay-diff baseline", &flags, "--keep-replies", &ending(false)]),
        }
    }

    /// Returns the command that writes its lock afresh.
    pub fn renew_lock(&self, workspace: &Workspace, invocation: &Invocation) -> String {
        let flags = invocation.shell_line(&workspace.flags()).text;
        let ending = Self { live: false, ..self.clone() }.in_brief(invocation);
        match ending.strip_prefix("--record ") {
            Some(rest) => line(&["assay-diff baseline", &flags, "--record --runs 2", rest]),
            None => line(&["assay-diff baseline", &flags, &ending, "--runs 2"]),
        }
    }

    /// Paths are known by the work dir, so from another folder every one would seem new.
    pub fn note_other_folder(&self, workspace: &Workspace, front: &dyn Frontend) {
        if self.options.work_dir.is_none()
            && self.folder.is_none()
            && let Some(folder) = workspace.found_above()
        {
            front.note(&format!(
                "the config is in {folder}. If the lock was recorded there, add `--work-dir {folder}`."
            ));
        }
    }
}
