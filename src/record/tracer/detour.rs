//! Sends a call to another address than it names, and hides that from the program.
//!
//! Threads may share the address that a call names, so it is never changed in place. The call gets a
//! copy below the thread's stack, and its register is put back when it ends.

use std::collections::HashMap;
use std::net::SocketAddr;

use rustix::io::{Errno, Result};

use super::calls::Call;
use super::registers::Registers;
use super::tracee::Tracee;
use super::{net, traffic};
use crate::record::event::Channel;

/// The bytes below the stack pointer that a function may use without moving it.
const RED_ZONE: u64 = 128;
const ADDRESS_ROOM: u64 = 32;
const HEADER: usize = size_of::<libc::msghdr>();

/// The argument that a call was made with, in place of ours.
#[derive(Clone, Copy)]
pub struct Detour {
    index: usize,
    argument: u64,
}

impl Detour {
    /// Returns whether a call has one address, which can be replaced.
    pub fn suits(call: Call) -> bool {
        matches!(call, Call::Connect | Call::SendTo | Call::SendMessage)
    }

    pub fn begin(tracee: Tracee, call: Call, arguments: [u64; 6], to: SocketAddr) -> Result<Self> {
        let mut registers = Registers::of(tracee.tid)?;
        let address = (*registers.stack() - RED_ZONE - ADDRESS_ROOM) & !15;
        tracee.write(address, &net::encoded(to))?;
        let (index, ours) = match call {
            Call::Connect => (1, address),
            Call::SendTo => (4, address),
            Call::SendMessage => {
                let mut header = tracee.bytes(arguments[1], HEADER)?;
                header[..8].copy_from_slice(&address.to_ne_bytes());
                tracee.write(address - HEADER as u64, &header)?;
                (1, address - HEADER as u64)
            }
            _ => return Err(Errno::INVAL),
        };
        registers.set_argument(tracee.tid, index, ours)?;
        Ok(Self { index, argument: arguments[index] })
    }

    pub fn end(self, tracee: Tracee) -> Result<()> {
        Registers::of(tracee.tid)?.set_argument(tracee.tid, self.index, self.argument)
    }
}

/// For each socket that was sent elsewhere, our addresses with those that its program named.
#[derive(Default)]
pub struct Disguises(HashMap<Channel, HashMap<SocketAddr, SocketAddr>>);

/// Where a call is about to leave an address, which may be one of ours.
#[derive(Clone, Copy)]
pub struct Unveiling {
    socket: Channel,
    buffer: u64,
    room: usize,
}

impl Disguises {
    pub fn add(&mut self, socket: Channel, ours: SocketAddr, named: SocketAddr) {
        self.0.entry(socket).or_default().insert(ours, named);
    }

    /// Looks at a call as it begins. Resolvers drop an answer that comes from another server than
    /// they asked.
    pub fn at_risk(&self, tracee: Tracee, call: Call, arguments: [u64; 6]) -> Option<Unveiling> {
        if self.0.is_empty() {
            return None;
        }
        let (buffer, length_at) = match call {
            Call::AskPeer => (arguments[1], arguments[2]),
            Call::Receive => (arguments[4], arguments[5]),
            Call::ReceiveMessage | Call::ReceiveMessages => {
                (tracee.words::<1>(arguments[1]).ok()?[0], arguments[1] + 8)
            }
            _ => return None,
        };
        if buffer == 0 {
            return None;
        }
        let socket = traffic::channel(tracee, arguments[0] as i32).ok()??;
        let room = u32::from_ne_bytes(*tracee.bytes(length_at, 4).ok()?.first_chunk()?) as usize;
        self.0.contains_key(&socket).then_some(Unveiling { socket, buffer, room })
    }

    /// Puts the named address in the place of ours, once the call has worked.
    pub fn restore(&self, tracee: Tracee, Unveiling { socket, buffer, room }: Unveiling) {
        let given = tracee.bytes(buffer, room.min(size_of::<libc::sockaddr_in6>())).ok();
        let given = given.as_deref().and_then(net::decoded);
        if let Some(named) = given.and_then(|ours| self.0.get(&socket)?.get(&ours)) {
            let bytes = net::encoded(*named);
            // At worst the program sees our address.
            let _ = tracee.write(buffer, &bytes[..bytes.len().min(room)]);
        }
    }
}
