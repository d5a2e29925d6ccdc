//! The one server that a relay forwards to.

use std::ffi::OsStr;
use std::net::SocketAddr;

use hyper::Uri;

use crate::diagnostic::{Code, Problem};
use crate::knowledge::Provider;
use crate::url::{Origin, split_server};

pub struct Upstream {
    pub origin: Origin,
    /// With its `@`. The client makes a header of it, as it would without us.
    credentials: String,
    /// The path and the query, as they were written.
    tail: String,
}

impl Upstream {
    /// Returns the URL that `--relay VAR=URL` gave, or the variable's value. No error quotes
    /// either, since it may hold a key. An upstream is never guessed, since the agent's key goes
    /// there.
    pub fn of(variable: &str, given: Option<&str>, held: Option<&OsStr>) -> Result<Self, Problem> {
        let usage = |message: String| Problem::new(Code::Usage, message);
        let parse = |url: Option<&str>, what: String| {
            url.and_then(Self::parse).ok_or_else(|| {
                usage(format!("{what} is not an http or https URL"))
                    .help("Give the URL of the model's API. Nothing was run.")
            })
        };
        let given =
            given.map(|url| parse(Some(url), format!("what follows `--relay {variable}=`")));
        let held = held.map(|url| parse(url.to_str(), format!("the value of {variable}")));
        match (given.transpose()?, held.transpose()?) {
            (Some(given), Some(held)) if !given.is_same_api(&held) => Err(usage(format!(
                "{variable} holds another URL than `--relay` gives it"
            ))
            .help("Unset it, or make the two agree, so that no key goes to the wrong host. Nothing was run.")),
            (Some(given), Some(held)) if held.credentials.is_empty() && !given.credentials.is_empty() => Ok(given),
            (_, Some(upstream)) | (Some(upstream), None) => Ok(upstream),
            (None, None) => {
                let provider = Provider::of(variable);
                let example = provider.map_or_else(|| format!("--relay {variable}=URL"), Provider::flag);
                Err(usage(format!("`--relay {variable}` has no URL to forward to: that variable is not set"))
                    .help("Give the URL that the agent uses when it is not recorded, as in:")
                    .help(format!("  {example}"))
                    .help("Nothing was run."))
            }
        }
    }

    fn is_same_api(&self, other: &Self) -> bool {
        self.origin == other.origin && self.path() == other.path()
    }

    fn path(&self) -> &str {
        self.tail.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/')
    }

    /// Returns a redirect's `Location` with a relay in the server's place. `None` if it leads
    /// elsewhere.
    pub fn location_at(&self, relay: SocketAddr, location: &str) -> Option<String> {
        let is_relative = !location.split(['/', '?', '#']).next()?.contains(':');
        let target = match location.strip_prefix("//") {
            Some(rest) => Self::parse(&format!("{}://{rest}", self.origin.scheme()))?,
            None if is_relative => return Some(location.to_owned()),
            None => Self::parse(location)?,
        };
        (self.origin == target.origin).then(|| target.url_at(relay))
    }

    fn parse(url: &str) -> Option<Self> {
        let (origin, (_, rest)) = (Origin::of(url)?, url.trim().split_once("://")?);
        let (server, tail) = split_server(rest);
        let credentials = &rest[..rest.len() - server.len() - tail.len()];
        let uri: Uri = format!("http://{server}").parse().ok()?;
        let has_bad_port = uri.port_u16().is_none() && uri.host() != Some(server);
        (!origin.host.is_empty() && !has_bad_port).then(|| Self {
            origin,
            credentials: credentials.to_owned(),
            tail: tail.to_owned(),
        })
    }

    /// Returns the variable's URL, with a relay in the server's place.
    pub fn url_at(&self, relay: SocketAddr) -> String {
        format!("http://{}{relay}{}", self.credentials, self.tail)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn relay() -> SocketAddr {
        ([127, 0, 0, 1], 9).into()
    }

    fn seen(given: Option<&str>, held: Option<&str>) -> Option<String> {
        let upstream = Upstream::of("URL", given, held.map(OsStr::new)).ok()?;
        Some(format!("{} {}", upstream.origin.endpoint(), upstream.url_at(relay())))
    }

    #[test]
    fn only_the_server_is_replaced() {
        let url = Some("HTTP://me:Pw@Model.Test/A/b?c=@d");
        assert_eq!(seen(None, url).unwrap(), "model.test:80 http://me:Pw@127.0.0.1:9/A/b?c=@d");
        assert_eq!(seen(Some("https://[::1]:8"), None).unwrap(), "[::1]:8 http://127.0.0.1:9");
    }

    #[test]
    fn the_flag_and_the_variable_must_agree_on_all_but_credentials() {
        let given = Some("https://a.test/v1");
        let held = Some("https://me:pw@a.test:443/v1/");
        assert_eq!(seen(given, held).unwrap(), "a.test:443 http://me:pw@127.0.0.1:9/v1/");
        for other in ["http://a.test:443/v1", "https://b.test/v1", "https://a.test/v2"] {
            assert_eq!(seen(given, Some(other)), None, "{other}");
        }
    }

    #[test]
    fn a_location_is_ours_only_on_the_same_server() {
        let upstream = Upstream::parse("https://a.test/v1").unwrap();
        for (location, expected) in [
            ("/v2/a:b", Some("/v2/a:b")),
            ("next?u=http://b.test", Some("next?u=http://b.test")),
            ("HTTPS://A.test:443/v2?x", Some("http://127.0.0.1:9/v2?x")),
            ("//a.test/v2", Some("http://127.0.0.1:9/v2")),
            ("http://a.test/v2", None),
            ("https://a.test@b.test/", None),
        ] {
            assert_eq!(upstream.location_at(relay(), location).as_deref(), expected, "{location}");
        }
    }

    #[test]
    fn anything_but_an_http_url_is_refused() {
        for url in
            ["a.test", "ftp://a.test", "http://", "http://:1", "http://a:99999", "http://a b"]
        {
            assert_eq!(seen(None, Some(url)), None, "{url}");
        }
    }
}
