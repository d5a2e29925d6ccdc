//! Says that nothing can be recorded on this system.

use std::path::PathBuf;

use camino::Utf8Path;

use super::{Ended, Then};
use crate::cassette::ModelSource;
use crate::command::agent::Agent;
use crate::command::frontend::{Frontend, Invocation};
use crate::diagnostic::{Problem, Problems, problem};

pub fn record(
    _: &Agent,
    _: &ModelSource,
    _: &Utf8Path,
    _: Then,
    front: &dyn Frontend,
) -> Result<Ended, Problems> {
    Err(needs_linux(front.invocation()).into())
}

pub fn undo(
    _: bool,
    front: &dyn Frontend,
    _: impl Fn(String) -> Result<(), Problems>,
) -> Result<bool, Problems> {
    Err(needs_linux(front.invocation()).into())
}

pub fn await_other_tests(_: &Agent, _: &dyn Frontend) -> Result<(), Problem> {
    Ok(())
}

pub fn keep_original(_: &Utf8Path, invocation: &Invocation) -> Result<PathBuf, Problem> {
    Err(needs_linux(invocation))
}

pub fn held_folder(_: &str, _: &Invocation) -> Option<PathBuf> {
    None
}

pub fn new_held_folder(_: &str, _: &Invocation) -> std::io::Result<PathBuf> {
    Err(std::io::ErrorKind::Unsupported.into())
}

fn needs_linux(invocation: &Invocation) -> Problem {
    let (os, arch) = invocation.os_and_arch;
    problem!(CannotRecord, "recording needs Linux on x86-64 or arm64, and this is {os} on {arch}")
        .help("Record in a Linux container, VM or CI job. All else works here. Nothing was run.")
}
