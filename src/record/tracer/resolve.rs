//! Finds where a path leads for a stopped thread, one name at a time, as the kernel is about to.
//!
//! The walk goes from handle to handle, starting at the thread's own root or directory, so it sees
//! the thread's mounts, and needs no permission on the folders above.

use std::ffi::OsStr;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustix::fs::{self, CWD, FileType, Mode, OFlags, ResolveFlags, Stat};
use rustix::io::{Errno, Result};

use super::mounts;
use super::procfs::{self, Target};
use super::tracee::Tracee;
use crate::record::event::{Found, Link, Location, Storage};

/// The kernel gives up after this many.
const MOST_LINKS: usize = 40;

/// What a call does with a link at the end of its path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Last {
    Follow,
    /// It means the link itself, unless a slash follows.
    Keep,
    /// It makes or removes that name, slash or not.
    Name,
}

#[derive(Clone, Copy)]
pub struct Lookup<'a> {
    /// A descriptor, or `AT_FDCWD`.
    pub folder: i32,
    /// If it is empty, `folder` itself is meant.
    pub path: &'a [u8],
    pub last: Last,
    /// `RESOLVE_IN_ROOT`
    pub folder_is_root: bool,
}

impl<'a> Lookup<'a> {
    pub fn path(path: &'a [u8], last: Last) -> Self {
        Self { folder: libc::AT_FDCWD, path, last, folder_is_root: false }
    }

    pub fn descriptor(folder: i32) -> Self {
        Self { folder, ..Self::path(b"", Last::Follow) }
    }
}

pub struct Resolved {
    pub location: Location,
    pub handle: Option<Rc<OwnedFd>>,
    /// We were kept out of a folder. If the thread is not, the rest of the path is a guess.
    pub was_denied: bool,
}

pub fn resolve(tracee: Tracee, lookup: Lookup) -> Result<Resolved> {
    let mut walk = Walk {
        tracee,
        root: None,
        links: Vec::new(),
        followed: 0,
        last_folder: None,
        was_denied: false,
    };
    let argument = Path::new(OsStr::from_bytes(lookup.path));
    let (start, named) = if argument.is_absolute() && !lookup.folder_is_root {
        (walk.root()?, argument.to_owned())
    } else {
        let (start, path) = starting_point(tracee, lookup.folder)?;
        (start, path.join(argument))
    };
    if lookup.folder_is_root {
        walk.root = Some(start.clone());
    }
    let mut path = lookup.path;
    while let (Last::Name, [rest @ .., b'/']) = (lookup.last, path) {
        path = rest;
    }
    let (start, path) = past_plain_folders(&start, path).unwrap_or((start, path));
    let end = walk.along(start, path, lookup.last == Last::Follow, b"")?;
    let (real, storage) =
        real_path(tracee, end.handle.as_deref().or(walk.last_folder.as_deref()), &end.path);
    let location =
        Location { named: walk.spell(&named), real, links: walk.links, found: end.found, storage };
    Ok(Resolved { location, handle: end.handle, was_denied: walk.was_denied })
}

/// Returns the folder of a path's last name, and that name, if one call reaches it with no link and
/// no `..` on the way.
fn past_plain_folders<'p>(start: &Waypoint, path: &'p [u8]) -> Option<(Waypoint, &'p [u8])> {
    let (folders, name) = path.split_at(memchr::memrchr(b'/', path)? + 1);
    let names = Path::new(OsStr::from_bytes(folders))
        .iter()
        .filter(|name| !["/", "."].iter().any(|empty| name == empty));
    let folders = PathBuf::from_iter(names);
    if name.is_empty() || folders.iter().any(|name| name == "..") {
        return None;
    }
    let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let handle = fs::openat2(
        start.handle.as_ref()?,
        &folders,
        flags,
        Mode::empty(),
        ResolveFlags::NO_SYMLINKS,
    )
    .ok()?;
    let found = found(&fs::fstat(&handle).ok()?);
    Some((Waypoint { path: start.path.join(folders), handle: Some(handle.into()), found }, name))
}

/// Returns a thread's path as it is outside the run, and what it is stored on. `handle` is its own,
/// or that of the nearest folder above it.
pub fn real_path(tracee: Tracee, handle: Option<&OwnedFd>, path: &Path) -> (String, Storage) {
    let path = plain(path);
    let (path, storage) = match handle {
        // A descriptor's link stands for itself.
        _ if path.starts_with("/proc") && path != Path::new("/proc") => (path, Storage::Kernel),
        Some(handle) => mounts::outside(tracee, handle, path),
        None => (path, Storage::Ours),
    };
    (procfs::spell(&path, tracee), storage)
}

/// Returns the path with each `..` resolved as text.
fn plain(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for name in path {
        if name == ".." {
            plain.pop();
        } else {
            plain.push(name);
        }
    }
    plain
}

/// Returns the place, and the path that a name relative to it is joined to.
fn starting_point(tracee: Tracee, folder: i32) -> Result<(Waypoint, PathBuf)> {
    let entry = if folder == libc::AT_FDCWD { "cwd".to_owned() } else { format!("fd/{folder}") };
    let look = |link: &str| Target::of(CWD, link, tracee);
    let target = if folder == libc::AT_FDCWD {
        look(&tracee.entry(&entry))
    } else {
        tracee.with_descriptor(folder, look)
    }?;
    let link = Path::new("/proc/self").join(entry);
    let named = target.path.clone().unwrap_or_else(|| link.clone());
    Ok((Waypoint::behind(link, target), named))
}

pub fn found(stat: &Stat) -> Found {
    let mode = stat.st_mode & 0o7777;
    match FileType::from_raw_mode(stat.st_mode) {
        FileType::Directory => Found::Folder { mode },
        kind => Found::File { mode, holds_data: kind.is_file() && stat.st_size > 0 },
    }
}

