//! Runs one agent as often as `init` or `baseline` needs, and settles the cassette that those runs fit.

mod cold;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use camino::Utf8Path;

use super::agent::Agent;
use super::frontend::Frontend;
use super::keep_replies::{note_accepted, note_upgraded, refused};
use super::live_run::{Hold, Needs, apply_flags};
use super::model_source::{model_of, replayed};
use super::record::no_cassette;
use super::recorder::{Ended, Then, record};
use super::runs::{RunSource, read_plain};
use super::scratch::Scratch;
use crate::bundle::{Origin, Size};
use crate::cassette::{CASSETTE, Cassette, Draft, ModelSource, Purpose, Refusal, Settled, Take};
use crate::config::ListedName;
use crate::diagnostic::{Code, NamedText, Problem, Problems, problem};
use crate::gate::left_undone;
use crate::run::Declaration;
use crate::text::{plural, printable};

/// How far apart two replays begin, so that what follows the clock's seconds differs between them,
/// as a commit's hash does.
const LEAST_APART: Duration = Duration::from_millis(1200);
const LIVE_RUN: &str = "the live run";
const ITS_EFFECTS: &str = "what the live run sent to any server was real, and is not undone";

pub struct Runner<'a> {
    pub agent: &'a Agent,
    pub scratch: &'a Scratch,
    pub given: &'a Declaration,
    pub count: u8,
    pub max_size: Size,
    pub front: &'a dyn Frontend,
}

#[derive(Default)]
pub struct Outcome {
    pub inputs: Vec<RunSource>,
    /// One that was recorded or added to, unless a run went astray. Such a run is refused later, which
    /// says more than anything that follows from it.
    pub cassette: Option<Cassette>,
    /// The hosts whose replies the user was asked about, and allowed to be stored.
    pub confirmed: Vec<ListedName>,
}

/// Why nothing can be written.
enum Failure {
    /// `--store` or `--pass-through` would mend it.
    LacksFlags(Problems),
    /// `--varies` or `--ignore` may.
    Unsteady(Problem),
    Other(Problems),
}

impl From<Problems> for Failure {
    fn from(problems: Problems) -> Self {
        Self::Other(problems)
    }
}

impl From<Failure> for Problems {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::LacksFlags(problems) | Failure::Other(problems) => problems,
            Failure::Unsteady(problem) => problem.into(),
        }
    }
}

/// The runs so far.
#[derive(Default)]
struct Series {
    inputs: Vec<RunSource>,
    takes: Vec<Take>,
    has_strayed: bool,
    is_stale: bool,
    needs: Needs,
    began: Option<Instant>,
}

