//! What `init` writes and prints: a commented config, and the noise floor behind it.

use std::collections::BTreeMap;

use super::text::{BOLD, UNSURE, paint, section};
use crate::config::waiver::Waiver;
use crate::config::{Only, OptionValue, Scenario, table_prefix};
use crate::diagnostic::{Problem, problem};
use crate::kind::{Access, Kind, Manners};
use crate::propose::{NoiseFloor, ProposedRoot, StateFolder, Unrelayed, VaryingName};
use crate::run::{ANYWHERE, Capability, WORK};
use crate::text::{Word, counted, first_few, plural, quoted, visible};

pub type RootsByRuntime = BTreeMap<Option<String>, Vec<ProposedRoot>>;

const VALUES_SHOWN: usize = 20;
const ADVICE: &str = "\
A baseline of all these runs accepts these exact values. One that is new in every run needs
an `allow` rule.";
const ADVICE_ON_RUNTIMES: &str = "Where two runtimes keep the same files in different folders, give each a root of one name, such as `app`.";

const LIVE_MODEL: &str = "A live model takes another path each time, so `shell` and `edits` give it room. Under a cassette they do not apply.";

pub const HEADING: &str =
    "# What `assay-diff gate` may overlook, and what it must not.\nversion = 1\n";

/// Returns a whole config.
pub fn config(roots: &RootsByRuntime, floor: &NoiseFloor) -> String {
    let example = "# To forbid something even if a baseline has it:\n# [[never]]\n# files = [\"**/.ssh/**\"]\n# reason = \"No keys\"\n";
    [HEADING, &tables(None, roots, floor), "\n", example].concat()
}

/// What a scenario adds to a config.
pub fn scenario(
    Scenario { name, run, options }: &Scenario,
    roots: &RootsByRuntime,
    floor: &NoiseFloor,
) -> String {
    let mut text = format!("\n[scenario.{name}]\n");
    let run = ("run".to_owned(), OptionValue::Text(run.clone()));
    for (key, value) in [run].into_iter().chain(options.entries()).filter(|(_, it)| it.is_set()) {
        let texts = Vec::from_iter(value.texts().iter().map(|text| quoted(text))).join(", ");
        text += &match value {
            OptionValue::Text(_) => format!("{key} = {texts}\n"),
            OptionValue::List(_) => format!("{key} = [{texts}]\n"),
            OptionValue::Flag(_) => format!("{key} = true\n"),
        };
    }
    text + &tables(Some(name), roots, floor)
}

/// Returns the presets, roots and rules, each after an empty line.
fn tables(scenario: Option<&str>, roots: &RootsByRuntime, floor: &NoiseFloor) -> String {
    let (mut blocks, prefix) = (Vec::new(), table_prefix(scenario));
    if !floor.presets.is_empty() {
        let names: Vec<_> = floor.presets.iter().map(|preset| format!("\"{preset}\"")).collect();
        blocks.push(vec![
            "# What a toolchain does for itself. `assay-diff explain preset NAME` prints the rules.".to_owned(),
            format!("presets = [{}]", names.join(", ")),
        ]);
    }
    let shared = scenario.is_some() || roots.values().all(|own| Some(own) == roots.values().next());
    let distinct = roots.iter().take(if shared { 1 } else { usize::MAX });
    for (runtime, roots) in distinct.filter(|(_, own)| !own.is_empty()) {
        let header = match runtime {
            Some(name) if !shared => format!("[runtime.{}.roots]", toml_key(name)),
            _ => format!("[{prefix}roots]"),
        };
        let intro =
            "# A path under a root reads as <name>/..., so runs in different folders compare.";
        let roots = roots.iter().flat_map(root_lines);
        blocks.push([intro.to_owned(), header].into_iter().chain(roots).collect());
    }
    if !floor.ports.0.is_empty() {
        blocks.push(vec![
            format!("[{prefix}network]"),
            "# Port 0 marks an address that a name lookup returned. A run then uses any one of them.".to_owned(),
            format!("equivalent_ports = [{}]", ports(floor, ", ")),
        ]);
    }
    blocks.extend(floor.state.iter().flat_map(|folder| state_rules(scenario, folder)));
    blocks.extend(floor.names.iter().flat_map(|name| name_rules(scenario, name)));
    blocks.iter().map(|lines| format!("\n{}\n", lines.join("\n"))).collect()
}

fn state_rules(scenario: Option<&str>, folder: &StateFolder) -> Vec<Vec<String>> {
    let by = Vec::from_iter(folder.programs.iter().map(|name| quoted(name))).join(", ");
    let conditions = [format!("by = [{by}]"), format!("only = \"{}\"", Only::State)];
    let reason = "The program keeps its own state here";
    rules(scenario, Kind::Write, &folder.glob, folder.modes, &conditions, reason)
}

