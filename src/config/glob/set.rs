//! Finds which of many globs match a value, without trying each.
//!
//! Every glob is filed under the rarest piece of text that a match must hold. One scan of the value
//! finds the pieces that it has, and only their globs are tried.

use std::collections::HashMap;

use aho_corasick::AhoCorasick;

use super::{Glob, Token};

/// Longer text is cut into pieces of this many bytes, which keeps the scanner small.
const PIECE: usize = 24;
/// Building a scanner takes time that grows with the square of its pieces.
const PIECES_PER_SCANNER: usize = 8192;

#[derive(Debug)]
pub struct GlobSet<T> {
    globs: Vec<(Glob, T)>,
    scanners: Vec<AhoCorasick>,
    /// The globs under each of the scanners' pieces.
    filed: Vec<Vec<usize>>,
    /// Globs with no fixed text, which are always tried.
    unfiled: Vec<usize>,
}

fn pieces(glob: &Glob) -> impl Iterator<Item = &[u8]> {
    let texts = glob
        .tokens
        .iter()
        .filter_map(|token| if let Token::Text(text) = token { Some(text) } else { None });
    texts.flat_map(|text| text.as_bytes().rchunks(PIECE))
}

impl<T: Copy> GlobSet<T> {
    pub fn new(globs: Vec<(Glob, T)>) -> Self {
        let mut counts = HashMap::<_, usize>::new();
        for piece in globs.iter().flat_map(|(glob, _)| pieces(glob)) {
            *counts.entry(piece).or_default() += 1;
        }
        // A piece of a byte or two is in most values, however few globs have it.
        let commonness = |piece: &&[u8]| {
            (counts[piece] << (2 * 4_usize.saturating_sub(piece.len())), PIECE - piece.len())
        };
        let (mut by_piece, mut unfiled) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (index, (glob, _)) in globs.iter().enumerate() {
            match pieces(glob).min_by_key(commonness) {
                Some(piece) => by_piece.entry(piece).or_default().push(index),
                None => unfiled.push(index),
            }
        }
        let (pieces, filed): (Vec<_>, Vec<_>) = by_piece.into_iter().unzip();
        let scanner =
            |pieces| AhoCorasick::new(pieces).expect("so few short pieces are within its limits");
        let scanners = pieces.chunks(PIECES_PER_SCANNER).map(scanner).collect();
        Self { globs, scanners, filed, unfiled }
    }

    /// Returns the tag of each glob that matches, in the order that they were given.
    pub fn matching(&self, value: &str) -> Vec<T> {
        let mut found = Vec::new();
        for (scanner, first) in self.scanners.iter().zip((0..).step_by(PIECES_PER_SCANNER)) {
            found.extend(
                scanner
                    .find_overlapping_iter(value)
                    .map(|piece| first + piece.pattern().as_usize()),
            );
        }
        found.sort_unstable();
        found.dedup();
        let candidates =
            found.into_iter().flat_map(|piece| &self.filed[piece]).chain(&self.unfiled);
        let mut matching: Vec<_> =
            candidates.filter(|&&index| self.globs[index].0.matches(value)).collect();
        matching.sort_unstable();
        matching.into_iter().map(|&index| self.globs[index].1).collect()
    }
}
