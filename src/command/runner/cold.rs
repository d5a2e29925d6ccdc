//! Adds the cold replay, which shows what the agent does where CI starts it: in an empty home, and in
//! another checkout.

use std::collections::{BTreeMap, BTreeSet};

use super::{Failure, Outcome, Runner};
use crate::cassette::{Draft, ModelSource, Purpose};
use crate::command::agent::{Agent, ColdStart};
use crate::command::live_run::Needs;
use crate::command::recorder::{Ended, Then, record};
use crate::command::runs::{ColdUse, RunSource, read_plain};
use crate::config::KeptPaths;
use crate::diagnostic::{Code, Problem, Problems, problem};
use crate::kind::Kind;
use crate::knowledge::is_in_a_cache;
use crate::policy::signs_of_work;
use crate::run::{Detail, Run};
use crate::text::{first_few, printable};

/// How many files a warning names.
const SHOWN: usize = 10;

struct Attempt {
    /// `None` if nothing can be drawn from it.
    input: Option<RunSource>,
    draft: Option<Draft>,
    lacking_files: Vec<String>,
    /// Why it cannot stand in the lock. It is empty if it followed the cassette.
    faults: Vec<String>,
}

impl Runner<'_> {
    /// Does nothing unless a cassette is replayed. If the cold replay cannot follow that, it is tried once
    /// more with the user's files that it lacked. Failing that, it is left out of the lock.
    pub(super) fn add_cold_replay(
        &self,
        model: &ModelSource,
        outcome: &mut Outcome,
    ) -> Result<(), Failure> {
        let ModelSource::Replayed { cassette, purpose, .. } = model else { return Ok(()) };
        let ordinary = read_plain(&outcome.inputs[0], self.max_size)?;
        let used_files = files_found_by(&ordinary);
        self.front.remark("a cold replay, as in CI: with an empty home, in a copy of the checkout");
        let settings = self.settings_to_lend(&ordinary, &used_files);
        let mut attempt = self.try_cold("cold", model, &ordinary, &used_files, settings.clone())?;
        let (mut faults, mut lacking) = (attempt.faults.clone(), attempt.lacking_files.clone());
        if faults.is_empty() {
            lacking.retain(|file| ordinary.processes.iter().take(1).any(|it| it.program == *file));
            faults.extend(lacking.iter().map(|_| "the command itself is missing".to_owned()));
        } else if !lacking.is_empty() {
            self.front.remark("the cold replay again, with the files of yours that it lacked");
            let lent = [settings, lacking.clone()].concat();
            attempt = self.try_cold("lent", model, &ordinary, &used_files, lent)?;
        }
        let is_sound = attempt.faults.is_empty();
        if !faults.is_empty() {
            let lacking = lacking.iter().map(|file| used_files[file].clone());
            self.front.warn(&[warning(faults, lacking.collect(), is_sound)]);
        }
        outcome.inputs.extend(attempt.input);
        if let (Some(draft), Purpose::Download, true) = (attempt.draft, purpose, is_sound) {
            let mut needs = Needs::default();
            needs.note_services(&draft, self.agent, cassette, self.front);
            outcome.confirmed.extend(needs.ask(self.front));
            if !needs.is_empty() {
                return Err(Failure::LacksFlags(needs.to_problems(Vec::new(), self.front)));
            }
            outcome.cassette = Some(draft.with_new_exchanges(cassette.http.len()));
        }
        Ok(())
    }

    /// Returns a known coding agent's settings in the home. They may be what turns its telemetry off.
    fn settings_to_lend(&self, run: &Run, used_files: &BTreeMap<String, String>) -> Vec<String> {
        let agents = Vec::from_iter(run.coding_agents.iter().flat_map(|it| &it.data().agent));
        let settings =
            used_files.iter().filter(|(_, path)| agents.iter().any(|it| it.is_steered_by(path)));
        let (files, spelled): (Vec<_>, Vec<_>) =
            settings.map(|(file, it)| (file.clone(), it.clone())).unzip();
        if !files.is_empty() {
            let names = first_few(SHOWN, spelled.into_iter()).join(", ");
            self.front.note(&printable(&format!(
                "the cold replay gets your {names}, which CI will need too"
            )));
        }
        files
    }

    /// `name` is that of its folder.
    fn try_cold(
        &self,
        name: &str,
        model: &ModelSource,
        ordinary: &Run,
        used_files: &BTreeMap<String, String>,
        lent_files: Vec<String>,
    ) -> Result<Attempt, Problems> {
        let origin = self.scratch.place("the cold replay")?;
        let folder = self.scratch.real_place(name)?;
        let mut agent = Agent { has_run: true, live: false, ..self.agent.clone() };
        // Its own folders are removed whole, so only what it does elsewhere has to be undone.
        agent.options.keep_changes.push(KeptPaths::folder(folder.as_str()));
        let used_files = used_files.keys().cloned().collect();
        agent.cold_start = Some(ColdStart { folder, used_files, lent_files });
        let bundle = origin.path.clone().expect("a place has a path");
        let input = RunSource::new(origin, self.given.clone());

        let ended = match record(&agent, model, &bundle, Then::GoOn, self.front) {
            Err(problems) if problems[0].code == Code::ColdStart => {
                let faults = vec![problems[0].message.clone()];
                return Ok(Attempt { input: None, draft: None, lacking_files: Vec::new(), faults });
            }
            ended => ended?,
        };
        if ended.interrupted {
            let message = "the cold replay was interrupted, so nothing was written";
            return Err(Problem::new(Code::RunCrashed, message).into());
        }
        let cold = read_plain(&input, self.max_size)?;
        let mut faults = faults_of(&ended, &cold, ordinary);
        // Under a cassette written by hand, nothing else shows that a tool has missed a file.
        let [done, wanted] = [&cold, ordinary].map(|run| signs_of_work(run).unwrap_or_default());
        if faults.is_empty() && !ended.lacking_files.is_empty() && !done.is_superset(&wanted) {
            faults.push("it changed or started less than the other replays".to_owned());
        }
        let is_only_stale =
            matches!(&ended.shortfalls[..], [one] if one.code == Code::CassetteStale);
        let cold = match faults.len() {
            0 => Some(ColdUse::RulesAndLock),
            1 if is_only_stale && ended.succeeded => Some(ColdUse::RulesOnly),
            _ => None,
        };
        let input = cold.map(|_| RunSource { cold, ..input });
        Ok(Attempt { input, draft: ended.draft, lacking_files: ended.lacking_files, faults })
    }
}

