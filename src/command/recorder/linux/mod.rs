//! Runs an agent under the recorder, and writes its bundle.

mod before;
mod capture;
mod test_run;
mod undo;

use std::hash::BuildHasher;
use std::io::{stderr, stdin};
use std::os::fd::{AsRawFd, RawFd};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use camino::Utf8Path;
use rustix::fs::{SeekFrom, seek};

use self::before::run_before;
use self::capture::Capture;
pub use self::test_run::await_other_tests;
pub use self::undo::undo;
use super::{Ended, Then};
use crate::cassette::{ModelSource, Played, Purpose, new_text};
use crate::command::agent::{Agent, ColdStart, exceptions_of};
use crate::command::frontend::{Frontend, Invocation};
use crate::command::output::staged::Staged;
use crate::command::output::{Target, open_stream, unwritable};
use crate::diagnostic::{Problem, Problems, problem};
use crate::git::Checkout;
use crate::record::{
    self, Ending, Journal, Mark, RecordedRun, Request, SignalState, Signals, TimeLimits, Undoing,
};
use crate::report::text::unpainted;
use crate::run::{Runtime, Shortfall, ShortfallCause};
use crate::text::{Word, printable};

const USUAL_LINGER: Duration = Duration::from_secs(5);

pub fn record(
    agent: &Agent,
    model: &ModelSource,
    output: &Utf8Path,
    then: Then,
    front: &dyn Frontend,
) -> Result<Ended, Problems> {
    let fail = |error| unwritable(output, &error);
    // All that can fail is tried before the command runs. The trial file is gone again by
    // then, so the command never sees it.
    let stream = match &Target::new(output) {
        Target::Stdout => {
            let problem = problem!(Usage, "stdout belongs to the command");
            return Err(problem.help("Give `-o` a file.").into());
        }
        Target::Stream(path) => Some(open_stream(path).map_err(fail)?),
        Target::File(path) => Staged::beside(path).map(|_| None)?,
    };
    let (signal_state, input_start) = (SignalState::current(), rustix::fs::tell(stdin()));
    let (turn, mut journal) =
        test_run::begin(agent, model, &work_dir(agent, front.invocation())?, front)?;
    // From here on, no signal but SIGKILL keeps the run from being undone.
    let recording = run(agent, model, then, Signals::hold(), journal.as_mut(), front);
    // Also after an error, since a suite goes on to its next scenario.
    let _restore = RestoreOnDrop((then == Then::GoOn).then_some((signal_state, input_start.ok())));
    if let Some(journal) = journal {
        test_run::carry_out(Undoing::plan(journal), front);
    }
    drop(turn);
    let (mut recording, lacking_files) = recording?;
    let (ending, warnings) = (recording.ending, recording.warnings());
    // What was refused may yet be let through, and the recording then be of use.
    let is_mendable = |it: &Shortfall| it.cause == ShortfallCause::ReplayRefused;
    let is_sound = ending.succeeded() && recording.shortfalls.iter().all(is_mendable);
    let lacking_passes = recording.lacking_passes();
    let draft = recording.taped.draft.take().filter(|_| is_sound || !agent.live);
    if !matches!(model, ModelSource::Replayed { purpose: Purpose::Learn, .. }) {
        show_new_text(&recording.taped.played, agent, front);
    }
    if let Some(note) = recording.note_on_daemons() {
        front.remark(&printable(&note));
    }
    let shortfalls = recording.shortfalls.iter();
    let shortfalls = shortfalls.map(|it| Problem::new(it.cause.code(), &it.detail)).collect();
    if let Some(stream) = stream {
        recording.write(stream).map_err(fail)?;
    } else {
        let file = Staged::beside(output)?;
        recording.write(file.content()).map_err(fail)?;
        file.commit()?;
    }
    front.warn(&warnings);
    let (status, succeeded) = (ending.status(), ending.succeeded());
    let Ending { timed_out, interrupted, .. } = ending;
    Ok(Ended {
        status,
        succeeded,
        timed_out,
        interrupted,
        lacking_files,
        shortfalls,
        lacking_passes,
        draft,
    })
}

