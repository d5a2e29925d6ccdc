//! Stands between the command and its servers. It has two doors.
//!
//! A `relay` is a listener that a variable is pointed at, in the place of one `upstream`. Under a
//! cassette, the tracer also sends every connection to a `door` of its own. There the client's
//! `greeting` shows what it speaks, and TLS is ended with an `authority` that its `stores` have.
//! Behind both doors, `forward` passes each request on over a `link`, to a server that we `trust` as
//! the client would have. A `model_call` reads its request, and through a `tap` its reply. With a
//! cassette, `taping` records each exchange or answers it, and in a replay the `resolver` answers DNS.

mod answers;
mod audience;
mod authority;
#[cfg(test)]
mod call_tests;
mod decode;
mod door;
mod environment;
mod forward;
mod greeting;
mod headers;
mod link;
mod mcp_tap;
mod model_call;
mod obstacles;
mod operation;
mod relay;
mod request_kind;
mod resolver;
mod sessions;
mod stores;
mod stream;
mod tap;
mod taping;
#[cfg(test)]
mod tests;
mod trust;
mod upstream;
mod verify;

use std::ffi::OsString;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, MutexGuard};
use std::time::{Duration, Instant};

use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::runtime::{self, Runtime};

use self::audience::Audience;
pub use self::audience::{Caller, News, Seen};
pub use self::door::Arrival;
use self::environment::Environment;
use self::forward::Forwarder;
use self::mcp_tap::McpTap;
pub use self::obstacles::{Obstacle, Obstacles};
pub use self::relay::Relay;
pub use self::stores::Stores;
pub use self::trust::Trust;
use super::network::DNS_PORT;
use super::scope::Scope;
use super::tape::{Tape, locked};
use crate::config::Relayed;
use crate::diagnostic::{Problem, problem};
use crate::run::Shortfall;

/// The one address that clients take plain HTTP to, and that launchers keep from their proxies.
const ADDRESS: Ipv4Addr = Ipv4Addr::LOCALHOST;
/// How long the tracer waits to learn whether a live connection fails, so that the program's own
/// call can fail in the same way, and it can try its next address.
const FIRST_TRY: Duration = Duration::from_millis(250);
/// How long a door waits for its one client.
const DOOR_OPEN: Duration = Duration::from_secs(60);
/// How long to go on with what the run sent just before it ended.
const LAST_WORDS: Duration = Duration::from_millis(300);
/// A name lookup cannot be cancelled, and is not worth waiting for.
const SHUTDOWN_LIMIT: Duration = Duration::from_millis(500);
/// How long to wait for descriptors to come free when `accept` fails.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

type Failure = Box<dyn std::error::Error + Send + Sync>;

pub struct Server {
    pub relays: Vec<Arc<Relay>>,
    /// What to set in the command's environment.
    pub variables: Vec<(OsString, OsString)>,
    audience: Audience,
    /// Each connection that is being served holds a copy.
    visits: Arc<()>,
    runtime: Option<Runtime>,
}

/// What the server knows once the run has ended.
pub struct Stopped {
    pub relays: Vec<Arc<Relay>>,
    pub seen: Seen,
    pub obstacles: Vec<Obstacle>,
    /// Whether anything came that was meant for a model. Under a cassette, only a call that could be
    /// read counts.
    pub saw_a_model: bool,
    /// How the model left the agent without an answer, if it did.
    pub model_failure: Option<Shortfall>,
}

impl Server {
    /// It starts a thread if there is anything to serve, so the signals must be held by now. Only a
    /// run under a cassette has a `scope`.
    pub fn start(
        relayed: &[Relayed],
        environment: &[(OsString, OsString)],
        tape: &Tape,
        scope: Option<Arc<Scope>>,
        stores: &mut Stores,
    ) -> Result<(Self, Receiver<News>), Problem> {
        let (news, receiver) = mpsc::channel();
        let audience = Audience::new(tape.clone(), scope, news);
        let (relays, variables, visits, runtime) = Default::default();
        let mut server = Self { relays, variables, audience, visits, runtime };
        if relayed.is_empty() && server.audience.scope.is_none() {
            return Ok((server, receiver));
        }
        let runtime = runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.map_err(cannot_start)?;
        let environment = Environment(environment);
        for relayed in relayed {
            if server.relays.iter().any(|relay| relay.variable == relayed.variable) {
                continue;
            }
            let listener = runtime.block_on(TcpListener::bind((ADDRESS, 0)));
            let listener = listener.map_err(cannot_start)?;
            let address = listener.local_addr().map_err(cannot_start)?;
            let relay = Relay::new(relayed, address, environment, stores, tape.is_playing())?;
            log::debug!(
                "{} leads to {address}, in place of {}",
                relay.variable,
                relay.upstream.origin
            );
            server.variables.push((relay.variable.clone().into(), relay.url().into()));
            server.relays.push(Arc::clone(&relay));
            runtime.spawn(serve_relay(listener, relay, server.audience.clone()));
        }
        if !relayed.is_empty() {
            server.variables.extend(environment.exempting_relay());
        }
        server.runtime = Some(runtime);
        Ok((server, receiver))
    }

    pub fn relay_at(&self, peer: SocketAddr) -> Option<Arc<Relay>> {
        self.relays.iter().find(|relay| relay.address == peer).cloned()
    }

