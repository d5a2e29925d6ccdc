//! Where the environment moves caches and other folders to.

use super::TraceBuilder;
use super::folders::real;
use crate::kind::Kind;
use crate::knowledge::Preset;
use crate::path::{inside, resolve};
use crate::run::Roots;
use crate::text::Word;

/// Returns the usual place of the folder that a variable moves.
fn usual_place(variable: &str, is_inherited: bool) -> Option<&'static String> {
    Preset::all().map(Preset::data).find_map(|preset| match preset.moved_by.get(variable) {
        None if is_inherited => preset.moved_before_the_run_by.get(variable),
        usual => usual,
    })
}

impl TraceBuilder {
    /// Returns where a path in a moved folder would usually be, if it is sensitive there.
    pub(super) fn usual_sensitive_name(&self, kind: Kind, real: &str) -> Option<String> {
        let mut names = self
            .moved_folders
            .iter()
            .filter_map(|(moved, usual)| Some(format!("{usual}{}", inside(moved, real)?)));
        names.find(|name| self.folders.is_sensitive(kind, name))
    }

    /// Gives a folder that this variable moves its usual place as another spelling.
    pub(super) fn note_moved_folder(&mut self, name: &str, value: &str, is_inherited: bool) {
        let Some(usual) = usual_place(name, is_inherited) else { return };
        let roots = Roots::new(
            self.folders.roots().into_iter().map(|(root, folder)| (root.to_string(), folder)),
        );
        let absolute = std::path::Path::new(&self.folders.work).join(value);
        if let (Some(usual), Some(moved)) = (roots.unroot(usual), real(absolute.as_os_str()))
            && !value.is_empty()
            && usual != moved
            && !self.folders.holds_a_root(&resolve(&moved))
        {
            self.links.add(&usual, &moved);
            self.moved_folders.insert(moved, usual);
        }
    }
}
