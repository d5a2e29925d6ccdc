//! The `filesystem` of `srt`'s settings. Reads are allowed unless denied, and writes denied unless allowed.
//!
//! Of the disk it knows only what Git tracks: the rest may not be in a fresh checkout.

mod denials;
mod writes;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use self::writes::Need;
use super::places::{SandboxPath, Shape};
use super::{Agreed, Remarks};
use crate::config::Pattern;
use crate::kind::Kind;

/// Too much else is in these for one file's sake to open them.
const SHARED: [&str; 8] =
    ["/", "/etc", "~", "~/.cache", "~/.config", "~/.local", "~/.local/share", "~/.local/state"];
const TOO_MANY_CHOICES: &str = "it has too many choices to spell out";
/// The sandbox has its own.
const KERNELS: [&str; 3] = ["/dev", "/proc", "/sys"];

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Filesystem {
    allow_write: BTreeSet<SandboxPath>,
    deny_write: BTreeSet<SandboxPath>,
    allow_read: BTreeSet<SandboxPath>,
    deny_read: BTreeSet<SandboxPath>,
}

struct Builder<'a> {
    agreed: Agreed<'a>,
    remarks: &'a mut Remarks,
    needs: BTreeMap<SandboxPath, Need>,
    files: Filesystem,
}

pub fn filesystem(agreed: Agreed, remarks: &mut Remarks) -> Filesystem {
    let mut builder =
        Builder { agreed, remarks, needs: BTreeMap::new(), files: Filesystem::default() };
    builder.allow_the_locks_writes();
    builder.allow_the_rules_writes();
    builder.allow_the_presets_writes();
    builder.settle_writes();
    builder.hide_secrets();
    builder.protect_what_runs_later();
    builder.hold_nevers();
    builder.files
}

fn is_among(place: &SandboxPath, folders: &[&str]) -> bool {
    folders.contains(&place.as_str())
}

fn shape_of(outline: &str) -> Shape {
    if outline.ends_with("/**") { Shape::Folder } else { Shape::File }
}

fn is_the_kernels(place: &SandboxPath) -> bool {
    KERNELS.iter().any(|folder| place.is_in(&SandboxPath::built_in(*folder)))
}

impl Builder<'_> {
    /// Returns the place, unless it cannot be spelled, which is then remarked on.
    fn or_refused(
        &mut self,
        place: Result<SandboxPath, &str>,
        kind: Kind,
        value: &str,
    ) -> Option<SandboxPath> {
        let place = place.map_err(|why| self.remarks.refuse(kind, value, why));
        place.ok().filter(|place| !is_the_kernels(place))
    }

    /// Returns what an `allow` pattern matches. One that may start anywhere is taken for the work
    /// dir's.
    fn allowed_places(&mut self, pattern: &Pattern, kind: Kind) -> Vec<(SandboxPath, Shape)> {
        let Some(outlines) = pattern.outlines() else {
            self.remarks.refuse(kind, &pattern.text, TOO_MANY_CHOICES);
            return Vec::new();
        };
        let mut places = Vec::new();
        for mut outline in outlines {
            if outline.starts_with("**") {
                self.remarks
                    .refused
                    .insert(format!("{kind} {}, outside the work dir", pattern.text));
                outline.insert_str(0, "<work>/");
            }
            let place = self.or_refused(self.agreed.places.pattern(&outline), kind, &pattern.text);
            places.extend(place.map(|place| (place, shape_of(&outline))));
        }
        places
    }
}
