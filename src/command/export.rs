//! Exports the lock and the config for a sandbox.

use camino::Utf8Path;
use jiff::civil::Date;

use super::frontend::Invocation;
use super::output::{Target, check_targets};
use super::settings::workspace::Workspace;
use crate::config::{Config, RUN_ID};
use crate::diagnostic::{Code, Problem, Problems, problem};
use crate::export::{Agreed, Export, Format, Places, export};
use crate::path::{inside, resolve};
use crate::run::{BuiltInRoot, Declaration, Roots};
use crate::text::plural;
use crate::{git, lock};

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
    let work_dir = places.roots().unroot(&format!("<{}>", BuiltInRoot::Work));
    let work_dir = if *format == Format::SandboxRuntime { work_dir } else { None };
    let from_work_dir = |path: &Utf8Path| {
        let path = absolute(path, invocation)?;
        Some(inside(work_dir.as_ref()?, &path)?.strip_prefix('/')?.to_owned())
    };
    let gate_files = config.gate_files(&workspace.config);
    let gate_files = Vec::from_iter(gate_files.iter().filter_map(|path| from_work_dir(path)));
    let mut tracked = work_dir.as_deref().map(tracked_files).unwrap_or_default();
    // It may not have been committed yet.
    tracked.extend(workspace.explicit_config().and_then(from_work_dir));
    let agreed = Agreed {
        lock: &lock,
        lock_name: &file.name,
        config,
        today: *today,
        places: &places,
        tracked: &tracked,
        gate_files: &gate_files,
    };
    let exported = export(*format, agreed)?;
    if exported.remarks.unheld.is_empty() || *allow_partial {
        return Ok(exported);
    }
    let unheld = &exported.remarks.unheld;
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

fn tracked_files(work_dir: &str) -> Vec<String> {
    let files = git::tracked_files(work_dir.as_ref()).into_iter();
    files.filter_map(|name| String::from_utf8(name).ok()).collect()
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
    Places::new(Roots::new(
        all.filter(|(_, folder)| folder.starts_with('/') && !folder.contains(RUN_ID)),
    ))
}
