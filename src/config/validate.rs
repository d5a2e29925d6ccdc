//! The meaning of the config: what its shape alone cannot show to be wrong.

use std::ops::Range;

use super::matcher::{Hit, Matcher};
use super::parse::{RawConfig, RawRoots, RawRule, Spanned, parse};
use super::pattern::{Role, Shape, samples};
use super::{
    Conditions, Config, Effect, MAX_ROOTS, PROBLEMS_SHOWN, Pattern, Preset, RUN_ID, RootTable, Rule,
};
use crate::config::check_prefix;
use crate::diagnostic::{Code, Located, Problem, Problems, Source, problem};
use crate::kind::{Access, Manners, RuleKey};
use crate::run::{ANYWHERE, BuiltInRoot, EquivalentPorts, Roots, Runtime};
use crate::text::{Word, did_you_mean};

pub fn validate(
    source: Source,
    mut raw: RawConfig,
    chosen: Option<&str>,
    problems: &mut Problems,
) -> Config {
    let mut validator = Validator {
        source,
        problems,
        line_ends: memchr::memchr_iter(b'\n', source.text.as_bytes()).collect(),
        roots: 0,
    };
    let mut scenarios = Vec::new();
    for (scenario, own) in std::mem::take(&mut raw.scenarios) {
        if chosen == Some(&scenario.name) {
            raw.presets.extend(own.presets);
            raw.roots.extend(own.roots);
            raw.equivalent_ports.extend(own.equivalent_ports);
            raw.rules.extend(own.rules);
        } else {
            // A fault in any scenario is a fault of the file.
            validator.roots(own.roots);
            own.rules.into_iter().for_each(|rule| drop(validator.rule(rule)));
        }
        scenarios.push(scenario);
    }
    raw.require.sort_by_key(|required| required.value);
    raw.require.dedup_by_key(|required| required.value);
    raw.require.sort_by_key(|required| required.span.start);
    let mut config = Config {
        ports: EquivalentPorts(raw.equivalent_ports.into_iter().collect()),
        may_idle: raw.may_idle,
        scenario: scenarios.iter().find(|scenario| chosen == Some(&scenario.name)).cloned(),
        scenarios,
        require: raw.require.into_iter().map(|required| validator.located(required)).collect(),
        roots: validator.roots(raw.roots),
        rules: raw.rules.into_iter().map(|rule| validator.rule(rule)).collect(),
        ..Config::default()
    };
    raw.presets.sort_by_key(|preset| preset.value);
    raw.presets.dedup_by_key(|preset| preset.value);
    for preset in &raw.presets {
        config.rules.extend(validator.preset(preset));
    }
    for (name, roots) in raw.runtimes {
        let id = Runtime::id_for(&name.value).to_owned();
        if config.runtime_roots.insert(id.clone(), validator.roots(roots)).is_some() {
            let message =
                format!("the runtime {id} is configured twice, under its id and its shim's name");
            validator.report(
                Problem::new(Code::UnknownKey, message).help("Merge the two tables."),
                &name.span,
            );
        }
    }
    config.allow = Matcher::new(&config.rules, Role::Allow);
    config.never = Matcher::new(&config.rules, Role::Never);
    config.beneath_never = Matcher::new(&config.rules, Role::Beneath);
    validator.undeclared_roots(&config);
    validator.cancelled_allows(&config);
    config
}

struct Validator<'a> {
    source: Source<'a>,
    problems: &'a mut Problems,
    line_ends: Vec<usize>,
    /// How many roots have been declared so far.
    roots: usize,
}