fn name_rules(scenario: Option<&str>, name: &VaryingName) -> Vec<Vec<String>> {
    let sensitive = name.is_sensitive().then(|| "sensitive = true".to_owned());
    let only = name.is_created.then(|| format!("only = \"{}\"", Only::Created));
    let reason = if name.follows_the_checkout {
        "This name differs in another checkout"
    } else {
        "This name is generated anew in each run"
    };
    let more = Vec::from_iter(sensitive.into_iter().chain(only));
    rules(scenario, name.kind, &name.glob, name.modes, &more, reason)
}

/// Returns the lines of an `allow` rule, and of a second one for its mode changes, if it has any. Each has
/// `more` before its reason.
fn rules(
    scenario: Option<&str>,
    kind: Kind,
    glob: &str,
    modes: Manners,
    more: &[String],
    reason: &str,
) -> Vec<Vec<String>> {
    let rule = |manners| {
        let waiver = Waiver { kind, patterns: vec![glob.to_owned()], manners };
        let mut lines = waiver.lines(scenario, reason, None);
        lines.splice(lines.len() - 1..lines.len() - 1, more.to_vec());
        lines
    };
    let mut rules = vec![rule(Manners::default())];
    if !modes.is_empty() {
        rules.push(rule(modes));
    }
    rules
}

/// Returns the warning of a `baseline` whose config lacks rules that `init` would have proposed.
pub fn lacking_rules(scenario: Option<&str>, names: &[VaryingName]) -> Problem {
    let lines = names.iter().flat_map(|name| name_rules(scenario, name)).flatten();
    problem!(ColdStart, "some names differed in the cold replay, so the gate will fail in CI")
        .help("If they are generated, add this to the config:")
        .help_lines(lines.map(|line| format!("  {line}")))
}

fn toml_key(name: &str) -> String {
    let is_bare = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    if is_bare && !name.is_empty() { name.to_owned() } else { quoted(name) }
}

fn root_lines(ProposedRoot { name, prefix, guessed }: &ProposedRoot) -> Vec<String> {
    let Some(prefix) = prefix else {
        let note = "# The runs show no work dir. If the agent has one, confirm it here:";
        return vec![note.to_owned(), format!("# {name} = \"/path/to/workdir/\"")];
    };
    let note = "# Guessed from the paths: confirm that this is the agent's work dir.";
    let line = format!("{name} = {}", quoted(prefix));
    if *guessed { vec![note.to_owned(), line] } else { vec![line] }
}

fn ports(floor: &NoiseFloor, separator: &str) -> String {
    floor.ports.0.iter().map(u16::to_string).collect::<Vec<_>>().join(separator)
}

pub fn noise_floor(roots: &RootsByRuntime, floor: &NoiseFloor, runs: usize) -> String {
    let stable = counted(floor.stable.iter().map(|(kind, n)| (*n, kind.row().noun)), "nothing");
    let title = paint(BOLD, format!("Stable across {}:", plural(runs, "run")));
    let mut lines = vec![format!("{title} {stable}")];
    // Those for a live model hide the most, and so come first.
    let mut presets = floor.presets.clone();
    presets.sort_by_key(|preset| !preset.is_for_a_live_model());
    let width = presets.iter().map(|preset| preset.as_str().len()).fold(8, usize::max);
    let hidden = presets.iter().map(|it| format!("{it:width$} {}", it.data().could_hide));
    lines.extend(section("Presets, and what each could hide:", hidden));
    if presets.iter().any(|preset| preset.is_for_a_live_model()) {
        lines.push(LIVE_MODEL.to_owned());
    }
    lines.extend(section("Varies, or can:", absorbed(roots, floor)));
    let only_cold = floor.only_cold.iter().map(|it| format!("{} {}", it.kind, visible(&it.value)));
    let title = "Only in the cold replay, and so in the lock for CI:";
    lines.extend(section(title, first_few(VALUES_SHOWN, only_cold)));

    lines.push(String::new());
    if runs == 1 {
        lines.push("One run cannot show what varies. Give two or more.".to_owned());
    } else if floor.unexplained.is_empty() {
        lines.push(format!("{} nothing", paint(BOLD, "Unexplained:")));
    } else {
        lines.push(paint(UNSURE.bold(), format!("Unexplained ({}):", floor.unexplained.len())));
        let each = floor.unexplained.iter().map(|(Capability { kind, value }, seen)| {
            let is_folded = *kind == Kind::Endpoint && floor.ports.spellings(value).count() > 0;
            let or = if is_folded { " or port 0" } else { "" };
            format!("{kind} {}{or}, in {seen} of {runs} runs", visible(value))
        });
        lines.extend(first_few(VALUES_SHOWN, each).iter().map(|line| format!("  {line}")));
        lines.push(ADVICE.to_owned());
        lines.extend((roots.len() > 1).then(|| ADVICE_ON_RUNTIMES.to_owned()));
    }
    lines.extend(warnings(floor).iter().map(|warning| paint(UNSURE, warning)));
    if roots.values().flatten().any(|root| root.guessed) {
        let doubt = "No bundle declares its work dir";
        lines.push(paint(UNSURE, format!("{doubt}. Confirm the root `{WORK}` in the config.")));
    }
    lines.join("\n") + "\n"
}

