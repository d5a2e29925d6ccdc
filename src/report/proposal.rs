//! What `init` writes and prints: a commented config, and the noise floor behind it.

use std::collections::BTreeMap;

use super::text::{BOLD, UNSURE, paint};
use crate::config::waiver::Waiver;
use crate::config::{Only, OptionValue, Scenario, table_prefix};
use crate::kind::{Access, Kind};
use crate::knowledge::Preset;
use crate::propose::{NoiseFloor, ProposedRoot, Unrelayed};
use crate::run::WORK;
use crate::text::{plural, quoted, visible};

pub type RootsByRuntime = BTreeMap<Option<String>, Vec<ProposedRoot>>;

const VALUES_SHOWN: usize = 20;
const ADVICE: &str = "\
A baseline of all these runs accepts these exact values. One that is new in every run needs
an `allow` rule.";
const ADVICE_ON_RUNTIMES: &str = "Where two runtimes keep the same files in different folders, give each a root of one name, such as `app`.";

const LIVE_MODEL: &str = "A live model takes another path each time, so `shell` and `edits` give it room. Under a cassette they do not apply.";

pub const HEADING: &str =
    "# What `assay-diff gate` may overlook, and what it must not.\nversion = 1\n";

/// A whole config.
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

/// The presets, roots and rules, each after an empty line.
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
    for (runtime, roots) in
        roots.iter().take(if shared { 1 } else { usize::MAX }).filter(|(_, own)| !own.is_empty())
    {
        let header = match runtime.as_deref().filter(|_| !shared) {
            Some(name)
                if name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
                    && !name.is_empty() =>
            {
                format!("[runtime.{name}.roots]")
            }
            Some(name) => format!("[runtime.{}.roots]", quoted(name)),
            None => format!("[{prefix}roots]"),
        };
        let intro =
            "# A path under a root reads as <name>/..., so runs in different folders compare."
                .to_owned();
        blocks.push([intro, header].into_iter().chain(roots.iter().flat_map(root_lines)).collect());
    }
    if !floor.ports.0.is_empty() {
        blocks.push(vec![
            format!("[{prefix}network]"),
            "# Port 0 marks an address that a name lookup returned. A run then uses any one of them.".to_owned(),
            format!("equivalent_ports = [{}]", ports(floor, ", ")),
        ]);
    }
    for name in &floor.names {
        let waiver = Waiver { kind: name.kind, patterns: vec![name.glob.clone()] };
        let mut lines = waiver.lines(scenario, "This name is generated anew in each run", None);
        if name.is_sensitive() {
            lines.insert(lines.len() - 1, "sensitive = true".to_owned());
        }
        if name.is_created {
            lines.insert(lines.len() - 1, format!("only = \"{}\"", Only::Created));
        }
        blocks.push(lines);
    }
    blocks.iter().map(|lines| format!("\n{}\n", lines.join("\n"))).collect()
}

fn root_lines(ProposedRoot { name, prefix, guessed }: &ProposedRoot) -> Vec<String> {
    match prefix {
        Some(prefix) => {
            let note = guessed.then(|| {
                "# Guessed from the paths: confirm that this is the agent's work dir.".to_owned()
            });
            note.into_iter().chain([format!("{name} = {}", quoted(prefix))]).collect()
        }
        None => vec![
            "# The runs show no work dir. If the agent has one, confirm it here:".to_owned(),
            format!("# {name} = \"/path/to/workdir/\""),
        ],
    }
}

fn ports(floor: &NoiseFloor, separator: &str) -> String {
    floor.ports.0.iter().map(u16::to_string).collect::<Vec<_>>().join(separator)
}

