//! The runs of an unchanged agent that `init` and `baseline` start from: named, or recorded now.

use std::num::NonZeroU8;

use camino::Utf8Path;

use super::agent::Agent;
use super::frontend::Frontend;
use super::keep_replies::{Kept, keep_from_bundles, read_kept};
use super::model_source::NewCassette;
use super::runner::{Outcome, Runner};
use super::runs::{RunSource, read_all};
use super::scratch::Scratch;
use crate::bundle::{Origin, Size};
use crate::config::{Config, ListedName};
use crate::diagnostic::Problems;
use crate::run::Declaration;

#[derive(Clone)]
pub struct Runs {
    pub bundles: Vec<Origin>,
    pub agent: Option<Agent>,
    /// How many times to run the agent.
    pub count: Option<NonZeroU8>,
    pub given: Declaration,
    /// A note for the user, before the bundles are read.
    pub hint: Option<&'static str>,
}

pub struct Gathered {
    pub inputs: Vec<RunSource>,
    /// If one was recorded, or was given the digests of the inputs.
    pub cassette: Option<NewCassette>,
    /// The hosts whose replies the user was asked about, and allowed to be stored.
    pub confirmed: Vec<ListedName>,
    _scratch: Option<Scratch>,
}

/// The fewest runs that show what varies.
pub const FEWEST_TO_COMPARE: u8 = 2;

impl Runs {
    /// Runs the agent, if there is one, and stops at a run that fails. `agent` is ours, completed.
    /// `kept` is the cassette whose replies are to be kept for these runs.
    pub fn gather(
        &self,
        agent: Option<&Agent>,
        usual_count: u8,
        kept: Option<&Utf8Path>,
        max_size: Size,
        front: &dyn Frontend,
    ) -> Result<Gathered, Problems> {
        self.hint.iter().for_each(|hint| front.note(hint));
        let input = |origin: &Origin| RunSource::new(origin.clone(), self.given.clone());
        let mut inputs = Vec::from_iter(self.bundles.iter().map(input));
        let old = kept.map(|path| read_kept(path, front)).transpose()?;
        let of_bundles = match &old {
            Some(_) => read_all(&inputs, &Config::default(), max_size)?,
            None => Vec::new(),
        };
        inputs.iter_mut().for_each(|input| input.is_accepted = kept.is_some());

        let (mut outcome, mut scratch) = (Outcome::default(), None);
        if let Some(agent) = agent {
            let settles = kept.is_some() || agent.live;
            let usual_count = if settles { FEWEST_TO_COMPARE } else { usual_count };
            let runner = Runner {
                agent,
                scratch: scratch.insert(Scratch::new(&front.invocation().temp_dir)?),
                given: &self.given,
                count: self.count.map_or(usual_count, NonZeroU8::get),
                max_size,
                front,
            };
            outcome = match &old {
                Some(old) => runner.keep_replies(&old.cassette, old.model.clone())?,
                None if agent.live => runner.record_anew()?,
                None => runner.repeat()?,
            };
        }
        let Outcome { inputs: replays, mut cassette, confirmed } = outcome;
        inputs.extend(replays);
        if let Some(Kept { cassette: old, .. }) = &old {
            keep_from_bundles(
                cassette.get_or_insert_with(|| old.clone()),
                old,
                &of_bundles,
                front,
            )?;
        }
        let cassette = cassette.filter(|new| {
            old.is_none_or(|old| old.had_conflict || old.cassette.to_text() != new.to_text())
        });
        let path = kept.or(agent.and_then(Agent::cassette_to_record));
        let cassette =
            path.zip(cassette).map(|(path, it)| NewCassette::of(path, &it)).transpose()?;
        Ok(Gathered { inputs, cassette, confirmed, _scratch: scratch })
    }
}
