//! Passes each request to the upstream once, and its reply back, unless a cassette answers it.

use std::convert::Infallible;
use std::error::Error;
use std::iter;
use std::net::SocketAddr;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use http_body_util::{BodyExt, Either, Full, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{ACCEPT_ENCODING, CONTENT_TYPE, HeaderValue, LOCATION, UPGRADE};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::upgrade::{self, OnUpgrade};
use hyper::{Method, Request, Response, StatusCode, Version};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};

use super::answers::{Answer, ModelCall, ModelCalls};
use super::dial::{Connection, Dialer};
use super::headers::remove_hop_by_hop;
use super::reading::{End, Keeper, Reader, Reading, send};
use super::replay::{Made, Replayer};
use super::request_kind::{RequestKind, only_keeps_a_conversation};
use super::tap::{AnyBody, Tap};
use super::tape::{Tape, locked};
use super::upstream::Upstream;
use super::{Failure, Traffic};
use crate::cassette::MAX_CASSETTE;
use crate::record::wire::ToolEvent;
use crate::record::wire::api::api_of;

/// How long to wait for descriptors to come free when `accept` fails.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

type Reply = Response<Either<Tap, Full<Bytes>>>;
/// Each of the client's connections has at most one to the upstream, which ends with it.
type Kept = tokio::sync::Mutex<Option<Connection>>;

pub struct Forwarder {
    pub upstream: Upstream,
    /// The relay's own.
    pub address: SocketAddr,
    /// Or why there is no way to the upstream.
    pub dialer: Result<Dialer, String>,
    pub calls: ModelCalls,
    pub tape: Tape,
    pub traffic: Arc<Mutex<Traffic>>,
    pub events: Sender<ToolEvent>,
}

impl Forwarder {
    pub async fn serve(self, listener: TcpListener) {
        let forwarder = Arc::new(self);
        loop {
            match listener.accept().await {
                Ok((client, _)) => drop(tokio::spawn(Arc::clone(&forwarder).attend(client))),
                Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
            }
        }
    }

    async fn attend(self: Arc<Self>, client: TcpStream) {
        let _ = client.set_nodelay(true);
        let kept = Kept::default();
        let service = service_fn(|request| async {
            Ok::<_, Infallible>(self.answer(request, &mut *kept.lock().await).await)
        });
        // However the connection ends, the client has seen it end.
        let _ = http1::Builder::new()
            .preserve_header_case(true)
            .auto_date_header(false)
            .header_read_timeout(None)
            .serve_connection(TokioIo::new(client), service)
            .with_upgrades()
            .await;
    }

    async fn answer(&self, request: Request<Incoming>, kept: &mut Option<Connection>) -> Reply {
        if request.method() == Method::CONNECT {
            return own_reply(StatusCode::METHOD_NOT_ALLOWED, "the relay is not a proxy");
        }
        self.traffic().requests += 1;
        if request.headers().contains_key(UPGRADE)
            && request.method() == Method::GET
            && api_of(request.uri().path()).is_some()
        {
            // A client that prefers a WebSocket takes this status for a sign to go on over HTTP.
            return own_reply(
                StatusCode::UPGRADE_REQUIRED,
                "the relay reads model calls only over HTTP",
            );
        }
        let (mut request, body) = request.into_parts();
        let kind = RequestKind::of(&request, None);
        let may_be_mcp = kind == RequestKind::Unknown
            && body.size_hint().upper().is_some_and(|size| size <= MAX_CASSETTE as u64);
        let (kind, body) = if may_be_mcp || matches!(self.tape, Tape::Replaying(_)) {
            let body =
                Limited::new(body, MAX_CASSETTE).collect().await.ok().map(|body| body.to_bytes());
            let kind = RequestKind::of(&request, body.as_deref());
            if let Tape::Replaying(player) = &self.tape
                && kind != RequestKind::Mcp
            {
                let replayer = Replayer { player, calls: &self.calls, events: &self.events };
                return replayer.answer(&request, kind, body.as_deref()).into();
            }
            let Some(body) = body else {
                return own_reply(StatusCode::BAD_REQUEST, "the request was cut off");
            };
            (kind, Full::new(body).map_err(|never| match never {}).boxed())
        } else {
            (kind, body.boxed())
        };
        if kind == RequestKind::Mcp {
            self.traffic().carries_mcp = true;
            // The tracer reads only replies that are not compressed.
            request.headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        }
        self.forward(Request::from_parts(request, body), kind, kept).await
    }

