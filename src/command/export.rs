//! Exports the lock and the config for a sandbox.

use std::path::Path;

use camino::Utf8Path;
use jiff::civil::Date;

use super::frontend::Invocation;
use super::output::{Target, check_targets};
use super::settings::workspace::Workspace;
use crate::config::{Config, RUN_ID};
use crate::diagnostic::{Code, Problem, Problems, problem};
use crate::export::{Agreed, Export, Format, Places, Remarks, export};
use crate::git::Checkout;
use crate::path::{inside, resolve};
use crate::run::{BuiltInRoot, Declaration, Roots};
use crate::text::plural;
use crate::{git, lock};

const RENAME: &str = "Rename the folder that has the bracket or wildcard, or pass `--allow-partial` to export the rest. If it is in `.git/worktrees`, add that worktree under a plain name, and then `git worktree move` it.";

pub struct ExportRequest {
    pub format: Format,
    pub workspace: Workspace,
    pub target: Target,
    pub allow_partial: bool,
    pub today: Date,
}

pub fn run(
    request: &ExportRequest,
    config: &Config,
    invocation: &Invocation,
) -> Result<Export, Problems> {
    let ExportRequest { format, workspace, target, allow_partial, today } = request;
    check_targets([target], &workspace.files())?;
    let file =
        invocation.masked_file(workspace.read_lock()?.ok_or_else(|| no_lock(workspace, config))?);
    let (lock, places) = (lock::read(&file)?.footprint, places(workspace, config, invocation));
    let folder_of = |root| places.roots().unroot(&format!("<{root}>"));
    let work_dir = folder_of(BuiltInRoot::Work).filter(|_| *format == Format::SandboxRuntime);
    let checkouts = work_dir.as_ref().map(|it| checkouts(it.as_ref())).unwrap_or_default();
    let rooted = |path: &Utf8Path| {
        let path = absolute(path, invocation)?;
        let under = |root| Some(format!("<{root}>{}", inside(&folder_of(root)?, &path)?));
        under(BuiltInRoot::Work).or_else(|| under(BuiltInRoot::Checkout))
    };
    let gate_files = config.gate_files(&workspace.config);
    let gate_files = gate_files.iter().chain([&workspace.lock]);
    let gate_files = Vec::from_iter(gate_files.filter_map(|path| rooted(path)));
    let mut tracked = checkouts.first().map(|it| tracked_files(it, &places)).unwrap_or_default();
    // It may not have been committed yet.
    tracked.extend(workspace.explicit_config().and_then(rooted));
    let agreed = Agreed {
        lock: &lock,
        lock_name: &file.name,
        config,
        today: *today,
        places: &places,
        checkouts: &checkouts,
        tracked: &tracked,
        gate_files: &gate_files,
    };
    let exported = export(*format, agreed)?;
    let Remarks { unheld, unmet, .. } = &exported.remarks;
    if *allow_partial || (unheld.is_empty() && unmet.is_empty()) {
        return Ok(exported);
    }
    if let Some(first) = unmet.first() {
        return Err(problem!(NeverNotHeld, "{format} cannot {first}").help(RENAME).into());
    }
    let message =
        format!("{format} cannot enforce {} of the `never` rules", plural(unheld.len(), "pattern"));
    let places =
        unheld.iter().map(|(hit, why)| config.snippet(&config.pattern(*hit).span).label(why));
    Err(Problem::new(Code::NeverNotHeld, message).at(places).into())
}

fn no_lock(workspace: &Workspace, config: &Config) -> Problem {
    let help = workspace.choice_of_scenario(config).unwrap_or_else(|| "`assay-diff init` writes one for a new agent, and `assay-diff baseline` for a known one.".to_owned());
    problem!(NoBase, "there is no {} to export", workspace.lock).help(help)
}

/// Returns the working copy that holds a folder, and then its submodules at any depth.
fn checkouts(folder: &Path) -> Vec<Checkout> {
    let Some(checkout) = Checkout::at(folder) else { return Vec::new() };
    let mut submodules = git::submodules(&checkout.root);
    // From a submodule whose `.git` is broken, Git finds the working copy around it.
    submodules.retain(|root| git::root(root).as_ref() == Some(root));
    let submodules = submodules.iter().flat_map(|root| checkouts(root));
    std::iter::once(checkout).chain(submodules).collect()
}

/// Returns their rooted paths.
fn tracked_files(checkout: &Checkout, places: &Places) -> Vec<String> {
    let rooted = |name: Vec<u8>| {
        let name = String::from_utf8_lossy(&name);
        let place = places.relative(&checkout.root.join(&*name));
        match place.split_start() {
            (".", _) => place.rooted(),
            _ => format!("<{}>/{name}", BuiltInRoot::Checkout),
        }
    };
    git::tracked_files(&checkout.root).into_iter().map(rooted).collect()
}

/// Returns where the agent starts: a scenario in its config's folder, and any other agent here,
/// unless the config was found further up.
fn work_dir(workspace: &Workspace, config: &Config, invocation: &Invocation) -> Option<String> {
    let mut folder = workspace.config.with_file_name("");
    match &config.scenario {
        Some(scenario) => folder.extend(&scenario.options.work_dir),
        None if workspace.found_above().is_some() => {}
        None => folder.clear(),
    }
    absolute(&folder, invocation)
}

fn absolute(path: &Utf8Path, invocation: &Invocation) -> Option<String> {
    let path = invocation.current_dir.as_ref().ok()?.join(path);
    Some(resolve(path.to_str()?).into_owned())
}

/// Returns the built-in roots as they are here, and the config's, which win.
fn places(workspace: &Workspace, config: &Config, invocation: &Invocation) -> Places {
    let work_dir = work_dir(workspace, config, invocation);
    let variable = |name| invocation.variable(name)?.to_str();
    let top = work_dir.as_ref().and_then(|folder| git::root(folder.as_ref()));
    let built_in = [
        (BuiltInRoot::Work, work_dir.as_deref()),
        (BuiltInRoot::Checkout, top.as_ref().and_then(|top| top.to_str())),
        (BuiltInRoot::Home, variable("HOME")),
        (BuiltInRoot::Tmp, invocation.temp_dir.to_str()),
        (BuiltInRoot::Venv, variable("VIRTUAL_ENV")),
    ];
    let built_in = built_in
        .into_iter()
        .filter_map(|(root, folder)| Some((root.to_string(), folder?.to_owned())));
    let declared = config.roots(&Declaration::default(), RUN_ID);
    let built_in = built_in.filter(|(name, _)| !declared.has(name));
    let all =
        built_in.chain(declared.iter().map(|(name, folder)| (name.to_owned(), folder.to_owned())));
    let roots =
        Roots::new(all.filter(|(_, folder)| folder.starts_with('/') && !folder.contains(RUN_ID)));
    let real =
        |folder: String| Utf8Path::new(&folder).canonicalize_utf8().map_or(folder, String::from);
    let real_work_dir = roots.unroot(&format!("<{}>", BuiltInRoot::Work)).map(real);
    Places::new(roots, real_work_dir)
}
