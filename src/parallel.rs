//! Two pieces of work at once.

/// Returns both results. The second is worked out on a thread of its own if that is `worthwhile`.
pub fn side_by_side<A, B: Send>(
    worthwhile: bool,
    first: impl FnOnce() -> A,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if !worthwhile {
        return (first(), second());
    }
    std::thread::scope(|scope| {
        let second = scope.spawn(second);
        (first(), second.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
