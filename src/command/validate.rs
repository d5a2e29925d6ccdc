//! Checks each of some files.

use camino::Utf8PathBuf;

use super::frontend::Frontend;
use super::output::{Target, check_targets};
use crate::bundle::Size;
use crate::diagnostic::Problems;
use crate::validate::{Checked, CustomSchema, validate};

pub struct ValidateRequest {
    pub paths: Vec<Utf8PathBuf>,
    pub schema: Option<Utf8PathBuf>,
    pub reports: Vec<Target>,
    pub max_size: Size,
}

/// Returns an error if no input at all could be checked.
pub fn run(request: &ValidateRequest, front: &dyn Frontend) -> Result<Vec<Checked>, Problems> {
    let ValidateRequest { paths, schema, reports, max_size } = request;
    check_targets(reports, &Vec::from_iter(paths.iter().chain(schema).cloned()))?;
    let schema = schema.as_deref().map(CustomSchema::load).transpose()?;
    front.begin("checking");
    let checked = Vec::from_iter(paths.iter().map(|path| match &schema {
        Some(schema) => schema.check(path),
        None => validate(path, *max_size),
    }));
    if checked.iter().all(Checked::is_unusable) { Err(problems_of(&checked)) } else { Ok(checked) }
}

pub fn problems_of(checked: &[Checked]) -> Problems {
    checked.iter().flat_map(|input| &input.problems).cloned().collect()
}
