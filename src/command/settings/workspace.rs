//! Finds and reads the config and the lock in the working copy.

use camino::{Utf8Path, Utf8PathBuf};

use crate::bundle::read_whole;
use crate::command::frontend::Invocation;
use crate::config::{CONFIG_FILE, Config};
use crate::diagnostic::{NamedText, Problem, Problems};
use crate::encoding::decode;
use crate::lock::{LOCK_FILE, lock_file};
use crate::report::RepoFile;

/// Where the config and the lock are, or would be written.
#[derive(Clone)]
pub struct Workspace {
    pub config: Utf8PathBuf,
    pub lock: Utf8PathBuf,
    pub scenario: Option<String>,
    /// Named by `--config`, so it has to exist.
    explicit: bool,
    /// The repository's root, or the current directory outside one.
    root: Utf8PathBuf,
}

pub fn is_there(path: &Utf8Path) -> bool {
    path.symlink_metadata().is_ok()
}

impl Workspace {
    /// The lock sits beside the config. With no config, the nearest lock counts.
    pub fn find(
        config: Option<Utf8PathBuf>,
        scenario: Option<String>,
        invocation: &Invocation,
    ) -> Self {
        let depth = invocation.current_dir.as_ref().map_or(1, |here| here.ancestors().count());
        let upward = (0..depth).map(|steps| Utf8PathBuf::from_iter(vec![".."; steps]));
        let root = upward.clone().find(|folder| folder.join(".git").exists());
        let inside = upward.take(root.as_ref().map_or(depth, |root| root.iter().count() + 1));
        let holding = |name| inside.clone().find(|folder| is_there(&folder.join(name)));
        let nearest = || holding(CONFIG_FILE).or_else(|| holding(LOCK_FILE)).unwrap_or_default();
        let explicit = config.is_some();
        let config = config.unwrap_or_else(|| nearest().join(CONFIG_FILE));
        let lock = config.with_file_name(lock_file(scenario.as_deref()));
        Self { config, lock, scenario, explicit, root: root.unwrap_or_default() }
    }

    /// Returns the place of the same config, with the lock of one of its scenarios.
    pub fn of_scenario(&self, name: &str) -> Self {
        let lock = self.config.with_file_name(lock_file(Some(name)));
        Self { lock, scenario: Some(name.to_owned()), ..self.clone() }
    }

    /// Returns the flags by which another command finds the same config and lock.
    pub fn flags(&self) -> Vec<String> {
        let config = self.explicit_config().map(|path| ["--config".to_owned(), path.to_string()]);
        let scenario = self.scenario.clone().map(|name| ["--scenario".to_owned(), name]);
        config.into_iter().chain(scenario).flatten().collect()
    }

    /// Returns the config, as it holds for the scenario.
    pub fn read_rules(&self) -> Result<Config, Problems> {
        Config::read_for(self.read_config()?, self.scenario.as_deref())
    }

    /// Returns help for one who may have forgotten `--scenario`.
    pub fn choice_of_scenario(&self, config: &Config) -> Option<String> {
        let choices = config.scenarios.iter().map(|it| format!("--scenario {}", it.name));
        let choices = Vec::from_iter(choices).join(", ");
        (self.scenario.is_none() && !choices.is_empty())
            .then(|| format!("Each scenario has its own lock. Pass one of: {choices}"))
    }

    /// Returns what `--config` named.
    pub fn explicit_config(&self) -> Option<&Utf8Path> {
        self.explicit.then_some(&self.config)
    }

    /// Returns the folder that has the two, if a search found them above the current one.
    pub fn found_above(&self) -> Option<&Utf8Path> {
        self.config.parent().filter(|folder| !self.explicit && !folder.as_str().is_empty())
    }

    pub fn read_config(&self) -> Result<Option<NamedText>, Problem> {
        (self.explicit || is_there(&self.config)).then(|| read_text(&self.config)).transpose()
    }

    pub fn read_lock(&self) -> Result<Option<NamedText>, Problem> {
        read_if_there(&self.lock)
    }

    pub fn files(&self) -> [Utf8PathBuf; 2] {
        [self.config.clone(), self.lock.clone()]
    }

    /// Returns a file as CI services name it, from the root. `used` is the text that judged the
    /// run, which under `--config-ref` may be another.
    pub fn repo_file(&self, path: &Utf8Path, used: &str) -> Option<RepoFile> {
        let real = |path| Utf8Path::new(".").join(path).canonicalize_utf8().ok();
        let (root, file, own) = (real(&*self.root)?, real(path)?, read_text(path).ok()?.text);
        Some(RepoFile {
            path: Vec::from_iter(file.strip_prefix(root).ok()?).join("/"),
            same_lines: own.lines().zip(used.lines()).take_while(|(a, b)| a == b).count(),
        })
    }
}

pub fn read_text(path: &Utf8Path) -> Result<NamedText, Problem> {
    Ok(NamedText { name: path.to_string(), text: decode(path.as_str(), read_whole(path)?)? })
}

pub fn read_if_there(path: &Utf8Path) -> Result<Option<NamedText>, Problem> {
    is_there(path).then(|| read_text(path)).transpose()
}
