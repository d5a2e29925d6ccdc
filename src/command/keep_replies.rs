//! `baseline --keep-replies`, and what `init` and `baseline` say of a cassette that they settle.

use camino::Utf8Path;

use super::frontend::Frontend;
use super::merge::settled_cassette;
use super::model_source::replayed;
use super::settings::workspace::read_if_there;
use crate::bundle::RawRun;
use crate::cassette::{Cassette, Difference, ModelSource, Purpose, Refusal, new_text};
use crate::diagnostic::{Code, Problem, Problems, problem};
use crate::run::ShortfallCause;
use crate::text::{first_few, plural, printable};

/// How many parts a message names.
const PARTS_SHOWN: usize = 20;

/// A cassette whose replies are to be kept.
pub struct Kept {
    pub cassette: Cassette,
    /// It replays that cassette.
    pub model: ModelSource,
    /// Whether its file has a merge conflict, and so must be written whatever the runs add.
    pub had_conflict: bool,
}

pub fn read_kept(path: &Utf8Path, front: &dyn Frontend) -> Result<Kept, Problems> {
    let file = read_if_there(path)?;
    let settled = file.as_ref().map(|file| settled_cassette(file, front)).transpose()?.flatten();
    let model = replayed(path.as_str(), settled.as_ref().or(file.as_ref()), Purpose::Test)?;
    let ModelSource::Replayed { cassette, .. } = &model else { unreachable!("it is replayed") };
    Ok(Kept { cassette: cassette.clone(), model, had_conflict: settled.is_some() })
}

/// Adds the digests of bundles to the cassette that they replayed. `replayed` is that cassette before
/// anything was added to it.
pub fn keep_from_bundles(
    cassette: &mut Cassette,
    replayed: &Cassette,
    runs: &[RawRun],
    front: &dyn Frontend,
) -> Result<(), Problems> {
    for run in runs {
        let (name, replay) = (&run.info.name, run.trace.start.cassette.as_ref());
        let stale =
            run.trace.shortfalls.iter().find(|it| it.cause == ShortfallCause::CassetteStale);
        let differs = stale.is_some() || replay.is_some_and(|it| it.differs_on_other_api);
        let fault = match replay.map(|replay| replay.replies) {
            None => Some("was not replayed from a cassette"),
            Some(None) if differs => Some("is from an earlier release, and has no digests"),
            Some(Some(replies)) if replies != replayed.replies_digest() => {
                Some("replayed other replies than this cassette has")
            }
            Some(_) => None,
        };
        if let Some(fault) = fault {
            let help = "Give a bundle of a replay of this cassette, or leave the bundle out to replay it now.";
            return Err(problem!(Usage, "{name} {fault}").help(help).into());
        }
        cassette.keep(run.trace.requests.clone()).map_err(|it| refused(it, false))?;
        stale.iter().for_each(|it| note_accepted(&it.detail, front));
    }
    Ok(())
}

pub fn note_accepted(changes: &str, front: &dyn Frontend) {
    front.note(&format!("keeping the replies, though this differs: {}", printable(changes)));
}

/// `failures` are the results of the run whose calls failed.
pub fn note_upgraded(failures: Vec<String>, front: &dyn Frontend) {
    front.note("version 1 cannot show what was asked, so the upgrade takes this run for the unchanged agent's");
    if !failures.is_empty() {
        let results = first_few(PARTS_SHOWN, failures.into_iter()).join("; ");
        front.note(&format!("check that these calls are meant to fail: {}", printable(&results)));
    }
}

pub fn refused(refusal: Refusal, shows_prompts: bool) -> Problem {
    match refusal {
        Refusal::NowFails(results) => {
            let results = first_few(PARTS_SHOWN, results.into_iter()).join("; ");
            problem!(CassetteStale, "a call now fails, so the replies are not kept: {results}")
                .help("The model never saw that failure. Mend the tool, or record again with `--live`. Nothing was written.")
        }
        Refusal::Unsteady(differences) => {
            let count = plural(differences.len(), "part");
            let names = differences.iter().map(|it| format!("  {}", it.name));
            let text =
                differences.iter().map(|Difference { name, new_lines, .. }| (name, new_lines));
            let shown = if shows_prompts {
                new_text(text)
            } else {
                vec!["`--show-prompts` shows the text.".to_owned()]
            };
            let advice = if differences.iter().any(|it| it.now_fails) {
                "A replay gives made-up secrets, and only the usual headers. If a tool needs a service's real ones, run this again with `--pass-through HOST`."
            } else {
                "If that does not matter, run this again with `--varies TOOL` for a tool's results, `--varies HOST` for what is sent there, or `--ignore REGEX` for other text."
            };
            Problem::new(
                Code::CassetteStale,
                "a replay does not ask what the first run did, so nothing was written",
            )
            .help(format!("It differs in {count}:"))
            .help_lines(first_few(PARTS_SHOWN, names))
            .help_lines(shown)
            .help(advice)
        }
    }
}
