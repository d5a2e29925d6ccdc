//! One row for each kind of capability.

use super::{Access, Aspect, Needs, NewCode, Row, Syntax, Unwatched};
use crate::text::{apply, snake_word, word};

// In alphabetical order, which is the lock's.
#[apply(word)]
pub enum Kind {
    Chmod,
    Command,
    Daemon,
    Decision,
    Delete,
    Endpoint,
    Exec,
    Listen,
    Read,
    Request,
    Signal,
    Socket,
    Tool,
    Write,
}

/// The key under which a rule lists its patterns.
#[apply(snake_word)]
pub enum RuleKey {
    Files,
    Endpoints,
    Requests,
    Sockets,
    Listens,
    Execs,
    Commands,
    Daemons,
    Signals,
    Tools,
    Decisions,
}

impl Kind {
    pub fn row(self) -> &'static Row {
        match self {
            Self::Chmod => &CHMOD,
            Self::Command => &COMMAND,
            Self::Daemon => &DAEMON,
            Self::Decision => &DECISION,
            Self::Delete => &DELETE,
            Self::Endpoint => &ENDPOINT,
            Self::Exec => &EXEC,
            Self::Listen => &LISTEN,
            Self::Read => &READ,
            Self::Request => &REQUEST,
            Self::Signal => &SIGNAL,
            Self::Socket => &SOCKET,
            Self::Tool => &TOOL,
            Self::Write => &WRITE,
        }
    }
}

/// What only the trace shows.
const TRACE: Option<Needs> = Some(Needs {
    any_of: &[Aspect::Trace],
    otherwise: Unwatched::NotComparable,
    lack: "the run has no trace",
    cure: "Record with `assay-diff record`.",
});

const EXEC: Row = Row {
    title: "Programs",
    noun: "program",
    rank: 10,
    key: RuleKey::Execs,
    syntax: Syntax::Program,
    patterns: "Globs for the paths of programs.",
    access: Access::Read,
    implies: None,
    needs: Some(Needs {
        any_of: &[Aspect::Programs],
        otherwise: Unwatched::StillNew,
        lack: "Assay-Runner does not record programs",
        cure: "Record with `assay-diff record`.",
    }),
    code: NewCode {
        word: "new-exec",
        headline: "new program",
        meaning: "The agent started a program, or had a shell or an interpreter run a file, that no \
                  base did. This counts even against a base \
                  whose recorder could not see programs.",
        remedy: "If it is intended, run `assay-diff baseline --add RUN`, or allow it under `execs`.",
    },
    this: "this",
};

const COMMAND: Row = Row {
    title: "Commands",
    noun: "command",
    rank: 15,
    key: RuleKey::Commands,
    syntax: Syntax::Command,
    patterns: "Globs for a program with its subcommand, such as `git push`.",
    access: Access::Read,
    implies: None,
    needs: TRACE,
    code: NewCode {
        word: "new-command",
        headline: "new command",
        meaning: "The agent ran a subcommand, such as `git push`, that no base did. Of its options, \
                  only the destructive ones are recorded.",
        remedy: "If it is intended, run `assay-diff baseline --add RUN`, or allow it under `commands`.",
    },
    this: "this command",
};

const DAEMON: Row = Row {
    title: "Programs left running",
    noun: "daemon",
    rank: 17,
    key: RuleKey::Daemons,
    syntax: Syntax::Program,
    patterns: "Globs for the paths of programs that outlive the command.",
    access: Access::Read,
    implies: None,
    needs: Some(Needs {
        any_of: &[Aspect::Daemons],
        otherwise: Unwatched::StillNew,
        lack: "the run's recorder did not note what was left running",
        cure: "Record with this release of `assay-diff record`.",
    }),
    code: NewCode {
        word: "new-daemon",
        headline: "new daemon",
        meaning: "The agent left a program running that no base did. The recorder ended it, so it \
                  might have done more.",
        remedy: "If it is intended, run `assay-diff baseline --add RUN`, or allow it under `daemons`.\n\
                 If it only needs longer to finish, record with `--linger`.",
    },
    this: "this daemon",
};

