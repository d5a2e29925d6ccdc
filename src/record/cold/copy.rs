//! Copies a checkout as CI would have it: what a commit has, with links to what was installed or built.

use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::git::{self, Checkout};
use crate::knowledge::is_a_build_folder;

const MOST_BYTES: u64 = 1 << 30;
/// What each file counts as, at least, so that there is a limit to their number too.
const SMALLEST_FILE: u64 = 4096;
/// Of Git's folder, a copy needs none of these.
const NOT_OF_A_CLONE: [&str; 6] = ["objects", "worktrees", "modules", "lfs", "commondir", "gitdir"];

pub struct Copier {
    from: PathBuf,
    to: PathBuf,
    /// The folders that are no part of the project, though they may lie in it.
    skipped: Vec<PathBuf>,
    /// Each of Git's folders that has been copied, with its copy.
    git_folders: Vec<(PathBuf, PathBuf)>,
    bytes: u64,
}

impl Copier {
    pub fn new(from: &Path, to: &Path, skipped: Vec<PathBuf>) -> Self {
        Self {
            from: from.to_owned(),
            to: to.to_owned(),
            skipped,
            git_folders: Vec::new(),
            bytes: 0,
        }
    }

    fn place_of(&self, path: &Path) -> PathBuf {
        self.to.join(path.strip_prefix(&self.from).expect("it is in the checkout"))
    }

    /// With no repository, nothing says what CI would lack.
    pub fn copy_all(&mut self) -> io::Result<()> {
        self.copy_contents(&self.from.clone(), &self.to.clone(), &[])
    }

    pub fn copy_checkout(&mut self, checkout: &Checkout) -> io::Result<()> {
        let (root, submodules) = (&checkout.root, git::submodules(&checkout.root));
        if !make_folder(&self.place_of(root))? {
            return Ok(());
        }
        for path in git::committable(root).iter().filter(|path| !submodules.contains(path)) {
            self.copy(path, &self.place_of(path))?;
        }
        for path in git::ignored(root).iter().filter(|path| is_installed_or_built(path)) {
            link(path, &self.place_of(path))?;
        }
        self.copy_git_folder(checkout)?;
        let inner = submodules.iter().filter_map(|folder| Checkout::at(folder));
        inner.filter(|it| it.root != *root).try_for_each(|it| self.copy_checkout(&it))
    }

    /// The copy has the same branches, index and remotes. It borrows the objects, and only reads those.
    fn copy_git_folder(&mut self, checkout: &Checkout) -> io::Result<()> {
        let dot_git = self.place_of(&checkout.root).join(".git");
        // A submodule's is inside that of the repository above it, and `.git` only says so.
        let in_outer = self.git_folders.iter().find_map(|(outer, copy)| {
            Some(copy.join(checkout.common_folder.strip_prefix(outer).ok()?))
        });
        if let Some(copy) = &in_outer {
            fs::write(&dot_git, [b"gitdir: ", copy.as_os_str().as_bytes(), b"\n"].concat())?;
        }
        let copy = in_outer.unwrap_or(dot_git);
        self.git_folders.push((checkout.own_folder.clone(), copy.clone()));
        // Where both have a file, as they have `HEAD`, the first one's stays.
        self.copy_contents(&checkout.own_folder, &copy, &NOT_OF_A_CLONE)?;
        if checkout.own_folder != checkout.common_folder {
            self.copy_contents(&checkout.common_folder, &copy, &NOT_OF_A_CLONE)?;
        }
        for folder in ["objects/info", "objects/pack"] {
            fs::create_dir_all(copy.join(folder))?;
        }
        let objects = checkout.common_folder.join("objects");
        fs::write(copy.join("objects/info/alternates"), objects.as_os_str().as_bytes())?;
        if !copy.join("config").is_symlink() {
            git::make_plain(&copy);
        }
        Ok(())
    }

    fn copy_contents(&mut self, folder: &Path, copy: &Path, except: &[&str]) -> io::Result<()> {
        if !make_folder(copy)? {
            return Ok(());
        }
        for entry in folder.read_dir()? {
            let name = entry?.file_name();
            if !except.iter().any(|it| name == *it) {
                self.copy(&folder.join(&name), &copy.join(&name))?;
            }
        }
        Ok(())
    }

    /// A tracked file may have been deleted, and a socket or a pipe is no part of a project.
    fn copy(&mut self, path: &Path, copy: &Path) -> io::Result<()> {
        let Ok(found) = path.symlink_metadata() else { return Ok(()) };
        self.bytes += found.len().max(SMALLEST_FILE);
        if self.bytes > MOST_BYTES {
            return Err(io::Error::other("it has over 1 GiB"));
        }
        let is_gits = path.iter().any(|name| name == ".git");
        if self.skipped.iter().any(|folder| folder == path) {
            Ok(())
        } else if found.is_symlink() {
            link(&path.read_link()?, copy)
        } else if found.is_dir() && (is_gits || !is_a_build_folder(path)) {
            self.copy_contents(path, copy, &[])
        } else if is_installed_or_built(path) {
            link(path, copy)
        } else if found.is_file() && make_room(copy)? {
            fs::copy(path, copy)?;
            // A build tool goes by this time.
            File::open(copy)?.set_modified(found.modified()?)
        } else {
            Ok(())
        }
    }
}

/// Returns whether a path is a build folder other than a cache.
fn is_installed_or_built(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.is_dir() && is_a_build_folder(path) && !name.contains("cache")
}

/// Makes a link, unless there is no room for it.
pub fn link(target: &Path, place: &Path) -> io::Result<()> {
    if make_room(place)? { symlink(target, place) } else { Ok(()) }
}

/// Makes the folders above a place in the copy, and returns whether it is free. One behind a link is not,
/// since that may lead to the user's own files.
fn make_room(place: &Path) -> io::Result<bool> {
    let is_behind_a_link = place.ancestors().any(Path::is_symlink);
    if is_behind_a_link || place.exists() {
        return Ok(false);
    }
    place.parent().map(fs::create_dir_all).transpose()?;
    Ok(true)
}

/// Returns whether there is now a folder of the copy's own at this place.
fn make_folder(place: &Path) -> io::Result<bool> {
    if make_room(place)? {
        fs::create_dir(place)?;
    }
    Ok(place.is_dir() && !place.ancestors().any(Path::is_symlink))
}
