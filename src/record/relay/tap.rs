//! A body that passes unchanged, and is read on its way.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use http_body_util::combinators::BoxBody;
use hyper::body::{Body, Bytes, Frame, SizeHint};

use super::reading::{End, Reading};

pub type AnyBody = BoxBody<Bytes, hyper::Error>;

/// Each piece is read before it is passed on, so an event comes before what the command does on it.
pub struct Tap {
    body: AnyBody,
    reading: Option<Reading>,
    /// What it means if the sender stops short.
    if_cut_off: End,
    held_error: Option<hyper::Error>,
}

impl Tap {
    pub fn new(body: AnyBody, reading: Option<Reading>, if_cut_off: End) -> Self {
        let mut tap = Self { body, reading, if_cut_off, held_error: None };
        tap.finish_if_whole();
        tap
    }

    fn read(&mut self, frame: &Frame<Bytes>) {
        let Some(reading) = &mut self.reading else { return };
        match frame.data_ref().map(|bytes| reading.feed(bytes)) {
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
        if let Some(reading) = self.reading.take() {
            reading.finish(end);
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
                tap.finish(tap.if_cut_off);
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
