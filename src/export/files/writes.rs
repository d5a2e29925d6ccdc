//! What is writable. `srt` binds a path only if it exists, so a file that the agent makes takes its folder.

use std::collections::BTreeSet;

use super::{Builder, SHARED, is_among, shape_of};
use crate::config::{Effect, Only};
use crate::export::places::{NOT_PLAIN, SandboxPath, Shape};
use crate::kind::{Access, Kind, Manner, RuleKey};
use crate::knowledge::{Preset, SANDBOX_RUNTIME, family_of, is_sensitive, only_reads};
use crate::path::short_name;

/// Why a path is writable.
#[derive(Default)]
pub struct Need {
    /// What it stands in for, where it is wider than that.
    in_place_of: BTreeSet<SandboxPath>,
    preset: Option<Preset>,
    /// Set if the agent may be the one to make it.
    to_make: Option<Shape>,
    /// Whether a rule or a preset asks for all that is in it.
    pub is_whole: bool,
}

impl Builder<'_> {
    pub(super) fn allow_the_locks_writes(&mut self) {
        let agreed = self.agreed;
        let made: BTreeSet<_> = agreed
            .done(Kind::Write)
            .filter_map(|used| agreed.places.path(used.value).ok())
            .collect();
        for used in
            [Kind::Write, Kind::Delete, Kind::Chmod].into_iter().flat_map(|kind| agreed.done(kind))
        {
            // A name that cannot be written needs only its folder.
            let folder = used.value.rsplit_once('/').map(|(folder, _)| folder);
            let folder = if used.is_sensitive() { None } else { folder };
            let in_folder = |why| {
                folder
                    .and_then(|folder| agreed.places.path(folder).ok())
                    .map(|folder| folder.join("*"))
                    .ok_or(why)
            };
            let place = agreed.places.path(used.value).or_else(in_folder);
            let Some(place) = self.or_refused(place, used.kind, used.value) else { continue };
            // A repository that is not the project's stands in the lock as its folder.
            let was_there = used.kind == Kind::Chmod || used.value.ends_with(".git");
            let mut ways = agreed.lock.ways_of(used.kind, used.value);
            ways.retain(|_, reach| reach.worked());
            if !place.is_plain() && used.is_sensitive() {
                self.remarks.refuse(used.kind, used.value, NOT_PLAIN);
            } else if !place.is_plain() {
                self.allow_making(place, &made);
            } else if was_there {
                self.needs.entry(place).or_default();
            } else if ways.keys().all(|way| way.manner == Some(Manner::Append)) {
                self.remarks
                    .widened
                    .insert(format!("{place}: it can be emptied, and not only added to"));
                self.allow_itself(place, Shape::File);
            } else if used.is_sensitive() {
                self.allow_itself(place, Shape::File);
            } else {
                self.allow_making(place, &made);
            }
        }
    }

    pub(super) fn allow_the_rules_writes(&mut self) {
        let agreed = self.agreed;
        let writing = agreed
            .patterns(Effect::Allow, RuleKey::Files)
            .filter(|(_, rule, _)| rule.access == Access::Write);
        for (_, rule, pattern) in writing.filter(|(_, rule, _)| rule.preset.is_none()) {
            if !rule.conditions.is_empty() {
                self.remarks
                    .widened
                    .insert(format!("{}: its rule's `by` and `only` do not apply", pattern.text));
            }
            for (place, shape) in self.allowed_places(pattern, Kind::Write) {
                let is_sensitive = is_sensitive(Kind::Write, &place.rooted());
                if place.is_plain() && (shape == Shape::Folder || is_sensitive) {
                    self.allow_itself(place, shape);
                } else if place.is_pattern() || (shape == Shape::File && !is_sensitive) {
                    self.allow_making(place, &BTreeSet::new());
                } else if is_sensitive {
                    self.remarks.refuse(Kind::Write, &pattern.text, NOT_PLAIN);
                } else {
                    self.allow_making(place.join("*"), &BTreeSet::new());
                }
            }
        }
    }

    /// The lock leaves out what presets allow, so their data says what they need.
    pub(super) fn allow_the_presets_writes(&mut self) {
        let agreed = self.agreed;
        for preset in agreed.presets() {
            let mut outlines = Vec::from_iter(&preset.data().sandbox_writes);
            for (name, program) in &preset.data().programs {
                if self.may_write(name, &program.read_only_subcommands) {
                    outlines.extend(&program.sandbox_writes);
                }
            }
            for outline in outlines {
                let place = agreed.places.allowed(outline).expect("a test spells each one");
                self.needs.entry(place.clone()).or_default().preset = Some(preset);
                self.allow_itself(place, shape_of(outline));
            }
        }
        let mut rules = agreed.config.rules.iter().filter(|rule| rule.preset.is_some());
        if rules.any(|rule| rule.conditions.only == Some(Only::Scratch)) {
            self.remarks.refused.insert("temporary files outside TMPDIR and the writable folders: the lock does not list them".to_owned());
        }
    }

    /// Returns whether the lock runs a program, for more than these subcommands if there are any.
    fn may_write(&self, program: &str, read_only: &[String]) -> bool {
        if read_only.is_empty() {
            let mut started = self.agreed.done(Kind::Exec);
            return started.any(|used| family_of(short_name(used.value)) == program);
        }
        let mut commands = self.agreed.done(Kind::Command).map(|used| used.value);
        commands.any(|it| {
            it.split_once(' ').is_some_and(|(name, _)| name == program) && !only_reads(it)
        })
    }

    fn allow_itself(&mut self, place: SandboxPath, shape: Shape) {
        let to_make = (!is_among(&place, &[".", "./.git", "~", "/tmp", "/"])).then_some(shape);
        let need = self.needs.entry(place).or_default();
        need.to_make = need.to_make.max(to_make);
        need.is_whole |= shape == Shape::Folder;
    }

    /// Making or removing a file takes its folder, and if the run makes that too, the folder above.
    fn allow_making(&mut self, place: SandboxPath, made: &BTreeSet<SandboxPath>) {
        if is_among(&place, &SHARED) {
            self.remarks.must_exist.insert(place, Shape::Folder);
            return;
        }
        // Outside the work dir and the home, a bracket is no reason to open a folder further up.
        let is_outside = ![".", "~"].contains(&place.split_start().0);
        if is_outside && place.parent().is_some_and(|folder| !folder.fixed_part().is_plain()) {
            return self.remarks.refuse(Kind::Write, place.as_str(), NOT_PLAIN);
        }
        let mut top = place.clone();
        while let Some(folder) = top.parent() {
            if is_among(&folder, &SHARED) {
                if !top.is_plain() {
                    self.remarks
                        .refused
                        .insert(format!("write {place}: it would take all of {folder}"));
                    return;
                }
                let shape = if top == place { Shape::File } else { Shape::Folder };
                return self.allow_itself(top, shape);
            }
            top = folder;
            if top.is_plain() && !made.contains(&top) {
                break;
            }
        }
        self.needs.entry(top).or_default().in_place_of.insert(place);
    }

    /// Keeps the outermost entries, and says what is particular about each.
    pub(super) fn settle_writes(&mut self) {
        for (place, need) in &self.needs {
            let mut above = std::iter::successors(place.parent(), SandboxPath::parent);
            if above.any(|folder| self.needs.contains_key(&folder)) {
                continue;
            }
            self.files.allow_write.insert(place.clone());
            self.remarks.must_exist.extend(need.to_make.map(|shape| (place.clone(), shape)));
            if let Some(preset) = need.preset {
                self.remarks.widened.insert(format!(
                    "{place}: every program may write it, for the preset {preset}"
                ));
            } else if let Some(first) = need.in_place_of.first() {
                let more = Some(need.in_place_of.len() - 1).filter(|more| *more > 0);
                let more = more.map(|more| format!(" and {more} more")).unwrap_or_default();
                self.remarks
                    .widened
                    .insert(format!("{place}: all of it is writable, for {first}{more}"));
            }
        }
        self.remarks
            .must_exist
            .insert(SandboxPath::built_in(&SANDBOX_RUNTIME.temp_folder), Shape::Folder);
    }
}
