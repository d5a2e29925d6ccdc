//! Finds the locks and cassettes that no scenario uses.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};

use super::workspace::{is_there, read_text};
use crate::command::output::{is_cassette_file, settled};
use crate::config::{Config, Scenario};
use crate::diagnostic::{Problem, problem};
use crate::lock::{lock_file, scenario_of_lock};

pub struct UnusedFile {
    pub path: Utf8PathBuf,
    /// Where a scenario that lacks such a file wants it, if it can only be this one.
    pub belongs_at: Option<Utf8PathBuf>,
}

impl UnusedFile {
    /// Returns the shell line that moves it to where it belongs.
    pub fn move_command(&self) -> Option<String> {
        let paths = [&self.path, self.belongs_at.as_ref()?].map(|path| path.as_str());
        shlex::try_join(["mv"].into_iter().chain(paths)).ok()
    }

    pub fn problem(&self) -> Problem {
        let problem = problem!(UnusedFile, "no scenario uses {}", self.path);
        let help = |command| format!("If its scenario was renamed, move it: `{command}`");
        problem.help_lines(self.move_command().map(help))
    }
}

/// Returns those around the working copy's config. `own_cassette` is one that the gate was given.
pub fn unused_files(config_path: &Utf8Path, own_cassette: Option<&Utf8Path>) -> Vec<UnusedFile> {
    let scenarios_of =
        |path: &Utf8Path| Some(Config::read(Some(read_text(path).ok()?)).ok()?.scenarios);
    let Some(scenarios) = scenarios_of(config_path) else { return Vec::new() };
    let folder = config_path.with_file_name("");
    let beside = files_in(&folder);
    let lock_of = |scenario: &Scenario| folder.join(lock_file(Some(&scenario.name)));

    // Another config in the same folder has its locks there too.
    let other_configs =
        beside.iter().filter(|it| it.extension() == Some("toml") && *it != config_path);
    let others = Vec::from_iter(other_configs.filter_map(|path| scenarios_of(path)).flatten());
    let all = Vec::from_iter(scenarios.iter().chain(&others));
    let named = all.iter().flat_map(|it| [Some(lock_of(it)), it.cassette_path(config_path)]);
    let named = named.flatten().chain(own_cassette.map(Utf8Path::to_owned));
    let used = BTreeSet::from_iter(named.filter_map(|path| settled(&path).ok()));
    let is_unused = |path: &Utf8PathBuf| settled(path).is_ok_and(|real| !used.contains(&real));

    let mut locks = beside.clone();
    locks.retain(|path| lock_owner(path).is_some() && is_unused(path));
    let wanted = Vec::from_iter(scenarios.iter().map(|it| (it, lock_of(it))));
    let mut unused = paired(locks, &wanted, |lock, scenario| {
        // A renamed scenario often keeps a cassette that has its old name.
        scenario.options.cassette.as_ref().and_then(|it| it.file_stem()) == lock_owner(lock)
    });

    // With no scenario, a cassette is named on the command line, which we cannot see.
    let wanted = Vec::from_iter(
        scenarios.iter().filter_map(|it| Some((it, it.cassette_path(config_path)?))),
    );
    let usual = scenarios.first().map(|it| folder.join(Scenario::usual_cassette(&it.name)));
    let places = wanted.iter().map(|(_, path)| path).chain(&usual);
    let folders = BTreeSet::from_iter(places.map(|path| path.with_file_name("")));
    let mut cassettes = Vec::from_iter(folders.iter().flat_map(|folder| files_in(folder)));
    cassettes.retain(|it| it.extension() == Some("json") && is_unused(it) && is_cassette_file(it));
    unused.extend(paired(cassettes, &wanted, |_, _| false));
    unused
}

fn lock_owner(path: &Utf8Path) -> Option<&str> {
    scenario_of_lock(path.file_name()?)
}

fn files_in(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let entries = Utf8Path::new(".").join(folder).read_dir_utf8().into_iter().flatten().flatten();
    let mut files = Vec::from_iter(entries.map(|entry| folder.join(entry.file_name())));
    files.sort();
    files
}

/// Gives each unused file the place that is `wanted` and empty, if there is only one of each, or
/// if it `fits` that place's scenario.
fn paired(
    unused: Vec<Utf8PathBuf>,
    wanted: &[(&Scenario, Utf8PathBuf)],
    fits: impl Fn(&Utf8Path, &Scenario) -> bool,
) -> Vec<UnusedFile> {
    let empty = Vec::from_iter(wanted.iter().filter(|(_, place)| !is_there(place)));
    let is_the_only_pair = unused.len() == 1 && empty.len() == 1;
    let each = unused.into_iter().map(|path| {
        let place = empty.iter().find(|(scenario, _)| is_the_only_pair || fits(&path, scenario));
        UnusedFile { belongs_at: place.map(|(_, place)| place.clone()), path }
    });
    each.collect()
}
