//! The shape of the config: its keys and the types of their values.

use std::ops::{Range, RangeInclusive};

use jiff::civil::Date;
use toml_edit::{Item, TableLike};

use super::endpoint::Ports;
use super::run_options::{KEEP_CHANGES, OptionValue, RunOptions};
use super::scenario::{SHARED_KEYS, Scenario, scenario_name};
use super::{Effect, Only, PROBLEMS_SHOWN, Preset, Requirement, VERSION};
use crate::diagnostic::{Code, Problem, Problems, Source, problem};
use crate::kind::{Access, Manner, RuleKey};
use crate::text::{Word, boundary, did_you_mean};

#[derive(Debug, Clone)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Range<usize>,
}

pub type RawRoots = Vec<(Spanned<String>, Spanned<String>)>;

#[derive(Default)]
pub struct RawConfig {
    pub presets: Vec<Spanned<Preset>>,
    pub roots: RawRoots,
    pub runtimes: Vec<(Spanned<String>, RawRoots)>,
    pub equivalent_ports: Vec<u16>,
    pub require: Vec<Spanned<Requirement>>,
    pub may_idle: bool,
    pub rules: Vec<RawRule>,
    /// Each with what it adds to the rest.
    pub scenarios: Vec<(Scenario, RawConfig)>,
}

pub struct RawRule {
    pub effect: Effect,
    pub header: Range<usize>,
    pub patterns: Vec<(RuleKey, Spanned<String>)>,
    pub ports: Option<Spanned<Ports>>,
    pub access: Option<Spanned<Access>>,
    pub reason: Option<Spanned<String>>,
    pub expires: Option<Spanned<Date>>,
    pub by: Option<Spanned<Vec<Spanned<String>>>>,
    pub only: Option<Spanned<Only>>,
    pub manners: Option<Spanned<Vec<Spanned<Manner>>>>,
    pub sensitive: bool,
    /// A key or value was already refused, so what seems to be missing may only be misspelt.
    pub flawed: bool,
}

/// Fails only when nothing more can be learned from the file. Other errors go to `problems`.
pub fn parse(source: Source, problems: &mut Problems) -> Result<RawConfig, Problem> {
    let document = toml_edit::Document::parse(source.text).map_err(|error| {
        // The parser may point just before the character at fault, or just after it.
        let around = |span: Range<usize>| {
            boundary(source.text, span.start.saturating_sub(1))..boundary(source.text, span.end + 3)
        };
        let stray =
            error.span().and_then(|span| source.stray_character(around(span), Code::BadToml));
        let at = error.span().map(|span| source.snippet(span).label(error.message().trim()));
        stray.unwrap_or(problem!(BadToml, "{} is not valid TOML", source.name).at(at))
    })?;
    let mut parser = Parser { source, problems };
    let top = document.as_table();
    if let Some(version) = top.get("version") {
        match version.as_integer() {
            Some(VERSION) => {}
            Some(newer @ VERSION..) => {
                return Err(problem!(
                    NewerVersion,
                    "{} is version {newer}, and this release reads {VERSION}",
                    source.name
                )
                .at([source.snippet(span(version)).label("newer")]));
            }
            _ => drop(parser.wrong_type::<()>(version, "`version` must be the number 1")),
        }
    }
    Ok(parser.config(top))
}

fn span(item: &Item) -> Range<usize> {
    item.span().unwrap_or(0..0)
}

fn spanned<T>(item: &Item, value: T) -> Spanned<T> {
    Spanned { value, span: span(item) }
}

fn key_of(table: &dyn TableLike, key: &str) -> Spanned<String> {
    let span = table.key(key).and_then(toml_edit::Key::span).unwrap_or(0..0);
    Spanned { value: key.to_owned(), span }
}

