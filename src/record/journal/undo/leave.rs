//! Settles which of the run's changes stay, and lists the rest.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::{Step, Undoing, Why};
use crate::knowledge::{UNDO, database_of};
use crate::path::{ancestors, inside};
use crate::record::journal::disk;
use crate::record::journal::tree::{Claim, Name, Node, NodeId, Overtaken, ROOT, Spot};
use crate::record::names::path_of;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Reason {
    /// The user asked for that.
    Kept,
    /// A program's own cache or state, or a new Git object. Others may rely on it by now.
    Shared,
    Credential,
    /// It is part of a Git folder or a database that someone else has changed.
    OthersInPart,
    PlaceTaken,
}

struct Entry {
    spot: Spot,
    path: String,
    name: Name,
    /// The Git folder that it is in.
    git_folder: Option<String>,
    stays: Option<Reason>,
}

/// What holds for all that is in a folder.
#[derive(Clone, Copy)]
struct Within<'a> {
    /// Whether the folder will be there afterwards, with what the run left in it.
    may_share: bool,
    git_folder: Option<&'a str>,
}

impl Undoing {
    pub(super) fn settle_what_stays(&mut self) {
        let mut entries = Vec::new();
        self.list(ROOT, "/", Within { may_share: true, git_folder: None }, &mut entries);
        for Entry { path, name, .. } in &entries {
            if let Some(how) = name.overtaken {
                let is_kept = how != Overtaken::OtherCommit && self.journal.keeps(path);
                self.left
                    .insert(path.clone(), if is_kept { Why::Kept } else { Why::Overtaken(how) });
            }
        }
        self.settle_units(&mut entries);

        let tree = &self.journal.tree;
        let with_a_place = HashSet::<_>::from_iter(
            entries.iter().filter(|it| it.stays.is_none()).filter_map(|it| it.name.was),
        );
        for Entry { name, stays, .. } in entries.iter_mut().filter(|entry| entry.stays.is_none()) {
            if name.now.is_some_and(|node| !tree[node].is_made() && !with_a_place.contains(&node)) {
                *stays = Some(Reason::PlaceTaken);
            }
        }
        for entry in &entries {
            match entry.stays {
                Some(reason) => self.leave(entry, reason),
                None => self.add_step(entry),
            }
        }
    }

    /// Lists the names in a folder, and those in each folder that is or was under it.
    fn list(&self, folder: NodeId, path: &str, within: Within, entries: &mut Vec<Entry>) {
        let tree = &self.journal.tree;
        for (spot, path) in tree.entries(folder, path) {
            let name = tree.name(&spot);
            let present = name.now.filter(|&node| tree[node].is_folder());
            let removed =
                name.was.filter(|&node| name.was != name.now && tree.is_removed_folder(node));
            let is_git_folder =
                || present.or(removed).is_some() && is_git_folder(&path, name.was == name.now);
            let git_folder = within.git_folder.or_else(|| is_git_folder().then_some(&path));
            let stays = self.reason_to_stay(&path, name, within);
            entries.push(Entry {
                spot,
                path: path.clone(),
                name,
                git_folder: git_folder.map(str::to_owned),
                stays,
            });
            let may_share = within.may_share && (name.was == name.now || stays.is_some());
            for folder in present.into_iter().chain(removed) {
                self.list(folder, &path, Within { may_share, git_folder }, entries);
            }
        }
    }

    fn reason_to_stay(&self, path: &str, name: Name, within: Within) -> Option<Reason> {
        let tree = &self.journal.tree;
        if name.claim != Claim::Untouched && self.journal.keeps(path) {
            return Some(Reason::Kept);
        }
        let now = &tree[name.now.filter(|_| within.may_share)?];
        // Leaving it must not hide that something was moved away, or deleted with all that was in it.
        let is_lost =
            |was: NodeId| tree[was].is_folder() || tree[was].is(|original| original.was_moved);
        if name.was != name.now && (!now.is_made() || name.was.is_some_and(is_lost)) {
            return None;
        }
        match (name.claim, name.was) {
            (Claim::Owner, _) => Some(Reason::Shared),
            (Claim::Login, Some(_)) if now.stamp.kind().is_file() && now.stamp.size > 0 => {
                Some(Reason::Credential)
            }
            (_, None) if within.git_folder.is_some() && is_git_object(path) => Some(Reason::Shared),
            _ => None,
        }
    }

    /// A Git folder, or a database with its side files, is sound only as a whole.
    fn settle_units(&mut self, entries: &mut [Entry]) {
        let mut units = BTreeMap::<String, Vec<&mut Entry>>::new();
        for entry in entries.iter_mut().filter(|entry| entry.stays != Some(Reason::Kept)) {
            let unit = entry.git_folder.as_deref().unwrap_or(database_of(&entry.path));
            units.entry(unit.to_owned()).or_default().push(entry);
        }
        for (unit, mut parts) in units {
            let tree = &self.journal.tree;
            let is_database = parts[0].git_folder.is_none();
            let is_changed =
                parts.iter().any(|it| it.name.overtaken.is_some() || tree.is_changed(it.name));
            let has_others_part = is_changed && is_database && self.has_others_part(&unit, &parts);
            let has_side_files = has_others_part || parts.iter().any(|part| part.path != unit);
            let has_main_file =
                || parts.iter().any(|it| it.path == unit) || path_of(&unit).is_file();
            if is_database && !(has_side_files && has_main_file()) {
                continue;
            }
            let is_shared = is_database
                && parts.iter().all(|part| part.name.claim == Claim::Owner)
                && parts.iter().any(|part| part.path == unit && part.stays.is_some());
            let is_contested = has_others_part || parts.iter().any(|part| part.name.is_contested);
            let stays = if is_shared {
                Some(Reason::Shared)
            } else if is_contested && is_changed {
                self.left.retain(|path, _| inside(&unit, database_of(path)).is_none());
                self.left.insert(unit, Why::OthersInPart);
                Some(Reason::OthersInPart)
            } else if is_database {
                None
            } else {
                continue;
            };
            parts.iter_mut().for_each(|part| part.stays = stays);
        }
    }

