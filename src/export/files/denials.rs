//! What is hidden or kept from being written: the sensitive paths, and what a `never` names.

use std::collections::BTreeSet;

use super::{Builder, SHARED, TOO_MANY_CHOICES, is_among};
use crate::config::Effect;
use crate::export::places::{SandboxPath, Shape};
use crate::export::{Premise, secrets};
use crate::kind::{Access, Kind, RuleKey};
use crate::knowledge::is_sensitive;
use crate::path::ancestors;

impl Builder<'_> {
    /// Returns the sensitive paths that the lock or a rule lets the agent use so.
    fn granted(&mut self, access: Access) -> BTreeSet<SandboxPath> {
        let agreed = self.agreed;
        let kind = if access == Access::Read { Kind::Read } else { Kind::Write };
        let kinds = [Kind::Read, Kind::Write, Kind::Delete, Kind::Chmod, Kind::Socket, Kind::Exec];
        let uses = kinds
            .into_iter()
            .filter(|kind| kind.row().access >= access)
            .flat_map(|kind| agreed.done(kind));
        let mut granted = BTreeSet::new();
        for used in uses.filter(|used| is_sensitive(kind, used.value)) {
            granted.extend(self.or_refused(agreed.places.path(used.value), used.kind, used.value));
        }
        let patterns = [RuleKey::Files, RuleKey::Sockets]
            .into_iter()
            .flat_map(|key| agreed.patterns(Effect::Allow, key));
        for (_, rule, pattern) in patterns.filter(|(_, rule, _)| rule.access >= access) {
            if rule.sensitive || (rule.preset.is_none() && !pattern.has_wildcard()) {
                for (place, shape) in self.allowed_places(pattern, kind) {
                    let is_folder = shape == Shape::Folder;
                    let is_wide = is_folder || place.is_pattern();
                    granted.extend(is_folder.then(|| place.join("**")));
                    granted
                        .extend((is_wide || is_sensitive(kind, &place.rooted())).then_some(place));
                }
            }
        }
        granted
    }

    pub(super) fn hide_secrets(&mut self) {
        self.files.deny_read.extend(secrets::to_hide());
        self.files.allow_read.extend(secrets::templates());
        self.remarks.not_enforced.insert(secrets::UNCOVERED.to_owned());
        let granted = self.granted(Access::Read);
        for place in &granted {
            if !place.as_str().ends_with("/**") {
                self.remarks.widened.insert(format!("{place}: every program may read it"));
            }
            // To have listed a folder is not to have read what is in it.
            let contents = place.join("*");
            let is_whole = granted.contains(&place.join("**"));
            if !place.is_pattern() && !is_whole && is_sensitive(Kind::Read, &contents.rooted()) {
                self.files.deny_read.insert(contents);
            }
        }
        self.files.allow_read.extend(granted);
    }

    pub(super) fn is_writable(&self, place: &SandboxPath) -> bool {
        self.files.allow_write.iter().any(|folder| self.agreed.places.holds(folder, place))
    }

    pub(super) fn protect_what_runs_later(&mut self) {
        let granted = self.granted(Access::Write);
        if self.is_writable(&SandboxPath::built_in(".")) {
            self.remarks.not_enforced.insert(secrets::UNPROTECTED.to_owned());
            self.hide_stand_ins_from_git();
        }
        self.protect_tracked_files(&granted);
        for place in secrets::to_protect(self.agreed.config) {
            if !self.is_writable(&place) || overlaps(&place, &granted) {
                continue;
            }
            // A program opens these in its own folder, and gives up at the stand-in for a missing one.
            let is_own = |folder: &SandboxPath| {
                place.is_in(folder) && !is_among(folder, &SHARED) && !is_among(folder, &["."])
            };
            if self.files.allow_write.iter().any(is_own) {
                self.remarks.must_exist.insert(place.clone(), secrets::shape_of(&place));
            }
            self.files.deny_write.insert(place);
        }
    }

    /// Every checkout has these, so `srt` needs no stand-in for them.
    fn protect_tracked_files(&mut self, granted: &BTreeSet<SandboxPath>) {
        let agreed = self.agreed;
        for path in agreed.tracked {
            // A secret is hidden, which protects it too.
            let steers = |part: &&str| {
                let is_gate_file = part == path && agreed.gate_files.contains(path);
                is_gate_file || (is_sensitive(Kind::Write, part) && !is_sensitive(Kind::Read, part))
            };
            let parts = ancestors(path).filter(steers).flat_map(|it| agreed.places.spell_any(it));
            // The outermost, such as `.husky`, so that nothing can be added there either.
            let Some(place) = parts.filter(|part| !overlaps(part, granted)).last() else {
                continue;
            };
            if !self.is_writable(&place) {
                continue;
            }
            if place.is_plain() && !place.as_str().contains(char::REPLACEMENT_CHARACTER) {
                self.files.deny_write.insert(place);
            } else if let Ok(file) = agreed.places.spell_any(path) {
                self.protect_oddly_named(file);
            }
        }
    }

    fn protect_oddly_named(&mut self, file: SandboxPath) {
        if file.as_str().contains(['\n', char::REPLACEMENT_CHARACTER]) {
            self.remarks.unmet.insert(format!("protect {file}: its name cannot be written there"));
            return;
        }
        // `srt` drops all that ripgrep lists if one of these is missing.
        self.remarks.premises.insert(Premise::Exists(file.clone()));
        self.files.oddly_named.insert(file);
    }

    pub(super) fn hold_nevers(&mut self) {
        let agreed = self.agreed;
        for key in [RuleKey::Files, RuleKey::Sockets] {
            for (hit, rule, pattern) in agreed.patterns(Effect::Never, key) {
                if key == RuleKey::Sockets && !agreed.needs_sockets() {
                    continue;
                }
                let outcomes = match pattern.outlines() {
                    Some(outlines) => {
                        outlines.iter().map(|outline| self.forbid(outline, rule.access)).collect()
                    }
                    None => vec![Err(TOO_MANY_CHOICES)],
                };
                if let Some(why) = outcomes.into_iter().find_map(Result::err) {
                    self.remarks.unheld.insert(hit, why.to_owned());
                }
            }
        }
    }

    /// Denies as much of it as can be denied. The error says why that is not all.
    fn forbid(&mut self, outline: &str, access: Access) -> Result<(), &'static str> {
        if outline.starts_with("**") {
            let name = outline.trim_start_matches("**/");
            let in_work = self.forbid(&format!("<work>/{outline}"), access);
            let in_home = self.forbid(&format!("<home>/{name}"), access);
            let is_unwritable = access == Access::Write && self.files.allow_write.is_empty();
            return if is_unwritable {
                in_work.and(in_home)
            } else {
                Err("srt needs a folder to start from, such as `<home>/`")
            };
        }
        let places = self.with_gits_places(self.agreed.places.denied(outline)?);
        places.into_iter().map(|place| self.forbid_place(place, access)).fold(Ok(()), Result::and)
    }

    fn forbid_place(&mut self, place: SandboxPath, access: Access) -> Result<(), &'static str> {
        let (places, fixed) = (self.agreed.places, place.fixed_part());
        if access == Access::Read {
            if place.is_pattern() && fixed.as_str() == "/" {
                return Err("srt takes no wildcard in the first name");
            }
            // An exception would win over it.
            let is_template =
                |open: &SandboxPath| secrets::templates().any(|template| template == *open);
            let reopens = |open: &SandboxPath| {
                open.is_in(&place)
                    || (place.is_in(&open.fixed_part())
                        && !place.is_pattern()
                        && !is_template(open))
            };
            for open in self.files.allow_read.iter().filter(|open| reopens(open)) {
                self.remarks.refuse(Kind::Read, open.as_str(), "it would undo a `never`");
            }
            self.files.allow_read.retain(|open| !reopens(open));
            // `srt` shows what is writable, even in a hidden folder.
            self.files.allow_write.retain(|open| !open.is_in(&place));
            self.files.deny_read.insert(place.clone());
        }
        let holds_a_writable =
            self.files.allow_write.iter().any(|folder| places.holds(&fixed, folder));
        if !self.is_writable(&fixed) && !holds_a_writable {
            Ok(())
        } else if place.is_pattern() {
            Err("in a writable folder srt protects only whole files and folders, by name")
        } else if place.is_plain() {
            self.files.deny_write.insert(place);
            Ok(())
        } else if self.agreed.tracked.contains(&place.rooted()) {
            self.protect_oddly_named(place);
            Ok(())
        } else {
            Err(
                "in a writable folder srt protects a path with a bracket only if it is a tracked file",
            )
        }
    }
}

fn overlaps(place: &SandboxPath, granted: &BTreeSet<SandboxPath>) -> bool {
    granted.iter().any(|granted| granted.is_in(place) || place.is_in(&granted.fixed_part()))
}
