//! Passes what the tracer tells to each part of the recorder.

use std::ffi::OsString;

use super::event::{
    Attempt, Guard, Interest, Location, Observer, Permit, Router, SyscallResult, Way,
};
use super::event::{Change, Channel, Direction, Event, FileAction, FileEvent, Found};
use super::fence::Fence;
use super::journal::Journal;
use super::trace::TraceBuilder;
use crate::bundle::v0::AccessMode;
use crate::path::inside;

pub struct Observers<'a> {
    /// Opening the log that we hand out is no act of the agent's, and its name differs in each run.
    pub own_log: String,
    /// Nor is reading the authorities in this folder.
    pub own_stores: String,
    pub fence: Option<Fence<'a>>,
    pub trace: &'a mut TraceBuilder,
    pub others: [&'a mut dyn Observer; 3],
    pub journal: Option<&'a mut Journal>,
    /// Whether any of the run's changes are to be undone.
    pub is_guarded: bool,
    pub is_live: bool,
}

impl Observers<'_> {
    fn all(&self) -> impl Iterator<Item = &dyn Observer> {
        self.others.iter().map(|observer| &**observer).chain([&*self.trace as &dyn Observer])
    }

    fn tell_all(&mut self, pid: u32, event: &Event) {
        self.trace.observe(pid, event);
        for observer in &mut self.others {
            observer.observe(pid, event);
        }
        self.fence.iter_mut().for_each(|fence| fence.follow(pid, event));
        // By now, the secrets that this event shows are known.
        event.log(pid);
    }
}

impl Observer for Observers<'_> {
    fn wants_read(&self, location: &Location) -> bool {
        self.all().any(|observer| observer.wants_read(location))
    }

    fn wants_bytes(&self, channel: Channel, direction: Direction) -> Interest {
        let each = self.all().map(|observer| observer.wants_bytes(channel, direction));
        each.max().unwrap_or(Interest::None)
    }

    fn observe(&mut self, pid: u32, event: &Event) {
        let Event::File(file @ FileEvent { location, action, .. }) = event else {
            return self.tell_all(pid, event);
        };
        if let (Some(journal), FileAction::Open { access: AccessMode::Read, .. }) =
            (&mut self.journal, action)
        {
            journal.note_read(&location.real);
        }
        let shelf = self.journal.as_ref().and_then(|journal| journal.shelf_holding(&location.real));
        match (action, shelf) {
            (FileAction::Open { .. }, _) if location.real == self.own_log => {}
            (FileAction::Open { access: AccessMode::Read, .. }, _)
                if inside(&self.own_stores, &location.real).is_some() => {}
            (_, None) => self.tell_all(pid, event),
            // A walk of the home passes through the journals, whose names differ in each run.
            (FileAction::Open { .. }, Some(_))
                if matches!(location.found, Found::Folder { .. }) => {}
            (_, Some(shelf)) => {
                let (real, named) = (shelf.to_owned(), shelf.to_owned());
                let location = Location { real, named, links: Vec::new(), ..location.clone() };
                self.tell_all(pid, &Event::File(FileEvent { location, ..file.clone() }));
            }
        }
    }

    fn guard(&mut self) -> Option<&mut dyn Guard> {
        if self.is_guarded { Some(self) } else { None }
    }

    fn router(&mut self) -> Option<&mut dyn Router> {
        if self.fence.is_some() { Some(self) } else { None }
    }
}

impl Router for Observers<'_> {
    fn is_offline(&self) -> bool {
        self.fence.as_ref().is_some_and(Fence::is_offline)
    }

    fn route(&mut self, pid: u32, attempt: Attempt) -> Way {
        self.fence.as_mut().map_or(Way::Untouched, |fence| fence.route(pid, attempt, self.trace))
    }

    fn variables_for(
        &mut self,
        pid: u32,
        own: &[(OsString, OsString)],
    ) -> Vec<(OsString, OsString)> {
        self.fence.as_mut().map(|fence| fence.variables_for(pid, own)).unwrap_or_default()
    }
}

impl Guard for Observers<'_> {
    fn begin_change(&mut self, pid: u32, change: Change) -> Permit {
        match &mut self.journal {
            Some(journal) if change.paths() != [&self.own_log] => {
                journal.begin_change(change, |path| self.trace.claim(pid, path, self.is_live))
            }
            _ => Permit::Granted,
        }
    }

    fn end_change(&mut self, outcome: SyscallResult) {
        let has_worked = match outcome {
            SyscallResult::Returned(_) => Some(true),
            SyscallResult::Failed(_) => Some(false),
            SyscallResult::Unknown => None,
        };
        self.journal.iter_mut().for_each(|journal| journal.end_change(has_worked));
    }

    fn note_unknown_change(&mut self, cause: &str) {
        self.journal.iter_mut().for_each(|journal| journal.note_refusal(cause.to_owned()));
    }

    fn tick(&mut self) {
        self.journal.iter_mut().for_each(|journal| journal.tick());
    }
}
