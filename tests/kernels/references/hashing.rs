//! Hash functions, against other people's implementations.

use sha2::{Digest, Sha256};

use super::Setting;
use crate::Outcome;

pub fn sha256(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.line();
    let [count] = grid.extents();
    let messages = setting.words(8 * count);
    let launch = setting
        .launch(&grid)
        .arg("count", count)
        .buffer("messages", &messages);
    let results = launch.output::<u32>("digests", 8 * count).run()?;

    let digests = grid.items().map(|i| {
        let message: Vec<_> = messages[8 * i..][..8]
            .iter()
            .flat_map(|word| word.to_be_bytes())
            .collect();
        let digest = Sha256::digest(message);
        (
            i,
            std::array::from_fn::<_, 8, _>(|word| u32::from_be_bytes(digest.as_chunks().0[word])),
        )
    });
    results.expect_vectors("digests", digests)
}

pub fn murmur3(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.line();
    let [count] = grid.extents();
    let (words, seed, table_size) = (5, 0x9747_b28c, 1009);
    let keys = setting.words(words * count);
    let launch = setting
        .launch(&grid)
        .arg("count", count)
        .arg("words", words)
        .arg("seed", seed);
    let launch = launch.arg("table_size", table_size).buffer("keys", &keys);
    let results = launch
        .output::<u32>("hashes", count)
        .output::<u32>("buckets", count)
        .run()?;

    let hash = |i: usize| {
        let key: Vec<_> = keys[words * i..][..words]
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect();
        murmur3::murmur3_32(&mut &key[..], seed).expect("reading a slice cannot fail")
    };
    results.expect("hashes", grid.items().map(|i| (i, hash(i))))?;
    results.expect("buckets", grid.items().map(|i| (i, hash(i) % table_size)))
}