    async fn forward(
        &self,
        mut request: Request<AnyBody>,
        kind: RequestKind,
        kept: &mut Option<Connection>,
    ) -> Reply {
        let (method, uri, events) = (request.method(), request.uri(), self.events.clone());
        let (call, request_keeper, reply_keeper) = match kind {
            RequestKind::ModelCall(api) => {
                let (request, reply) = self.tape.keep_call(api, uri.to_string(), events);
                (Some(self.calls.begin()), request, Some(reply))
            }
            RequestKind::Harmless { is_stored: true, .. } => {
                (None, None, self.tape.keep_other(format!("{method} {}", uri.path())))
            }
            RequestKind::Conversation => {
                let check = move |reply: Option<&[u8]>| {
                    send(
                        &events,
                        (!reply.is_some_and(only_keeps_a_conversation))
                            .then_some(ToolEvent::Unreadable),
                    )
                };
                (None, None, Some(Keeper::new(check)))
            }
            RequestKind::Harmless { .. } | RequestKind::Mcp | RequestKind::Unknown => {
                (None, None, None)
            }
        };
        let reading = call.clone().and_then(|call| {
            Reading::start(
                Reader::Request(Box::default(), call),
                request_keeper,
                request.headers(),
                &self.events,
            )
        });
        let client_upgrade = upgrade::on(&mut request);
        remove_hop_by_hop(request.headers_mut());

        match self.exchange(request.map(|body| Tap::new(body, reading, End::Abandoned)), kept).await
        {
            Ok(mut reply) => {
                if reply.status() == StatusCode::SWITCHING_PROTOCOLS {
                    self.note_unread_answer();
                    tokio::spawn(splice(client_upgrade, upgrade::on(&mut reply)));
                }
                self.returning(reply, kind, call, reply_keeper)
            }
            Err(failure) => self.bad_gateway(&*failure),
        }
    }

    async fn exchange(
        &self,
        mut request: Request<Tap>,
        kept: &mut Option<Connection>,
    ) -> Result<Response<Incoming>, Failure> {
        let dialer = self.dialer.as_ref().map_err(String::as_str)?;
        dialer.address(&mut request, &self.upstream);
        if let Some(connection) = kept
            && connection.ready().await.is_ok()
        {
            return Ok(connection.send_request(request).await?);
        }
        let connection = kept.insert(dialer.dial(&self.upstream).await?);
        Ok(connection.send_request(request).await?)
    }

    fn returning(
        &self,
        mut reply: Response<Incoming>,
        kind: RequestKind,
        call: Option<ModelCall>,
        keeper: Option<Keeper>,
    ) -> Reply {
        let status = reply.status();
        if status.is_redirection()
            && !self.keep_redirect(&mut reply)
            && !matches!(kind, RequestKind::Harmless { .. })
        {
            send(&self.events, [ToolEvent::Unreadable]);
        }
        if status.is_success() && kind == RequestKind::Unknown {
            self.note_unread_answer();
        }
        let reader = match call {
            Some(call) if !status.is_success() => {
                call.got(Answer::Status(status.as_u16()));
                None
            }
            Some(call) => Some(Reader::Reply(Box::default(), call)),
            None => (keeper.is_some() && status.is_success()).then_some(Reader::None),
        };
        let reading =
            reader.and_then(|reader| Reading::start(reader, keeper, reply.headers(), &self.events));
        remove_hop_by_hop(reply.headers_mut());
        // HTTP/1.0 has no chunks, without which a cut-off body looks whole.
        *reply.version_mut() = Version::HTTP_11;
        reply.map(|body| Either::Left(Tap::new(body.boxed(), reading, End::Broken)))
    }

    /// Points a redirect within the upstream at the relay. Returns whether a client that follows it
    /// will make the same request here again.
    fn keep_redirect(&self, reply: &mut Response<Incoming>) -> bool {
        let location = reply.headers().get(LOCATION).and_then(|location| location.to_str().ok());
        let here = location.and_then(|location| self.upstream.location_at(self.address, location));
        let Some(here) = here.and_then(|here| here.parse().ok()) else { return false };
        reply.headers_mut().insert(LOCATION, here);
        [StatusCode::TEMPORARY_REDIRECT, StatusCode::PERMANENT_REDIRECT].contains(&reply.status())
    }

    fn note_unread_answer(&self) {
        self.calls.note_unread_answer();
        send(&self.events, [ToolEvent::Unreadable]);
    }

    fn bad_gateway(&self, failure: &(dyn Error + 'static)) -> Reply {
        let chain = iter::successors(Some(failure), |&error| error.source());
        let cause = Vec::from_iter(chain.map(ToString::to_string)).join(": ");
        let message = format!("the relay got no reply from {}: {cause}", self.upstream.endpoint());
        // hyper's user is us, and we fail it only when the client stops in the middle of a body.
        if !failure.downcast_ref().is_some_and(hyper::Error::is_user) {
            let mut traffic = self.traffic();
            traffic.failures += 1;
            traffic.first_cause.get_or_insert(cause);
        }
        own_reply(StatusCode::BAD_GATEWAY, &message)
    }

    fn traffic(&self) -> MutexGuard<'_, Traffic> {
        locked(&self.traffic)
    }
}

fn own_reply(status: StatusCode, message: &str) -> Reply {
    Made {
        status,
        content_type: "text/plain; charset=utf-8",
        body: format!("assay-diff: {message}\n"),
    }
    .into()
}

impl From<Made> for Reply {
    fn from(Made { status, content_type, body }: Made) -> Self {
        let mut reply = Response::new(Either::Right(body.into()));
        *reply.status_mut() = status;
        reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
        reply
    }
}

/// Joins the two ends once they have left HTTP.
async fn splice(client: OnUpgrade, upstream: OnUpgrade) -> Result<(), Failure> {
    let (mut client, mut upstream) = (TokioIo::new(client.await?), TokioIo::new(upstream.await?));
    tokio::io::copy_bidirectional(&mut client, &mut upstream).await?;
    Ok(())
}
