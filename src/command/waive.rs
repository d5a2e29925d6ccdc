//! Adds the narrowest rules for what is new to the config.

use camino::Utf8Path;
use jiff::civil::Date;

use crate::config::Config;
use crate::config::waiver::{self, Waiver};
use crate::diagnostic::{NamedText, Problem, Problems, problem};
use crate::encoding::encode_like;
use crate::gate::Judgement;
use crate::propose::run_id_warning;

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

/// Returns `None` if nothing new can be waived. `path` is where the new config is to go.
pub fn waive(
    judgement: &Judgement,
    terms: &Terms,
    path: &Utf8Path,
) -> Result<Option<(Waived, Config)>, Problems> {
    let Judgement { verdict, config, head, .. } = judgement;
    let warning = run_id_warning(verdict.new_capabilities(), &head.info);
    let waivers = Waiver::exactly(verdict.new_capabilities());
    if waivers.is_empty() {
        return Ok(None);
    }
    let before = config.file.as_ref().map_or("version = 1\n", |file| &file.text);
    let text =
        waiver::append(before, config.scenario_name(), &waivers, &terms.reason, terms.expires);
    let bytes = encode_like(&std::fs::read(path).unwrap_or_default(), &text);
    let config =
        Config::read_for(Some(NamedText { name: path.to_string(), text }), config.scenario_name())?;
    Ok(Some((Waived { config: bytes, rules_added: waivers.len(), warning }, config)))
}
