//! Serves one connection that the tracer redirected. It peels off a proxy's tunnel and TLS, until it
//! finds HTTP or something that a cassette cannot answer.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;

use super::Failure;
use super::audience::{Audience, Caller};
use super::forward::{Forwarder, Tunnel};
use super::greeting::{self, Greeting};
use super::link::{Layer, Link, Route};
use super::mcp_tap::McpTap;
use super::relay::Relay;
use super::resolver;
use super::stream::{Stream, ending_anyhow, rewound, splice};
use super::trust::Voucher;
use crate::knowledge::NETWORK;
use crate::record::network::DNS_PORT;
use crate::url::Origin;

/// In a replay, a client that is silent for this long waits for a server that speaks first.
const SILENCE: Duration = Duration::from_secs(1);
const NOT_HTTP: &str = "was called in a protocol other than HTTP/1";

/// A connection that is about to be made.
pub struct Arrival {
    pub caller: Caller,
    pub peer: SocketAddr,
    /// The name that the run looked up to get that address.
    pub name: Option<String>,
    /// Whether the peer is on another machine, or has a name as if it were.
    pub is_remote: bool,
    pub relay: Option<Arc<Relay>>,
}

struct Visit {
    audience: Audience,
    caller: Caller,
    peer: SocketAddr,
    /// What the client is now talking to, as far as it has said.
    target: Origin,
    link: Link,
    /// Who vouched for the target, once the client has been shown our certificate for it.
    voucher: Option<Voucher>,
}

/// `upstream` is a live run's connection to the real peer, if it has one yet.
pub async fn attend(
    client: TcpStream,
    upstream: Option<TcpStream>,
    Arrival { caller, peer, name, relay, .. }: Arrival,
    audience: Audience,
) {
    let mut client: Stream = Box::new(client);
    if let Some(relay) = relay {
        Forwarder::of_relay(relay, Some(caller), audience).serve(client).await;
        return;
    }
    if audience.scope().is_replay && peer.port() == DNS_PORT {
        return resolver::serve_stream(client, peer, caller.passes, audience).await;
    }
    let mut route = Route::to(peer);
    let target =
        Origin { is_tls: false, host: name.unwrap_or(route.host.clone()), port: peer.port() };
    // A replay's address may be old or made up, and one that is slow may never answer.
    if upstream.is_none() {
        route.host = target.host.clone();
    }
    let link = Link::new(route, upstream.map(|it| Box::new(it) as Stream));
    let mut visit = Visit { audience, caller, peer, target, link, voucher: None };
    loop {
        (visit, client) = match visit.peel(client).await {
            Ok(Some(inner)) => inner,
            Ok(None) => return,
            Err(failure) => return log::debug!("the connection to {peer} ended: {failure}"),
        };
    }
}

impl Visit {
    /// Serves the outermost protocol. If that carries another, it returns the client inside it.
    async fn peel(mut self, mut client: Stream) -> Result<Option<(Self, Stream)>, Failure> {
        let mut said = Vec::new();
        let greeting = self.await_greeting(&mut client, &mut said).await?;
        let client = rewound(client, said);
        if self.voucher.is_some() {
            self.note_handshake(greeting != Greeting::None, false);
        }
        match greeting {
            Greeting::None => Ok(None),
            Greeting::Http => self.serve_http(client).await,
            Greeting::Tls(name) => {
                self.name_target(name);
                self.end_tls(client).await
            }
            Greeting::Other(name) => {
                self.target.host = name.unwrap_or(self.target.host);
                if self.is_replay() && !self.passes() {
                    let endpoint = Origin { is_tls: false, ..self.target.clone() };
                    self.audience
                        .obstacles()
                        .add(self.audience.scope().entry_for(&endpoint), NOT_HTTP);
                    return Ok(None);
                }
                self.pass(client).await
            }
        }
    }

    /// In some protocols the server speaks first, so this listens to both ends.
    async fn await_greeting(
        &mut self,
        client: &mut Stream,
        said: &mut Vec<u8>,
    ) -> Result<Greeting, Failure> {
        if self.is_replay() {
            let is_patient = self.audience.scope().expects_http_at(self.target.port);
            let limit = if is_patient { Duration::MAX } else { SILENCE };
            let greeting = tokio::time::timeout(limit, greeting::read(client, said)).await;
            return Ok(greeting.unwrap_or(Greeting::Other(None)));
        }
        let (mut upstream, mut heard) = (self.link.take().await?, Vec::new());
        self.audience.seen().note_reach(self.peer, true);
        let greeting = tokio::select! {
            biased;
            greeting = greeting::read(client, said) => greeting,
            _ = upstream.read_buf(&mut heard) => Greeting::Other(None),
        };
        self.link.open = Some(if heard.is_empty() { upstream } else { rewound(upstream, heard) });
        Ok(greeting)
    }