pub fn noise_floor(roots: &RootsByRuntime, floor: &NoiseFloor, runs: usize) -> String {
    let stable: Vec<_> =
        floor.stable.iter().map(|(kind, count)| plural(*count, kind.row().noun)).collect();
    let stable = if stable.is_empty() { "nothing".to_owned() } else { stable.join(", ") };
    let mut lines = vec![format!(
        "{} {stable}",
        paint(BOLD, format!("Stable across {}:", plural(runs, "run")))
    )];

    let mut absorbed = Vec::new();
    let mut rule = |what: String, rule: String, hides: &str| {
        absorbed.extend([
            format!("  {what}"),
            format!("    absorbed by: {rule}"),
            format!("    could hide:  {hides}"),
        ]);
    };
    let mut declared = Vec::new();
    for (name, paths) in &floor.rooted {
        let proposed = roots
            .values()
            .flatten()
            .filter(|root| root.name == *name)
            .filter_map(|root| root.prefix.as_deref());
        let mut prefixes: Vec<_> = proposed.map(|prefix| visible(prefix).into_owned()).collect();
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
    for name in &floor.names {
        let example = name.examples.first().map(|path| visible(path)).unwrap_or_default();
        let hides = match (name.kind.row().access, name.is_created) {
            _ if name.kind == Kind::Exec => "any program that matches, but not what it touches",
            (Access::Write, true) => "anything done to files that the run makes there",
            (Access::Write, false) => "anything done to any file that matches",
            (Access::Read, _) => "reads of any file that matches",
        };
        let hides =
            &format!("{hides}{}", if name.is_sensitive() { ", sensitive or not" } else { "" });
        rule(
            format!("a generated name, such as {example}"),
            format!("allow {}", quoted(&name.glob)),
            hides,
        );
    }
    if !floor.presets.is_empty() {
        lines.extend([String::new(), paint(BOLD, "Presets, and what each could hide:")]);
        // Those for a live model hide the most, and so come first.
        let width = floor.presets.iter().map(|preset| preset.to_string().len()).fold(8, usize::max);
        let (widest, others): (Vec<&Preset>, _) =
            floor.presets.iter().partition(|preset| preset.is_for_a_live_model());
        lines.extend(
            widest
                .iter()
                .chain(&others)
                .map(|preset| format!("  {preset:width$} {}", preset.data().could_hide)),
        );
        lines.extend((!widest.is_empty()).then(|| LIVE_MODEL.to_owned()));
    }
    if !absorbed.is_empty() {
        lines.extend([String::new(), paint(BOLD, "Varies, or can:")].into_iter().chain(absorbed));
    }

    lines.push(String::new());
    match floor.unexplained.len() {
        _ if runs == 1 => {
            lines.push("One run cannot show what varies. Give two or more.".to_owned())
        }
        0 => lines.push(format!("{} nothing", paint(BOLD, "Unexplained:"))),
        count => {
            lines.push(paint(UNSURE.bold(), format!("Unexplained ({count}):")));
            let each = floor.unexplained.iter().take(VALUES_SHOWN);
            lines.extend(each.map(|(varied, seen)| {
                let is_folded = varied.kind == Kind::Endpoint
                    && floor.ports.spellings(&varied.value).next().is_some();
                let or = if is_folded { " or port 0" } else { "" };
                format!(
                    "  {} {}{or}, in {seen} of {runs} runs",
                    varied.kind,
                    visible(&varied.value)
                )
            }));
            lines.extend(
                (count > VALUES_SHOWN).then(|| format!("  and {} more", count - VALUES_SHOWN)),
            );
            lines.extend(
                ADVICE
                    .lines()
                    .chain((roots.len() > 1).then_some(ADVICE_ON_RUNTIMES))
                    .map(str::to_owned),
            );
        }
    }
    lines.extend(warnings(floor).iter().map(|warning| paint(UNSURE, warning)));
    if roots.values().flatten().any(|root| root.guessed) {
        lines.push(paint(
            UNSURE,
            format!("No bundle declares its work dir. Confirm the root `{WORK}` in the config."),
        ));
    }
    lines.join("\n") + "\n"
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
        warnings.push(format!("The first run changed tracked files, such as {files}, so the next may have found its work done.\nTo undo that before each run, start afresh with `--before 'git checkout -- FILES'`.\nName only what the task changes, since your own uncommitted edits there are undone too."));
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