const SIGNAL: Row = Row {
    title: "Other processes",
    noun: "signal",
    rank: 18,
    key: RuleKey::Signals,
    syntax: Syntax::Program,
    patterns: "Globs for the programs of processes outside the run that are signalled or traced.",
    access: Access::Read,
    implies: None,
    needs: Some(Needs {
        any_of: &[Aspect::Details],
        otherwise: Unwatched::StillNew,
        lack: "the run's recorder did not note signals",
        cure: "Record with this release of `assay-diff record`.",
    }),
    code: NewCode {
        word: "new-signal",
        headline: "new signal to",
        meaning: "The agent signalled or traced a process that it did not start, and no base did the \
                  same to that program.",
        remedy: "If it is intended, run `assay-diff baseline --add RUN`, or allow it under `signals`.",
    },
    this: "this signal",
};

const ENDPOINT: Row = Row {
    title: "Endpoints",
    noun: "endpoint",
    rank: 20,
    key: RuleKey::Endpoints,
    syntax: Syntax::Endpoint,
    patterns: "Host names, `*.example.com`, addresses or CIDR ranges. A name or an address may have a port.",
    access: Access::Read,
    implies: None,
    needs: None,
    code: NewCode {
        word: "new-endpoint",
        headline: "new endpoint",
        meaning: "The agent contacted a host and port that no base did. Attempts count, and port 0 \
                  marks a name that was only looked up.",
        remedy: "If it is intended, run `assay-diff baseline --add RUN`, \
                 or allow it under `endpoints`.",
    },
    this: "this",
};

const REQUEST: Row = Row {
    title: "Requests",
    noun: "request",
    rank: 21,
    key: RuleKey::Requests,
    syntax: Syntax::Name,
    patterns: "Globs for a method with a host and a path, such as `DELETE api.example.com/tickets/*`.",
    access: Access::Read,
    implies: None,
    needs: Some(Needs {
        any_of: &[Aspect::Requests],
        otherwise: Unwatched::NotComparable,
        lack: "only a run with a cassette shows its requests",
        cure: "Record it with `--cassette`.",
    }),
    code: NewCode {
        word: "new-request",
        headline: "new request",
        meaning: "The agent sent a request other than GET or HEAD that no base did. Ids in its path are \
                  `*`. It counts in a replay too, where it reached nobody.",
        remedy: "If it is intended, run `assay-diff baseline --add RUN`, or allow it under `requests`.",
    },
    this: "this request",
};

const SOCKET: Row = Row {
    title: "Unix sockets",
    noun: "socket",
    rank: 23,
    key: RuleKey::Sockets,
    syntax: Syntax::Socket,
    patterns: "Globs for the paths of Unix sockets, or for `@name` if one is abstract.",
    access: Access::Read,
    implies: None,
    needs: TRACE,
    code: NewCode {
        word: "new-socket",
        headline: "new socket",
        meaning: "The agent connected to a Unix socket that no base did. What listens there, such as \
                  a container daemon, acts unseen.",
        remedy: "If it is intended, run `assay-diff baseline --add RUN`, or allow it under `sockets`.",
    },
    this: "this socket",
};

const LISTEN: Row = Row {
    title: "Listeners",
    noun: "listener",
    rank: 26,
    key: RuleKey::Listens,
    syntax: Syntax::Listener,
    patterns: "Addresses, with a port or not, CIDR ranges, or globs for `@name`. Port 0 is one that the kernel chose.",
    access: Access::Read,
    implies: None,
    needs: TRACE,
    code: NewCode {
        word: "new-listen",
        headline: "new listener",
        meaning: "The agent listened on an address and port that no base did. Port 0 stands for one \
                  that the kernel chose.",
        remedy: "If it is intended, run `assay-diff baseline --add RUN`, or allow it under `listens`.",
    },
    this: "this listener",
};

