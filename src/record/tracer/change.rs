//! Reads from a decoded call what it would change on disk.

use rustix::io::{Errno, Result};

use super::attributes::Chown;
use super::calls::Call;
use super::open::Opening;
use super::pending::Pending;
use super::tracee::Tracee;
use crate::record::event::{Change, FileAction, Found, Location, Storage};

pub enum Effect {
    Nothing,
    Known(Change),
    /// Its path leads through a folder that the user may not enter.
    Denied,
    /// It may change files that we cannot find. The text completes "a call was refused: ...".
    Unknown(&'static str),
}

pub fn effect_of(tracee: Tracee, call: Call, decoded: &Result<Vec<Pending>>) -> Effect {
    let pending = match decoded {
        // The kernel cannot use a bad address or a closed descriptor either.
        Err(Errno::FAULT | Errno::NOENT | Errno::BADF | Errno::NOTSOCK | Errno::SRCH) => {
            return Effect::Nothing;
        }
        Err(_) => return Effect::Unknown("its process forbids tracing, so its path is hidden"),
        Ok(pending) => pending,
    };
    match &pending[..] {
        [_, Pending::Blinding(_)] => Effect::Denied,
        [Pending::Open(opening)] => effect_of_open(tracee, opening),
        [
            Pending::Chown(Chown { location, .. })
            | Pending::File(
                location,
                FileAction::Alter(_) | FileAction::Chmod { .. } | FileAction::Truncate,
            ),
        ] if location.found == Found::Nameless => on_nameless(tracee, location, false),
        [Pending::Chown(chown)] => on(&chown.location, Change::Alter),
        [Pending::File(location, _)] if matches!(call, Call::Resize) => {
            on(location, Change::Resize)
        }
        [Pending::File(location, action)] => effect_of_action(location, action),
        _ => Effect::Nothing,
    }
}

fn effect_of_open(tracee: Tracee, Opening { location, flags }: &Opening) -> Effect {
    let Some(change) = Opening::change(*flags) else { return Effect::Nothing };
    match location {
        None => Effect::Unknown("it names its file by a handle"),
        Some(location) if location.found == Found::Nameless => {
            on_nameless(tracee, location, !Opening::only_reads(*flags))
        }
        Some(location) => on(location, change),
    }
}

fn effect_of_action(location: &Location, action: &FileAction) -> Effect {
    match action {
        FileAction::Truncate => on(location, Change::Resize),
        &FileAction::Chmod { mode, is_chmod_by_path: true } => {
            on(location, |path| Change::Chmod { path, mode })
        }
        FileAction::Alter(_) | FileAction::Chmod { .. } | FileAction::Chown { .. } => {
            on(location, Change::Alter)
        }
        FileAction::MakeFolder { .. }
        | FileAction::MakeNode { .. }
        | FileAction::MakeSymlink
        | FileAction::BindSocket => on(location, Change::Make),
        FileAction::Remove => on(location, Change::Remove),
        // Neither a rename nor a link can cross from one mount to another.
        FileAction::Rename { to, is_exchange } if to.storage == location.storage => {
            let (from, is_exchange) = (location.real.clone(), *is_exchange);
            on(to, |to| Change::Rename { from, to, is_exchange })
        }
        FileAction::HardLink { to } => {
            let from = (location.storage == Storage::Ours).then(|| location.real.clone());
            on(to, |to| Change::Link { from, to })
        }
        FileAction::Rename { .. }
        | FileAction::Open { .. }
        | FileAction::Cover
        | FileAction::Enter => Effect::Nothing,
    }
}

fn on_nameless(tracee: Tracee, Location { real, .. }: &Location, opens_to_write: bool) -> Effect {
    let own_folder = format!("/{}/", tracee.tid);
    let link = real.replace("/self/", &own_folder).replace("/thread-self/", &own_folder);
    Effect::Known(Change::Nameless { link, opens_to_write })
}

fn on(location: &Location, change: impl FnOnce(String) -> Change) -> Effect {
    match location.storage {
        Storage::Ours => Effect::Known(change(location.real.clone())),
        Storage::Kernel | Storage::Private => Effect::Nothing,
        Storage::Unknown => Effect::Unknown("its file is on a mount that only the run can see"),
    }
}
