//! Settles a side's runtime and roots from what was given, the config and the bundle.

use super::{Config, RUN_ID};
use crate::diagnostic::{Located, Problem, Snippet, problem};
use crate::run::{Declaration, Provenance, Roots, RunInfo, Runtime, Setting, Side, WORK};

impl Config {
    /// Fills in what flags and the environment left open: from the config, then from the bundle.
    pub fn declare(&self, given: &Declaration, run: &RunInfo) -> Declaration {
        let started = run.lifecycle.as_ref();
        let setting = |from, value: &str, at: &Located<String>| Setting {
            value: value.to_owned(),
            from,
            at: at.at.clone(),
        };
        let runtime = given.runtime.clone().or_else(|| {
            let shim = started?.shim.as_ref()?;
            Some(setting(Provenance::Bundle, Runtime::id_for(&shim.value), shim))
        });
        let configured = self.roots_of(runtime.as_ref()).filter(|(name, _)| *name == WORK).last();
        let prefix = given.prefix.clone();
        let prefix = prefix.or(configured.map(|(_, root)| {
            setting(Provenance::Config, &root.value.replace(RUN_ID, &run.id), root)
        }));
        let prefix = prefix.or_else(|| {
            started?
                .work_dir
                .as_ref()
                .map(|folder| setting(Provenance::Bundle, &folder.value, folder))
        });
        Declaration { runtime, prefix }
    }

    /// Returns all of a declared side's roots.
    pub fn roots(&self, declared: &Declaration, run_id: &str) -> Roots {
        let configured = self.roots_of(declared.runtime.as_ref());
        let mut roots: std::collections::BTreeMap<_, _> = configured
            .map(|(name, prefix)| (name.clone(), prefix.value.replace(RUN_ID, run_id)))
            .collect();
        roots.extend(declared.prefix.iter().map(|prefix| (WORK.to_owned(), prefix.value.clone())));
        Roots::new(roots)
    }

    /// Returns whether any runtime has this root.
    pub fn declares(&self, root: &str) -> bool {
        self.runtime_roots.values().chain([&self.roots]).any(|table| table.contains_key(root))
    }

    pub fn root_names(&self) -> impl Iterator<Item = &str> {
        self.runtime_roots
            .values()
            .chain([&self.roots])
            .flat_map(|table| table.keys().map(String::as_str))
    }

    /// Returns the shared roots, then the runtime's own, which win.
    fn roots_of(
        &self,
        runtime: Option<&Setting>,
    ) -> impl Iterator<Item = (&String, &Located<String>)> + use<'_> {
        let own =
            runtime.and_then(|runtime| self.runtime_roots.get(Runtime::id_for(&runtime.value)));
        self.roots.iter().chain(own.into_iter().flatten())
    }
}

/// One of the two settings of a side.
#[derive(Debug, Clone, Copy)]
pub enum Declarable {
    Runtime,
    Prefix,
}

impl Declarable {
    pub fn flag(self, side: Side) -> String {
        match self {
            Self::Runtime => format!("--{side}-runtime"),
            Self::Prefix => format!("--{side}-work-dir-prefix"),
        }
    }

    pub fn variable(self, side: Side) -> String {
        self.flag(side).replacen('-', "ASSAY_DIFF", 1).replace('-', "_").to_uppercase()
    }

    /// Returns a setting that came from outside any file.
    pub fn given(self, side: Side, value: &str, from: Provenance) -> Setting {
        let at = match from {
            Provenance::Environment => {
                Snippet::of("environment", &(self.variable(side) + "="), value, "")
            }
            _ => Snippet::of("command line", &(self.flag(side) + " "), value, ""),
        };
        Setting { value: value.to_owned(), from, at }
    }
}

/// Checks that a work-dir prefix or root, described as `what`, is absolute and ends in `/`.
pub fn check_prefix(what: &str, prefix: &str, at: &Snippet) -> Result<(), Problem> {
    let (fault, help) = match (prefix.starts_with('/'), prefix.ends_with('/')) {
        (true, true) => return Ok(()),
        (true, false) => ("does not end in `/`", Some(format!("Write it as `{prefix}/`."))),
        (false, _) => ("is not absolute", None),
    };
    let problem = problem!(BadPrefix, "{what}, `{prefix}`, {fault}");
    Err(problem.at([at.label(fault)]).help_lines(help))
}
