//! The `filesystem` of `srt`'s settings. Reads are allowed unless denied, and writes denied unless allowed.
//!
//! Of the disk it knows only what Git tracks: the rest may not be in a fresh checkout.

mod denials;
mod patterns;
mod repository;
mod writes;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

pub use self::repository::COMMONDIR_LINK;
use self::repository::Repository;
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

#[derive(Serialize)]
pub struct FileSettings {
    filesystem: Filesystem,
    #[serde(skip_serializing_if = "Option::is_none")]
    ripgrep: Option<Ripgrep>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Filesystem {
    allow_write: BTreeSet<SandboxPath>,
    deny_write: BTreeSet<SandboxPath>,
    allow_read: BTreeSet<String>,
    deny_read: BTreeSet<String>,
}

/// `srt` runs this to find more files to protect, and takes each path that it lists as plain text.
#[derive(Serialize)]
struct Ripgrep {
    command: &'static str,
    args: BTreeSet<SandboxPath>,
}

#[derive(Default)]
struct Lists {
    allow_write: BTreeSet<SandboxPath>,
    deny_write: BTreeSet<SandboxPath>,
    allow_read: BTreeSet<SandboxPath>,
    deny_read: BTreeSet<SandboxPath>,
    /// The files to protect whose names `deny_write` cannot hold.
    oddly_named: BTreeSet<SandboxPath>,
}

struct Builder<'a> {
    agreed: Agreed<'a>,
    repositories: &'a [Repository],
    remarks: &'a mut Remarks,
    needs: BTreeMap<SandboxPath, Need>,
    files: Lists,
}

pub fn file_settings(agreed: Agreed, remarks: &mut Remarks) -> FileSettings {
    let repositories = agreed.checkouts.iter().map(|it| Repository::new(it, agreed.places));
    let repositories = &Vec::from_iter(repositories);
    let mut builder =
        Builder { agreed, repositories, remarks, needs: BTreeMap::new(), files: Lists::default() };
    builder.allow_the_locks_writes();
    builder.allow_the_rules_writes();
    builder.allow_the_presets_writes();
    let git_writes = builder.allow_gits_writes();
    builder.settle_writes();
    builder.hide_secrets();
    builder.protect_what_runs_later();
    if git_writes {
        builder.shut_what_git_obeys();
    } else {
        builder.shut_repositories();
    }
    builder.hold_nevers();

    let Lists { allow_write, deny_write, allow_read, deny_read, oddly_named } = builder.files;
    let [allow_read, deny_read] =
        [allow_read, deny_read].map(|list| patterns::entries(&list, agreed.places, remarks));
    FileSettings {
        filesystem: Filesystem { allow_write, deny_write, allow_read, deny_read },
        ripgrep: (!oddly_named.is_empty()).then_some(Ripgrep { command: "rg", args: oddly_named }),
    }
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
            let place = self.or_refused(self.agreed.places.allowed(&outline), kind, &pattern.text);
            places.extend(place.map(|place| (place, shape_of(&outline))));
        }
        places
    }
}
