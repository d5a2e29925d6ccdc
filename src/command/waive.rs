//! Adds the narrowest rules for what is new to the config.

use camino::Utf8Path;
use indexmap::IndexSet;
use jiff::civil::Date;

use super::settings::workspace::read_if_there;
use crate::config::Config;
use crate::config::waiver::{self, Waiver};
use crate::diagnostic::{NamedText, Problem, Problems, problem};
use crate::encoding::encode_like;
use crate::gate::{Judgement, Outcome};
use crate::kind::Kind;
use crate::propose::run_id_warning;
use crate::run::Use;

/// What each new rule says of itself.
pub struct Terms {
    pub reason: String,
    pub expires: Option<Date>,
}

impl Terms {
    /// Refuses rules that would be written already expired.
    pub fn check(&self, today: Date) -> Result<(), Problem> {
        if let Some(expires) = self.expires.filter(|expires| *expires < today) {
            return Err(problem!(Usage, "`--expires {expires}` is in the past")
                .help("Give today's date or a later one."));
        }
        Ok(())
    }
}

pub struct Waived {
    /// The config's whole new text, encoded as the file that it replaces is.
    pub config: Vec<u8>,
    pub rules_added: usize,
    pub warning: Option<Problem>,
}

/// Returns the new config, unless nothing new can be waived, and the judgement under it. `path` is
/// where that config is to go.
pub fn waive(
    mut judgement: Judgement,
    terms: &Terms,
    path: &Utf8Path,
) -> Result<(Option<Waived>, Judgement), Problems> {
    let scenario = judgement.config.scenario_name().map(str::to_owned);
    let read = |file| Config::read_for(file, scenario.as_deref());
    let under = |judgement, config| Judgement { config, ..judgement }.judged();
    let text_of = |file: &Option<NamedText>| file.as_ref().map(|file| file.text.clone());
    let (at_start, now) = (judgement.config.file.clone(), read_if_there(path)?);
    let was_saved_meanwhile = text_of(&now) != text_of(&at_start);

    let mut new = new_in(&judgement);
    if was_saved_meanwhile {
        judgement = under(judgement, read(now.clone())?);
        new = &new & &new_in(&judgement);
    }
    let warning =
        run_id_warning(new.iter().map(|(kind, value)| (*kind, &**value)), &judgement.head.info);
    let is_new = |used: &Use| new.contains(&(used.kind, used.value.to_owned()));
    let waivers = Waiver::exactly(judgement.verdict.waivable().filter(is_new));
    if waivers.is_empty() && !was_saved_meanwhile {
        return Ok((None, judgement));
    }
    let with_waivers = |file: &Option<NamedText>| {
        let before = text_of(file).unwrap_or("version = 1\n".to_owned());
        let text =
            waiver::append(&before, scenario.as_deref(), &waivers, &terms.reason, terms.expires);
        NamedText { name: path.to_string(), text }
    };

    // It may be the agent that saved the config, so the run has to pass under both versions.
    judgement = under(judgement, read(Some(with_waivers(&at_start)))?);
    let config = with_waivers(&now);
    let bytes = encode_like(&std::fs::read(path).unwrap_or_default(), &config.text);
    let config = read(Some(config))?;
    if was_saved_meanwhile && judgement.verdict.outcome() == Outcome::Pass {
        judgement = under(judgement, config);
    }
    let waived = Waived { config: bytes, rules_added: waivers.len(), warning };
    Ok(((!waivers.is_empty()).then_some(waived), judgement))
}

fn new_in(judgement: &Judgement) -> IndexSet<(Kind, String)> {
    judgement.verdict.new_capabilities().map(|(kind, value)| (kind, value.to_owned())).collect()
}
