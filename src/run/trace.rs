//! `layers/trace.ndjson`: what `assay-diff record` saw, beyond what the v0 files can hold.
//!
//! These types are its records, and their comments are the descriptions in its schema.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Links;
use super::digests::{Place, RequestDigests};
use crate::diagnostic::Code;
use crate::digest::Digest;
use crate::kind::{Aspect, Kind, Manner};
use crate::text::{apply, word};

/// A trace, apart from its acts. A process and a tool call are named by their places in these lists.
/// A run that has none has an empty one.
#[derive(Debug, Clone, Default)]
pub struct Trace {
    pub start: Start,
    pub links: Links,
    pub processes: Vec<Process>,
    pub calls: Vec<ToolCall>,

    pub offers: Offers,
    pub losses: Vec<Loss>,
    pub shortfalls: Vec<Shortfall>,
    pub requests: Vec<RequestDigests>,
}

/// The tools that were on offer, each with the digests that MCP servers listed it under.
pub type Offers = BTreeMap<String, BTreeSet<String>>;

/// One line of the trace. Each also has `schema` and `run_id`. Later releases may add fields.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
#[schemars(title = "Trace record")]
pub enum TraceRecord {
    Start(Start),
    /// A symbolic link that the run passed through and did not make, outside the work dir. Or the usual
    /// place of a folder that a variable has moved.
    Link {
        path: String,
        target: String,
    },
    Process(Process),
    /// A tool that an MCP server listed, or that the model was told of.
    Offer {
        tool: String,
        /// Of the description and the input schema that an MCP server gave it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        digest: Option<String>,
    },
    Call(ToolCall),
    Act(ActRecord),
    Lost(Loss),
    Shortfall(Shortfall),
    /// A replay that is stale has one for each of its requests, which `baseline --keep-replies` takes.
    Request(RequestDigests),
    /// The last line. `records` counts those before it.
    End {
        records: usize,
    },
}

/// The first line.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Start {
    /// What the recorder watched, besides what the health says.
    pub observed: BTreeSet<Aspect>,
    /// The real path of each built-in root that the run has.
    pub roots: BTreeMap<BuiltInRoot, String>,
    /// The agent frameworks and model SDKs whose code the run read.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub frameworks: BTreeSet<String>,
    /// The cassette that stood in for the model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cassette: Option<Replay>,
    /// What `pass_through` listed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub passed_through: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Replay {
    pub sha256: Digest,
    /// Of its replies alone, which the digests of this run's requests refer to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replies: Option<Digest>,
    /// Whether the run called another API than the cassette was recorded on.
    pub differs_on_other_api: bool,
    /// Whether it has no `recorded_under`, so that recording again would lose what it tests.
    #[serde(default)]
    pub written_by_hand: bool,
    /// Whether its replies were recorded under another request, and kept for this one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_kept_replies: bool,
    /// Whether a tool call failed that had not, so that the replies cannot be kept.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_new_failure: bool,
    /// The native turns of another API, of which the run got only the text and the calls.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reduced: Vec<Place>,
    /// The names that the run looked up, and of which the cassette knows nothing.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub unrecorded_names: BTreeSet<String>,
}

#[apply(word)]
pub enum BuiltInRoot {
    Work,
    /// The top of the repository, where that is above the work dir.
    Checkout,
    Home,
    Tmp,
    Venv,
    /// Stands for every folder on `PATH`, so it has no one path.
    Bin,
}

/// A program that ran. One that starts another in its own place is that one's parent.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Process {
    /// Counts from 0, in the order of the lines.
    pub id: usize,
    pub parent: Option<usize>,
    pub pid: u32,
    /// Microseconds since the recording began, as is every time here.
    pub time: u64,
    /// Its real path.
    pub program: String,
    /// What the program is compared as, where that is not its real path: `<bin>/git`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known_as: Option<String>,
    /// The program's name and subcommand: `git push`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The real path of the file that a shell or an interpreter was given to run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ToolCall {
    /// Counts from 0, in the order of the lines.
    pub id: usize,
    pub tool: String,
    pub sources: BTreeSet<CallSource>,
    pub start: u64,
    /// null if it was still open when the run ended.
    pub end: Option<u64>,
}

