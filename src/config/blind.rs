//! `never` rules that cannot see what they forbid.

use super::pattern::{Role, Shape, samples};
use super::{Config, Effect, Hit, Pattern};
use crate::diagnostic::{Code, Problem};
use crate::kind::{Access, Aspect, Kind, RuleKey, Syntax};
use crate::knowledge::commands;
use crate::knowledge::is_sensitive;
use crate::path::resolve;
use crate::run::{BuiltInRoot, Coverage, Omitted, Roots, WORK, split_root};
use crate::text::{Word, is_hidden};

/// Why a pattern gives less protection than it seems to, and what to do.
pub struct BlindSpot {
    pub hit: Hit,
    pub reason: String,
    pub help: String,
}

type Fault = (&'static str, String);

impl BlindSpot {
    pub fn message(&self, config: &Config) -> String {
        format!("`never` cannot see `{}`: {}", config.pattern(self.hit).text, self.reason)
    }

    pub fn problem(&self, config: &Config) -> Problem {
        let at = config.snippet(&config.pattern(self.hit).span).label("gives no protection");
        Problem::new(Code::BlindNever, self.message(config)).at([at]).help(&self.help)
    }
}

impl Config {
    /// Returns each `never` pattern that bundles of this coverage cannot match, in whole or in one
    /// of its choices.
    pub fn blind_spots(&self, coverage: &Coverage, roots: &Roots) -> Vec<BlindSpot> {
        let spots = self.patterns(Effect::Never).filter_map(|(hit, pattern)| {
            if let Shape::Endpoint(endpoint) = &pattern.shape {
                let is_nameless =
                    endpoint.is_by_name() && !coverage.aspects.contains(&Aspect::Trace);
                let nameless = is_nameless.then(|| {
                    ("only a trace has host names", "Record with `assay-diff record`.".to_owned())
                });
                return nameless
                    .or_else(|| unobserved(pattern, coverage))
                    .map(|(reason, help)| BlindSpot { hit, reason: reason.to_owned(), help });
            }
            let choices = pattern.glob(Role::Never)?.alternatives();
            let (syntax, access) = (pattern.key.syntax(), self.rules[hit.rule].access);
            let fault_of = |glob: &String| {
                let miswritten =
                    self.miswritten(syntax, glob.trim_end_matches("/**").trim(), pattern);
                miswritten
                    .or_else(|| unobserved(pattern, coverage))
                    .or_else(|| self.rootless(syntax, glob, coverage, roots))
                    .or_else(|| omitted(syntax, glob, access, coverage, roots))
            };
            let (choice, (reason, help)) =
                choices.iter().find_map(|glob| Some((glob, fault_of(glob)?)))?;
            let is_partly = choices.iter().any(|glob| fault_of(glob).is_none());
            let reason =
                if is_partly { format!("as `{choice}`, {reason}") } else { reason.to_owned() };
            Some(BlindSpot { hit, reason, help })
        });
        spots.collect()
    }

    /// Returns the same with no run at hand. It warns for the recorder that sees least, unless the
    /// config is plainly for ours: a pattern that needs a trace is, and so is all of a config with
    /// presets.
    pub fn likely_blind_spots(&self) -> Vec<BlindSpot> {
        let runners = Coverage::of_runner();
        let mut ours = Coverage { omitted: Omitted::InstalledReads, ..runners.clone() };
        ours.aspects.extend([Aspect::Daemons, Aspect::Details, Aspect::Programs]);
        ours.aspects.extend([Aspect::Requests, Aspect::Trace]);
        let has_presets = self.rules.iter().any(|rule| rule.preset.is_some());
        let is_for_ours =
            |spot: &BlindSpot| has_presets || self.needs_a_trace(self.pattern(spot.hit));

        let mut spots = self.blind_spots(&runners, &Roots::default());
        spots.retain(|spot| !is_for_ours(spot));
        spots.extend(self.blind_spots(&ours, &Roots::default()).into_iter().filter(is_for_ours));
        spots
    }

    fn needs_a_trace(&self, pattern: &Pattern) -> bool {
        let is_built_in =
            |root| root != WORK && BuiltInRoot::parse(root).is_some() && !self.declares(root);
        matches!(&pattern.shape, Shape::Endpoint(endpoint) if endpoint.is_by_name())
            || pattern.root().is_some_and(is_built_in)
            || pattern.key.plain_kind().needs_trace()
    }

    /// Returns a built-in root that the run does not have. Lacking `<work>` is an error instead.
    fn rootless(
        &self,
        syntax: Syntax,
        glob: &str,
        coverage: &Coverage,
        roots: &Roots,
    ) -> Option<Fault> {
        let (name, _) = split_root(glob)
            .filter(|(name, _)| syntax.is_path() && *name != WORK && !self.declares(name))?;
        if !coverage.aspects.contains(&Aspect::Trace) {
            return Some((
                "only a trace has that root",
                "Record with `assay-diff record`, or start the pattern with `**/`.".to_owned(),
            ));
        }
        // Every trace has `<work>`, so without it there is no run to lack anything.
        let is_there = roots.has(name) || !roots.has(WORK) || name == BuiltInRoot::Bin.as_str();
        (!is_there)
            .then(|| ("the run has no such folder", "Start the pattern with `**/`.".to_owned()))
    }

    /// Why one of a valid pattern's choices is unlikely to mean what it says.
    fn miswritten(
        &self,
        syntax: Syntax,
        glob: &str,
        Pattern { text, .. }: &Pattern,
    ) -> Option<Fault> {
        if syntax == Syntax::Decision && !glob.contains([':', '*']) {
            return Some((
                "a decision is written `allow:TOOL`",
                format!("Write `allow:{text}`, or list it under `tools`."),
            ));
        }
        if syntax == Syntax::Command && !commands::can_be_stored(glob) {
            let help = "Write it as a lock would, such as `git push --force`, `gh api --method DELETE` or `python -m pip`. A whole program goes under `execs`.";
            return Some((
                "only some programs' subcommands are recorded, with a few options in their long form and no arguments",
                help.to_owned(),
            ));
        }
        if let Some((reason, help)) = other_language(syntax, glob, text) {
            return Some((reason, help.to_owned()));
        }
        if !syntax.is_path() || glob.is_empty() {
            return None;
        }
        let undeclared = split_root(glob)
            .filter(|(root, _)| BuiltInRoot::parse(root).is_none() && !self.declares(root));
        let (reason, help) = if glob.starts_with('~') {
            ("`~` is not expanded", "Start with `<home>/`, or with `**/`.".to_owned())
        } else if !(["/", "<", "**"].iter().any(|start| glob.starts_with(start))
            || (syntax == Syntax::Socket && glob.starts_with('@')))
        {
            (
                "it matches only relative paths",
                format!("For that name in any folder, write `**/{text}`."),
            )
        } else if glob.contains("/$") {
            ("variables are not expanded", "Write the value out, or use `*`.".to_owned())
        } else if let Some((root, _)) = undeclared {
            (
                "its root is not declared",
                format!("Add `{root} = \"/its/folder/\"` under `[roots]`."),
            )
        } else if resolve(glob) != glob {
            (
                "no path has `//`, `.` or `..` in it, or ends in `/`",
                format!("Write it as `{}`.", resolve(glob)),
            )
        } else {
            return None;
        };
        Some((reason, help))
    }
}

/// Signs that a choice, or the whole `text`, was written for a shell, a regex or a template.
fn other_language(syntax: Syntax, glob: &str, text: &str) -> Option<(&'static str, &'static str)> {
    let braced = || text.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    if glob.contains(is_hidden) {
        Some(("it has an invisible character or a no-break space", "Type the pattern again."))
    } else if glob.contains('|')
        || (!syntax.is_path() && (glob.starts_with(".*") || glob.contains("_.*")))
    {
        Some((
            "it is a glob, not a regular expression",
            "Write `*` for any text, and `{a,b}` to choose.",
        ))
    } else if glob.contains(", ") || (!syntax.is_path() && glob.contains(',')) {
        Some(("a comma does not separate patterns", "Give each pattern quotes of its own."))
    } else if glob.contains("/<")
        || braced().any(|inner| !inner.contains([',', '\\']) && !text.contains("\\{"))
    {
        Some((
            "placeholders and ranges are not expanded",
            "Use `*`, a class such as `[1-3]`, or `{a,b}`.",
        ))
    } else if syntax == Syntax::Program && (glob.contains(" -") || glob.contains(" *")) {
        Some(("a program's path has no arguments", "Name the program alone."))
    } else if syntax == Syntax::Decision && glob.contains(": ") {
        Some(("a decision has no space after its colon", "Remove the space."))
    } else {
        None
    }
}

fn unobserved(pattern: &Pattern, coverage: &Coverage) -> Option<Fault> {
    let needs = pattern.key.plain_kind().row().needs.as_ref()?;
    // A trace shows tools only where they go over MCP.
    let counts = |aspect: &&Aspect| {
        **aspect != Aspect::Trace || pattern.key != RuleKey::Tools || coverage.saw_mcp
    };
    let is_observed =
        needs.any_of.iter().filter(counts).any(|aspect| coverage.aspects.contains(aspect));
    (!is_observed).then(|| (needs.lack, needs.cure.to_owned()))
}

fn omitted(
    syntax: Syntax,
    glob: &str,
    access: Access,
    coverage: &Coverage,
    roots: &Roots,
) -> Option<Fault> {
    // The trace keeps what is sensitive, and does not look at the folders above the work dir.
    let is_traced = coverage.aspects.contains(&Aspect::Trace);
    let is_omitted = |sample: String| {
        let path = if is_traced { sample } else { roots.unroot(&sample).unwrap_or(sample) };
        coverage.omitted.includes(&path, access) && !(is_traced && is_sensitive(Kind::Read, &path))
    };
    if syntax != Syntax::File || !samples(glob).into_iter().all(is_omitted) {
        return None;
    }
    let (reason, help) = match coverage.omitted {
        Omitted::SystemOpens => {
            ("Assay-Runner drops every open there", "Record with `assay-diff record --keep-all`.")
        }
        Omitted::InstalledReads => {
            ("`assay-diff record` leaves out reads there by default", "Record with `--keep-all`.")
        }
        Omitted::Nothing => return None,
    };
    Some((reason, help.to_owned()))
}
