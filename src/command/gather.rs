//! The runs of an unchanged agent that `init` and `baseline` start from: named, or recorded now.

use std::fs;
use std::num::NonZeroU8;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};

use super::agent::Agent;
use super::frontend::Frontend;
use super::keep_replies::{keep_from_bundles, note_accepted, note_upgraded, read_kept, refused};
use super::model_source::{NewCassette, model_of, replayed};
use super::output::unwritable;
use super::record::no_cassette;
use super::recorder::{Ended, Then, record};
use super::runs::{RunSource, read_all, settle};
use crate::bundle::{Origin, Size};
use crate::cassette::{CASSETTE, Cassette, Draft, ModelSource, Purpose, Settled};
use crate::config::Config;
use crate::diagnostic::{Code, NamedText, Problem, Problems, problem};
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
    /// If one was recorded, or was given the digests of the inputs.
    pub cassette: Option<NewCassette>,
    _scratch: Option<Scratch>,
}

/// The fewest runs that show what varies.
pub const FEWEST_TO_COMPARE: u8 = 2;
/// How far apart two replays begin, so that what follows the clock's seconds differs between them,
/// as a commit's hash does.
const LEAST_APART: Duration = Duration::from_millis(1200);

impl Runs {
    /// Runs the agent, if there is one, and stops at a run that fails. `agent` is ours, completed.
    /// `kept` is the cassette whose replies are to be kept for these runs.
    pub fn gather(
        &self,
        agent: Option<&Agent>,
        usual_count: u8,
        kept: Option<&Utf8Path>,
        max_size: Size,
        front: &dyn Frontend,
    ) -> Result<Gathered, Problems> {
        self.hint.iter().for_each(|hint| front.note(hint));
        let input = |path| RunSource::new(Origin::at(path), self.given.clone());
        let mut inputs = Vec::from_iter(self.bundles.iter().map(input));
        let old = kept.map(read_kept).transpose()?;
        let of_bundles = match &old {
            Some(_) => read_all(&inputs, &Config::default(), max_size)?,
            None => Vec::new(),
        };
        inputs.iter_mut().for_each(|input| input.is_accepted = kept.is_some());

        let (mut cassette, mut scratch) = (None, None);
        if let Some(agent) = agent {
            let settles = kept.is_some() || agent.live;
            let usual_count = if settles { FEWEST_TO_COMPARE } else { usual_count };
            let runner = Runner {
                agent,
                scratch: scratch.insert(Scratch::new(&front.invocation().temp_dir)?),
                given: &self.given,
                count: self.count.map_or(usual_count, NonZeroU8::get),
                max_size,
                front,
            };
            let replays;
            (replays, cassette) = runner.run_all(old.clone())?;
            inputs.extend(replays);
        }
        if let Some(old) = &old {
            keep_from_bundles(
                cassette.get_or_insert_with(|| old.clone()),
                old,
                &of_bundles,
                front,
            )?;
        }
        let cassette = cassette.filter(|new| old.is_none_or(|old| old.to_text() != new.to_text()));
        let path = kept.or(agent.and_then(Agent::cassette_to_record));
        let cassette =
            path.zip(cassette).map(|(path, it)| NewCassette::of(path, &it)).transpose()?;
        Ok(Gathered { inputs, cassette, _scratch: scratch })
    }
}

/// Runs one agent, as often as a command needs.
struct Runner<'a> {
    agent: &'a Agent,
    scratch: &'a Scratch,
    given: &'a Declaration,
    count: u8,
    max_size: Size,
    front: &'a dyn Frontend,
}

