//! Spends its time in a generic function, on the main thread and on another.
use std::sync::atomic::{AtomicU64, Ordering};

static SINK: AtomicU64 = AtomicU64::new(0);

#[inline(never)]
fn churn<T: Into<u64> + Copy>(step: T) {
    for _ in 0..20_000_000 {
        SINK.fetch_add(step.into(), Ordering::Relaxed);
    }
}

#[inline(never)]
fn work() {
    churn(3u8);
    SINK.fetch_add(1, Ordering::Relaxed);
}

fn main() {
    std::thread::spawn(work).join().unwrap();
    work();
    SINK.fetch_add(1, Ordering::Relaxed);
}
