//! Metal frees its temporary objects only when the thread's autorelease pool is drained, and candle drains none
//! (<https://github.com/huggingface/candle/issues/2271>).

/// Runs `work`, and then frees what Metal has left behind. Put it around each turn of a long loop.
pub fn autoreleasing<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(feature = "metal")]
    let work = || objc2::rc::autoreleasepool(|_| work());
    work()
}
