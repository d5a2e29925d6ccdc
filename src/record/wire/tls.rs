//! The server name in a TLS ClientHello, which may span records. Nothing is decrypted.

use tls_parser::{
    TlsExtension, TlsMessage, TlsMessageHandshake, parse_tls_extension, parse_tls_message_handshake,
};

use super::{Destination, Progress, host_name};

pub const HANDSHAKE: u8 = 0x16;
/// Each of a hello's lists has a length of two bytes, so no valid one is longer.
const MAX_HELLO: usize = 1 << 18;

#[derive(Default)]
pub struct HelloReader {
    /// The record's header, until it is whole.
    header: Vec<u8>,
    left_of_record: usize,
    hello: Vec<u8>,
}

impl HelloReader {
    pub fn feed(&mut self, bytes: &[u8], found: &mut Vec<Destination>) -> Progress {
        for &byte in bytes {
            if self.left_of_record > 0 {
                self.left_of_record -= 1;
                self.hello.push(byte);
            } else {
                self.header.push(byte);
            }
            if let [kind, _, _, high, low] = self.header[..] {
                if kind != HANDSHAKE {
                    return Progress::Ended;
                }
                self.left_of_record = u16::from_be_bytes([high, low]).into();
                self.header.clear();
            }
            let Some(&[_, a, b, c]) = self.hello.first_chunk() else { continue };
            if self.hello.len() == (4 + u32::from_be_bytes([0, a, b, c]) as usize).min(MAX_HELLO) {
                found.extend(server_name(&self.hello).map(Destination::Name));
                return Progress::Ended;
            }
        }
        Progress::GoesOn
    }
}

fn server_name(hello: &[u8]) -> Option<String> {
    let (_, TlsMessage::Handshake(TlsMessageHandshake::ClientHello(hello))) =
        parse_tls_message_handshake(hello).ok()?
    else {
        return None;
    };
    // They are taken one by one, so that an odd extension cannot hide the name.
    let mut extensions = hello.ext?;
    loop {
        let &[_, _, high, low] = extensions.first_chunk()?;
        let (extension, rest) =
            extensions.split_at_checked(4 + usize::from(u16::from_be_bytes([high, low])))?;
        if let Ok((_, TlsExtension::SNI(names))) = parse_tls_extension(extension) {
            return Some(host_name(names.first()?.1));
        }
        extensions = rest;
    }
}
