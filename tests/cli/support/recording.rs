//! Makes recordings, also as a user who is not root, and reads them back.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use serde_json::Value;

use super::*;

const NOBODY: u32 = 65534;

impl Sandbox {
    /// Builds one of `testdata/programs` into the sandbox.
    pub fn program(&self, name: &str) -> &Self {
        let source = repository().join(format!("testdata/programs/{name}.c"));
        Ran::of(self.command("cc").args(["-pthread", "-o", name]).arg(source)).exits(0);
        self
    }

    /// Records `script` as `NAME.tgz`, with the flags that follow the name. It runs in `work`, beside
    /// `home`, and can call `tool NAME COMMAND`.
    pub fn record_agent(&self, name_and_flags: &str, script: &str) -> &Self {
        let tools = include_str!("../../../testdata/programs/tools.sh");
        let (name, flags) = name_and_flags.split_once(' ').unwrap_or((name_and_flags, ""));
        self.write("agent.sh", format!("{tools}{script}"))
            .shell(&format!(
                "mkdir -p home work; export HOME=$PWD/home PATH=/usr/bin:/bin; cd work
                 '{BINARY}' record -o ../{name}.tgz {flags} -- bash ../agent.sh"
            ))
            .exits(0);
        self
    }

    /// A command of a user who is not root, with `assay-diff` on its `PATH`. If we are root, the
    /// sandbox is handed over to `nobody`.
    pub fn unprivileged(&self, program: &str) -> Command {
        // That user may not be able to reach the build directory.
        self.shell(&format!(
            "[ -d .bin ] || {{ mkdir .bin; ln '{BINARY}' .bin 2> /dev/null || cp '{BINARY}' .bin; }}"
        ))
        .exits(0);
        let mut command = self.command(program);
        command.env("PATH", format!("{}:/usr/bin:/bin", self.path(".bin").display()));
        if self.path(".bin").metadata().unwrap().uid() == 0 {
            let hand_over = format!(
                "find . $XDG_STATE_HOME -path ./.bin -prune -o -exec chown -h {NOBODY}:{NOBODY} {{}} +"
            );
            self.shell(&hand_over).exits(0);
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    /// Runs a script as a user who is not root.
    pub fn user_shell(&self, script: &str) -> Ran {
        Ran::of(self.unprivileged("bash").args(["-euo", "pipefail", "-c", script]))
    }

    /// The same, in PID and mount namespaces of its own, so that no signal can reach anything else
    /// and nothing outlives it. `await COMMAND` there repeats a command until it succeeds.
    pub fn isolated_shell(&self, script: &str) -> Ran {
        let script = format!("await() {{ until \"$@\"; do sleep 0.02; done; }}\n{script}");
        let mut command = self.unprivileged("timeout");
        command.args(["-sKILL", "60", "unshare", "-Ucpf", "--mount-proc", "--kill-child"]);
        Ran::of(command.args(["bash", "-euo", "pipefail", "-c", &script]))
    }

    /// Runs `assay-diff record -o run.tgz ARGUMENTS` as a user who is not root.
    pub fn record_as_user(&self, arguments: &str) -> Recorded {
        Recorded::after(self, self.user_shell(&format!("assay-diff record -o run.tgz {arguments}")))
    }
}

pub struct Recorded {
    pub ran: Ran,
    pub files: Files,
}

impl Recorded {
    /// Reads `run.tgz`, which must be a valid bundle however the command ended.
    pub fn after(sandbox: &Sandbox, ran: Ran) -> Self {
        let bytes =
            std::fs::read(sandbox.path("run.tgz")).unwrap_or_else(|_| panic!("no bundle: {ran:?}"));
        sandbox.run("validate run.tgz").exits(0);
        Self { ran, files: untar_gz(&bytes) }
    }

    pub fn records(&self, file: &str) -> Vec<Value> {
        serde_json::Deserializer::from_slice(&self.files[file])
            .into_iter()
            .map(Result::unwrap)
            .collect()
    }

    pub fn field(&self, file: &str, key: &str) -> Value {
        self.records(file).pop().unwrap()[key].clone()
    }

    /// The distinct events under the sandbox, as `access path`.
    pub fn touched(&self, sandbox: &Sandbox) -> Vec<String> {
        let root = format!("{}/", sandbox.root.display());
        let each = self.records(KERNEL).into_iter().filter_map(|event| {
            let what = event["access_mode"].as_str().or(event["kind"].as_str())?;
            Some(format!("{what} {}", event["value"].as_str()?.strip_prefix(&root)?))
        });
        each.collect::<BTreeSet<_>>().into_iter().collect()
    }
}
