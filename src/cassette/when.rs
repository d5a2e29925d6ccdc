//! Picks the short text by which a replay tells one conversation's opening from the others.

use super::conditions::Scrubber;

/// In characters.
const LONGEST: usize = 40;
/// In bytes. Less may well turn up elsewhere, in a path or a commit's subject, so it is a last resort.
const AMPLE: usize = 12;

/// Returns text that these user messages hold, the last of them if possible, and no `other` does.
/// It holds nothing that varies, and no secret.
pub fn distinctive(own: &[String], others: &[&[String]], scrubber: &Scrubber) -> Option<String> {
    own.iter().rev().find_map(|message| {
        let steady = scrubber.scrub(message);
        let pieces = steady.split(['\n', '…']).flat_map(|piece| piece.split("<dir>"));
        let is_distinctive = |text: &&str| {
            message.contains(text)
                && !others.iter().copied().flatten().any(|other| other.contains(text))
        };
        let mut candidates = pieces.flat_map(excerpts);
        let ample = candidates.clone().filter(|text| text.len() >= AMPLE).find(is_distinctive);
        ample.or_else(|| candidates.find(is_distinctive)).map(str::to_owned)
    })
}

/// Returns short excerpts that start at each word. Some languages have no spaces, so a long word
/// has several.
fn excerpts(line: &str) -> impl Iterator<Item = &str> + Clone {
    let mut since_start = LONGEST;
    let starts = line.char_indices().filter(move |&(_, c)| {
        let is_start = !c.is_whitespace() && since_start >= LONGEST / 2;
        since_start = if c.is_whitespace() {
            LONGEST
        } else if is_start {
            1
        } else {
            since_start + 1
        };
        is_start
    });
    starts.map(|(start, _)| {
        let rest = &line[start..];
        let Some((end, _)) = rest.char_indices().nth(LONGEST) else { return rest.trim_end() };
        rest[..end].rsplit_once(' ').map_or(&rest[..end], |(whole_words, _)| whole_words)
    })
}
