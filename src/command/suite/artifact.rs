//! The folder in which a suite keeps each run's bundle and output, and the zip that CI makes of it.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};

use crate::bundle::{Origin, Size, each_file_in_zip, is_named_like_an_archive};
use crate::command::baseline::BaselineRequest;
use crate::command::output::staged::{Staged, first_missing};
use crate::command::output::unwritable;
use crate::command::scratch::Scratch;
use crate::config::{Scenario, scenario_name};
use crate::diagnostic::{Problem, Problems, problem};
use crate::suite::ScenarioResult;

const BUNDLE: &str = "tar.gz";
const OUTPUT: &str = "log";
/// How far below a folder that was given its bundles may lie, as after a download.
const DEEPEST: usize = 3;

/// A file is named as its scenario's lock is, which tells it from any bundle that a user named.
fn file_name(scenario: &str, ending: &str) -> String {
    format!("assay-diff.{scenario}.{ending}")
}

fn scenario_of_bundle(path: &Utf8Path) -> Option<String> {
    let name = path.file_name()?.strip_prefix("assay-diff.")?;
    scenario_name(name.strip_suffix(BUNDLE)?.strip_suffix('.')?).ok()
}

/// Refuses, before any agent has run, a folder that could not be written after.
pub fn check_folder(folder: &Utf8Path) -> Result<(), Problem> {
    if !folder.is_dir() && (folder.exists() || is_named_like_an_archive(folder) || folder == "-") {
        return Err(problem!(Usage, "for a suite `--keep` takes a folder, which {folder} is not")
            .help("Give it a name such as `head`, or give one `--scenario`."));
    }
    let trial =
        first_missing(folder).map_or_else(|| folder.join(OUTPUT), |it| it.components().collect());
    Staged::beside(&trial).map(drop)
}

/// Returns the files to keep, and makes their folder. `scratch` has each bundle under its
/// scenario's name.
pub fn files(
    folder: &Utf8Path,
    results: &[ScenarioResult],
    all: &[Scenario],
    scratch: &Scratch,
) -> Result<Vec<(Utf8PathBuf, Vec<u8>)>, Problem> {
    fs::create_dir_all(folder).map_err(|error| unwritable(folder, &error))?;
    let mut files = Vec::new();
    for result in results {
        let [bundle, output] = [BUNDLE, OUTPUT].map(|it| folder.join(file_name(result.name(), it)));
        let recorded = scratch.place(result.name())?.path.expect("a place has a path");
        if recorded.exists() {
            files.push((
                bundle,
                fs::read(&recorded).map_err(|it| Problem::unreadable(recorded, it))?,
            ));
        }
        files.push((output, result.transcript.output.clone().into()));
    }
    // An earlier suite's bundle must not be accepted together with these.
    for bundle in all.iter().map(|scenario| folder.join(file_name(&scenario.name, BUNDLE))) {
        if bundle.exists() && files.iter().all(|(path, _)| *path != bundle) {
            fs::remove_file(&bundle).map_err(|error| unwritable(bundle, &error))?;
        }
    }
    Ok(files)
}

/// The bundles that a command was given, by the scenarios that they are of.
#[derive(Default)]
pub struct SortedBundles {
    pub of_scenarios: Vec<(String, Origin)>,
    /// The inputs that hold no bundle of a suite.
    pub others: Vec<Origin>,
    /// Holds those that were in a zip.
    unpacked: Vec<Scratch>,
}

impl SortedBundles {
    /// An input is a suite's only if it has a bundle of one of the config's scenarios.
    pub fn of(request: &BaselineRequest, temp_dir: &Path) -> Result<Self, Problems> {
        let (mut sorted, scenarios) = (Self::default(), request.workspace.read_rules()?.scenarios);
        let is_known = |(name, _): &(String, Origin)| Scenario::named(name, &scenarios).is_some();
        for input in &request.runs.bundles {
            let count = sorted.of_scenarios.len();
            if let Some(path) = input.path.as_deref().filter(|_| input.stream().is_none()) {
                if let (Err(error), None) = (path.metadata(), request.runs.hint) {
                    return Err(Problem::unreadable(path, error).into());
                }
                sorted.search(path, DEEPEST);
                if path.is_file() {
                    sorted.unpack(path, request.options.max_size, temp_dir)?;
                }
            }
            if !sorted.of_scenarios[count..].iter().any(is_known) {
                sorted.of_scenarios.truncate(count);
                sorted.others.push(input.clone());
            }
        }
        Ok(sorted)
    }

    pub fn of_scenario(&self, name: &str) -> Vec<Origin> {
        let own = self.of_scenarios.iter().filter(|(scenario, _)| scenario == name);
        own.map(|(_, origin)| origin.clone()).collect()
    }

    fn search(&mut self, path: &Utf8Path, depth: usize) {
        if let Some(scenario) = scenario_of_bundle(path) {
            self.of_scenarios.push((scenario, Origin::at(path)));
        } else if depth > 0 {
            let entries = path.read_dir_utf8().into_iter().flatten().flatten();
            let mut inside = Vec::from_iter(entries.map(|entry| entry.into_path()));
            inside.sort();
            inside.iter().for_each(|path| self.search(path, depth - 1));
        }
    }

    fn unpack(&mut self, zip: &Utf8Path, max_size: Size, temp_dir: &Path) -> Result<(), Problem> {
        each_file_in_zip(zip, max_size, &mut |inside, data| {
            let Some(scenario) = scenario_of_bundle(inside.as_ref()) else { return Ok(()) };
            let (name, scratch) = (format!("{zip}/{inside}"), Scratch::new(temp_dir)?);
            let path = scratch.place(&scenario)?.path.expect("a place has a path");
            File::create(&path)
                .and_then(|mut file| io::copy(data, &mut file))
                .map_err(|error| problem!(ArchiveDamaged, "{name} cannot be unpacked: {error}"))?;
            self.of_scenarios.push((scenario, Origin { alias: Some(name), ..Origin::at(path) }));
            self.unpacked.push(scratch);
            Ok(())
        })
    }
}
