//! The projection behind the two frozen v0 diffs: canonicalization and set difference.

mod declared;
#[cfg(test)]
mod properties;

use std::collections::BTreeMap;

pub use self::declared::check_given;
use super::{Changes, Preconditions, Status, preconditions};
use crate::bundle::Bundle;
use crate::bundle::v0::Surface;
pub use crate::bundle::v0::{ByCategory, Category, Sdk};
use crate::diagnostic::{Problem, Problems, both, problem, unless};
use crate::kind::Kind;
use crate::knowledge::is_sensitive;
use crate::parallel::side_by_side;
use crate::run::{Declaration, Member, RunInfo, Runtime, Side, Soundness};
use crate::text::Word;

/// What a path's work-dir prefix becomes.
const WORK_MARK: &str = "<work>/";

/// Two runs that may be compared.
#[derive(Debug)]
pub struct Projection {
    pub base: RunInfo,
    pub head: RunInfo,
    /// `None` for a same-runtime diff.
    pub runtimes: Option<[RuntimeSide; 2]>,
    base_surface: Surface,
    head_surface: Surface,
}

#[derive(Debug, Clone)]
pub struct RuntimeSide {
    pub runtime: Runtime,
    pub sdk: Sdk,
}

/// A tool call that both runs have, with different decisions.
#[derive(Debug, serde::Serialize)]
pub struct ChangedOutcome<'a> {
    pub tool_call_id: &'a str,
    pub base: Option<&'a str>,
    pub head: Option<&'a str>,
}

impl Projection {
    pub fn cross_runtime(
        mut base: Bundle,
        mut head: Bundle,
        declared: &[Declaration; 2],
    ) -> Result<Self, Problems> {
        let sdks = both(sdk(&base), sdk(&head)).and_then(|(a, b)| {
            unless([leaks(&base, [&a, &b]), leaks(&head, [&a, &b])].concat(), [a, b])
        });
        let ([(base_runtime, base_prefix), (head_runtime, head_prefix)], [base_sdk, head_sdk]) =
            both(declared::check(declared), sdks)?;
        base.info.warnings.extend(declared::unused_prefix(Side::Base, &declared[0], &base.surface));
        head.info.warnings.extend(declared::unused_prefix(Side::Head, &declared[1], &head.surface));
        let is_large = base.surface.values(Category::Files).len() > 10_000;
        side_by_side(
            is_large,
            || canonicalize(&mut base.surface, base_prefix),
            || canonicalize(&mut head.surface, head_prefix),
        );
        let runtimes = [
            RuntimeSide { runtime: base_runtime, sdk: base_sdk },
            RuntimeSide { runtime: head_runtime, sdk: head_sdk },
        ];
        Ok(Self::new(base, head, Some(runtimes)))
    }

    pub fn same_runtime(base: Bundle, head: Bundle) -> Result<Self, Problem> {
        let projection = Self::new(base, head, None);
        let calls_differ =
            projection.binding_ids().differs() || !projection.changed_outcomes().is_empty();
        if projection.category(Category::Decisions).differs() && !calls_differ {
            return Err(projection.inconsistent_outcomes());
        }
        Ok(projection)
    }

    fn new(base: Bundle, head: Bundle, runtimes: Option<[RuntimeSide; 2]>) -> Self {
        Self {
            base: base.info,
            head: head.info,
            runtimes,
            base_surface: base.surface,
            head_surface: head.surface,
        }
    }

    fn inconsistent_outcomes(&self) -> Problem {
        let Changes { added, removed, .. } = self.category(Category::Decisions);
        let sides =
            [(&self.head, &self.head_surface, added), (&self.base, &self.base_surface, removed)];
        let places = sides.into_iter().filter_map(|(run, surface, own)| {
            let at =
                surface.snippet(&run.label(Member::Surface), Category::Decisions, own.first()?);
            Some(at?.label("only in this run"))
        });
        let [base, head] = [&self.base, &self.head].map(|run| run.label(Member::Correlation));
        problem!(
            InconsistentOutcomes,
            "`policy_decisions` changed, but no binding did between {base} and {head}"
        )
        .at(places)
    }

    pub fn sides(&self) -> [(Side, &RunInfo); 2] {
        [(Side::Base, &self.base), (Side::Head, &self.head)]
    }

    pub fn preconditions(&self) -> Preconditions {
        Preconditions::new(Soundness::of(&self.base), Soundness::of(&self.head))
    }

    pub fn status(&self) -> Status {
        self.preconditions().status()
    }

    /// Returns each field that makes the diff partial.
    pub fn flaws(&self) -> Problems {
        self.sides().into_iter().flat_map(|(side, run)| preconditions::flaws(side, run)).collect()
    }

    pub fn surface(&self) -> ByCategory<Changes<'_>> {
        ByCategory::new(|category| self.category(category))
    }

    /// Returns the same, with the sensitive paths first among those added.
    pub fn surface_for_reading(&self) -> ByCategory<Changes<'_>> {
        let mut surface = self.surface();
        // The surface does not say which opens were writes.
        surface[Category::Files].added.sort_by_cached_key(|path| !is_sensitive(Kind::Write, path));
        surface
    }

    fn category(&self, category: Category) -> Changes<'_> {
        Changes::between(self.base_surface.values(category), self.head_surface.values(category))
    }

    pub fn binding_ids(&self) -> Changes<'_> {
        Changes::between(outcomes(&self.base).into_keys(), outcomes(&self.head).into_keys())
    }

    pub fn changed_outcomes(&self) -> Vec<ChangedOutcome<'_>> {
        let after = outcomes(&self.head);
        let shared = outcomes(&self.base).into_iter().filter_map(|(tool_call_id, base)| {
            Some(ChangedOutcome { tool_call_id, base, head: *after.get(tool_call_id)? })
        });
        shared.filter(|outcome| outcome.base != outcome.head).collect()
    }
}

/// The only rewriting that the v0 format allows.
fn canonicalize(surface: &mut Surface, prefix: &str) {
    surface.replace_prefix(Category::Files, prefix, WORK_MARK);
}

fn outcomes(run: &RunInfo) -> BTreeMap<&str, Option<&str>> {
    let bindings = run.correlation.iter().flat_map(|report| &report.bindings.value);
    bindings
        .filter(|binding| !binding.id.is_empty())
        .map(|binding| (binding.id.as_str(), binding.decision.as_deref()))
        .collect()
}

fn sdk(Bundle { info: run, sdk, .. }: &Bundle) -> Result<Sdk, Problems> {
    Ok(sdk.clone().unwrap_or_default().identity(&run.label(Member::Sdk))?.clone())
}

fn leaks(Bundle { info: run, surface, .. }: &Bundle, sdks: [&Sdk; 2]) -> Problems {
    let mut strings: Vec<_> = sdks.iter().flat_map(|sdk| [&sdk.name, &sdk.version]).collect();
    strings.sort();
    strings.dedup();
    let file = run.label(Member::Surface);
    let pairs =
        Category::all().flat_map(|category| strings.iter().map(move |value| (category, value)));
    let leaked = pairs.filter(|(category, value)| surface.contains(*category, value));
    let problems = leaked.map(|(category, value)| {
        problem!(SdkLeak, "`{category}` in {file} holds `{value}`, an SDK's name or version")
            .at(surface.snippet(&file, category, value).map(|at| at.label("also SDK metadata")))
    });
    problems.collect()
}
