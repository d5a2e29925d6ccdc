//! What a run's cassette comes to, once the run has ended.

use super::relay::{Tape, locked};
use crate::cassette::{Cassette, Played};
use crate::run::{Shortfall, ShortfallCause};
use crate::secret::Mask;
use crate::text::{plural, visible};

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
        with_reasons
            .map(|(cause, reasons)| Shortfall { cause, detail: first_few(reasons).join("; ") })
            .collect()
    }

    /// For the user alone, since a bundle holds no prompt.
    pub fn new_lines(&self, mask: &Mask) -> Vec<String> {
        let mut notes = Vec::new();
        for (part, lines) in &self.played.new_lines {
            notes.push(format!(
                "the cassette was not recorded with {} of {}:",
                plural(lines.len(), "line"),
                visible(part)
            ));
            let shown = lines.iter().map(|line| {
                format!(
                    "+ {}",
                    visible(&String::from_iter(mask.apply(line).chars().take(LONGEST_LINE)))
                )
            });
            notes.extend(first_few(shown.collect()).iter().map(|line| format!("  {line}")));
        }
        notes
    }
}

fn first_few(mut all: Vec<String>) -> Vec<String> {
    let more = all.split_off(all.len().min(SHOWN)).len();
    all.extend((more > 0).then(|| format!("and {more} more")));
    all
}
