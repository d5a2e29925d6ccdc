//! The door that `--relay` opens: a listener in the place of the server that one variable names.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard};

use hyper::Request;
use hyper::header::{HOST, HeaderValue, PROXY_AUTHORIZATION};
use hyper_util::client::proxy::matcher::Intercept;

use super::Failure;
use super::environment::Environment;
use super::link::{Layer, Route};
use super::stores::Stores;
use super::trust::Trust;
use super::upstream::Upstream;
use crate::config::Relayed;
use crate::diagnostic::{Problem, problem};
use crate::knowledge::Provider;
use crate::record::tape::locked;
use crate::url::Origin;

pub struct Relay {
    pub variable: String,
    pub address: SocketAddr,
    pub upstream: Upstream,
    pub(super) route: Route,
    /// One that takes plain HTTP, with the whole URL in the request line.
    plain_proxy: Option<Intercept>,
    /// Why the route cannot be used, which a replay need not mind until it forwards something.
    fault: Option<String>,
    traffic: Mutex<Traffic>,
}

/// What has come through one relay.
#[derive(Default)]
pub struct Traffic {
    pub requests: usize,
    pub carries_mcp: bool,
}

impl Relay {
    pub(super) fn new(
        Relayed { variable, url }: &Relayed,
        address: SocketAddr,
        environment: Environment,
        stores: &mut Stores,
        is_replay: bool,
    ) -> Result<Arc<Self>, Problem> {
        let upstream = match (is_replay, url, environment.get(variable)) {
            // No key goes anywhere in a replay, so only the name of the host matters.
            (true, Some(url), _) => Upstream::of(variable, Some(url), None)?,
            (true, None, None) => {
                Upstream::of(variable, Provider::of(variable).map(Provider::url).as_deref(), None)?
            }
            (_, given, held) => Upstream::of(variable, given.as_deref(), held)?,
        };
        let mut way = || {
            let proxy = proxy_for(&upstream.origin, environment)?;
            let route =
                route(&upstream.origin, proxy.as_ref(), || stores.trust_of_relays(environment))?;
            Ok::<_, Problem>((route, proxy.filter(|_| !upstream.origin.is_tls)))
        };
        let ((route, plain_proxy), fault) = match way() {
            Err(problem) if is_replay => ((Route::to(address), None), Some(problem.message)),
            way => (way?, None),
        };
        let (variable, traffic) = (variable.clone(), Mutex::default());
        Ok(Arc::new(Self { variable, address, upstream, route, plain_proxy, fault, traffic }))
    }

    pub fn traffic(&self) -> MutexGuard<'_, Traffic> {
        locked(&self.traffic)
    }

    /// Returns its variable's URL, with the relay in the server's place.
    pub(super) fn url(&self) -> String {
        self.upstream.url_at(self.address)
    }

    /// Returns whether its variable is one that a provider's SDK reads.
    pub(super) fn is_a_providers(&self) -> bool {
        Provider::of(&self.variable).is_some()
    }

    /// Addresses a request to the upstream, whatever server it named.
    pub(super) fn readdress<B>(&self, request: &mut Request<B>) -> Result<(), Failure> {
        if let Some(fault) = &self.fault {
            return Err(fault.as_str().into());
        }
        let origin = &self.upstream.origin;
        let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
        let target =
            if self.plain_proxy.is_some() { format!("{origin}{path}") } else { path.into() };
        *request.uri_mut() = target.parse()?;
        request.headers_mut().insert(HOST, HeaderValue::try_from(origin.authority())?);
        request.headers_mut().remove(PROXY_AUTHORIZATION);
        if let Some(credentials) = self.plain_proxy.as_ref().and_then(Intercept::basic_auth) {
            request.headers_mut().insert(PROXY_AUTHORIZATION, credentials.clone());
        }
        Ok(())
    }
}

fn proxy_for(origin: &Origin, environment: Environment) -> Result<Option<Intercept>, Problem> {
    let proxy = environment.proxy_for(origin)?;
    if proxy.as_ref().is_some_and(|proxy| Origin::of(&proxy.uri().to_string()).is_none()) {
        return Err(problem!(CannotRecord, "the relay cannot use a SOCKS proxy")
            .help("Name an HTTP proxy, or add the API's host to NO_PROXY. Nothing was run."));
    }
    Ok(proxy)
}

/// Returns the way that the command would have taken. Loading its `trust` takes a while.
fn route(
    origin: &Origin,
    proxy: Option<&Intercept>,
    mut trust: impl FnMut() -> Option<Arc<Trust>>,
) -> Result<Route, Problem> {
    let mut tls = |server: &Origin| {
        let trust = trust().ok_or_else(|| {
            problem!(CannotRecord, "the relay finds no certificate to trust").help(
                "Set SSL_CERT_FILE to a PEM file, or install ca-certificates. Nothing was run.",
            )
        })?;
        Ok::<_, Problem>(Layer::Tls { host: server.host.clone(), trust, accepted: None })
    };
    let first = proxy.and_then(|proxy| Origin::of(&proxy.uri().to_string()));
    let first = first.unwrap_or_else(|| origin.clone());
    let mut layers = Vec::from_iter(first.is_tls.then(|| tls(&first)).transpose()?);
    if let (Some(proxy), true) = (proxy, origin.is_tls) {
        let credentials = proxy.basic_auth().cloned();
        layers.extend([Layer::Tunnel { endpoint: origin.endpoint(), credentials }, tls(origin)?]);
    }
    Ok(Route { host: first.host, port: first.port, layers })
}