    pub fn obstacles(&self) -> MutexGuard<'_, Obstacles> {
        self.audience.obstacles()
    }

    /// Returns the address of a listener for one connection, by which the server knows whose that is.
    /// `named` is the peer as the client wrote it. In a live run this fails as connecting there does.
    pub fn open_door(&self, arrival: Arrival, named: SocketAddr) -> io::Result<SocketAddr> {
        let upstream = self.first_try(&arrival)?;
        let (listener, address) = beside(named, std::net::TcpListener::bind)?;
        let port = listener.local_addr()?.port();
        listener.set_nonblocking(true)?;
        let (audience, visits) = (self.audience.clone(), Arc::downgrade(&self.visits));
        self.spawn(async move {
            let listener = TcpListener::from_std(listener)?;
            let (client, _) = tokio::time::timeout(DOOR_OPEN, listener.accept()).await??;
            drop(listener);
            let _visit = visits.upgrade();
            client.set_nodelay(true)?;
            let upstream = upstream.map(TcpStream::from_std).transpose()?;
            door::attend(client, upstream, arrival, audience).await;
            Ok(())
        });
        Ok(SocketAddr::new(address, port))
    }

    /// Returns a live run's connection to its real peer, unless that takes long.
    fn first_try(&self, arrival: &Arrival) -> io::Result<Option<std::net::TcpStream>> {
        if self.audience.tape.is_playing() || arrival.relay.is_some() {
            return Ok(None);
        }
        let tried = std::net::TcpStream::connect_timeout(&arrival.peer, FIRST_TRY);
        if arrival.is_remote {
            self.audience.seen().note_reach(arrival.peer, tried.is_ok());
        }
        match tried {
            Ok(stream) => {
                stream.set_nonblocking(true)?;
                stream.set_nodelay(true)?;
                Ok(Some(stream))
            }
            Err(error) if error.kind() == io::ErrorKind::TimedOut => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Returns the address of a socket that takes a replay's datagrams in a peer's place. It answers
    /// DNS. For anything else it notes an obstacle, which this `entry` of `pass_through` would lift.
    pub fn open_datagram_door(
        &self,
        named: SocketAddr,
        program_passes: bool,
        entry: String,
    ) -> io::Result<SocketAddr> {
        let (socket, address) = beside(named, std::net::UdpSocket::bind)?;
        let port = socket.local_addr()?.port();
        socket.set_nonblocking(true)?;
        let audience = self.audience.clone();
        self.spawn(async move {
            let socket = UdpSocket::from_std(socket)?;
            if named.port() == DNS_PORT {
                return resolver::serve_datagrams(socket, named, program_passes, audience).await;
            }
            socket.recv(&mut [0]).await?;
            audience.obstacles().add(entry, "was sent a datagram");
            // The port stays ours, so that no later datagram finds anyone else there.
            std::future::pending().await
        });
        Ok(SocketAddr::new(address, port))
    }

    fn spawn(&self, task: impl Future<Output = io::Result<()>> + Send + 'static) {
        self.runtime.as_ref().expect("a run under a cassette has a server").spawn(task);
    }

    /// Closes every connection, idle or not. The last news is sent by the time it returns.
    pub fn stop(self) -> Stopped {
        let Self { relays, audience, visits, runtime, .. } = self;
        let is_serving = runtime.is_some();
        if let Some(runtime) = runtime {
            let began = Instant::now();
            // The runtime first gets a turn, to find what has come to its doors.
            while audience.scope.is_some() && began.elapsed() < LAST_WORDS {
                runtime.block_on(async { tokio::time::sleep(Duration::from_millis(1)).await });
                if Arc::strong_count(&visits) == 1 {
                    break;
                }
            }
            runtime.shutdown_timeout(SHUTDOWN_LIMIT);
        }
        let has_calls = !audience.calls.is_empty();
        let is_used_otherwise =
            |relay: &Arc<Relay>| relay.traffic().requests > 0 && !relay.traffic().carries_mcp;
        let saw_a_model =
            has_calls || (audience.scope.is_none() && relays.iter().any(is_used_otherwise));
        let seen = std::mem::take(&mut *locked(&audience.seen));
        let needs_no_model = if relays.is_empty() {
            seen.has_served_a_service
        } else {
            relays.iter().all(|relay| relay.traffic().carries_mcp)
        };
        let expects_an_answer = is_serving && (has_calls || !needs_no_model);
        Stopped {
            relays,
            seen,
            obstacles: audience.obstacles().all(),
            saw_a_model,
            model_failure: if expects_an_answer { audience.calls.failure() } else { None },
        }
    }
}

/// Binds a socket on loopback, and returns it with the address by which a client of this peer can
/// reach it. An IPv6 socket can reach IPv4's loopback too, which serves where the machine has no other.
fn beside<S>(peer: SocketAddr, bind: fn(SocketAddr) -> io::Result<S>) -> io::Result<(S, IpAddr)> {
    if peer.ip().to_canonical().is_ipv6()
        && let Ok(socket) = bind((Ipv6Addr::LOCALHOST, 0).into())
    {
        return Ok((socket, Ipv6Addr::LOCALHOST.into()));
    }
    let address = if peer.is_ipv4() { ADDRESS.into() } else { ADDRESS.to_ipv6_mapped().into() };
    Ok((bind((ADDRESS, 0).into())?, address))
}

async fn serve_relay(listener: TcpListener, relay: Arc<Relay>, audience: Audience) {
    loop {
        let Ok((client, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let _ = client.set_nodelay(true);
        let forwarder = Forwarder::of_relay(Arc::clone(&relay), None, audience.clone());
        let tapped = McpTap::new(Box::new(client), None, audience.clone());
        tokio::spawn(forwarder.serve(Box::new(tapped)));
    }
}

fn cannot_start(error: io::Error) -> Problem {
    problem!(CannotRecord, "cannot start the server that stands in for the agent's own: {error}")
        .help("It needs a loopback interface that is up. Nothing was run.")
}
