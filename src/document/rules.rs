//! The rules of our documents that JSON Schema cannot hold.
//!
//! They read the serialized bytes, not the values that were serialized. Whatever is missing or of
//! the wrong type is the schema's to report, and is passed over here.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::HashSet;
use std::fmt::Display;

use jsonschema::json::{Array, JsonTextNode, Node, Object};

use super::receipt::ReceiptVersion;
use super::{Schema, Violation};
use crate::diagnostic::Code;
use crate::diff::v0::Category;
use crate::diff::{Preconditions, Status};
use crate::digest::Digest;
use crate::gate::{Outcome, fingerprint};
use crate::run::Side;
use crate::suite::Grade;
use crate::text::Word;

type Json<'a> = JsonTextNode<'a>;
const MAX_VIOLATIONS: usize = 100_000;
const LISTS: [&str; 3] = ["added", "removed", "unchanged"];

pub fn check(schema: Schema, root: Json) -> Vec<Violation> {
    let mut rules = Rules { root, found: Vec::new() };
    match schema {
        Schema::Clean | Schema::Partial => rules.diff(),
        Schema::SameRuntime => {
            rules.diff();
            rules.same_runtime();
        }
        Schema::Diff => rules.diff_v1(),
        Schema::Verdict => rules.verdict(),
        Schema::Suite => rules.suite(),
        Schema::Receipt => rules.receipt(),
        Schema::Show
        | Schema::Changes
        | Schema::Config
        | Schema::Cassette
        | Schema::Bundle
        | Schema::Trace => {}
    }
    rules.found
}

fn at<'a>(node: Json<'a>, path: &[&str]) -> Option<Json<'a>> {
    path.iter().try_fold(node, |node, key| {
        node.as_object()?.members().find(|(name, _)| name == key).map(|(_, value)| value)
    })
}

fn text<'a>(node: Json<'a>, path: &[&str]) -> Option<Cow<'a, str>> {
    at(node, path)?.as_string()
}

fn items<'a>(node: Json<'a>, path: &[&str]) -> impl Iterator<Item = Json<'a>> + use<'a> {
    at(node, path).and_then(|list| list.as_array()).into_iter().flat_map(|list| list.elements())
}

fn members(node: Option<Json<'_>>) -> impl Iterator<Item = (Cow<'_, str>, Json<'_>)> {
    node.and_then(|node| node.as_object()).into_iter().flat_map(|object| object.members())
}

fn length(node: Json, path: &[&str]) -> usize {
    at(node, path).and_then(|list| list.as_array()).map_or(0, |list| list.len())
}

struct Rules<'a> {
    root: Json<'a>,
    found: Vec<Violation>,
}

