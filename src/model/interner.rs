//! Stores each distinct string once, packed, under a small index.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

/// How many strings to look up at once.
pub const BATCH: usize = 256;

/// The table keeps each string's hash. Interner crates hash every string again when they grow,
/// which at a million paths is a cache miss each, and was a tenth of the gate's time.
#[derive(Debug, Clone, Default)]
pub struct Interner {
    text: String,
    /// Where each string ends in `text`.
    ends: Vec<usize>,
    table: HashTable<Slot>,
    hasher: DefaultHashBuilder,
}

#[derive(Debug, Clone, Copy)]
struct Slot {
    index: u32,
    hash: u32,
}

/// The table takes its bucket from a hash's low bits, and a tag from its high ones.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Interner {
    pub fn with_capacity(strings: usize) -> Self {
        Self {
            ends: Vec::with_capacity(strings),
            table: HashTable::with_capacity(strings),
            ..Self::default()
        }
    }

    /// The index of `string`. A new one gets the next index.
    pub fn intern(&mut self, string: &str) -> usize {
        let hash = self.hasher.hash_one(string) as u32;
        self.find(string, hash).unwrap_or_else(|| {
            let index = self.ends.len();
            self.text.push_str(string);
            self.ends.push(self.text.len());
            self.table.insert_unique(widen(hash), Slot { index: index as u32, hash }, |slot| {
                widen(slot.hash)
            });
            index
        })
    }

    pub fn index_of(&self, string: &str) -> Option<usize> {
        self.find(string, self.hasher.hash_one(string) as u32)
    }

    /// [`index_of`](Self::index_of) for several strings.
    ///
    /// One lookup waits on memory three times in a row. Taking each step for the whole batch lets
    /// the processor wait for many at once.
    pub fn indices_of(&self, strings: &[&str]) -> Vec<Option<usize>> {
        let hashes: Vec<_> =
            strings.iter().map(|string| self.hasher.hash_one(string) as u32).collect();
        let slots: Vec<_> = hashes
            .iter()
            .map(|&hash| self.table.find(widen(hash), |slot| slot.hash == hash))
            .collect();
        let spans: Vec<_> = slots
            .iter()
            .map(|slot| slot.map(|it| (it.index as usize, self.span(it.index as usize))))
            .collect();
        let each = spans.into_iter().zip(strings).map(|(candidate, string)| match candidate? {
            (index, span) if self.text.as_bytes()[span.clone()] == *string.as_bytes() => {
                Some(index)
            }
            _ => self.index_of(string),
        });
        each.collect()
    }

    /// Frees the table. Strings can still be had by index, but no longer found.
    pub fn stop_finding(&mut self) {
        self.table = HashTable::new();
    }

    pub fn get(&self, index: usize) -> &str {
        &self.text[self.span(index)]
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    fn span(&self, index: usize) -> std::ops::Range<usize> {
        index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]
    }

    fn find(&self, string: &str, hash: u32) -> Option<usize> {
        let is_it = |slot: &Slot| slot.hash == hash && self.get(slot.index as usize) == string;
        self.table.find(widen(hash), is_it).map(|slot| slot.index as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Enough strings that some share their 32 bits of hash.
    #[test]
    fn every_string_keeps_its_own_index() {
        let strings: Vec<_> = (0..400_000).map(|n| n.to_string()).collect();
        let strings: Vec<_> = strings.iter().map(String::as_str).collect();
        let (known, unknown) = strings.split_at(250_000);
        let mut interner = Interner::default();
        assert!(
            known
                .iter()
                .chain(known)
                .map(|it| interner.intern(it))
                .eq((0..known.len()).cycle().take(2 * known.len()))
        );
        assert!(interner.indices_of(known).into_iter().eq((0..known.len()).map(Some)));
        assert!(interner.indices_of(unknown).iter().all(Option::is_none));
    }
}
