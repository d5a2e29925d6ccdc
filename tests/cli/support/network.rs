//! Records on the network that `tests/network/network.py` makes.

use std::path::PathBuf;

use super::*;

/// One of `tests/network/clients`.
pub fn client(name: &str) -> String {
    repository().join("tests/network/clients").join(name).display().to_string()
}

/// Where `.ci/run` installs packages.
pub fn ci_tools() -> PathBuf {
    repository().join("target/ci")
}

/// An interpreter that has `tests/network/requirements.txt`.
pub fn python() -> String {
    std::env::var("PYTHON").expect("set PYTHON")
}

/// A shell line that runs its arguments with no network but loopback.
pub const UNPLUGGED: &str = r#"unshare -rn sh -c 'python3 -c "$0" && exec "$@"' "import fcntl, socket; fcntl.ioctl(socket.socket(), 0x8914, b'lo'.ljust(16, bytes(1)) + bytes([1]) + bytes(23))""#;

/// Returns a shell line that runs `assay-diff` so.
pub fn unplugged(arguments: &str) -> String {
    format!("{UNPLUGGED} assay-diff {arguments}")
}

impl Sandbox {
    /// Records a shell line into `run.tgz`, and keeps a copy as `name`. `options` are the network's.
    #[track_caller]
    pub fn record_on_network(&self, name: &str, options: &str, line: &str) -> Recorded {
        self.remove("run.tgz").write("agent.sh", line);
        let mut command = self.command("timeout");
        command.args(["120", &python()]).arg(repository().join("tests/network/network.py"));
        command.args(options.split_whitespace()).args(["--state", "network", "--"]);
        command.args([BINARY, "record", "-o", "run.tgz", "--", "bash", "-e", "agent.sh"]);
        command.env("HOME", self.path("home")).env("PYTHONDONTWRITEBYTECODE", "1");
        command.env("NODE_PATH", ci_tools().join("node/node_modules"));
        let recorded = Recorded::after(self, Ran::of(&mut command).exits(0));
        std::fs::copy(self.path("run.tgz"), self.path(name)).unwrap();
        recorded
    }

    /// Makes the lock anew from one run, and gives what follows `kind` on its lines.
    #[track_caller]
    pub fn locked(&self, run: &str, kind: &str) -> Vec<String> {
        self.remove("assay-diff.lock").run(&format!("baseline {run}")).exits(0);
        let (lock, prefix) = (self.read("assay-diff.lock"), format!("{kind} "));
        lock.lines().filter_map(|line| line.strip_prefix(&prefix)).map(str::to_owned).collect()
    }
}

/// Values as the lock has them.
pub fn quoted<'a>(values: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut values = Vec::from_iter(values);
    values.sort_unstable();
    values.iter().map(|value| format!("\"{value}\"")).collect()
}
