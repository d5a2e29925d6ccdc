//! A finished recording, and the v0 files that sum it up.

use std::collections::{BTreeSet, HashSet};
use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use super::kernel::Summary;
use super::logs::SdkEventType::{ToolCallCompleted, ToolCallStarted};
use super::logs::{Log, LoggedDecision, SdkEvent};
use super::names::path_text;
use super::pack::{Entry, line, pack};
use super::server::Stopped;
use super::taped;
use super::{Ending, RUN_ID_VARIABLE, Request, SDK_LOG_VARIABLE, SDK_SCHEMA_VARIABLE};
use crate::bundle::v0::{Category, IO_URING_NOTE, RECORDER_NOTE};
use crate::cassette::Finished;
use crate::diagnostic::{Code, Problem, Problems};
use crate::path::short_name;
use crate::run::{
    CorrelationStatus, EventKind, KernelState, LossCause, Member, PolicyState, Replay, SdkState,
    Shortfall, ShortfallCause,
};
use crate::secret::{Mask, Secrets};
use crate::text::{Word, plural};

pub struct RecordedRun {
    pub(super) request: Request,
    /// The files that the observers made.
    pub(super) layers: Vec<Entry>,
    pub(super) kernel: Summary,
    pub ending: Ending,
    pub(super) sdk: Log<SdkEvent>,
    pub(super) policy: Option<Log<LoggedDecision>>,
    pub(super) served: Stopped,
    pub shortfalls: Vec<Shortfall>,
    /// The programs that were left running, and had to be ended.
    pub(super) daemons: BTreeSet<String>,
    pub taped: Finished,
    pub(super) replay: Option<Replay>,
    pub(super) mask: Mask,
    /// With those of the files and the replies that it read, which it may have printed.
    pub all_secrets: Secrets,
}

impl RecordedRun {
    /// Returns whatever makes the health less than the user asked for.
    pub fn warnings(&self) -> Problems {
        let mut warnings = Vec::new();
        for cause in BTreeSet::from_iter(&self.kernel.drops) {
            let count = self.kernel.drops.iter().filter(|other| *other == cause).count();
            warnings.push(lost_sight(*cause, count));
        }
        if self.ending.cut_short {
            warnings.push(
                poor("not every process was followed to its own end".to_owned())
                    .help("Have the command stop the processes that it starts, and record again."),
            );
        }
        warnings.extend(bad_log(&self.sdk));
        warnings.extend(self.policy.as_ref().and_then(bad_log));
        // A crash says why nothing came through a relay.
        let has_crashed = self.shortfalls.iter().any(|it| it.cause == ShortfallCause::StoppedEarly);
        if !has_crashed {
            let unused = self.served.relays.iter().filter(|it| it.traffic().requests == 0);
            warnings.extend(unused.map(|relay| unused_relay(&relay.variable)));
            warnings.extend(self.served.seen.failures.iter().map(silent_server));
        }
        warnings.extend(taped::warnings(&self.taped));
        warnings.extend(self.replay.iter().flat_map(|replay| replay.moves("run")));
        let masked = |text: &str| self.mask.apply(text).into_owned();
        warnings.iter().map(|warning| warning.with_each_text(masked)).collect()
    }

    /// Returns what `pass_through` would have to list, for the run to have all that it needed.
    pub fn lacking_passes(&self) -> BTreeSet<String> {
        self.served.obstacles.iter().map(|it| self.mask.apply(&it.entry).into_owned()).collect()
    }

    /// Returns a line that names what the command left running, if it left anything.
    pub fn note_on_daemons(&self) -> Option<String> {
        let names = self.daemons.iter().map(|path| self.mask.apply(short_name(path)));
        let names = Vec::from_iter(BTreeSet::from_iter(names)).join(", ");
        (!names.is_empty()).then(|| {
            format!("ended what the command left running: {names}. `--linger` gives it longer.")
        })
    }

