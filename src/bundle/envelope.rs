//! The two fields that every record of a bundle has: its schema and its run id.

use super::reader::ReadFor;
use crate::diagnostic::{Located, Problem, problem};
use crate::json::{Node, ParsedJson};
use crate::run::Member;

/// Checks the records of one file.
pub struct Envelope<'a> {
    member: Member,
    purpose: ReadFor<'a>,
    /// The first run id, and the first that differs from it.
    pub run_ids: Vec<Located<String>>,
}

impl<'a> Envelope<'a> {
    pub fn new(member: Member, purpose: ReadFor<'a>) -> Self {
        Self { member, purpose, run_ids: Vec::new() }
    }

    /// Returns the record's fields, unless it is not the record that it should be.
    pub fn open<'d>(&mut self, record: &'d ParsedJson) -> Option<Node<'d>> {
        let root = record.root();
        let schema = root.required("schema")?;
        let (found, expected) = (schema.string()?, self.member.schema());
        if found != expected {
            schema.report_labelled(&format!("expected {expected}"), |_, file| {
                problem!(UnknownSchema, "{file} has the schema {found}")
            });
            return None;
        }
        self.note_run_id(root);
        if let ReadFor::Inspect(inspect) = self.purpose {
            inspect(self.member, record);
        }
        Some(root)
    }

    /// Returns a run id such that a record with it, and with the right schema, need not be opened.
    pub fn settled_run_id(&self) -> Option<&str> {
        if self.is_inspecting() { None } else { Some(&self.run_ids.first()?.value) }
    }

    pub fn is_inspecting(&self) -> bool {
        matches!(self.purpose, ReadFor::Inspect(_))
    }

    fn note_run_id(&mut self, root: Node) -> Option<()> {
        let read = if self.member.is_ndjson() { Node::optional } else { Node::required };
        let node = read(root, "run_id")?;
        let id = node.string()?;
        if id.is_empty() {
            return node.wrong_type("a name, not an empty string");
        }
        if self.run_ids.len() < 2 && self.run_ids.first().is_none_or(|first| first.value != id) {
            self.run_ids.push(Located { value: id.to_owned(), at: node.snippet() });
        }
        Some(())
    }
}

pub fn run_id_mismatch(usual: &Located<String>, other: &Located<String>) -> Problem {
    problem!(
        RunIdMismatch,
        "{} is from the run {}, not from {}",
        other.at.file,
        other.value,
        usual.value
    )
    .at([other.at.label("this run"), usual.at.label("is not this run")])
}
