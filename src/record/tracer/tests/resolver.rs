//! The resolver, on this very process.

use std::fs::File;
use std::os::fd::AsRawFd;

use super::Folder;
use crate::record::event::{Found, Location};
use crate::record::tracer::resolve::Last::{self, Follow, Keep, Name};
use crate::record::tracer::resolve::{Lookup, resolve};
use crate::record::tracer::tracee::Tracee;

const LAYOUT: &str =
    "mkdir -p a/b; : > a/b/file; chmod 640 a/b/file; ln -s a/b deep; ln -s deep/file chain
    ln -s \"$PWD/a\" absolute; ln -s nowhere/x dangling; ln -s loop loop; ln -s /a rooted";

fn look_up(lookup: Lookup) -> Location {
    let tid = rustix::thread::gettid().as_raw_pid() as u32;
    resolve(Tracee { pid: std::process::id(), tid }, lookup).unwrap().location
}

fn locate(folder: &Folder, path: &str, last: Last, folder_is_root: bool) -> Location {
    let open = File::open(&folder.path).unwrap();
    look_up(Lookup { folder: open.as_raw_fd(), path: path.as_bytes(), last, folder_is_root })
}

fn absolute(path: &str) -> Location {
    look_up(Lookup::path(path.as_bytes(), Follow))
}

#[test]
fn a_path_leads_where_the_kernel_would_take_it() {
    let folder = Folder::after(LAYOUT);
    let rows = [
        ("./a//b/./file", Follow, "~/a/b/file", "~/a/b/file", true),
        ("deep/../b", Follow, "~/b", "~/a/b", true),
        ("absolute/b", Keep, "~/absolute/b", "~/a/b", true),
        ("chain", Follow, "~/chain", "~/a/b/file", true),
        ("chain", Keep, "~/chain", "~/chain", true),
        ("deep/", Keep, "~/deep", "~/a/b", true),
        ("deep//", Name, "~/deep", "~/deep", true),
        ("dangling", Follow, "~/dangling", "~/nowhere/x", false),
        ("deep/new/../other", Follow, "~/deep/other", "~/a/b/other", false),
        ("chain/below", Follow, "~/chain/below", "~/a/b/file/below", false),
        ("loop", Follow, "~/loop", "~/loop", false),
    ];
    for (path, last, named, real, exists) in rows {
        let location = locate(&folder, path, last, false);
        let paths = [&location.named, &location.real].map(|path| folder.short(path));
        assert_eq!(paths, [named, real], "{path}");
        assert_eq!(location.found != Found::Nothing, exists, "{path}");
    }
    assert_eq!(
        locate(&folder, "chain", Follow, false).found,
        Found::File { mode: 0o640, holds_data: false }
    );
    assert_eq!(absolute("/../..").real, "/");
}

#[test]
fn each_link_is_listed_in_order_with_the_rest_of_the_path() {
    let folder = Folder::after(LAYOUT);
    let links = locate(&folder, "chain/x", Follow, false).links;
    let links: Vec<_> = links
        .iter()
        .map(|link| [&link.path, &link.target, &link.spelling].map(|path| folder.short(path)))
        .collect();
    assert_eq!(
        links,
        [["~/chain", "~/a/b/file", "~/chain/x"], ["~/deep", "~/a/b", "~/deep/file/x"]]
    );
}

#[test]
fn nothing_leaves_a_folder_that_stands_for_the_root() {
    let folder = Folder::after(LAYOUT);
    for path in ["/a/b", "../../a/b", "rooted/b"] {
        assert_eq!(folder.short(&locate(&folder, path, Follow, true).real), "~/a/b");
    }
}

#[test]
fn our_own_ids_are_written_as_the_links_to_them() {
    let by_id = absolute(&format!("/proc/{}/status", std::process::id()));
    assert_eq!([by_id.named, by_id.real], ["/proc/self/status"; 2]);
    assert_eq!(absolute("/proc/thread-self/comm").real, "/proc/thread-self/comm");
    let mounts = absolute("/proc/mounts");
    assert_eq!((mounts.real.as_str(), mounts.links), ("/proc/self/mounts", vec![]));
}

#[test]
fn a_descriptor_leads_to_its_file_unless_that_has_no_name() {
    let folder = Folder::after(": > gone; : > 'kept (deleted)'");
    let [gone, kept] =
        ["gone", "kept (deleted)"].map(|name| File::open(folder.path.join(name)).unwrap());
    std::fs::remove_file(folder.path.join("gone")).unwrap();
    let (pipe, _) = std::io::pipe().unwrap();
    let link = |descriptor: i32| format!("/proc/self/fd/{descriptor}");

    assert_eq!(folder.short(&absolute(&link(kept.as_raw_fd())).real), "~/kept (deleted)");
    let nameless = look_up(Lookup::descriptor(gone.as_raw_fd()));
    assert_eq!(folder.short(&nameless.named), "~/gone");
    assert_eq!((nameless.real, nameless.found), (link(gone.as_raw_fd()), Found::Nameless));
    for descriptor in [pipe.as_raw_fd(), 2] {
        assert_eq!(absolute(&link(descriptor)).real, link(descriptor));
    }
}
