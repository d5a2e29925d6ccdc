//! Decides what becomes of each request of one connection: a cassette answers it, or it goes onward.

mod onward;

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use http_body_util::{BodyExt, Either, Full};
use hyper::body::{Body, Incoming};
use hyper::header::{ACCEPT_ENCODING, HOST, HeaderValue, PROXY_AUTHORIZATION, UPGRADE};
use hyper::http::request::Parts;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::upgrade::{self, OnUpgrade};
use hyper::{Method, Request};
use hyper_util::rt::TokioIo;

use self::onward::Listener;
use super::audience::{Audience, Caller, News};
use super::decode::decoded;
use super::link::{Layer, Link};
use super::model_call::ModelCall;
use super::operation;
use super::relay::Relay;
use super::request_kind::{RequestKind, Site};
use super::stream::Stream;
use super::tap::Tap;
use super::taping::{Fate, Outgoing, Taping, outgoing, own_reply, text_headers};
use crate::cassette::HttpReply;
use crate::knowledge::NETWORK;
use crate::model::{Api, MAX_BODY};
use crate::record::tape::locked;
use crate::url::Origin;

pub struct Forwarder {
    audience: Audience,
    /// What the connection leads to. A request may name another host there.
    target: Origin,
    relay: Option<Arc<Relay>>,
    /// Known only under a cassette.
    caller: Option<Caller>,
    link: tokio::sync::Mutex<Link>,
    /// The tunnel that the client has been granted: its own end, its target, and the upstream's end.
    granted: Mutex<Option<(OnUpgrade, Origin, Option<OnUpgrade>)>>,
}

/// What a connection to a proxy has become after a `CONNECT`.
pub struct Tunnel {
    pub client: Stream,
    pub target: Origin,
    pub link: Link,
}

impl Forwarder {
    pub fn of_relay(relay: Arc<Relay>, caller: Option<Caller>, audience: Audience) -> Self {
        let (target, link) = (relay.upstream.origin.clone(), Link::new(relay.route.clone(), None));
        let (relay, granted) = (Some(relay), Mutex::default());
        Self { audience, target, relay, caller, link: link.into(), granted }
    }

    pub fn of_door(target: Origin, link: Link, caller: Caller, audience: Audience) -> Self {
        let (caller, granted) = (Some(caller), Mutex::default());
        Self { audience, target, relay: None, caller, link: link.into(), granted }
    }

    /// Serves a connection until it ends, or becomes a tunnel.
    pub async fn serve(self, client: Stream) -> Option<Tunnel> {
        let service = service_fn(|request: Request<Incoming>| async {
            let origin = self.origin_of(&request);
            // A query may hold a key.
            let line = format!("{} {origin}{}", request.method(), request.uri().path());
            let reply = self.answer(request, origin).await;
            log::debug!("{line}: {}", reply.status());
            Ok::<_, Infallible>(reply)
        });
        // However the connection ends, the client has seen it end.
        let _ = http1::Builder::new()
            .preserve_header_case(true)
            .auto_date_header(false)
            .header_read_timeout(None)
            .serve_connection(TokioIo::new(client), service)
            .with_upgrades()
            .await;
        let (client, target, upstream) = locked(&self.granted).take()?;
        let mut link = Link::new(self.link.into_inner().route, None);
        if let Some(upstream) = upstream {
            link.open = Some(Box::new(TokioIo::new(upstream.await.ok()?)));
        }
        Some(Tunnel { client: Box::new(TokioIo::new(client.await.ok()?)), target, link })
    }

    fn origin_of<B>(&self, request: &Request<B>) -> Origin {
        let (uri, is_tls) = (request.uri(), self.target.is_tls);
        let host = request.headers().get(HOST).and_then(|host| host.to_str().ok());
        match (uri.scheme_str(), uri.authority(), host) {
            _ if self.relay.is_some() => self.target.clone(),
            (scheme, Some(server), _) => Origin::at(scheme == Some("https"), server.as_str()),
            (_, None, Some(host)) => Origin { port: self.target.port, ..Origin::at(is_tls, host) },
            (_, None, None) => self.target.clone(),
        }
    }

    fn site_of(&self, origin: &Origin) -> Site {
        match (&self.relay, &self.audience.scope) {
            (Some(relay), _) if relay.is_a_providers() => Site::Provider,
            (None, Some(scope)) if scope.is_a_providers(origin) => Site::Provider,
            (Some(_), _) => Site::Relayed,
            (None, _) => Site::Other,
        }
    }

