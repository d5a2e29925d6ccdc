//! Compares the working copy's config, locks and cassettes with those of a commit.

use camino::{Utf8Path, Utf8PathBuf};

use super::git::Commit;
use super::read_from;
use super::workspace::Workspace;
use crate::approval::{
    Approval, Change, ConfigDocument, ConfigSettings, Topic, cassette_changes, in_order,
    lock_changes,
};
use crate::command::frontend::Invocation;
use crate::command::output::settled;
use crate::config::{Config, Scenario};
use crate::diagnostic::{NamedText, Problem, Problems};
use crate::lock::{self, lock_file};
use crate::validate::read_cassette;

/// Returns what approving the working copy would grant, unless nothing differs. `own_cassette` is
/// one that the gate was given, and which no scenario need name.
pub fn approval(
    commit: &Commit,
    is_in_force: bool,
    workspace: &Workspace,
    own_cassette: Option<&Utf8Path>,
    invocation: &Invocation,
) -> Result<Option<Approval>, Problem> {
    let committed = commit.config(workspace.explicit_config())?;
    let (old_file, old_path) = committed.map(|it| (it.file, it.path)).unzip();
    let mut changes = Vec::new();
    let old_config = Config::read(old_file).unwrap_or_else(|_| {
        let words =
            "the commit's config cannot be read, so all that the working copy has is listed";
        changes.push(Change::new(Topic::SettingChanged, words, []));
        Config::default()
    });
    let old_path = old_path.unwrap_or_else(|| workspace.config.clone());
    if settled(&old_path).ok() != settled(&workspace.config).ok() {
        let words = "the config has moved to {}";
        changes.push(Change::new(Topic::SettingChanged, words, [workspace.config.as_str()]));
    }
    match workspace.read_config().map_err(Problems::from).and_then(Config::read) {
        Ok(config) => {
            let old = Side::new(old_config, old_path, Some(commit));
            let new = Side::new(config, workspace.config.clone(), None);
            changes.extend(changes_between(&old, &new, own_cassette));
        }
        Err(problems) => changes.push(broken(&problems)),
    }
    let changes = in_order(changes, |value| invocation.mask().apply(value).into_owned());
    let against = commit.reference.clone();
    Ok((!changes.is_empty()).then_some(Approval { against, is_in_force, changes }))
}

/// The commit, or the working copy.
struct Side<'a> {
    config: Config,
    document: ConfigDocument,
    path: Utf8PathBuf,
    commit: Option<&'a Commit>,
}

/// A lock or a cassette of one side.
struct File {
    path: Utf8PathBuf,
    read: Result<Option<NamedText>, Problem>,
}

impl<'a> Side<'a> {
    fn new(config: Config, path: Utf8PathBuf, commit: Option<&'a Commit>) -> Self {
        Self { document: ConfigDocument::of(&config), config, path, commit }
    }

    fn file(&self, path: Utf8PathBuf) -> File {
        File { read: read_from(self.commit, &path), path }
    }

    fn lock(&self, scenario: Option<&str>) -> File {
        self.file(self.path.with_file_name(lock_file(scenario)))
    }

    fn cassette(&self, scenario: &Scenario) -> Option<File> {
        Some(self.file(scenario.cassette_path(&self.path)?))
    }

    fn scenario(&self, name: &str) -> Option<&Scenario> {
        Scenario::named(name, &self.config.scenarios)
    }
}

impl File {
    fn text(&self) -> Option<&NamedText> {
        self.read.as_ref().ok()?.as_ref()
    }

    /// Git may have changed the line ends on checkout.
    fn equals(&self, other: &Self) -> bool {
        match (&self.read, &other.read) {
            (Ok(Some(own)), Ok(Some(other))) => own.text.lines().eq(other.text.lines()),
            (Ok(None), Ok(None)) => true,
            _ => false,
        }
    }
}

