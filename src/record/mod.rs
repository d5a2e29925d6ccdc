//! Records a command as a bundle, without root.
//!
//! The `tracer` runs it, and tells each observer of every `event`. `kernel` writes the v0 kernel
//! layer, and `trace` the trace. Once the command has ended, `writer` adds the agent's own `logs` and
//! the other v0 files, and `pack` makes the archive. In a test run, the `journal` is told of each
//! change beforehand, so that it can undo it.

mod event;
mod fifo;
mod journal;
mod kernel;
mod logs;
mod masking;
mod names;
mod observers;
mod pack;
mod relay;
mod tape;
mod taped;
mod trace;
mod tracer;
mod wire;
mod writer;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use camino::Utf8PathBuf;

use self::fifo::DecisionReader;
pub use self::journal::{Journal, Overtaken, Site, Step, Turn, Undoing, Undone, Why};
use self::kernel::KernelLog;
use self::names::path_text;
use self::observers::Observers;
use self::pack::{Entry, line};
use self::relay::Relays;
use self::tape::{Tape, Witness, made_up_variables};
use self::trace::{RunEnd, TraceBuilder, text_roots};
use self::tracer::Launch;
pub use self::tracer::{Ending, Inherited as SignalState, Signals, Stopped, TimeLimits};
pub use self::tracer::{is_being_recorded, run_untraced};
pub use self::writer::RecordedRun;
use crate::cassette::{Exceptions, ModelSource};
use crate::config::Relayed;
use crate::diagnostic::{Code, Problem};
use crate::kind::Kind;
use crate::logging;
use crate::run::{Member, Shortfall, ShortfallCause, TraceRecord};
use crate::secret::Secrets;

const RUN_ID_VARIABLE: &str = "ASSAY_RUNNER_RUN_ID";
const SDK_LOG_VARIABLE: &str = "ASSAY_RUNNER_SDK_EVENT_LOG";
const SDK_SCHEMA_VARIABLE: &str = "ASSAY_RUNNER_SDK_EVENT_SCHEMA";
const LEAK_CHECKER_VARIABLE: &str = "LSAN_OPTIONS";

pub struct Request {
    pub run_id: String,
    /// The file that the command's first word stands for.
    pub program: PathBuf,
    /// The program as it was named, and its arguments. Only the first is stored.
    pub command: Vec<OsString>,
    pub environment: Vec<(OsString, OsString)>,
    /// Where it starts, if that is not the current directory.
    pub folder: Option<PathBuf>,
    pub shim: Option<String>,
    /// Absolute, without a final `/`.
    pub work_dir: PathBuf,
    pub policy_log: Option<Utf8PathBuf>,
    /// Those of the environment and the arguments.
    pub secrets: Secrets,
    pub relayed: Vec<Relayed>,
    pub model: ModelSource,
    /// What does not count of a request, besides what the cassette lists.
    pub exceptions: Exceptions,
    pub now: fn() -> jiff::Timestamp,
    /// The real paths of the config and the cassettes.
    pub gate_files: Vec<PathBuf>,
    pub limits: TimeLimits,
    pub keep_all: bool,
    pub allows_io_uring: bool,
    /// Whether the command gets our stderr as its stdout too.
    pub prints_to_stderr: bool,
}

