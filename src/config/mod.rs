//! `assay-diff.toml`: the roots and the rules.
//!
//! The config is first parsed for shape (`parse`), then validated for meaning (`validate`) into a
//! [`Config`]. Both steps go on after an error, so that all of them arrive together.

mod blind;
mod condition;
mod declare;
mod endpoint;
mod glob;
mod kept_changes;
mod matcher;
mod name_list;
mod parse;
mod pattern;
mod remember;
mod request;
mod run_options;
mod scenario;
mod schema;
mod validate;
pub mod waiver;

use std::collections::BTreeMap;
use std::ops::Range;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::civil::Date;

pub use self::blind::BlindSpot;
pub use self::condition::{Conditions, Only};
pub use self::declare::{Declarable, check_prefix};
pub use self::endpoint::{EndpointPattern, Hosts};
pub use self::glob::{Glob, GlobSet, Strictness, escape_glob};
pub use self::kept_changes::KeptPaths;
use self::matcher::Matcher;
pub use self::matcher::{Hit, one_for_each_rule};
pub use self::name_list::{ListedName, NameList};
use self::parse::Spanned;
pub use self::pattern::Pattern;
pub use self::remember::with_remembered;
pub use self::run_options::{IgnoredText, KEEP_CHANGES, OptionValue, Relayed, RunOptions};
pub use self::scenario::{Scenario, scenario_name, table_prefix};
pub use self::schema::schema;
use crate::diagnostic::{Located, NamedText, Problem, Problems, Snippet, Source, problem, unless};
use crate::kind::{Access, Kind};
use crate::knowledge::Preset;
use crate::run::EquivalentPorts;
use crate::text::{apply, did_you_mean, word};

pub const CONFIG_FILE: &str = "assay-diff.toml";
/// Stands for the run id in a root.
pub const RUN_ID: &str = "{run_id}";
const VERSION: i64 = 1;
const MAX_BYTES: usize = 8 << 20;
const MAX_PARTS: usize = 1_000_000;
const MAX_ROOTS: usize = 10_000;
/// How many of its problems are spelled out.
const PROBLEMS_SHOWN: usize = 200;

#[apply(word)]
pub enum Effect {
    Allow,
    Never,
}

/// Evidence that `[evidence] require` can ask of every run.
#[apply(word)]
pub enum Requirement {
    Policy,
    Sdk,
    Manifest,
    Clean,
}

#[derive(Debug, Clone)]
pub struct Rule {
    pub effect: Effect,
    /// The line of the rule's header, or the one that names its preset.
    pub line: usize,
    pub reason: String,
    /// On an `allow`, writes are allowed too. On a `never`, only writes are forbidden.
    pub access: Access,
    pub expires: Option<Spanned<Date>>,
    pub patterns: Vec<Pattern>,
    pub conditions: Conditions,
    pub preset: Option<Preset>,
    /// Whether its wildcards cover sensitive paths too.
    pub sensitive: bool,
}

impl Rule {
    /// Returns whether an `allow` that matches a value permits this use of it.
    pub fn covers(&self, kind: Kind) -> bool {
        kind.row().access <= self.access
    }

    /// Returns whether it allows some acts on a value and not others, so that such an act says
    /// nothing of the rest.
    pub fn is_selective(&self) -> bool {
        self.preset.is_some() || !self.conditions.is_empty()
    }

    pub fn is_expired(&self, today: Date) -> bool {
        self.expires.as_ref().is_some_and(|last_day| last_day.value < today)
    }
}

type RootTable = BTreeMap<String, Located<String>>;

/// A valid config. The default is what having none means.
#[derive(Debug, Default)]
pub struct Config {
    pub file: Option<NamedText>,
    pub ports: EquivalentPorts,
    pub require: Vec<Located<Requirement>>,
    pub may_idle: bool,
    /// With those of the chosen scenario.
    pub rules: Vec<Rule>,
    pub scenarios: Vec<Scenario>,
    pub scenario: Option<Scenario>,
    roots: RootTable,
    runtime_roots: BTreeMap<String, RootTable>,
    allow: Matcher,
    never: Matcher,
    /// What lies in the folders that a `never` such as `dir/*` matches, and does not reach.
    beneath_never: Matcher,
}

impl Config {
    pub fn read(file: Option<NamedText>) -> Result<Self, Problems> {
        Self::read_for(file, None)
    }

    /// Returns the config as it holds for one of its scenarios, or outside any.
    pub fn read_for(file: Option<NamedText>, scenario: Option<&str>) -> Result<Self, Problems> {
        let config = Self::read_file(file, scenario)?;
        let (Some(name), None) = (scenario, &config.scenario) else { return Ok(config) };
        let names = config.scenarios.iter().map(|scenario| scenario.name.as_str());
        let others =
            Some(Vec::from_iter(names.clone()).join(", ")).filter(|names| !names.is_empty());
        Err(problem!(NoScenario, "{} has no scenario `{name}`", config.name())
            .help_lines(
                did_you_mean(name, names).or(others.map(|names| format!("It has: {names}."))),
            )
            .help(format!("To add it: assay-diff init --scenario {name} --record -- CMD"))
            .into())
    }

    /// Returns the config's own path, and those of the cassettes that it names.
    pub fn gate_files(&self, path: &Utf8Path) -> Vec<Utf8PathBuf> {
        let cassettes = self.scenarios.iter().filter_map(|scenario| scenario.cassette_path(path));
        cassettes.chain([path.to_owned()]).collect()
    }

    pub fn scenario_name(&self) -> Option<&str> {
        self.scenario.as_ref().map(|scenario| scenario.name.as_str())
    }

    fn read_file(file: Option<NamedText>, scenario: Option<&str>) -> Result<Self, Problems> {
        let Some(file) = file else { return Ok(Self::default()) };
        check_size(&file)?;
        let mut problems = Vec::new();
        let parsed = parse::parse(file.source(), &mut problems)?;
        let config = validate::validate(file.source(), parsed, scenario, &mut problems);
        problems.sort_by_key(|problem| problem.snippets.first().map(|at| (at.line, at.column)));
        if problems.len() >= PROBLEMS_SHOWN {
            problems.push(problem!(MoreProblems, "stopped checking {}", file.name));
        }
        unless(problems, Self { file: Some(file), ..config })
    }

    /// Returns what messages call the config.
    pub fn name(&self) -> &str {
        self.file.as_ref().map_or(CONFIG_FILE, |file| &file.name)
    }

    pub fn snippet(&self, span: &Range<usize>) -> Snippet {
        self.file
            .as_ref()
            .map_or(Source::new(CONFIG_FILE, ""), NamedText::source)
            .snippet(span.clone())
    }
}

/// A parsed table takes a thousand times the memory of its text, so both are limited.
fn check_size(NamedText { name, text }: &NamedText) -> Result<(), Problem> {
    use toml_parser::lexer::TokenKind::{Dot, Equals, LeftCurlyBracket, LeftSquareBracket};

    let tokens = toml_parser::Source::new(text).lex();
    let parts = tokens.filter(|token| {
        matches!(token.kind(), Dot | Equals | LeftCurlyBracket | LeftSquareBracket)
    });
    let limit = if text.len() > MAX_BYTES {
        "8 MiB"
    } else if parts.count() > MAX_PARTS {
        "a million keys, tables and lists"
    } else {
        return Ok(());
    };
    Err(problem!(LimitExceeded, "{name} is over the limit of {limit} for a config")
        .help("Keep exact values in the lock, and rules for what varies."))
}
