//! The events of small programs.

use std::collections::BTreeSet;

use super::{Folder, Run};
use crate::record::event::{Event, Exec, FileAction, FileEvent, Found, SyscallResult, UnixAddress};

fn describe(folder: &Folder, FileEvent { location, action, .. }: &FileEvent) -> String {
    let action = match action {
        FileAction::Open { made_mode: Some(mode), .. } => format!("make {mode:o}"),
        FileAction::Open { .. } => "open".to_owned(),
        FileAction::Chmod { mode, is_chmod_by_path } => {
            format!("chmod {mode:o} {}", !is_chmod_by_path)
        }
        FileAction::Chown { is_a_change, .. } => format!("chown {is_a_change}"),
        FileAction::MakeNode { mode } => format!("node {mode:o}"),
        FileAction::Rename { to, is_exchange } => format!("rename {} {is_exchange}", to.real),
        FileAction::HardLink { to } => format!("link {}", to.real),
        action => format!("{action:?}"),
    };
    folder.short(&format!("{} {action}", location.real))
}

fn execs(run: &Run) -> Vec<&Exec> {
    run.events()
        .filter_map(|event| if let Event::Exec(exec) = event { Some(exec) } else { None })
        .collect()
}

#[test]
fn each_flag_decides_which_file_is_meant() {
    let folder = Folder::with_program("unseen");
    let run = folder.trace("./program");
    let expected = [
        "~/file make 4755",
        "~/file chmod 2755 true",
        "~/link MakeSymlink",
        "~/file open",
        "~/link open",
        "~/link open",
        "~/link chmod 600 false",
        "~/file chown false",
        "~/file link ~/followed",
        "~/link link ~/kept",
        "~/fifo node 644",
        "~/fifo rename ~/kept true",
        "~ make 600",
        "/proc/self/fd/20 link ~/named",
        "~/file open",
    ];
    assert_eq!(Vec::from_iter(run.files().map(|file| describe(&folder, file))), expected);
}

#[test]
fn a_directory_is_followed_through_a_link_and_a_rename() {
    let folder = Folder::after("mkdir old; ln -s old link");
    let run = folder.trace("cd link; mv ../old ../new; : > file");
    assert_eq!(describe(&folder, run.file("/link")), "~/old Enter");
    assert_eq!(folder.short(&run.file("/file").location.named), "~/new/file");
}

#[test]
fn the_open_file_has_the_last_word_on_a_link_that_is_being_swapped() {
    let folder = Folder::with_program("swap");
    let run = folder.trace("./program");
    let opens = run.files().filter(|file| {
        matches!(file.action, FileAction::Open { .. }) && file.location.named.ends_with("/link")
    });
    let names: String = opens.filter_map(|file| file.location.real.chars().last()).collect();
    assert_eq!(names, folder.read("opened"));
}

#[test]
#[ignore = "needs user namespaces"]
fn a_sandbox_has_its_own_root_and_its_own_proc() {
    let folder = Folder::after("mkdir jail; : > jail/file; ln -s /file jail/link");
    let run = folder.trace(
        "unshare -Urpf --mount-proc sh -ec ': < /proc/1/comm; : < /proc/self/cwd/jail/file
            unshare -pf sh -ec \": < /proc/self/stat\"'
         unshare -Ur perl -e 'chroot q(jail); chmod 0600, q(/../link) or die'",
    );
    assert_eq!(run.file("/comm").location.real, "/proc/self/comm");
    assert_eq!(run.file("/stat").location.real, "/proc/self/stat");
    assert_eq!(folder.short(&run.file("/cwd/jail/file").location.real), "~/jail/file");
    assert_eq!(describe(&folder, run.file("/link")), "~/jail/file chmod 600 false");
    assert!(!run.events().any(|event| matches!(event, Event::LostSight(_))));
}

#[test]
fn a_handle_is_traced_to_its_file() {
    let folder = Folder::with_program("handle");
    let (ending, run) = folder.try_trace(": > file; ./program");
    if ending.code != Some(77) {
        assert!(matches!(run.file("/file").action, FileAction::Open { by_handle: true, .. }));
    }
}

#[test]
fn an_exec_has_its_interpreters_and_its_arguments() {
    let folder = Folder::after(
        "echo '#!./inner -x' > outer; echo '#!/bin/true' > inner; echo '#!/no/such' > broken; chmod +x *",
    );
    let run =
        folder.trace("./outer $(printf %0300d 0) $(seq 40); ./missing 2>&- || ./broken 2>&- || :");
    let [.., seq, outer, broken] = execs(&run)[..] else { panic!("too few") };
    assert!(seq.interpreters.is_empty());
    let interpreters = outer.interpreters.iter().map(|location| folder.short(&location.named));
    assert_eq!(Vec::from_iter(interpreters), ["~/inner", "/bin/true"]);
    assert_eq!((outer.arguments.len(), outer.arguments[0].len()), (41, 300));
    assert_eq!(
        (broken.outcome, broken.interpreters[0].found),
        (SyscallResult::Failed(libc::ENOENT), Found::Nothing)
    );
}

#[test]
fn every_process_is_announced_before_it_acts_and_ends_once() {
    let run = Folder::with_program("racy").trace("./program");
    let mut alive = BTreeSet::from([run.0[0].0]);
    for (pid, event) in &run.0 {
        match event {
            // The parent of an orphan may have ended.
            Event::Forked { child } => assert!(alive.insert(*child)),
            Event::Ended { .. } => assert!(alive.remove(pid)),
            _ => assert!(alive.contains(pid)),
        }
    }
    assert!(alive.is_empty());
}

#[test]
fn sockets_are_told_apart() {
    let folder = Folder::with_program("sockets");
    let run = folder.trace("./program");
    let unix = |address: &UnixAddress| match address {
        UnixAddress::Path(location) => folder.short(&location.real),
        UnixAddress::Abstract(name) => format!("@{name}"),
    };
    let described = run.events().filter_map(|event| match event {
        Event::Contact { call, peer, is_datagram, .. } => {
            Some(format!("{call} {peer} {is_datagram}"))
        }
        Event::Listen { asked, port, is_datagram, .. } => {
            Some(format!("listen {asked} {port} {is_datagram}"))
        }
        Event::ListenAbstract { name, .. } => Some(format!("listen @{name}")),
        Event::UnixContact { address, .. } => Some(format!("contact {}", unix(address))),
        Event::File(file @ FileEvent { action: FileAction::BindSocket, .. }) => {
            Some(describe(&folder, file))
        }
        Event::LostSight(blindness) => Some(format!("{blindness:?}")),
        _ => None,
    });
    let ports = folder.read("ports");
    let [tcp, udp, other] = ports.split(' ').collect::<Vec<_>>()[..] else { panic!("{ports}") };
    let expected = [
        format!("listen 127.0.0.1:0 {tcp} false"),
        format!("connect 127.0.0.1:{tcp} false"),
        format!("sendto 127.0.0.1:{udp} true"),
        format!("sendmsg 127.0.0.1:{udp} true"),
        format!("sendmsg 127.0.0.1:{udp} true"),
        format!("listen 127.0.0.1:{other} {other} true"),
        format!("sendto 127.0.0.1:{other} true"),
        "~/socket BindSocket".to_owned(),
        "contact ~/socket".to_owned(),
        format!("listen @test-{tcp}"),
        format!("contact @test-{tcp}"),
    ];
    assert_eq!(Vec::from_iter(described), expected);
}
