//! The way to an upstream: directly or through a proxy, with TLS or without.

use std::net::SocketAddr;
use std::sync::Arc;

use http_body_util::{Either, Full};
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::http1::{self, SendRequest};
use hyper::header::{HOST, HeaderValue, PROXY_AUTHORIZATION};
use hyper::{Request, Response, upgrade};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioIo;
use tower_service::Service;

use super::Failure;
use super::stream::Stream;
use super::trust::{Trust, Voucher};
use crate::url::Origin;

/// A body that is passed on as it comes, or one that was read whole.
pub type RequestBody = Either<Incoming, Full<Bytes>>;

#[derive(Clone)]
pub struct Route {
    /// The server that takes the TCP connection.
    pub host: String,
    pub port: u16,
    pub layers: Vec<Layer>,
}

#[derive(Clone)]
pub enum Layer {
    /// `accepted` is the voucher that the client has accepted for this server. Without it, any group's
    /// will do.
    Tls { host: String, trust: Arc<Trust>, accepted: Option<Voucher> },
    /// A proxy's `CONNECT`.
    Tunnel { endpoint: String, credentials: Option<HeaderValue> },
}

/// Each of the client's connections has at most one to the upstream, which ends with it.
pub struct Link {
    pub route: Route,
    /// A connection to the end of the route, on which no request has been sent.
    pub open: Option<Stream>,
    kept: Option<SendRequest<RequestBody>>,
}

impl Route {
    pub fn to(peer: SocketAddr) -> Self {
        Self { host: peer.ip().to_string(), port: peer.port(), layers: Vec::new() }
    }

    async fn dial(&self) -> Result<Stream, Failure> {
        let mut tcp = HttpConnector::new();
        tcp.set_nodelay(true);
        let server = Origin { is_tls: false, host: self.host.clone(), port: self.port };
        let mut stream: Stream =
            Box::new(tcp.call(server.to_string().parse()?).await?.into_inner());
        for layer in &self.layers {
            stream = layer.wrap(stream).await?;
        }
        Ok(stream)
    }
}

impl Layer {
    async fn wrap(&self, stream: Stream) -> Result<Stream, Failure> {
        match self {
            Self::Tls { host, trust, accepted } => {
                let (stream, voucher) = trust.connect(stream, host).await?;
                match accepted {
                    None => _ = voucher?,
                    Some(Ok(group)) if voucher? != *group => {
                        return Err("its certificate has another authority than before".into());
                    }
                    // A client that took a stranger's certificate checks none.
                    Some(_) => {}
                }
                Ok(stream)
            }
            Self::Tunnel { endpoint, credentials } => {
                let mut request = Request::connect(endpoint).header(HOST, endpoint);
                if let Some(credentials) = credentials {
                    request = request.header(PROXY_AUTHORIZATION, credentials);
                }
                let request = request.body(Either::Right(Full::default()))?;
                let reply = speak_http(stream).await?.send_request(request).await?;
                if !reply.status().is_success() {
                    return Err(format!("the proxy refused the tunnel: {}", reply.status()).into());
                }
                Ok(Box::new(TokioIo::new(upgrade::on(reply).await?)))
            }
        }
    }
}

impl Link {
    pub fn new(route: Route, open: Option<Stream>) -> Self {
        Self { route, open, kept: None }
    }

    /// Returns a connection to the end of the route.
    pub async fn take(&mut self) -> Result<Stream, Failure> {
        match self.open.take() {
            Some(stream) => Ok(stream),
            None => self.route.dial().await,
        }
    }

    /// Sends a request once.
    pub async fn send(
        &mut self,
        request: Request<RequestBody>,
    ) -> Result<Response<Incoming>, Failure> {
        if let Some(connection) = &mut self.kept
            && connection.ready().await.is_ok()
        {
            return Ok(connection.send_request(request).await?);
        }
        let connection = speak_http(self.take().await?).await?;
        Ok(self.kept.insert(connection).send_request(request).await?)
    }
}

async fn speak_http(stream: Stream) -> Result<SendRequest<RequestBody>, Failure> {
    let (connection, driver) =
        http1::Builder::new().preserve_header_case(true).handshake(TokioIo::new(stream)).await?;
    tokio::spawn(driver.with_upgrades());
    Ok(connection)
}
