//! Exports the lock and the config for a sandbox.

use jiff::civil::Date;

use super::frontend::Surroundings;
use super::settings::workspace::Workspace;
use super::target::{Target, check_targets};
use crate::config::{Config, RUN_ID};
use crate::diagnostic::{Code, Problem, Problems};
use crate::export::{Agreed, Export, Format, Places, export};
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
    around: &Surroundings,
) -> Result<Export, Problems> {
    let ExportRequest { format, workspace, target, allow_partial, today } = request;
    check_targets([target], &workspace.files())?;
    let file =
        around.masked_file(workspace.read_lock()?.ok_or_else(|| no_lock(workspace, config))?);
    let (lock, places) = (lock::read(&file)?.footprint, places(config, around));
    let tracked = tracked_files(&places);
    let agreed = Agreed {
        lock: &lock,
        lock_name: &file.name,
        config,
        today: *today,
        places: &places,
        tracked: &tracked,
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
    Problem::new(Code::NoBase, format!("there is no {} to export", workspace.lock)).help(help)
}

fn tracked_files(places: &Places) -> Vec<String> {
    let work_dir = places.roots().unroot(&format!("<{}>", BuiltInRoot::Work));
    let files = work_dir.iter().flat_map(|folder| git::tracked_files(folder.as_ref()));
    files.filter_map(|name| String::from_utf8(name).ok()).collect()
}

/// The built-in roots as they are here, and the config's, which win.
fn places(config: &Config, around: &Surroundings) -> Places {
    let variable = |name: &str| {
        around
            .variables
            .iter()
            .find(|(known, _)| known == name)
            .and_then(|(_, value)| value.to_str())
    };
    let built_in = [
        (BuiltInRoot::Work, around.current_dir.as_ref().ok().and_then(|here| here.to_str())),
        (BuiltInRoot::Home, variable("HOME")),
        (BuiltInRoot::Tmp, around.temp_dir.to_str()),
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
