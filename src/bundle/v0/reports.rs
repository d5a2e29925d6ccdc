//! The two documents that say how well a run was observed.
//!
//! Every field is read before any `?`, so that one run reports all that are wrong.

use crate::diagnostic::Located;
use crate::json::Node;
use crate::run::{Binding, Correlation, Health};

fn field<'d, T>(
    root: Node<'d>,
    key: &str,
    read: impl FnOnce(Node<'d>) -> Option<T>,
) -> Option<Located<T>> {
    root.required(key)?.located(read)
}

/// Reads every item of a list, even after one has failed.
fn each<'d, T>(list: Node<'d>, read: impl FnMut(Node<'d>) -> Option<T>) -> Option<Vec<T>> {
    list.items()?.map(read).collect::<Vec<_>>().into_iter().collect()
}

pub fn read_health(root: Node) -> Option<Health> {
    let kernel = field(root, "kernel_layer", Node::word);
    let drops = field(root, "ringbuf_drops", Node::count);
    let policy = field(root, "policy_layer", Node::word);
    let sdk = field(root, "sdk_layer", Node::word);
    let cgroup = field(root, "cgroup_correlation", Node::word);
    let key = root.optional("redaction").and_then(|redaction| redaction.object()?.text("key_id"));
    let notes = root.get("notes").and_then(Node::as_items).into_iter().flatten();
    Some(Health {
        kernel: kernel?,
        drops: drops?,
        policy: policy?,
        sdk: sdk?,
        cgroup: cgroup?,
        redaction_key: key.filter(|key| !["none", ""].contains(key)).map(str::to_owned),
        notes: notes.filter_map(Node::as_str).map(str::to_owned).collect(),
    })
}

pub fn read_correlation(root: Node) -> Option<Correlation> {
    let status = field(root, "status", Node::word);
    let ambiguities =
        field(root, "ambiguities", |list| each(list, |item| Some(item.string()?.to_owned())));
    let list = root.required("bindings")?;
    let bindings = each(list, binding)?;
    let unstable = Correlation::first_unstable(&bindings);
    let at =
        unstable.and_then(|index| list.items()?.nth(index)?.get("tool_call_id")).unwrap_or(list);
    let bindings = Located { value: bindings, at: at.snippet() };
    Some(Correlation { status: status?, ambiguities: ambiguities?, bindings })
}

fn binding(node: Node) -> Option<Binding> {
    let text = |key| node.text(key).map(str::to_owned);
    node.object()?;
    // No id is an unstable id, which makes a diff partial and not failed.
    Some(Binding {
        id: text("tool_call_id").unwrap_or_default(),
        decision: text("policy_decision"),
    })
}
