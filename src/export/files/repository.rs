//! Git's own files. A lock and a rule spell them as in a plain clone, but a linked worktree, a
//! submodule and `--separate-git-dir` keep them elsewhere, behind a `.git` file.

use super::Builder;
use super::writes::Need;
use crate::config::escape_glob;
use crate::export::places::{NOT_PLAIN, Places, SandboxPath, Shape};
use crate::export::{Premise, secrets};
use crate::git::Checkout;
use crate::kind::Kind;
use crate::knowledge::{Occasion, SANDBOX_RUNTIME};
use crate::lock::lock_file;
use crate::path::inside;

/// What a commit in a linked worktree writes in the shared folder. The rest is the main checkout's.
const SHARED_BY_COMMITS: [&str; 6] =
    ["objects", "refs", "logs/refs", "reftable", "rr-cache", "lfs"];
/// A link to `commondir`, through which `srt` shuts that file. See [`Builder::shut_settings`].
pub const COMMONDIR_LINK: &str = "commondir.srt";

/// The places of one [`Checkout`], from the work dir.
pub struct Repository {
    top: SandboxPath,
    dot_git: SandboxPath,
    own: SandboxPath,
    common: SandboxPath,
}

impl Repository {
    pub fn new(checkout: &Checkout, places: &Places) -> Self {
        let top = places.relative(&checkout.root);
        Self {
            dot_git: top.join(".git"),
            top,
            own: places.relative(&checkout.own_folder),
            common: places.relative(&checkout.common_folder),
        }
    }

    fn is_plain_clone(&self) -> bool {
        self.own == self.dot_git
    }

    fn is_linked(&self) -> bool {
        self.own != self.common
    }

    fn premise(&self) -> Premise {
        Premise::GitFolder { top: self.top.clone(), folder: self.own.clone() }
    }
}

