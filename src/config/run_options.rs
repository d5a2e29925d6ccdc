//! The options of a run. Their flags, a scenario's keys and the config's schema all come from one struct.

use std::time::Duration;

use camino::Utf8PathBuf;
use indexmap::IndexMap;
use jiff::fmt::friendly::{Spacing, SpanParser, SpanPrinter};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::kept_changes::{EVERYTHING, KeptPaths, flag_or_list};
use super::name_list::ListedName;

/// The one option that is either a flag or a list. Its flag takes a value only after `=`.
pub const KEEP_CHANGES: &str = "keep_changes";

// A field's comment is both its flag's help and its key's description.
#[derive(Debug, Clone, Default, clap::Args, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct RunOptions {
    /// The agent's runtime
    #[arg(skip)]
    pub runtime: Option<String>,
    /// The work dir to declare; the command still starts here [default: the current directory]
    #[arg(long, value_name = "DIR")]
    #[schemars(with = "String")]
    pub work_dir: Option<Utf8PathBuf>,
    /// A log of policy decisions, read once the command has ended
    #[arg(long, value_name = "FILE")]
    #[schemars(with = "String")]
    pub policy_decision_log: Option<Utf8PathBuf>,
    /// With no cassette, read tool calls from the model API whose URL is in this variable; =URL sets it
    #[arg(long, value_name = "VAR[=URL]", value_parser = from_flag::<Relayed>)]
    #[schemars(with = "Vec<String>")]
    pub relay: Vec<Relayed>,
    /// Answer the model and all other HTTP from this file, with no key and no network
    #[arg(long, value_name = "FILE")]
    #[schemars(with = "String")]
    pub cassette: Option<Utf8PathBuf>,
    /// A host whose replies may be written to the cassette
    #[arg(long, value_name = "HOST", value_parser = from_flag::<ListedName>)]
    #[schemars(with = "Vec<String>")]
    pub store: Vec<ListedName>,
    /// A host, '$VARIABLE', socket or program that is left alone under a cassette, and so is real even in a replay; '*' for all
    #[arg(long, value_name = "NAME", value_parser = from_flag::<ListedName>)]
    #[schemars(with = "Vec<String>")]
    pub pass_through: Vec<ListedName>,
    /// A tool whose results, or a host whose requests, differ in each run and do not make a cassette stale
    #[arg(long, value_name = "TOOL|HOST")]
    pub varies: Vec<String>,
    /// A regular expression for text in a request that does not make a cassette stale
    #[arg(long, value_name = "REGEX", value_parser = from_flag::<IgnoredText>)]
    #[schemars(with = "Vec<String>")]
    pub ignore: Vec<IgnoredText>,
    /// Do not undo what a test run changes: anything, or the paths that a glob matches
    #[arg(long, value_name = "GLOB", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = EVERYTHING, value_parser = from_flag::<KeptPaths>)]
    #[serde(with = "flag_or_list")]
    #[schemars(with = "Vec<String>")]
    pub keep_changes: Vec<KeptPaths>,
    /// A shell line that sets up each run, such as a build; it is not recorded
    #[arg(long, value_name = "LINE")]
    pub before: Option<String>,
    /// End the run after this long, such as 10m; the gate is then inconclusive
    #[arg(long, value_name = "DURATION", value_parser = from_flag::<TimeLimit>)]
    #[schemars(with = "String")]
    pub timeout: Option<TimeLimit>,
    /// How long what the command leaves running may go on, or forever [default: 5s]
    #[arg(long, value_name = "DURATION", value_parser = from_flag::<TimeLimit>)]
    #[schemars(with = "String")]
    pub linger: Option<TimeLimit>,
    /// Also keep reads of libraries, locales and installed packages
    #[arg(long)]
    pub keep_all: bool,
    /// Let the command use io_uring, whose work cannot be seen
    #[arg(long)]
    pub io_uring: bool,
}

/// The value of any one of the [`RunOptions`].
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum OptionValue {
    Text(Option<String>),
    List(Vec<String>),
    Flag(bool),
}

