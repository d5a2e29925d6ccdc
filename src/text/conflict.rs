//! The markers that Git leaves in a file which it could not merge.

use std::hash::Hash;

use indexmap::IndexSet;

pub fn is_a_conflict_marker(line: &str) -> bool {
    ["<<<<<<<", "|||||||", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker))
}

pub fn has_conflict(text: &str) -> bool {
    text.lines().any(is_a_conflict_marker)
}

/// Returns a text with the first side of each conflict, which is the branch that is merged into.
pub fn our_side(text: &str) -> String {
    side_after('<', text)
}

/// Returns a text with the last side of each conflict.
pub fn their_side(text: &str) -> String {
    side_after('=', text)
}

fn side_after(marker: char, text: &str) -> String {
    let mut is_wanted = true;
    let lines = text.split_inclusive('\n').filter(|line| {
        if is_a_conflict_marker(line) {
            is_wanted = line.starts_with([marker, '>']);
            return false;
        }
        is_wanted
    });
    lines.collect()
}

/// Returns the items of both sides of a merge, apart from those of `base` that either has removed.
pub fn merged<T: Hash + Eq + Clone>(
    [ours, theirs, base]: [impl IntoIterator<Item = T>; 3],
) -> IndexSet<T> {
    let [ours, theirs, base] = [ours, theirs, base].map(IndexSet::<T>::from_iter);
    let mut all = &ours | &theirs;
    all.retain(|item| !base.contains(item) || (ours.contains(item) && theirs.contains(item)));
    all
}