#[derive(Clone)]
struct Waypoint {
    path: PathBuf,
    /// `None` once the walk has left what exists.
    handle: Option<Rc<OwnedFd>>,
    found: Found,
}

impl Waypoint {
    fn missing(path: PathBuf) -> Self {
        Self { path, handle: None, found: Found::Nothing }
    }

    fn behind(link: PathBuf, target: Target) -> Self {
        let path = target.telling_path().map_or(link, Path::to_owned);
        let found = match found(&target.stat) {
            Found::File { .. } if target.is_deleted => Found::Nameless,
            found => found,
        };
        Self { path, handle: Some(target.handle.into()), found }
    }
}

struct Walk {
    tracee: Tracee,
    root: Option<Waypoint>,
    links: Vec<Link>,
    followed: usize,
    /// The folder in which the walk left what exists.
    last_folder: Option<Rc<OwnedFd>>,
    was_denied: bool,
}

impl Walk {
    fn root(&mut self) -> Result<Waypoint> {
        if let Some(root) = &self.root {
            return Ok(root.clone());
        }
        let target = Target::of(CWD, self.tracee.entry("root"), self.tracee)?;
        Ok(self.root.insert(Waypoint::behind("/".into(), target)).clone())
    }

    fn spell(&self, path: &Path) -> String {
        procfs::spell(&plain(path), self.tracee)
    }

    /// `after` is what remains of the whole path, where `path` is only a link's text.
    fn along(
        &mut self,
        mut at: Waypoint,
        path: &[u8],
        follows: bool,
        after: &[u8],
    ) -> Result<Waypoint> {
        let mut end = 0;
        for name in path.split(|byte| *byte == b'/') {
            let rest = &path[end + name.len()..];
            end += name.len() + 1;
            if matches!(name, b"" | b".") || (name == b".." && at.path == self.root()?.path) {
                continue;
            }
            let name = OsStr::from_bytes(name);
            let (next, is_link) = self.step(&at, name)?;
            at = if is_link && (follows || !rest.is_empty()) {
                self.follow(at, name, next.path, &[rest, after].concat())?
            } else {
                next
            };
        }
        Ok(at)
    }

    /// Returns what has this name in the folder, and whether it is a link.
    fn step(&mut self, folder: &Waypoint, name: &OsStr) -> Result<(Waypoint, bool)> {
        let path = match folder.path.parent() {
            Some(parent) if name == ".." => parent.to_owned(),
            _ => folder.path.join(name),
        };
        let Some(folder) = &folder.handle else { return Ok((Waypoint::missing(path), false)) };
        let opened = procfs::handle(folder, name, OFlags::NOFOLLOW);
        match opened.and_then(|handle| Ok((fs::fstat(&handle)?, handle))) {
            Ok((stat, handle)) => {
                let place = Waypoint { path, handle: Some(handle.into()), found: found(&stat) };
                Ok((place, FileType::from_raw_mode(stat.st_mode).is_symlink()))
            }
            Err(errno) => {
                self.last_folder = Some(folder.clone());
                Ok((self.dead_end(path, errno), false))
            }
        }
    }

    fn dead_end(&mut self, path: PathBuf, errno: Errno) -> Waypoint {
        self.was_denied |= !matches!(errno, Errno::NOENT | Errno::NOTDIR | Errno::NAMETOOLONG);
        Waypoint::missing(path)
    }

    fn follow(
        &mut self,
        folder: Waypoint,
        name: &OsStr,
        link: PathBuf,
        rest: &[u8],
    ) -> Result<Waypoint> {
        self.followed += 1;
        let (Some(handle), ..=MOST_LINKS) = (folder.handle.clone(), self.followed) else {
            return Ok(Waypoint::missing(link));
        };
        if fs::fstatfs(&handle)?.f_type == fs::PROC_SUPER_MAGIC {
            let place = self.follow_in_proc(folder, &handle, name, &link, rest);
            return Ok(place.unwrap_or_else(|errno| self.dead_end(link, errno)));
        }
        // It may have been removed, or replaced by a file, since we saw it.
        let Ok(text) = procfs::read_link(&handle, name) else {
            return Ok(self.step(&folder, name)?.0);
        };
        let position = self.links.len();
        let start = if text.is_absolute() { self.root()? } else { folder };
        let end = self.along(start, text.as_os_str().as_bytes(), true, rest)?;
        let spelling = [link.as_os_str().as_bytes(), rest].concat();
        let link = Link {
            path: self.spell(&link),
            target: self.spell(&end.path),
            spelling: self.spell(OsStr::from_bytes(&spelling).as_ref()),
        };
        self.links.insert(position, link);
        Ok(end)
    }

    /// These links read differently for each process, and most do not lead where their text says.
    fn follow_in_proc(
        &mut self,
        folder: Waypoint,
        handle: &OwnedFd,
        name: &OsStr,
        link: &Path,
        rest: &[u8],
    ) -> Result<Waypoint> {
        let own = || procfs::ids_in(handle, self.tracee).ok_or(Errno::ACCESS);
        let text = match name.as_bytes() {
            b"self" => own()?.pid.to_string().into(),
            b"thread-self" => own().map(|own| format!("{}/task/{}", own.pid, own.tid))?.into(),
            _ => procfs::read_link(handle, name)?,
        };
        let bytes = text.as_os_str().as_bytes();
        if text.is_absolute() || bytes.contains(&b':') {
            return Ok(Waypoint::behind(link.to_owned(), Target::of(handle, name, self.tracee)?));
        }
        self.along(folder, bytes, true, rest)
    }
}
