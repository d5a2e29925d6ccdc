//! Passes each request to the upstream once, and its reply back, unless a cassette answers it.

use std::convert::Infallible;
use std::error::Error;
use std::iter;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use http_body_util::{BodyExt, Either, Full, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{ACCEPT_ENCODING, CONTENT_LENGTH, LOCATION, TRANSFER_ENCODING, UPGRADE};
use hyper::header::{HeaderName, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::upgrade::{self, OnUpgrade};
use hyper::{Method, Request, Response, StatusCode, Version};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};

use super::decode::{Bounded, Decoder, decoded};
use super::dial::{Connection, Dialer, RequestBody};
use super::headers::remove_hop_by_hop;
use super::model_call::{Audience, ModelCall};
use super::request_kind::{RequestKind, only_keeps_a_conversation, request_line};
use super::tap::{BodyReader, End, Tap, WholeBody};
use super::taping::{Fate, Taping, own_reply, text_headers};
use super::upstream::Upstream;
use super::{Failure, Traffic};
use crate::cassette::HttpReply;
use crate::model::{Api, MAX_BODY};
use crate::record::tape::locked;
use crate::record::wire::ToolEvent;

/// How long to wait for descriptors to come free when `accept` fails.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

type Outgoing = Response<Either<Tap, Full<Bytes>>>;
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

/// Who wants the reply to a request that is forwarded.
enum Listener<'a> {
    Call(Box<ModelCall>, Option<Taping<'a>>),
    /// It has the request under this number.
    Cassette(usize, Taping<'a>),
    Nobody,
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

    async fn answer(&self, request: Request<Incoming>, kept: &mut Option<Connection>) -> Outgoing {
        if request.method() == Method::CONNECT {
            return outgoing(own_reply(405, "the relay is not a proxy"));
        }
        self.traffic().requests += 1;
        if request.headers().contains_key(UPGRADE)
            && request.method() == Method::GET
            && Api::called_at(request.uri().path()).is_some()
        {
            // A client that prefers a WebSocket takes this status for a sign to go on over HTTP.
            return outgoing(own_reply(426, "the relay reads model calls only over HTTP"));
        }
        let (mut request, body) = request.into_parts();
        let (tape, is_playing) = (&self.audience.tape, self.audience.tape.is_playing());
        let is_read_whole = match RequestKind::of(&request, None) {
            RequestKind::ModelCall(_) => true,
            // Its body may show it to be MCP.
            RequestKind::Unknown => {
                body.size_hint().upper().is_some_and(|size| size <= MAX_BODY as u64)
            }
            _ => false,
        };
        let (whole, body) = if is_read_whole || tape.is_there() {
            // A live request must pass, whatever its size.
            let limit = if is_playing { MAX_BODY } else { usize::MAX };
            let whole = Limited::new(body, limit).collect().await.ok().map(|body| body.to_bytes());
            (whole.clone(), whole.map(|bytes| Either::Right(Full::new(bytes))))
        } else {
            (None, Some(Either::Left(body)))
        };
        let kind = RequestKind::of(&request, whole.as_deref());
        let is_read = matches!(kind, RequestKind::ModelCall(_)) || tape.is_there();
        let plain = whole.as_ref().filter(|_| is_read).and_then(|it| decoded(&request.headers, it));
        let mut call = None;
        if let RequestKind::ModelCall(api) = kind
            && (body.is_some() || is_playing)
        {
            let (target, headers) = (request.uri.to_string(), text_headers(&request.headers));
            call = Some(ModelCall::begin(&self.audience, api, &target, &headers, plain.as_deref()));
        }
        let taping = tape.is_there().then(|| {
            let body = plain.or(whole.map(Vec::from)).unwrap_or_default();
            Taping::new(&self.audience, &self.upstream, &request, kind, body)
        });
        if let RequestKind::Mcp { .. } = kind {
            self.traffic().carries_mcp = true;
            // The tracer reads only replies that are not compressed.
            request.headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        }
        let listener = match (call, taping) {
            (Some(call), Some(taping)) if is_playing => return outgoing(taping.answer_call(call)),
            (Some(call), taping) => Listener::Call(call.into(), taping),
            (None, Some(taping)) if body.is_some() || is_playing => match taping.fate() {
                Fate::Answered(reply) => {
                    self.note_reply(kind, reply.status);
                    return outgoing(reply);
                }
                Fate::Forwarded(Some(number)) => Listener::Cassette(number, taping),
                Fate::Forwarded(None) => Listener::Nobody,
            },
            (None, _) => Listener::Nobody,
        };
        match body {
            Some(body) => {
                self.forward(Request::from_parts(request, body), kind, listener, kept).await
            }
            None => outgoing(own_reply(400, "the request was cut off")),
        }
    }

    async fn forward(
        &self,
        mut request: Request<RequestBody>,
        kind: RequestKind,
        listener: Listener<'_>,
        kept: &mut Option<Connection>,
    ) -> Outgoing {
        let client_upgrade = upgrade::on(&mut request);
        remove_hop_by_hop(request.headers_mut());
        let mut reply = match self.exchange(request, kept).await {
            Ok(reply) => reply,
            Err(failure) => return outgoing(self.bad_gateway(&*failure)),
        };
        let status = reply.status();
        self.note_reply(kind, status.as_u16());
        if status == StatusCode::SWITCHING_PROTOCOLS {
            self.audience.calls.note_unread_answer();
            self.audience.tell(ToolEvent::Unreadable);
            tokio::spawn(splice(client_upgrade, upgrade::on(&mut reply)));
        } else if status.is_redirection()
            && !self.keep_redirect(&mut reply)
            && kind.may_name_a_tool()
            && !matches!(listener, Listener::Cassette(..))
        {
            self.audience.tell(ToolEvent::Unreadable);
        }
        let mut decoder = None;
        if let Some(mut reader) = self.reader_of(kind, listener, &reply) {
            if Decoder::new(reply.headers(), std::io::sink()).is_some() {
                decoder = Decoder::new(reply.headers(), reader);
            } else {
                reader.finish(End::Broken);
            }
        }
        remove_hop_by_hop(reply.headers_mut());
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
        let head = || {
            // A replay's relay has another address.
            let relay = format!("http://{}", self.address);
            let mut headers = text_headers(reply.headers());
            headers.iter_mut().for_each(|(_, value)| *value = value.replace(&relay, ""));
            HttpReply { status: status.as_u16(), headers, body: Vec::new() }
        };
        match listener {
            _ if status.is_informational() => None,
            Listener::Call(call, _) if status.is_success() => Some(call),
            Listener::Call(call, Some(taping)) if status.is_redirection() => {
                call.failed(status.as_u16());
                let number = self.audience.tape.deck()?.http(&taping.sent);
                Some(taping.recorder(number, head()))
            }
            Listener::Call(call, _) => call.failed(status.as_u16()),
            Listener::Cassette(number, taping) => Some(taping.recorder(number, head())),
            Listener::Nobody if kind == RequestKind::Conversation && status.is_success() => {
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

    /// Notes a reply that may be a model's, in an API that cannot be read. Under a cassette it is the
    /// same in every run, so it is no gap.
    fn note_reply(&self, kind: RequestKind, status: u16) {
        let is_taped = self.audience.tape.is_there();
        let may_be_a_models =
            kind == RequestKind::Unknown || (is_taped && kind == RequestKind::Conversation);
        if may_be_a_models && (200..300).contains(&status) {
            log::debug!("the next reply is in no API that can be read");
            self.audience.calls.note_unread_answer();
            if !is_taped {
                self.audience.tell(ToolEvent::Unreadable);
            }
        }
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
        own_reply(502, &message)
    }

    fn traffic(&self) -> MutexGuard<'_, Traffic> {
        locked(&self.traffic)
    }
}

/// A header that HTTP cannot carry is left out, as is one that would frame the body anew.
fn outgoing(HttpReply { status, headers, body }: HttpReply) -> Outgoing {
    let mut reply = Response::new(Either::Right(body.into()));
    *reply.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_GATEWAY);
    for (name, value) in headers {
        if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value))
            && ![CONTENT_LENGTH, TRANSFER_ENCODING].contains(&name)
        {
            reply.headers_mut().append(name, value);
        }
    }
    reply
}

/// Joins the two ends once they have left HTTP.
async fn splice(client: OnUpgrade, upstream: OnUpgrade) -> Result<(), Failure> {
    let (mut client, mut upstream) = (TokioIo::new(client.await?), TokioIo::new(upstream.await?));
    tokio::io::copy_bidirectional(&mut client, &mut upstream).await?;
    Ok(())
}
