//! Inflates a gzip file of any number of members, checking each one's checksum.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::GzDecoder;

/// flate2's `MultiGzDecoder`, except that it accepts the zero padding that macOS's tar appends.
pub struct Members<R> {
    current: Option<GzDecoder<BufReader<R>>>,
}

impl<R: Read> Members<R> {
    pub fn new(stream: R) -> Self {
        Self { current: Some(GzDecoder::new(BufReader::with_capacity(1 << 16, stream))) }
    }
}

impl<R: Read> Read for Members<R> {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.current {
            let count = member.read(buf)?;
            if count > 0 || buf.is_empty() {
                return Ok(count);
            }
            let has_more = skip_padding(member.get_mut())?;
            if let (Some(done), true) = (self.current.take(), has_more) {
                self.current = Some(GzDecoder::new(done.into_inner()));
            }
        }
        Ok(0)
    }
}

/// Returns whether anything follows the zeros.
fn skip_padding(stream: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let buffer = stream.fill_buf()?;
        match buffer.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!buffer.is_empty()),
            zeros => stream.consume(zeros),
        }
    }
}
