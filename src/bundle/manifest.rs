//! What a bundle's manifest lists.

use super::entry::tidy;
use super::fingerprint::Checksum;
use crate::digest::Digest;
use crate::json::Node;
use crate::run::Member;
use crate::text::Word;

pub struct Manifest {
    /// Kept so that a mismatch, found only once every file is read, can point at its entry.
    pub text: String,
    /// In the order of the text.
    pub listed: Vec<(String, Checksum)>,
}

impl Manifest {
    /// Every entry is read before any fails, so that one run reports all that are wrong.
    pub fn read_list(root: Node) -> Option<Vec<(String, Checksum)>> {
        let entries = root.required("files")?.members()?;
        let listed: Vec<_> =
            entries.map(|(path, entry)| Some((tidy(path), checksum(entry)?))).collect();
        listed.into_iter().collect()
    }

    pub fn checksum_of(&self, member: Member) -> Option<Checksum> {
        self.listed.iter().find(|(path, _)| path == member.as_str()).map(|(_, checksum)| *checksum)
    }
}

fn checksum(entry: Node) -> Option<Checksum> {
    let digest = entry.required("sha256").and_then(|node| {
        Digest::parse(node.string()?).or_else(|| node.wrong_type("`sha256:` and 64 hex digits"))
    });
    let bytes = entry.required("bytes")?.count()?;
    Some(Checksum { digest: digest?, bytes })
}
