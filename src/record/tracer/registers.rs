//! A stopped thread's registers, as far as a system call uses them.

use rustix::io::Result;

use super::sys;

/// A call's number and its arguments.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SystemCall {
    pub number: i64,
    pub arguments: [u64; 6],
}

pub struct Registers(libc::user_regs_struct);

/// Where a call's parts are. The result takes the place of another part.
struct Slots<'a> {
    position: &'a mut u64,
    number: &'a mut u64,
    arguments: [&'a mut u64; 6],
}

impl Registers {
    pub fn of(tid: u32) -> Result<Self> {
        sys::registers(tid).map(Self)
    }

    /// Returns the address of the next instruction.
    pub fn position(&mut self) -> u64 {
        *self.slots().position
    }

    pub fn store(self, tid: u32) -> Result<()> {
        sys::set_registers(tid, &self.0)
    }

    pub fn set_argument(mut self, tid: u32, index: usize, value: u64) -> Result<()> {
        *self.slots().arguments[index] = value;
        self.store(tid)
    }

    /// Has the thread make a call with the instruction that ends at `return_address`.
    pub fn make_call(mut self, tid: u32, call: SystemCall, return_address: u64) -> Result<()> {
        self.load(call, return_address - Self::INSTRUCTION_LENGTH);
        self.store(tid)
    }

    /// Leaves the thread as if this call had just given this result.
    pub fn end_call(
        mut self,
        tid: u32,
        call: SystemCall,
        return_address: u64,
        result: i64,
    ) -> Result<()> {
        self.load(call, return_address);
        *self.result() = result as u64;
        self.store(tid)
    }

    fn load(&mut self, call: SystemCall, position: u64) {
        // The kernel's note of the call that it is in no longer fits the arguments.
        #[cfg(target_arch = "x86_64")]
        {
            self.0.orig_rax = u64::MAX;
        }
        let slots = self.slots();
        (*slots.position, *slots.number) = (position, call.number as u64);
        for (slot, argument) in slots.arguments.into_iter().zip(call.arguments) {
            *slot = argument;
        }
    }
}

#[cfg(target_arch = "x86_64")]
impl Registers {
    const INSTRUCTION_LENGTH: u64 = 2;
    pub const SHOW_CALL_AT_SIGNAL: bool = true;

    fn slots(&mut self) -> Slots<'_> {
        let libc::user_regs_struct { rip, rax, rdi, rsi, rdx, r10, r8, r9, .. } = &mut self.0;
        Slots { position: rip, number: rax, arguments: [rdi, rsi, rdx, r10, r8, r9] }
    }

    fn result(&mut self) -> &mut u64 {
        &mut self.0.rax
    }

    pub fn stack(&mut self) -> &mut u64 {
        &mut self.0.rsp
    }

    /// As a signal arrives: the call that the thread is returning from, and its result.
    pub fn returning_call(mut self) -> Option<(SystemCall, i64)> {
        const CODE_SEGMENT_64: u64 = 0x33;
        let (number, result) = (self.0.orig_rax as i64, self.0.rax as i64);
        let call = SystemCall { number, arguments: self.slots().arguments.map(|slot| *slot) };
        (number >= 0 && self.0.cs == CODE_SEGMENT_64).then_some((call, result))
    }
}

#[cfg(target_arch = "aarch64")]
impl Registers {
    const INSTRUCTION_LENGTH: u64 = 4;
    /// By the time a signal arrives, the result has overwritten the first argument.
    pub const SHOW_CALL_AT_SIGNAL: bool = false;

    fn slots(&mut self) -> Slots<'_> {
        let [x0, x1, x2, x3, x4, x5, _, _, x8, ..] = &mut self.0.regs;
        Slots { position: &mut self.0.pc, number: x8, arguments: [x0, x1, x2, x3, x4, x5] }
    }

    fn result(&mut self) -> &mut u64 {
        &mut self.0.regs[0]
    }

    pub fn stack(&mut self) -> &mut u64 {
        &mut self.0.sp
    }

    pub fn returning_call(self) -> Option<(SystemCall, i64)> {
        None
    }
}
