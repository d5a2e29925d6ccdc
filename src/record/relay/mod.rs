//! Stands between the command and a model's API, to learn which tools are offered and called.
//!
//! Each variable names an `upstream`, and is pointed at a listener of ours. `forward` passes each
//! request on, over a connection that `dial` makes. A `model_call` reads its request, and through
//! a `tap` its reply. It keeps nothing but what they say of tools, unless there is a cassette. Then
//! `taping` records each exchange, or answers in the upstream's place.

mod answers;
#[cfg(test)]
mod call_tests;
mod decode;
mod dial;
mod environment;
mod forward;
mod headers;
mod model_call;
mod request_kind;
mod tap;
mod taping;
mod trust;
mod upstream;

use std::ffi::OsString;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::runtime::{self, Runtime};

use self::answers::ModelCalls;
use self::dial::Dialer;
use self::environment::Environment;
use self::forward::Forwarder;
use self::model_call::Audience;
use self::upstream::Upstream;
use super::tape::{Tape, locked};
use super::wire::ToolEvent;
use crate::config::Relayed;
use crate::diagnostic::{Problem, problem};
use crate::knowledge::Provider;
use crate::run::Shortfall;

/// The one address that clients take plain HTTP to, and that launchers keep from their proxies.
const ADDRESS: Ipv4Addr = Ipv4Addr::LOCALHOST;
/// A name lookup cannot be cancelled, and is not worth waiting for.
const SHUTDOWN_LIMIT: Duration = Duration::from_millis(500);

type Failure = Box<dyn std::error::Error + Send + Sync>;

pub struct Relay {
    pub variable: String,
    pub address: SocketAddr,
    /// `host:port`, in lower case, with an IPv6 address in brackets.
    pub upstream: String,
    traffic: Arc<Mutex<Traffic>>,
}

/// What has come through one relay.
#[derive(Clone, Default)]
pub struct Traffic {
    pub requests: usize,
    pub carries_mcp: bool,
    /// The requests that got no reply from the upstream.
    pub failures: usize,
    pub first_cause: Option<String>,
}

impl Relay {
    pub fn traffic(&self) -> Traffic {
        locked(&self.traffic).clone()
    }
}

#[derive(Default)]
pub struct Relays {
    pub all: Vec<Relay>,
    /// What to set in the command's environment.
    pub variables: Vec<(OsString, OsString)>,
    calls: ModelCalls,
    runtime: Option<Runtime>,
}

impl Relays {
    /// It starts a thread if there is anything to relay, so the signals must be held by now.
    pub fn start(
        relayed: &[Relayed],
        environment: &[(OsString, OsString)],
        tape: &Tape,
    ) -> Result<(Self, Receiver<ToolEvent>), Problem> {
        let (events, receiver) = mpsc::channel();
        let mut relays = Self::default();
        if relayed.is_empty() {
            return Ok((relays, receiver));
        }
        let environment = Environment(environment);
        let audience = Audience { calls: relays.calls.clone(), tape: tape.clone(), events };
        let runtime = runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.map_err(cannot_start)?;
        for Relayed { variable, url } in relayed {
            if relays.all.iter().any(|relay| relay.variable == *variable) {
                continue;
            }
            let upstream = match (tape.is_playing(), url, environment.get(variable)) {
                // No key goes anywhere in a replay, so only the name of the host matters.
                (true, Some(url), _) => Upstream::of(variable, Some(url), None)?,
                (true, None, None) => Upstream::of(
                    variable,
                    Provider::of(variable).map(Provider::url).as_deref(),
                    None,
                )?,
                (_, given, held) => Upstream::of(variable, given.as_deref(), held)?,
            };
            let dialer = match (Dialer::new(&upstream, environment), tape.is_playing()) {
                // A replay needs no proxy and no certificates, unless it forwards MCP.
                (Err(problem), true) => Err(problem.message),
                (dialer, _) => Ok(dialer?),
            };
            let listener = runtime.block_on(TcpListener::bind((ADDRESS, 0)));
            let listener = listener.map_err(cannot_start)?;
            let address = listener.local_addr().map_err(cannot_start)?;
            log::debug!("{variable} leads to {address}, in place of {}", upstream.endpoint());
            let traffic = Arc::default();
            relays.variables.push((variable.into(), upstream.url_at(address).into()));
            relays.all.push(Relay {
                variable: variable.clone(),
                address,
                upstream: upstream.endpoint(),
                traffic: Arc::clone(&traffic),
            });
            let forwarder =
                Forwarder { upstream, address, dialer, traffic, audience: audience.clone() };
            runtime.spawn(forwarder.serve(listener));
        }
        relays.variables.extend(environment.exempting_relay());
        relays.runtime = Some(runtime);
        Ok((relays, receiver))
    }

    /// Returns whether anything has come through that was meant for a model.
    /// Under a cassette, only a call that could be read counts.
    pub fn have_served_a_model(&self, tape: &Tape) -> bool {
        let is_used_otherwise =
            |relay: &Relay| relay.traffic().requests > 0 && !relay.traffic().carries_mcp;
        !self.calls.is_empty() || (!tape.is_there() && self.all.iter().any(is_used_otherwise))
    }

    /// Closes every connection, idle or not. The last events are sent by the time it returns.
    /// It also says if the model left the agent without an answer.
    pub fn stop(self) -> (Vec<Relay>, Option<Shortfall>) {
        let Some(runtime) = self.runtime else { return (self.all, None) };
        runtime.shutdown_timeout(SHUTDOWN_LIMIT);
        let is_for_mcp_alone =
            self.calls.is_empty() && self.all.iter().all(|relay| relay.traffic().carries_mcp);
        (self.all, if is_for_mcp_alone { None } else { self.calls.failure() })
    }
}

fn cannot_start(error: io::Error) -> Problem {
    problem!(CannotRecord, "cannot start the relay: {error}")
        .help("It needs a loopback interface that is up. Nothing was run.")
}

#[cfg(test)]
mod tests;
