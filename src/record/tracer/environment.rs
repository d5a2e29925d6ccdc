//! Gives a program variables that its parent did not pass on.
//!
//! At the end of an exec, the stack holds only the count of arguments and three lists: the arguments,
//! the variables and the kernel's notes. A longer copy of all that goes below it.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use rustix::io::{Errno, Result};

use super::registers::Registers;
use super::tracee::Tracee;

pub type Variables = Vec<(OsString, OsString)>;

/// `choose` is given the program's variables, and returns those to set.
pub fn set_variables(tracee: Tracee, choose: impl FnOnce(&Variables) -> Variables) -> Result<()> {
    let text = std::fs::read(tracee.entry("environ")).map_err(|_| Errno::ACCESS)?;
    let own = Vec::from_iter(text.split_inclusive(|&byte| byte == 0).map(name_and_value));
    let mut wanted = choose(&own);
    wanted.retain(|variable| !own.contains(variable));
    if wanted.is_empty() {
        return Ok(());
    }

    let mut registers = Registers::of(tracee.tid)?;
    let old_top = *registers.stack();
    let [argument_count] = tracee.words(old_top)?;
    // A 32-bit program has two smaller words there.
    let argument_count = u32::try_from(argument_count).map_err(|_| Errno::NOEXEC)? as usize;
    let lists = tracee.bytes(old_top, 8 * (argument_count + own.len() + 3))?;
    let (arguments, pointers) = lists.split_at(8 * (argument_count + 2));
    let notes = kernel_notes(tracee, old_top + lists.len() as u64)?;

    let mut stack = arguments.to_vec();
    for (pointer, (name, _)) in pointers.chunks(8).zip(&own) {
        if wanted.iter().all(|(new, _)| new != name) {
            stack.extend(pointer);
        }
    }
    let mut place = old_top;
    for (name, value) in &wanted {
        let entry = [name.as_bytes(), b"=", value.as_bytes(), b"\0"].concat();
        place -= entry.len() as u64;
        tracee.write(place, &entry)?;
        stack.extend(place.to_ne_bytes());
    }
    stack.extend([0; 8]);
    stack.extend(notes);
    let top = (place - stack.len() as u64) & !15;
    tracee.write(top, &stack)?;
    *registers.stack() = top;
    registers.store(tracee.tid)
}

fn name_and_value(entry: &[u8]) -> (OsString, OsString) {
    let entry = entry.strip_suffix(b"\0").unwrap_or(entry);
    let mut parts = entry.splitn(2, |&byte| byte == b'=').map(|it| OsStr::from_bytes(it).into());
    (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
}

/// Returns the auxiliary vector, whose last pair starts with 0.
fn kernel_notes(tracee: Tracee, start: u64) -> Result<Vec<u8>> {
    let mut notes = Vec::new();
    loop {
        let pair = tracee.bytes(start + notes.len() as u64, 16)?;
        notes.extend(&pair);
        if pair.starts_with(&[0; 8]) {
            return Ok(notes);
        }
    }
}