fn changes_between(old: &Side, new: &Side, own_cassette: Option<&Utf8Path>) -> Vec<Change> {
    let mut changes = old.document.settings(None).changes_to(new.document.settings(None));
    match (old.lock(None), new.lock(None)) {
        (earlier, File { read: Ok(None), .. }) => changes.extend(
            earlier
                .text()
                .map(|_| Change::new(Topic::ScenarioRemoved, "{} is removed", [&lock_file(None)])),
        ),
        (earlier, lock) => changes.extend(of_lock(Some(earlier), lock)),
    }
    if let Some(path) = own_cassette {
        changes.extend(of_cassette(Some(old.file(path.into())), new.file(path.into())));
    }

    let mut gone = Vec::from_iter(&old.config.scenarios);
    gone.retain(|scenario| new.scenario(&scenario.name).is_none());
    for scenario in &new.config.scenarios {
        let earlier = old.scenario(&scenario.name).or_else(|| {
            let found = gone.iter().position(|it| is_the_same_test((old, it), (new, scenario)))?;
            Some(gone.remove(found))
        });
        let own = of_scenario((old, earlier), (new, scenario));
        changes.extend(own.into_iter().map(|change| change.of_scenario(&scenario.name)));
    }
    if new.config.scenarios.is_empty() && !gone.is_empty() {
        changes.push(Change::new(Topic::FileBroken, "no scenario is left to run", []));
    }
    for Scenario { name, run, .. } in gone {
        let change = match run {
            Some(run) => Change::new(Topic::ScenarioRemoved, "no longer tests {}", [run]),
            None => Change::new(Topic::ScenarioRemoved, "is removed", []),
        };
        changes.push(change.of_scenario(name));
    }
    changes
}

/// Returns whether two scenarios have one command and one cassette, so that only the name is new.
fn is_the_same_test((old, earlier): (&Side, &Scenario), (new, later): (&Side, &Scenario)) -> bool {
    let has_the_same_replies = || {
        let files = old.cassette(earlier).zip(new.cassette(later));
        files.is_some_and(|(earlier, later)| earlier.equals(&later))
    };
    earlier.run == later.run
        && (earlier.options.cassette == later.options.cassette || has_the_same_replies())
}

fn of_scenario(
    (old, earlier): (&Side, Option<&Scenario>),
    (new, scenario): (&Side, &Scenario),
) -> Vec<Change> {
    let (mut changes, name) = (Vec::new(), Some(scenario.name.as_str()));
    let old_name = earlier.map(|earlier| earlier.name.as_str());
    let settings = new.document.settings(name);
    match earlier {
        None => {
            changes.push(Change::new(Topic::ScenarioAdded, "is new", []));
            let own = ConfigSettings::default().changes_to(settings);
            changes.extend(own.into_iter().map(|change| change.under(Topic::ScenarioAdded)));
        }
        Some(earlier) => {
            if earlier.name != scenario.name {
                changes.push(Change::new(Topic::ScenarioRenamed, "was {}", [&earlier.name]));
            }
            if earlier.run.is_some() && scenario.run.is_none() {
                changes.push(Change::new(
                    Topic::FileBroken,
                    "the scenario {} has no `run`",
                    [&scenario.name],
                ));
            }
            changes.extend(old.document.settings(old_name).changes_to(settings));
        }
    }
    changes.extend(of_lock(old_name.map(|name| old.lock(Some(name))), new.lock(name)));
    match (earlier.and_then(|earlier| old.cassette(earlier)), new.cassette(scenario)) {
        (earlier, Some(cassette)) => changes.extend(of_cassette(earlier, cassette)),
        (Some(_), None) => {
            let words = "has no cassette any more, so all that it calls is real";
            changes.push(Change::new(Topic::RuleLoosened, words, []));
        }
        (None, None) => {}
    }
    changes
}

fn of_lock(old: Option<File>, new: File) -> Vec<Change> {
    of_file(old, new, |file| Ok(lock::read(file)?.footprint), lock_changes)
}

fn of_cassette(old: Option<File>, new: File) -> Vec<Change> {
    of_file(old, new, read_cassette, cassette_changes)
}

/// An old file that cannot be used grants nothing, so all that the new one has is listed.
fn of_file<T>(
    old: Option<File>,
    new: File,
    parse: impl Fn(&NamedText) -> Result<T, Problems>,
    compare: impl Fn(Option<&T>, &T) -> Vec<Change>,
) -> Vec<Change> {
    if old.as_ref().is_some_and(|old| old.equals(&new)) {
        return Vec::new();
    }
    let parsed = match new.read {
        Ok(Some(file)) => parse(&file),
        Ok(None) => {
            return vec![Change::new(Topic::FileBroken, "there is no {}", [new.path.as_str()])];
        }
        Err(problem) => Err(problem.into()),
    };
    match parsed {
        Ok(new) => compare(old.and_then(|old| parse(old.text()?).ok()).as_ref(), &new),
        Err(problems) => vec![broken(&problems)],
    }
}

fn broken(problems: &Problems) -> Change {
    Change::new(Topic::FileBroken, "{}", [&problems[0].message])
}
