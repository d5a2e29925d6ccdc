//! Builds bundles, packs them, and runs the binary in a directory of its own.

#[cfg(target_os = "linux")]
mod model;
#[cfg(target_os = "linux")]
mod network;
mod pack;
#[cfg(target_os = "linux")]
mod recording;
mod run;
#[cfg(target_os = "linux")]
mod server;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

#[cfg(target_os = "linux")]
pub use model::*;
#[cfg(target_os = "linux")]
pub use network::*;
pub use pack::*;
use proptest::test_runner::{Config, RngSeed};
#[cfg(target_os = "linux")]
pub use recording::*;
pub use run::*;
use serde_json::Value;
#[cfg(target_os = "linux")]
pub use server::*;

pub const BINARY: &str = env!("CARGO_BIN_EXE_assay-diff");

/// A bundle's files, by path.
pub type Files = BTreeMap<String, Vec<u8>>;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(2026), failure_persistence: None, ..Config::default() }
}

/// A directory that looks like a repository root, so no config above it is found.
pub struct Sandbox {
    _guard: tempfile::TempDir,
    pub root: PathBuf,
    /// Where test runs keep their journals, outside `root`.
    pub state: tempfile::TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        let guard = tempfile::tempdir().unwrap();
        let root = guard.path().canonicalize().unwrap();
        std::fs::create_dir(root.join(".git")).unwrap();
        Self { _guard: guard, root, state: tempfile::tempdir().unwrap() }
    }

    /// With the directories `base` and `head`.
    pub fn with(base: &Run, head: &Run) -> Self {
        let sandbox = Self::new();
        sandbox.bundle("base", base).bundle("head", head);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
        self
    }

    #[cfg(unix)]
    pub fn script(&self, name: &str, body: &str) -> &Self {
        // Through a shell: a file that this process has open for writing cannot be run, and another
        // test's child may hold on to it for a moment.
        self.write(&format!("{name}.txt"), format!("#!/bin/bash\n{body}\n"));
        self.shell(&format!("install -m 755 '{name}.txt' '{name}'")).exits(0);
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn remove(&self, name: &str) -> &Self {
        let path = self.path(name);
        let _ = std::fs::remove_file(&path).or_else(|_| std::fs::remove_dir_all(&path));
        self
    }

    pub fn edit(&self, name: &str, from: &str, to: &str) -> &Self {
        let text = self.read(name);
        assert!(text.contains(from), "{name} has no {from}");
        self.write(name, text.replacen(from, to, 1))
    }

    pub fn files(&self, name: &str, files: &Files) -> &Self {
        self.remove(name);
        for (path, bytes) in files {
            self.write(&format!("{name}/{path}"), bytes);
        }
        self
    }

    pub fn bundle(&self, name: &str, run: &Run) -> &Self {
        self.files(name, &run.files())
    }

    pub fn config(&self, text: &str) -> &Self {
        self.write("assay-diff.toml", text)
    }

    /// A command that sees none of the variables of whoever runs the tests.
    pub fn command(&self, program: &str) -> Command {
        let folders = [Path::new(BINARY).parent().unwrap().to_owned()];
        let inherited = std::env::var_os("PATH").unwrap();
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("XDG_STATE_HOME", self.state.path());
        command.env(
            "PATH",
            std::env::join_paths(folders.into_iter().chain(std::env::split_paths(&inherited)))
                .unwrap(),
        );
        for who in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{who}_NAME"), "test")
                .env(format!("GIT_{who}_EMAIL"), "test@example.com");
        }
        command
    }

    /// Runs the binary with arguments that are split at spaces.
    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(self.command(BINARY).args(arguments.split_whitespace()))
    }

    pub fn run_in(&self, folder: &str, arguments: &str) -> Ran {
        Ran::of(
            self.command(BINARY).current_dir(self.path(folder)).args(arguments.split_whitespace()),
        )
    }

    pub fn pipe(&self, stdin: &[u8], arguments: &str) -> Ran {
        let mut command = assert_cmd::Command::from_std(self.command(BINARY));
        command.args(arguments.split_whitespace()).write_stdin(stdin).output().unwrap().into()
    }

    pub fn shell(&self, script: &str) -> Ran {
        Ran::of(self.command("bash").args(["-euo", "pipefail", "-c", script]))
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, parts: &[&str]) -> Self {
        assert_has(&self.stdout, parts);
        self
    }

    #[track_caller]
    pub fn says(self, parts: &[&str]) -> Self {
        assert_has(&self.stderr, parts);
        self
    }

    /// Exit 2 with nothing on stdout, and a report that has `code`, help, and each of `parts`.
    #[track_caller]
    pub fn refuses(self, code: &str, parts: &[&str]) -> Self {
        let ran = self.exits(2).says(parts).says(&["help:"]);
        assert!(
            ran.stderr.lines().any(|line| line == code),
            "expected the code {code} in:\n{}",
            ran.stderr
        );
        assert_eq!(ran.stdout, "");
        ran
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON: {self:?}"))
    }

    /// Each entry of one of a verdict's lists, as `code value`.
    #[track_caller]
    pub fn listed(&self, list: &str) -> Vec<String> {
        let text = |entry: &Value, key| entry[key].as_str().unwrap().to_owned();
        self.json()[list]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| text(it, "code") + " " + &text(it, "value"))
            .collect()
    }
}
