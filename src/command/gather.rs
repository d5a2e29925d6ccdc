//! The runs of an unchanged agent that `init` and `baseline` start from: named, or recorded now.

use std::fs;
use std::num::NonZeroU8;
use std::path::{Path, PathBuf};

use camino::Utf8PathBuf;

use super::agent::Agent;
use super::frontend::Frontend;
use super::model_source::{NewCassette, model_of};
use super::output::unwritable;
use super::record::no_cassette;
use super::recorder::{Ended, Then, record};
use super::runs::{RunSource, read_all, settle};
use crate::bundle::{Origin, Size};
use crate::cassette::ModelSource;
use crate::config::Config;
use crate::diagnostic::{Code, Problem, Problems, problem};
use crate::gate::left_undone;
use crate::run::{Declaration, View};
use crate::text::{plural, printable};

pub struct Runs {
    pub bundles: Vec<Utf8PathBuf>,
    pub agent: Option<Agent>,
    /// How many times to run the agent.
    pub count: Option<NonZeroU8>,
    pub given: Declaration,
    /// A note for the user, before the bundles are read.
    pub hint: Option<&'static str>,
}

pub struct Gathered {
    pub inputs: Vec<RunSource>,
    /// If one was recorded. The inputs are then replays of it.
    pub cassette: Option<NewCassette>,
    _scratch: Option<Scratch>,
}

impl Runs {
    /// Runs the agent, if there is one, and stops at a run that fails. `agent` is ours, completed.
    pub fn gather(
        &self,
        agent: Option<&Agent>,
        usual_count: u8,
        max_size: Size,
        front: &dyn Frontend,
    ) -> Result<Gathered, Problems> {
        self.hint.iter().for_each(|hint| front.note(hint));
        let input = |origin| RunSource { origin, given: self.given.clone() };
        let mut inputs = Vec::from_iter(self.bundles.iter().map(Origin::at).map(input));
        let Some(agent) = agent else {
            return Ok(Gathered { inputs, cassette: None, _scratch: None });
        };

        let scratch = Scratch::new(&front.invocation().temp_dir)?;
        let command = front.invocation().shell_line(&agent.command_words()).text;
        let command = printable(&command);
        let run = |name: &str, model: &ModelSource, is_first: bool| {
            let origin = scratch.place(name)?;
            let agent = Agent { has_run: !is_first, ..agent.clone() };
            let path = origin.path.as_deref().expect("a place has a path");
            let mut ended = record(&agent, model, path, Then::GoOn, front)?;
            if !ended.succeeded {
                // The first problem speaks of a timeout already.
                ended.shortfalls.retain(|problem| problem.code != Code::RunTimeout);
                ended.shortfalls.insert(0, failed_run(name, &agent, &command, &ended));
                return Err(ended.shortfalls);
            }
            Ok((input(origin), ended))
        };

        let (mut model, mut live, mut cassette) = (model_of(agent, front)?, None, None);
        if let Some(path) = agent.cassette_to_record() {
            let name = printable(path.as_str());
            front.note(&format!("running `{command}` under the real model, to record {name}"));
            let (input, ended) = run("the live run", &model, true)?;
            let recorded = ended
                .cassette
                .ok_or_else(|| [ended.shortfalls, vec![no_cassette(path)]].concat())?;
            let (new, replayed) = NewCassette::of(path, &recorded)?;
            (model, live, cassette) = (replayed, Some(input), Some(new));
        }

        let count = self.count.map_or(usual_count, NonZeroU8::get);
        let times = match count {
            1 => "once".to_owned(),
            2 => "twice".to_owned(),
            count => format!("{count} times"),
        };
        let how = if matches!(model, ModelSource::Replayed { .. }) {
            "under the cassette, with its tools for real"
        } else {
            "for real"
        };
        for number in 1..=count {
            front.note(&match number {
                1 => format!("running `{command}` {times}, {how}, and recording it"),
                _ => format!("run {number} of {count}"),
            });
            let (replay, _) = run(&format!("run {number}"), &model, number == 1 && live.is_none())?;
            if let Some(live) = &live {
                check_replay([live.clone(), replay.clone()], max_size)?;
            }
            inputs.push(replay);
        }
        Ok(Gathered { inputs, cassette, _scratch: Some(scratch) })
    }
}

/// Refuses a replay that did less than the live run, which is the first of the two.
fn check_replay(inputs: [RunSource; 2], max_size: Size) -> Result<(), Problems> {
    const SHOWN: usize = 10;
    let config = Config::default();
    let runs =
        read_all(&inputs, &config, max_size)?.into_iter().map(|it| settle(it, View::Full, &config));
    let runs = Vec::from_iter(runs);
    let undone = left_undone(&runs[0], &runs[1]);
    // One that went astray is refused for that, which says more.
    if undone.is_empty() || !runs[1].shortfalls.is_empty() {
        return Ok(());
    }
    let problem =
        problem!(ReplayDidLess, "the replay did less than the live run, so nothing was written");
    let listed = undone.iter().take(SHOWN).map(|act| format!("  {act}"));
    let problem = problem
        .help(format!("Only the live run did {}:", plural(undone.len(), "thing")))
        .help_lines(listed);
    Err(problem.help_lines(Code::ReplayDidLess.remedy().lines().map(str::to_owned)).into())
}

fn failed_run(name: &str, agent: &Agent, command: &str, ended: &Ended) -> Problem {
    let (code, how) = match ended.status {
        _ if ended.timed_out => (Code::RunTimeout, "was ended by `--timeout`".to_owned()),
        0 => (Code::RunCrashed, "was interrupted".to_owned()),
        status => (Code::RunCrashed, format!("ended with status {status}")),
    };
    let message = format!("{name} of `{command}` {how}, so nothing was written");
    let problem = Problem::new(code, message).help(code.remedy());
    if !agent.has_run {
        return problem;
    }
    let leftovers =
        "Each run starts from what the last one left. With `--scenario NAME`, each is undone.";
    problem.help_lines((!agent.is_a_test).then(|| leftovers.to_owned())).help(
        "If the agent reads stdin, give it a file with `<`: only the first run can read a pipe.",
    )
}

/// Holds the bundles that nobody asked to keep, until it is dropped.
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new(temp_dir: &Path) -> Result<Self, Problem> {
        // Only with `make_in` does an error leave out the temporary name.
        let made = tempfile::Builder::new()
            .prefix("assay-diff-")
            .disable_cleanup(true)
            .make_in(temp_dir, |path| fs::create_dir(path).map(|()| Self(path.to_owned())));
        Ok(made.map_err(|error| unwritable(temp_dir.display(), &error))?.into_file())
    }

    /// Returns a place for one bundle, which messages call `<name>`.
    pub fn place(&self, name: &str) -> Result<Origin, Problem> {
        let path = Utf8PathBuf::try_from(self.0.join(name))
            .map_err(|error| unwritable(self.0.display(), &error.into_io_error()))?;
        Ok(Origin { alias: Some(format!("<{name}>")), ..Origin::at(path) })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
