//! What a run's recorder observed, and what it left out.

use std::collections::{BTreeMap, BTreeSet};

use super::{Member, Side};
use crate::kind::{Access, Aspect};
use crate::path::without_version;
use crate::text::Word;

#[derive(Debug, Clone, Default)]
pub struct Coverage {
    pub aspects: BTreeSet<Aspect>,
    /// What the run is known to have used where its recorder could not look.
    pub evaded: BTreeSet<Aspect>,
    pub saw_mcp: bool,
    pub omitted: Omitted,
    /// Whether the kernel layer lacks what the surface has, with no manifest to say that it is whole.
    pub seems_cut: bool,
    /// How many records of each layer are of an unknown kind, or have no value.
    pub unread: Vec<(Member, usize)>,
}

impl Coverage {
    /// That of a recording by Assay-Runner with every layer.
    pub fn of_runner() -> Self {
        let aspects = [Aspect::AccessModes, Aspect::ExitStatus, Aspect::Policy, Aspect::Sdk].into();
        Self { aspects, omitted: Omitted::SystemOpens, ..Self::default() }
    }

    /// What it says nothing about: what the run evaded, and what it lacks of the aspects that every
    /// reader expects or that this one `wants`.
    pub fn unobserved(&self, wants: &BTreeSet<Aspect>) -> Vec<Aspect> {
        let is_lacking = |aspect: &Aspect| {
            (aspect.is_expected() || wants.contains(aspect)) && !self.aspects.contains(aspect)
        };
        Aspect::all().filter(|aspect| is_lacking(aspect) || self.evaded.contains(aspect)).collect()
    }
}

#[derive(Debug, Clone, serde::Serialize, schemars::JsonSchema)]
#[schemars(rename = "unobserved")]
pub struct Unobserved {
    pub aspect: Aspect,
    pub sides: Vec<Side>,
}

impl Unobserved {
    /// What either side of a comparison says nothing about.
    pub fn between(base: &Coverage, head: &Coverage, wants: &BTreeSet<Aspect>) -> Vec<Self> {
        let mut by_aspect = BTreeMap::<_, Vec<_>>::new();
        for (side, coverage) in [(Side::Base, base), (Side::Head, head)] {
            for aspect in coverage.unobserved(wants) {
                by_aspect.entry(aspect).or_default().push(side);
            }
        }
        by_aspect.into_iter().map(|(aspect, sides)| Self { aspect, sides }).collect()
    }
}

/// The opens that a recorder leaves out by design.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Omitted {
    /// Assay-Runner drops every open in some folders, writes included.
    #[default]
    SystemOpens,
    /// `assay-diff record` drops reads of what is installed.
    InstalledReads,
    /// `assay-diff record --keep-all`
    Nothing,
}

impl Omitted {
    /// Whether such an open of this resolved path is left out.
    pub fn includes(self, path: &str, access: Access) -> bool {
        match self {
            Self::SystemOpens => runner_drops(path),
            Self::InstalledReads => access == Access::Read && is_installed(path),
            Self::Nothing => false,
        }
    }
}

/// What Assay-Runner drops every open in or of, writes included. So does any `node_modules` folder.
const RUNNER_DROPS: &[&str] = &[
    "/proc",
    "/sys",
    "/dev",
    "/lib",
    "/lib32",
    "/lib64",
    "/usr/lib",
    "/usr/local/lib",
    "/usr/share/locale",
    "/usr/local/share/locale",
    "/etc/ssl/openssl.cnf",
];

/// Where the loader and the locale machinery read.
const SYSTEM_FOLDERS: &[&str] = &[
    "/lib/",
    "/lib32/",
    "/lib64/",
    "/usr/lib/",
    "/usr/lib32/",
    "/usr/lib64/",
    "/usr/local/lib/",
    "/usr/share/locale/",
    "/usr/share/zoneinfo/",
];
const SYSTEM_FILES: &[&str] =
    &["/etc/ld.so.cache", "/etc/ld.so.preload", "/etc/locale.alias", "/etc/localtime"];
pub(super) const PACKAGE_FOLDERS: &[&str] = &["node_modules", "site-packages", "dist-packages"];

fn runner_drops(path: &str) -> bool {
    RUNNER_DROPS
        .iter()
        .filter_map(|place| path.strip_prefix(place))
        .any(|rest| rest.is_empty() || rest.starts_with('/'))
        || path.split('/').any(|name| name == "node_modules")
}

/// Whether this resolved path is part of a library, a locale or a package.
pub fn is_installed(path: &str) -> bool {
    let names = || path.split('/');
    // `lib/python3.12` and `lib/python312.zip` are the standard library, wherever Python lives.
    let is_python = |name: &str| {
        let version = name.strip_prefix("python3").map(|rest| rest.trim_end_matches(".zip"));
        version.is_some_and(|digits| digits.chars().all(|c| c.is_ascii_digit() || ".t".contains(c)))
    };
    let is_library = |name: &str| name.starts_with("lib") && without_version(name).ends_with(".so");
    SYSTEM_FILES.contains(&path)
        || SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
        || names().any(|name| PACKAGE_FOLDERS.contains(&name))
        || names()
            .zip(names().skip(1))
            .any(|(parent, name)| matches!(parent, "lib" | "lib64") && is_python(name))
        || names().next_back().is_some_and(is_library)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lookalikes_of_libraries_are_not_installed() {
        let noise = [
            "/usr/lib/x/libc.so.6",
            "/opt/py/lib/python3.11/os.py",
            "/a/node_modules/x.js",
            "/opt/libz.so.1.2",
        ];
        let signal = [
            "/library/x",
            "/etc/passwd",
            "/proc/self/environ",
            "/app/lib/python3_agent.py",
            "/app/liberty.json",
        ];
        assert!(noise.into_iter().all(is_installed));
        assert!(!signal.into_iter().any(is_installed));
    }
}
