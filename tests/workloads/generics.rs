//! Generic code: one function over an array type, and one over 40 nested iterator adapters.
//! Usage: generics MILLIONS_OF_TURNS
use std::collections::BTreeMap;

macro_rules! ten_maps {
    ($numbers:expr) => {
        ten_maps!($numbers; 1 2 3 4 5 6 7 8 9 10)
    };
    ($numbers:expr; $($step:literal)*) => {
        $numbers$(.map(|number: u64| number.rotate_left($step) ^ 0x9e37))*
    };
}

#[inline(never)]
fn drain<I: Iterator<Item = u64>>(numbers: I) -> u64 {
    numbers.fold(0, |sum: u64, number| sum.wrapping_mul(31) ^ number)
}

#[inline(never)]
fn churn<T: AsMut<[u8]>>(mut bytes: T, turns: u64) -> u64 {
    let bytes = bytes.as_mut();
    let mut sum = 1u64;
    for turn in 0..turns {
        let byte = &mut bytes[(sum % 32) as usize];
        *byte ^= turn as u8;
        sum = sum.wrapping_mul(31).wrapping_add(u64::from(*byte));
    }
    sum
}

fn main() {
    let millions: u64 = std::env::args().nth(1).unwrap().parse().unwrap();
    let turns = millions * 1_000_000;
    let mut results = BTreeMap::new();
    let nested = ten_maps!(ten_maps!(ten_maps!(ten_maps!(0..turns))));
    results.insert("drain", drain(nested));
    results.insert("churn", churn([0u8; 32], turns));
    eprintln!("{:?}", results);
}
