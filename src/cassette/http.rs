//! An exchange that is no call to a model: what counts of its request, and how its reply is stored.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;

use super::format::{Exchange, SET_COOKIE};
use super::vault::{MADE_UP_KEY, SHORTEST_COOKIE, cookie_of};
use crate::json::Verbatim;
use crate::json::outline::{in_outline, is_compact, outline_of};
use crate::knowledge::{APIS, has, has_header};
use crate::secret::entries;

const JSON: &str = "application/json";
const CONTENT_TYPE: &str = "content-type";

/// Each name is in lower case.
pub type Headers = Vec<(String, String)>;

#[derive(Debug, Clone, Default)]
pub struct HttpRequest {
    pub method: String,
    /// As in `https://api.test`. A loopback port that a variable names is that variable.
    pub origin: String,
    /// The path and the query.
    pub target: String,
    pub headers: Headers,
    /// Without its encoding.
    pub body: Vec<u8>,
    /// Whether it goes to a model's own API, as an embedding does.
    pub is_for_a_model: bool,
    /// Whether it only picks its reply, and never makes a cassette stale.
    pub is_excused: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct HttpReply {
    pub status: u16,
    pub headers: Headers,
    pub body: Vec<u8>,
}

fn header<'h>(headers: &'h Headers, name: &str) -> &'h str {
    headers.iter().find(|(own, _)| own == name).map_or("", |(_, value)| value)
}

/// Returns the pairs of a query or a form as lines, in the order of their names.
fn form_lines(encoded: &str) -> String {
    let decoded = |pair: &str| {
        percent_decode_str(&pair.replace('+', " ")).decode_utf8_lossy().replace('\n', "%0A")
    };
    let mut lines =
        Vec::from_iter(encoded.split_terminator('&').map(|it| format!("&{}", decoded(it))));
    lines.sort_by_key(|line| line.split('=').next().map(str::to_owned));
    lines.join("\n")
}

/// Returns a `Set-Cookie` that does not expire, unless it removes its cookie. A value that is too short
/// to be masked is replaced.
fn lasting_cookie(header: &str) -> String {
    let (name, value) = cookie_of(header);
    if value.is_empty() {
        return header.to_owned();
    }
    let cookie =
        format!("{name}={}", if value.len() < SHORTEST_COOKIE { MADE_UP_KEY } else { value });
    let attributes = header.split(';').skip(1).map(str::trim);
    let lasting = attributes.filter(|it| !it.to_ascii_lowercase().starts_with("expires="));
    Vec::from_iter([cookie.as_str()].into_iter().chain(lasting)).join("; ")
}

fn is_json_rpc(message: &Verbatim) -> bool {
    message["jsonrpc"] == "2.0"
}

