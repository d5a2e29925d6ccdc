//! What is wrong with one run's recording, whatever it is compared with.

use std::collections::BTreeSet;

use crate::diagnostic::{Code, Problem, Problems, Snippet, problem};
use crate::run::{Flaw, LossCause, Member, Replay, Run, Shortfall, ShortfallCause};
use crate::text::first_few;

impl Replay {
    /// Returns what follows from a replay on another API than its cassette's.
    pub fn moves(&self, who: &str) -> Problems {
        self.other_api(who).into_iter().chain(self.reduction(who)).collect()
    }

    pub fn other_api(&self, who: &str) -> Option<Problem> {
        let cause = "so the real model might act otherwise";
        self.differs_on_other_api.then(|| {
            problem!(
                CassetteStale,
                "the {who} calls another API than its cassette was recorded on, {cause}"
            )
        })
    }

    pub fn reduction(&self, who: &str) -> Option<Problem> {
        let turns = first_few(5, self.reduced.iter().map(ToString::to_string)).join(", ");
        (!turns.is_empty()).then(|| {
            problem!(
                ReplyReduced,
                "the {who} got only the text and the calls of what another API replied: {turns}"
            )
        })
    }
}

impl Run {
    /// `who` is what the messages call the run.
    pub fn damage(&self, who: &str) -> Problems {
        let health = &self.info.health;
        let flawed = |code, missed: &str, flaws: Vec<Flaw>| {
            let (reasons, places): (Vec<_>, Vec<_>) =
                flaws.into_iter().map(|flaw| (flaw.what, flaw.at)).unzip();
            let message = format!("the {who} may have missed {missed}: {}", reasons.join(", "));
            (!reasons.is_empty()).then(|| Problem::new(code, message).at(places))
        };
        let cut = self.coverage.seems_cut.then(|| {
            problem!(KernelIncomplete, "the {who}'s kernel layer seems cut short: it lacks events that the rest of its bundle has")
                .help("Get the whole bundle again, with its manifest. `assay-diff validate` lists what the layer lacks.")
        });
        let kernel = self
            .lost_sight(who, Code::KernelIncomplete)
            .or_else(|| flawed(Code::KernelIncomplete, "events", health.kernel_flaws().collect()))
            .or(cut);
        let cgroup = flawed(Code::CgroupUnclean, "processes", Vec::from_iter(health.cgroup_flaw()));
        [kernel, self.lost_sight(who, Code::UnreadTraffic), cgroup].into_iter().flatten().collect()
    }

    /// Returns what the recorder knows to have kept the agent from its work.
    pub fn unfinished_work(&self, who: &str) -> impl Iterator<Item = Problem> {
        self.shortfalls.iter().map(move |Shortfall { cause, detail }| {
            let lead = match cause {
                ShortfallCause::RunTimeout | ShortfallCause::ModelFailed => {
                    "may not have done its work"
                }
                ShortfallCause::ReplayRefused => "needed what a cassette cannot answer",
                ShortfallCause::CannotUndo => "was kept from a change that could not be undone",
                ShortfallCause::EditsUndone => "did not test the working copy",
                ShortfallCause::StoppedEarly => "did not finish successfully",
                ShortfallCause::CassetteMismatch => "did not follow its cassette",
                ShortfallCause::CassetteStale => "no longer asks what its cassette answered",
            };
            Problem::new(cause.code(), format!("the {who} {lead}: {detail}"))
        })
    }

    /// Returns where the trace says that its recorder lost sight, which the health can only count.
    fn lost_sight(&self, who: &str, code: Code) -> Option<Problem> {
        let of_traffic = code == Code::UnreadTraffic;
        let losses = self.losses.iter().filter(|loss| loss.cause.is_of_traffic() == of_traffic);
        let causes: BTreeSet<_> = losses.clone().map(|loss| loss.cause).collect();
        let (reasons, cures): (Vec<_>, Vec<_>) = causes.into_iter().map(LossCause::explain).unzip();
        let file = self.info.label(Member::Trace);
        let programs = losses.filter_map(|loss| Some(&self.processes.get(loss.process?).program));
        let places = programs
            .take(3)
            .map(|program| Snippet::of(&file, "process ", program, "").label("lost sight here"));
        let message = format!("the {who} may have missed events: {}", reasons.join(", "));
        (!reasons.is_empty()).then(|| Problem::new(code, message).at(places).help(cures.join(" ")))
    }
}