impl Runner<'_> {
    /// Returns the runs, with the cassette that they all fit if that is recorded now, or is `kept`.
    fn run_all(
        &self,
        kept: Option<Cassette>,
    ) -> Result<(Vec<RunSource>, Option<Cassette>), Problems> {
        let Self { agent, front, .. } = *self;
        let path = agent.options.cassette.as_deref().unwrap_or("".into());
        let replaying = |draft: &Draft| {
            let cassette = draft.to_cassette().map_err(|it| refused(it, agent.shows_prompts))?;
            let file = NamedText { name: path.to_string(), text: cassette.to_text() };
            replayed(&file.name, Some(&file), Purpose::Learn)
        };
        let (mut model, mut live, mut draft) = (model_of(agent, front)?, None, None);
        if agent.live {
            let (command, name) = (self.command(), printable(path.as_str()));
            front.note(&format!("running `{command}` under the real model, to record {name}"));
            let (input, ended) = self.run("the live run", &model, true)?;
            let recorded =
                ended.draft.ok_or_else(|| [ended.shortfalls, vec![no_cassette(path)]].concat())?;
            (model, live, draft) = (replaying(&recorded)?, Some(input), Some(recorded));
        } else if let (ModelSource::Replayed { cassette, purpose, .. }, true) =
            (&mut model, kept.is_some())
        {
            agent.flagged.add_to(cassette);
            *purpose = if cassette.schema == CASSETTE { Purpose::Test } else { Purpose::Upgrade };
        }

        let (mut inputs, mut takes, mut has_strayed) = (Vec::new(), Vec::new(), false);
        let began = Instant::now();
        for number in 1..=self.count {
            self.announce(number, &model);
            if number == 2 && draft.is_some() {
                std::thread::sleep(LEAST_APART.saturating_sub(began.elapsed()));
            }
            let (replay, ended) =
                self.run(&format!("run {number}"), &model, number == 1 && live.is_none())?;
            let (stale, others): (Problems, Problems) =
                ended.shortfalls.into_iter().partition(|it| it.code == Code::CassetteStale);
            // One that went astray is refused for that, which says more than what follows from it.
            has_strayed |= !others.is_empty();
            if let (Some(live), false) = (&live, has_strayed) {
                check_replay([live.clone(), replay.clone()], self.max_size)?;
            }
            inputs.push(replay);
            takes.extend(ended.draft.as_ref().map(|it| it.take().clone()));
            if kept.is_some() && number == 1 && !has_strayed {
                let first = ended.draft.ok_or_else(|| no_cassette(path))?;
                if kept.as_ref().is_some_and(|old| old.schema != CASSETTE) {
                    note_upgraded(first.take().failures(), front);
                } else {
                    stale.iter().for_each(|problem| note_accepted(&problem.message, front));
                }
                // Later runs get the exchanges that this one has added, and make none again.
                (model, draft) = (replaying(&first)?, Some(first));
            }
        }
        let Some(draft) = draft.filter(|_| !has_strayed) else { return Ok((inputs, None)) };
        let Settled { cassette, left_out } =
            draft.settle(&takes).map_err(|it| refused(it, agent.shows_prompts))?;
        for words in left_out {
            front.note(&format!(
                "the cassette leaves out what differed between the replays: {}",
                printable(&words)
            ));
        }
        inputs.iter_mut().for_each(|input| input.is_accepted = true);
        Ok((inputs, Some(cassette)))
    }

    fn command(&self) -> String {
        printable(&self.front.invocation().shell_line(&self.agent.command_words()).text)
            .into_owned()
    }

    fn announce(&self, number: u8, model: &ModelSource) {
        let times = match self.count {
            1 => "once".to_owned(),
            2 => "twice".to_owned(),
            count => format!("{count} times"),
        };
        let how = match model {
            ModelSource::Replayed { .. } => "under the cassette, with its tools for real",
            _ => "for real",
        };
        self.front.note(&match number {
            1 => format!("running `{}` {times}, {how}, and recording it", self.command()),
            _ => format!("run {number} of {}", self.count),
        });
    }

    fn run(
        &self,
        name: &str,
        model: &ModelSource,
        is_first: bool,
    ) -> Result<(RunSource, Ended), Problems> {
        let origin = self.scratch.place(name)?;
        let live = matches!(model, ModelSource::Recorded { .. });
        let agent = Agent { has_run: !is_first, live, ..self.agent.clone() };
        let path = origin.path.as_deref().expect("a place has a path");
        let mut ended = record(&agent, model, path, Then::GoOn, self.front)?;
        if !ended.succeeded {
            // The first problem speaks of a timeout or a crash already.
            ended.shortfalls.retain(|it| ![Code::RunTimeout, Code::RunCrashed].contains(&it.code));
            ended.shortfalls.insert(0, failed_run(name, &agent, &self.command(), &ended));
            return Err(ended.shortfalls);
        }
        Ok((RunSource::new(origin, self.given.clone()), ended))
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
    if undone.is_empty() {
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
