//! Passes each request of one connection to the upstream once, and its reply back, unless a cassette
//! answers it.

use std::convert::Infallible;
use std::error::Error;
use std::iter;
use std::sync::{Arc, Mutex};

use http_body_util::{BodyExt, Either, Full};
use hyper::body::{Body, Incoming};
use hyper::header::HeaderValue;
use hyper::header::{ACCEPT_ENCODING, ALT_SVC, HOST, LOCATION, PROXY_AUTHORIZATION, UPGRADE};
use hyper::http::request::Parts;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::upgrade::{self, OnUpgrade};
use hyper::{Method, Request, Response, StatusCode, Version};
use hyper_util::rt::TokioIo;

use super::audience::{Audience, Caller, News};
use super::decode::{Bounded, Decoder, Encoding, decoded};
use super::headers::remove_hop_by_hop;
use super::link::{Layer, Link, RequestBody};
use super::model_call::ModelCall;
use super::relay::Relay;
use super::request_kind::{RequestKind, Site, only_keeps_a_conversation};
use super::stream::{Stream, splice};
use super::tap::{BodyReader, End, Tap, WholeBody};
use super::taping::{Fate, Outgoing, Taping, outgoing, own_reply, text_headers};
use super::{Failure, operation};
use crate::cassette::HttpReply;
use crate::model::{Api, MAX_BODY};
use crate::record::tape::locked;
use crate::record::wire::ToolEvent;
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