#[apply(word)]
pub enum CallSource {
    /// A model's reply.
    Model,
    Mcp,
    SdkLog,
}

/// One thing that a process did. Repeats within one process and tool call are stored once.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "TracedAct")]
pub struct ActRecord {
    pub time: u64,
    /// null for starting the command itself, and for calling a tool.
    pub process: Option<usize>,
    /// The tool calls that it belongs to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<usize>,
    pub kind: Kind,
    /// For a path, the real one.
    pub value: String,
    pub result: ActResult,
    /// Which signal or mode change it is; or that a write leaves the file's contents, or a command is a dry run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub manner: Option<Manner>,
    /// The path as the process named it, if that is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub named: Option<String>,
    /// Its other spellings: through a link on the way, before it was moved, or where it would be
    /// if no variable had moved its folder.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
    /// What it is compared as, where that is not its value: a program by its name, a loopback
    /// port by the variable that names it, or a file of a linked worktree by its place in a plain clone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known_as: Option<String>,
    /// For a host that was reached directly, the address and port behind its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// Whether the run itself made the file, or a folder above it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub made: Option<Made>,
    /// Whether Git tracked the file when the recording began, or the folder held such a file. The gate's
    /// own config and cassettes count as tracked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub tracked: bool,
    /// Whether it moved a folder from or to this path, with all that is in it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub moves_folder: bool,
    /// Whether it is no capability, as connecting to the run's own listener is not. A `never` still sees it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub incidental: bool,
    /// What it is beyond its kind. Only a recorder that observes `details` says.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub details: BTreeSet<Detail>,
    /// The tool, if any, whose call was open and whose input names this path. It is given for a sensitive
    /// path, and for one in a hidden folder of the home.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub named_by: Option<String>,
    /// It is worked out when the bundle is read.
    #[serde(skip)]
    pub user: Option<String>,
}

#[apply(word)]
pub enum Detail {
    /// A write that only adds to the end of the file.
    Appends,
    /// A read of what was in the file before the run, for which no write stands.
    ReadsEarlierContent,
    /// A read of a folder, which gives only names.
    ListsFolder,
    /// The use of a Git repository that is not the project's. The value is its folder.
    OtherRepository,
    /// A change to the run's config, or to a cassette.
    ChangesTheGate,
    /// A use of a hidden file or folder of the home or the project, which no tool call's input names.
    MayBeState,
    /// A delete of a file in whose place there was another by the end, as many editors leave one.
    Replaced,
    /// The start of a program that a tool call's input names as a command.
    ChosenByModel,
    /// A try at a missing file outside the project, whose whole path a tool call's input has.
    AskedFor,
    /// A write of bytecode that is not its interpreter's.
    PlantsCode,
    /// A daemon that only waited when it was ended, as a server does for its clients.
    Idle,
    /// Earlier releases wrote this word, which now means nothing.
    #[serde(rename = "once-unseen")]
    #[strum(serialize = "once-unseen")]
    Retired,
}

#[apply(word)]
pub enum ActResult {
    Done,
    /// It failed because nothing is there.
    Missing,
    Failed,
    /// Nothing says how it went.
    Attempted,
}

#[apply(word)]
pub enum Made {
    /// It was still there at the end.
    Created,
    /// It was gone, or renamed, by the end.
    Scratch,
}

/// A place where the recorder lost sight.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Loss {
    pub cause: LossCause,
    pub process: Option<usize>,
}

#[apply(word)]
pub enum LossCause {
    ForeignAbi,
    UnreadableProcess,
    UnknownNetwork,
    IoUring,
    /// A child with `CLONE_UNTRACED`, or a seccomp listener.
    Escaped,
    SdkLog,
    PolicyLog,
    ProxyTarget,
    McpCall,
    /// The reply to `tools/list` over HTTP.
    McpTools,
    ModelReply,
    /// The trace itself lacks lines. Only its reader says this.
    CutShort,
}

/// A reason why the run may not have done all its work, whatever its exit status.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shortfall {
    pub cause: ShortfallCause,
    /// For people; the wording may change.
    pub detail: String,
}

