//! Records an agent into a file, for `record` and for `--record`.

use std::io::Write;

use camino::Utf8Path;

use super::agent::Agent;
use super::frontend::Frontend;
use super::model_source::{NewCassette, model_of};
use super::output::staged::Staged;
use super::output::{Target, check_targets, unwritable};
use super::settings::workspace::Workspace;
use crate::cassette::{Cassette, ModelSource};
use crate::diagnostic::{Problem, Problems, problem};
use crate::text::printable;

/// What this process does once the recording is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Then {
    Exit,
    /// It has a result of its own for stdout, so the agent prints to stderr.
    GoOn,
}

pub struct Ended {
    /// As a shell reports it.
    pub status: u8,
    pub succeeded: bool,
    pub timed_out: bool,
    /// What the recorder knows to have kept the agent from its work.
    pub shortfalls: Problems,
    /// If one was to be recorded, and the run did not fail.
    pub cassette: Option<Cassette>,
}

/// Returns the command's own exit status. Only a scenario has a workspace.
pub fn run(
    agent: &Agent,
    workspace: Option<&Workspace>,
    output: &Utf8Path,
    front: &dyn Frontend,
) -> Result<u8, Problems> {
    let agent = match workspace {
        Some(workspace) => {
            agent.complete(&workspace.read_rules()?, &workspace.config, front.invocation())?
        }
        None => agent.check().map(|()| agent.clone())?,
    };
    let path = agent.options.cassette.as_deref();
    let read = workspace.into_iter().flat_map(Workspace::files).chain(path.map(Utf8Path::to_owned));
    check_targets([&Target::new(output)], &Vec::from_iter(read))?;
    let ended = record(&agent, &model_of(&agent, front)?, output, Then::Exit, front)?;
    front.warn(&ended.shortfalls);
    match (agent.cassette_to_record(), &ended.cassette) {
        (None, _) => {}
        (Some(path), None) if ended.status == 0 => return Err(no_cassette(path).into()),
        (Some(path), None) => front.warn(&[no_cassette(path)]),
        (Some(path), Some(cassette)) => {
            let (new, _) = NewCassette::of(path, cassette)?;
            let file = Staged::beside(path)?;
            file.content().write_all(new.text.as_bytes()).map_err(|it| unwritable(path, &it))?;
            file.commit()?;
            front.note(&format!("wrote the cassette {}", printable(path.as_str())));
        }
    }
    Ok(ended.status)
}

pub fn no_cassette(path: &Utf8Path) -> Problem {
    problem!(
        ModelFailed,
        "{path} was not written: the run failed, or not every reply of the model could be read"
    )
    .help("Mend what went wrong in the run, and record again.")
}

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
pub fn record(
    _: &Agent,
    _: &ModelSource,
    _: &Utf8Path,
    _: Then,
    front: &dyn Frontend,
) -> Result<Ended, Problems> {
    let (os, arch) = front.invocation().os_and_arch;
    let help = "Record in a Linux container, VM or CI job. All else works here. Nothing was run.";
    Err(problem!(
        CannotRecord,
        "recording needs Linux on x86-64 or arm64, and this is {os} on {arch}"
    )
    .help(help)
    .into())
}

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
pub use linux::record;

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod linux {
    use std::hash::BuildHasher;
    use std::io::stdin;
    use std::path::{Path, PathBuf};
    use std::time::Duration;

    use rustix::fs::{SeekFrom, seek};

    use super::{Agent, Ended, Frontend, ModelSource, Problem, Problems, Then, Utf8Path, problem};
    use crate::command::before::run_with_before;
    use crate::command::frontend::Invocation;
    use crate::command::output::staged::Staged;
    use crate::command::output::{Target, open_stream, unwritable};
    use crate::record::{self, Request, SignalState, TimeLimits};
    use crate::run::Runtime;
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
        let (signals, input_start) = (SignalState::current(), rustix::fs::tell(stdin()));
        let recording = run_with_before(agent, front, || {
            let request = request(agent, model, then, front.invocation())?;
            record::record(request, |note| front.note(note))
        })?;
        let (ending, warnings, cassette) =
            (recording.ending, recording.warnings(), recording.cassette());
        if let Some(note) = recording.note_on_daemons() {
            front.note(&printable(&note));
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
        if then == Then::GoOn {
            // So that another run starts as this one did. Only a file can be read again.
            signals.restore();
            let _ = input_start.and_then(|start| seek(stdin(), SeekFrom::Start(start)));
        }
        let (status, succeeded) = (ending.status(), ending.succeeded());
        Ok(Ended { status, succeeded, timed_out: ending.timed_out, shortfalls, cassette })
    }

    fn request(
        agent: &Agent,
        model: &ModelSource,
        then: Then,
        invocation: &Invocation,
    ) -> Result<Request, Problem> {
        let current_dir = invocation.current_dir.as_ref();
        let current_dir =
            current_dir.map_err(|error| Problem::unreadable("the current directory", error))?;
        let options = &agent.options;
        // The agent may be the one to create its work dir.
        let real = |path: &Utf8Path| {
            let path = current_dir.join(path);
            path.canonicalize().unwrap_or_else(|_| path.components().collect())
        };
        let folder = agent.folder.as_deref().map(real);
        let work_dir =
            real(options.work_dir.as_deref().or(agent.folder.as_deref()).unwrap_or(".".into()));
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
        Ok(Request {
            run_id: format!("run_{}_{random:08x}", now.strftime("%Y%m%dT%H%M%SZ")),
            program: find_program(agent, folder.as_ref().unwrap_or(current_dir), invocation)?,
            command: agent.command.clone(),
            environment,
            folder,
            shim: options.runtime.as_deref().map(shim),
            work_dir,
            policy_log: options.policy_decision_log.clone(),
            secrets,
            relayed: options.relay.clone(),
            model: model.clone(),
            gate_files: gate_files.map(|path| real(path)).collect(),
            limits: TimeLimits {
                timeout: options.timeout.and_then(|limit| limit.0).filter(|limit| !limit.is_zero()),
                linger: options.linger.map_or(Some(USUAL_LINGER), |limit| limit.0),
            },
            keep_all: options.keep_all,
            allows_io_uring: options.io_uring,
            prints_to_stderr: then == Then::GoOn,
        })
    }

    fn find_program(
        agent: &Agent,
        here: &Path,
        invocation: &Invocation,
    ) -> Result<PathBuf, Problem> {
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
}
