//! One record of a bundle's kernel layer.

use crate::diagnostic::Snippet;
use crate::kind::Kind;
use crate::text::Word;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[serde(into = "&str")]
#[strum(serialize_all = "snake_case")]
pub enum EventKind {
    #[strum(serialize = "openat")]
    Open,
    Connect,
    Exec,
    #[strum(serialize = "sendto")]
    SendTo,
    #[strum(serialize = "sendmsg")]
    SendMsg,
    FileBlocked,
    ConnectBlocked,
}

impl EventKind {
    /// Returns the `event_type` that goes with this `kind`.
    pub fn number(self) -> u64 {
        match self {
            Self::Open => 1,
            Self::Connect => 2,
            Self::Exec => 4,
            Self::SendTo => 6,
            Self::SendMsg => 7,
            Self::FileBlocked => 10,
            Self::ConnectBlocked => 20,
        }
    }

    pub fn from_number(number: u64) -> Option<Self> {
        Self::all().find(|kind| kind.number() == number)
    }

    /// Returns what such an event is, unless it is known to write.
    pub fn plain_kind(self) -> Kind {
        match self {
            Self::Open | Self::FileBlocked => Kind::Read,
            Self::Exec => Kind::Exec,
            Self::Connect | Self::SendTo | Self::SendMsg | Self::ConnectBlocked => Kind::Endpoint,
        }
    }

    pub fn is_blocked(self) -> bool {
        matches!(self, Self::FileBlocked | Self::ConnectBlocked)
    }
}

/// A kernel event without its value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct KernelEvent {
    pub line: u32,
    pub pid: Option<u32>,
    pub kind: EventKind,
    /// Whether it writes; `None` where the event does not say.
    pub writes: Option<bool>,
    pub success: Option<bool>,
}

impl KernelEvent {
    /// Returns the fields that matter, at the event's line. Layers are streamed, so the line itself
    /// is gone.
    pub fn snippet(self, file: &str, value: &str) -> Snippet {
        let pid = self.pid.map(|pid| format!("pid {pid}: ")).unwrap_or_default();
        let access = self.writes.map(|writes| if writes { " for writing" } else { " for reading" });
        let status = self.success.map(|success| if success { ", succeeded" } else { ", failed" });
        let after: String = access.into_iter().chain(status).collect();
        Snippet::abridged(file, self.line, &format!("{pid}{} ", self.kind), value, &after)
    }
}
