//! Where a run happens: whom it takes turns with, and where its journal is kept.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use rustix::fs::{XattrFlags, getxattr, removexattr, setxattr};
use rustix::process::geteuid;

use super::disk::Status;
use super::log::{LOG, Log};
use super::store::{self, Drawer, Store};
use super::sys;
use crate::diagnostic::{Problem, problem};
use crate::git;
use crate::record::names::{path_of, path_text};
use crate::run::{BuiltInRoot, Roots};

/// An attribute of the shared folders, with the path of the latest journal. By it, a run finds a
/// journal that is kept in another home or repository.
const POINTER: &str = "user.assay-diff.journal";
const ONE_DAY: SignedDuration = SignedDuration::from_hours(24);
/// How the name of a folder begins that holds a failed command's recording.
const HELD: &str = "held-";
const SEVEN_DAYS: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Every path is real.
pub struct Site {
    work_dir: PathBuf,
    /// The folder in which Git keeps it, for all its worktrees.
    repository: Option<PathBuf>,
    home: Option<PathBuf>,
    temp_dir: PathBuf,
    /// The folders that may hold journals, the best first.
    shelves: Vec<PathBuf>,
    now: Timestamp,
}

/// While it is held, no other test run of the user's shares a folder with ours.
pub struct Turn {
    _folders: Vec<File>,
}

/// The journal of a run that was never undone.
pub struct Unfinished {
    pub folder: PathBuf,
    /// Its work dir comes first. There are none if the journal cannot be read.
    shared_folders: Vec<String>,
}

impl Site {
    pub fn new(
        work_dir: &Path,
        home: Option<&Path>,
        state_home: Option<&Path>,
        temp_dir: &Path,
        now: Timestamp,
    ) -> Self {
        let [home, state_home] =
            [home, state_home].map(|path| path.filter(|it| it.is_absolute()).map(real));
        let (work_dir, user) = (real(work_dir), geteuid().as_raw());
        let existing = nearest_existing(&work_dir);
        let repository = git::common_folder(existing);
        let state_home = state_home.or_else(|| Some(real(&home.as_ref()?.join(".local/state"))));
        let own_places = state_home.iter().chain(&repository).map(|it| it.join("assay-diff"));
        let last_resorts = existing.parent().into_iter().chain([existing]);
        let shelves = own_places
            .chain(last_resorts.map(|it| it.join(format!(".assay-diff-{user}"))))
            .collect();
        Self { work_dir, repository, home, temp_dir: real(temp_dir), shelves, now }
    }

