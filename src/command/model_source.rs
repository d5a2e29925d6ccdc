//! Settles what answers the agent's calls to its model, before the agent starts.

use camino::{Utf8Path, Utf8PathBuf};

use super::agent::Agent;
use super::frontend::Frontend;
use super::output::staged::Staged;
use super::output::unwritable;
use super::recorder::keep_original;
use super::settings::workspace::read_if_there;
use crate::cassette::{Cassette, ModelSource};
use crate::diagnostic::{NamedText, Problems, problem};
use crate::digest::Digest;
use crate::text::{plural, printable};
use crate::validate::read_cassette;

/// A cassette that has been recorded, and is yet to be written.
pub struct NewCassette {
    pub path: Utf8PathBuf,
    pub text: String,
}

/// For `record`, `init` and `baseline`, where `--live` records the cassette.
pub fn model_of(agent: &Agent, front: &dyn Frontend) -> Result<ModelSource, Problems> {
    let Some(path) = &agent.options.cassette else { return Ok(ModelSource::Live) };
    let file = read_if_there(path)?;
    if !agent.live {
        return replayed(path.as_str(), file);
    }
    let name = printable(path.as_str());
    if let Some(other) = agent.cassette_users.first() {
        if !agent.has_own_cassette {
            return Err(problem!(Usage, "{path} is the cassette of the scenario `{other}`, and would be replaced")
                .help(format!("Give `--cassette` another file, or record that one with `assay-diff baseline --scenario {other} --live`."))
                .into());
        }
        front.note(&format!(
            "these scenarios replay {name} too, and may need new locks: {}",
            agent.cassette_users.join(", ")
        ));
    }
    // A model's run costs money, so a file that cannot be written must fail first.
    std::fs::create_dir_all(Utf8Path::new(".").join(path).with_file_name(""))
        .map_err(|error| unwritable(path, &error))?;
    Staged::beside(path)?;
    let in_the_way = |problems: Problems| {
        let last = problem!(BadCassette, "{path} is not replaced, since it is no sound cassette");
        [problems, vec![last.help("Mend it or delete it, and record again. Nothing was run.")]]
            .concat()
    };
    let replaced =
        file.filter(|file| !file.text.trim().is_empty()).map(|file| read_cassette(&file));
    let replaced = replaced.transpose().map_err(in_the_way)?;
    if replaced.as_ref().is_some_and(|cassette| cassette.recorded_under.is_none()) {
        front.note(&format!("{name} was written by hand, and what the real model says will replace it. Ctrl-C keeps it."));
    }
    Ok(ModelSource::Recorded { replaced })
}

/// `name` is what a message calls the file if there is none.
pub fn replayed(name: &str, file: Option<NamedText>) -> Result<ModelSource, Problems> {
    let file = file.ok_or_else(|| {
        problem!(BadCassette, "there is no cassette {name}")
            .help("To record it from the real model, give `--live` to `init`, `baseline` or `record`. Nothing was run.")
    })?;
    let sha256 = Digest::of(file.text.as_bytes());
    Ok(ModelSource::Replayed { cassette: read_cassette(&file)?, sha256 })
}

impl NewCassette {
    /// Returns the cassette, checked as any other would be, and the model that replays it.
    pub fn of(path: &Utf8Path, cassette: &Cassette) -> Result<(Self, ModelSource), Problems> {
        let text = cassette.to_text();
        let file = NamedText { name: path.to_string(), text: text.clone() };
        let model = replayed(path.as_str(), Some(file))?;
        Ok((Self { path: path.to_owned(), text }, model))
    }

    /// Keeps a copy of the file that this one is about to replace, if that has replies which this
    /// lacks. Nothing tells a reply that was recorded from one that was written by hand.
    pub fn save_replaced(&self, front: &dyn Frontend) -> Result<(), Problems> {
        let Some(old) = read_if_there(&self.path)?.filter(|file| !file.text.trim().is_empty())
        else {
            return Ok(());
        };
        let new = read_cassette(&NamedText { name: old.name.clone(), text: self.text.clone() })?;
        let loss = match read_cassette(&old).map(|old| old.replies_not_in(&new)) {
            Ok(0) => return Ok(()),
            Ok(count) => format!(
                "drops {} of the old one, with any that you wrote by hand",
                plural(count, "turn")
            ),
            Err(_) => "replaces a file that was edited during the run".to_owned(),
        };
        let copy = keep_original(&self.path, front.invocation())?;
        let note =
            format!("the new {} {loss}. The old file stays at {}", self.path, copy.display());
        front.note(&printable(&note));
        Ok(())
    }
}