fn faults_of(ended: &Ended, cold: &Run, ordinary: &Run) -> Vec<String> {
    let mut faults =
        Vec::from_iter(ended.shortfalls.iter().map(|it| format!("{}: {}", it.code, it.message)));
    if faults.is_empty() && !ended.succeeded {
        faults.push(format!("it ended with status {}", ended.status));
    }
    if ended.draft.is_none() {
        faults.push("a reply that it downloaded could not be stored".to_owned());
    }
    if cold.losses.len() > ordinary.losses.len() {
        faults.extend(cold.losses.iter().map(|loss| loss.cause.explain().0.to_owned()));
    }
    faults
}

/// Returns the spelling of each file that a run needed and did not keep itself, by its real path.
fn files_found_by(run: &Run) -> BTreeMap<String, String> {
    let writes = run.acts.iter().filter(|act| act.kind == Kind::Write);
    let written = BTreeSet::from_iter(writes.map(|act| &*act.value));
    let found = run.records().filter(|(act, record)| {
        let is_used = act.has(Detail::ReadsEarlierContent)
            || (act.kind == Kind::Exec && act.succeeded() && record.made.is_none());
        let is_its_own = written.contains(&*act.value) || act.value.contains("/.git/");
        is_used && !is_its_own && !is_in_a_cache(&act.value)
    });
    found.map(|(act, record)| (record.value.clone(), act.value.to_string())).collect()
}

/// `is_sound` if the replay followed the cassette once it had the `lacking` files.
fn warning(faults: Vec<String>, lacking: Vec<String>, is_sound: bool) -> Problem {
    let indented = |lines: Vec<String>| {
        first_few(SHOWN, lines.into_iter()).into_iter().map(|it| format!("  {it}"))
    };
    let problem = if is_sound {
        problem!(
            ColdStart,
            "the cold replay follows the cassette only with files that CI will not have"
        )
    } else {
        problem!(
            ColdStart,
            "the cold replay is left out of the lock, so the gate may not pass in CI"
        )
    };
    let problem =
        problem.help("With an empty home, in a copy of the checkout:").help_lines(indented(faults));
    if lacking.is_empty() {
        return problem.help(
            "Find what the agent takes from its place. `--show-prompts` shows a request's new text, and `--ignore` leaves text out.",
        );
    }
    problem
        .help("The other replays used these files. CI will need them, unless `before` makes them:")
        .help_lines(indented(lacking))
}
