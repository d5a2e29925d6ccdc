//! The server that a URL names, and the ids in its path.

use std::fmt::{self, Display};
use std::net::IpAddr;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;

/// A URL's scheme, host and port.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Origin {
    pub is_tls: bool,
    /// In lower case. An IPv6 address has no brackets.
    pub host: String,
    pub port: u16,
}

impl Origin {
    /// Returns `None` for any URL but one of HTTP or HTTPS.
    pub fn of(url: &str) -> Option<Self> {
        let (scheme, rest) = url.trim().split_once("://")?;
        let is_tls = scheme.eq_ignore_ascii_case("https");
        (is_tls || scheme.eq_ignore_ascii_case("http")).then(|| Self::at(is_tls, rest))
    }

    /// `rest` is what follows a URL's `://`.
    pub fn at(is_tls: bool, rest: &str) -> Self {
        let (host, port) = authority(rest);
        Self { is_tls, host, port: port.unwrap_or(if is_tls { 443 } else { 80 }) }
    }

    pub fn scheme(&self) -> &'static str {
        if self.is_tls { "https" } else { "http" }
    }

    /// Returns its host as it stands in front of a port.
    pub fn bracketed_host(&self) -> String {
        if self.host.contains(':') { format!("[{}]", self.host) } else { self.host.clone() }
    }

    /// Returns `host:port`.
    pub fn endpoint(&self) -> String {
        format!("{}:{}", self.bracketed_host(), self.port)
    }

    /// Returns its host, with its port unless that is the scheme's own.
    pub fn authority(&self) -> String {
        if self.port == usual_port(self.scheme()) { self.bracketed_host() } else { self.endpoint() }
    }
}

impl Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}://{}", self.scheme(), self.authority())
    }
}

pub fn usual_port(scheme: &str) -> u16 {
    match &scheme.to_ascii_lowercase()[..] {
        "https" | "wss" => 443,
        "ftp" => 21,
        socks if socks.starts_with("socks") => 1080,
        _ => 80,
    }
}

/// Splits what follows a URL's `://` into its server, without credentials, and the rest.
pub fn split_server(rest: &str) -> (&str, &str) {
    let (server, tail) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    (server.rsplit('@').next().unwrap_or_default(), tail)
}

/// Returns the host and the port in what follows a URL's `://`.
pub fn authority(rest: &str) -> (String, Option<u16>) {
    let (server, _) = split_server(rest);
    let (host, port) = match server.rsplit_once(':') {
        Some((host, port)) if !port.ends_with(']') => (host, port.parse().ok()),
        _ => (server, None),
    };
    (host.trim_matches(['[', ']']).trim_end_matches('.').to_ascii_lowercase(), port)
}

pub fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|it| it.to_canonical().is_loopback())
}

/// Returns whether a host is this one, or is under a pattern such as `*.example.com`.
pub fn host_matches(pattern: &str, host: &str) -> bool {
    pattern.strip_prefix('*').map_or(pattern == host, |ending| host.ends_with(ending))
}

/// Returns one name of a path, with `*` for an id. An action such as `:cancel`, or an ending such as
/// `.json`, stays after that.
pub fn without_id(segment: &str) -> String {
    static ENDING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?::[A-Za-z]+|\.[a-z]{2,5})$").expect("it is valid"));
    let text = percent_decode_str(segment).decode_utf8_lossy();
    let stem = ENDING.find(&text).map_or(text.len(), |ending| ending.start());
    match text.split_at(stem) {
        _ if is_an_email(&text) => "*".to_owned(),
        (stem, ending) if is_an_id(stem) => format!("*{ending}"),
        _ => segment.to_owned(),
    }
}

fn is_an_email(text: &str) -> bool {
    text.split_once('@').is_some_and(|(user, domain)| !user.is_empty() && domain.contains('.'))
}

/// A word with a digit or two, such as `oauth2`, `s3` or `v1beta1`, is a name and no id.
fn is_an_id(text: &str) -> bool {
    static ID: LazyLock<Regex> = LazyLock::new(|| {
        let shapes = [
            r"(?:.*[-_:~.,+ ])?[0-9]+",
            r"[A-Z]*[0-9][A-Z0-9]*",
            r"(?:.*[-_])?[0-9a-f]{7,}",
            r"(?:[^0-9]*[0-9]){3}.*",
        ];
        Regex::new(&format!("^(?:{})$", shapes.join("|"))).expect("it is valid")
    });
    static VERSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[vV][0-9]{1,2}(?:\.[0-9]+|[a-z]+[0-9]?)*$").expect("it is valid")
    });
    (ID.is_match(text) && !VERSION.is_match(text)) || text.split(['_', '-']).any(is_a_jumble)
}

/// Returns whether a word is long, and too little of it is in syllables for it to be a name.
fn is_a_jumble(word: &str) -> bool {
    let runs = word.split(|c: char| !c.is_ascii_lowercase()).filter(|run| run.len() >= 3);
    let in_syllables: usize = runs.map(str::len).sum();
    let has_digits = word.contains(|c: char| c.is_ascii_digit());
    let is_mixed = word.contains(char::is_lowercase) && word.contains(char::is_uppercase);
    (word.len() >= 12 && is_mixed && in_syllables * 5 < word.len() * 3)
        || (word.len() >= 6
            && has_digits
            && word.split(char::is_numeric).filter(|it| !it.is_empty()).count() >= 3)
}
