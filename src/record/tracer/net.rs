//! The addresses that a process connects, sends or binds to.

use std::net::{IpAddr, SocketAddr};

use rustix::io::Result;

use super::listen::{Protocol, Socket};
use super::pending::{Pending, act_on};
use super::resolve::{Last, Lookup, resolve};
use super::tracee::Tracee;
use super::traffic;
use crate::record::event::{Event, FileAction, UnixAddress};
use crate::record::names::name_text;
use crate::run::{EventKind, LossCause};

const UNKNOWN_NETWORK: Pending = Pending::Certain(Event::LostSight(LossCause::UnknownNetwork));

#[derive(Debug, PartialEq, Eq)]
enum Address<'a> {
    Ip(SocketAddr),
    Path(&'a [u8]),
    Abstract(&'a [u8]),
    /// It is the kernel's, or too short to be anyone's.
    Nobody,
    Foreign,
}

impl<'a> Address<'a> {
    fn parse(family: i32, bytes: &'a [u8]) -> Self {
        let ip = |ip: Option<IpAddr>| match (ip, field(bytes, 2)) {
            (Some(ip), Some(port)) => Self::Ip(SocketAddr::new(ip, u16::from_be_bytes(port))),
            _ => Self::Nobody,
        };
        match family {
            libc::AF_INET => ip(field::<4>(bytes, 4).map(IpAddr::from)),
            libc::AF_INET6 => ip(field::<16>(bytes, 8).map(IpAddr::from)),
            libc::AF_UNIX => match bytes {
                [_, _, 0, name @ ..] => Self::Abstract(name),
                [_, _, path @ ..] if !path.is_empty() => {
                    Self::Path(&path[..memchr::memchr(0, path).unwrap_or(path.len())])
                }
                _ => Self::Nobody,
            },
            libc::AF_UNSPEC | libc::AF_NETLINK | libc::AF_ALG => Self::Nobody,
            _ => Self::Foreign,
        }
    }

    /// Returns what the socket takes these bytes for, which is not always what their family says.
    fn for_socket(bytes: &'a [u8], protocol: Option<Protocol>) -> Self {
        match (family(bytes), protocol) {
            (_, Some(Protocol::Packet)) => Self::Foreign,
            (libc::AF_UNSPEC, Some(Protocol::Datagram4 | Protocol::Stream4)) => {
                Self::parse(libc::AF_INET, bytes)
            }
            (libc::AF_UNSPEC, Some(Protocol::Raw6)) => Self::parse(libc::AF_INET6, bytes),
            (family, _) => Self::parse(family, bytes),
        }
    }
}

/// Returns the IP address in a `struct sockaddr`.
pub fn decoded(bytes: &[u8]) -> Option<SocketAddr> {
    if let Address::Ip(address) = Address::parse(family(bytes), bytes) {
        Some(address)
    } else {
        None
    }
}

/// Returns an address as a `struct sockaddr`.
pub fn encoded(address: SocketAddr) -> Vec<u8> {
    let (family, rest) = match address.ip() {
        IpAddr::V4(ip) => (libc::AF_INET, [&ip.octets()[..], &[0; 8]].concat()),
        IpAddr::V6(ip) => (libc::AF_INET6, [&[0; 4], &ip.octets()[..], &[0; 4]].concat()),
    };
    [&(family as u16).to_ne_bytes()[..], &address.port().to_be_bytes(), &rest].concat()
}

fn field<const N: usize>(bytes: &[u8], offset: usize) -> Option<[u8; N]> {
    bytes.get(offset..)?.first_chunk().copied()
}

fn family(bytes: &[u8]) -> i32 {
    field(bytes, 0).map_or(libc::AF_UNSPEC, |family| u16::from_ne_bytes(family).into())
}

fn read(tracee: Tracee, address: u64, length: u64) -> Result<Vec<u8>> {
    tracee.bytes(address, (length as u32 as usize).min(size_of::<libc::sockaddr_storage>()))
}

pub fn contact(
    tracee: Tracee,
    call: EventKind,
    descriptor: i32,
    address: u64,
    length: u64,
) -> Result<Vec<Pending>> {
    if address == 0 {
        return Ok(Vec::new());
    }
    let bytes = read(tracee, address, length)?;
    let protocol = Socket::of(tracee, descriptor).ok().map(|socket| socket.protocol);
    let socket = traffic::channel(tracee, descriptor).ok().flatten();
    let is_datagram = protocol.is_some_and(Protocol::is_datagram);
    let is_unspecified = family(&bytes) == libc::AF_UNSPEC;
    Ok(match Address::for_socket(&bytes, protocol) {
        // `connect` takes that family as "disconnect", and a stream's `send` ignores the address.
        Address::Ip(_) if is_unspecified && (call == EventKind::Connect || !is_datagram) => {
            Vec::new()
        }
        Address::Ip(peer) => {
            vec![Pending::Certain(Event::Contact {
                call,
                peer,
                is_datagram,
                is_unspecified,
                socket,
            })]
        }
        Address::Path(path) => {
            let file = resolve(tracee, Lookup::path(path, Last::Follow))?;
            Pending::UnixContact(UnixAddress::Path(file.location), socket)
                .with_doubt(file.was_denied)
        }
        Address::Abstract(name) => {
            vec![Pending::UnixContact(UnixAddress::Abstract(name_text(name)), socket)]
        }
        Address::Nobody => Vec::new(),
        Address::Foreign => vec![UNKNOWN_NETWORK],
    })
}

/// Returns the peers in a list of `struct mmsghdr`, each of which starts with its address and
/// length.
pub fn messages(tracee: Tracee, descriptor: i32, list: u64, count: u32) -> Vec<Pending> {
    let mut peers = Vec::new();
    for index in 0..u64::from(count.min(libc::UIO_MAXIOV as u32)) {
        let header = tracee.words(list.wrapping_add(index * size_of::<libc::mmsghdr>() as u64));
        let peer = header.and_then(|[address, length]| {
            contact(tracee, EventKind::SendMsg, descriptor, address, length)
        });
        let Ok(peer) = peer else {
            // The kernel sends the messages before a bad one, so those must not be lost with it.
            peers.push(Pending::Unread);
            break;
        };
        peers.extend(peer);
    }
    peers
}

pub fn bind(tracee: Tracee, descriptor: i32, address: u64, length: u64) -> Result<Vec<Pending>> {
    let bytes = read(tracee, address, length)?;
    let socket = Socket::of(tracee, descriptor)?;
    Ok(match Address::for_socket(&bytes, Some(socket.protocol)) {
        Address::Ip(asked) => vec![Pending::Bind(socket, asked)],
        Address::Path(path) => {
            act_on(resolve(tracee, Lookup::path(path, Last::Name))?, FileAction::BindSocket)
        }
        Address::Abstract(name) => vec![Pending::BindAbstract(name_text(name))],
        Address::Nobody => Vec::new(),
        Address::Foreign => vec![UNKNOWN_NETWORK],
    })
}
