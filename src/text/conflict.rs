//! The markers that Git leaves in a file which it could not merge.

pub fn is_a_conflict_marker(line: &str) -> bool {
    ["<<<<<<<", "|||||||", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker))
}

/// Returns a text with the first side of each conflict, which is the branch that is merged into.
pub fn our_side(text: &str) -> String {
    let mut is_ours = true;
    let lines = text.split_inclusive('\n').filter(|line| {
        if is_a_conflict_marker(line) {
            is_ours = line.starts_with(['<', '>']);
            return false;
        }
        is_ours
    });
    lines.collect()
}
