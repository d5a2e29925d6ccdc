//! Reads and sets what the file system says of one file.

use std::collections::BTreeMap;
use std::fs::{File, Permissions};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{PermissionsExt, lchown};
use std::path::Path;

use rustix::fs::{self, AtFlags, CWD, FileType, Mode, OFlags, StatxFlags, StatxTimestamp};
use rustix::fs::{Timespec, Timestamps, XattrFlags};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

use crate::record::names::{name_text, path_of};

/// Nanoseconds since 1970, by the file system's clock.
pub type Time = i128;
const SECOND: Time = 1_000_000_000;

/// A device, an inode's number, and when that was made, since numbers are used again.
pub type FileId = (u64, u64, Time);

/// Extended attributes, by their names.
pub type Attributes = BTreeMap<String, Vec<u8>>;
/// The kernel's limit for a list of names, and for a value.
const LONGEST_ATTRIBUTE: usize = 1 << 16;

/// Enough of a file's state to tell that it has changed. Giving it another name leaves this as it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub inode: u64,
    pub born: Time,
    /// With the file's type.
    pub mode: u32,
    pub owner: (u32, u32),
    pub size: u64,
    pub modified: Time,
}

impl Stamp {
    pub fn kind(&self) -> FileType {
        FileType::from_raw_mode(self.mode)
    }

    pub fn is_folder(&self) -> bool {
        self.kind().is_dir()
    }

    pub fn is_same_file(&self, other: &Self) -> bool {
        (self.inode, self.born) == (other.inode, other.born)
    }

    /// Returns this state, as that of the file which `other` is of.
    pub fn of_file(self, other: &Self) -> Self {
        Self { inode: other.inode, born: other.born, ..self }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Status {
    pub stamp: Stamp,
    pub id: FileId,
    pub links: u32,
    pub accessed: Time,
    /// When anything about it last changed. No program can set this.
    pub changed: Time,
    /// For a device's node, which device.
    pub stands_for: u64,
    /// Before Linux 5.8, its device stands for its mount.
    pub mount: u64,
}

impl Status {
    /// Returns `None` if there is nothing.
    pub fn at(path: &Path) -> io::Result<Option<Self>> {
        match Self::read(CWD, path, AtFlags::SYMLINK_NOFOLLOW) {
            Err(Errno::NOENT | Errno::NOTDIR) => Ok(None),
            status => Ok(Some(status?)),
        }
    }

    /// Fails if there is nothing.
    pub fn of_existing(path: &Path) -> io::Result<Self> {
        Self::at(path)?.ok_or(io::ErrorKind::NotFound.into())
    }

    pub fn of(handle: impl AsFd) -> io::Result<Self> {
        Ok(Self::read(handle, "".as_ref(), AtFlags::EMPTY_PATH)?)
    }

    fn read(folder: impl AsFd, path: &Path, flags: AtFlags) -> rustix::io::Result<Self> {
        let wanted = StatxFlags::BASIC_STATS | StatxFlags::BTIME | StatxFlags::MNT_ID;
        let stat = fs::statx(folder, path, flags, wanted)?;
        let time = |at: StatxTimestamp| Time::from(at.tv_sec) * SECOND + Time::from(at.tv_nsec);
        let device = fs::makedev(stat.stx_dev_major, stat.stx_dev_minor);
        let stamp = Stamp {
            inode: stat.stx_ino,
            born: time(stat.stx_btime),
            mode: stat.stx_mode.into(),
            owner: (stat.stx_uid, stat.stx_gid),
            size: stat.stx_size,
            modified: time(stat.stx_mtime),
        };
        let has_mount = stat.stx_mask & StatxFlags::MNT_ID.bits() != 0;
        Ok(Self {
            stamp,
            id: (device, stamp.inode, stamp.born),
            links: stat.stx_nlink,
            accessed: time(stat.stx_atime),
            changed: time(stat.stx_ctime),
            stands_for: fs::makedev(stat.stx_rdev_major, stat.stx_rdev_minor),
            mount: if has_mount { stat.stx_mnt_id } else { device },
        })
    }
}

/// Returns the status of a path that is given as text.
pub fn status(path: &str) -> io::Result<Option<Status>> {
    Status::at(&path_of(path))
}

/// Returns a handle that stays with a file when it is moved. Making one has no effect on the file.
pub fn handle(path: &Path) -> io::Result<OwnedFd> {
    Ok(fs::open(path, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?)
}

/// Returns a handle of what a path leads to, through a final link too.
pub fn follow(path: &Path) -> io::Result<OwnedFd> {
    Ok(fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?)
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    std::fs::set_permissions(path, Permissions::from_mode(mode & 0o7777))
}

/// Does something that the file's own mode may forbid. Its owner can always lift that for a moment.
pub fn despite_mode<T>(path: &Path, act: impl Fn() -> io::Result<T>) -> io::Result<T> {
    match act() {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            let mode = path.metadata()?.permissions().mode();
            set_mode(path, mode | 0o600).map_err(|_| error)?;
            let done = act();
            set_mode(path, mode)?;
            done
        }
        done => done,
    }
}

pub fn open_to_read(path: &Path) -> io::Result<File> {
    despite_mode(path, || File::open(path))
}

pub fn attributes(path: &Path) -> io::Result<Attributes> {
    let length = match fs::llistxattr_query(path) {
        Ok(0) | Err(Errno::NOTSUP) => return Ok(Attributes::new()),
        length => length?,
    };
    let mut names = vec![0; length];
    let length = fs::llistxattr(path, &mut names[..])?;
    let mut attributes = Attributes::new();
    // The system labels each file by itself, and may forbid another label.
    let is_ours_to_set = |name: &&[u8]| !name.is_empty() && *name != b"security.selinux";
    for name in names[..length].split(|&byte| byte == 0).filter(is_ours_to_set) {
        let value = despite_mode(path, || {
            let mut value = vec![0; LONGEST_ATTRIBUTE];
            let length = fs::lgetxattr(path, name, &mut value[..])?;
            Ok(value[..length].to_vec())
        })?;
        attributes.insert(name_text(name), value);
    }
    Ok(attributes)
}

pub fn set_attributes(path: &Path, wanted: &Attributes) -> io::Result<()> {
    let found = attributes(path)?;
    for name in found.keys().filter(|name| !wanted.contains_key(*name)) {
        despite_mode(path, || Ok(fs::lremovexattr(path, path_of(name))?))?;
    }
    for (name, value) in wanted.iter().filter(|(name, value)| found.get(*name) != Some(value)) {
        despite_mode(path, || Ok(fs::lsetxattr(path, path_of(name), value, XattrFlags::empty())?))?;
    }
    Ok(())
}

pub fn set_owner(path: &Path, (user, group): (u32, u32)) -> io::Result<()> {
    lchown(path, Some(user), Some(group))
}

pub fn set_times(path: &Path, accessed: Time, modified: Time) -> io::Result<()> {
    let spec = |time: Time| Timespec {
        tv_sec: time.div_euclid(SECOND) as i64,
        tv_nsec: time.rem_euclid(SECOND) as i64,
    };
    let times = Timestamps { last_access: spec(accessed), last_modification: spec(modified) };
    Ok(fs::utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW)?)
}