    /// A client that names no server in its hello has asked for an address.
    fn name_target(&mut self, name: Option<String>) {
        let is_direct = self.link.route.layers.is_empty();
        self.target.is_tls = true;
        match name {
            Some(name) => self.target.host = name,
            None if is_direct => self.target.host = self.peer.ip().to_string(),
            None => {}
        }
        if is_direct && self.is_replay() {
            self.link.route.host = self.target.host.clone();
        }
    }

    async fn end_tls(mut self, client: Stream) -> Result<Option<(Self, Stream)>, Failure> {
        let (host, trust) = (self.target.host.clone(), Arc::clone(&self.caller.trust));
        // The recording needs `pass_through` now, but the agent may try again, and then do its work.
        let is_in_the_way = !self.is_replay()
            && self.audience.obstacles().is_distrusted(&self.caller.program, self.entry());
        if self.passes() || is_in_the_way {
            return self.pass(client).await;
        }
        let mut accepted = None;
        if !self.is_replay() {
            let shaken = trust.connect(self.link.take().await?, &host).await;
            let (upstream, voucher) = shaken.inspect_err(|failure| {
                let failure = format!("and our handshake with it failed: {failure}");
                self.audience.obstacles().note_handshake(
                    &self.caller.program,
                    self.entry(),
                    Some(failure),
                );
            })?;
            (self.link.open, accepted) = (Some(upstream), Some(voucher));
        }
        let voucher = self.voucher.insert(accepted.clone().unwrap_or(Ok(0)));
        let acceptor = TlsAcceptor::from(trust.authority(voucher).server_for(&host)?);
        self.link.route.layers.push(Layer::Tls { host, trust, accepted });
        let client = acceptor.accept(client).await.inspect_err(|error| {
            self.note_handshake(false, error.kind() == std::io::ErrorKind::InvalidData);
        })?;
        Ok(Some((self, ending_anyhow(client))))
    }

    /// Notes whether the client went on under our certificate. One that only hangs up may have lost
    /// interest, which is no cause to fail a replay, or a run that could do without that host.
    fn note_handshake(&self, has_worked: bool, has_protested: bool) {
        let is_dispensable = self.audience.scope().may_be_left_out(&self.target.host);
        let may_have_lost_interest = !has_protested && (self.is_replay() || is_dispensable);
        let only_takes_reports = NETWORK.is_telemetry(&self.target.host, "", "");
        if !has_worked && (may_have_lost_interest || only_takes_reports) {
            return;
        }
        let failure = match &self.voucher {
            _ if has_worked => None,
            Some(Err(why)) => Some(format!(
                "which refused its certificate ({why}). If a private authority signed it, name that in SSL_CERT_FILE"
            )),
            _ => Some("which does not trust the run's certificate for it".to_owned()),
        };
        self.audience.obstacles().note_handshake(&self.caller.program, self.entry(), failure);
    }

    async fn serve_http(self, client: Stream) -> Result<Option<(Self, Stream)>, Failure> {
        let passes = self.is_listed_by_address();
        let Self { audience, caller, peer, target, link, .. } = self;
        let client =
            Box::new(McpTap::new(client, target.is_tls.then(|| caller.clone()), audience.clone()));
        let passes = passes || caller.passes;
        let forwarder =
            Forwarder::of_door(target, link, Caller { passes, ..caller.clone() }, audience.clone());
        let Some(Tunnel { client, target, link }) = forwarder.serve(client).await else {
            return Ok(None);
        };
        let inner = Self { audience, caller, peer, target, link, voucher: None };
        if inner.passes() { inner.pass(client).await } else { Ok(Some((inner, client))) }
    }

    async fn pass(mut self, client: Stream) -> Result<Option<(Self, Stream)>, Failure> {
        log::debug!("{} passes through", self.target.endpoint());
        splice(client, self.link.take().await?).await;
        Ok(None)
    }

    fn passes(&self) -> bool {
        let is_listed = self.caller.passes || self.is_listed_by_address();
        self.audience.scope().passes(&self.target.host, Some(self.target.port), is_listed)
    }

    /// Returns whether `pass_through` has the peer's address, and that peer is no proxy.
    fn is_listed_by_address(&self) -> bool {
        let (scope, port) = (self.audience.scope(), self.peer.port());
        !scope.network.has_a_proxy_at(port)
            && scope.passed.has_host(&self.peer.ip().to_string(), Some(port))
    }

    fn entry(&self) -> String {
        self.audience.scope().entry_for(&self.target)
    }

    fn is_replay(&self) -> bool {
        self.audience.scope().is_replay
    }
}