impl HttpRequest {
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }

    /// Returns the method and the URL, without its query.
    pub fn line(&self) -> String {
        format!("{} {}{}", self.method, self.origin, self.path())
    }

    pub(super) fn query(&self) -> String {
        form_lines(self.target.split_once('?').map_or("", |(_, query)| query))
    }

    /// Returns whether it goes to this host, which may have its port.
    pub(super) fn is_for(&self, host: &str) -> bool {
        let server = self.origin.split_once("://").map_or("", |(_, server)| server);
        let name = server.rsplit_once(':').filter(|_| !server.ends_with(']'));
        [Some(server), name.map(|(name, _)| name)].contains(&Some(&host.to_ascii_lowercase()))
            || server == host
    }

    /// Returns a text without the word that parts a multipart body, which a client makes up.
    pub(super) fn without_boundary(&self, text: &str) -> String {
        let boundary = header(&self.headers, CONTENT_TYPE).split_once("boundary=");
        match boundary.and_then(|(_, rest)| rest.split(';').next()).map(|it| it.trim_matches('"')) {
            Some(boundary) if !boundary.is_empty() => text.replace(boundary, "<boundary>"),
            _ => text.to_owned(),
        }
    }

    fn json(&self) -> Option<Verbatim> {
        Verbatim::parse(str::from_utf8(&self.body).ok()?)
    }

    /// Returns what counts of the body, if it has one.
    pub(super) fn counted_body(&self) -> Option<Verbatim> {
        if let Some(mut json) = self.json() {
            for message in json.items_mut().iter_mut().filter(|it| is_json_rpc(it)) {
                message.take("id");
                message.get_mut("params").map(|params| params.take("_meta"));
            }
            if self.is_for_a_model {
                json.retain(|key, value| !value.is_null() && !has(&APIS.uncounted.settings, key));
            }
            return Some(json);
        }
        let chunks = self.body.utf8_chunks();
        let text = String::from_iter(
            chunks.map(|it| format!("{}{}", it.valid(), it.invalid().escape_ascii())),
        );
        let is_a_form = header(&self.headers, CONTENT_TYPE).contains("x-www-form-urlencoded");
        let text = if is_a_form { form_lines(&text) } else { self.without_boundary(&text) };
        (!text.is_empty()).then(|| text.into())
    }

    /// Returns the ids of its JSON-RPC requests.
    pub fn rpc_ids(&self) -> Vec<Verbatim> {
        let messages = self.json().into_iter().flat_map(Verbatim::into_items);
        messages
            .filter(is_json_rpc)
            .map(|mut it| it.take("id"))
            .filter(|id| !id.is_null())
            .collect()
    }
}

impl Exchange {
    /// A JSON-RPC id is stored as its place among `rpc_ids`, which are the request's.
    pub(super) fn of(request: String, reply: HttpReply, rpc_ids: &[Verbatim]) -> Self {
        let status = Some(reply.status).filter(|status| *status != 200);
        let mut exchange = Self { request, status, ..Self::default() };
        // The reply to a HEAD has no body that would give its length.
        let is_head = exchange.request.starts_with("HEAD ");
        let is_needed = |(name, value): &&(String, String)| {
            has_header(&APIS.replies.headers, name)
                || (is_head && name == "content-length")
                // A client sends a token back. It is stored as any secret is.
                || (name.ends_with("-token") && entries::in_data(name, value).is_some())
        };
        for (name, value) in reply.headers.iter().filter(is_needed) {
            let (value, separator) = match name.as_str() {
                SET_COOKIE => (lasting_cookie(value), "\n"),
                // A client only gives its session's id back.
                name if name.ends_with("session-id") => (MADE_UP_KEY.to_owned(), ", "),
                _ => (value.clone(), ", "),
            };
            let known = exchange.headers.entry(name.clone()).or_default();
            known.extend([if known.is_empty() { "" } else { separator }, &value]);
        }
        let is_json = header(&reply.headers, CONTENT_TYPE).contains("json");
        match String::from_utf8(reply.body) {
            Ok(text) => match Verbatim::parse(&text).filter(|json| is_json && !json.is_null()) {
                Some(json) => {
                    exchange.spacing = Some(outline_of(&text)).filter(|it| !is_compact(it));
                    exchange.json = json;
                }
                None => exchange.text = Some(text).filter(|text| !text.is_empty()),
            },
            Err(bytes) => exchange.base64 = Some(BASE64_STANDARD.encode(bytes.as_bytes())),
        }
        if !exchange.json.is_null() {
            exchange.headers.retain(|name, value| name != CONTENT_TYPE || value != JSON);
        }
        exchange.change_rpc_ids(&|id| Some((rpc_ids.iter().position(|it| it == id)? + 1).into()));
        exchange
    }