impl Rules<'_> {
    fn report(&mut self, code: Code, path: &[&str], message: impl Into<String>) {
        if self.found.len() < MAX_VIOLATIONS {
            self.found.push(Violation::new(code, path, message));
        }
    }

    fn report_item(&mut self, code: Code, list: &[&str], index: usize, message: String) {
        self.report(code, &[list, &[&index.to_string()]].concat(), message);
    }

    fn contradiction(&mut self, path: &[&str], message: impl Into<String>) {
        self.report(Code::Contradiction, path, message);
    }

    /// Checks a top-level field that follows from others, which `grounds` names.
    fn expect(&mut self, key: &str, due: impl Display, grounds: &str) {
        if let Some(stated) = text(self.root, &[key]).filter(|stated| *stated != due.to_string()) {
            self.contradiction(
                &[key],
                format!("the {key} is {stated}, but {grounds} make it {due}"),
            );
        }
    }

    fn diff(&mut self) {
        let sdk = |side| {
            ["sdk_name", "sdk_version"].map(|key| text(self.root, &["sdk_metadata", side, key]))
        };
        let sdk_strings: Vec<_> = sdk("base").into_iter().chain(sdk("head")).flatten().collect();
        for path in Category::spellings().map(|category| ["surface", category]) {
            self.changes(at(self.root, &path), &path, &sdk_strings);
        }
        if let Some(due) = self.due_status() {
            self.expect("status", due, "the preconditions");
        }
    }

    fn diff_v1(&mut self) {
        let root = self.root;
        for part in ["surface", "housekeeping"] {
            for (kind, triple) in members(at(root, &[part])) {
                self.changes(Some(triple), &[part, &kind], &[]);
            }
        }
        for (tool, kinds) in members(at(root, &["by_tool"])) {
            for (kind, triple) in members(Some(kinds)) {
                self.changes(Some(triple), &["by_tool", &tool, &kind], &[]);
            }
        }
        let has_gaps = Side::spellings().any(|side| length(root, &[side, "gaps"]) > 0);
        self.expect(
            "status",
            if has_gaps { Status::PartialHealth } else { Status::Clean },
            "the gaps",
        );
    }

    fn due_status(&self) -> Option<Status> {
        let flag = |key| at(self.root, &["preconditions", key])?.as_boolean();
        let preconditions = Preconditions {
            base_health_clean: flag("base_health_clean")?,
            head_health_clean: flag("head_health_clean")?,
            base_correlation_clean: flag("base_correlation_clean")?,
            head_correlation_clean: flag("head_correlation_clean")?,
            stable_tool_call_ids_required: true,
            stable_tool_call_ids_present: flag("stable_tool_call_ids_present")?,
        };
        Some(preconditions.status())
    }

    /// Checks the order, leaks and overlaps of one `added`/`removed`/`unchanged` triple, which is
    /// at `parent`.
    fn changes(&mut self, triple: Option<Json>, parent: &[&str], sdk_strings: &[Cow<str>]) {
        let Some(triple) = triple else { return };
        let paths = LISTS.map(|list| [parent, &[list]].concat());
        let values = |list: usize| {
            let numbered = items(triple, &[LISTS[list]]).enumerate();
            numbered.filter_map(|(index, item)| Some((item.as_string()?, index)))
        };
        // The two short lists are kept and sorted. The long one is only walked, once.
        let mut earlier = Vec::<Vec<_>>::new();
        for (list, path) in paths.iter().enumerate() {
            let mut cursors = vec![0; list];
            let mut previous = None::<Cow<str>>;
            for (value, index) in values(list) {
                if !self.in_order(path, previous.as_deref(), &value, index) {
                    cursors.fill(0);
                }
                if sdk_strings.contains(&value) {
                    let message = "this surface value is an SDK's name or version";
                    self.report_item(Code::SdkLeak, path, index, message.to_owned());
                }
                for (other, (sorted, cursor)) in earlier.iter().zip(&mut cursors).enumerate() {
                    if skip_to(sorted, cursor, &value) {
                        let message = format!("`{value}` is also in `{}`", LISTS[other]);
                        self.report_item(Code::Overlap, path, index, message);
                    }
                }
                previous = Some(value);
            }
            if list + 1 < LISTS.len() {
                earlier.push(values(list).map(|(value, _)| value).collect());
                earlier[list].sort();
            }
        }
    }

    fn in_order(&mut self, path: &[&str], before: Option<&str>, value: &str, index: usize) -> bool {
        let Some(later) = before.filter(|before| *before > value) else { return true };
        let message = format!("`{value}` is out of order: it belongs before `{later}`");
        self.report_item(Code::Unsorted, path, index, message);
        false
    }

    fn same_runtime(&mut self) {
        let root = self.root;
        self.changes(at(root, &["binding_ids"]), &["binding_ids"], &[]);
        let path = ["policy_outcomes", "changed"];
        let shared = items(root, &["binding_ids", "unchanged"]).filter_map(|id| id.as_string());
        let shared = HashSet::<_>::from_iter(shared);
        let mut previous = None::<Cow<str>>;
        for (index, outcome) in items(root, &path).enumerate() {
            let Some(id) = text(outcome, &["tool_call_id"]) else { continue };
            self.in_order(&path, previous.as_deref(), &id, index);
            if !shared.contains(&id) {
                let message = format!("`{id}` is not a binding of both runs");
                self.report_item(Code::Contradiction, &path, index, message);
            }
            if text(outcome, &["base"]) == text(outcome, &["head"]) {
                let message = "this outcome did not change".to_owned();
                self.report_item(Code::Contradiction, &path, index, message);
            }
            previous = Some(id);
        }

        let differs = |parent: &[&str]| {
            LISTS[..2].iter().any(|list| length(root, &[parent, &[list]].concat()) > 0)
        };
        let calls_differ = differs(&["binding_ids"]) || length(root, &path) > 0;
        if !calls_differ && differs(&["surface", Category::Decisions.as_str()]) {
            let message = "`policy_decisions` changed, but no binding or outcome did";
            self.report(Code::InconsistentOutcomes, &path, message);
        }
        let identical =
            !calls_differ && !Category::spellings().any(|category| differs(&["surface", category]));
        let clean =
            text(root, &["status"]).is_some_and(|status| status == Status::Clean.to_string());
        if (length(root, &["notes"]) > 0) != (identical && clean) {
            let message = "the note belongs exactly in a clean diff in which nothing differs";
            self.contradiction(&["notes"], message);
        }
    }

    fn verdict(&mut self) {
        let root = self.root;
        let due = Outcome::of(length(root, &["findings"]), length(root, &["gaps"]));
        self.expect("verdict", due, "its findings and gaps");
        for list in ["findings", "gaps", "notices", "removed"] {
            let count = at(root, &["counts", list]).and_then(|count| count.as_number()?.as_u64());
            let due = length(root, &[list]);
            if count.is_some_and(|count| count != due as u64) {
                self.contradiction(&["counts", list], format!("`{list}` has {due} entries"));
            }
            for (index, finding) in items(root, &[list]).enumerate() {
                let [code, kind, value, stated] =
                    ["code", "kind", "value", "fingerprint"].map(|key| text(finding, &[key]));
                if let (Some(code), Some(value), Some(stated)) = (code, value, stated)
                    && stated != fingerprint(&code, &kind.unwrap_or_default(), &value)
                {
                    let message = "this is not the fingerprint of this code, kind and value";
                    self.contradiction(&[list, &index.to_string(), "fingerprint"], message);
                }
            }
        }
    }

    fn suite(&mut self) {
        let has_gaps = length(self.root, &["gaps"]) > 0;
        let mut worst = if has_gaps { Grade::Inconclusive } else { Grade::Pass };
        for (index, scenario) in items(self.root, &["scenarios"]).enumerate() {
            let index = index.to_string();
            let grade = |path| text(scenario, path).and_then(|word| Grade::parse(&word));
            let Some(stated) = grade(&["outcome"]) else { continue };
            worst = worst.max(stated);
            let follows = match grade(&["verdict", "verdict"]) {
                Some(due) => stated == due,
                None => matches!(stated, Grade::Inconclusive | Grade::Error),
            };
            if !follows {
                let message = "this is not the outcome of its verdict";
                self.contradiction(&["scenarios", &index, "outcome"], message);
            }
            let own = at(scenario, &["verdict"]).map(|verdict| check(Schema::Verdict, verdict));
            for mut violation in own.unwrap_or_default() {
                violation.path.splice(..0, ["scenarios", &index, "verdict"].map(str::to_owned));
                self.found.push(violation);
            }
        }
        self.expect("verdict", worst, "its scenarios and gaps");
    }

    fn receipt(&mut self) {
        let is_first_version =
            text(self.root, &["schema"]).is_some_and(|name| name == ReceiptVersion::V1.as_str());
        if !is_first_version && at(self.root, &["result", "content_sha256"]).is_none() {
            self.report(Code::MissingField, &["result"], "it lacks `content_sha256`");
        }
        for file in ["config", "lock"] {
            let stated =
                text(self.root, &[file, "sha256"]).and_then(|digest| Digest::parse(&digest));
            let actual = text(self.root, &[file, "text"]).map(|text| Digest::of(text.as_bytes()));
            if stated.zip(actual).is_some_and(|(stated, actual)| stated != actual) {
                let message = format!("this is not the digest of the {file} in the receipt");
                self.contradiction(&[file, "sha256"], message);
            }
        }
        let (bases, has_lock) =
            (length(self.root, &["bases"]), text(self.root, &["lock", "text"]).is_some());
        match text(self.root, &["job"]).as_deref() {
            Some("gate") if (bases == 0) != has_lock => {
                self.contradiction(&["bases"], "a gate has either bases or a lock")
            }
            Some(job) if job != "gate" && bases != 1 => {
                self.contradiction(&["bases"], "a diff has exactly one base")
            }
            _ => {}
        }
    }
}

/// Moves a cursor in a sorted list up to `value`, and says whether the list has it.
fn skip_to(sorted: &[Cow<str>], cursor: &mut usize, value: &str) -> bool {
    if *cursor == 0 {
        *cursor = sorted.partition_point(|other| other.as_ref() < value);
    }
    while let Some(other) = sorted.get(*cursor) {
        match other.as_ref().cmp(value) {
            Ordering::Less => *cursor += 1,
            order => return order.is_eq(),
        }
    }
    false
}
