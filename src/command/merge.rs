//! Settles a lock or a cassette in which Git has left a merge conflict.

use super::frontend::Frontend;
use crate::cassette::Cassette;
use crate::diagnostic::{NamedText, Problems};
use crate::encoding::decode;
use crate::git::{self, MergeStage};
use crate::lock;
use crate::text::{has_conflict, merged, our_side, printable, their_side};
use crate::validate::read_cassette;

fn unmerged(file: &NamedText, stage: MergeStage) -> Option<String> {
    decode(&file.name, git::unmerged(file.name.as_ref(), stage)?).ok()
}

/// Returns a lock with the lines of both sides, apart from any that Git knows one to have removed.
pub fn settled_lock(file: NamedText, front: &dyn Frontend) -> NamedText {
    if !has_conflict(&file.text) {
        return file;
    }
    front.note(&format!("joining both sides of the conflict in {}", printable(&file.name)));
    let base = unmerged(&file, MergeStage::Base).unwrap_or_default();
    let sides = [our_side(&file.text), their_side(&file.text), base];
    let lines = merged(sides.each_ref().map(|side| side.lines()));
    let joined = NamedText { text: Vec::from_iter(lines).join("\n") + "\n", ..file };
    // In its usual order, so that what a run then adds stands out in the diff.
    match lock::read(&joined) {
        Ok(lock) => NamedText { text: lock::write(&lock.footprint), ..joined },
        Err(_) => joined,
    }
}

/// Returns a cassette with what both sides have added, if it has a conflict.
pub fn settled_cassette(
    file: &NamedText,
    front: &dyn Frontend,
) -> Result<Option<NamedText>, Problems> {
    if !has_conflict(&file.text) {
        return Ok(None);
    }
    let name = printable(&file.name);
    let read = |text: String| read_cassette(&NamedText { name: file.name.clone(), text });
    // Git's own versions are whole, where the markers leave some lines of each side in the other.
    let ours = read(unmerged(file, MergeStage::Ours).unwrap_or_else(|| our_side(&file.text)))?;
    let theirs =
        read(unmerged(file, MergeStage::Theirs).unwrap_or_else(|| their_side(&file.text)))?;
    let base =
        unmerged(file, MergeStage::Base).and_then(|text| read(text).ok()).unwrap_or_default();

    let [our_replies, their_replies, old_replies] =
        [&ours, &theirs, &base].map(Cassette::replies_digest);
    if our_replies != their_replies && ![our_replies, their_replies].contains(&old_replies) {
        if ours.recorded_under.is_none() || theirs.recorded_under.is_none() {
            // To drop a turn that someone wrote would drop a test.
            return read_cassette(file).map(|_| None);
        }
        front.note(&format!(
            "both sides have new replies in {name}, and the first side's stay. For the other's, run `git checkout --theirs` on it, and this again."
        ));
    } else {
        front.note(&format!("joining both sides of the conflict in {name}"));
    }
    let text = Cassette::merge(&ours, &theirs, &base).to_text();
    Ok(Some(NamedText { name: file.name.clone(), text }))
}
