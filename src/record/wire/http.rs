//! The HTTP/1 messages that go one way on a connection: their bodies, and where the requests are bound.

use super::{Destination, Progress, host_name};
use crate::url::{self, usual_port};

/// Of a long line, only so much of its start and its end is kept. A host is at the one, and the
/// version at the other.
const LINE_START: usize = 1024;
const LINE_END: usize = 16;
const LONGEST_METHOD: usize = 20;
const REPLY_START: &[u8] = b"HTTP/";

pub enum Part<'a> {
    /// By `Host`, or by what a request asks of a proxy.
    Destination(Destination),
    /// The first line of a request.
    Request(&'a [u8]),
    /// The request takes server-sent events alone.
    AsksForEvents,
    Body(&'a [u8]),
    End,
}

#[derive(Default)]
pub struct HttpReader {
    state: State,
    line: Vec<u8>,
    /// Bytes of a body or a chunk that are still to come.
    skip: u64,
}

#[derive(Default, Clone, Copy)]
enum State {
    #[default]
    FirstLine,
    Headers {
        body: Body,
        is_for_a_proxy: bool,
    },
    SizedBody,
    ChunkSize,
    ChunkEnd,
    Trailers,
}

#[derive(Clone, Copy)]
enum Body {
    Sized(u64),
    Chunked,
}

impl HttpReader {
    pub fn feed(&mut self, mut bytes: &[u8], visit: &mut impl FnMut(Part)) -> Progress {
        loop {
            let skipped = bytes.len().min(self.skip.try_into().unwrap_or(usize::MAX));
            self.skip -= skipped as u64;
            if skipped > 0 {
                visit(Part::Body(&bytes[..skipped]));
            }
            if self.skip == 0 && matches!(self.state, State::SizedBody) {
                visit(Part::End);
                self.state = State::FirstLine;
            }
            let Some(piece) = bytes[skipped..].split_inclusive(|&byte| byte == b'\n').next() else {
                return Progress::GoesOn;
            };
            bytes = &bytes[skipped + piece.len()..];
            self.line.extend(piece);
            if self.line.len() > LINE_START + LINE_END {
                self.line.drain(LINE_START..self.line.len() - LINE_END);
            }
            if matches!(self.state, State::FirstLine) && !may_be_a_message(&self.line) {
                return Progress::Ended;
            }
            if piece.ends_with(b"\n") {
                let line = std::mem::take(&mut self.line);
                let Some(next) = self.after(&line, visit) else { return Progress::Ended };
                self.state = next;
            }
        }
    }

    /// Returns `None` if what follows is no longer HTTP, as in a tunnel.
    fn after(&mut self, line: &[u8], visit: &mut impl FnMut(Part)) -> Option<State> {
        let is_blank = line.trim_ascii().is_empty();
        Some(match self.state {
            State::FirstLine if is_blank => State::FirstLine,
            State::Trailers if is_blank => State::SizedBody,
            State::FirstLine if line.starts_with(REPLY_START) => {
                // Unless a header says otherwise, a reply that has a body ends with its connection.
                let has_body = line.split(u8::is_ascii_whitespace).nth(1) == Some(b"200");
                State::Headers {
                    body: Body::Sized(if has_body { u64::MAX } else { 0 }),
                    is_for_a_proxy: false,
                }
            }
            State::FirstLine => {
                let target = proxy_target(line)?;
                let is_for_a_proxy = target.is_some();
                visit(Part::Request(line));
                target.into_iter().for_each(|target| visit(Part::Destination(target)));
                State::Headers { body: Body::Sized(0), is_for_a_proxy }
            }
            State::Headers { body: Body::Chunked, .. } if is_blank => State::ChunkSize,
            State::Headers { body: Body::Sized(length), .. } if is_blank => {
                self.skip = length;
                State::SizedBody
            }
            State::Headers { mut body, is_for_a_proxy } => {
                let Some((name, value)) = header(line) else { return Some(self.state) };
                match (&name[..], body) {
                    ("host", _) if !is_for_a_proxy => {
                        visit(Part::Destination(Destination::Name(authority(&value).0)))
                    }
                    ("accept", _) if value == "text/event-stream" => visit(Part::AsksForEvents),
                    ("content-length", Body::Sized(_)) => body = Body::Sized(value.parse().ok()?),
                    ("transfer-encoding", _) => body = Body::Chunked,
                    _ => {}
                }
                State::Headers { body, is_for_a_proxy }
            }
            State::ChunkSize => match httparse::parse_chunk_size(line).ok()? {
                httparse::Status::Complete((_, 0)) => State::Trailers,
                httparse::Status::Complete((_, size)) => {
                    self.skip = size;
                    State::ChunkEnd
                }
                httparse::Status::Partial => return None,
            },
            State::ChunkEnd => State::ChunkSize,
            State::SizedBody | State::Trailers => self.state,
        })
    }
}

fn may_be_a_message(start: &[u8]) -> bool {
    let method = start.split(u8::is_ascii_whitespace).next().unwrap_or_default();
    let is_a_word = method.iter().all(|&byte| byte.is_ascii_alphabetic() || byte == b'-');
    start.starts_with(REPLY_START) || (is_a_word && method.len() <= LONGEST_METHOD)
}

/// The outer `None` is a line that is no request, and the inner one a request for the server
/// itself.
fn proxy_target(line: &[u8]) -> Option<Option<Destination>> {
    let mut request = httparse::Request::new(&mut []);
    request.parse(line).ok()?;
    let (method, target, _) = (request.method?, request.path?, request.version?);
    let (rest, usual_port) = match target.split_once("://") {
        _ if method.eq_ignore_ascii_case("CONNECT") => (target, 443),
        Some((scheme, rest)) if !scheme.contains('/') => (rest, usual_port(scheme)),
        _ => return Some(None),
    };
    let (host, port) = authority(rest);
    Some(Some(Destination::Target { host, port: port.unwrap_or(usual_port) }))
}

fn header(line: &[u8]) -> Option<(String, String)> {
    let (whole, mut headers) = ([line, b"\r\n"].concat(), [httparse::EMPTY_HEADER]);
    httparse::parse_headers(&whole, &mut headers).ok()?;
    Some((
        headers[0].name.to_ascii_lowercase(),
        String::from_utf8_lossy(headers[0].value).into_owned(),
    ))
}

fn authority(rest: &str) -> (String, Option<u16>) {
    let (host, port) = url::authority(rest);
    (host_name(host.as_bytes()), port)
}
