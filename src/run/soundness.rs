//! Which of the v0 preconditions one run meets.

use super::RunInfo;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Soundness {
    pub health_clean: bool,
    pub correlation_clean: bool,
    pub stable_tool_call_ids_present: bool,
}

impl Soundness {
    pub const FULL: Self =
        Self { health_clean: true, correlation_clean: true, stable_tool_call_ids_present: true };

    pub fn of(run: &RunInfo) -> Self {
        let correlation = run.correlation.as_ref();
        Self {
            health_clean: run.health.flaws().is_empty(),
            correlation_clean: correlation.is_some_and(|report| report.flaws().is_empty()),
            stable_tool_call_ids_present: correlation
                .is_some_and(|report| report.id_flaw().is_none()),
        }
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            health_clean: self.health_clean && other.health_clean,
            correlation_clean: self.correlation_clean && other.correlation_clean,
            stable_tool_call_ids_present: self.stable_tool_call_ids_present
                && other.stable_tool_call_ids_present,
        }
    }
}
