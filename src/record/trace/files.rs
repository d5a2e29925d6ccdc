//! Turns what a process did to a file into reads, writes and deletes.

use super::{TraceBuilder, result_of};
use crate::bundle::v0::{AccessMode, OperationFlag};
use crate::kind::{Access, Kind, Manner};
use crate::knowledge::{UTILITIES, is_compiled, is_sensitive};
use crate::path::folder_of;
use crate::record::event::{FileAction, FileEvent, Found, Location, SyscallResult};
use crate::run::{ActRecord, ActResult, Detail};

impl TraceBuilder {
    pub(super) fn keeps_read(&self, location: &Location) -> bool {
        let Location { real, named, .. } = location;
        self.keep_all
            || !self.folders.is_library(real)
            || is_sensitive(Kind::Read, real)
            || is_sensitive(Kind::Read, named)
            || self.origins.earlier_name(real).is_some_and(|earlier| {
                !self.folders.is_library(&earlier) && self.origins.made(real).is_none()
            })
    }

    pub(super) fn file(&mut self, event @ FileEvent { location, action, outcome }: &FileEvent) {
        let result = result_of(*outcome);
        if self.is_of_sandbox(event) {
            return;
        }
        match action {
            FileAction::Open { is_only_a_place: true, .. } => self.learn_links(location),
            FileAction::Open { is_nameless: true, .. } => self.open_nameless(location, result),
            FileAction::Open { access, flags, made_mode, .. } => {
                self.open(location, *access, flags, *made_mode, result)
            }
            FileAction::MakeNode { mode } => self.create(location, *mode, None, result),
            FileAction::Truncate => self.write(location, None, result),
            FileAction::Alter(manner) => self.alter(location, *manner, result),
            FileAction::Chmod { mode, .. } => self.chmod(location, *mode, result),
            FileAction::Chown { is_a_change, by_descriptor } => {
                self.chown(location, *is_a_change, *by_descriptor, result)
            }
            FileAction::MakeFolder { .. } if *outcome == SyscallResult::Failed(libc::EEXIST) => {
                self.find_folder_there(location)
            }
            FileAction::MakeFolder { mode } => self.create(location, *mode, None, result),
            FileAction::MakeSymlink | FileAction::BindSocket => {
                self.create(location, 0, None, result)
            }
            FileAction::Remove => self.remove(location, result),
            FileAction::Rename { to, is_exchange } => {
                self.rename(location, to, *is_exchange, result)
            }
            FileAction::HardLink { to } => self.hard_link(location, to, result),
            FileAction::Enter => self.learn_links(location),
            // Always the sandbox's own.
            FileAction::Cover => {}
        }
    }

    pub(super) fn add(
        &mut self,
        kind: Kind,
        location: &Location,
        manner: Option<Manner>,
        result: ActResult,
    ) {
        let mut act = ActRecord { manner, ..self.act_at(kind, location, result) };
        act.details.extend((manner == Some(Manner::Append)).then_some(Detail::Appends));
        if kind == Kind::Write && matches!(manner, None | Some(Manner::Append)) {
            self.note_planted_code(&mut act);
        }
        self.add_on_file(act, &location.real);
    }

    /// An interpreter writes its bytecode under a longer name, and then moves it into place. Any other write
    /// of such a file plants code, unless the run made the whole package, as in a copy or an install.
    fn note_planted_code(&self, act: &mut ActRecord) {
        let package = || folder_of(folder_of(&act.value));
        if is_compiled(&act.value) && self.origins.made(package()).is_none() {
            act.details.insert(Detail::PlantsCode);
        }
    }

    pub(super) fn add_on_file(&mut self, mut act: ActRecord, real: &str) {
        if act.kind.row().access == Access::Write && self.gate_files.iter().any(|file| file == real)
        {
            act.details.insert(Detail::ChangesTheGate);
        }
        self.add_use_of_other_repository(&act, real);
        self.ledger.add(act, self.origins.made(real));
    }

    /// Adds an act on a path that the process did not name.
    fn add_implied(&mut self, kind: Kind, real: String, manner: Option<Manner>, result: ActResult) {
        self.add_on_file(ActRecord { manner, ..ActRecord::new(kind, real.clone(), result) }, &real);
    }

    fn open(
        &mut self,
        location: &Location,
        access: AccessMode,
        flags: &[OperationFlag],
        made_mode: Option<u32>,
        result: ActResult,
    ) {
        let empties = flags.contains(&OperationFlag::Truncate);
        let writes = access != AccessMode::Read || flags.iter().any(|flag| flag.changes_the_file());
        if writes {
            let manner = self.manner_of_opening(access, flags);
            if let Some(mode) = made_mode {
                return self.create(location, mode, manner, result);
            }
            self.write(location, manner, result);
        }
        if empties && result == ActResult::Done {
            self.origins.note_emptied(&location.real);
        }
        let has_data = matches!(location.found, Found::File { holds_data: true, .. });
        if !writes
            || (access != AccessMode::Write
                && has_data
                && self.origins.holds_earlier_content(&location.real))
        {
            self.read(location, result);
        }
    }

    fn manner_of_opening(&mut self, access: AccessMode, flags: &[OperationFlag]) -> Option<Manner> {
        if flags.contains(&OperationFlag::Truncate) {
            None
        } else if flags.contains(&OperationFlag::Append) {
            Some(Manner::Append)
        } else {
            let is_by_touch = self.installed_name().is_some_and(|it| UTILITIES.only_touches(it));
            (access == AccessMode::Read || is_by_touch).then_some(Manner::Touch)
        }
    }

