//! Undoes a `Content-Encoding`, a piece at a time.

use std::io::{self, Write};

use brotli_decompressor::DecompressorWriter;
use flate2::write::{MultiGzDecoder, ZlibDecoder};
use hyper::HeaderMap;
use hyper::header::CONTENT_ENCODING;

use crate::model::MAX_BODY;

const BROTLI_BUFFER: usize = 32 * 1024;

/// Returns a whole body without its encoding, unless it is broken or over the limit.
pub fn decoded(headers: &HeaderMap, body: &[u8]) -> Option<Vec<u8>> {
    let mut decoder = Decoder::new(Encoding::of(headers)?, Bounded::default())?;
    decoder.feed(body).and_then(|()| decoder.close()).ok()?;
    Some(std::mem::take(&mut decoder.output().0))
}

/// Bytes that refuse to grow past [`MAX_BODY`].
#[derive(Default)]
pub struct Bounded(pub Vec<u8>);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(&bytes[..bytes.len().min(MAX_BODY - self.0.len())])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// It holds its format's window and no more, however far the bytes expand.
pub enum Decoder<W: Write> {
    Identity(W),
    Gzip(MultiGzDecoder<W>),
    Deflate(ZlibDecoder<W>),
    Brotli(Box<DecompressorWriter<W>>),
    Zstd(zstd::stream::write::Decoder<'static, W>),
}

#[derive(Clone, Copy)]
pub enum Encoding {
    Identity,
    Gzip,
    Deflate,
    Brotli,
    Zstd,
}

impl Encoding {
    /// Returns `None` for an unknown encoding, or one on top of another.
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        let encodings = headers.get_all(CONTENT_ENCODING).iter().map(|value| value.as_bytes());
        Some(match Vec::from_iter(encodings).join(&b',').to_ascii_lowercase().as_slice() {
            b"" | b"identity" => Self::Identity,
            b"gzip" | b"x-gzip" => Self::Gzip,
            b"deflate" => Self::Deflate,
            b"br" => Self::Brotli,
            b"zstd" => Self::Zstd,
            _ => return None,
        })
    }
}

impl<W: Write> Decoder<W> {
    pub fn new(encoding: Encoding, output: W) -> Option<Self> {
        Some(match encoding {
            Encoding::Identity => Self::Identity(output),
            Encoding::Gzip => Self::Gzip(MultiGzDecoder::new(output)),
            Encoding::Deflate => Self::Deflate(ZlibDecoder::new(output)),
            Encoding::Brotli => Self::Brotli(DecompressorWriter::new(output, BROTLI_BUFFER).into()),
            Encoding::Zstd => Self::Zstd(zstd::stream::write::Decoder::new(output).ok()?),
        })
    }

    /// All that can be decoded so far has reached the output when it returns.
    pub fn feed(&mut self, bytes: &[u8]) -> io::Result<()> {
        let input: &mut dyn Write = match self {
            Self::Identity(output) => output,
            Self::Gzip(decoder) => decoder,
            Self::Deflate(decoder) => decoder,
            Self::Brotli(decoder) => decoder,
            Self::Zstd(decoder) => decoder,
        };
        input.write_all(bytes)?;
        input.flush()
    }

    /// Fails if the stream stops short, where its decoder can tell.
    pub fn close(&mut self) -> io::Result<()> {
        match self {
            Self::Gzip(decoder) => decoder.try_finish(),
            Self::Brotli(decoder) => decoder.close(),
            Self::Identity(_) | Self::Deflate(_) | Self::Zstd(_) => Ok(()),
        }
    }

    pub fn output(&mut self) -> &mut W {
        match self {
            Self::Identity(output) => output,
            Self::Gzip(decoder) => decoder.get_mut(),
            Self::Deflate(decoder) => decoder.get_mut(),
            Self::Brotli(decoder) => decoder.get_mut(),
            Self::Zstd(decoder) => decoder.get_mut(),
        }
    }
}
