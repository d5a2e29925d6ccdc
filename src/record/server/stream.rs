//! A connection, whatever it is wrapped in.

use std::io::{self, Cursor};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};

pub trait Duplex: AsyncRead + AsyncWrite + Unpin + Send {}
impl<S: AsyncRead + AsyncWrite + Unpin + Send> Duplex for S {}
pub type Stream = Box<dyn Duplex>;

/// Returns a stream that gives these bytes again before any more.
pub fn rewound(stream: Stream, read: Vec<u8>) -> Stream {
    let (reader, writer) = tokio::io::split(stream);
    Box::new(tokio::io::join(Cursor::new(read).chain(reader), writer))
}

/// Joins two ends until both have closed.
pub async fn splice(mut client: impl Duplex, mut upstream: impl Duplex) {
    // However it ends, each end has seen it end.
    let _ = tokio::io::copy_bidirectional(&mut client, &mut upstream).await;
}

/// Returns a TLS stream that may end with no notice. Many servers end so, and clients accept it.
pub fn ending_anyhow(stream: impl Duplex + 'static) -> Stream {
    let (reader, writer) = tokio::io::split(stream);
    Box::new(tokio::io::join(EndingAnyhow(reader), writer))
}

struct EndingAnyhow<R>(R);

impl<R: AsyncRead + Unpin> AsyncRead for EndingAnyhow<R> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Poll::Ready(match ready!(Pin::new(&mut self.0).poll_read(context, buffer)) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(()),
            read => read,
        })
    }
}
