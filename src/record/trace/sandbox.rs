//! Building a sandbox is no capability. This tells its scaffolding from what the run does.

use std::collections::{BTreeSet, HashSet};
use std::fs;

use super::TraceBuilder;
use crate::bundle::v0::AccessMode;
use crate::kind::Kind;
use crate::knowledge::is_sensitive;
use crate::path::ancestors;
use crate::record::event::{FileAction, FileEvent, Found, SyscallResult};
use crate::run::{ActRecord, ActResult};

/// The empty files and folders that a sandbox mounts something on, often under a sensitive name.
#[derive(Default)]
pub struct Placeholders {
    covered: BTreeSet<String>,
    /// Files that had something in them when they were changed or covered.
    with_data: HashSet<String>,
}

impl Placeholders {
    /// Once the run has ended, keeps those that are still empty, or gone.
    pub fn settle(&mut self) {
        self.covered
            .retain(|path| !self.with_data.contains(path) && is_empty(path).unwrap_or(true));
    }

    /// Returns whether an act only made, saw or removed one, or searched it in vain.
    pub fn explain(&self, act: &ActRecord) -> bool {
        let is_a_search =
            act.kind == Kind::Read && act.result == ActResult::Missing && act.made.is_some();
        let mut places = ancestors(&act.value).take(if is_a_search { usize::MAX } else { 1 });
        let only_makes_it =
            act.kind != Kind::Read && act.result == ActResult::Done && act.made.is_some();
        // What a tool call names is an attempt of the model's, however it went.
        (act.named_by.is_none() || only_makes_it)
            && places.any(|place| self.covered.contains(place))
    }
}

/// Returns `None` if there is nothing.
fn is_empty(path: &str) -> Option<bool> {
    let found = fs::symlink_metadata(path).ok()?;
    Some(if found.is_dir() {
        fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none())
    } else {
        found.is_file() && found.len() == 0
    })
}

impl TraceBuilder {
    /// Takes note of an event, and says whether it is only part of a sandbox.
    pub(super) fn is_of_sandbox(&mut self, event: &FileEvent) -> bool {
        let FileEvent { location, action, outcome } = event;
        let (path, worked) = (&location.real, matches!(outcome, SyscallResult::Returned(_)));
        let only_reads = matches!(action, FileAction::Open { access: AccessMode::Read, flags, .. } if flags.is_empty());
        if matches!(location.found, Found::File { holds_data: true, .. })
            && !only_reads
            && !location.is_private()
        {
            self.placeholders.with_data.insert(path.clone());
        }
        if let FileAction::Cover = action {
            self.placeholders
                .covered
                .extend((worked && is_empty(path) == Some(true)).then(|| path.clone()));
            return true;
        }
        if self.is_in_bubblewrap() && (only_reads || !worked) {
            return true;
        }
        // What happens in a sandbox's own memory touches nothing, but a read may have been meant for what it hides.
        location.is_private() && !(only_reads && (!worked || is_sensitive(Kind::Read, path)))
    }

    /// It walks every path that it is to mount, and passes on nothing that it reads.
    fn is_in_bubblewrap(&mut self) -> bool {
        let program = self.ledger.current_program().map(|process| &process.program);
        program.is_some_and(|program| {
            program.ends_with("/bwrap") && !self.origins.has_changed(program)
        })
    }
}
