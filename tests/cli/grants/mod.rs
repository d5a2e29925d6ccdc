//! A base grants only what it did. Each agent is adopted by `init`, with no hand edit, and each change
//! that must fail stands beside a harmless twin.

mod adoption;
mod coding_agents;
mod commands;
mod files;
mod housekeeping;
mod manners;
mod processes;
mod tools;
mod upgrade;

use crate::support::*;

/// A project in `work`, beside a home. Its agent is `sh ../agent.sh`, and the programs in `bin` do nothing.
struct Agent {
    sandbox: Sandbox,
    /// Shell lines that come before each command of ours, as for variables.
    around: String,
    flags: String,
}

const SET_UP: &str = "mkdir -p bin home tmp work; cd work; git init -qb main
    for name in az gcloud kubectl npm npx uvx yarn; do cp /bin/true ../bin/$name; done
    echo true | tee build.sh deploy.sh > README; git add .; git commit -qm one";
const ENTER: &str = "export HOME=$PWD/home TMPDIR=$PWD/tmp PATH=$PWD/bin:$PATH; cd work";

impl Agent {
    /// `set_up` runs once, in the project.
    fn new(set_up: &str) -> Self {
        let agent = Self { sandbox: Sandbox::new(), around: String::new(), flags: String::new() };
        agent.sandbox.shell(SET_UP).exits(0);
        agent.shell(set_up).exits(0);
        agent
    }

    fn around(self, lines: &str) -> Self {
        Self { around: lines.to_owned(), ..self }
    }

    fn with_flags(self, flags: &str) -> Self {
        Self { flags: flags.to_owned(), ..self }
    }

    fn shell(&self, script: &str) -> Ran {
        self.sandbox.shell(&format!("{ENTER}\n{}\n{script}", self.around))
    }

    /// A command that fails ends the script, and so leaves a gap. One that is meant to fail says so.
    fn command(&self, arguments: &str, script: &str) -> String {
        self.sandbox.write("agent.sh", format!("set -e\n{script}\n"));
        format!("assay-diff {arguments} {} --record -- sh ../agent.sh", self.flags)
    }

    #[track_caller]
    fn adopt(self, script: &str) -> Self {
        self.shell(&self.command("init", script)).exits(0);
        self.passes(script);
        self
    }

    fn add_rules(&self, rules: &str) -> &Self {
        let config = self.sandbox.read("work/assay-diff.toml");
        self.sandbox
            .write("work/assay-diff.toml", format!("{config}\n{rules}\nreason = \"Test\"\n"));
        self
    }

    fn gate(&self, script: &str) -> Ran {
        self.shell(&self.command("gate --format json", script))
    }

    #[track_caller]
    fn passes(&self, script: &str) -> &Self {
        self.gate(script).exits(0);
        self
    }

    /// Each finding is written `code value`, and no other may be there.
    #[track_caller]
    fn fails(&self, script: &str, findings: &[&str]) -> &Self {
        let ran = self.gate(script).exits(1);
        assert_eq!(ran.listed("gaps"), [""; 0], "{script}: {}", ran.stderr);
        let mut found = ran.listed("findings");
        found.sort();
        assert_eq!(found, findings, "{script}");
        self
    }

    fn lock(&self) -> String {
        self.sandbox.read("work/assay-diff.lock")
    }
}