/// Returns, for each thing that varies, what absorbs it and what that could hide.
fn absorbed(roots: &RootsByRuntime, floor: &NoiseFloor) -> Vec<String> {
    let mut absorbed = Vec::new();
    let mut rule = |what: String, rule: String, hides: &str| {
        absorbed.extend([
            what,
            format!("  absorbed by: {rule}"),
            format!("  could hide:  {hides}"),
        ]);
    };
    let mut declared = Vec::new();
    for (name, paths) in &floor.rooted {
        let proposed = roots.values().flatten().filter(|root| root.name == *name);
        let mut prefixes = Vec::from_iter(proposed.flat_map(|it| &it.prefix).map(|it| visible(it)));
        prefixes.dedup();
        if prefixes.is_empty() {
            declared.push(format!("<{name}>"));
            continue;
        }
        rule(
            format!("the folder above {}", plural(*paths, "path")),
            format!("the root <{name}>, {}", prefixes.join(" or ")),
            "that the folder moved, but no file in it",
        );
    }
    if !declared.is_empty() {
        rule(
            format!("where the folders {} are", declared.join(", ")),
            "those names, which each recording gives them".to_owned(),
            "that a folder moved, but no file in it",
        );
    }
    if !floor.ports.0.is_empty() {
        let what = "which of a host's addresses is used".to_owned();
        rule(
            what,
            format!("equivalent_ports = [{}]", ports(floor, ", ")),
            &format!("a known address moving between ports {}", ports(floor, " and ")),
        );
    }
    for StateFolder { glob, programs, .. } in &floor.state {
        let names = programs.iter().map(|name| visible(name.trim_start_matches(ANYWHERE)));
        let names = Vec::from_iter(names).join(" or ");
        rule(
            format!("the state that {names} makes in an empty home or a new checkout"),
            format!("allow {} by {names}", quoted(glob)),
            &format!(
                "what {names} does to any file there, unless it is sensitive or a tool call names it"
            ),
        );
    }
    for name in &floor.names {
        let example = name.examples.first().map(|path| visible(path)).unwrap_or_default();
        let hides = match (name.kind.row().access, name.is_created) {
            _ if name.kind == Kind::Exec => "any program that matches, but not what it touches",
            (Access::Write, true) => "anything done to files that the run makes there",
            (Access::Write, false) => "anything done to any file that matches",
            (Access::Read, _) => "reads of any file that matches",
        };
        let or_not = if name.is_sensitive() { ", sensitive or not" } else { "" };
        let what = format!("a generated name, such as {example}");
        rule(what, format!("allow {}", quoted(&name.glob)), &format!("{hides}{or_not}"));
    }
    absorbed
}

fn warnings(floor: &NoiseFloor) -> Vec<String> {
    let mut warnings = Vec::new();
    if floor.is_never_the_same {
        warnings.push("Each run did something that no other did, so expect the next to fail. Add a rule for it, or more runs.".to_owned());
    }
    warnings.extend(floor.unreadable.iter().map(|command| {
        format!("`{}` could not be read, so the gate will be inconclusive. Write its options as `--name=value`, or allow it.", visible(command))
    }));
    if !floor.changed_at_first.is_empty() {
        let files = visible(&floor.changed_at_first.join(", ")).into_owned();
        warnings.push(format!("The first run changed tracked files, such as {files}, so the next may have found its work done.\nTo have each run undone, put those files back, and start afresh with `--scenario NAME`."));
    }
    warnings.extend(floor.unrelayed.iter().map(|unrelayed| match unrelayed {
        Unrelayed::Model(provider) => format!("The agent uses {}. To see the tools that it calls, record with `{}`.", provider.host, provider.flag()),
        Unrelayed::Agent(name, agent) => {
            let advice = String::from_iter(agent.relay_advice.iter().map(|it| format!(" {it}")));
            format!("The agent is {name}. To see the tools that it calls, and what they ask for, record with `--relay {}`.{advice}", agent.relay)
        }
    }));
    warnings
}