    fn shared(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.work_dir].into_iter().chain(&self.repository).chain(&self.home)
    }

    pub(super) fn shared_folders(&self) -> Vec<String> {
        self.shared().map(|folder| path_text(folder)).collect()
    }

    pub(super) fn roots(&self) -> Roots {
        let roots = [(BuiltInRoot::Work, &self.work_dir), (BuiltInRoot::Tmp, &self.temp_dir)];
        let roots = roots.into_iter().chain(self.home.iter().map(|home| (BuiltInRoot::Home, home)));
        Roots::new(roots.map(|(root, folder)| (root.to_string(), path_text(folder))))
    }

    /// Waits for the user's other test runs. `on_waiting` gets the folder that one of them has.
    pub fn take_turn(&self, on_waiting: impl FnOnce(&Path)) -> Turn {
        let (folders, mut on_waiting) = (BTreeSet::from_iter(self.shared()), Some(on_waiting));
        loop {
            let opened = Vec::from_iter(
                folders.iter().filter_map(|path| Some((path, File::open(path).ok()?))),
            );
            let is_taken =
                |folder| sys::mark_and_check(folder, geteuid().as_raw()).unwrap_or(false);
            let Some((taken, _)) = opened.iter().find(|(_, folder)| is_taken(folder)) else {
                return Turn { _folders: opened.into_iter().map(|(_, folder)| folder).collect() };
            };
            if let Some(tell) = on_waiting.take() {
                tell(taken);
            }
            // Two that came at the same moment have both stood back, and must not meet again.
            drop(opened);
            std::thread::sleep(Duration::from_millis(20 + RandomState::new().hash_one(0) % 100));
        }
    }

    /// Makes the folder of a new journal. One on the work dir's mount lasts as long as that does,
    /// and can hold hard links to its files.
    pub fn new_folder(&self) -> Result<PathBuf, Problem> {
        let mount_of = |path: &Path| Some(Status::at(nearest_existing(path)).ok()??.mount);
        let mut shelves = Vec::from_iter(&self.shelves);
        shelves.sort_by_cached_key(|shelf| mount_of(shelf) != mount_of(&self.work_dir));
        let random = RandomState::new().hash_one(self.now) as u16;
        let name = format!("{}-{random:04x}", self.now.strftime("%Y%m%dT%H%M%SZ"));
        let mut first_failure = None;
        for shelf in shelves {
            let mut builder = DirBuilder::new();
            let made = builder.mode(0o700).recursive(true).create(shelf).and_then(|()| {
                if !is_private(shelf) {
                    return Err(io::Error::other("it is not private to this user"));
                }
                builder.recursive(false).create(shelf.join(&name))
            });
            match made {
                Ok(()) => return Ok(shelf.join(name)),
                Err(error) => first_failure = first_failure.or(Some(no_journal(shelf, &error))),
            }
        }
        Err(first_failure.expect("the work dir itself is a shelf"))
    }

    /// Not every file system has attributes. The shelves are searched in any case.
    pub(super) fn point_to(&self, journal: &Path) {
        for folder in self.shared() {
            let _ = setxattr(folder, POINTER, journal.as_os_str().as_bytes(), XattrFlags::empty());
        }
    }

    fn journals(&self) -> BTreeSet<PathBuf> {
        let on_shelves =
            self.shelves.iter().flat_map(fs::read_dir).flatten().flatten().map(|it| it.path());
        let all = on_shelves.chain(self.shared().filter_map(|folder| pointer_of(folder)));
        // A journal says what to write where, so nobody else may have written it.
        all.filter(|journal| journal.parent().is_some_and(is_private)).collect()
    }

    /// Returns the killed runs that shared a folder with this one, the latest first.
    pub fn unfinished(&self) -> Vec<Unfinished> {
        let (ours, mut unfinished) = (self.shared_folders(), Vec::new());
        for folder in self.journals().into_iter().rev() {
            let Some(header) = Log::abandoned(&folder) else { continue };
            let theirs = header.map(|header| header.shared_folders).unwrap_or_default();
            if theirs.is_empty() || theirs.iter().any(|folder| ours.contains(folder)) {
                unfinished.push(Unfinished { folder, shared_folders: theirs });
            }
        }
        unfinished
    }

    /// Returns whether we are in a killed run's work dir or repository, or it has none any more.
    pub fn is_in_project_of(&self, run: &Unfinished) -> bool {
        let Some(work_dir) = run.work_dir().map(path_of).filter(|it| it.exists()) else {
            return true;
        };
        let is_theirs = |repository: &PathBuf| run.shared_folders.contains(&path_text(repository));
        self.work_dir.starts_with(work_dir) || self.repository.as_ref().is_some_and(is_theirs)
    }

    /// Removes the versions that have had their time. A failure only keeps them for longer.
    pub fn clear_out(&self) {
        for folder in self.journals().into_iter().filter(|folder| !folder.join(LOG).exists()) {
            let store = Store { folder };
            let changed = Some(store.drawer(Drawer::Changed));
            let changed = changed.filter(|drawer| self.is_older(drawer, SEVEN_DAYS));
            let held = fs::read_dir(&store.folder).into_iter().flatten().flatten();
            let held = held.filter(|it| it.file_name().as_bytes().starts_with(HELD.as_bytes()));
            let held = held.map(|it| it.path()).filter(|it| self.is_older(it, ONE_DAY));
            let due = changed.into_iter().chain(held).chain([store.drawer(Drawer::Made)]);
            if due.filter(|drawer| store::remove_all(drawer).is_ok()).count() > 0 {
                let _ = fs::remove_dir(&store.folder);
            }
        }
    }

    fn is_older(&self, folder: &Path, age: SignedDuration) -> bool {
        let filled = folder.metadata().and_then(|it| it.modified()).ok();
        let filled = filled.and_then(|time| Timestamp::try_from(time).ok());
        filled.is_some_and(|filled| self.now.duration_since(filled) > age)
    }

    pub fn held_folder(&self, name: &str) -> Option<PathBuf> {
        let mut places = self.journals().into_iter().map(|it| it.join(format!("{HELD}{name}")));
        places.find(|folder| folder.is_dir() && !self.is_older(folder, ONE_DAY))
    }

    /// Makes a private folder, which lasts for a day.
    pub fn new_held_folder(&self, name: &str) -> io::Result<PathBuf> {
        let own = self.new_folder().map_err(|problem| io::Error::other(problem.message))?;
        let folder = own.join(format!("{HELD}{name}"));
        DirBuilder::new().mode(0o700).create(&folder).map(|()| folder)
    }

    /// Keeps a copy of a file that we are about to replace, until the user removes it.
    pub fn keep_original(&self, file: &Path) -> Result<PathBuf, Problem> {
        let store = Store { folder: self.new_folder()? };
        let keep = || {
            let place = store.place_for(Drawer::Originals, &real(file))?;
            store::copy(file, &place).map(|()| place)
        };
        keep().map_err(|error| no_journal(&store.folder, &error))
    }
}

impl Unfinished {
    pub fn work_dir(&self) -> Option<&str> {
        self.shared_folders.first().map(String::as_str)
    }

    pub fn forget(&self) -> io::Result<()> {
        remove_pointers(&self.shared_folders, &self.folder);
        store::remove_all(&self.folder)
    }
}

/// Takes away what [`Site::point_to`] left on these folders.
pub(super) fn remove_pointers(folders: &[String], journal: &Path) {
    let folders = folders.iter().map(|folder| path_of(folder));
    for folder in folders.filter(|folder| pointer_of(folder).as_deref() == Some(journal)) {
        let _ = removexattr(folder, POINTER);
    }
}

fn pointer_of(folder: &Path) -> Option<PathBuf> {
    let mut value = [0; libc::PATH_MAX as usize];
    let length = getxattr(folder, POINTER, &mut value[..]).ok()?;
    Some(OsStr::from_bytes(&value[..length]).into())
}

fn is_private(shelf: &Path) -> bool {
    let is_ours = |found: fs::Metadata| {
        found.is_dir() && found.uid() == geteuid().as_raw() && found.mode() & 0o077 == 0
    };
    shelf.symlink_metadata().is_ok_and(is_ours)
}

fn nearest_existing(path: &Path) -> &Path {
    path.ancestors().find(|folder| folder.exists()).unwrap_or(path)
}

/// Returns a path with the links in its existing part followed.
fn real(path: &Path) -> PathBuf {
    let existing = nearest_existing(path);
    let rest = path.strip_prefix(existing).unwrap_or(path);
    existing.canonicalize().map_or(path.to_owned(), |start| start.iter().chain(rest).collect())
}

pub(super) fn no_journal(folder: &Path, error: &io::Error) -> Problem {
    problem!(CannotRecord, "cannot keep a journal in {}: {error}", folder.display()).help(
        "A test run saves each file there before it changes it. Make room, or set XDG_STATE_HOME.",
    )
}
