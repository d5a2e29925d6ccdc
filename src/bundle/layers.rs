//! The fields of each kind of NDJSON record. A wrong field is noted on the record's document.

use crate::model::{
    AccessMode, Category, EventKind, KernelEvent, KernelLayer, Lifecycle, Member, OpenStatus,
    OperationFlag, PolicyLayer, Sdk, SdkLayer,
};
use crate::source::{Located, Node, Word};

/// Distinct SDKs kept for the error that says there is more than one.
const SDKS_KEPT: usize = 4;

fn text<'d>(record: Node<'d>, key: &str) -> Option<&'d str> {
    record.optional(key)?.string()
}

pub fn lifecycle(run: &mut Lifecycle, record: Node) -> Option<()> {
    let located = |key| record.optional(key)?.located(|it| Some(it.string()?.to_owned()));
    match record.required("type")?.string()? {
        "run_started" => {
            run.shim = run.shim.take().or(located("agent_shim"));
            run.work_dir = run.work_dir.take().or(located("work_dir"));
        }
        "run_finished" => {
            let success = record.required("success")?.located(Node::boolean)?;
            // A later success does not undo a crash.
            run.success = run.success.take().filter(|earlier| !earlier.value).or(Some(success));
        }
        _ => {}
    }
    Some(())
}

/// Whether an SDK log's record is of another schema. The agent owns that log, and may share it.
pub fn skip_foreign(layer: &mut SdkLayer, record: Node) -> bool {
    let schema = record.object().and_then(|record| record.get("schema")?.as_str());
    let foreign = schema != Some(Member::Sdk.schema());
    layer.unread += usize::from(foreign && record.optional("tool").is_some());
    foreign
}

pub fn sdk(layer: &mut SdkLayer, record: Node, line: u32) -> Option<()> {
    if let Some(tool) = text(record, "tool") {
        layer.tools.entry(tool.to_owned()).or_insert(line);
    }
    let (name, version) = (text(record, "sdk_name"), text(record, "sdk_version"));
    let sdk = Sdk { name: name?.to_owned(), version: version?.to_owned() };
    if layer.sdks.len() < SDKS_KEPT && layer.sdks.iter().all(|known| known.value != sdk) {
        let same_name = layer.sdks.iter().all(|known| known.value.name == sdk.name);
        let key = if same_name && !sdk.name.is_empty() { "sdk_version" } else { "sdk_name" };
        layer.sdks.push(Located { value: sdk, at: record.get(key)?.snippet() });
    }
    Some(())
}

pub fn policy(layer: &mut PolicyLayer, record: Node, line: u32) -> Option<()> {
    let (decision, tool) = (text(record, "decision"), text(record, "tool"));
    layer.decisions.entry(format!("{}:{}", decision?, tool?)).or_insert(line);
    Some(())
}

pub fn kernel(layer: &mut KernelLayer, record: Node, line: u32) -> Option<()> {
    let kind = match record.optional("kind") {
        Some(kind) => EventKind::parse(kind.string()?)
            .or_else(|| EventKind::from_number(record.get("event_type")?.as_count()?)),
        None => EventKind::from_number(record.required("event_type")?.count()?),
    };
    let (Some(kind), Some(value)) = (kind, text(record, "value")) else {
        layer.unread += 1;
        return None;
    };
    let pid = record.optional("pid").and_then(Node::count).and_then(|pid| pid.try_into().ok());
    let status = record.optional("status").and_then(Node::word);
    let mut event = KernelEvent { line, pid, kind, writes: None, success: None };
    event.success = status.map(|status: OpenStatus| status == OpenStatus::Success);
    if kind.category() == Category::Files {
        let mode: Option<AccessMode> = record.optional("access_mode").and_then(Node::word);
        let flags = record.optional("operation_flags").and_then(Node::items).into_iter().flatten();
        let mut flags = flags.filter_map(|flag| OperationFlag::parse(flag.string()?));
        let changes = flags.any(OperationFlag::changes_the_file);
        event.writes = if changes { Some(true) } else { mode.map(|mode| mode != AccessMode::Read) };
        if kind == EventKind::Open {
            layer.opens += 1;
            layer.opens_without_mode += usize::from(mode.is_none());
        }
    }
    layer.add(value, event);
    Some(())
}
