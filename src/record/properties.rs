//! The trace parser, on a trace with every shape of line, whole and damaged.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::syntax::name_text;
use super::tracker::{Coverage, Event, Tracker};

/// As strace 6.1 writes it, but with `«text»` for what `-xx` escapes.
const TRACE: &str = r#"10 execve("«/bin/sh»", [...], 0x7ffd /* 45 vars */) = 0
10 openat(AT_FDCWD<«/w»>, "«a, "b") = 0»", O_WRONLY|O_CREAT|O_TRUNC, 0666) = 3<«/w/a»>
10 chdir("«sub»")         = 0
10 vfork( <unfinished ...>
11 rename("«old»", "«../new»") = -1 ENOENT (No such file or directory)
11 execve("«/nope/ls»", [...], 0x7f /* 1 var */) = -1 ENOENT (No such file or directory)
11 execve("«./tool»", [...], 0x7f /* 1 var */ <unfinished ...>
10 <... vfork resumed>)              = 11
11 <... execve resumed>)             = 0
11 openat(AT_FDCWD, "«/proc/11/status»", O_RDONLY <unfinished ...>
10 connect(4<«socket:[7]»>, {sa_family=AF_INET, sin_port=htons(443), sin_addr=inet_addr("«127.0.0.1»")}, 16) = -1 EINPROGRESS (Operation now in progress)
11 +++ killed by SIGKILL +++
10 --- SIGCHLD {si_signo=SIGCHLD, si_code=CLD_KILLED, si_pid=11} ---
10 sendto(4<«socket:[7]»>, ""..., 1, 0, NULL, 0) = 1
10 sendmsg(3<«socket:[8]»>, {msg_name={sa_family=AF_INET6, sin6_port=htons(9), sin6_flowinfo=htonl(0), inet_pton(AF_INET6, "«::1»", &sin6_addr), sin6_scope_id=0}, msg_namelen=28, msg_iov=[...]}, 0) = 1
10 connect(5<«socket:[9]»>, {sa_family=AF_UNIX, sun_path="«/run/x»"}, 110) = 0
10 unlinkat(6<«/gone»>(deleted), "«x»", 0) = 0
10 clone3({flags=CLONE_VM|CLONE_FS|CLONE_THREAD, exit_signal=0} => {parent_tid=[12]}, 88) = 12
12 chdir("«/elsewhere»") = 0
10 mkdir("«made»", 0777) = 0
12 execve("«/bin/true»", [...], 0x7f /* 45 vars */ <pid changed to 10 ...>
10 +++ superseded by execve in pid 12 +++
10 <... execve resumed>)             = -1 (errno 18446744073709551359)
10 +++ exited with 0 +++"#;

fn lines() -> Vec<String> {
    let escape = |(index, piece): (usize, &str)| match index % 2 {
        0 => piece.to_owned(),
        _ => piece.bytes().map(|byte| format!("\\x{byte:02x}")).collect::<Vec<_>>().concat(),
    };
    TRACE.lines().map(|line| line.split(['«', '»']).enumerate().map(escape).collect()).collect()
}

fn track(lines: &[String]) -> (Vec<Event>, Coverage) {
    let mut events = Vec::new();
    let mut tracker = Tracker::new("/w".to_owned(), |_| None, |event| events.push(event));
    lines.iter().for_each(|line| tracker.feed(line));
    let coverage = tracker.finish();
    (events, coverage)
}

#[test]
fn a_whole_trace_gives_exactly_its_events() {
    let (events, coverage) = track(&lines());
    let summary: Vec<_> =
        events.iter().map(|it| (it.pid, it.syscall, it.value.as_str(), it.success)).collect();
    let expected = [
        (10, "execve", "/bin/sh", Some(true)),
        (10, "openat", r#"/w/a, "b") = 0"#, Some(true)),
        (11, "rename", "/w/sub/old", Some(false)),
        (11, "rename", "/w/new", Some(false)),
        (11, "execve", "/w/sub/tool", Some(true)),
        (10, "connect", "127.0.0.1:443", None),
        (11, "openat", "/proc/self/status", None),
        (10, "sendmsg", "[::1]:9", None),
        (10, "unlinkat", "/gone/x", Some(true)),
        (10, "mkdir", "/elsewhere/made", Some(true)),
        (10, "execve", "/bin/true", Some(true)),
    ];
    assert_eq!(summary, expected);
    assert_eq!((coverage.drops, coverage.whole_tree), (0, true));
}

#[test]
fn a_trace_that_stops_early_is_not_a_whole_tree() {
    let lines = lines();
    assert!((0..lines.len()).all(|kept| !track(&lines[..kept]).1.whole_tree));
}

#[test]
fn no_two_names_read_alike() {
    assert_eq!(name_text(b"caf\xc3\xa9\xff"), r"café\xff");
    assert_eq!(name_text(br"caf\xff"), r"caf\x5cxff");
}

#[derive(Debug, Clone)]
enum Damage {
    Cut,
    Behead,
    Delete,
    Replace(char),
    Insert(char),
    JoinNext,
}

fn damage() -> impl Strategy<Value = Damage> {
    let char = || prop::sample::select("\"\\x09af<>(){},= .|-?Eé\0".chars().collect::<Vec<_>>());
    let plain =
        prop::sample::select(vec![Damage::Cut, Damage::Behead, Damage::Delete, Damage::JoinNext]);
    prop_oneof![2 => plain, 1 => char().prop_map(Damage::Replace), 1 => char().prop_map(Damage::Insert)]
}

proptest! {
    #![proptest_config(Config { cases: 3_000, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_damaged_line_is_still_an_event_or_else_a_drop(which: prop::sample::Index, at: prop::sample::Index, damage in damage()) {
        let mut lines = lines();
        let whole = track(&lines).0.len();
        let which = which.index(lines.len() - 1);
        let next = lines[which + 1].clone();
        let line = &mut lines[which];
        let at = at.index(line.len());
        match damage {
            Damage::Cut => line.truncate(at),
            Damage::Behead => line.replace_range(..at, ""),
            Damage::Delete => line.replace_range(at..=at, ""),
            Damage::Replace(c) => line.replace_range(at..=at, &c.to_string()),
            Damage::Insert(c) => line.insert(at, c),
            Damage::JoinNext => {
                line.push_str(&next);
                lines.remove(which + 1);
            }
        }
        let (events, coverage) = track(&lines);
        prop_assert!(events.len() >= whole || coverage.drops > 0 || !coverage.whole_tree, "lost silently: {}", lines[which]);
    }
}
