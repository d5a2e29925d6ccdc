//! The kernel layer, which can have millions of events.

use std::ops::Range;

use serde::Deserialize;

use super::super::envelope::Envelope;
use super::{Category, Surface};
use crate::diagnostic::{Problem, Problems, Source};
use crate::json::{Node, ParsedJson};
use crate::kind::Kind;
use crate::run::{EventKind, KernelEvent, Member};
use crate::text::{Word, apply, snake_word, word};

#[apply(snake_word)]
pub enum AccessMode {
    Read,
    Write,
    ReadWrite,
    Unknown,
}

#[apply(word)]
pub enum OperationFlag {
    Create,
    Truncate,
    Append,
    Exclusive,
}

impl OperationFlag {
    /// Returns whether an open with this flag is a write, whatever its mode.
    pub fn changes_the_file(self) -> bool {
        matches!(self, Self::Create | Self::Truncate)
    }
}

#[apply(word)]
pub enum OpenStatus {
    Success,
    Error,
}

/// For each value, the first event of each sort that touched it.
#[derive(Debug, Default)]
pub struct KernelLayer {
    /// Each with the place of its value in `values`. Once the layer is [finished](Self::finish), they
    /// are in the order of those.
    kept: Vec<(Range<usize>, KernelEvent)>,
    values: String,
    /// How many were left when repeats were last dropped.
    distinct: usize,
    pub events: usize,
    pub opens: usize,
    pub opens_without_mode: usize,
    /// Events of an unknown kind, or with no value.
    pub unread: usize,
}

struct Fields<'a> {
    line: u32,
    kind: EventKind,
    value: &'a str,
    pid: Option<u32>,
    status: Option<OpenStatus>,
    mode: Option<AccessMode>,
    changes_the_file: bool,
}

impl KernelLayer {
    /// Takes in one record. It fails if the text is not JSON.
    pub(in crate::bundle) fn read(
        &mut self,
        text: Source,
        envelope: &mut Envelope,
    ) -> Result<Problems, Problem> {
        if let Some(fields) = envelope.settled_run_id().and_then(|id| UsualEvent::read(text, id)) {
            self.events += 1;
            self.add(&fields);
            return Ok(Vec::new());
        }
        let record = ParsedJson::parse(text)?;
        self.events += 1;
        if let Some(root) = envelope.open(&record) {
            match Fields::read(root) {
                Some(fields) => self.add(&fields),
                None => self.unread += 1,
            }
        }
        Ok(record.into_problems())
    }

    /// Sorts the events, and keeps the first of those that say the same. Their values are then laid
    /// out in that order, which spares each later pass over them a cache miss for each.
    pub(in crate::bundle) fn finish(&mut self) {
        let unordered = std::mem::take(&mut self.values);
        self.kept.sort_by_key(|kept| identity(&unordered, kept));
        self.values.reserve_exact(unordered.len());
        for (place, _) in &mut self.kept {
            let start = self.values.len();
            self.values.push_str(&unordered[place.clone()]);
            *place = start..self.values.len();
        }
        self.kept.dedup_by_key(|kept| identity(&self.values, kept));
        self.distinct = self.kept.len();
    }

    pub fn kept(&self) -> impl ExactSizeIterator<Item = (&str, KernelEvent)> {
        self.kept.iter().map(|(place, event)| (&self.values[place.clone()], *event))
    }

