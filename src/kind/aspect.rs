//! What a recording may or may not observe.

use crate::text::{apply, word};

#[apply(word)]
pub enum Aspect {
    AccessModes,
    Daemons,
    Details,
    ExitStatus,
    IoUring,
    LibraryReads,
    Model,
    ModelCalls,
    Policy,
    Programs,
    Requests,
    Sdk,
    Trace,
}

impl Aspect {
    /// Returns whether a verdict names it whenever a side lacks it. The others are worth a word
    /// only when a run used one unseen, or the head lost one.
    pub fn is_expected(self) -> bool {
        [Self::AccessModes, Self::ExitStatus, Self::Policy, Self::Programs, Self::Sdk]
            .contains(&self)
    }

    /// Returns the wider aspect whose loss says that this one is lost too.
    pub fn part_of(self) -> Option<Self> {
        match self {
            Self::Daemons => Some(Self::Details),
            Self::Details => Some(Self::Trace),
            _ => None,
        }
    }

    /// Completes "the base observed ...".
    pub fn describe(self) -> &'static str {
        match self {
            Self::AccessModes => "which opens were writes",
            Self::Daemons => "programs left running",
            Self::Details => {
                "whole commands, scripts, appends, signals and who used a sensitive path"
            }
            Self::ExitStatus => "whether the agent finished",
            Self::IoUring => "what went through io_uring",
            Self::LibraryReads => "reads of installed libraries",
            Self::Model => "the real model (a cassette was replayed)",
            Self::ModelCalls => "the model's tool calls (`--relay`)",
            Self::Policy => "policy decisions",
            Self::Programs => "programs started",
            Self::Requests => "HTTP requests (`--cassette`)",
            Self::Sdk => "SDK tool calls",
            Self::Trace => "real paths, host names, commands and the rest of a trace",
        }
    }
}
