//! Passes each request to the upstream once, and its reply back, unless a cassette answers it.

use std::convert::Infallible;
use std::error::Error;
use std::iter;
use std::net::SocketAddr;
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

use super::answers::Answer;
use super::decode::{Bounded, Decoder, decoded};
use super::dial::{Connection, Dialer, RequestBody};
use super::headers::remove_hop_by_hop;
use super::model_call::{Audience, ModelCall};
use super::replay::{self, OwnReply};
use super::request_kind::{RequestKind, only_keeps_a_conversation, request_line};
use super::tap::{BodyReader, Tap, WholeBody};
use super::tape::{Tape, locked};
use super::upstream::Upstream;
use super::{Failure, Traffic};
use crate::model::{Api, MAX_BODY};
use crate::record::wire::ToolEvent;

/// How long to wait for descriptors to come free when `accept` fails.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

type HttpReply = Response<Either<Tap, Full<Bytes>>>;
/// Each of the client's connections has at most one to the upstream, which ends with it.
type Kept = tokio::sync::Mutex<Option<Connection>>;

pub struct Forwarder {
    pub upstream: Upstream,
    /// The relay's own.
    pub address: SocketAddr,
    /// Or why there is no way to the upstream.
    pub dialer: Result<Dialer, String>,
    pub traffic: Arc<Mutex<Traffic>>,
    pub audience: Audience,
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
        let service = service_fn(|request: Request<Incoming>| async {
            let line = request_line(request.method(), request.uri());
            let reply = self.answer(request, &mut *kept.lock().await).await;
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
    }

    async fn answer(&self, request: Request<Incoming>, kept: &mut Option<Connection>) -> HttpReply {
        if request.method() == Method::CONNECT {
            return own_reply(StatusCode::METHOD_NOT_ALLOWED, "the relay is not a proxy");
        }
        self.traffic().requests += 1;
        if request.headers().contains_key(UPGRADE)
            && request.method() == Method::GET
            && Api::called_at(request.uri().path()).is_some()
        {
            // A client that prefers a WebSocket takes this status for a sign to go on over HTTP.
            return own_reply(
                StatusCode::UPGRADE_REQUIRED,
                "the relay reads model calls only over HTTP",
            );
        }
        let (mut request, body) = request.into_parts();
        let player =
            if let Tape::Replaying(player) = &self.audience.tape { Some(player) } else { None };
        let is_read_whole = match RequestKind::of(&request, None) {
            RequestKind::ModelCall(_) => true,
            // Its body may show it to be MCP.
            RequestKind::Unknown => {
                body.size_hint().upper().is_some_and(|size| size <= MAX_BODY as u64)
            }
            _ => false,
        };
        let (whole, body) = if is_read_whole || player.is_some() {
            // A live request must pass, whatever its size.
            let limit = if player.is_some() { MAX_BODY } else { usize::MAX };
            let whole = Limited::new(body, limit).collect().await.ok().map(|body| body.to_bytes());
            (whole.clone(), whole.map(|bytes| Either::Right(Full::new(bytes))))
        } else {
            (None, Some(Either::Left(body)))
        };
        let kind = RequestKind::of(&request, whole.as_deref());
        let mut call = None;
        if let RequestKind::ModelCall(api) = kind
            && (body.is_some() || player.is_some())
        {
            let decoded = whole.and_then(|bytes| decoded(&request.headers, &bytes));
            let (begun, prompt) =
                ModelCall::begin(&self.audience, api, &request.uri.to_string(), decoded.as_deref());
            match player {
                Some(player) => return replay::answer_call(player, begun, prompt).into(),
                None => call = Some(begun),
            }
        } else if kind == RequestKind::Mcp {
            self.traffic().carries_mcp = true;
            // The tracer reads only replies that are not compressed.
            request.headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        } else if let Some(player) = player {
            return replay::answer_other(player, &request, kind).into();
        }
        match body {
            Some(body) => self.forward(Request::from_parts(request, body), kind, call, kept).await,
            None => own_reply(StatusCode::BAD_REQUEST, "the request was cut off"),
        }
    }

    async fn forward(
        &self,
        mut request: Request<RequestBody>,
        kind: RequestKind,
        call: Option<ModelCall>,
        kept: &mut Option<Connection>,
    ) -> HttpReply {
        let line = request_line(request.method(), request.uri());
        let client_upgrade = upgrade::on(&mut request);
        remove_hop_by_hop(request.headers_mut());
        let mut reply = match self.exchange(request, kept).await {
            Ok(reply) => reply,
            Err(failure) => return self.bad_gateway(&*failure),
        };
        let status = reply.status();
        if status == StatusCode::SWITCHING_PROTOCOLS {
            self.note_unread_answer();
            tokio::spawn(splice(client_upgrade, upgrade::on(&mut reply)));
        } else if status.is_redirection()
            && !self.keep_redirect(&mut reply)
            && !matches!(kind, RequestKind::Harmless { .. })
        {
            self.audience.tell(ToolEvent::Unreadable);
        } else if status.is_success() && kind == RequestKind::Unknown {
            self.note_unread_answer();
        }
        let mut decoder = None;
        if !status.is_success() {
            call.inspect(|call| call.got(Answer::Status(status.as_u16())));
        } else if let Some(reader) = self.reader_of(kind, call, line) {
            decoder = Decoder::new(reply.headers(), reader);
            if decoder.is_none() {
                self.audience.tell(ToolEvent::Unreadable);
            }
        }
        remove_hop_by_hop(reply.headers_mut());
        // HTTP/1.0 has no chunks, without which a cut-off body looks whole.
        *reply.version_mut() = Version::HTTP_11;
        reply.map(|body| Either::Left(Tap::new(body, decoder)))
    }

    /// Returns what reads the reply to a request such as `POST /v1/embeddings`, if anything needs
    /// it.
    fn reader_of(
        &self,
        kind: RequestKind,
        call: Option<ModelCall>,
        request: String,
    ) -> Option<Box<dyn BodyReader>> {
        let audience = self.audience.clone();
        Some(match (kind, self.audience.tape.clone()) {
            (RequestKind::Harmless { is_stored: true, .. }, Tape::Recording(recorder)) => {
                Box::new(WholeBody(Bounded::default(), move |body: Option<&[u8]>| {
                    if let Some(reply) = body.and_then(|body| serde_json::from_slice(body).ok()) {
                        locked(&recorder).other(request.clone(), reply);
                    }
                }))
            }
            (RequestKind::Conversation, _) => {
                Box::new(WholeBody(Bounded::default(), move |body: Option<&[u8]>| {
                    if !body.is_some_and(only_keeps_a_conversation) {
                        audience.tell(ToolEvent::Unreadable);
                    }
                }))
            }
            _ => Box::new(call?),
        })
    }

    async fn exchange(
        &self,
        mut request: Request<RequestBody>,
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
        log::debug!("the next reply is in no API that can be read");
        self.audience.calls.note_unread_answer();
        self.audience.tell(ToolEvent::Unreadable);
    }

    fn bad_gateway(&self, failure: &(dyn Error + 'static)) -> HttpReply {
        let chain = iter::successors(Some(failure), |&error| error.source());
        let cause = Vec::from_iter(chain.map(ToString::to_string)).join(": ");
        let message = format!("the relay got no reply from {}: {cause}", self.upstream.endpoint());
        log::debug!("{message}");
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

fn own_reply(status: StatusCode, message: &str) -> HttpReply {
    OwnReply {
        status,
        content_type: "text/plain; charset=utf-8",
        body: format!("assay-diff: {message}\n"),
    }
    .into()
}

impl From<OwnReply> for HttpReply {
    fn from(OwnReply { status, content_type, body }: OwnReply) -> Self {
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
