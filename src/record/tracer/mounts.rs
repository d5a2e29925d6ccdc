//! Where a file on a mount of the run's own making is for everyone else.

use std::ffi::OsString;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rustix::fs::{self, AtFlags, CWD, StatxFlags};

use super::procfs;
use super::tracee::Tracee;
use crate::record::event::Storage;

/// The types of file system that hold no files of anyone's.
const KERNELS: &str = "binfmt_misc bpf cgroup cgroup2 configfs debugfs devpts efivarfs fusectl \
    mqueue nsfs proc pstore securityfs selinuxfs sysfs tracefs";

static OURS: LazyLock<Vec<Mount>> =
    LazyLock::new(|| lines_of("/proc/self/mountinfo").filter_map(mount).collect());

struct Mount {
    id: u64,
    device: String,
    /// The part of its file system that it shows.
    root: PathBuf,
    point: PathBuf,
    is_in_memory: bool,
    is_the_kernels: bool,
}

/// What is mounted after this is the run's doing.
pub fn note_ours() {
    LazyLock::force(&OURS);
}

/// Returns a thread's path as it is outside the run, and what it is stored on. `handle` is its own,
/// or that of the nearest folder above it.
pub fn outside(tracee: Tracee, handle: &OwnedFd, path: PathBuf) -> (PathBuf, Storage) {
    let stat = fs::statx(handle, "", AtFlags::EMPTY_PATH, StatxFlags::MNT_ID).ok();
    let Some(stat) = stat.filter(|stat| stat.stx_mask & StatxFlags::MNT_ID.bits() != 0) else {
        return (path, Storage::Ours);
    };
    match OURS.iter().find(|mount| mount.id == stat.stx_mnt_id) {
        Some(mount) if mount.is_the_kernels => (path, Storage::Kernel),
        Some(_) => (path, Storage::Ours),
        None => through(stat.stx_mnt_id, tracee, &path).unwrap_or((path, Storage::Unknown)),
    }
}

fn through(id: u64, tracee: Tracee, path: &Path) -> Option<(PathBuf, Storage)> {
    let start = format!("{id} ");
    let theirs = mount(
        lines_of(&tracee.entry("mountinfo")).find(|line| line.starts_with(start.as_bytes()))?,
    )?;
    let under_root = path.strip_prefix(procfs::read_link(CWD, tracee.entry("root")).ok()?).ok()?;
    let within =
        theirs.root.join(Path::new("/").join(under_root).strip_prefix(&theirs.point).ok()?);
    let ways = OURS.iter().filter(|ours| ours.device == theirs.device).filter_map(|ours| {
        let way =
            PathBuf::from_iter(ours.point.iter().chain(within.strip_prefix(&ours.root).ok()?));
        Some((way == path, ours.root.as_os_str().len(), way))
    });
    let storage = if theirs.is_the_kernels { Storage::Kernel } else { Storage::Ours };
    match ways.max() {
        Some((false, _, way)) if way == Path::new("/dev/null") && !path.ends_with("dev/null") => {
            Some((path.to_owned(), Storage::Private))
        }
        Some((.., way)) => Some((way, storage)),
        None if theirs.is_in_memory => Some((path.to_owned(), Storage::Private)),
        None if theirs.is_the_kernels || procfs::shares_namespace(tracee, "mnt") => {
            Some((path.to_owned(), storage))
        }
        None => None,
    }
}

fn lines_of(mountinfo: &str) -> impl Iterator<Item = Vec<u8>> + use<> {
    File::open(mountinfo)
        .into_iter()
        .flat_map(|file| BufReader::new(file).split(b'\n').map_while(Result::ok))
}

/// Reads `ID PARENT DEVICE ROOT POINT OPTIONS... - TYPE ...`
fn mount(line: Vec<u8>) -> Option<Mount> {
    let mut fields = line.split(|&byte| byte == b' ');
    let kind = fields.clone().skip_while(|field| *field != b"-").nth(1)?;
    Some(Mount {
        id: str::from_utf8(fields.next()?).ok()?.parse().ok()?,
        device: str::from_utf8(fields.nth(1)?).ok()?.to_owned(),
        root: unescaped(fields.next()?),
        point: unescaped(fields.next()?),
        is_in_memory: matches!(kind, b"tmpfs" | b"ramfs"),
        is_the_kernels: KERNELS.split(' ').any(|name| name.as_bytes() == kind),
    })
}

/// A space, a tab, a newline and a backslash stand there as `\` and three octal digits.
fn unescaped(field: &[u8]) -> PathBuf {
    let mut pieces = field.split(|&byte| byte == b'\\');
    let mut path = pieces.next().unwrap_or_default().to_vec();
    for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(3)) {
        path.push(digits.iter().fold(0, |byte: u8, digit| byte << 3 | digit & 7));
        path.extend(rest);
    }
    OsString::from_vec(path).into()
}
