//! Takes in the two logs that the agent's side writes. Only the format's own fields are kept, so
//! that a tool's arguments never reach the bundle.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use camino::Utf8Path;
use serde::Serialize;

use crate::diagnostic::{Problem, Problems};
use crate::json::{Node, Records};
use crate::run::Member;
use crate::text::{apply, snake_word};

pub const DECISION_TYPE: &str = "assay.tool.decision";
/// Assay requires a `source` in each SDK line, and an agent need not give one.
const DEFAULT_SDK_SOURCE: &str = "agent";

#[apply(snake_word)]
pub enum SdkEventType {
    ToolCallStarted,
    ToolCallCompleted,
    RunFinished,
    RunFailed,
}

#[derive(Serialize)]
pub struct SdkEvent {
    pub event_type: SdkEventType,
    source: String,
    sdk_name: Option<String>,
    sdk_version: Option<String>,
    pub tool_call_id: Option<String>,
    tool: Option<String>,
}

#[derive(Serialize)]
pub struct LoggedDecision {
    source_event_type: &'static str,
    source: Option<String>,
    pub tool_call_id: Option<String>,
    pub tool: String,
    pub decision: String,
}

pub struct Log<T> {
    /// `None` if the file could not be opened.
    pub records: Option<Vec<T>>,
    pub problems: Problems,
}

impl<T> Log<T> {
    pub fn records(&self) -> &[T] {
        self.records.as_deref().unwrap_or_default()
    }

    /// Lines that may have named a tool or a decision, and were not understood.
    pub fn drops(&self) -> usize {
        if self.records.is_some() { self.problems.len() } else { 0 }
    }
}

/// It does not wait for a writer, should the file have become a FIFO.
pub fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)
}

fn read<T>(
    name: &str,
    file: io::Result<impl Read>,
    mut record: impl FnMut(Node) -> Option<T>,
) -> Log<T> {
    let file = match file {
        Ok(file) => file,
        Err(error) => {
            return Log { records: None, problems: Problem::unreadable(name, error).into() };
        }
    };
    let mut records = Vec::new();
    let problems = Records::each(name, BufReader::new(file), 1000, |line| {
        records.extend(line.root().object().and_then(&mut record))
    });
    Log { records: Some(records), problems }
}

pub fn sdk(path: &Path, run_id: &str) -> Log<SdkEvent> {
    read("the SDK event log", open(path), |record| {
        // Another schema's records may share the log, but one that names a tool must not vanish.
        let schema = record.get("schema");
        if schema.and_then(Node::as_str) != Some(Member::Sdk.schema()) {
            record.optional("tool")?;
            return schema.map_or_else(
                || record.missing("schema"),
                |schema| schema.wrong_type(Member::Sdk.schema()),
            );
        }
        if let Some(other) = record.optional("run_id").filter(|id| id.as_str() != Some(run_id)) {
            return other.wrong_type("the id in ASSAY_RUNNER_RUN_ID");
        }
        let source = record.text("source").filter(|source| !source.is_empty());
        Some(SdkEvent {
            event_type: record.required("event_type")?.word()?,
            source: source.unwrap_or(DEFAULT_SDK_SOURCE).to_owned(),
            sdk_name: record.text("sdk_name").map(str::to_owned),
            sdk_version: record.text("sdk_version").map(str::to_owned),
            tool_call_id: record.text("tool_call_id").map(str::to_owned),
            tool: record.text("tool").map(str::to_owned),
        })
    })
}

pub fn policy(path: &Utf8Path, file: io::Result<impl Read>) -> Log<LoggedDecision> {
    read(path.as_str(), file, |record| {
        let data = (record.required("type")?.string()? == DECISION_TYPE)
            .then(|| record.required("data"))??;
        Some(LoggedDecision {
            source_event_type: DECISION_TYPE,
            source: record.text("source").map(str::to_owned),
            tool_call_id: data.text("tool_call_id").map(str::to_owned),
            tool: data.required("tool")?.string()?.to_owned(),
            decision: data.required("decision")?.string()?.to_owned(),
        })
    })
}
