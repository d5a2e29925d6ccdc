//! A reply's body that passes unchanged, and is read on its way.

use std::io::{self, Write};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use hyper::body::{Body, Bytes, Frame, Incoming, SizeHint};

use super::decode::{Bounded, Decoder};

/// Takes in a body's decoded bytes.
pub trait BodyReader: Write + Send + Sync {
    fn finish(&mut self, end: End);
}

/// Why no more of a body will be read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Complete,
    /// The upstream cut it off, or it could not be decoded.
    Broken,
    /// The client hung up, so it cannot act on the rest.
    Abandoned,
}

/// Gathers a body for a function. One that is over the limit ends as broken.
pub struct WholeBody<F>(pub Bounded, pub F);

impl<F> Write for WholeBody<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<F: Fn(&[u8], End) + Send + Sync> BodyReader for WholeBody<F> {
    fn finish(&mut self, end: End) {
        self.1(&self.0.0, end);
    }
}

/// Each piece is read before it is passed on, so an event comes before what the command does on it.
pub struct Tap {
    body: Incoming,
    decoder: Option<Decoder<Box<dyn BodyReader>>>,
    held_error: Option<hyper::Error>,
}

impl Tap {
    pub fn new(body: Incoming, decoder: Option<Decoder<Box<dyn BodyReader>>>) -> Self {
        let mut tap = Self { body, decoder, held_error: None };
        tap.finish_if_whole();
        tap
    }

    fn read(&mut self, frame: &Frame<Bytes>) {
        let Some(decoder) = &mut self.decoder else { return };
        match frame.data_ref().map(|bytes| decoder.feed(bytes)) {
            Some(Ok(())) => self.finish_if_whole(),
            Some(Err(_)) => self.finish(End::Broken),
            // Only trailers are not data, and they come last.
            None => self.finish(End::Complete),
        }
    }

    /// hyper does not ask for more once it has had the declared length.
    fn finish_if_whole(&mut self) {
        if self.body.is_end_stream() {
            self.finish(End::Complete);
        }
    }

    fn finish(&mut self, end: End) {
        if let Some(mut decoder) = self.decoder.take() {
            let stops_short = end == End::Complete && decoder.close().is_err();
            decoder.output().finish(if stops_short { End::Broken } else { end });
        }
    }
}

impl Body for Tap {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        let tap = self.get_mut();
        if let Some(error) = tap.held_error.take() {
            return Poll::Ready(Some(Err(error)));
        }
        match ready!(Pin::new(&mut tap.body).poll_frame(context)) {
            Some(Ok(frame)) => {
                tap.read(&frame);
                Poll::Ready(Some(Ok(frame)))
            }
            Some(Err(error)) => {
                tap.finish(End::Broken);
                // On an error hyper discards what it has buffered, so it gets a turn to flush.
                tap.held_error = Some(error);
                context.waker().wake_by_ref();
                Poll::Pending
            }
            None => {
                tap.finish(End::Complete);
                Poll::Ready(None)
            }
        }
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        self.finish(End::Abandoned);
    }
}
