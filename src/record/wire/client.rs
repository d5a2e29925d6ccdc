//! Tells by its first byte what a client speaks, and reads from that where it is bound.

use super::destination::{Destination, Progress};
use super::http::{HttpReader, Part};
use super::socks::{self, SocksReader};
use super::tls::{self, HelloReader};

#[derive(Default)]
pub enum DestinationReader {
    #[default]
    Silent,
    Tls(HelloReader),
    Socks(SocksReader),
    Http(HttpReader),
    Ended,
}

impl DestinationReader {
    pub fn has_ended(&self) -> bool {
        matches!(self, Self::Ended)
    }

    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Destination> {
        if let (Self::Silent, Some(&first)) = (&self, bytes.first()) {
            *self = match first {
                tls::HANDSHAKE => Self::Tls(HelloReader::default()),
                socks::VERSION => Self::Socks(SocksReader::default()),
                _ => Self::Http(HttpReader::default()),
            };
        }
        let mut found = Vec::new();
        let progress = match self {
            Self::Silent => Progress::GoesOn,
            Self::Tls(reader) => reader.feed(bytes, &mut found),
            Self::Socks(reader) => reader.feed(bytes, &mut found),
            Self::Http(reader) => reader.feed(bytes, &mut |part| {
                if let Part::Destination(destination) = part {
                    found.push(destination);
                }
            }),
            Self::Ended => Progress::Ended,
        };
        if progress == Progress::Ended {
            *self = Self::Ended;
        }
        found
    }
}