/// Who wants the reply to a request that is forwarded.
enum Listener<'a> {
    Call(Box<ModelCall>, Option<Taping<'a>>),
    /// It has the request under this number.
    Cassette(usize, Taping<'a>),
    Nobody,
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
                    return reply;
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
            self.audience.seen().has_served_a_service = true;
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

    async fn forward(
        &self,
        mut request: Request<RequestBody>,
        origin: &Origin,
        kind: RequestKind,
        listener: Listener<'_>,
    ) -> Outgoing {
        let client_upgrade = upgrade::on(&mut request);
        remove_hop_by_hop(request.headers_mut());
        let mut reply = match self.exchange(request, origin).await {
            Ok(reply) => reply,
            Err(failure) => {
                let reply = self.bad_gateway(origin, &*failure);
                if let Listener::Cassette(number, taping) = listener
                    && kind.is_the_agents_work()
                {
                    self.audience.tape.hear_http(number, &taping.sent, reply.clone());
                }
                return outgoing(reply);
            }
        };
        let status = reply.status();
        self.note_reply(kind, status);
        if status == StatusCode::SWITCHING_PROTOCOLS {
            self.audience.calls.note_unread_answer();
            self.note_unreadable();
            let upstream_upgrade = upgrade::on(&mut reply);
            tokio::spawn(async {
                if let (Ok(client), Ok(upstream)) = (client_upgrade.await, upstream_upgrade.await) {
                    splice(TokioIo::new(client), TokioIo::new(upstream)).await;
                }
            });
        } else if status.is_redirection()
            && !self.keep_redirect(&mut reply)
            && kind.may_name_a_tool()
        {
            self.note_unreadable();
        }
        let mut decoder = None;
        if let Some(mut reader) = self.reader_of(kind, listener, &reply) {
            match Encoding::of(reply.headers()) {
                // The reply to a HEAD names an encoding, and has no body.
                _ if reply.body().is_end_stream() => decoder = Some(Decoder::Identity(reader)),
                Some(encoding) => decoder = Decoder::new(encoding, reader),
                None => reader.finish(End::Broken),
            }
        }
        remove_hop_by_hop(reply.headers_mut());
        if self.audience.scope.is_some() {
            // It would send the client on to HTTP/3, past us.
            reply.headers_mut().remove(ALT_SVC);
        }
        // HTTP/1.0 has no chunks, without which a cut-off body looks whole.
        *reply.version_mut() = Version::HTTP_11;
        reply.map(|body| Either::Left(Tap::new(body, decoder)))
    }

    /// Returns what reads the body of a reply, if anything needs it.
    fn reader_of(
        &self,
        kind: RequestKind,
        listener: Listener,
        reply: &Response<Incoming>,
    ) -> Option<Box<dyn BodyReader>> {
        let status = reply.status();
        let head = |taping: &Taping| {
            // A replay's relay has another address, and so may a local server.
            let own = match &self.relay {
                Some(relay) => Some(format!("http://{}", relay.address)),
                None => taping.sent.origin.contains(":$").then(|| taping.origin.to_string()),
            };
            let mut headers = text_headers(reply.headers());
            if let Some(own) = own {
                headers.iter_mut().for_each(|(_, value)| *value = value.replace(&own, ""));
            }
            HttpReply { status: status.as_u16(), headers, body: Vec::new() }
        };
        match listener {
            _ if status.is_informational() => None,
            Listener::Call(call, _) if status.is_success() => Some(call),
            Listener::Call(call, Some(taping)) if status.is_redirection() => {
                call.failed(reply);
                let (number, head) = (self.audience.tape.deck()?.http(&taping.sent), head(&taping));
                taping.recorder(number, head)
            }
            Listener::Call(call, _) => call.failed(reply),
            Listener::Cassette(number, taping) => {
                let head = head(&taping);
                taping.recorder(number, head)
            }
            Listener::Nobody
                if kind == RequestKind::Conversation
                    && status.is_success()
                    && self.audience.scope.is_none() =>
            {
                let audience = self.audience.clone();
                Some(Box::new(WholeBody(Bounded::default(), move |body: &[u8], end| {
                    if end != End::Abandoned && !only_keeps_a_conversation(body) {
                        audience.tell(ToolEvent::Unreadable);
                    }
                })))
            }
            Listener::Nobody => None,
        }
    }

    async fn exchange(
        &self,
        mut request: Request<RequestBody>,
        origin: &Origin,
    ) -> Result<Response<Incoming>, Failure> {
        let mut link = self.link.lock().await;
        let is_direct = link.route.layers.is_empty() && request.uri().authority().is_none();
        match &self.relay {
            Some(relay) => relay.readdress(&mut request)?,
            // In a replay, only the name that let a request pass says where it may go.
            None if is_direct && self.audience.scope().is_replay => {
                link.route.host = origin.host.clone()
            }
            None => {}
        }
        link.send(request).await
    }

    /// Points a redirect within a relay's upstream at the relay. Returns whether a client that follows
    /// it will make the same request here again.
    fn keep_redirect(&self, reply: &mut Response<Incoming>) -> bool {
        let Some(relay) = &self.relay else { return true };
        let location = reply.headers().get(LOCATION).and_then(|location| location.to_str().ok());
        let here =
            location.and_then(|location| relay.upstream.location_at(relay.address, location));
        let Some(here) = here.and_then(|here| here.parse().ok()) else { return false };
        reply.headers_mut().insert(LOCATION, here);
        [StatusCode::TEMPORARY_REDIRECT, StatusCode::PERMANENT_REDIRECT].contains(&reply.status())
    }

    /// Notes a reply that may be a model's, in an API that cannot be read.
    fn note_reply(&self, kind: RequestKind, status: StatusCode) {
        let may_be_a_models = kind == RequestKind::Unknown
            || (self.audience.scope.is_some() && kind == RequestKind::Conversation);
        if may_be_a_models && status.is_success() {
            log::debug!("the next reply is in no API that can be read");
            self.audience.calls.note_unread_answer();
            self.note_unreadable();
        }
    }

    /// Under a cassette, what cannot be read is the same in every replay, so it is no gap.
    fn note_unreadable(&self) {
        if self.audience.scope.is_none() {
            self.audience.tell(ToolEvent::Unreadable);
        }
    }

    fn bad_gateway(&self, origin: &Origin, failure: &(dyn Error + 'static)) -> HttpReply {
        let chain = iter::successors(Some(failure), |&error| error.source());
        let cause = Vec::from_iter(chain.map(ToString::to_string)).join(": ");
        let message = format!("got no reply from {}: {cause}", origin.endpoint());
        log::debug!("{message}");
        // hyper's user is us, and we fail it only when the client stops in the middle of a body.
        if !failure.downcast_ref().is_some_and(hyper::Error::is_user) {
            self.audience.seen().failures.entry(origin.endpoint()).or_insert((0, cause)).0 += 1;
        }
        own_reply(502, &message)
    }
}
