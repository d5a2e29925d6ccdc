//! One thing that a run did, whichever file of its bundle says so.

use std::sync::Arc;

use super::{ActRecord, Detail, KernelEvent, Member, Reach, Use, Uses};
use crate::diagnostic::{Snippet, Source};
use crate::kind::{Access, Kind, Manner, Manners, Syntax};
use crate::knowledge::is_sensitive;

#[derive(Debug, Clone)]
pub struct Act {
    pub kind: Kind,
    /// What was acted on. In a [`Run`](super::Run), this is its one spelling.
    pub value: Arc<str>,
    /// As the process named it, or the log wrote it.
    pub raw: Arc<str>,
    pub reach: Reach,
    pub role: Role,
    pub witness: Witness,
}

/// What an act counts as. A `never` rule sees every act, whatever its role.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Capability,
    /// A call of a tool that the agent's own policy always denied.
    Denied,
    /// It adds nothing: connecting to the run's own listener, or the surface's entry for an event.
    Incidental,
    /// It is known in more detail than the other side's acts, so it is not compared.
    Uncompared,
}

/// The record that shows an act.
#[derive(Debug, Clone)]
pub enum Witness {
    Kernel(KernelEvent),
    Sdk {
        line: u32,
    },
    Policy {
        line: u32,
    },
    Trace {
        line: u32,
        pid: Option<u32>,
        record: Box<ActRecord>,
    },
    /// The surface lists it, at this offset if it does so without escapes. Nothing says how it went.
    Surface {
        offset: Option<u32>,
    },
}

impl Act {
    /// Returns an act that is not yet spelled.
    pub fn new(kind: Kind, raw: &str, witness: Witness) -> Self {
        let raw = Arc::<str>::from(raw);
        let reach = match witness.success() {
            _ if witness.is_block() => Reach::Blocked,
            Some(false) => Reach::Failed,
            Some(true) | None => Reach::Done,
        };
        Self { kind, value: raw.clone(), raw, reach, role: Role::Capability, witness }
    }

    pub fn traced(record: ActRecord, line: u32, pid: Option<u32>) -> Self {
        let (kind, raw) = (record.kind, record.named.as_ref().unwrap_or(&record.value).clone());
        let role = if record.incidental { Role::Incidental } else { Role::Capability };
        Self { role, ..Self::new(kind, &raw, Witness::Trace { line, pid, record: record.into() }) }
    }

    /// Returns who did it, to which real path, and the rest of what only a trace tells.
    pub fn record(&self) -> Option<&ActRecord> {
        if let Witness::Trace { record, .. } = &self.witness { Some(record) } else { None }
    }

    /// Returns who used a sensitive path, if the run tells: the tool whose input named it, and the
    /// programs that led to the act. It is empty for the command's own process.
    pub fn user(&self) -> Option<&str> {
        self.record()?.user.as_deref()
    }

    pub fn manner(&self) -> Option<Manner> {
        self.record()?.manner.or(self.has(Detail::Appends).then_some(Manner::Append))
    }

    pub fn has(&self, detail: Detail) -> bool {
        self.record().is_some_and(|record| record.details.contains(&detail))
    }

    /// Returns whether its path is sensitive, under any name that it went by.
    pub fn is_sensitive(&self) -> bool {
        let mut names = self.record().into_iter().flat_map(ActRecord::names);
        is_sensitive(self.kind, &self.value)
            || names.any(|name| is_sensitive(self.kind, name))
            || self.has(Detail::ChangesTheGate)
    }

    pub fn kernel_event(&self) -> Option<KernelEvent> {
        if let Witness::Kernel(event) = self.witness { Some(event) } else { None }
    }

    pub fn is_only_listed(&self) -> bool {
        matches!(self.witness, Witness::Surface { .. })
    }