    /// Returns the logs that have lines which could not be read.
    pub(super) fn bad_logs(&self) -> Vec<LossCause> {
        let logs = [LossCause::SdkLog, LossCause::PolicyLog].into_iter().zip(self.bad_lines());
        logs.filter(|(_, lines)| *lines > 0).map(|(cause, _)| cause).collect()
    }

    /// Returns how many lines of the SDK's log, and of the policy's, could not be read.
    fn bad_lines(&self) -> [usize; 2] {
        [self.sdk.drops(), self.policy.as_ref().map_or(0, Log::drops)]
    }

    fn decisions(&self) -> Option<&[LoggedDecision]> {
        self.policy.as_ref()?.records.as_deref()
    }

    pub fn write(mut self, out: impl Write) -> io::Result<()> {
        for LoggedDecision { tool, decision, .. } in self.policy.iter().flat_map(Log::records) {
            self.kernel.surface[Category::Tools].insert(tool.clone());
            self.kernel.surface[Category::Decisions].insert(format!("{decision}:{tool}"));
        }
        // Two values may become one, or change places.
        for category in Category::all() {
            let values = &mut self.kernel.surface[category];
            *values = values.iter().map(|value| self.mask.apply(value).into_owned()).collect();
        }
        let id = &self.request.run_id;
        let small = [
            (Member::Surface, line(Member::Surface, id, None, &self.kernel.surface)),
            (Member::Correlation, line(Member::Correlation, id, None, self.correlation())),
            (Member::Health, line(Member::Health, id, None, self.health())),
            (Member::Events, layer(Member::Events, id, &self.lifecycle())),
            (Member::Policy, layer(Member::Policy, id, self.decisions().unwrap_or_default())),
            (Member::Sdk, layer(Member::Sdk, id, self.sdk.records())),
        ];
        let small = small.into_iter().map(|(member, bytes)| Entry::new(member, &bytes, &self.mask));
        pack(id, small.chain(self.layers).collect(), out)
    }

    fn lifecycle(&self) -> [Value; 2] {
        let Request { shim, work_dir, command, .. } = &self.request;
        let started = json!({
            "type": "run_started",
            "agent_shim": shim,
            "work_dir": format!("{}/", path_text(work_dir).trim_end_matches('/')),
            "command": [path_text(command[0].as_ref())],
            "env_keys": [RUN_ID_VARIABLE, SDK_LOG_VARIABLE, SDK_SCHEMA_VARIABLE],
        });
        let Ending { code, signal, interrupted, .. } = self.ending;
        let success = self.ending.succeeded();
        [
            started,
            json!({ "type": "run_finished", "success": success, "exit_code": code, "signal": signal, "interrupted": interrupted }),
        ]
    }

    fn health(&self) -> Value {
        let log_drops = self.bad_lines().iter().sum::<usize>();
        let drops = self.kernel.drops.len() + log_drops;
        let reads = if self.request.keep_all { "all" } else { "filtered" };
        let own = format!(
            "{RECORDER_NOTE} version={} tracer=ptrace programs=observed reads={reads} monitor_events={} trace_drops={} log_drops={log_drops}",
            env!("CARGO_PKG_VERSION"),
            self.kernel.events,
            self.kernel.drops.len(),
        );
        let mut notes = vec![own];
        if self.kernel.used_io_uring {
            notes.push(format!("{IO_URING_NOTE} what went through the ring was not seen"));
        }
        let saw = |kinds: &[EventKind]| {
            self.kernel.contacts.iter().any(|(_, kind, _)| kinds.contains(kind))
        };
        let coverage =
            match (saw(&[EventKind::Connect]), saw(&[EventKind::SendTo, EventKind::SendMsg])) {
                (false, false) => "absent",
                (true, false) => "connect_only",
                (false, true) => "datagram_peer_observed",
                (true, true) => "connect_and_datagram_peer_observed",
            };
        json!({
            "platform": "linux",
            "capture_origin": "third_party",
            "kernel_layer": match (self.kernel.events, drops) {
                (0, _) => KernelState::Absent,
                (_, 0) => KernelState::Complete,
                _ => KernelState::Partial,
            },
            "ringbuf_drops": drops,
            "policy_layer": if self.decisions().is_some() { PolicyState::Present } else { PolicyState::Absent },
            "sdk_layer": if self.sdk.records().is_empty() { SdkState::Absent } else { SdkState::SelfReported },
            "cgroup_correlation": status(!self.ending.cut_short),
            "network_protocol_coverage": coverage,
            "network_endpoint_claim_scope": if self.kernel.contacts.is_empty() { "not_applicable" } else { "diagnostic_only" },
            "notes": notes,
        })
    }

