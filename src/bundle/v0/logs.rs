//! The small event streams: the run's start and end, and the SDK's and the policy layer's logs.
//!
//! Each keeps what is distinct, not what is repeated. A wrong field is noted on its record.

use std::collections::BTreeMap;

use crate::diagnostic::{Code, Located, Problem};
use crate::json::Node;
use crate::run::{Lifecycle, Member};

/// Distinct SDKs kept for the error that says there is more than one.
const SDKS_KEPT: usize = 4;

pub fn read_lifecycle(run: &mut Lifecycle, record: Node) -> Option<()> {
    let located = |key| record.optional(key)?.located(|node| Some(node.string()?.to_owned()));
    match record.required("type")?.string()? {
        "run_started" => {
            run.shim = run.shim.take().or(located("agent_shim"));
            run.work_dir = run.work_dir.take().or(located("work_dir"));
        }
        "run_finished" => {
            let success = record.required("success")?.located(Node::boolean)?;
            let number = |key| record.get(key)?.as_count().filter(|&number| number > 0);
            let status = number("exit_code").map(|status| format!("exit status {status}"));
            let ending = status.or(number("signal").map(|signal| format!("signal {signal}")));
            run.failure = run.failure.take().or(ending.filter(|_| !success.value));
            // A later success does not undo a crash.
            run.success = run.success.take().filter(|earlier| !earlier.value).or(Some(success));
        }
        _ => {}
    }
    Some(())
}

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Sdk {
    #[serde(rename = "sdk_name")]
    pub name: String,
    #[serde(rename = "sdk_version")]
    pub version: String,
}

#[derive(Debug, Clone, Default)]
pub struct SdkLayer {
    /// The first few distinct SDKs that events name. A sound layer has one.
    pub sdks: Vec<Located<Sdk>>,
    /// Each tool, with the line that first names it.
    pub tools: BTreeMap<String, u32>,
    /// Records of another schema that name a tool.
    pub unread: usize,
}

impl SdkLayer {
    /// Returns whether a record is of another schema. The agent owns this log, and may share it.
    pub(in crate::bundle) fn skips(&mut self, record: Node) -> bool {
        let schema = record.object().and_then(|record| record.get("schema")?.as_str());
        let is_foreign = schema != Some(Member::Sdk.schema());
        self.unread += usize::from(is_foreign && record.optional("tool").is_some());
        is_foreign
    }

    pub(in crate::bundle) fn read(&mut self, record: Node) -> Option<()> {
        if let Some(tool) = record.text("tool") {
            self.tools.entry(tool.to_owned()).or_insert(record.line());
        }
        let (name, version) = (record.text("sdk_name"), record.text("sdk_version"));
        let sdk = Sdk { name: name?.to_owned(), version: version?.to_owned() };
        if self.sdks.len() < SDKS_KEPT && self.sdks.iter().all(|known| known.value != sdk) {
            let same_name = self.sdks.iter().all(|known| known.value.name == sdk.name);
            let key = if same_name && !sdk.name.is_empty() { "sdk_version" } else { "sdk_name" };
            self.sdks.push(Located { value: sdk, at: record.get(key)?.snippet() });
        }
        Some(())
    }

    /// Returns the one SDK that the layer, called `file`, names.
    pub fn identity(&self, file: &str) -> Result<&Sdk, Problem> {
        let named = |sdk: &Sdk| format!("{} {}", sdk.name, sdk.version);
        let message = match &self.sdks[..] {
            [one] if !one.value.name.is_empty() && !one.value.version.is_empty() => {
                return Ok(&one.value);
            }
            [] => format!("no event in {file} has both an `sdk_name` and an `sdk_version`"),
            [_] => format!("{file} has an empty `sdk_name` or `sdk_version`"),
            several => {
                let names: Vec<_> = several.iter().map(|sdk| named(&sdk.value)).collect();
                format!("{file} names more than one SDK: {}", names.join(", "))
            }
        };
        let places = self.sdks.iter().map(|sdk| sdk.at.label(named(&sdk.value)));
        Err(Problem::new(Code::BadSdkMetadata, message).at(places))
    }
}

#[derive(Debug, Clone, Default)]
pub struct PolicyLayer {
    /// Each `decision:tool`, with the line that first has it.
    pub decisions: BTreeMap<String, u32>,
}

impl PolicyLayer {
    pub(in crate::bundle) fn read(&mut self, record: Node) -> Option<()> {
        let (decision, tool) = (record.text("decision"), record.text("tool"));
        self.decisions.entry(format!("{}:{}", decision?, tool?)).or_insert(record.line());
        Some(())
    }
}
