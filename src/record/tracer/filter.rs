//! The seccomp program that stops a process at the traced calls, and at no others.

use std::mem::offset_of;

use libc::{BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JGT, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W};
use libc::{seccomp_data, sock_filter};

use super::calls::{Call, Condition};
use super::sys::CallInfo;

/// The kernel's `AUDIT_ARCH_` value for our own ABI.
const NATIVE: u32 = if cfg!(target_arch = "x86_64") { 0xc000_003e } else { 0xc000_00b7 };
/// x32 shares its `AUDIT_ARCH_` with x86-64, and sets this bit in each call's number.
const X32_BIT: u32 = 0x4000_0000;
/// Tells our stops from those that a filter of the command's own asks for.
const MARK: u32 = 0xa55d;

const ALLOW: sock_filter = verdict(libc::SECCOMP_RET_ALLOW);
const STOP: sock_filter = verdict(libc::SECCOMP_RET_TRACE | MARK);
const NO_SUCH_CALL: sock_filter = verdict(libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32);

pub fn program(allows_io_uring: bool) -> Vec<sock_filter> {
    let mut program = vec![
        load(offset_of!(seccomp_data, arch)),
        skip(BPF_JEQ, NATIVE, 1, 0),
        STOP,
        load(offset_of!(seccomp_data, nr)),
        skip(BPF_JSET, X32_BIT, 0, 1),
        STOP,
    ];
    for (number, call) in Call::all() {
        let body = match call {
            Call::SetUpRing if !allows_io_uring => vec![NO_SUCH_CALL],
            _ => stop_if(call.condition()),
        };
        program.push(skip(BPF_JEQ, number as u32, 0, body.len() as u8));
        program.extend(body);
    }
    program.push(ALLOW);
    program
}

/// Of two filters that both ask for a stop, the kernel reports the newer one's data.
pub fn is_our_stop(info: &CallInfo) -> bool {
    info.filter_data == MARK
}

pub fn is_foreign(info: &CallInfo) -> bool {
    let number = info.number_or_result as i32;
    info.architecture != NATIVE || number >= X32_BIT as i32
}

fn stop_if(condition: Condition) -> Vec<sock_filter> {
    let low_half = |argument| offset_of!(seccomp_data, args) + 8 * argument as usize;
    match condition {
        Condition::Always => vec![STOP],
        Condition::Between { argument, least, most, except, or } => vec![
            load(low_half(argument)),
            skip(BPF_JEQ, or, 3, 0),
            skip(BPF_JGE, least, 0, 3),
            skip(BPF_JGT, most, 2, 0),
            skip(BPF_JEQ, except, 1, 0),
            STOP,
            ALLOW,
        ],
        Condition::OneOf { argument, values } => {
            let tests = values.iter().flat_map(|&value| [skip(BPF_JEQ, value, 0, 1), STOP]);
            [load(low_half(argument))].into_iter().chain(tests).chain([ALLOW]).collect()
        }
        Condition::HasFlag { argument, flag } => {
            vec![load(low_half(argument)), skip(BPF_JSET, flag, 0, 1), STOP, ALLOW]
        }
    }
}

const fn load(offset: usize) -> sock_filter {
    sock_filter { code: (BPF_LD | BPF_W | BPF_ABS) as u16, jt: 0, jf: 0, k: offset as u32 }
}

/// Tests what was loaded against `value`, and skips so many instructions.
const fn skip(test: u32, value: u32, if_true: u8, if_false: u8) -> sock_filter {
    sock_filter { code: (BPF_JMP | test) as u16, jt: if_true, jf: if_false, k: value }
}

const fn verdict(action: u32) -> sock_filter {
    sock_filter { code: BPF_RET as u16, jt: 0, jf: 0, k: action }
}