    /// Returns the surface's values of one category that no event has, each with its offset.
    pub fn unwitnessed<'s>(
        &self,
        surface: &'s Surface,
        category: Category,
    ) -> impl Iterator<Item = (&'s str, Option<u32>)> {
        let of_category =
            self.kept().filter(move |(_, event)| event.kind.plain_kind() == category.plain_kind());
        let mut witnessed = of_category.map(|(value, _)| value).peekable();
        surface.placed(category).filter(move |(value, _)| {
            while witnessed.next_if(|known| known < value).is_some() {}
            witnessed.next_if_eq(value).is_none()
        })
    }

    fn add(&mut self, fields: &Fields) {
        if fields.kind == EventKind::Open {
            self.opens += 1;
            self.opens_without_mode += usize::from(fields.mode.is_none());
        }
        let start = self.values.len();
        self.values.push_str(fields.value);
        self.kept.push((start..self.values.len(), fields.event()));
        // Memory grows with what is distinct, however often it repeats.
        if self.kept.len() >= 4 * self.distinct + 4096 {
            self.finish();
        }
    }
}

impl<'a> Fields<'a> {
    /// Reads any record, noting on it what is wrong.
    fn read(record: Node<'a>) -> Option<Self> {
        let by_number = || EventKind::from_number(record.get("event_type")?.as_count()?);
        let kind = match record.optional("kind") {
            Some(kind) => EventKind::parse(kind.string()?).or_else(by_number),
            None => EventKind::from_number(record.required("event_type")?.count()?),
        };
        let value = record.text("value");
        let (kind, value) = (kind?, value?);
        let flags = record.optional("operation_flags").and_then(Node::items).into_iter().flatten();
        Some(Self {
            line: record.line(),
            kind,
            value,
            pid: record.optional("pid").and_then(Node::count).and_then(|pid| pid.try_into().ok()),
            status: record.optional("status").and_then(Node::word),
            mode: record.optional("access_mode").and_then(Node::word),
            changes_the_file: changes_the_file(flags.filter_map(Node::string)),
        })
    }

    fn event(&self) -> KernelEvent {
        let by_mode = self.mode.map(|mode| mode != AccessMode::Read);
        let writes = if self.changes_the_file { Some(true) } else { by_mode };
        KernelEvent {
            line: self.line,
            pid: self.pid,
            kind: self.kind,
            writes: if self.kind.plain_kind() == Kind::Read { writes } else { None },
            success: self.status.map(|status| status == OpenStatus::Success),
        }
    }
}

/// Two events with the same identity say the same of one value.
fn identity<'v>(
    values: &'v str,
    (place, event): &(Range<usize>, KernelEvent),
) -> impl Ord + use<'v> {
    (&values.as_bytes()[place.clone()], event.kind, event.writes, event.success)
}

fn changes_the_file<'a>(flags: impl IntoIterator<Item = &'a str>) -> bool {
    flags.into_iter().filter_map(OperationFlag::parse).any(OperationFlag::changes_the_file)
}

/// An event exactly as the two recorders write it, which is read without building a tree. serde
/// refuses a repeated or an unknown key, and whatever it refuses is left to [`Fields::read`].
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "the unused fields are named so that they are not unknown")]
struct UsualEvent<'a> {
    schema: &'a str,
    run_id: &'a str,
    seq: u64,
    pid: u32,
    event_type: u64,
    kind: &'a str,
    value: &'a str,
    syscall: Option<&'a str>,
    flags: Option<i64>,
    mode: Option<i64>,
    return_value: Option<i64>,
    access_mode: Option<&'a str>,
    #[serde(default)]
    operation_flags: Vec<&'a str>,
    status: Option<&'a str>,
}

impl<'a> UsualEvent<'a> {
    fn read(record: Source<'a>, run_id: &str) -> Option<Fields<'a>> {
        let event: Self = serde_json::from_str(record.text).ok()?;
        // serde would also take a list for a struct.
        let is_ours = record.text.starts_with('{') && event.schema == Member::Kernel.schema();
        if !is_ours || event.run_id != run_id {
            return None;
        }
        Some(Fields {
            line: record.line(),
            kind: EventKind::parse(event.kind)?,
            value: event.value,
            pid: Some(event.pid),
            status: event.status.map(str::parse).transpose().ok()?,
            mode: event.access_mode.map(str::parse).transpose().ok()?,
            changes_the_file: changes_the_file(event.operation_flags),
        })
    }
}
