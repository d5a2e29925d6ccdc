//! Sends a request to the upstream once, and hands its reply to the client and to whoever reads it.

use std::error::Error;
use std::iter;

use http_body_util::Either;
use hyper::body::{Body, Incoming};
use hyper::header::{ALT_SVC, LOCATION};
use hyper::{Request, Response, StatusCode, Version, upgrade};
use hyper_util::rt::TokioIo;

use super::Forwarder;
use crate::cassette::HttpReply;
use crate::record::server::Failure;
use crate::record::server::decode::{Bounded, Decoder, Encoding};
use crate::record::server::headers::remove_hop_by_hop;
use crate::record::server::link::RequestBody;
use crate::record::server::model_call::ModelCall;
use crate::record::server::request_kind::{RequestKind, only_keeps_a_conversation};
use crate::record::server::stream::splice;
use crate::record::server::tap::{BodyReader, End, Tap, WholeBody};
use crate::record::server::taping::{Outgoing, Taping, outgoing, own_reply, text_headers};
use crate::record::wire::ToolEvent;
use crate::url::Origin;

/// Who wants the reply to a request that is forwarded.
pub(super) enum Listener<'a> {
    Call(Box<ModelCall>, Option<Taping<'a>>),
    /// It has the request under this number.
    Cassette(usize, Taping<'a>),
    Nobody,
}

impl Forwarder {
    pub(super) async fn forward(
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
    pub(super) fn note_reply(&self, kind: RequestKind, status: StatusCode) {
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

    pub(super) fn bad_gateway(
        &self,
        origin: &Origin,
        failure: &(dyn Error + 'static),
    ) -> HttpReply {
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