impl Validator<'_> {
    fn report(&mut self, problem: Problem, span: &Range<usize>) {
        if self.problems.len() < PROBLEMS_SHOWN {
            self.problems.push(problem.at([self.source.snippet(span.clone()).label("here")]));
        }
    }

    fn located<T>(&self, spanned: Spanned<T>) -> Located<T> {
        Located { value: spanned.value, at: self.source.snippet(spanned.span) }
    }

    fn roots(&mut self, raw: RawRoots) -> RootTable {
        let mut table = RootTable::new();
        for (Spanned { value: name, span }, prefix) in raw {
            self.roots += 1;
            if self.roots == MAX_ROOTS + 1 {
                self.report(
                    problem!(LimitExceeded, "this root is over the limit of 10,000")
                        .help("Use `{run_id}` in one root."),
                    &span,
                );
            }
            if self.roots > MAX_ROOTS || self.problems.len() >= PROBLEMS_SHOWN {
                break;
            }
            if name.is_empty()
                || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
            {
                let problem = problem!(UnknownKey, "`{name}` cannot name a root");
                self.report(
                    problem.help("Use letters, digits, `_` and `-`, without `<` and `>`."),
                    &span,
                );
            }
            if prefix.value.replace(RUN_ID, "").contains(['{', '*']) {
                let problem =
                    problem!(BadPrefix, "the root `{name}` holds a placeholder or a glob");
                self.report(
                    problem.help("A root is literal text, in which only `{run_id}` is replaced."),
                    &prefix.span,
                );
            }
            let prefix = self.located(prefix);
            self.problems.extend(
                check_prefix(&format!("the root `{name}`"), &prefix.value, &prefix.at).err(),
            );
            table.insert(name, prefix);
        }
        table
    }

    fn line_of(&self, span: &Range<usize>) -> usize {
        self.line_ends.partition_point(|&end| end < span.start) + 1
    }

    /// A preset's rules, each placed where the config names the preset.
    fn preset(&mut self, Spanned { value: preset, span }: &Spanned<Preset>) -> Vec<Rule> {
        let raw = parse(Source::new(preset.as_str(), &preset.rules()), self.problems)
            .expect("a preset is TOML");
        let mut rules: Vec<_> = raw.rules.into_iter().map(|rule| self.rule(rule)).collect();
        for rule in &mut rules {
            (rule.preset, rule.line) = (Some(*preset), self.line_of(span));
            rule.patterns.iter_mut().for_each(|pattern| pattern.span = span.clone());
        }
        rules
    }

    fn conditions(&mut self, raw: &RawRule) -> Conditions {
        let bad_rule = |message: &str, help: &str| Problem::new(Code::BadRule, message).help(help);
        let by = raw.by.iter().flat_map(|by| &by.value);
        let is_a_name = |text: &str| {
            let name = text.strip_prefix(ANYWHERE).unwrap_or(text);
            !name.is_empty() && !name.contains(['/', '*', ' '])
        };
        for name in by.clone().filter(|name| !is_a_name(&name.value)) {
            self.report(
                bad_rule(
                    "`by` takes the bare name of a program",
                    "Write it as `git` for `<bin>/git`, or as `**/git` for one in any folder.",
                ),
                &name.span,
            );
        }
        if let Some(by) = raw.by.as_ref().filter(|by| by.value.is_empty() && !raw.flawed) {
            self.report(bad_rule("`by` is empty", "Leave `by` out to mean any program."), &by.span);
        }
        let has_paths = raw.patterns.iter().any(|(key, _)| key.syntax().is_path());
        if let (Some(only), false) = (&raw.only, has_paths || raw.flawed) {
            let help = "Add `files`, or remove `only`.";
            self.report(bad_rule("this rule has `only` but no paths", help), &only.span);
        }
        if let Some(manners) = raw.manners.as_ref().filter(|_| !raw.flawed) {
            let writes = raw.access.as_ref().is_some_and(|access| access.value == Access::Write);
            if manners.value.is_empty() {
                self.report(bad_rule("`as` is empty", "Leave `as` out."), &manners.span);
            } else if !writes
                && !raw
                    .patterns
                    .iter()
                    .any(|(key, _)| [RuleKey::Signals, RuleKey::Commands].contains(key))
            {
                let message = "this rule has `as`, but allows no write, signal or command";
                let help = "Add `access = \"write\"`, or remove `as`.";
                self.report(bad_rule(message, help), &manners.span);
            }
        }
        let mut manners = Manners::default();
        manners.extend(raw.manners.iter().flat_map(|it| &it.value).map(|it| it.value));
        Conditions {
            manners,
            by: by.map(|name| name.value.clone()).collect(),
            only: raw.only.as_ref().map(|only| only.value),
        }
    }

    fn rule(&mut self, mut raw: RawRule) -> Rule {
        let effect = raw.effect;
        let conditions = self.conditions(&raw);
        let lists = |raw: &RawRule, key| raw.patterns.iter().any(|(listed, _)| *listed == key);
        let bad_rule = |message: &str, help: &str| Problem::new(Code::BadRule, message).help(help);
        match raw.ports.clone() {
            _ if raw.flawed => {}
            Some(ports) if !ports.value.is_empty() && lists(&raw, RuleKey::Listens) => {}
            Some(ports) if ports.value.is_empty() => {
                self.report(
                    bad_rule("`ports` is empty", "Leave `ports` out to mean any port."),
                    &ports.span,
                );
            }
            Some(ports) if !lists(&raw, RuleKey::Endpoints) && effect == Effect::Never => {
                let anywhere =
                    |range: &str| Spanned { value: range.to_owned(), span: ports.span.clone() };
                raw.patterns.extend(
                    ["0.0.0.0/0", "::/0"].map(|range| (RuleKey::Endpoints, anywhere(range))),
                );
            }
            Some(ports) if !lists(&raw, RuleKey::Endpoints) => {
                let help =
                    "Add `endpoints`. To allow any address, write [\"0.0.0.0/0\", \"::/0\"].";
                self.report(
                    bad_rule("this rule has `ports` but no `endpoints`", help),
                    &ports.span,
                );
            }
            None if raw.patterns.is_empty() => {
                self.report(problem!(BadRule, "this `{effect}` rule matches nothing"), &raw.header);
            }
            _ => {}
        }
        if let (Some(access), false) = (&raw.access, raw.flawed || lists(&raw, RuleKey::Files)) {
            let problem = bad_rule("this rule has `access` but no `files`", "Remove `access`.");
            self.report(problem, &access.span);
        }
        let reason = raw.reason.map(|reason| reason.value).unwrap_or_default();
        if reason.trim().is_empty() {
            let problem = problem!(MissingReason, "this `{effect}` rule gives no reason");
            self.report(problem, &raw.header);
        }
        let ports = raw.ports.map(|ports| ports.value).unwrap_or_default();
        let patterns = raw.patterns.into_iter().filter_map(|(key, Spanned { value, span })| {
            Pattern::new(key, &value, span.clone(), &ports)
                .and_then(|pattern| checked_name(effect, pattern))
                .map_err(|problem| self.report(problem, &span))
                .ok()
        });
        Rule {
            effect,
            patterns: patterns.collect(),
            line: self.line_of(&raw.header),
            conditions,
            preset: None,
            sensitive: raw.sensitive,
            reason,
            access: raw.access.map_or(Access::Read, |access| access.value),
            expires: raw.expires,
        }
    }

    /// A built-in root comes from a flag or the bundle, so it is checked once the run is known.
    fn undeclared_roots(&mut self, config: &Config) {
        for pattern in config.rules.iter().flat_map(|rule| &rule.patterns) {
            if self.problems.len() >= PROBLEMS_SHOWN {
                return;
            }
            let Some(root) = pattern
                .root()
                .filter(|&root| BuiltInRoot::parse(root).is_none() && !config.declares(root))
            else {
                continue;
            };
            let problem = problem!(UndeclaredRoot, "the root `<{root}>` is not declared")
                .help_lines(did_you_mean(
                    root,
                    config.root_names().chain(BuiltInRoot::all().map(|root| root.as_str() as _)),
                ))
                .help(format!("To declare it, add `{root} = \"/its/folder/\"` under `[roots]`."));
            self.report(problem, &pattern.span);
        }
    }

    fn cancelled_allows(&mut self, config: &Config) {
        let roots = Roots::new(
            config.roots.iter().map(|(name, prefix)| (name.clone(), prefix.value.clone())),
        );
        let nevers = Matcher::new(&config.rules, Role::Cancel);
        for (allow, pattern) in config.patterns(Effect::Allow) {
            if self.problems.len() >= PROBLEMS_SHOWN {
                return;
            }
            if config.rules[allow.rule].preset.is_some() {
                continue;
            }
            let Some(never) = cancelling(config, &nevers, allow, &roots) else { continue };
            let message = format!("`{}` is allowed, but a `never` rule forbids it", pattern.text);
            let at =
                |pattern: &Pattern, label| self.source.snippet(pattern.span.clone()).label(label);
            let places = [at(pattern, "allowed here"), at(config.pattern(never), "forbidden here")];
            self.problems.push(Problem::new(Code::CancelledAllow, message).at(places));
        }
    }
}