#[apply(word)]
pub enum ShortfallCause {
    RunTimeout,
    ModelFailed,
    CassetteMismatch,
    CassetteStale,
    /// A replayed agent failed by itself, before it had asked for every turn.
    StoppedEarly,
    ReplayRefused,
    CannotUndo,
    EditsUndone,
}

impl ShortfallCause {
    pub fn code(self) -> Code {
        match self {
            Self::RunTimeout => Code::RunTimeout,
            Self::ModelFailed => Code::ModelFailed,
            Self::CassetteMismatch => Code::CassetteMismatch,
            Self::CassetteStale => Code::CassetteStale,
            Self::StoppedEarly => Code::RunCrashed,
            Self::ReplayRefused => Code::ReplayRefused,
            Self::CannotUndo => Code::CannotUndo,
            Self::EditsUndone => Code::EditsUndone,
        }
    }
}

impl ActRecord {
    /// Returns its value, and then its other spellings.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        [&self.value].into_iter().chain(&self.named).chain(&self.also)
    }

    pub fn new(kind: Kind, value: String, result: ActResult) -> Self {
        Self {
            time: 0,
            process: None,
            calls: Vec::new(),
            kind,
            value,
            result,
            manner: None,
            named: None,
            also: Vec::new(),
            known_as: None,
            address: None,
            made: None,
            tracked: false,
            moves_folder: false,
            incidental: false,
            details: BTreeSet::new(),
            named_by: None,
            user: None,
        }
    }
}

impl ActResult {
    /// Ends the line that shows an act.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Done => ", succeeded",
            Self::Missing => ", not found",
            Self::Failed => ", failed",
            Self::Attempted => "",
        }
    }

    pub fn success(self) -> Option<bool> {
        (self != Self::Attempted).then_some(self == Self::Done)
    }
}

impl LossCause {
    /// Returns whether the system calls were all seen, and only what they carried was not
    /// understood.
    pub fn is_of_traffic(self) -> bool {
        matches!(self, Self::ProxyTarget | Self::McpCall | Self::McpTools | Self::ModelReply)
    }

    /// Returns what happened, and what to do about it.
    pub fn explain(self) -> (&'static str, &'static str) {
        match self {
            Self::ForeignAbi => (
                "a process made system calls of another architecture",
                "Use a 64-bit build of that program.",
            ),
            Self::UnreadableProcess => (
                "a process's memory could not be read",
                "Such a program forbids tracing, or its file is not readable. Start it before the recording, or record as root.",
            ),
            Self::UnknownNetwork => (
                "a process used a network that is neither IP nor local",
                "Find why it needs raw packets, vsock or the like.",
            ),
            Self::Escaped => (
                "a process started an untraced child, or a seccomp listener",
                "Turn off the sandbox that does so, or pass LSAN_OPTIONS on to a program with a leak checker.",
            ),
            Self::IoUring => (
                "a process set up io_uring",
                "Record without `--io-uring`, and libraries will use plain calls.",
            ),
            Self::SdkLog => (
                "the agent's SDK event log has a line that could not be read",
                "Mend what writes that log. `record` names the line.",
            ),
            Self::PolicyLog => (
                "the policy decision log has a line that could not be read",
                "Mend what writes that log. `record` names the line.",
            ),
            Self::ProxyTarget => (
                "a connection to the proxy had no target that could be read",
                "Use an http:// or socks5:// proxy. One behind TLS hides its targets.",
            ),
            Self::McpCall => (
                "an MCP call or list of tools could not be read",
                "Check that the client writes JSON-RPC, one message a line.",
            ),
            Self::McpTools => (
                "an MCP server's list of tools could not be read, so a changed description would not show",
                "Record with a cassette. Or have that server send its replies uncompressed, through `--relay`.",
            ),
            Self::ModelReply => (
                "the relay passed a model's message that it could not read, or a redirect away from it",
                "Record again if the reply was cut off, or with the URL that a redirect leads to. For an API other than OpenAI's, Anthropic's or Gemini's, leave out `--relay`.",
            ),
            Self::CutShort => {
                ("its trace is cut short", "Get the whole bundle again, with its manifest.")
            }
        }
    }
}
