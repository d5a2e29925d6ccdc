//! A scenario: one named way to run an agent, with rules and a lock of its own.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::time::Duration;

use camino::Utf8PathBuf;
use jiff::fmt::friendly::{Spacing, SpanParser, SpanPrinter};

#[derive(Debug, Clone, Default)]
pub struct Scenario {
    pub name: String,
    /// A shell line.
    pub run: Option<String>,
    /// Its paths are relative to the config.
    pub options: RunOptions,
}

/// What shapes a run, from flags or from a scenario's keys.
#[derive(Debug, Clone, Default)]
pub struct RunOptions {
    pub runtime: Option<String>,
    pub work_dir: Option<Utf8PathBuf>,
    pub policy_decision_log: Option<Utf8PathBuf>,
    pub relay: Vec<Relayed>,
    pub cassette: Option<Utf8PathBuf>,
    pub before: Option<String>,
    pub timeout: Option<TimeLimit>,
    pub linger: Option<TimeLimit>,
    pub keep_all: bool,
    pub io_uring: bool,
}

/// The value of one of the [`RunOptions`] that is set.
pub enum OptionValue {
    Text(String),
    List(Vec<String>),
    True,
}

impl RunOptions {
    pub const KEYS: [&str; 10] = [
        "runtime",
        "work_dir",
        "policy_decision_log",
        "relay",
        "cassette",
        "before",
        "timeout",
        "linger",
        "keep_all",
        "io_uring",
    ];

    /// Each that is set, by its key. Its flag has `-` for `_`.
    pub fn given(&self) -> impl Iterator<Item = (&'static str, OptionValue)> {
        fn text(value: &Option<impl ToString>) -> Option<OptionValue> {
            value.as_ref().map(|value| OptionValue::Text(value.to_string()))
        }
        let relay = Vec::from_iter(self.relay.iter().map(Relayed::to_string));
        let values = [
            text(&self.runtime),
            text(&self.work_dir),
            text(&self.policy_decision_log),
            (!relay.is_empty()).then_some(OptionValue::List(relay)),
            text(&self.cassette),
            text(&self.before),
            text(&self.timeout),
            text(&self.linger),
            self.keep_all.then_some(OptionValue::True),
            self.io_uring.then_some(OptionValue::True),
        ];
        Self::KEYS.into_iter().zip(values).filter_map(|(key, value)| Some((key, value?)))
    }

    /// These, and `others` where these say nothing. Of two relays for one variable, the first counts.
    pub fn or(self, others: Self) -> Self {
        Self {
            runtime: self.runtime.or(others.runtime),
            work_dir: self.work_dir.or(others.work_dir),
            policy_decision_log: self.policy_decision_log.or(others.policy_decision_log),
            relay: [self.relay, others.relay].concat(),
            cassette: self.cassette.or(others.cassette),
            before: self.before.or(others.before),
            timeout: self.timeout.or(others.timeout),
            linger: self.linger.or(others.linger),
            keep_all: self.keep_all || others.keep_all,
            io_uring: self.io_uring || others.io_uring,
        }
    }

    pub fn with_each_path(mut self, change: impl Fn(Utf8PathBuf) -> Utf8PathBuf) -> Self {
        for path in [&mut self.work_dir, &mut self.policy_decision_log, &mut self.cassette] {
            *path = path.take().map(&change);
        }
        self
    }
}

/// A scenario's name is part of a file's name, and a key that needs no quotes.
pub fn scenario_name(text: &str) -> Result<String, &'static str> {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    if text.is_empty() || text.starts_with("x-") || text.starts_with('-') || !is_plain {
        return Err(
            "a scenario's name has only letters, digits, `_` and `-`, and does not start with `-` or `x-`",
        );
    }
    Ok(text.to_owned())
}

/// What goes in front of a table's name to make it a scenario's own.
pub fn table_prefix(scenario: Option<&str>) -> String {
    scenario.map(|name| format!("scenario.{name}.")).unwrap_or_default()
}

/// What `--relay` takes: `VAR`, or `VAR=URL`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Relayed {
    pub variable: String,
    pub url: Option<String>,
}

impl FromStr for Relayed {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (variable, url) =
            text.split_once('=').map_or((text, None), |(name, url)| (name, Some(url)));
        if variable.is_empty() || variable.contains([':', '/']) {
            return Err("expected a variable's name, as in OPENAI_BASE_URL or OPENAI_BASE_URL=URL");
        }
        Ok(Self { variable: variable.to_owned(), url: url.map(str::to_owned) })
    }
}

impl Display for Relayed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.variable)?;
        self.url.iter().try_for_each(|url| write!(f, "={url}"))
    }
}

/// A length of time, or `forever`.
#[derive(Debug, Clone, Copy)]
pub struct TimeLimit(pub Option<Duration>);

impl FromStr for TimeLimit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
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

impl Display for TimeLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let printer = SpanPrinter::new().spacing(Spacing::None);
        f.write_str(
            &self.0.map_or("forever".to_owned(), |time| printer.unsigned_duration_to_string(&time)),
        )
    }
}
