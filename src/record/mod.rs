//! Records a command as a bundle, without root.
//!
//! The `tracer` runs it, and tells each observer of every `event`. `kernel` writes the v0 kernel
//! layer, and `trace` the trace. Once the command has ended, `writer` adds the agent's own `logs` and
//! the other v0 files, and `pack` makes the archive. In a test run, the `journal` is told of each
//! change beforehand, so that it can undo it. Under a cassette, the `fence` sends its traffic to our
//! `server`, as its `scope` says. A `cold` replay is first moved to a copy of its checkout.

mod cold;
mod cold_folders;
mod event;
mod fence;
mod fifo;
mod journal;
mod kernel;
mod logs;
mod masking;
mod names;
mod network;
mod observers;
mod pack;
mod scope;
mod server;
mod tape;
mod taped;
mod trace;
mod tracer;
mod wire;
mod writer;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io;
use std::os::fd::RawFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use camino::Utf8PathBuf;

pub use self::cold::{lacking_files, move_to_cold_start};
use self::cold_folders::ColdFolders;
use self::fence::Fence;
pub use self::fence::Mark;
use self::fifo::DecisionReader;
pub use self::journal::{Journal, Overtaken, Site, Step, Turn, Undoing, Undone, Why};
use self::kernel::KernelLog;
use self::names::path_text;
use self::network::Network;
use self::observers::Observers;
use self::pack::{Entry, line};
use self::scope::Scope;
use self::server::{Server, Stores};
use self::tape::{Tape, Witness, made_up_variables};
use self::trace::{RunEnd, TraceBuilder, text_roots};
use self::tracer::Launch;
pub use self::tracer::{Ending, Inherited as SignalState, Signals, Stopped, TimeLimits};
pub use self::tracer::{is_being_recorded, run_untraced};
pub use self::writer::RecordedRun;
use crate::cassette::{Exceptions, Finished, ModelSource};
use crate::config::{ListedName, Relayed};
use crate::diagnostic::{Code, Problem};
use crate::git::Checkout;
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
    /// The one that holds the work dir.
    pub checkout: Option<Checkout>,
    pub policy_log: Option<Utf8PathBuf>,
    /// Those of the environment and the arguments.
    pub secrets: Secrets,
    pub relayed: Vec<Relayed>,
    pub model: ModelSource,
    /// Whether it has a cassette, even one that is neither played nor recorded.
    pub is_intercepted: bool,
    pub pass_through: Vec<ListedName>,
    /// What marks the processes of its `before` line, if it has one.
    pub before: Option<Mark>,
    /// It is `None` unless this is a cold replay.
    pub cold_start: Option<ColdFolders>,
    /// What does not count of a request, besides what the cassette lists.
    pub exceptions: Exceptions,
    pub now: fn() -> jiff::Timestamp,
    /// The real paths of the config and the cassettes.
    pub gate_files: Vec<PathBuf>,
    pub limits: TimeLimits,
    pub keep_all: bool,
    pub allows_io_uring: bool,
    /// What the command gets as both its stdout and its stderr, in place of ours.
    pub prints_to: Option<RawFd>,
    /// Whether what it prints there is stored, and so must be rid of secrets.
    pub keeps_output: bool,
}

impl Request {
    fn variables(&self) -> BTreeMap<String, String> {
        let text = |os: &OsString| os.to_string_lossy().into_owned();
        self.environment.iter().map(|(name, value)| (text(name), text(value))).collect()
    }
}

