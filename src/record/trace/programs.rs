//! Turns an `exec` into the acts of starting a program, its interpreters, its script and its subcommand.

use std::path::Path;

use super::{TraceBuilder, result_of};
use crate::kind::{Kind, Manner};
use crate::knowledge::commands::{Asked, asked};
use crate::path::{inside, short_name};
use crate::record::Request;
use crate::record::event::{Exec, Found, Location, SyscallResult};
use crate::record::names::path_text;
use crate::run::{ActRecord, ActResult, BuiltInRoot, Detail, Process};

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// Returns the real folder and the name by which a program was called, which may be a link's.
pub(super) fn entry(location: &Location) -> &str {
    let own_link = location.links.iter().find(|link| link.path == link.spelling);
    own_link.map_or(&location.real, |link| &link.path)
}

/// Returns the real paths that the recorded command's words stand for, and those of a line that it
/// gives a shell.
pub fn named_by_command(request: &Request) -> Vec<String> {
    let mut words =
        Vec::from_iter(request.command.iter().map(|word| word.to_string_lossy().into_owned()));
    let is_shell = words.first().is_some_and(|program| split(program).1.ends_with("sh"));
    let line =
        words.iter().skip_while(|word| !(word.starts_with('-') && word.ends_with('c'))).nth(1);
    if let (true, Some(in_line)) = (is_shell, line.and_then(|line| shlex::split(line))) {
        words.extend(in_line.iter().map(|it| it.trim_end_matches([';', '&', '|', ')']).to_owned()));
    }
    let start = request.folder.as_deref().unwrap_or(".".as_ref());
    words.iter().filter_map(|it| Some(path_text(&start.join(it).canonicalize().ok()?))).collect()
}

impl TraceBuilder {
    pub(super) fn exec(&mut self, exec: &Exec) {
        let Exec { program, interpreters, script, arguments, streams, outcome, .. } = exec;
        // Searching PATH also tries folders that cannot be read.
        if program.found == Found::Nothing || self.is_step_of_shim(program) {
            return;
        }
        let (result, is_a_shim) = (result_of(*outcome), self.is_a_shim(program));
        let name = short_name(entry(program));
        if result == ActResult::Done {
            self.ledger.end_search_of_shim(name);
        }
        let known_as = self.start(program, result);
        if !is_a_shim {
            for interpreter in interpreters {
                self.start(interpreter, result);
            }
        }
        if let Some(script) = script
            .as_ref()
            .filter(|script| result == ActResult::Done && self.is_a_program_of_its_own(script))
        {
            let act = self.act_of_starting(script, result);
            self.add_on_file(act, &script.real);
        }
        exec.variables().for_each(|(name, value)| self.note_moved_folder(name, value, false));
        let names = [entry(program), &program.real].map(|path| split(path).1);
        let mut readings = names.iter().map(|name| asked(name, arguments));
        let Asked { commands, is_a_dry_run } =
            readings.find(|it| !it.commands.is_empty()).unwrap_or_default();
        for command in &commands {
            let act = ActRecord::new(Kind::Command, command.clone(), result);
            self.ledger
                .add(ActRecord { manner: is_a_dry_run.then_some(Manner::DryRun), ..act }, None);
        }
        if result == ActResult::Done {
            let (command, script) = (commands.first(), script.as_ref().map(|it| it.real.clone()));
            self.ledger.exec(program.real.clone(), known_as, command.cloned(), script, streams[0]);
            self.mcp.note_streams(*streams);
            if is_a_shim {
                self.ledger.begin_search_of_shim(name);
            }
        }
    }

    pub(super) fn left_running(&mut self, is_idle: bool) {
        let Some(Process { program, known_as, .. }) = self.ledger.current_program() else { return };
        let mut act = ActRecord::new(Kind::Daemon, program.clone(), ActResult::Done);
        act.details.extend(is_idle.then_some(Detail::Idle));
        let (act, real) = (ActRecord { known_as: known_as.clone(), ..act }, program.clone());
        self.add_on_file(act, &real);
    }

    pub(super) fn signal(&mut self, program: &str, manner: Manner, outcome: SyscallResult) {
        let act = ActRecord::new(Kind::Signal, program.to_owned(), result_of(outcome));
        self.ledger
            .add(ActRecord { known_as: self.on_path(program), manner: Some(manner), ..act }, None);
    }

    /// Returns the name of the current process's program, if that is an installed one.
    pub(super) fn installed_name(&mut self) -> Option<&str> {
        self.ledger.current_program()?.known_as.as_deref().map(short_name)
    }

    /// The recorded command is the agent itself, and a file with a `#!` line has been started
    /// already.
    fn is_a_program_of_its_own(&mut self, script: &Location) -> bool {
        !self.named_by_command.contains(&script.real)
            && !self.folders.is_library(&script.real)
            && !self.ledger.began_as(&script.real)
    }

    /// Adds the act, and returns what the program is known as.
    fn start(&mut self, program: &Location, result: ActResult) -> Option<String> {
        let mut act = self.act_of_starting(program, result);
        let calls = self.ledger.current_calls();
        if self.ledger.calls.choose(&calls, short_name(entry(program))) {
            act.details.insert(Detail::ChosenByModel);
        }
        let known_as = act.known_as.clone();
        self.add_on_file(act, &program.real);
        known_as
    }

    fn act_of_starting(&mut self, program: &Location, result: ActResult) -> ActRecord {
        self.notice_venv(entry(program));
        let mut act = self.act_at(Kind::Exec, program, result);
        act.known_as = self.known_as(program);
        // However it was reached, a `never` on `<bin>/NAME` means this program.
        let names = program.links.iter().map(|link| &link.spelling).chain([&program.real]);
        let in_bin = names.filter_map(|path| self.on_path(path));
        act.also.extend(in_bin.filter(|name| act.known_as.as_ref() != Some(name)));
        act
    }

    fn notice_venv(&mut self, entry: &str) {
        let Some(folder) = split(entry).0.strip_suffix("/bin") else { return };
        if self.folders.venv.is_none()
            && !self.origins.has_changed(entry)
            && Path::new(folder).join("pyvenv.cfg").exists()
        {
            self.folders.venv = Some(folder.to_owned());
        }
    }

    fn on_path(&self, path: &str) -> Option<String> {
        let (folder, name) = split(path);
        let is_a_bin = self.folders.bins.iter().any(|bin| bin == folder);
        is_a_bin.then(|| format!("<{}>/{name}", BuiltInRoot::Bin))
    }

    /// An installed program goes by the name that it was called, so that it is the same program on
    /// another machine. What the project or the run itself could have put there never does.
    pub(super) fn known_as(&self, program: &Location) -> Option<String> {
        let in_venv = |path: &str| {
            self.folders.venv.as_ref().is_some_and(|venv| inside(venv, path).is_some())
        };
        let is_the_projects =
            |path: &str| inside(&self.folders.work, path).is_some() && !in_venv(path);
        let mut on_the_way = program.links.iter().map(|link| &link.path).chain([&program.real]);
        let called = entry(program);
        if on_the_way.any(|path| self.origins.has_changed(path))
            || is_the_projects(&program.real)
            || program.is_private()
        {
            return None;
        }
        let by_name = if is_the_projects(called) { None } else { self.on_path(called) };
        let in_its_venv = || (in_venv(called) && called != program.real).then(|| called.to_owned());
        by_name.or_else(in_its_venv).or_else(|| self.on_path(&program.real))
    }
}
