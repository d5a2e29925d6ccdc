//! Reads the config and the lock from a commit, so that a change cannot loosen its own gate.
//!
//! Nothing here looks at the working copy: not its files, and not its links.

use std::io::Write;
use std::process::{Command, Stdio};

use camino::{Utf8Path, Utf8PathBuf};

use crate::config::CONFIG_FILE;
use crate::diagnostic::{NamedText, Problem, problem};
use crate::encoding::decode;

use crate::path::resolve;

pub struct Commit {
    /// As the user named it.
    pub reference: String,
    id: String,
    root: Utf8PathBuf,
    /// The current directory, from the root: empty, or ending in `/`.
    here: String,
}

/// A file of a commit.
pub struct Committed {
    pub file: NamedText,
    /// Where the working copy would have it.
    pub path: Utf8PathBuf,
}

fn git(arguments: &[&str], input: &str) -> Result<Vec<u8>, String> {
    let mut command = Command::new("git");
    command.env("LC_ALL", "C").arg("--no-replace-objects");
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let output = command.spawn().and_then(|mut child| {
        // If Git has already given up, its message says why better than a broken pipe does.
        let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
        child.wait_with_output()
    });
    let output = output.map_err(|error| format!("git cannot be run: {error}"))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let message = String::from_utf8_lossy(&output.stderr);
    Err(message.lines().next().unwrap_or("there is no such commit").to_owned())
}

fn failure(reference: &str, cause: &str) -> Problem {
    problem!(Git, "cannot read the commit `{reference}`: {cause}")
}

/// Git prefers a tag to a branch, and whoever can push a tag could choose the config with it.
fn refuse_ambiguous(reference: &str) -> Result<(), Problem> {
    // What follows the name is a way from its commit to another.
    let name = reference.split(['~', '^', ':']).next().unwrap_or_default();
    let name = name.split("@{").next().filter(|name| !name.is_empty()).unwrap_or(name);
    let is_full_id = matches!(name.len(), 40 | 64) && name.chars().all(|c| c.is_ascii_hexdigit());
    // Told to mind ambiguity, Git gives no full name where several refs fit.
    let full_name = |minds_ambiguity: bool| {
        let setting = format!("core.warnAmbiguousRefs={minds_ambiguity}");
        let ask = ["rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", name];
        git(&[&["-c", &setting], &ask[..]].concat(), "").unwrap_or_default()
    };
    let objects = || git(&["rev-parse", &format!("--disambiguate={name}")], "").unwrap_or_default();
    let is_only_meaning = || !full_name(true).is_empty() && objects().is_empty();
    if is_full_id || full_name(false).is_empty() || is_only_meaning() {
        return Ok(());
    }
    Err(failure(reference, "that name is ambiguous, as when a tag is named like a branch")
        .help("Give the full name, such as refs/heads/main or refs/remotes/origin/main, or the commit's id."))
}

impl Commit {
    pub fn find(reference: &str) -> Result<Self, Problem> {
        refuse_ambiguous(reference)?;
        let ask = |arguments: &[&str]| {
            let answer = git(&[&["rev-parse"], arguments].concat(), "")
                .map_err(|cause| failure(reference, &cause))?;
            Ok::<_, Problem>(String::from_utf8_lossy(&answer).trim_end_matches('\n').to_owned())
        };
        let (root, here) = (ask(&["--show-toplevel"])?.into(), ask(&["--show-prefix"])?);
        let commit = format!("{reference}^{{commit}}");
        let id = ask(&["--verify", "--quiet", "--end-of-options", &commit])?;
        Ok(Self { reference: reference.to_owned(), id, root, here })
    }

    /// Returns the config and the lock, by the same search as in a working copy.
    pub fn settings(
        &self,
        explicit: Option<&Utf8Path>,
        lock_file: &str,
    ) -> Result<(Option<Committed>, Option<Committed>), Problem> {
        let config = self.config(explicit)?;
        if let (Some(path), None) = (explicit, &config) {
            return Err(failure(&self.reference, &format!("that commit has no {path}"))
                .help("A new config judges nothing until it is in that commit. Merge it first, or leave out `--config-ref`."));
        }
        let beside = config.as_ref().map(|config| config.path.with_file_name(lock_file));
        let lock = match beside.and_then(|path| self.in_repository(&path)) {
            Some(beside) => self.read(&beside)?,
            None => self.nearest(lock_file)?,
        };
        Ok((config, lock))
    }

    pub fn config(&self, explicit: Option<&Utf8Path>) -> Result<Option<Committed>, Problem> {
        match explicit {
            Some(path) => self.file(path),
            None => self.nearest(CONFIG_FILE),
        }
    }

    /// Returns the commit's own copy of a file of the working copy.
    pub fn file(&self, path: &Utf8Path) -> Result<Option<Committed>, Problem> {
        self.in_repository(path).map_or(Ok(None), |inside| self.read(&inside))
    }

    fn nearest(&self, name: &str) -> Result<Option<Committed>, Problem> {
        let folders = self.here.rmatch_indices('/').map(|(at, _)| &self.here[..=at]).chain([""]);
        folders
            .map(|folder| self.read(&format!("{folder}{name}")))
            .find_map(Result::transpose)
            .transpose()
    }

    /// Returns a path from the root, resolved as text.
    fn in_repository(&self, path: &Utf8Path) -> Option<String> {
        let from_root = if path.is_absolute() {
            // The way to the root may pass through links. Inside it, none is followed.
            let is_root = |folder: &&Utf8Path| {
                folder.canonicalize_utf8().ok() == self.root.canonicalize_utf8().ok()
            };
            path.strip_prefix(path.ancestors().filter(is_root).last()?).ok()?.to_owned()
        } else {
            Utf8Path::new(&self.here).join(path)
        };
        Some(resolve(&from_root.iter().collect::<Vec<_>>().join("/")).into_owned())
            .filter(|path| !path.starts_with("../"))
    }

    fn read(&self, path: &str) -> Result<Option<Committed>, Problem> {
        let fail = |cause: String| failure(&self.reference, &cause);
        let answer =
            git(&["cat-file", "--batch", "--follow-symlinks"], &format!("{}:{path}\n", self.id))
                .map_err(fail)?;
        let (header, rest) =
            answer.split_at(answer.iter().position(|&byte| byte == b'\n').map_or(0, |at| at + 1));
        let header = String::from_utf8_lossy(header);
        // A partial clone also says "missing" of a file that it has not fetched.
        let is_listed = || {
            git(&["--literal-pathspecs", "ls-tree", "--full-tree", &self.id, "--", path], "")
                .map(|listing| !listing.is_empty())
        };
        if header.ends_with(" missing\n") && !is_listed().map_err(fail)? {
            return Ok(None);
        }
        if header.split(' ').nth(1) != Some("blob") {
            return Err(fail(format!("{path} is not a file that Git can read from that commit")));
        }
        let name = format!("{}:{path}", self.reference);
        let text = decode(&name, rest.strip_suffix(b"\n").unwrap_or(rest).to_vec())?;
        Ok(Some(Committed { file: NamedText { name, text }, path: self.root.join(path) }))
    }
}