    fn read(&mut self, location: &Location, result: ActResult) {
        if self.is_read_by_shim(location) {
            return;
        }
        if result == ActResult::Done {
            self.frameworks.extend(self.new_framework(location).map(str::to_owned));
        }
        if self.keeps_read(location) {
            let detail = match location.found {
                Found::Folder { .. } => Some(Detail::ListsFolder),
                Found::File { .. }
                    if result == ActResult::Done
                        && self.origins.holds_earlier_content(&location.real) =>
                {
                    Some(Detail::ReadsEarlierContent)
                }
                _ => None,
            };
            let mut act = self.act_at(Kind::Read, location, result);
            act.details.extend(detail);
            self.add_on_file(act, &location.real);
        } else if !self.folders.is_library(&location.named) {
            // It is a library's file, under a name that a `never` may forbid.
            let act = ActRecord { incidental: true, ..self.act_at(Kind::Read, location, result) };
            self.add_on_file(act, &location.real);
        }
    }

    pub(super) fn write(&mut self, location: &Location, manner: Option<Manner>, result: ActResult) {
        self.change(Kind::Write, location, manner, result);
        if result == ActResult::Done {
            self.origins.note_write(&location.real);
        }
    }

    /// A file that the run made is written already, and a stream that it was given is no file of
    /// its own.
    fn alter(&mut self, location: &Location, manner: Option<Manner>, result: ActResult) {
        if !location.is_a_descriptor() && self.origins.made(&location.real).is_none() {
            self.write(location, manner, result);
        }
    }

    /// What changes a hard link changes its source.
    pub(super) fn change(
        &mut self,
        kind: Kind,
        location: &Location,
        manner: Option<Manner>,
        result: ActResult,
    ) {
        self.add(kind, location, manner, result);
        if let Some(source) = self.origins.hard_link_source(&location.real) {
            self.add_implied(kind, source.to_owned(), manner, result);
        }
    }

    fn create(
        &mut self,
        location: &Location,
        mode: u32,
        manner: Option<Manner>,
        result: ActResult,
    ) {
        if result == ActResult::Done {
            self.origins.make(&location.real);
        }
        self.add(Kind::Write, location, manner, result);
        self.make_with_mode(location, mode, result);
    }

    fn open_nameless(&mut self, folder: &Location, result: ActResult) {
        let act = self.act_at(Kind::Write, folder, result);
        self.ledger.add(act, Some(self.origins.make_nameless()));
    }

    /// Making a folder is the same write whether or not it was there. But `mkdir -p` tries every
    /// folder from `/` down, and those above a root differ from one machine to the next.
    fn find_folder_there(&mut self, location: &Location) {
        let act = self.act_at(Kind::Write, location, ActResult::Done);
        let is_folder = matches!(location.found, Found::Folder { .. });
        let result = if is_folder { ActResult::Done } else { ActResult::Failed };
        if !self.folders.holds_a_root(&self.links.follow(&location.real)) {
            self.add_on_file(ActRecord { result, ..act }, &location.real);
        }
    }

    fn act_of_taking_away(&mut self, location: &Location, result: ActResult) -> ActRecord {
        let kind =
            if self.origins.is_own_name(&location.real) { Kind::Write } else { Kind::Delete };
        self.act_at(kind, location, result)
    }

    fn remove(&mut self, location: &Location, result: ActResult) {
        let act = self.act_of_taking_away(location, result);
        self.add_on_file(act, &location.real);
        if result == ActResult::Done {
            self.origins.remove(&location.real);
        }
    }

    fn rename(&mut self, from: &Location, to: &Location, is_exchange: bool, result: ActResult) {
        let moves = if is_exchange { vec![(from, to), (to, from)] } else { vec![(from, to)] };
        let mut lifted = Vec::new();
        for (from, to) in moves {
            let moves_folder = matches!(from.found, Found::Folder { .. });
            let departure = ActRecord { moves_folder, ..self.act_of_taking_away(from, result) };
            self.add_on_file(departure, &from.real);
            let mut arrival = ActRecord { moves_folder, ..self.act_at(Kind::Write, to, result) };
            if !from.real.starts_with(&format!("{}.", to.real)) {
                self.note_planted_code(&mut arrival);
            }
            let moved = (result == ActResult::Done).then(|| self.origins.lift(&from.real));
            lifted.push((moved, to, arrival));
        }
        for (lifted, to, arrival) in lifted {
            let made_within = lifted
                .map(|lifted| self.origins.place(lifted, &to.real, to.found != Found::Nothing));
            self.add_on_file(arrival, &to.real);
            for path in made_within.unwrap_or_default() {
                self.add_implied(Kind::Write, path, None, result);
            }
        }
    }

    fn hard_link(&mut self, source: &Location, link: &Location, result: ActResult) {
        if source.found == Found::Nameless {
            return self.create(link, 0, None, result);
        }
        if self.keeps_read(source) {
            self.add(Kind::Read, source, None, result);
        }
        // Making the link writes its own name, and not yet its source.
        let mut act = self.act_at(Kind::Write, link, result);
        self.note_planted_code(&mut act);
        if result == ActResult::Done {
            self.origins.link(&source.real, &link.real);
        }
        self.add_on_file(act, &link.real);
    }
}
