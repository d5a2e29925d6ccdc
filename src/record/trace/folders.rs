//! Where a run starts: the folders behind the built-in roots.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::cassette::TextRoots;
use crate::kind::Kind;
use crate::knowledge::{is_installed, is_sensitive};
use crate::path::{ancestors, inside};
use crate::record::Request;
use crate::record::names::path_text;
use crate::run::BuiltInRoot;

const USUAL_BINS: [&str; 4] = ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin"];

/// Every path is real, and has no final `/`.
#[derive(Debug, Clone, Default)]
pub struct RunFolders {
    pub work: String,
    /// The top of the repository, if that is above the work dir, and holds no other root.
    pub checkout: Option<String>,
    pub home: Option<String>,
    pub tmp: String,
    /// The active virtual environment, or else the first that a program is started from.
    pub venv: Option<String>,
    /// The folders on `PATH`, and those that a login shell puts there.
    pub bins: Vec<String>,
    /// Whether a new file is writable by all without anyone asking for that.
    pub umask_lets_all_write: bool,
}

impl RunFolders {
    pub fn of(request: &Request) -> Self {
        let variable = |name: &str| {
            let (_, value) = request.environment.iter().find(|(known, _)| known == name)?;
            Some(value.as_os_str()).filter(|value| !value.is_empty())
        };
        let folder = |name| real(variable(name)?);
        let on_path = variable("PATH").unwrap_or_default().as_bytes().split(|&byte| byte == b':');
        let bins = on_path.chain(USUAL_BINS.map(str::as_bytes));
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let umask = status
            .lines()
            .find_map(|line| u32::from_str_radix(line.strip_prefix("Umask:")?.trim(), 8).ok());
        let (work, home) = (path_text(&request.work_dir), folder("HOME"));
        let tmp = folder("TMPDIR").or_else(|| real("/tmp".as_ref())).unwrap_or("/tmp".to_owned());
        let top = request.checkout.as_ref().map(|checkout| path_text(&checkout.root));
        let holds_the_home = |top: &str| home.iter().any(|home| inside(top, home).is_some());
        Self {
            checkout: top.filter(|top| *top != work && *top != tmp && !holds_the_home(top)),
            work,
            home,
            tmp,
            venv: folder("VIRTUAL_ENV"),
            bins: bins.filter_map(|folder| real(OsStr::from_bytes(folder))).collect(),
            umask_lets_all_write: umask.is_some_and(|umask| umask & 0o002 == 0),
        }
    }

    pub fn roots(&self) -> BTreeMap<BuiltInRoot, String> {
        let folders = [
            (BuiltInRoot::Work, Some(&self.work)),
            (BuiltInRoot::Checkout, self.checkout.as_ref()),
            (BuiltInRoot::Home, self.home.as_ref()),
            (BuiltInRoot::Tmp, Some(&self.tmp)),
            (BuiltInRoot::Venv, self.venv.as_ref()),
        ];
        let known = folders.into_iter().filter_map(|(root, folder)| Some((root, folder?.clone())));
        known.filter(|(root, folder)| *root == BuiltInRoot::Work || folder != "/").collect()
    }

    /// Returns whether a real path is sensitive, as it stands or under the home.
    pub fn is_sensitive(&self, kind: Kind, path: &str) -> bool {
        is_sensitive(kind, path)
            || self.under_home(path).is_some_and(|path| is_sensitive(kind, &path))
    }

    /// Returns a path in the home as `<home>/...`.
    pub fn under_home(&self, path: &str) -> Option<String> {
        self.in_home(path).map(|rest| format!("<{}>{rest}", BuiltInRoot::Home))
    }

    /// Returns whether a path is in a hidden folder of the home, where programs keep their own
    /// state.
    pub fn is_hidden_in_home(&self, path: &str) -> bool {
        self.in_home(path).is_some_and(|rest| rest.starts_with("/.")) && !self.is_library(path)
    }

    /// Returns whether a path's first name under the project, or else under the home, is hidden. Git's
    /// folder does not count.
    pub fn may_be_state(&self, path: &str) -> bool {
        let mut projects = [&self.work].into_iter().chain(&self.checkout);
        match projects.find_map(|project| inside(project, path)) {
            Some(rest) => rest.starts_with("/.") && inside("/.git", rest).is_none(),
            None => self.is_hidden_in_home(path),
        }
    }

    /// Returns whether a path is where an agent works: in the project, or among the temporary files.
    pub fn is_at_hand(&self, path: &str) -> bool {
        let mut project = [&self.work].into_iter().chain(&self.checkout);
        project.any(|folder| inside(folder, path).is_some())
            || (inside(&self.tmp, path).is_some() && self.in_home(path).is_none())
    }

    fn in_home<'p>(&self, path: &'p str) -> Option<&'p str> {
        inside(self.home.as_ref()?, path)
    }

    /// Returns whether a folder is a root, or lies above one.
    pub fn holds_a_root(&self, folder: &str) -> bool {
        let mut roots = [&self.work, &self.tmp].into_iter().chain(&self.home);
        roots.any(|root| inside(folder, root).is_some())
    }

    /// Returns whether a real path is part of a library. A project does not become one by where it
    /// is kept.
    pub fn is_library(&self, path: &str) -> bool {
        let shared = ancestors(&self.work).find_map(|folder| Some((folder, inside(folder, path)?)));
        match shared {
            Some((folder, rest)) if folder == self.work || is_installed(&format!("{folder}/")) => {
                is_installed(&format!(".{rest}"))
            }
            _ => is_installed(path),
        }
    }
}

pub fn built_in_roots(request: &Request) -> BTreeMap<BuiltInRoot, String> {
    RunFolders::of(request).roots()
}

/// Returns the built-in roots as a model may be told of them: by their real paths, or as a variable
/// spells them.
pub fn text_roots(request: &Request) -> TextRoots {
    let roots = built_in_roots(request);
    let variables = request.environment.iter().filter(|(name, _)| {
        ["PWD", "HOME", "TMPDIR", "VIRTUAL_ENV"].iter().any(|known| name == known)
    });
    let spelled = variables.filter_map(|(_, path)| {
        let (root, _) = roots.iter().find(|(_, folder)| real(path).as_ref() == Some(folder))?;
        Some((*root, path.to_str()?.trim_end_matches('/').to_owned()))
    });
    TextRoots::new(roots.clone().into_iter().chain(spelled))
}

/// Returns the real path of an absolute one. The run may be the one to create it.
pub fn real(path: &OsStr) -> Option<String> {
    let path = Some(Path::new(path)).filter(|path| path.is_absolute())?;
    Some(path_text(&path.canonicalize().unwrap_or_else(|_| path.components().collect())))
}
