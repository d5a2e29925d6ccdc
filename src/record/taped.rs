//! What a run's cassette comes to, once the run has ended.

use super::relay::{Tape, locked};
use crate::cassette::{Cassette, Played};
use crate::run::{Shortfall, ShortfallCause};
use crate::secret::Mask;
use crate::text::{first_few, plural, visible};

/// How many reasons a gap gives, and how many new lines are shown of each part.
const SHOWN: usize = 5;
const LONGEST_LINE: usize = 300;

#[derive(Default)]
pub struct Taped {
    pub recorded: Option<Cassette>,
    pub had_secret: bool,
    pub played: Played,
}

impl Taped {
    pub fn of(tape: &Tape, mask: &Mask) -> Self {
        match tape {
            Tape::None => Self::default(),
            Tape::Recording(recorder) => {
                let (recorded, had_secret) = locked(recorder).finish(mask).unzip();
                Self { recorded, had_secret: had_secret == Some(true), ..Self::default() }
            }
            Tape::Replaying(player) => Self { played: locked(player).finish(), ..Self::default() },
        }
    }

    pub fn shortfalls(&self) -> Vec<Shortfall> {
        let Played { mismatches, stale, .. } = &self.played;
        let each = [
            (ShortfallCause::CassetteMismatch, mismatches.clone()),
            (ShortfallCause::CassetteStale, Vec::from_iter(stale.clone())),
        ];
        let with_reasons = each.into_iter().filter(|(_, reasons)| !reasons.is_empty());
        let detail = |reasons: Vec<String>| first_few(SHOWN, reasons.into_iter()).join("; ");
        with_reasons.map(|(cause, reasons)| Shortfall { cause, detail: detail(reasons) }).collect()
    }

    /// Returns notes on the lines that the cassette lacks. They are for the user alone, since a
    /// bundle holds no prompt.
    pub fn new_lines(&self, mask: &Mask) -> Vec<String> {
        let start = |line: &str| String::from_iter(mask.apply(line).chars().take(LONGEST_LINE));
        let mut notes = Vec::new();
        for (part, lines) in &self.played.new_lines {
            let (count, part) = (plural(lines.len(), "line"), visible(part));
            notes.push(format!("the cassette was not recorded with {count} of {part}:"));
            let shown = lines.iter().map(|line| format!("+ {}", visible(&start(line))));
            notes.extend(first_few(SHOWN, shown).iter().map(|line| format!("  {line}")));
        }
        notes
    }
}
