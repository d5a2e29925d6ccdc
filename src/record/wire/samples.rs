//! Samples of traffic that are joined and damaged, for tests that split them.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(2026), failure_persistence: None, ..Config::default() }
}

pub fn damaged(samples: Vec<&'static str>) -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![any::<u8>(), select(&b"{}[]\",:\\u\r\n"[..])];
    let edits = vec((any::<Index>(), 0..4usize, byte), 0..4);
    (vec(select(samples), 1..4), edits).prop_map(|(samples, edits)| {
        let mut bytes = (samples.join("\n") + "\n").into_bytes();
        for (index, length, byte) in edits {
            let start = index.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + length), [byte]);
        }
        bytes
    })
}
