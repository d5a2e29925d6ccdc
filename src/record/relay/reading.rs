//! Turns one body of a model call into events, as its bytes come.

use std::io::{self, Write};
use std::mem;
use std::sync::mpsc::Sender;

use hyper::HeaderMap;

use super::answers::{Answer, ModelCall};
use super::decode::Decoder;
use crate::cassette::{Api, MAX_CASSETTE, Reply};
use crate::record::wire::ToolEvent;
use crate::record::wire::api::read_reply;
use crate::record::wire::model::{ReplyReader, ReplyState, RequestReader};

pub enum Reader {
    Request(Box<RequestReader>, ModelCall),
    Reply(Box<ReplyReader>, ModelCall),
    /// For a body that is only kept.
    None,
}

/// Gathers a body, and hands it over as soon as it is whole: before the client can act on it.
pub struct Keeper {
    bytes: Vec<u8>,
    take: Box<Taker>,
}

/// It gets `None` for a body over the limit.
type Taker = dyn FnOnce(Option<&[u8]>) + Send + Sync;

impl Keeper {
    pub fn new(take: impl FnOnce(Option<&[u8]>) + Send + Sync + 'static) -> Self {
        Self { bytes: Vec::new(), take: Box::new(take) }
    }

    fn add(&mut self, bytes: &[u8]) {
        if self.bytes.len() <= MAX_CASSETTE {
            self.bytes.extend_from_slice(bytes);
        }
    }

    fn hand_over(self) {
        (self.take)(Some(&self.bytes[..]).filter(|bytes| bytes.len() <= MAX_CASSETTE));
    }
}

/// Tells of the inputs of a model's calls, and then hands its reply on: `None` if that is over the limit.
pub fn keep_reply(
    api: Api,
    events: Sender<ToolEvent>,
    take: impl FnOnce(Option<Reply>) + Send + Sync + 'static,
) -> Keeper {
    Keeper::new(move |body| {
        let reply = body.map(|body| read_reply(api, body));
        let calls = reply.iter().flat_map(|reply| reply.calls.clone());
        send(&events, calls.map(|(tool, input)| ToolEvent::Given { tool, input }));
        take(reply);
    })
}

/// Why no more of a body will be read.
#[derive(Clone, Copy)]
pub enum End {
    Complete,
    /// The upstream cut it off, or it could not be decoded.
    Broken,
    /// The client hung up, so it cannot act on the rest.
    Abandoned,
}

pub struct Reading(Decoder<Sink>);

impl Reading {
    /// Reports a gap instead if the body's encoding is unknown.
    pub fn start(
        reader: Reader,
        keeper: Option<Keeper>,
        headers: &HeaderMap,
        events: &Sender<ToolEvent>,
    ) -> Option<Self> {
        let decoder = Decoder::new(headers, Sink { reader, keeper, events: events.clone() });
        if decoder.is_none() {
            send(events, [ToolEvent::Unreadable]);
        }
        decoder.map(Self)
    }

    pub fn feed(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.feed(bytes)
    }

    pub fn finish(mut self, end: End) {
        let end = match end {
            End::Complete if self.0.close().is_err() => End::Broken,
            _ => end,
        };
        let Sink { reader, keeper, events } = self.0.output();
        let is_kept_whole = matches!(end, End::Complete) && !matches!(reader, Reader::Reply(..));
        if let Some(keeper) = keeper.take_if(|_| is_kept_whole) {
            keeper.hand_over();
        }
        let mut last = match mem::replace(reader, Reader::None) {
            Reader::Request(reader, call) => {
                if reader.is_known_to_offer_nothing() {
                    call.offers_no_tools();
                }
                reader.finish()
            }
            Reader::Reply(reader, call) => {
                call.got(match reader.state() {
                    ReplyState::Whole => Answer::Whole,
                    ReplyState::Error => Answer::Error,
                    ReplyState::Unfinished => Answer::CutOff,
                });
                reader.finish()
            }
            Reader::None => return,
        };
        match end {
            End::Broken if !last.contains(&ToolEvent::Unreadable) => {
                last.push(ToolEvent::Unreadable);
            }
            End::Abandoned => last.retain(|event| *event != ToolEvent::Unreadable),
            End::Complete | End::Broken => {}
        }
        send(events, last);
    }
}

pub fn send(events: &Sender<ToolEvent>, found: impl IntoIterator<Item = ToolEvent>) {
    for event in found {
        // The command's traffic must pass even if nobody listens.
        let _ = events.send(event);
    }
}

/// Where the decoded bytes go.
struct Sink {
    reader: Reader,
    keeper: Option<Keeper>,
    events: Sender<ToolEvent>,
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let found = match &mut self.reader {
            Reader::Request(reader, _) => reader.feed(bytes),
            Reader::Reply(reader, _) => reader.feed(bytes),
            Reader::None => Vec::new(),
        };
        send(&self.events, found);
        self.keeper.iter_mut().for_each(|keeper| keeper.add(bytes));
        // A client may hang up, or send its next request, as soon as it has the last event.
        let is_whole =
            matches!(&self.reader, Reader::Reply(reader, _) if reader.state() == ReplyState::Whole);
        if let Some(keeper) = self.keeper.take_if(|_| is_whole) {
            keeper.hand_over();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
