//! The bytes that a process moves over a pipe or a socket. They are read once the call has ended,
//! since only its result says how many went.

use rustix::fs::{self, FileType};
use rustix::io::Result;

use super::tracee::Tracee;
use crate::record::event::{Channel, Direction, Event, SyscallResult};
use crate::run::LossCause;

/// One write can be gigabytes, so it is passed on in pieces. No datagram is this large.
const PIECE: u64 = 1 << 18;
const MOST_VECTORS: u64 = libc::UIO_MAXIOV as u64;

/// Returns the pipe or socket behind a descriptor, if it is one.
pub fn channel(tracee: Tracee, descriptor: i32) -> Result<Option<Channel>> {
    let stat = tracee.with_descriptor(descriptor, |link| fs::stat(link))?;
    let is_channel =
        matches!(FileType::from_raw_mode(stat.st_mode), FileType::Fifo | FileType::Socket);
    Ok(is_channel.then_some(Channel { device: stat.st_dev, inode: stat.st_ino }))
}

/// Where a call has its bytes.
#[derive(Clone, Copy)]
pub enum Buffer {
    Flat {
        address: u64,
        length: u64,
    },
    /// A list of `struct iovec`.
    Vectors {
        list: u64,
        count: u64,
    },
    /// A `struct msghdr`.
    Message {
        header: u64,
    },
    /// One of a list of `struct mmsghdr`.
    OneOfMany {
        list: u64,
        index: u64,
    },
    /// In another descriptor, or left there by a peek.
    Elsewhere,
}

pub struct Transfer {
    pub channel: Channel,
    pub direction: Direction,
    pub buffer: Buffer,
}

impl Transfer {
    pub fn finish(self, tracee: Tracee, outcome: SyscallResult, mut emit: impl FnMut(Event)) {
        let SyscallResult::Returned(returned @ 1..) = outcome else { return };
        let Self { channel, direction, buffer } = self;
        let mut bytes = Vec::new();
        let read = spans(tracee, buffer, returned as u64).and_then(|spans| {
            for (address, length) in spans {
                for start in (0..length).step_by(PIECE as usize) {
                    if bytes.len() as u64 >= PIECE {
                        emit(Event::Bytes {
                            channel,
                            direction,
                            bytes: std::mem::take(&mut bytes),
                        });
                    }
                    bytes.extend(tracee.bytes(
                        address.wrapping_add(start),
                        (length - start).min(PIECE) as usize,
                    )?);
                }
            }
            Ok(())
        });
        match read {
            // It is being killed, and what it sent can no longer be read.
            Ok(()) | Err(rustix::io::Errno::SRCH) => {
                emit(Event::Bytes { channel, direction, bytes })
            }
            Err(_) => emit(Event::LostSight(LossCause::UnreadableProcess)),
        }
    }
}

/// Returns the last line of what a call is about to write, with the newline before it, if no line
/// there starts as JSON does. However much of such text the call then moves, it need not stop
/// again.
pub fn end_of_plain_text(tracee: Tracee, buffer: Buffer) -> Option<Vec<u8>> {
    let Buffer::Flat { address, length: length @ ..=PIECE } = buffer else { return None };
    let mut text = tracee.bytes(address, length as usize).ok()?;
    let starts_a_line = |at: usize| {
        text[..at].iter().rfind(|byte| !b" \t\r".contains(byte)).is_none_or(|&byte| byte == b'\n')
    };
    if memchr::memchr2_iter(b'{', b'[', &text).any(starts_a_line) {
        return None;
    }
    Some(text.split_off(memchr::memrchr(b'\n', &text).unwrap_or(0)))
}

/// Returns the address and length of each stretch of memory that a call with this result moved.
pub fn spans(tracee: Tracee, buffer: Buffer, returned: u64) -> Result<Vec<(u64, u64)>> {
    match buffer {
        Buffer::Flat { address, length } => Ok(vec![(address, length.min(returned))]),
        Buffer::Vectors { list, count } => {
            let vectors =
                tracee.bytes(list, count.min(MOST_VECTORS) as usize * size_of::<libc::iovec>())?;
            let words: Vec<_> =
                vectors.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word)).collect();
            let mut left = returned;
            let spans = words.as_chunks().0.iter().map(|&[address, length]| {
                let moved = length.min(left);
                left -= moved;
                (address, moved)
            });
            Ok(spans.collect())
        }
        Buffer::Message { header } => {
            let [_name, _name_length, list, count] = tracee.words(header)?;
            spans(tracee, Buffer::Vectors { list, count }, returned)
        }
        // Such a call returns how many messages it moved, and notes each one's length after its header.
        Buffer::OneOfMany { list, index } if index < returned => {
            let header = list.wrapping_add(index * size_of::<libc::mmsghdr>() as u64);
            let [length] = tracee.words(header.wrapping_add(size_of::<libc::msghdr>() as u64))?;
            spans(tracee, Buffer::Message { header }, u64::from(length as u32))
        }
        Buffer::OneOfMany { .. } | Buffer::Elsewhere => Ok(Vec::new()),
    }
}

/// Returns the ends that a `socketpair` left at this address.
pub fn pair(tracee: Tracee, address: u64) -> Option<Event> {
    let [both] = tracee.words(address).ok()?;
    let [one, other] =
        [both as i32, (both >> 32) as i32].map(|end| channel(tracee, end).ok().flatten());
    Some(Event::Paired(one?, other?))
}
