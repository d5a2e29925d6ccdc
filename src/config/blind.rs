//! `never` rules that cannot see what they forbid.

use super::{Access, Config, Effect, Hit};
use crate::model::{Category, Kind, Roots, is_noise, runner_drops};
use crate::source::{Code, Problem};

/// What made the bundles that a config is applied to.
#[derive(Debug, Clone, Copy)]
pub enum Recorder {
    Own,
    Runner { programs: bool },
}

impl Config {
    /// Each `never` pattern that a recorder's bundles cannot match, with its warning.
    pub fn blind_spots(&self, recorder: Recorder, roots: &Roots) -> Vec<(Hit, Problem)> {
        let paths = self.patterns(Effect::Never).filter(|(_, it)| Kind::of(it.category).is_path());
        let reasons = paths.filter_map(|(hit, pattern)| {
            let samples = pattern.samples().map(|sample| roots.unroot(&sample).unwrap_or(sample));
            let all = |unseen: fn(&str) -> bool| samples.iter().all(|sample| unseen(sample));
            let reads = self.rules[hit.rule].access == Access::Read;
            let anchored =
                ["/", "<", "**", "{"].iter().any(|start| pattern.text.starts_with(start));
            let reason = match (pattern.category, recorder) {
                _ if !anchored => {
                    "it matches only relative paths; start it with `/`, `**/` or a root"
                }
                (Category::Programs, Recorder::Runner { programs: false }) => {
                    "Assay-Runner does not record programs"
                }
                (Category::Files, Recorder::Runner { .. }) if all(runner_drops) => {
                    "Assay-Runner drops every open there"
                }
                (Category::Files, Recorder::Own) if reads && all(is_noise) => {
                    "`assay-diff record` leaves out reads there by default"
                }
                _ => return None,
            };
            let problem = Problem::new(
                Code::BlindNever,
                format!("`never` cannot see `{}`: {reason}", pattern.text),
            );
            Some((hit, problem.at([self.snippet(&pattern.span).label("gives no protection")])))
        });
        reasons.collect()
    }
}