/// Keys that people expect from other tools, or from the other kind of rule.
fn mix_up(key: &str) -> Option<&'static str> {
    match key {
        "deny" | "forbid" | "block" => Some("Did you mean `never`?"),
        "expires" => Some("Only an `allow` rule can expire."),
        "by" | "only" | "as" => Some("Only an `allow` rule has conditions."),
        "presets" => Some("Put `presets` at the top of the file, above every table."),
        _ => None,
    }
}

struct Parser<'a> {
    source: Source<'a>,
    problems: &'a mut Problems,
}

impl Parser<'_> {
    /// Finding a problem's line takes a pass over the text, so those past the limit are not made.
    fn report(&mut self, problem: impl FnOnce(Source) -> Problem) {
        if self.problems.len() < PROBLEMS_SHOWN {
            self.problems.push(problem(self.source));
        }
    }

    fn config(&mut self, top: &dyn TableLike) -> RawConfig {
        self.known_keys(
            top,
            &[
                "version", "presets", "roots", "runtime", "network", "evidence", "allow", "never",
                "scenario",
            ],
        );
        let mut config = self.additions(top);
        config.rules.extend(self.rules(top, Effect::Never));
        if let Some(runtimes) = self.table(top, "runtime") {
            for (name, _) in runtimes.iter() {
                let Some(runtime) = self.table(runtimes, name) else { continue };
                self.known_keys(runtime, &["roots"]);
                config.runtimes.push((key_of(runtimes, name), self.roots(runtime)));
            }
        }
        if let Some(evidence) = self.table(top, "evidence") {
            self.known_keys(evidence, &["require", "may_idle"]);
            config.may_idle = self.flag(evidence, "may_idle");
            config.require =
                self.list(evidence, "require", |parser, item| parser.word(item, "require"));
        }
        if let Some(scenarios) = self.table(top, "scenario") {
            let each = scenarios.iter().filter_map(|(name, _)| self.scenario(scenarios, name));
            config.scenarios = each.collect();
        }
        config
    }

    /// Reads what both the config and each of its scenarios can hold.
    fn additions(&mut self, table: &dyn TableLike) -> RawConfig {
        let network = self
            .table(table, "network")
            .inspect(|network| self.known_keys(*network, &["equivalent_ports"]));
        RawConfig {
            presets: self.list(table, "presets", |parser, item| parser.word(item, "presets")),
            roots: self.roots(table),
            equivalent_ports: network
                .map(|network| self.list(network, "equivalent_ports", Self::port))
                .unwrap_or_default(),
            rules: self.rules(table, Effect::Allow),
            ..RawConfig::default()
        }
    }

    fn scenario(&mut self, scenarios: &dyn TableLike, name: &str) -> Option<(Scenario, RawConfig)> {
        if name.starts_with("x-") {
            return None;
        }
        let table = self.table(scenarios, name)?;
        if let Err(rule) = scenario_name(name) {
            self.report(|source| {
                Problem::new(Code::UnknownKey, rule)
                    .at([source.snippet(key_of(scenarios, name).span).label("here")])
            });
        }
        let unset = RunOptions::default().entries();
        let keys = ["run"].into_iter().chain(unset.keys().map(String::as_str));
        self.known_keys(table, &Vec::from_iter(keys.chain(SHARED_KEYS)));
        let mut options = RunOptions::default();
        for (key, shape) in &unset {
            let Some(item) = table.get(key) else { continue };
            let mut set = |parser: &mut Self, item: &Item, value| {
                let fault = options.with(key, value).map(|with_it| options = with_it).err()?;
                parser.wrong_type::<()>(item, &format!("`{key}` cannot be read: {fault}"))
            };
            let value = match shape {
                OptionValue::Text(_) => OptionValue::Text(self.argument(item, key)),
                OptionValue::Flag(_) => OptionValue::Flag(self.flag(table, key)),
                OptionValue::List(_) if key == KEEP_CHANGES && item.is_bool() => {
                    OptionValue::Flag(self.flag(table, key))
                }
                OptionValue::List(_) => {
                    // Each item is added alone, so that an error can point at it.
                    self.list(table, key, |parser, item| {
                        let value = OptionValue::List(vec![parser.argument(item, key)?]);
                        set(parser, item, value)
                    });
                    continue;
                }
            };
            set(self, item, value);
        }
        let run = table.get("run").and_then(|item| self.argument(item, "run"));
        Some((Scenario { name: name.to_owned(), run, options }, self.additions(table)))
    }

    /// Returns text that could be an argument of a command.
    fn argument(&mut self, item: &Item, key: &str) -> Option<String> {
        let text = self.string(item, key)?.value;
        if text.trim().is_empty() || text.contains('\0') {
            let expected = format!("`{key}` cannot be read: it is empty, or holds a NUL");
            return self.wrong_type(item, &expected);
        }
        Some(text)
    }

    fn rules(&mut self, parent: &dyn TableLike, effect: Effect) -> Vec<RawRule> {
        let Some(item) = parent.get(effect.as_str()) else { return Vec::new() };
        let tables: Option<Vec<(&dyn TableLike, _)>> = match item {
            Item::ArrayOfTables(tables) => {
                Some(tables.iter().map(|table| (table as _, table.span())).collect())
            }
            _ => item.as_array().and_then(|list| {
                list.iter().map(|item| Some((item.as_inline_table()? as _, item.span()))).collect()
            }),
        };
        let expected = format!("each rule must start with `[[{effect}]]`, in double brackets");
        let tables = tables.or_else(|| self.wrong_type(item, &expected)).unwrap_or_default();
        tables
            .into_iter()
            .map(|(table, header)| self.rule(effect, table, header.unwrap_or(0..0)))
            .collect()
    }

    fn roots(&mut self, parent: &dyn TableLike) -> RawRoots {
        let Some(table) = self.table(parent, "roots") else { return Vec::new() };
        let roots = table.iter().filter(|(name, _)| !name.starts_with("x-"));
        roots
            .filter_map(|(name, item)| Some((key_of(table, name), self.string(item, name)?)))
            .collect()
    }

    fn rule(&mut self, effect: Effect, table: &dyn TableLike, header: Range<usize>) -> RawRule {
        let before = self.problems.len();
        let mut keys: Vec<_> = RuleKey::spellings().collect();
        keys.extend(["ports", "access", "reason"]);
        if effect == Effect::Allow {
            keys.extend(["expires", "by", "only", "as", "sensitive"]);
        }
        self.known_keys(table, &keys);
        let mut patterns = Vec::new();
        for key in RuleKey::all() {
            let listed =
                self.list(table, key.as_str(), |parser, item| parser.string(item, key.as_str()));
            patterns.extend(listed.into_iter().map(|pattern| (key, pattern)));
        }
        RawRule {
            effect,
            header,
            patterns,
            ports: table
                .get("ports")
                .map(|item| spanned(item, self.list(table, "ports", Self::port_range))),
            access: table.get("access").and_then(|item| self.word(item, "access")),
            reason: table.get("reason").and_then(|item| self.string(item, "reason")),
            expires: table.get("expires").and_then(|item| self.date(item)),
            by: table.get("by").map(|item| {
                spanned(item, self.list(table, "by", |parser, item| parser.string(item, "by")))
            }),
            only: table.get("only").and_then(|item| self.word(item, "only")),
            manners: table.get("as").map(|item| {
                spanned(item, self.list(table, "as", |parser, item| parser.word(item, "as")))
            }),
            sensitive: self.flag(table, "sensitive"),
            flawed: self.problems.len() > before,
        }
    }

    fn known_keys(&mut self, table: &dyn TableLike, known: &[&str]) {
        for (key, _) in
            table.iter().filter(|(key, _)| !known.contains(key) && !key.starts_with("x-"))
        {
            self.report(|source| {
                problem!(UnknownKey, "unknown key `{key}` in {}", source.name)
                    .at([source.snippet(key_of(table, key).span).label("not known here")])
                    .help_lines(
                        mix_up(key)
                            .map(str::to_owned)
                            .or_else(|| did_you_mean(key, known.iter().copied())),
                    )
                    .help(format!(
                        "The keys here are {}, and any that starts with `x-`.",
                        known.join(", ")
                    ))
            });
        }
    }

    fn table<'t>(&mut self, parent: &'t dyn TableLike, key: &str) -> Option<&'t dyn TableLike> {
        let item = parent.get(key).filter(|item| item.is_table_like() || !key.starts_with("x-"))?;
        item.as_table_like().or_else(|| self.wrong_type(item, &format!("`{key}` must be a table")))
    }

    fn list<T>(
        &mut self,
        table: &dyn TableLike,
        key: &str,
        mut read: impl FnMut(&mut Self, &Item) -> Option<T>,
    ) -> Vec<T> {
        let Some(item) = table.get(key) else { return Vec::new() };
        let list = item
            .as_array()
            .or_else(|| self.wrong_type(item, &format!("`{key}` must be a list, in `[ ]`")));
        list.into_iter()
            .flatten()
            .filter_map(|value| read(self, &Item::Value(value.clone())))
            .collect()
    }

    fn string(&mut self, item: &Item, key: &str) -> Option<Spanned<String>> {
        let text = item
            .as_str()
            .or_else(|| self.wrong_type(item, &format!("`{key}` takes text, in quotes")));
        Some(spanned(item, text?.to_owned()))
    }

    fn flag(&mut self, table: &dyn TableLike, key: &str) -> bool {
        let Some(item) = table.get(key) else { return false };
        let flag = item
            .as_bool()
            .or_else(|| self.wrong_type(item, &format!("`{key}` takes true or false")));
        flag.unwrap_or_default()
    }

    fn word<W: Word>(&mut self, item: &Item, key: &str) -> Option<Spanned<W>> {
        let text = self.string(item, key)?.value;
        let word = W::parse(&text);
        if word.is_none() {
            self.report(|source| {
                problem!(UnknownValue, "`{key}` cannot be `{text}`")
                    .at([source.snippet(span(item)).label("here")])
                    .help_lines(did_you_mean(&text, W::spellings()))
                    .help(format!("It is one of: {}.", W::listed()))
            });
        }
        Some(spanned(item, word?))
    }

    fn port(&mut self, item: &Item) -> Option<u16> {
        let port = item.as_integer().and_then(|port| port.try_into().ok());
        port.or_else(|| self.wrong_type(item, "a port must be a number from 0 to 65535"))
    }

    fn port_range(&mut self, item: &Item) -> Option<RangeInclusive<u16>> {
        let Some(text) = item.as_str() else { return self.port(item).map(|port| port..=port) };
        let ends = text
            .split_once('-')
            .and_then(|(first, last)| Some(first.trim().parse().ok()?..=last.trim().parse().ok()?));
        ends.filter(|range| !range.is_empty()).or_else(|| {
            self.wrong_type(
                item,
                "a port must be a number from 0 to 65535, or a range such as \"32768-60999\"",
            )
        })
    }

    fn date(&mut self, item: &Item) -> Option<Spanned<Date>> {
        let text = item.as_datetime().map(ToString::to_string).or(item.as_str().map(str::to_owned));
        let date =
            text.filter(|text| text.len() == "2027-03-31".len()).and_then(|text| text.parse().ok());
        let date =
            date.or_else(|| self.wrong_type(item, "`expires` must be a date, such as 2027-03-31"));
        Some(spanned(item, date?))
    }

    fn wrong_type<T>(&mut self, item: &Item, expected: &str) -> Option<T> {
        self.report(|source| Problem::new(Code::WrongType, expected).at([source.snippet(span(item)).label(format!("this {}", item.type_name()))]).help(
            "Correct the value. `assay-diff schema config` lets an editor check the file as you type.",
        ));
        None
    }
}
