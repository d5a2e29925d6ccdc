//! The config and lock that judge a run: the working copy's, or a commit's.

mod approval;
mod git;
pub mod unused;
pub mod workspace;

use camino::{Utf8Path, Utf8PathBuf};

pub use self::approval::approval;
pub use self::git::Commit;
use self::git::Committed;
use self::workspace::{Workspace, read_if_there};
use crate::config::CONFIG_FILE;
use crate::diagnostic::{Code, NamedText, Problem, Problems, problem};
use crate::lock::lock_file;
use crate::report::Anchors;

pub struct Settings {
    pub config: Option<NamedText>,
    pub lock: Option<NamedText>,
    pub warnings: Problems,
    /// Where the working copy has the two, or would have them.
    paths: [Utf8PathBuf; 2],
}

/// Returns a file as a commit has it, or with none, as the working copy does.
pub fn read_from(commit: Option<&Commit>, path: &Utf8Path) -> Result<Option<NamedText>, Problem> {
    match commit {
        Some(commit) => Ok(commit.file(path)?.map(|committed| committed.file)),
        None => read_if_there(path),
    }
}

impl Settings {
    /// Reads those of a commit, or with none, those of the working copy.
    pub fn read(
        commit: Option<&Commit>,
        workspace: &Workspace,
        with_lock: bool,
    ) -> Result<Self, Problem> {
        match commit {
            Some(commit) => Self::from_commit(commit, workspace, with_lock),
            None => Self::from_working_copy(workspace, with_lock),
        }
    }

    fn from_working_copy(workspace: &Workspace, with_lock: bool) -> Result<Self, Problem> {
        let lock = if with_lock { workspace.read_lock()? } else { None };
        let config = workspace.read_config()?;
        Ok(Self { config, lock, warnings: Vec::new(), paths: workspace.files() })
    }

    fn from_commit(
        commit: &Commit,
        workspace: &Workspace,
        with_lock: bool,
    ) -> Result<Self, Problem> {
        let (reference, lock_file) = (&commit.reference, lock_file(workspace.scenario.as_deref()));
        let (config, lock) = commit.settings(workspace.explicit_config(), &lock_file)?;
        if with_lock && lock.is_none() {
            return Err(problem!(NoBase, "there is no BASE, and {reference} has no {lock_file}")
                .help("Give a base bundle, or merge a lock first. Until then, gate without `--config-ref`,")
                .help("which is `config-from: head` in the Action."));
        }
        let mut warnings = Vec::new();
        warnings.extend(difference(reference, CONFIG_FILE, &config, workspace.read_config()));
        if with_lock {
            warnings.extend(difference(reference, &lock_file, &lock, workspace.read_lock()));
        }
        let apart = |file: Option<Committed>, own: &Utf8PathBuf| {
            file.map_or((None, own.clone()), |Committed { file, path }| (Some(file), path))
        };
        let (config, config_path) = apart(config, &workspace.config);
        let (lock, lock_path) = apart(lock, &workspace.lock);
        Ok(Self { config, lock, warnings, paths: [config_path, lock_path] })
    }

    pub fn config_path(&self) -> &Utf8Path {
        &self.paths[0]
    }

    /// Returns a cassette from the same commit, so that a change cannot shorten its own test. The
    /// first is what messages call it.
    pub fn cassette(
        &mut self,
        commit: Option<&Commit>,
        path: &Utf8Path,
    ) -> Result<(String, Option<NamedText>), Problem> {
        let own = read_if_there(path);
        let Some(commit) = commit else { return Ok((path.to_string(), own?)) };
        let committed = commit.file(path)?;
        let (name, reference) = (path.file_name().unwrap_or_default(), &commit.reference);
        if committed.is_some() {
            self.warnings.extend(difference(reference, name, &committed, own));
        }
        Ok((format!("{name} in {reference}"), committed.map(|committed| committed.file)))
    }

    pub fn anchors(&self, workspace: &Workspace) -> Anchors {
        let [config, lock] = &self.paths;
        Anchors {
            config: workspace.repo_file(config, self.config.as_ref().map_or("", |file| &file.text)),
            lock: self.lock.as_ref().and_then(|file| workspace.repo_file(lock, &file.text)),
        }
    }
}

fn difference(
    reference: &str,
    name: &str,
    committed: &Option<Committed>,
    own: Result<Option<NamedText>, Problem>,
) -> Option<Problem> {
    let message = match (committed, own) {
        (None, Ok(None)) => format!("{reference} has no {name}, so none is used"),
        (None, _) => format!(
            "{reference} has no {name}, so none is used; the working copy differs, and its {name} is ignored"
        ),
        // Git may have changed the line ends on checkout.
        (Some(Committed { file, path }), Ok(Some(own)))
            if file.text.lines().eq(own.text.lines()) && is_same_file(path, &own.name) =>
        {
            return None;
        }
        (Some(Committed { file, .. }), _) => {
            format!("the working copy's {name} differs from {}, which is the one used", file.name)
        }
    };
    Some(Problem::new(Code::ConfigDiffers, message))
}

fn is_same_file(path: &Utf8Path, other: &str) -> bool {
    path.canonicalize_utf8().ok() == Utf8Path::new(other).canonicalize_utf8().ok()
}