    pub fn as_use(&self) -> Use<'_> {
        let manners = Manners::of(self.record().and_then(|record| record.manner));
        Use { kind: self.kind, value: &self.value, reach: self.reach, manners }
    }

    pub fn is_capability(&self) -> bool {
        self.role == Role::Capability
    }

    /// Returns whether its record says that it worked, which [`Reach::Done`] only supposes.
    pub fn succeeded(&self) -> bool {
        self.witness.success() == Some(true)
    }

    /// Returns whether it read or wrote a file, if its record says.
    pub fn access(&self) -> Option<Access> {
        match self.witness {
            Witness::Kernel(event) => {
                event.writes.map(|writes| if writes { Access::Write } else { Access::Read })
            }
            Witness::Trace { .. } if self.kind.syntax() == Syntax::File => {
                Some(self.kind.row().access)
            }
            _ => None,
        }
    }

    /// Returns whether it is evidence of a capability of this kind on its value.
    pub fn shows(&self, kind: Kind) -> bool {
        let is_blocked_attempt = self.witness.is_block() && self.kind.key() == kind.key();
        self.kind == kind || self.kind.row().implies == Some(kind) || is_blocked_attempt
    }

    /// Shows its record, in the file that messages call `file`.
    pub(super) fn snippet(&self, file: &str, surface_text: &str) -> Option<Snippet> {
        let raw = &self.raw;
        Some(match &self.witness {
            Witness::Kernel(event) => event.snippet(file, raw),
            Witness::Sdk { line } => Snippet::abridged(file, *line, "tool call ", raw, ""),
            Witness::Policy { line } => Snippet::abridged(file, *line, "decision ", raw, ""),
            Witness::Trace { line, pid, record } => {
                let pid = pid.map(|pid| format!("pid {pid}: ")).unwrap_or_default();
                let before = format!("{pid}{} ", self.kind);
                let manner = record.manner.map(|manner| format!(" as {manner}"));
                let after = manner.unwrap_or_default() + record.result.describe();
                Snippet::abridged(file, *line, &before, raw, &after)
            }
            Witness::Surface { offset } => {
                let start = (*offset)? as usize;
                Source::new(file, surface_text).snippet(start - 1..start + raw.len() + 1)
            }
        })
    }
}

/// Returns how far some acts on one value got, as each kind of capability.
pub fn uses_of<'a>(acts: impl Iterator<Item = &'a Act>) -> Uses {
    let mut uses = Uses::default();
    for act in acts.filter(|act| act.is_capability()) {
        uses.raise(act.kind, act.reach);
        uses.reads_apart |= act.has(Detail::ReadsEarlierContent);
    }
    uses
}

/// Returns the manners of some acts on one value, taken together.
pub fn manners_of<'a>(acts: impl Iterator<Item = &'a Act>) -> Manners {
    acts.map(|act| act.as_use().manners).reduce(Manners::and).unwrap_or_default()
}

impl Witness {
    /// Returns whether the act worked, if this record says.
    pub fn success(&self) -> Option<bool> {
        match self {
            Self::Kernel(_) if self.is_block() => Some(false),
            Self::Kernel(event) => event.success,
            Self::Trace { record, .. } => record.result.success(),
            Self::Sdk { .. } | Self::Policy { .. } | Self::Surface { .. } => None,
        }
    }

    pub fn is_block(&self) -> bool {
        matches!(self, Self::Kernel(event) if event.kind.is_blocked())
    }

    pub fn file(&self) -> Member {
        match self {
            Self::Kernel(_) => Member::Kernel,
            Self::Sdk { .. } => Member::Sdk,
            Self::Policy { .. } => Member::Policy,
            Self::Trace { .. } => Member::Trace,
            Self::Surface { .. } => Member::Surface,
        }
    }

    pub fn pid(&self) -> Option<u32> {
        match *self {
            Self::Kernel(KernelEvent { pid, .. }) | Self::Trace { pid, .. } => pid,
            Self::Sdk { .. } | Self::Policy { .. } | Self::Surface { .. } => None,
        }
    }

    pub fn line(&self) -> Option<u32> {
        match *self {
            Self::Kernel(KernelEvent { line, .. })
            | Self::Sdk { line }
            | Self::Policy { line }
            | Self::Trace { line, .. } => Some(line),
            Self::Surface { .. } => None,
        }
    }
}
