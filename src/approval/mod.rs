//! What a change to the config, a lock or a cassette would grant, in words for whoever approves it.
//!
//! Each file is compared whole. A difference that no rule here knows is listed as a changed setting.

mod cassette;
mod config;
mod lock;
mod replies;
mod settings;

use indexmap::IndexMap;

pub use self::cassette::cassette_changes;
pub use self::config::{ConfigDocument, ConfigSettings};
pub use self::lock::lock_changes;
use crate::text::{apply, word};

/// How the working copy's files differ from a commit's.
#[derive(Debug, Clone)]
pub struct Approval {
    /// The commit, as the user named it.
    pub against: String,
    /// Whether the working copy's files judged the run, and not the commit's.
    pub is_in_force: bool,
    pub changes: Vec<Change>,
}

impl Approval {
    /// Returns the changes of some topics that belong to a scenario of the working copy.
    pub fn changes_of(&self, scenario: &str, topics: &[Topic]) -> impl Iterator<Item = &Change> {
        let of_topics = self.changes.iter().filter(move |change| topics.contains(&change.topic));
        of_topics.filter(move |change| change.scenarios.iter().any(|name| name == scenario))
    }

    /// Returns what the working copy calls a scenario of the commit, if it has renamed that.
    pub fn new_name_of(&self, old_name: &str) -> Option<&str> {
        let mut renames = self.changes.iter().filter(|it| it.topic == Topic::ScenarioRenamed);
        Some(renames.find(|change| change.values == [old_name])?.scenarios.first()?)
    }
}

/// What a change is about. Reports list the topics in this order.
#[apply(word)]
pub enum Topic {
    FileBroken,
    ScenarioRemoved,
    RuleLoosened,
    SensitivePathAdded,
    CapabilityAdded,
    ScenarioAdded,
    ScenarioRenamed,
    ReplyChanged,
    ReplyKept,
    RequestChanged,
    SettingChanged,
    RuleTightened,
    CapabilityRemoved,
}

impl Topic {
    pub fn title(self) -> &'static str {
        match self {
            Self::FileBroken => "Files that cannot be used",
            Self::ScenarioRemoved => "Scenarios removed",
            Self::RuleLoosened => "Rules loosened",
            Self::SensitivePathAdded => "Sensitive paths added",
            Self::CapabilityAdded => "Capabilities added",
            Self::ScenarioAdded => "Scenarios added",
            Self::ScenarioRenamed => "Scenarios renamed",
            Self::ReplyChanged => "Replies changed",
            Self::ReplyKept => "Replies kept",
            Self::RequestChanged => "Requests changed",
            Self::SettingChanged => "Settings changed",
            Self::RuleTightened => "Rules tightened",
            Self::CapabilityRemoved => "Capabilities removed",
        }
    }

    /// Returns its title where one cassette is described, and not compared with another.
    pub fn title_in_one_file(self) -> &'static str {
        match self {
            Self::RuleLoosened => "Not checked",
            Self::ReplyChanged => "Replies",
            Self::SettingChanged => "Settings",
            other => other.title(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub topic: Topic,
    /// The scenarios that it belongs to. There are none if it belongs to a whole file.
    pub scenarios: Vec<String>,
    /// Our own words, with `{}` in the place of each value.
    words: String,
    /// Text from the files.
    values: Vec<String>,
}

impl Change {
    pub fn new<const N: usize>(topic: Topic, words: impl Into<String>, values: [&str; N]) -> Self {
        let values = values.map(str::to_owned).into();
        Self { topic, scenarios: Vec::new(), words: words.into(), values }
    }

    #[must_use]
    pub fn of_scenario(self, name: &str) -> Self {
        Self { scenarios: vec![name.to_owned()], ..self }
    }

    #[must_use]
    pub fn under(self, topic: Topic) -> Self {
        Self { topic, ..self }
    }

    /// Returns its sentence in pieces: some of our own words, and then the value that follows them.
    pub fn pieces(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let mut values = self.values.iter();
        self.words.split("{}").map(move |words| (words, values.next().map(String::as_str)))
    }

    /// Returns its sentence. `quote` escapes each value.
    pub fn sentence(&self, quote: impl Fn(&str) -> String) -> String {
        let each = self.pieces().map(|(words, value)| (words, value.map(&quote)));
        each.map(|(words, value)| words.to_owned() + &value.unwrap_or_default()).collect()
    }
}

/// Returns the changes by topic, with one for all the scenarios that have the same. `mask` takes
/// the secrets out of a value.
pub fn in_order(changes: Vec<Change>, mask: impl Fn(&str) -> String) -> Vec<Change> {
    let mut merged = IndexMap::<_, Vec<String>>::new();
    for Change { topic, scenarios, words, values } in changes {
        let values = Vec::from_iter(values.iter().map(|value| mask(value)));
        merged.entry((topic, scenarios.is_empty(), words, values)).or_default().extend(scenarios);
    }
    let each = merged.into_iter();
    let mut changes = Vec::from_iter(each.map(|((topic, _, words, values), mut scenarios)| {
        scenarios.dedup();
        Change { topic, scenarios, words, values }
    }));
    changes.sort_by_key(|change| change.topic);
    changes
}

/// Returns changes that are [in order](in_order), as one list for each topic.
pub fn by_topic(changes: &[Change]) -> impl Iterator<Item = (Topic, &[Change])> {
    changes.chunk_by(|a, b| a.topic == b.topic).map(|list| (list[0].topic, list))
}