impl OptionValue {
    pub fn texts(&self) -> &[String] {
        match self {
            Self::Text(text) => text.as_slice(),
            Self::List(texts) => texts,
            Self::Flag(_) => &[],
        }
    }

    pub fn is_set(&self) -> bool {
        matches!(self, Self::Flag(true)) || !self.texts().is_empty()
    }
}

impl RunOptions {
    /// Returns every option, set or not, by its key. Its flag has `-` for `_`.
    pub fn entries(&self) -> IndexMap<String, OptionValue> {
        let read_back = serde_json::to_string(self).and_then(|json| serde_json::from_str(&json));
        read_back.expect("each option is text, a list of texts or a flag")
    }

    /// Returns these options with one more. One that is set stays as it is, but a list grows.
    pub fn with(&self, key: &str, mut value: OptionValue) -> serde_json::Result<Self> {
        let mut entries = self.entries();
        match (&mut entries[key], &mut value) {
            (OptionValue::List(own), OptionValue::List(more)) => own.append(more),
            (own, _) if !own.is_set() => *own = value,
            _ => {}
        }
        serde_json::from_value(json!(entries))
    }

    /// Returns these, and `others` where these say nothing. Of two relays for one variable, the
    /// first counts.
    pub fn or(self, others: &Self) -> Self {
        let merged = others.entries().into_iter().try_fold(self, |own, it| own.with(&it.0, it.1));
        merged.expect("an option reads back as it is written")
    }

    pub fn with_each_path(mut self, change: impl Fn(Utf8PathBuf) -> Utf8PathBuf) -> Self {
        for path in [&mut self.work_dir, &mut self.policy_decision_log, &mut self.cassette] {
            *path = path.take().map(&change);
        }
        self
    }
}

/// What `--relay` takes: `VAR`, or `VAR=URL`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Relayed {
    pub variable: String,
    pub url: Option<String>,
}

impl Relayed {
    /// Returns the variable with its URL, if it was given one.
    pub fn given(&self) -> Option<(String, String)> {
        Some((self.variable.clone(), self.url.clone()?))
    }
}

impl TryFrom<String> for Relayed {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let (variable, url) =
            text.split_once('=').map_or((&*text, None), |(name, url)| (name, Some(url)));
        if variable.is_empty() || variable.contains([':', '/']) {
            return Err("expected a variable's name, as in OPENAI_BASE_URL or OPENAI_BASE_URL=URL");
        }
        Ok(Self { variable: variable.to_owned(), url: url.map(str::to_owned) })
    }
}

impl From<Relayed> for String {
    fn from(Relayed { variable, url }: Relayed) -> Self {
        url.map_or(variable.clone(), |url| format!("{variable}={url}"))
    }
}

/// What `--ignore` takes: a regular expression.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct IgnoredText(pub String);

impl TryFrom<String> for IgnoredText {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        match regex::Regex::new(&pattern) {
            Ok(_) => Ok(Self(pattern)),
            Err(error) => {
                Err(error.to_string().lines().last().unwrap_or_default().replace("error: ", ""))
            }
        }
    }
}

/// A length of time, or `forever`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct TimeLimit(pub Option<Duration>);

impl TryFrom<String> for TimeLimit {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text == "forever" {
            return Ok(Self(None));
        }
        let unit = if text.ends_with(|last: char| last.is_ascii_digit()) { "s" } else { "" };
        let duration = SpanParser::new().parse_unsigned_duration(format!("{text}{unit}"));
        duration
            .map(|duration| Self(Some(duration)))
            .map_err(|_| "expected a time such as 500ms, 30s or 10m, or forever")
    }
}

impl From<TimeLimit> for String {
    fn from(TimeLimit(limit): TimeLimit) -> Self {
        let printer = SpanPrinter::new().spacing(Spacing::None);
        limit.map_or("forever".to_owned(), |time| printer.unsigned_duration_to_string(&time))
    }
}

fn from_flag<T: TryFrom<String>>(text: &str) -> Result<T, T::Error> {
    text.to_owned().try_into()
}
