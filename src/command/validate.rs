//! Checks each of some files.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use indexmap::IndexSet;

use super::frontend::{Frontend, Invocation};
use super::output::{Target, check_targets, settled};
use super::settings::unused::unused_files;
use super::settings::workspace::{Workspace, is_there};
use crate::bundle::Size;
use crate::config::CONFIG_FILE;
use crate::diagnostic::{Problem, Problems, problem};
use crate::validate::{Checked, CustomSchema, FileKind, validate};

pub struct ValidateRequest {
    /// None stands for the nearest config, with its locks and cassettes.
    pub paths: Vec<Utf8PathBuf>,
    pub schema: Option<Utf8PathBuf>,
    pub reports: Vec<Target>,
    pub max_size: Size,
}

/// Returns an error if no input at all could be checked.
pub fn run(request: &ValidateRequest, front: &dyn Frontend) -> Result<Vec<Checked>, Problems> {
    let ValidateRequest { paths, schema, reports, max_size } = request;
    let paths = if paths.is_empty() { gate_files(front.invocation())? } else { paths.clone() };
    check_targets(reports, &Vec::from_iter(paths.iter().chain(schema).cloned()))?;
    let schema = schema.as_deref().map(CustomSchema::load).transpose()?;
    front.begin("checking");
    let mut checked = Vec::from_iter(paths.iter().map(|path| match &schema {
        Some(schema) => schema.check(path),
        None => validate(path, *max_size),
    }));
    warn_of_unused_files(&paths, &mut checked);
    if checked.iter().all(Checked::is_unusable) { Err(problems_of(&checked)) } else { Ok(checked) }
}

/// Returns the nearest config, and those of its locks and cassettes that are there.
fn gate_files(invocation: &Invocation) -> Result<Vec<Utf8PathBuf>, Problem> {
    let workspace = Workspace::find(None, None, invocation);
    let mut files = IndexSet::from(workspace.files());
    for scenario in workspace.read_rules().map(|config| config.scenarios).unwrap_or_default() {
        files.insert(workspace.of_scenario(&scenario.name).lock);
        files.extend(scenario.cassette_path(&workspace.config));
    }
    files.retain(|path| is_there(path));
    if files.is_empty() {
        return Err(problem!(Usage, "there is no {CONFIG_FILE} here to check").help("Give a PATH."));
    }
    Ok(files.into_iter().collect())
}

/// Names each lock or cassette that no scenario uses: under itself if it is an input, or else under
/// its config.
fn warn_of_unused_files(paths: &[Utf8PathBuf], checked: &mut [Checked]) {
    let place_of =
        |file: &Utf8Path| paths.iter().position(|it| settled(it).ok() == settled(file).ok());
    let mut configs = BTreeSet::new();
    for (path, input) in paths.iter().zip(&*checked).filter(|(path, _)| path.is_file()) {
        match input.kind {
            Some(FileKind::Config) => drop(configs.insert(path.clone())),
            Some(FileKind::Lock | FileKind::Cassette) => {
                let above = path.ancestors().skip(1).map(|folder| folder.join(CONFIG_FILE));
                configs.extend(above.filter(|config| config.is_file()).take(1));
            }
            _ => {}
        }
    }
    for config in &configs {
        for file in unused_files(config, None) {
            if let Some(index) = place_of(&file.path).or_else(|| place_of(config)) {
                checked[index].problems.push(file.problem());
            }
        }
    }
}

pub fn problems_of(checked: &[Checked]) -> Problems {
    checked.iter().flat_map(|input| &input.problems).cloned().collect()
}