    fn correlation(&self) -> Value {
        let decisions = self.decisions().unwrap_or_default();
        let bindings = decisions.iter().map(|decision| {
            json!({
                "tool_call_id": decision.tool_call_id.as_deref().unwrap_or_default(),
                "policy_decision": decision.decision,
                "kernel_event_count": self.kernel.events,
                "window": { "start": "run_started", "end": "run_finished" },
            })
        });
        let bound: HashSet<_> =
            decisions.iter().filter_map(|decision| decision.tool_call_id.as_ref()).collect();
        let is_a_call =
            |it: &&SdkEvent| matches!(it.event_type, ToolCallStarted | ToolCallCompleted);
        let calls = self.sdk.records().iter().filter(is_a_call).flat_map(|it| &it.tool_call_id);
        let unbound = calls.filter(|id| self.decisions().is_some() && !bound.contains(id));
        let mut ambiguities: BTreeSet<_> =
            unbound.map(|id| format!("sdk_tool_call_without_policy_binding:{id}")).collect();
        if !decisions.is_empty() && self.kernel.events == 0 {
            ambiguities.insert("policy_events_without_kernel_events".to_owned());
        }
        json!({ "status": status(ambiguities.is_empty()), "bindings": Vec::from_iter(bindings), "ambiguities": ambiguities })
    }
}

fn status(is_clean: bool) -> CorrelationStatus {
    if is_clean { CorrelationStatus::Clean } else { CorrelationStatus::Partial }
}

fn layer(member: Member, run_id: &str, records: &[impl Serialize]) -> Vec<u8> {
    let numbered = records.iter().enumerate();
    numbered.flat_map(|(seq, fields)| line(member, run_id, Some(seq), fields)).collect()
}

fn poor(message: String) -> Problem {
    Problem::new(Code::PoorRecording, message)
}

fn lost_sight(cause: LossCause, count: usize) -> Problem {
    let (what, cure) = cause.explain();
    poor(format!("{what}, so the health counts {}", plural(count, "drop"))).help(cure)
}

fn unused_relay(variable: &str) -> Problem {
    poor(format!("nothing came through the relay for {variable}")).help(format!(
        "The agent may have stopped early, as for lack of a key. If its URL is set in code, have it read {variable}, or leave `--relay` out under a cassette."
    ))
}

fn silent_server((endpoint, (count, cause)): (&String, &(usize, String))) -> Problem {
    poor(format!("we got no reply from {endpoint} to {}: {cause}", plural(*count, "request"))).help(
        "The command got a 502. Check its URL, the proxy and SSL_CERT_FILE. A certificate must be X.509 version 3.",
    )
}

fn bad_log<T>(log: &Log<T>) -> Option<Problem> {
    let first = log.problems.first()?;
    let effect = match log.drops() {
        0 => "that layer is absent".to_owned(),
        drops => format!("the health counts {}", plural(drops, "drop")),
    };
    // The line is not shown: it may hold a tool's arguments, and an excerpt may cut a secret in two.
    let place =
        first.snippets.first().map(|at| format!(" (line {}, column {})", at.line, at.column));
    Some(poor(format!("{}{}, so {effect}", first.message, place.unwrap_or_default())))
}
