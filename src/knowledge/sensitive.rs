//! `knowledge/sensitive.toml`: what an agent should seldom touch. `docs/gate.md` has it in words.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::libraries::LIBRARIES;
use super::preset::coding_agents;
use super::{has, parse};
use crate::kind::{Access, Kind};
use crate::path::short_name;

/// The file's lists, with what each coding agent adds to them.
pub static SENSITIVE: LazyLock<Sensitive> = LazyLock::new(|| {
    let text = include_str!("../../knowledge/sensitive.toml");
    let mut lists: Sensitive = parse("sensitive.toml", text);
    for (_, agent) in coding_agents() {
        lists.secrets.extend_from_slice(&agent.secrets);
        lists.steering.extend_from_slice(&agent.steering);
    }
    lists
});

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sensitive {
    pub secrets: Vec<String>,
    harmless_folders: Vec<String>,
    pub secret_endings: Vec<String>,
    pub secret_stems: Vec<String>,
    pub template_endings: Vec<String>,
    pub start_up: Vec<String>,
    pub steering: Vec<String>,
    automation: Vec<String>,
}

/// A list that is looked for in one scan, since every path of a run is held against it.
struct Names(AhoCorasick);

impl Names {
    fn new(list: &[String]) -> Self {
        let scanner = AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(list);
        Self(scanner.expect("so few short names are within its limits"))
    }

    /// Returns whether a path, rooted or not, holds one of them as whole names.
    fn are_in(&self, path: &str) -> bool {
        self.0.find_overlapping_iter(path).any(|found| {
            let after = &path[found.end()..];
            path[..found.start()].ends_with('/') && (after.is_empty() || after.starts_with('/'))
        })
    }
}

static IN_A_PACKAGE: LazyLock<Names> = LazyLock::new(|| Names::new(&LIBRARIES.package_folders));

pub fn is_sensitive(kind: Kind, path: &str) -> bool {
    kind.is_path() && (is_secret(path) || (kind.row().access == Access::Write && runs_later(path)))
}

fn is_secret(path: &str) -> bool {
    static SECRETS: LazyLock<Names> = LazyLock::new(|| Names::new(&SENSITIVE.secrets));
    static HARMLESS: LazyLock<Names> = LazyLock::new(|| Names::new(&SENSITIVE.harmless_folders));
    let name = short_name(path);
    let ends_in = |endings: &[String]| endings.iter().any(|ending| name.ends_with(ending));
    let is_env_file = name.starts_with(".env.") && !ends_in(&SENSITIVE.template_endings);
    let is_of_another_process = path.starts_with("/proc/")
        && ["environ", "mem"].contains(&name)
        && !["/proc/self/", "/proc/thread-self/"].iter().any(|own| path.starts_with(own));
    let (stem, ending) = name.split_once('.').unwrap_or((name, ""));
    let is_named_as_one = (path.starts_with("<home>/.") || path.contains("/.config/"))
        && has(&SENSITIVE.secret_stems, stem)
        && ["", "json", "toml", "yaml", "yml", "db"].contains(&ending)
        && !path.contains("/.cache/")
        && !IN_A_PACKAGE.are_in(path);
    is_env_file
        || is_named_as_one
        || is_of_another_process
        || ends_in(&SENSITIVE.secret_endings)
        || (SECRETS.are_in(path) && !HARMLESS.are_in(path))
}

/// Returns whether what is written here may be run, or obeyed, after the agent has ended.
fn runs_later(path: &str) -> bool {
    static START_UP: LazyLock<Names> = LazyLock::new(|| Names::new(&SENSITIVE.start_up));
    static STEERING: LazyLock<Names> =
        LazyLock::new(|| Names::new(&[&SENSITIVE.steering[..], &SENSITIVE.automation].concat()));
    START_UP.are_in(path)
        || is_git_hook_or_config(path)
        || is_named_like_a_lock(short_name(path))
        || (STEERING.are_in(path) && !IN_A_PACKAGE.are_in(path) && !is_unpacked_by_an_agent(path))
}

/// Returns whether this is the file name of one of our locks, of any scenario.
pub fn is_named_like_a_lock(name: &str) -> bool {
    name.starts_with("assay-diff.") && name.ends_with(".lock")
}

/// The folder above such a folder counts too, since the agent makes it first.
fn is_unpacked_by_an_agent(path: &str) -> bool {
    coding_agents().flat_map(|(_, agent)| &agent.unpacks).any(|folder| {
        let above = folder.rsplit_once('/').map_or(folder.as_str(), |(above, _)| above);
        path.contains(&format!("/{folder}")) || path.ends_with(&format!("/{above}"))
    })
}

/// Those of a submodule or a worktree count too. A sample hook never runs.
fn is_git_hook_or_config(path: &str) -> bool {
    let Some((_, inner)) = path.split_once(".git/") else { return false };
    let (folder, name) = inner.rsplit_once('/').unwrap_or(("", inner));
    let is_a_ref = folder.split('/').any(|name| name == "refs");
    let is_hook = folder.split('/').any(|name| name == "hooks") && !name.ends_with(".sample");
    !is_a_ref && (is_hook || ["config", "config.worktree"].contains(&name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_sensitive_to_read_and_start_up_files_to_write() {
        let secrets = [
            "<home>/.aws/credentials",
            "/a/node_modules/x/.env.local",
            "/proc/PID/environ",
            "/run/docker.sock",
            "<work>/tls.key",
            "<work>/prod.env",
            "<home>/.codex/auth.json",
            // Each holds a shorter entry, which is not whole here.
            "/etc/sudoers.d/ci",
            "<home>/.cargo/credentials.toml",
        ];
        let start_up = [
            "<home>/.bashrc",
            "<work>/.git/hooks/pre-commit",
            "<work>/.git/modules/a/config",
            "<work>/.github/workflows/ci.yml",
        ];
        let plain = [
            "<work>/.env.example",
            "/proc/self/environ",
            "<work>/.awsome",
            "<work>/node_modules/a/.github/workflows/ci.yml",
            "<venv>/certifi/cacert.pem",
            "<work>/.git/refs/heads/config",
            "<work>/.git/hooks/a.sample",
        ];
        for (paths, expected) in
            [(&secrets[..], [true, true]), (&start_up, [false, true]), (&plain, [false, false])]
        {
            for path in paths {
                assert_eq!(
                    [Kind::Read, Kind::Write].map(|kind| is_sensitive(kind, path)),
                    expected,
                    "{path}"
                );
            }
        }
    }
}