/// Lets another run start as this one did: with these signals, and at this place of a file on stdin.
struct RestoreOnDrop(Option<(SignalState, Option<u64>)>);

impl Drop for RestoreOnDrop {
    fn drop(&mut self) {
        if let Some((signal_state, input_start)) = self.0 {
            signal_state.restore();
            input_start.map(|start| seek(stdin(), SeekFrom::Start(start)));
        }
    }
}

/// Shows the text that a cassette was not recorded with, where it may be seen.
fn show_new_text(played: &Played, agent: &Agent, front: &dyn Frontend) {
    let lines = new_text(&played.stale);
    if agent.shows_prompts {
        lines.iter().for_each(|line| front.remark(line));
    } else if !lines.is_empty() {
        front.remark("a request has new text, which may be private. `--show-prompts` shows it.");
    }
}

/// Runs the `before` line and the agent, which share the timeout. It also returns the files that a cold
/// replay lacked.
fn run(
    agent: &Agent,
    model: &ModelSource,
    then: Then,
    signals: Signals,
    mut journal: Option<&mut Journal>,
    front: &dyn Frontend,
) -> Result<(RecordedRun, Vec<String>), Problem> {
    let (began, invocation) = (Instant::now(), front.invocation());
    let capture = front.transcript().map(|_| Capture::start()).transpose().map_err(|error| {
        problem!(CannotRecord, "cannot collect the agent's output: {error}")
            .help("Set TMPDIR to a writable directory. Nothing was run.")
    })?;
    let timeout = agent.options.timeout.and_then(|limit| limit.0).filter(|limit| !limit.is_zero());
    let linger = agent.options.linger.map_or(Some(USUAL_LINGER), |limit| limit.0);
    let mut lacking_files = Vec::new();
    let run_both = || {
        if let Some(journal) = journal.as_deref_mut() {
            let (mark, log) = (Mark::of(&work_dir(agent, invocation)?), capture.as_ref());
            run_before(agent, timeout, mark, &signals, journal, log.map(|it| &it.file), front)?;
        }
        let prints_to = match &capture {
            Some(capture) => Some(capture.pipe.as_raw_fd()),
            None => (then == Then::GoOn).then(|| stderr().as_raw_fd()),
        };
        let limits = TimeLimits { began, timeout, linger };
        let mut request = request(agent, model, prints_to, limits, front)?;
        if let Some(start) = &agent.cold_start {
            lacking_files = start_cold(&mut request, start, invocation.here()?)?;
        }
        record::record(request, signals, journal, |note| front.note(note))
    };
    let recording = run_both();
    if let Some((transcript, capture)) = front.transcript().zip(capture) {
        let mask = recording
            .as_ref()
            .map_or_else(|_| invocation.secrets().mask(), |it| it.all_secrets.mask());
        // A colour in the middle of a secret would hide it from the mask.
        let output = unpainted(&capture.finish());
        let mut transcript = transcript.borrow_mut();
        transcript.output += &mask.apply(&output);
        transcript.was_interrupted |= recording.as_ref().is_ok_and(|it| it.ending.interrupted);
    }
    Ok((recording?, lacking_files))
}

/// `before` has run in the user's own checkout, since what it installs may point to where it ran.
fn start_cold(
    request: &mut Request,
    start: &ColdStart,
    here: &Path,
) -> Result<Vec<String>, Problem> {
    let began = Instant::now();
    let lacking = record::move_to_cold_start(request, start.folder.as_ref(), here)
        .and_then(|()| record::lacking_files(request, &start.used_files, &start.lent_files));
    request.limits.began += began.elapsed();
    lacking.map_err(|error| problem!(ColdStart, "the checkout cannot be copied: {error}"))
}

/// Keeps a copy of a file that is about to be replaced, and returns where.
pub fn keep_original(file: &Utf8Path, invocation: &Invocation) -> Result<PathBuf, Problem> {
    let here = invocation.here()?;
    test_run::site_of(here, invocation).keep_original(&here.join(file))
}

