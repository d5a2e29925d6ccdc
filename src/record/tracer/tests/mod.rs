//! The tracer on real programs, for all that the v0 files do not show.

mod events;
mod resolver;

use std::path::PathBuf;
use std::process::Command;

use super::{Ending, Launch, Signals, TimeLimits, trace};
use crate::record::event::{Event, FileEvent, Location, Observer};

struct Folder {
    _guard: tempfile::TempDir,
    path: PathBuf,
}

impl Folder {
    /// Returns the run as this script leaves it.
    fn after(script: &str) -> Self {
        let guard = tempfile::tempdir().unwrap();
        let path = guard.path().canonicalize().unwrap();
        assert!(
            Command::new("sh").args(["-ec", script]).current_dir(&path).status().unwrap().success()
        );
        Self { _guard: guard, path }
    }

    /// Returns a run with one of `testdata/programs`, built as `program`.
    fn with_program(name: &str) -> Self {
        let programs = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/programs");
        Self::after(&format!("cc -pthread -o program '{programs}/{name}.c'"))
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path.join(name)).unwrap()
    }

    /// Returns it with this folder written as `~`.
    fn short(&self, path: &str) -> String {
        path.replace(self.path.to_str().unwrap(), "~")
    }

    fn trace(&self, script: &str) -> Run {
        let (ending, run) = self.try_trace(script);
        assert!(ending.succeeded(), "{ending:?}");
        run
    }

    fn try_trace(&self, script: &str) -> (Ending, Run) {
        let script = format!("cd '{}'; {script}", self.path.display());
        let launch = Launch {
            program: "/bin/sh".as_ref(),
            arguments: &["sh".into(), "-ec".into(), script.into()],
            environment: vec![("PATH".into(), "/usr/sbin:/usr/bin:/bin".into())],
            folder: None,
            allows_io_uring: false,
            prints_to: None,
            limits: TimeLimits { began: std::time::Instant::now(), timeout: None, linger: None },
        };
        let mut run = Run::default();
        (trace(&launch, Signals::hold(), &mut run, |_| {}).unwrap(), run)
    }
}

#[derive(Default)]
struct Run(Vec<(u32, Event)>);

impl Run {
    fn events(&self) -> impl Iterator<Item = &Event> {
        self.0.iter().map(|(_, event)| event)
    }

    fn files(&self) -> impl Iterator<Item = &FileEvent> {
        self.events()
            .filter_map(|event| if let Event::File(file) = event { Some(file) } else { None })
    }

    /// Returns the last event on a path that was named with this ending.
    #[track_caller]
    fn file(&self, named: &str) -> &FileEvent {
        self.files().filter(|file| file.location.named.ends_with(named)).last().expect(named)
    }
}

impl Observer for Run {
    fn wants_read(&self, location: &Location) -> bool {
        !crate::knowledge::is_installed(&location.real)
    }

    fn observe(&mut self, pid: u32, event: &Event) {
        self.0.push((pid, event.clone()));
    }
}