    async fn answer(&self, request: Request<Incoming>, origin: Origin) -> Outgoing {
        if request.method() == Method::CONNECT {
            return self.open_tunnel(request, origin).await;
        }
        self.relay.iter().for_each(|relay| relay.traffic().requests += 1);
        if self.passes(&origin) {
            let request = request.map(Either::Left);
            return self.forward(request, &origin, RequestKind::Untouched, Listener::Nobody).await;
        }
        if request.headers().contains_key(UPGRADE)
            && request.method() == Method::GET
            && Api::called_at(request.uri().path()).is_some()
        {
            // A client that prefers a WebSocket takes this status for a sign to go on over HTTP.
            return outgoing(own_reply(426, "model calls are read only over HTTP"));
        }
        let (mut request, body) = request.into_parts();
        let site = self.site_of(&origin);
        let (whole, body) = if self.needs_whole_body(&request, &body) {
            let whole = body.collect().await.ok().map(|body| body.to_bytes());
            (whole.clone(), whole.map(|bytes| Either::Right(Full::new(bytes))))
        } else {
            (None, Some(Either::Left(body)))
        };
        let plain = whole.as_ref().and_then(|whole| decoded(&request.headers, whole));
        let readable = plain.as_deref().or(whole.as_deref());
        let kind = match &self.audience.scope {
            Some(_) => {
                RequestKind::under_cassette(&request, readable, &origin, site, &self.audience)
            }
            None => RequestKind::of(&request, readable),
        };
        self.tell_of(&request, readable.unwrap_or_default(), &origin, kind);
        let (tape, is_playing) = (&self.audience.tape, self.audience.tape.is_playing());
        let mut call = None;
        if let RequestKind::ModelCall(api) = kind
            && (body.is_some() || is_playing)
        {
            let target = request.uri.path_and_query().map_or("/", |target| target.as_str());
            let headers = text_headers(&request.headers);
            call = Some(ModelCall::begin(&self.audience, api, target, &headers, plain.as_deref()));
        }
        let taping = tape.is_there().then(|| {
            let body = plain.or(whole.map(Vec::from)).unwrap_or_default();
            Taping::new(&self.audience, &origin, site, &request, kind, body)
        });
        if let RequestKind::Mcp { .. } = kind {
            self.relay.iter().for_each(|relay| relay.traffic().carries_mcp = true);
            // MCP is read only from replies that are not compressed.
            request.headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        }
        let listener = match (call, taping) {
            (Some(call), Some(taping)) if is_playing => return outgoing(taping.answer_call(call)),
            (Some(call), taping) => Listener::Call(call.into(), taping),
            (None, Some(taping)) if body.is_some() || is_playing => match taping.fate() {
                Fate::Answered(reply) => {
                    self.note_reply(kind, reply.status());
                    return *reply;
                }
                Fate::Forwarded(Some(number)) => Listener::Cassette(number, taping),
                Fate::Forwarded(None) => Listener::Nobody,
            },
            (None, _) => Listener::Nobody,
        };
        match body {
            Some(body) => {
                self.forward(Request::from_parts(request, body), &origin, kind, listener).await
            }
            None => outgoing(own_reply(400, "the request was cut off")),
        }
    }

    fn passes(&self, Origin { host, port, .. }: &Origin) -> bool {
        let is_by_program = self.caller.as_ref().is_some_and(|caller| caller.passes);
        self.audience
            .scope
            .as_ref()
            .is_some_and(|scope| scope.passes(host, Some(*port), is_by_program))
    }

    fn needs_whole_body(&self, request: &Parts, body: &Incoming) -> bool {
        match RequestKind::of(request, None) {
            _ if self.audience.scope.is_some() => true,
            RequestKind::ModelCall(_) => true,
            // Its body may show it to be MCP.
            RequestKind::Unknown => {
                body.size_hint().upper().is_some_and(|it| it <= MAX_BODY as u64)
            }
            _ => false,
        }
    }

    /// Tells the trace what a request is, before anything comes of it.
    fn tell_of(&self, request: &Parts, body: &[u8], origin: &Origin, kind: RequestKind) {
        let (Some(scope), Some(Caller { pid, socket, .. })) = (&self.audience.scope, &self.caller)
        else {
            return;
        };
        if let RequestKind::ModelCall(_) = kind {
            self.audience.seen().models.insert((origin.clone(), request.uri.path().to_owned()));
            self.audience.send(News::ModelOn(*socket));
        } else if kind.is_the_agents_work() {
            // A library's download does not show that the agent can do without its model.
            let is_a_service = !NETWORK.is_public(&origin.host, request.uri.path())
                || request.headers.contains_key(hyper::header::AUTHORIZATION);
            self.audience.seen().has_served_a_service |= is_a_service;
            if ![Method::GET, Method::HEAD].contains(&request.method) {
                let server = scope.stored_authority(origin);
                for value in operation::values_of(request, &server, body, &scope.mask) {
                    self.audience.send(News::Request { pid: *pid, socket: *socket, value });
                }
            }
        }
    }

    /// A live run's proxy decides on a tunnel. A replay grants it, and asks nobody.
    async fn open_tunnel(&self, mut request: Request<Incoming>, target: Origin) -> Outgoing {
        if self.relay.is_some() {
            return outgoing(own_reply(405, "the relay is not a proxy"));
        }
        let credentials = request.headers().get(PROXY_AUTHORIZATION).cloned();
        let (client, mut upstream) = (upgrade::on(&mut request), None);
        let mut link = self.link.lock().await;
        if !self.audience.scope().is_replay {
            match link.send(request.map(Either::Left)).await {
                Ok(reply) if reply.status().is_success() => upstream = Some(upgrade::on(reply)),
                Ok(reply) => return reply.map(|body| Either::Left(Tap::new(body, None))),
                Err(failure) => return outgoing(self.bad_gateway(&target, &*failure)),
            }
        }
        link.route.layers.push(Layer::Tunnel { endpoint: target.endpoint(), credentials });
        *locked(&self.granted) = Some((client, target, upstream));
        outgoing(HttpReply { status: 200, ..HttpReply::default() })
    }
}