/// Returns the private folder in which a failed command has left its recording, under this name.
pub fn held_folder(name: &str, invocation: &Invocation) -> Option<PathBuf> {
    test_run::site_of(invocation.here().ok()?, invocation).held_folder(name)
}

pub fn new_held_folder(name: &str, invocation: &Invocation) -> std::io::Result<PathBuf> {
    let here = invocation.here().map_err(|problem| std::io::Error::other(problem.message))?;
    test_run::site_of(here, invocation).new_held_folder(name)
}

/// The agent may be the one to create it.
fn real(path: &Utf8Path, here: &Path) -> PathBuf {
    let path = here.join(path);
    path.canonicalize().unwrap_or_else(|_| path.components().collect())
}

fn work_dir(agent: &Agent, invocation: &Invocation) -> Result<PathBuf, Problem> {
    let named = agent.options.work_dir.as_deref().or(agent.folder.as_deref());
    Ok(real(named.unwrap_or(".".into()), invocation.here()?))
}

fn request(
    agent: &Agent,
    model: &ModelSource,
    prints_to: Option<RawFd>,
    limits: TimeLimits,
    front: &dyn Frontend,
) -> Result<Request, Problem> {
    let invocation = front.invocation();
    let (here, options) = (invocation.here()?, &agent.options);
    let folder = agent.folder.as_deref().map(|folder| real(folder, here));
    let mut environment = invocation.variables.clone();
    let working_dir = environment.iter_mut().find(|(name, _)| name == "PWD");
    if let Some(((_, value), folder)) = working_dir.zip(folder.as_ref()) {
        *value = folder.into();
    }
    let gate_files = agent.gate_files.iter().chain(&options.cassette);
    // A scenario's command is not among our own arguments.
    let mut secrets = invocation.secrets();
    secrets.learn_command(&agent.command_words());
    let now = (invocation.now)();
    let random = std::hash::RandomState::new().hash_one(now) as u32;
    let shim = |name| Runtime::parse(name).map_or(name, |runtime| runtime.shim()).to_owned();
    let work_dir = work_dir(agent, invocation)?;
    Ok(Request {
        run_id: format!("run_{}_{random:08x}", now.strftime("%Y%m%dT%H%M%SZ")),
        program: find_program(agent, folder.as_deref().unwrap_or(here), invocation)?,
        command: agent.command.clone(),
        environment,
        folder,
        shim: options.runtime.as_deref().map(shim),
        checkout: Checkout::at(&work_dir),
        policy_log: options.policy_decision_log.clone(),
        secrets,
        relayed: options.relay.clone(),
        model: model.clone(),
        is_intercepted: options.cassette.is_some(),
        pass_through: options.pass_through.clone(),
        before: options.before.as_ref().map(|_| Mark::of(&work_dir)),
        cold_start: None,
        work_dir,
        exceptions: exceptions_of(options),
        now: invocation.now,
        gate_files: gate_files.map(|path| real(path, here)).collect(),
        limits,
        keep_all: options.keep_all,
        allows_io_uring: options.io_uring,
        prints_to,
        keeps_output: front.transcript().is_some(),
    })
}

fn find_program(agent: &Agent, here: &Path, invocation: &Invocation) -> Result<PathBuf, Problem> {
    let (program, path) = (&agent.command[0], invocation.variable("PATH"));
    let found = which::which_in(program, path, here).map_err(|_| {
        // A whole command line may have been given as one word.
        let name = invocation.mask().apply_to_command(&[program.display().to_string()]).concat();
        problem!(CannotRecord, "the command `{name}` is not found, or is not executable")
            .help("Check its name, its mode and PATH. Nothing was run.")
            .help("No shell reads the command: give it as separate words, and set variables with `env`.")
    })?;
    // A script sees this path as its own name, so one that was given stays as it is.
    Ok(if program.as_encoded_bytes().contains(&b'/') { program.into() } else { found })
}