    pub(super) fn into_reply(mut self, rpc_ids: &[Verbatim]) -> HttpReply {
        self.change_rpc_ids(&|place| {
            let index = place.as_u64().and_then(|place| (place as usize).checked_sub(1));
            index.and_then(|index| rpc_ids.get(index)).or(rpc_ids.first()).cloned()
        });
        let body = if self.json.is_null() {
            let bytes = self.base64.and_then(|encoded| BASE64_STANDARD.decode(encoded).ok());
            self.text.map(String::into_bytes).or(bytes).unwrap_or_default()
        } else {
            self.headers.entry(CONTENT_TYPE.to_owned()).or_insert(JSON.to_owned());
            let json = self.json.to_string();
            self.spacing.and_then(|it| in_outline(&json, &it)).unwrap_or(json).into_bytes()
        };
        let headers = self.headers.iter().flat_map(|(name, values)| {
            values.split('\n').map(move |value| (name.clone(), value.to_owned()))
        });
        HttpReply { status: self.status.unwrap_or(200), headers: headers.collect(), body }
    }

    /// Changes the text that a binary body holds, where that is long enough to be a secret.
    pub(super) fn rewrite_binary(&mut self, mut rewrite: impl FnMut(&str) -> String) {
        const SHORTEST_TEXT: usize = 12;
        let Some(encoded) = &mut self.base64 else { return };
        let Ok(body) = BASE64_STANDARD.decode(&*encoded) else { return };
        let mut rewritten = Vec::with_capacity(body.len());
        for run in body.chunk_by(|a, b| a.is_ascii_graphic() == b.is_ascii_graphic()) {
            match str::from_utf8(run) {
                Ok(text) if text.len() >= SHORTEST_TEXT => rewritten.extend(rewrite(text).bytes()),
                _ => rewritten.extend(run),
            }
        }
        *encoded = BASE64_STANDARD.encode(rewritten);
    }

    /// Returns the start of its reply, on one line, to show what it is.
    pub fn preview(&self) -> String {
        const SHOWN: usize = 60;
        let body = match (&self.text, &self.base64) {
            (Some(text), _) => text.clone(),
            (_, Some(encoded)) => format!("{} bytes of binary data", encoded.len() * 3 / 4),
            _ if self.json.is_null() => "an empty reply".to_owned(),
            _ => self.json.to_string(),
        };
        let mut words = body.split_whitespace().flat_map(|word| word.chars().chain([' ']));
        let start = String::from_iter(words.by_ref().take(SHOWN));
        let status = self.status.map(|status| format!("status {status}, ")).unwrap_or_default();
        let rest = if words.next().is_some() {
            format!("… ({} bytes)", body.len())
        } else {
            String::new()
        };
        format!("{status}{}{rest}", start.trim_end())
    }

    /// Returns whether it is a recording for this method and URL, which are as a cassette has them.
    pub(super) fn is_for(&self, line: &str) -> bool {
        self.request.split(' ').next() == line.split(' ').next() && self.is_at(line)
    }

    /// Returns the same for the URL alone. A recording that has only a path fits any host.
    pub(super) fn is_at(&self, line: &str) -> bool {
        let [own, url] = [&self.request, line].map(|it| it.split_once(' ').unwrap_or_default().1);
        let path = url.splitn(4, '/').nth(3);
        own == url || (own.starts_with('/') && Some(&own[1..]) == path)
    }

    /// Changes the id of each JSON-RPC reply in the body, which may be a stream of events.
    fn change_rpc_ids(&mut self, change: &dyn Fn(&Verbatim) -> Option<Verbatim>) {
        let change_all = |json: &mut Verbatim| {
            let replies = json.items_mut().iter_mut();
            let replies = replies.filter(|it| is_json_rpc(it) && it.get("method").is_none());
            replies.filter_map(|it| change(&it["id"]).map(|id| it["id"] = id)).count() > 0
        };
        change_all(&mut self.json);
        let changed_line = |line: &str| {
            let mut json = Verbatim::parse(line.strip_prefix("data:")?)?;
            change_all(&mut json).then(|| format!("data: {json}{}", &line[line.trim_end().len()..]))
        };
        if let Some(text) = &mut self.text {
            let lines = text.split_inclusive('\n');
            *text = lines.map(|line| changed_line(line).unwrap_or(line.to_owned())).collect();
        }
    }
}
