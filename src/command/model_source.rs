//! Settles what answers the agent's calls to its model, before the agent starts.

use camino::{Utf8Path, Utf8PathBuf};

use super::agent::Agent;
use super::frontend::Frontend;
use super::output::staged::{Staged, first_missing};
use super::output::unwritable;
use super::recorder::keep_original;
use super::settings::workspace::read_if_there;
use crate::cassette::{ANY_CASSETTE, Cassette, ModelSource, Purpose};
use crate::diagnostic::{Code, NamedText, Problem, Problems, problem};
use crate::digest::Digest;
use crate::text::{has_conflict, our_side, plural, printable};
use crate::validate::read_cassette;

/// A cassette that has been recorded or added to, and is yet to be written.
pub struct NewCassette {
    pub path: Utf8PathBuf,
    pub text: String,
}

/// For `record`, `init` and `baseline`, where `--live` records the cassette.
pub fn model_of(agent: &Agent, front: &dyn Frontend) -> Result<ModelSource, Problems> {
    let Some(path) = &agent.options.cassette else { return Ok(ModelSource::Live) };
    let file = read_if_there(path)?;
    if !agent.live {
        return replayed(path.as_str(), file.as_ref(), Purpose::Test);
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
    Staged::beside(first_missing(path).unwrap_or(path))?;
    let mut replaced = match file.filter(|file| !file.text.trim().is_empty()) {
        Some(file) => to_be_replaced(&file, front)?,
        None => Cassette::default(),
    };
    agent.flagged.add_to(&mut replaced);
    Ok(ModelSource::Recorded { replaced })
}

/// Returns the cassette whose settings a recording keeps. One that is broken, as by a merge, may be
/// replaced too, since a copy of it is kept.
fn to_be_replaced(file: &NamedText, front: &dyn Frontend) -> Result<Cassette, Problems> {
    let name = printable(&file.name);
    match read_cassette(&NamedText { text: our_side(&file.text), ..file.clone() }) {
        Ok(cassette) => {
            if cassette.recorded_under.is_none() {
                front.note(&format!("{name} was written by hand, and what the real model says will replace it. Ctrl-C keeps it."));
            }
            Ok(cassette)
        }
        Err(problems)
            if file.text.contains(ANY_CASSETTE) && problems[0].code != Code::NewerVersion =>
        {
            front.note(&format!("{name} cannot be read, so the new one will lack its `varies` and `ignore`. Ctrl-C keeps it."));
            Ok(Cassette::default())
        }
        Err(problems) => {
            let last = problem!(
                BadCassette,
                "{} is not replaced, since it is no cassette of this release",
                file.name
            );
            Err([
                problems,
                vec![last.help("Give `--cassette` another file, or delete it. Nothing was run.")],
            ]
            .concat())
        }
    }
}

/// `name` is what a message calls the file if there is none.
fn read_replayed(name: &str, file: Option<&NamedText>) -> Result<Cassette, Problems> {
    read_cassette(file.ok_or_else(|| {
        problem!(BadCassette, "there is no cassette {name}")
            .help("If it was deleted, restore it. To record it from the real model, give `--live` to `init`, `baseline` or `record`. Nothing was run.")
    })?)
}

pub fn replayed(
    name: &str,
    file: Option<&NamedText>,
    purpose: Purpose,
) -> Result<ModelSource, Problems> {
    let sha256 = Digest::of(file.map_or(&[], |file| file.text.as_bytes()));
    Ok(ModelSource::Replayed { cassette: read_replayed(name, file)?, sha256, purpose })
}

impl NewCassette {
    /// Returns the cassette, checked as any other would be.
    pub fn of(path: &Utf8Path, cassette: &Cassette) -> Result<Self, Problems> {
        let file = NamedText { name: path.to_string(), text: cassette.to_text() };
        read_cassette(&file)?;
        Ok(Self { path: path.to_owned(), text: file.text })
    }

    pub fn make_its_folder(&self) -> Result<(), Problem> {
        let folder = Utf8Path::new(".").join(&self.path).with_file_name("");
        std::fs::create_dir_all(folder).map_err(|error| unwritable(&self.path, &error))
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
                plural(count, "reply")
            ),
            Err(_) if has_conflict(&old.text) => "replaces one with a merge conflict".to_owned(),
            Err(_) => "replaces a file that could not be read".to_owned(),
        };
        let copy = keep_original(&self.path, front.invocation())?;
        let note =
            format!("the new {} {loss}. The old file stays at {}", self.path, copy.display());
        front.note(&printable(&note));
        Ok(())
    }
}