/// Runs the command to its end. `tell` gets what the user should know in the meantime.
///
/// Signals stay blocked afterwards. To go on with other work, restore an earlier [`SignalState`].
pub fn record(
    mut request: Request,
    signals: Signals,
    mut journal: Option<&mut Journal>,
    tell: impl Fn(&str),
) -> Result<RecordedRun, Problem> {
    logging::hide(&request.secrets);
    let made_up = made_up_variables(&request);
    set_variables(&mut request.environment, made_up);
    let roots = text_roots(&request);
    let tape = Tape::new(&request, roots.clone());
    let scope = request.is_intercepted.then(|| Arc::new(Scope::of(&request)));
    let scratch = tempfile::Builder::new().prefix("assay-diff-").tempdir().map_err(no_scratch)?;
    let own_folder = scratch.path().canonicalize().map_err(no_scratch)?;
    let (sdk_log, own_stores) =
        (own_folder.join("sdk-events.ndjson"), own_folder.join("authorities"));
    let start = request.folder.clone().unwrap_or_else(|| ".".into());
    let mut stores = Stores::new(own_stores.clone(), start.clone(), tape.is_playing());
    let (server, news) =
        Server::start(&request.relayed, &request.environment, &tape, scope.clone(), &mut stores)?;
    // An empty file fits even on a full disk, so a byte finds that out before the command runs.
    for content in ["\n", ""] {
        std::fs::write(&sdk_log, content).map_err(no_scratch)?;
    }
    let mut kernel = KernelLog::new(&request.run_id, request.keep_all).map_err(no_scratch)?;
    let mut trace = TraceBuilder::new(&request, Network::of(&request), &sdk_log, news);
    let decisions = request.policy_log.clone().map(DecisionReader::start);

    let (mut secrets, mut witness) =
        (request.secrets.clone(), Witness::new(&tape, roots, request.keeps_output));
    let mut variables = server.variables.clone();
    if scope.is_some() {
        variables.extend(stores.equip(&request.environment, &start).map_err(no_scratch)?.1);
    }
    let mut observers = Observers {
        own_stores: path_text(&own_stores),
        fence: scope.as_deref().map(|scope| Fence::new(&server, scope, stores, request.before)),
        own_log: path_text(&sdk_log),
        trace: &mut trace,
        others: [&mut kernel, &mut secrets, &mut witness],
        is_guarded: journal.as_ref().is_some_and(|journal| {
            !journal.keeps_everything() || request.model.hands_out_secrets()
        }),
        journal: journal.as_deref_mut(),
        is_live: !matches!(request.model, ModelSource::Replayed { .. }),
    };
    let launch = launch(&request, &sdk_log, variables);
    let ending = tracer::trace(&launch, signals, &mut observers, &tell)?;
    let mut served = server.stop();
    let mut shortfalls = journal.map(|journal| journal.shortfalls()).unwrap_or_default();
    if let (true, Some(limit)) = (ending.timed_out, request.limits.timeout) {
        let detail = format!("it was ended at its timeout of {limit:?}");
        shortfalls.push(Shortfall { cause: ShortfallCause::RunTimeout, detail });
    }
    let mask = secrets.mask();
    secrets.absorb(&witness.into_secrets());
    let mut taped = Finished::default();
    if let (Some(mut deck), Some(scope)) = (tape.deck(), &scope) {
        deck.surroundings = taped::surroundings(scope, &served.seen, &trace);
        taped = deck.finish();
    }
    // Any of these says why the model gave no answer.
    if taped.played.mismatches.is_empty()
        && taped.played.unasked.is_empty()
        && served.obstacles.is_empty()
    {
        shortfalls.extend(served.model_failure.take());
    }
    shortfalls.extend(taped::shortfalls(&taped.played, &served.obstacles, ending));
    let cassette = match &request.model {
        ModelSource::Replayed { sha256, cassette, .. } => {
            Some(taped::replay(cassette, *sha256, &taped, &served.seen))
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
        served,
        shortfalls,
        daemons: BTreeSet::new(),
        taped,
        replay: cassette.clone(),
        mask,
        all_secrets: secrets,
    };
    let passed = recording.request.pass_through.iter().map(|entry| entry.0.clone());
    let end = RunEnd {
        relays: &recording.served.relays,
        made_up_addresses: &recording.served.seen.made_up,
        intercepted: scope.is_some().then(|| passed.collect()),
        saw_a_model: recording.served.saw_a_model,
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
    set_variables(&mut environment, ours.map(|(name, value)| (name.into(), value)).into());
    set_variables(&mut environment, variables);
    Launch {
        program: &request.program,
        arguments: &request.command,
        folder: request.folder.as_deref(),
        environment,
        allows_io_uring: request.allows_io_uring,
        prints_to: request.prints_to,
        limits: request.limits,
    }
}

fn set_variables(
    environment: &mut Vec<(OsString, OsString)>,
    variables: Vec<(OsString, OsString)>,
) {
    for (name, value) in variables {
        environment.retain(|(inherited, _)| *inherited != name);
        environment.push((name, value));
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
