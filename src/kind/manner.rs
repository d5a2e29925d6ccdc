//! What an act did, where its kind and its value leave that open. A base grants only the manners that
//! it had.

use std::fmt;

use strum::VariantArray;

use crate::text::{Word, apply, word};

// This follows `as` in a lock and in a rule.
#[apply(word)]
pub enum Manner {
    // Writes that leave what was in the file. Any other write has no manner, and grants these too.
    Append,
    // It sets the times, or makes the file if that is missing.
    Touch,
    Mode,
    // The owner, the flags or an extended attribute.
    Attributes,

    // A command that only says what it would do, or prints its help. The real one grants it too.
    DryRun,

    // Mode changes.
    SetUserId,
    SetGroupId,
    WritableByAll,
    // A secret that the group or everyone may now use.
    OpenToOthers,
    Owner,

    // What is done to another process, besides a signal. To trace includes using its memory or its files.
    Trace,
    Limit,
    Priority,

    // Signals, in the order of their numbers on x86-64 and arm64.
    Sighup,
    Sigint,
    Sigquit,
    Sigill,
    Sigtrap,
    Sigabrt,
    Sigbus,
    Sigfpe,
    Sigkill,
    Sigusr1,
    Sigsegv,
    Sigusr2,
    Sigpipe,
    Sigalrm,
    Sigterm,
    Sigstkflt,
    Sigchld,
    Sigcont,
    Sigstop,
    Sigtstp,
    Sigttin,
    Sigttou,
    Sigurg,
    Sigxcpu,
    Sigxfsz,
    Sigvtalrm,
    Sigprof,
    Sigwinch,
    Sigio,
    Sigpwr,
    Sigsys,
    // Any real-time signal.
    Sigrt,
}

impl Manner {
    /// Returns the manner of sending the signal with this number, which is at least 1.
    pub fn of_signal(number: usize) -> Self {
        let signals = &Self::VARIANTS[Self::Sighup as usize..];
        signals.get(number.wrapping_sub(1)).copied().unwrap_or(Self::Sigrt)
    }
}

/// A set of manners. Some acts on one value have none if any of those acts was the full one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Manners(u64);

impl Manners {
    pub fn of(manner: Option<Manner>) -> Self {
        Self(manner.map_or(0, |manner| 1 << manner as u8))
    }

    pub fn contains(self, manner: Manner) -> bool {
        self.0 & Self::of(Some(manner)).0 != 0
    }

    pub fn is_empty(&self) -> bool {
        self.0 == 0
    }

    /// Returns those of both sets of acts together.
    pub fn and(self, other: Self) -> Self {
        if self.is_empty() || other.is_empty() { Self(0) } else { Self(self.0 | other.0) }
    }

    /// Returns whether these acts did anything that those others did not.
    pub fn go_beyond(self, others: Self) -> bool {
        self.and(others) != others
    }

    pub fn iter(self) -> impl Iterator<Item = Manner> {
        Manner::all().filter(move |&manner| self.contains(manner))
    }
}

impl Extend<Manner> for Manners {
    fn extend<I: IntoIterator<Item = Manner>>(&mut self, manners: I) {
        for manner in manners {
            self.0 |= Self::of(Some(manner)).0;
        }
    }
}

/// Shows them as `touch, mode`.
impl fmt::Display for Manners {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.iter().map(Manner::as_str)).join(", "))
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::Manner::{self, *};

    #[test]
    fn a_signal_has_the_name_that_linux_gives_its_number() {
        let numbers =
            [libc::SIGHUP, libc::SIGKILL, libc::SIGTERM, libc::SIGURG, libc::SIGSYS, 32, 64];
        let manners = numbers.map(|number| Manner::of_signal(number as usize));
        assert_eq!(manners, [Sighup, Sigkill, Sigterm, Sigurg, Sigsys, Sigrt, Sigrt]);
    }
}