    /// Returns whether a file of a database that the run did not touch has changed since it began.
    fn has_others_part(&self, database: &str, parts: &[&mut Entry]) -> bool {
        if parts.iter().all(|part| part.path == database && part.name.was.is_none()) {
            return false;
        }
        let files = UNDO
            .side_files
            .iter()
            .map(|ending| format!("{database}{ending}"))
            .chain([database.to_owned()]);
        let mut untouched = files.filter(|file| parts.iter().all(|part| part.path != *file));
        untouched.any(|file| {
            disk::status(&file)
                .ok()
                .flatten()
                .is_some_and(|it| it.stamp.kind().is_file() && it.changed > self.journal.began)
        })
    }

    /// Returns whether the user is told of this path, or of something that it is part of.
    pub(super) fn is_named_as_left(&self, path: &str) -> bool {
        ancestors(path).chain([database_of(path)]).any(|path| self.left.contains_key(path))
    }

    fn leave(&mut self, Entry { spot, path, name, .. }: &Entry, reason: Reason) {
        let tree = &mut self.journal.tree;
        let is_changed = tree.is_changed(*name);
        let had_work_of_the_users =
            name.was.is_some_and(|was| tree[was].is(|it| it.was_changed_by_before));
        let (is_settled, why) = match reason {
            _ if !is_changed => (true, None),
            Reason::Kept if had_work_of_the_users => (false, Some(Why::Kept)),
            Reason::Kept | Reason::Shared => (true, None),
            Reason::Credential => (false, Some(Why::Credential)),
            Reason::OthersInPart => (false, None),
            Reason::PlaceTaken => (false, Some(Why::PlaceTaken)),
        };
        self.left.extend(why.map(|why| (path.clone(), why)));
        if let Some(was) = name.was {
            tree.update(was, |original| original.is_settled = is_settled);
        }
        // A file that stays where it was moved to goes back to its own place as a copy.
        let mut now = name.now;
        if let Some(moved) = now.filter(|&node| {
            name.was != name.now && !tree[node].is_made() && !tree[node].is_folder()
        }) {
            self.staying.insert(moved, path.clone());
            now = Some(tree.add(Node::made(tree[moved].stamp)));
        }
        *tree.name_mut(spot) = Name { was: now, now, is_left: true, ..*name };
    }

    fn add_step(&mut self, Entry { path, name, git_folder, .. }: &Entry) {
        let tree = &self.journal.tree;
        let is_only_opened_up = name.was == name.now
            && name.now.is_some_and(|node| {
                tree[node].is(|it| self.opened_up.get(&node) == Some(&it.stamp.mode))
            });
        if !tree.is_changed(*name) || is_only_opened_up {
            return;
        }
        self.count += 1;
        let is_covered = |(Step::Remove(above) | Step::Restore(above)): &Step| {
            inside(above, path).is_some()
                && name.was != name.now
                && tree.find(above).is_none_or(|it| tree.name(&it).was != tree.name(&it).now)
        };
        if self.steps.last().is_some_and(is_covered) {
            return;
        }
        if name.was.is_some_and(|was| tree[was].is(|original| original.was_changed_by_before)) {
            self.saved_from_before.push(path.clone());
        }
        let step = match (git_folder, name.was, name.now) {
            (Some(folder), ..) if folder != path => Step::Restore(folder.clone()),
            (_, Some(_), _) => Step::Restore(path.clone()),
            // What was only moved here is listed at its own place.
            (_, None, Some(node)) if tree[node].is(|original| original.was_moved) => return,
            (_, None, _) => Step::Remove(path.clone()),
        };
        if self.steps.last() != Some(&step) {
            self.steps.push(step);
        }
    }
}

/// A bare repository may have any name.
fn is_git_folder(path: &str, is_in_place: bool) -> bool {
    let has = |name: &str| path_of(path).join(name).exists();
    path.ends_with(".git") || (is_in_place && has("HEAD") && has("objects"))
}

/// Returns whether a path in a Git folder is an object, a pack, or a folder for them.
fn is_git_object(path: &str) -> bool {
    static OBJECT: LazyLock<Regex> = LazyLock::new(|| {
        let loose = "[0-9a-f]{2}(/[0-9a-f]{38,62})?";
        let packed = r"pack(/pack-[0-9a-f]+\.(pack|idx|rev|mtimes|promisor))?";
        Regex::new(&format!("/(objects/({loose}|{packed})|lfs(/objects(/[0-9a-f/]+)?)?)$"))
            .expect("it is valid")
    });
    OBJECT.is_match(path)
}