fn checked_name(effect: Effect, pattern: Pattern) -> Result<Pattern, Problem> {
    let unusable =
        |fault: &str, help: &str| problem!(HostName, "`{}` {fault}", pattern.text).help(help);
    match &pattern.shape {
        Shape::Endpoint(endpoint) if endpoint.is_by_name() && pattern.key == RuleKey::Listens => {
            Err(unusable(
                "is a name, and a listener has an address",
                "Write an address, such as `127.0.0.1` or `0.0.0.0`.",
            ))
        }
        Shape::Endpoint(endpoint) if endpoint.is_open_to_all() && effect == Effect::Allow => {
            Err(unusable(
                "allows names that anyone can register",
                "Name the hosts, or a domain that one owner has, as in `*.example.com`.",
            ))
        }
        Shape::Endpoint(_) | Shape::Glob => Ok(pattern),
    }
}

/// Returns a `never` that matches everything that an `allow` pattern does.
fn cancelling(config: &Config, nevers: &Matcher, allow: Hit, roots: &Roots) -> Option<Hit> {
    let pattern = config.pattern(allow);
    if let Shape::Endpoint(endpoint) = &pattern.shape {
        return nevers.containing(pattern.key, endpoint);
    }
    // The `allow` is of no use only if every kind that it covers is forbidden, the greatest too.
    let covered = pattern.key.kinds().filter(|kind| config.rules[allow.rule].covers(*kind));
    let kind = covered.max_by_key(|kind| kind.row().access)?;
    let [narrow, wide] =
        samples(&pattern.text).map(|sample| nevers.broken(&config.rules, kind, &sample, roots));
    narrow.into_iter().find(|hit| wide.iter().any(|other| other.rule == hit.rule))
}