/// Runs the command to its end. `tell` gets what the user should know in the meantime.
///
/// Signals stay blocked afterwards. To go on with other work, restore an earlier [`SignalState`].
pub fn record(
    request: Request,
    signals: Signals,
    mut journal: Option<&mut Journal>,
    tell: impl Fn(&str),
) -> Result<RecordedRun, Problem> {
    logging::hide(&request.secrets);
    let (made_up, roots) = (made_up_variables(&request), text_roots(&request));
    let tape = Tape::new(&request, &made_up, roots.clone());
    let (relays, tool_events) = Relays::start(&request.relayed, &request.environment, &tape)?;
    let scratch = tempfile::Builder::new().prefix("assay-diff-").tempdir().map_err(no_scratch)?;
    let sdk_log = scratch.path().canonicalize().map_err(no_scratch)?.join("sdk-events.ndjson");
    // An empty file fits even on a full disk, so a byte finds that out before the command runs.
    for content in ["\n", ""] {
        std::fs::write(&sdk_log, content).map_err(no_scratch)?;
    }
    let mut kernel = KernelLog::new(&request.run_id, request.keep_all).map_err(no_scratch)?;
    let mut trace = TraceBuilder::new(&request, &sdk_log, tool_events);
    let decisions = request.policy_log.clone().map(DecisionReader::start);

    let (mut secrets, mut witness) = (request.secrets.clone(), Witness::new(&tape, roots));
    let mut observers = Observers {
        own_log: path_text(&sdk_log),
        trace: &mut trace,
        others: [&mut kernel, &mut secrets, &mut witness],
        is_guarded: journal.as_ref().is_some_and(|journal| !journal.keeps_everything()),
        journal: journal.as_deref_mut(),
        is_live: !matches!(request.model, ModelSource::Replayed { .. }),
    };
    let launch = launch(&request, &sdk_log, [made_up, relays.variables.clone()].concat());
    let ending = tracer::trace(&launch, signals, &mut observers, &tell)?;
    let saw_a_model = relays.have_served_a_model(&tape);
    let (relays, model_failure) = relays.stop();
    let mut shortfalls = journal.map(|journal| journal.shortfalls()).unwrap_or_default();
    if let (true, Some(limit)) = (ending.timed_out, request.limits.timeout) {
        let detail = format!("it was ended at its timeout of {limit:?}");
        shortfalls.push(Shortfall { cause: ShortfallCause::RunTimeout, detail });
    }
    let mask = secrets.mask();
    let mut taped = tape.deck().map(|mut deck| deck.finish()).unwrap_or_default();
    // Either of these says why the model gave no answer.
    if taped.played.mismatches.is_empty() && taped.played.unasked.is_empty() {
        shortfalls.extend(model_failure);
    }
    shortfalls.extend(taped::shortfalls(&taped.played, ending));
    let cassette = match &request.model {
        ModelSource::Replayed { sha256, cassette, .. } => {
            Some(taped::replay(cassette, *sha256, &taped))
        }
        ModelSource::Live | ModelSource::Recorded { .. } => None,
    };
    let requests = std::mem::take(&mut taped.requests);

    let sdk = logs::sdk(&sdk_log, &request.run_id);
    let policy = decisions.map(DecisionReader::finish);
    let (kernel_layer, kernel) = kernel.finish(&mask).map_err(no_scratch)?;
    let mut recording = RecordedRun {
        request,
        layers: vec![kernel_layer],
        kernel,
        ending,
        sdk,
        policy,
        relays,
        shortfalls,
        daemons: BTreeSet::new(),
        taped,
        replay: cassette.clone(),
        mask,
    };
    let end = RunEnd {
        relays: &recording.relays,
        saw_a_model,
        bad_logs: recording.bad_logs(),
        shortfalls: recording.shortfalls.clone(),
        cassette,
        requests,
    };
    let mut lines = Vec::new();
    for record in trace.finish(end) {
        if let TraceRecord::Act(act) = &record
            && act.kind == Kind::Daemon
        {
            recording.daemons.insert(act.known_as.as_ref().unwrap_or(&act.value).clone());
        }
        lines.extend(line(Member::Trace, &recording.request.run_id, None, record));
    }
    recording.layers.push(Entry::new(Member::Trace, &lines, &recording.mask));
    Ok(recording)
}

/// `variables` are set besides our own.
fn launch<'a>(
    request: &'a Request,
    sdk_log: &Path,
    variables: Vec<(OsString, OsString)>,
) -> Launch<'a> {
    let mut environment = request.environment.clone();
    // LeakSanitizer traces its own program, and kills it if it cannot. The last option counts.
    let leak_options = environment.iter().find(|(name, _)| name == LEAK_CHECKER_VARIABLE);
    let mut leak_options = leak_options.map_or_else(OsString::new, |(_, options)| options.clone());
    leak_options.push(if leak_options.is_empty() { "detect_leaks=0" } else { ":detect_leaks=0" });
    let ours = [
        (RUN_ID_VARIABLE, request.run_id.clone().into()),
        (SDK_LOG_VARIABLE, sdk_log.into()),
        (SDK_SCHEMA_VARIABLE, Member::Sdk.schema().into()),
        (LEAK_CHECKER_VARIABLE, leak_options),
    ];
    for (name, value) in ours.map(|(name, value)| (name.into(), value)).into_iter().chain(variables)
    {
        environment.retain(|(inherited, _)| *inherited != name);
        environment.push((name, value));
    }
    Launch {
        program: &request.program,
        arguments: &request.command,
        folder: request.folder.as_deref(),
        environment,
        allows_io_uring: request.allows_io_uring,
        prints_to_stderr: request.prints_to_stderr,
        limits: request.limits,
    }
}

fn no_scratch(error: io::Error) -> Problem {
    let folder = tempfile::env::temp_dir();
    let message = match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            format!("TMPDIR is full: {}", folder.display())
        }
        _ => format!("cannot write a temporary file in {}: {error}", folder.display()),
    };
    Problem::new(Code::CannotRecord, message).help(
        "Set TMPDIR to a writable directory with room for the recording. No bundle was written.",
    )
}
