//! Connects to the upstream as the command would have: directly, or through its proxy.

use std::future::poll_fn;
use std::sync::Arc;

use http_body_util::{Either, Full};
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::http1::{self, SendRequest};
use hyper::header::{HOST, PROXY_AUTHORIZATION};
use hyper::http::uri::PathAndQuery;
use hyper::rt::{Read, Write};
use hyper::{Request, Uri};
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::proxy::matcher::Intercept;
use tower_service::Service;

use super::Failure;
use super::environment::Environment;
use super::trust;
use super::upstream::Upstream;
use crate::diagnostic::{Problem, problem};

/// A body that is passed on as it comes, or one that was read whole.
pub type RequestBody = Either<Incoming, Full<Bytes>>;
pub type Connection = SendRequest<RequestBody>;
type Connector = HttpsConnector<HttpConnector>;

pub enum Dialer {
    Direct(Connector),
    /// TLS, inside a proxy's `CONNECT`.
    Tunnelled(HttpsConnector<Tunnel<Connector>>),
    /// Plain HTTP, which a proxy takes with the whole URL in the request line.
    Proxied(Connector, Intercept),
}

impl Dialer {
    pub fn new(upstream: &Upstream, environment: Environment) -> Result<Self, Problem> {
        let proxy = environment.proxy_for(&upstream.origin, upstream.port)?;
        let proxy_scheme = proxy.as_ref().and_then(|proxy| proxy.uri().scheme_str());
        if proxy_scheme.is_some_and(|scheme| scheme.starts_with("socks")) {
            return Err(problem!(CannotRecord, "the relay cannot use a SOCKS proxy")
                .help("Name an HTTP proxy, or add the API's host to NO_PROXY. Nothing was run."));
        }
        let needs_roots = upstream.is_tls() || proxy_scheme == Some("https");
        let tls = Arc::new(trust::client_config(environment, needs_roots)?);
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let connector = HttpsConnector::from((tcp, Arc::clone(&tls)));

        let Some(proxy) = proxy else { return Ok(Self::Direct(connector)) };
        if !upstream.is_tls() {
            return Ok(Self::Proxied(connector, proxy));
        }
        let mut tunnel = Tunnel::new(proxy.uri().clone(), connector);
        if let Some(credentials) = proxy.basic_auth() {
            tunnel = tunnel.with_auth(credentials.clone());
        }
        Ok(Self::Tunnelled(HttpsConnector::from((tunnel, tls))))
    }

    pub async fn dial(&self, upstream: &Upstream) -> Result<Connection, Failure> {
        match self {
            Self::Direct(connector) => open(connector.clone(), &upstream.origin).await,
            Self::Tunnelled(connector) => open(connector.clone(), &upstream.origin).await,
            Self::Proxied(connector, proxy) => open(connector.clone(), proxy.uri()).await,
        }
    }

    /// Addresses a request to the upstream, whatever server it named.
    pub fn address<B>(&self, request: &mut Request<B>, upstream: &Upstream) {
        let path = request.uri().path_and_query().cloned();
        let path = path.unwrap_or(PathAndQuery::from_static("/"));
        request.headers_mut().insert(HOST, upstream.host.clone());
        let Self::Proxied(_, proxy) = self else {
            *request.uri_mut() = path.into();
            return;
        };
        *request.uri_mut() = upstream.url_of(path);
        if let Some(credentials) = proxy.basic_auth() {
            request.headers_mut().insert(PROXY_AUTHORIZATION, credentials.clone());
        }
    }
}

async fn open<C>(mut connector: C, server: &Uri) -> Result<Connection, Failure>
where
    C: Service<Uri, Error = Failure, Response: Read + Write + Unpin + Send + 'static>,
{
    poll_fn(|context| connector.poll_ready(context)).await?;
    let stream = connector.call(server.clone()).await?;
    let (connection, driver) =
        http1::Builder::new().preserve_header_case(true).handshake(stream).await?;
    tokio::spawn(driver.with_upgrades());
    Ok(connection)
}