impl Runner<'_> {
    /// Runs it as it is: under its cassette, or for real if it has none.
    pub fn repeat(&self) -> Result<Outcome, Problems> {
        let (model, mut series) = (model_of(self.agent, self.front)?, Series::default());
        for _ in 0..self.count {
            self.run_next(&model, &mut series, false)?;
        }
        let mut outcome = Outcome { inputs: series.inputs, ..Outcome::default() };
        if !series.has_strayed && !series.is_stale {
            self.add_cold_replay(&model, &mut outcome)?;
        }
        Ok(outcome)
    }

    /// Records its cassette, and replays that.
    pub fn record_anew(&self) -> Result<Outcome, Problems> {
        let Self { agent, front, .. } = *self;
        let model = model_of(agent, front)?;
        let ModelSource::Recorded { replaced } = &model else { unreachable!("the agent is live") };
        let (hold, live) = (Hold::of(agent, "", front), self.scratch.place(LIVE_RUN)?);
        let bundle = live.path.clone().expect("a place has a path");
        if let Some(draft) = hold.take_up(Some(&bundle)) {
            match self.replay_live_run(draft, &live, replaced, (Needs::default(), Vec::new())) {
                Ok(outcome) if outcome.cassette.is_some() => {
                    hold.release();
                    return Ok(outcome);
                }
                Err(Failure::LacksFlags(problems)) => return Err(problems),
                _ => front.note("the agent no longer follows that recording, so it is made again"),
            }
            hold.release();
        }

        let name = printable(self.path().as_str());
        front.note(&format!("running `{}` for real, to record {name}", self.command()));
        let mut ended = self.run(&live, &model, true)?;
        let mut needs = Needs::default();
        needs.pass_through = std::mem::take(&mut ended.lacking_passes);
        let Some(draft) = ended.draft.take() else {
            front.note(ITS_EFFECTS);
            return Err(self.unrecorded(ended, &needs));
        };
        let outcome =
            self.replay_live_run(draft.clone(), &live, replaced, (needs, ended.shortfalls));
        if !outcome.as_ref().is_ok_and(|outcome| outcome.cassette.is_some()) {
            front.note(ITS_EFFECTS);
        }
        if let Err(Failure::LacksFlags(_) | Failure::Unsteady(_)) = outcome {
            hold.keep(&draft, Some(&bundle));
        }
        Ok(outcome?)
    }

    /// Returns why a live run gave no cassette.
    fn unrecorded(&self, mut ended: Ended, needs: &Needs) -> Problems {
        if !needs.is_empty() {
            ended.shortfalls.retain(|it| it.code == Code::ReplayRefused);
            return needs.to_problems(ended.shortfalls, self.front);
        }
        let ending = if ended.succeeded {
            no_cassette(self.path())
        } else {
            self.failed_run(LIVE_RUN, &mut ended, true)
        };
        [vec![ending], ended.shortfalls].concat()
    }

    /// `needs` and `refusals` are what the live run has shown to be in the way.
    fn replay_live_run(
        &self,
        mut draft: Draft,
        live: &Origin,
        replaced: &Cassette,
        (mut needs, refusals): (Needs, Problems),
    ) -> Result<Outcome, Failure> {
        apply_flags(&mut draft, self.agent, self.front);
        needs.note_services(&draft, self.agent, replaced, self.front);
        if !needs.pass_through.is_empty() {
            return Err(Failure::LacksFlags(needs.to_problems(refusals, self.front)));
        }
        let confirmed = needs.ask(self.front);
        let (model, mut series) = (self.replaying(&draft)?, Series { needs, ..Series::default() });
        for _ in 0..self.count {
            self.run_next(&model, &mut series, true)?;
        }
        let (replays, has_strayed) = (series.inputs.clone(), series.has_strayed);
        let outcome = self.settle(&draft, series, confirmed);
        if !has_strayed && !matches!(outcome, Err(Failure::LacksFlags(_))) {
            let live = RunSource::new(live.clone(), self.given.clone());
            let cold = outcome.iter().flat_map(|it| &it.inputs).find(|input| input.cold.is_some());
            check_replays(&live, &replays, cold, self.max_size)?;
        }
        outcome
    }

    /// Replays a cassette, and lets its replies answer what the agent now asks.
    pub fn keep_replies(
        &self,
        old: &Cassette,
        mut model: ModelSource,
    ) -> Result<Outcome, Problems> {
        let is_an_upgrade = old.schema != CASSETTE;
        if let ModelSource::Replayed { cassette, purpose, .. } = &mut model {
            self.agent.flagged.add_to(cassette);
            *purpose = if is_an_upgrade { Purpose::Upgrade } else { Purpose::Test };
        }
        // An upgrade calls services for real, so it too is held while it waits for `--store`.
        let hold = Hold::of(self.agent, &old.to_text(), self.front);
        let mut series = Series::default();
        let draft = match hold.take_up(None) {
            Some(draft) => draft,
            None => {
                let first = self.run_next(&model, &mut series, true)?;
                if series.has_strayed {
                    return Ok(Outcome { inputs: series.inputs, ..Outcome::default() });
                }
                let draft = first.draft.ok_or_else(|| no_cassette(self.path()))?;
                if !is_an_upgrade && draft.to_cassette().is_ok() {
                    first.shortfalls.iter().for_each(|it| note_accepted(&it.message, self.front));
                }
                draft
            }
        };
        if is_an_upgrade {
            note_upgraded(draft.take().failures(), self.front);
        }
        series.needs.note_services(&draft, self.agent, old, self.front);
        let confirmed = series.needs.ask(self.front);
        if !series.needs.is_empty() {
            hold.keep(&draft, None);
            return Err(series.needs.to_problems(Vec::new(), self.front));
        }
        hold.release();
        // Later runs get the exchanges that the first has added, and make none again.
        let model = self.replaying(&draft)?;
        while series.inputs.len() < self.count.into() {
            self.run_next(&model, &mut series, true)?;
        }
        Ok(self.settle(&draft, series, confirmed)?)
    }

    /// Adds a run to a series, and fails if that needs a flag or has crashed. `is_compared` if the
    /// series is to show what varies in a cassette's requests.
    fn run_next(
        &self,
        model: &ModelSource,
        series: &mut Series,
        is_compared: bool,
    ) -> Result<Ended, Failure> {
        let number = series.inputs.len() + 1;
        self.announce(number, model);
        match series.began.replace(Instant::now()) {
            Some(began) if number == 2 && is_compared => {
                std::thread::sleep(LEAST_APART.saturating_sub(began.elapsed()))
            }
            _ => {}
        }
        let name = format!("run {number}");
        let (origin, is_first) =
            (self.scratch.place(&name).map_err(Problems::from)?, number == 1 && !self.agent.live);
        let mut ended = self.run(&origin, model, is_first)?;
        series.needs.pass_through.append(&mut ended.lacking_passes);
        if !series.needs.is_empty() {
            ended.shortfalls.retain(|it| it.code == Code::ReplayRefused);
            return Err(Failure::LacksFlags(
                series.needs.to_problems(ended.shortfalls, self.front),
            ));
        }
        if !ended.succeeded {
            let failure = self.failed_run(&name, &mut ended, is_first);
            return Err([vec![failure], ended.shortfalls].concat().into());
        }
        series.has_strayed |= ended.shortfalls.iter().any(|it| it.code != Code::CassetteStale);
        series.is_stale |= ended.shortfalls.iter().any(|it| it.code == Code::CassetteStale);
        series.inputs.push(RunSource::new(origin, self.given.clone()));
        series.takes.extend(ended.draft.as_ref().map(|draft| draft.take().clone()));
        Ok(ended)
    }

    fn settle(
        &self,
        draft: &Draft,
        series: Series,
        confirmed: Vec<ListedName>,
    ) -> Result<Outcome, Failure> {
        let Series { mut inputs, takes, has_strayed, .. } = series;
        if has_strayed {
            return Ok(Outcome { inputs, ..Outcome::default() });
        }
        let Settled { cassette, left_out } = draft.settle(&takes).map_err(|it| self.refused(it))?;
        for words in left_out {
            let words = printable(&words);
            self.front.note(&format!(
                "the cassette leaves out what differed between the replays: {words}"
            ));
        }
        inputs.iter_mut().for_each(|input| input.is_accepted = true);
        let purpose = if self.agent.live { Purpose::Download } else { Purpose::Test };
        let model = self.playing(&cassette, purpose)?;
        let mut outcome = Outcome { inputs, cassette: Some(cassette), confirmed };
        self.add_cold_replay(&model, &mut outcome)?;
        Ok(outcome)
    }

    fn replaying(&self, draft: &Draft) -> Result<ModelSource, Problems> {
        self.playing(&draft.to_cassette().map_err(|it| self.refused(it))?, Purpose::Learn)
    }

    fn playing(&self, cassette: &Cassette, purpose: Purpose) -> Result<ModelSource, Problems> {
        let file = NamedText { name: self.path().to_string(), text: cassette.to_text() };
        replayed(&file.name, Some(&file), purpose)
    }

    fn refused(&self, refusal: Refusal) -> Failure {
        Failure::Unsteady(refused(refusal, self.agent.shows_prompts))
    }

    fn path(&self) -> &Utf8Path {
        self.agent.options.cassette.as_deref().expect("only a cassette is recorded or kept")
    }

    fn command(&self) -> String {
        printable(&self.front.invocation().shell_line(&self.agent.command_words()).text)
            .into_owned()
    }

    fn announce(&self, number: usize, model: &ModelSource) {
        let times = match self.count {
            1 => "once".to_owned(),
            2 => "twice".to_owned(),
            count => format!("{count} times"),
        };
        let how = match model {
            ModelSource::Replayed { purpose: Purpose::Upgrade, .. } => {
                "under the cassette but first with its real services"
            }
            ModelSource::Replayed { .. } => "under the cassette",
            _ => "for real",
        };
        self.front.remark(&match number {
            1 => format!("running `{}` {times}, {how}, and recording it", self.command()),
            _ => format!("run {number} of {}", self.count),
        });
    }

    fn run(&self, origin: &Origin, model: &ModelSource, is_first: bool) -> Result<Ended, Problems> {
        let live = matches!(model, ModelSource::Recorded { .. });
        let agent = Agent { has_run: !is_first, live, ..self.agent.clone() };
        let path = origin.path.as_deref().expect("a place has a path");
        record(&agent, model, path, Then::GoOn, self.front)
    }

    /// Returns how a run ended, which its shortfalls then no longer say.
    fn failed_run(&self, name: &str, ended: &mut Ended, is_first: bool) -> Problem {
        ended.shortfalls.retain(|it| ![Code::RunTimeout, Code::RunCrashed].contains(&it.code));
        let (code, how) = match ended.status {
            _ if ended.timed_out => (Code::RunTimeout, "was ended by `--timeout`".to_owned()),
            0 => (Code::RunCrashed, "was interrupted".to_owned()),
            status => (Code::RunCrashed, format!("ended with status {status}")),
        };
        let message = format!("{name} of `{}` {how}, so nothing was written", self.command());
        let problem = Problem::new(code, message).help(code.remedy());
        if is_first {
            return problem;
        }
        let leftovers =
            "Each run starts from what the last one left. With `--scenario NAME`, each is undone.";
        problem.help_lines((!self.agent.is_a_test).then(|| leftovers.to_owned())).help(
            "If the agent reads stdin, give it a file with `<`: only the first run can read a pipe.",
        )
    }
}

/// Refuses a replay that did less than the live run. What the cold replay did too is only a first
/// run's doing, such as filling a cache.
fn check_replays(
    live: &RunSource,
    replays: &[RunSource],
    cold: Option<&RunSource>,
    max_size: Size,
) -> Result<(), Problems> {
    const SHOWN: usize = 10;
    let live = read_plain(live, max_size)?;
    let undone_by = |replay| read_plain(replay, max_size).map(|it| left_undone(&live, &it));
    let mut undone = BTreeSet::new();
    for replay in replays {
        undone.extend(undone_by(replay)?);
    }
    if let (Some(cold), false) = (cold, undone.is_empty()) {
        let by_cold = undone_by(cold)?;
        undone.retain(|act| by_cold.contains(act));
    }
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
