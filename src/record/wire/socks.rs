//! The target that a client gives to a SOCKS5 proxy.

use std::net::IpAddr;

use super::{Destination, Progress, host_name};

pub const VERSION: u8 = 5;
/// A greeting, a name with its password, and a request, each at its longest.
const MAX_START: usize = 257 + 513 + 262;

#[derive(Default)]
pub struct SocksReader {
    start: Vec<u8>,
}

impl SocksReader {
    pub fn feed(&mut self, bytes: &[u8], found: &mut Vec<Destination>) -> Progress {
        self.start.extend(bytes.iter().take(MAX_START - self.start.len()));
        let target = target(&self.start);
        let has_ended = target.is_some() || self.start.len() == MAX_START;
        found.extend(target);
        if has_ended { Progress::Ended } else { Progress::GoesOn }
    }
}

/// Returns a field that starts with its length, and what follows it.
fn counted(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (&length, rest) = bytes.split_first()?;
    rest.split_at_checked(length.into())
}

fn target(start: &[u8]) -> Option<Destination> {
    let (_methods, mut rest) = counted(start.get(1..)?)?;
    if let [1, credentials @ ..] = rest {
        rest = counted(counted(credentials)?.1)?.1;
    }
    let address = |ip: IpAddr| ip.to_string();
    let (host, rest) = match rest {
        [VERSION, 1, 0, 1, rest @ ..] => {
            rest.split_first_chunk::<4>().map(|(ip, rest)| (address((*ip).into()), rest))?
        }
        [VERSION, 1, 0, 3, rest @ ..] => {
            counted(rest).map(|(name, rest)| (host_name(name), rest))?
        }
        [VERSION, 1, 0, 4, rest @ ..] => {
            rest.split_first_chunk::<16>().map(|(ip, rest)| (address((*ip).into()), rest))?
        }
        _ => return None,
    };
    Some(Destination::Target { host, port: u16::from_be_bytes(*rest.first_chunk()?) })
}