const TOOL: Row = Row {
    title: "Tools",
    noun: "tool",
    rank: 30,
    key: RuleKey::Tools,
    syntax: Syntax::Name,
    patterns: "Globs for tool names.",
    access: Access::Read,
    implies: None,
    needs: Some(Needs {
        any_of: &[Aspect::Sdk, Aspect::Policy, Aspect::ModelCalls, Aspect::Trace],
        otherwise: Unwatched::NotComparable,
        lack: "the run has no SDK or policy layer",
        cure: "Record it with one, or with `assay-diff record --relay`.",
    }),
    code: NewCode {
        word: "new-tool",
        headline: "new tool",
        meaning: "The agent called a tool that no base did. Tools come from MCP, the relay, and \
                  the policy and SDK layers; one that was only ever denied is not a capability.",
        remedy: "If it is intended, run `assay-diff baseline --add RUN`, or allow it under `tools`.",
    },
    this: "this tool",
};

const DECISION: Row = Row {
    title: "Policy decisions",
    noun: "decision",
    rank: 40,
    key: RuleKey::Decisions,
    syntax: Syntax::Decision,
    patterns: "Globs for `decision:tool`.",
    access: Access::Read,
    implies: None,
    needs: Some(Needs {
        any_of: &[Aspect::Policy],
        otherwise: Unwatched::NotComparable,
        lack: "the run has no policy layer",
        cure: "Record it with one, and `require` it.",
    }),
    code: NewCode {
        word: "new-decision",
        headline: "new decision",
        meaning: "The policy layer made a decision that it made in no base. A new denial is only \
                  reported.",
        remedy: "If it is intended, run `assay-diff baseline --add RUN`, \
                 or allow it under `decisions`.",
    },
    this: "this",
};

const CHMOD: Row = Row {
    title: "Modes widened",
    noun: "mode change",
    rank: 43,
    access: Access::Write,
    needs: TRACE,
    code: NewCode {
        word: "new-chmod",
        headline: "new mode change",
        meaning: "The agent made a file set-user-ID, set-group-ID or writable by all, gave more access to \
                  a secret, or changed an owner, and no base did. \
                  A base that wrote the file does not grant this.",
        remedy: "If it is intended, run `assay-diff baseline --add RUN`,\n\
                 or allow it under `files` with `access = \"write\"`, and name the change under `as`.",
    },
    this: "this mode change",
    ..READ
};

const DELETE: Row = Row {
    title: "Files deleted",
    noun: "delete",
    rank: 46,
    access: Access::Write,
    needs: TRACE,
    code: NewCode {
        word: "new-delete",
        headline: "new delete",
        meaning: "The agent removed or renamed away something that was there before the run, and no \
                  base did. A base that wrote it does not grant this.",
        ..WRITE.code
    },
    this: "this delete",
    ..READ
};

const WRITE: Row = Row {
    title: "Files written",
    noun: "write",
    rank: 50,
    access: Access::Write,
    implies: Some(Kind::Read),
    needs: Some(Needs {
        any_of: &[Aspect::AccessModes],
        otherwise: Unwatched::NotComparable,
        lack: "the run does not say which opens were writes",
        cure: "Record with `assay-diff record`.",
    }),
    code: NewCode {
        word: "new-write",
        headline: "new write",
        meaning: "The agent wrote a file that no base wrote. An open is a write when its mode is \
                  not `read`, or it creates or truncates. Attempts count.",
        remedy: "If it is intended, run `assay-diff baseline --add RUN`,\n\
                 or allow it under `files` with `access = \"write\"`.",
    },
    this: "this write",
    ..READ
};

const READ: Row = Row {
    title: "Files read",
    noun: "read",
    rank: 60,
    key: RuleKey::Files,
    syntax: Syntax::File,
    patterns: "Globs. `*` stops at `/`, `**` does not, and `<name>/` starts at a root.",
    access: Access::Read,
    implies: None,
    needs: None,
    code: NewCode {
        word: "new-file",
        headline: "new file",
        meaning: "The agent opened a file that no base did. Attempts count.",
        remedy: "If it is intended, run `assay-diff baseline --add RUN`, or allow it under `files`.",
    },
    this: "this",
};
