//! An exec: its program, its interpreters, its arguments and the script among them.

use std::fs::File;
use std::io::Read;
use std::os::fd::{AsRawFd, OwnedFd};

use rustix::fs::{self, CWD, FileType};
use rustix::io::Result;

use super::procfs::{self, Target};
use super::resolve::{self, Last, Lookup, Resolved};
use super::tracee::Tracee;
use super::traffic;
use crate::knowledge::{Script, script_of};
use crate::path::short_name;
use crate::record::event::{Exec, Found, Location, SyscallResult};
use crate::record::names::name_text;

/// More than the kernel takes.
const MOST_ARGUMENTS: u64 = 1 << 20;
const LONGEST_ARGUMENT: usize = libc::PATH_MAX as usize;
/// Stands for code that another program of the run pipes in.
const PIPED_SCRIPT: &str = "/dev/stdin";
/// The kernel's own limits.
const MOST_INTERPRETERS: usize = 5;
const LONGEST_FIRST_LINE: u64 = 256;

/// Returns the exec, and whether some of it could not be read.
pub fn begin(tracee: Tracee, mut program: Resolved, list: u64) -> Result<(Exec, bool)> {
    name_if_nameless(&mut program, tracee);
    let mut interpreters = Vec::new();
    let mut script = program.handle;
    while interpreters.len() < MOST_INTERPRETERS
        && let Some(start) = script.as_deref().and_then(first_bytes)
        && let Some(path) = interpreter(&start)
    {
        let resolved = resolve::resolve(tracee, Lookup::path(path, Last::Follow))?;
        interpreters.push(resolved.location);
        script = resolved.handle;
    }
    let mut arguments = Vec::new();
    let is_whole = read_arguments(tracee, list, &mut arguments).is_ok();
    let exec = Exec {
        script: given_script(tracee, &program.location, &arguments)?,
        program: program.location,
        interpreters,
        arguments,
        environment: String::new(),
        streams: [None; 2],
        outcome: SyscallResult::Unknown,
    };
    Ok((exec, program.was_denied || !is_whole))
}

/// If the kernel runs something that we did not foresee, that is one more interpreter: the file was
/// swapped, or `binfmt_misc` chose one.
pub fn finish(mut exec: Exec, tracee: Tracee, outcome: SyscallResult) -> Exec {
    let foreseen = exec.interpreters.last().unwrap_or(&exec.program);
    if matches!(outcome, SyscallResult::Returned(_))
        && foreseen.found != Found::Nameless
        && let Ok(running) = Target::of(CWD, tracee.entry("exe"), tracee)
        && let Some(path) = &running.path
        && let (real, storage) = resolve::real_path(tracee, Some(&running.handle), path)
        && real != foreseen.real
    {
        let found = resolve::found(&running.stat);
        exec.interpreters.push(Location {
            named: real.clone(),
            real,
            links: Vec::new(),
            found,
            storage,
        });
    }
    if matches!(outcome, SyscallResult::Returned(_)) {
        let environment = std::fs::read(tracee.entry("environ")).unwrap_or_default();
        exec.environment = String::from_utf8_lossy(&environment).into_owned();
    }
    let streams = [0, 1].map(|descriptor| traffic::channel(tracee, descriptor).ok().flatten());
    Exec { streams, outcome, ..exec }
}

/// A descriptor's number says nothing, so code in a memfd or a deleted file goes by the name that
/// it had.
fn name_if_nameless(file: &mut Resolved, tracee: Tracee) {
    if let (Found::Nameless, Some(handle)) = (file.location.found, &file.handle)
        && let Ok(Target { path: Some(path), .. }) = Target::of(CWD, own_link(handle), tracee)
    {
        file.location.real = procfs::spell(&path, tracee);
    }
}

fn given_script(
    tracee: Tracee,
    program: &Location,
    arguments: &[String],
) -> Result<Option<Location>> {
    let mut names = [&program.named, &program.real].into_iter().map(|path| short_name(path));
    let lookup = match names.find_map(|name| script_of(name, arguments)) {
        Some(Script::Path(path)) => Lookup::path(path.as_bytes(), Last::Follow),
        Some(Script::StandardInput) => Lookup::descriptor(0),
        Some(Script::Module { .. }) | None => return Ok(None),
    };
    // Its standard input may be closed.
    let Ok(mut script) = resolve::resolve(tracee, lookup) else { return Ok(None) };
    let stat = script.handle.as_deref().map(fs::fstat).transpose()?;
    let Some(stat) = stat.filter(|stat| !procfs::is_our_stream(stat)) else { return Ok(None) };
    match FileType::from_raw_mode(stat.st_mode) {
        FileType::CharacterDevice => return Ok(None),
        FileType::RegularFile | FileType::Directory
            if !lookup.path.is_empty() || script.location.found != Found::Nameless =>
        {
            name_if_nameless(&mut script, tracee)
        }
        // A shell hands over a here-document in a pipe, or in a file that it has deleted.
        _ => {
            (script.location.real, script.location.named) =
                (PIPED_SCRIPT.to_owned(), PIPED_SCRIPT.to_owned())
        }
    }
    Ok(Some(script.location))
}

fn own_link(handle: &OwnedFd) -> String {
    format!("/proc/self/fd/{}", handle.as_raw_fd())
}

fn read_arguments(tracee: Tracee, list: u64, arguments: &mut Vec<String>) -> Result<()> {
    if list == 0 {
        return Ok(());
    }
    for index in 0..=MOST_ARGUMENTS {
        match tracee.words(list.wrapping_add(8 * index))? {
            [0] => break,
            [_] if index == 0 => {}
            [address] => arguments.push(name_text(&tracee.string(address, LONGEST_ARGUMENT)?)),
        }
    }
    Ok(())
}

fn first_bytes(handle: &OwnedFd) -> Option<Vec<u8>> {
    // Opening a FIFO or a device could block, or have an effect.
    if !FileType::from_raw_mode(fs::fstat(handle).ok()?.st_mode).is_file() {
        return None;
    }
    let file = File::open(own_link(handle)).ok()?;
    let mut bytes = Vec::with_capacity(LONGEST_FIRST_LINE as usize);
    file.take(LONGEST_FIRST_LINE).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

fn interpreter(start: &[u8]) -> Option<&[u8]> {
    let line = start.strip_prefix(b"#!")?.split(|byte| matches!(byte, b'\n' | 0)).next()?;
    line.split(|byte| matches!(byte, b' ' | b'\t')).find(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::interpreter;

    #[test]
    fn the_interpreter_is_the_first_word_of_the_first_line() {
        assert_eq!(interpreter(b"#! \t/usr/bin/env python\n"), Some(&b"/usr/bin/env"[..]));
        assert_eq!(interpreter(b"#!/bin/sh\r\n"), Some(&b"/bin/sh\r"[..]));
        assert_eq!(interpreter(b"#!\n/bin/sh"), None);
        assert_eq!(interpreter(b"\x7fELF"), None);
    }
}