impl Builder<'_> {
    /// Moves what must be writable in `.git` to where this checkout has it. Returns whether there is
    /// any.
    pub(super) fn allow_gits_writes(&mut self) -> bool {
        let Some(repository) = self.repositories.first() else { return false };
        let (places, dot_git) = (self.agreed.places, &repository.dot_git);
        // A preset knows only of a repository in the work dir.
        let of_preset = self.needs.remove(&SandboxPath::built_in("./.git"));
        let needs_all = of_preset.is_some()
            || self.needs.iter().any(|(place, need)| need.is_whole && places.holds(place, dot_git));
        let needs_part = self.needs.keys().any(|place| place.is_in(dot_git));
        if !needs_all && !needs_part {
            return false;
        }
        self.remarks.premises.insert(repository.premise());
        let need = of_preset.unwrap_or_default();
        if repository.is_plain_clone() {
            if needs_all {
                self.needs.entry(dot_git.clone()).or_insert(need);
            }
            return true;
        }
        self.needs.retain(|place, _| !place.is_in(dot_git));
        if !repository.own.is_plain() {
            self.remarks.unmet.insert(format!("let Git write {}: {NOT_PLAIN}", repository.own));
            return true;
        }
        if repository.is_linked() {
            let shared = SHARED_BY_COMMITS.map(|name| repository.common.join(name));
            self.needs.extend(shared.map(|place| (place, Need::default())));
            // A bare repository has no logs until a worktree commits.
            self.remarks.must_exist.insert(repository.common.join("logs/refs"), Shape::Folder);
            let why = "it is the main checkout's. Git says so and commits, but deletes no branch";
            self.remarks.refuse(Kind::Write, repository.common.join("packed-refs").as_str(), why);
            let opened = "its objects and references are writable, for commits";
            self.remarks.widened.insert(format!("{}: {opened}", repository.common));
        }
        self.needs.insert(repository.own.clone(), need);
        true
    }

    /// Shuts all of Git's files to an agent that needs none of them.
    pub(super) fn shut_repositories(&mut self) {
        for (at, repository) in self.repositories.iter().enumerate() {
            // Another checkout may lack a submodule.
            if at > 0 && self.is_writable(&repository.dot_git) {
                self.remarks.premises.insert(repository.premise());
            }
            for place in [&repository.dot_git, &repository.own, &repository.common] {
                self.shut(place.clone());
            }
        }
    }

    /// Shuts whatever would make Git run the agent's code later.
    pub(super) fn shut_what_git_obeys(&mut self) {
        for repository in self.repositories {
            let Repository { dot_git, own, common, .. } = repository;
            if self.is_writable(own) || self.is_writable(dot_git) {
                self.remarks.premises.insert(repository.premise());
            }
            self.shut_settings(common);
            if repository.is_linked() {
                self.shut(own.join("commondir"));
                self.shut(own.join("gitdir"));
                self.shut_empty_file(own.join("config.worktree"));
            } else {
                self.shut_unless_needed(common.join("worktrees"));
            }
            if !self.repositories.iter().any(|other| other.own.is_in(&own.join("modules"))) {
                self.shut_unless_needed(own.join("modules"));
            }
            if !repository.is_plain_clone() {
                self.shut(dot_git.clone());
            } else if self.is_writable(dot_git) && dot_git.is_plain() {
                // `srt` hides a folder and then puts back what is writable, but a file stays hidden.
                // So where these settings meet a `.git` file, it cannot be pointed elsewhere.
                self.files.deny_read.insert(dot_git.clone());
                self.files.allow_write.insert(dot_git.clone());
            }
        }
    }

    fn shut_settings(&mut self, folder: &SandboxPath) {
        self.shut(folder.join("hooks"));
        self.shut(folder.join("config"));
        self.shut_empty_file(folder.join("config.worktree"));
        // A new `commondir` would give Git another folder's hooks and config. A stand-in there would
        // stop Git, even outside the sandbox. So the settings name a link, which is made with the file.
        if self.shut(folder.join(COMMONDIR_LINK)) {
            self.remarks.need_commondir.insert(folder.clone());
        }
    }

    /// Git may open this file, and would give up at a stand-in.
    fn shut_empty_file(&mut self, place: SandboxPath) {
        if self.shut(place.clone()) {
            self.remarks.must_exist.insert(place, Shape::File);
        }
    }

    fn shut_unless_needed(&mut self, folder: SandboxPath) {
        let written =
            self.agreed.done(Kind::Write).flat_map(|it| self.agreed.places.path(it.value));
        if !written.chain(self.needs.keys().cloned()).any(|place| place.is_in(&folder)) {
            self.shut(folder);
        }
    }

    /// Returns whether this took an entry.
    fn shut(&mut self, place: SandboxPath) -> bool {
        if !self.is_writable(&place) {
            return false;
        }
        if !place.is_plain() {
            self.remarks.unmet.insert(format!("protect {place}: {NOT_PLAIN}"));
            return false;
        }
        self.files.deny_write.insert(place);
        true
    }

    /// `git add -A` fails on the stand-in that `srt` puts where a protected file is missing.
    pub(super) fn hide_stand_ins_from_git(&mut self) {
        let (agreed, Some(repository)) = (self.agreed, self.repositories.first()) else { return };
        let may_stage = agreed.done(Kind::Command).any(|used| used.value == "git add")
            || agreed.presets().iter().any(|it| it.data().proposed_for == Occasion::LiveModel);
        if !may_stage {
            return;
        }
        // Git passes over an empty folder, which then needs no stand-in.
        if agreed.tracked.iter().any(|file| file.starts_with("<work>/.github/")) {
            let workflows = SandboxPath::built_in("./.github/workflows");
            self.remarks.must_exist.insert(workflows, Shape::Folder);
        }
        let mut names = SANDBOX_RUNTIME.stand_ins.clone();
        let is_in_work_dir = |name| agreed.gate_files.contains(&format!("<work>/{name}"));
        if !is_in_work_dir(lock_file(agreed.config.scenario_name())) {
            names.extend(secrets::config_and_locks(agreed.config));
        }
        let [top, work_dir] =
            [&repository.top, &SandboxPath::built_in(".")].map(|it| agreed.places.absolute(it));
        let folder = escape_glob(inside(&top, &work_dir).unwrap_or_default());
        self.remarks.stand_ins = names.iter().map(|name| format!("{folder}/{name}")).collect();
    }

    /// Returns a place that a `never` names, and if it is in `.git`, where this checkout may have it.
    pub(super) fn with_gits_places(&mut self, place: SandboxPath) -> Vec<SandboxPath> {
        let mut places = vec![place.clone()];
        if let Some(repository) = self.repositories.first()
            && let Some(rest) = inside(repository.dot_git.as_str(), place.as_str())
        {
            self.remarks.premises.insert(repository.premise());
            let folders = [&repository.own, &repository.common];
            places.extend(folders.map(|folder| SandboxPath::built_in(format!("{folder}{rest}"))));
        }
        places
    }
}
