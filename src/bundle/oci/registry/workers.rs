//! Runs several requests at once, and starts no more after one has failed.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::diagnostic::Result;
use crate::sys::parallel;

/// Returns the results in the order of `items`, or the first failure.
pub fn try_map<T: Sync, R: Send>(
    threads: usize,
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let has_failed = AtomicBool::new(false);
    let results = parallel::map(&mut vec![(); threads], items, |(), item| {
        let result = (!has_failed.load(Ordering::Relaxed)).then(|| work(item))?;
        has_failed.fetch_or(result.is_err(), Ordering::Relaxed);
        Some(result)
    });
    results.into_iter().flatten().collect()
}

/// Like `try_map`, for items that are produced one by one. A thread takes an item only when it is
/// free, so at most `threads` items exist at a time.
pub fn try_for_each<T>(
    threads: usize,
    items: impl Iterator<Item = Result<T>> + Send,
    work: impl Fn(T) -> Result<()> + Sync,
) -> Result<()> {
    let items = Mutex::new(Some(items.fuse()));
    let next = || {
        let mut items = items.lock().ok()?;
        let item = items.as_mut()?.next()?;
        items.take_if(|_| item.is_err());
        Some(item)
    };
    let run = |_: &()| {
        let outcome = std::iter::from_fn(next).try_for_each(|item| work(item?));
        if let (Err(_), Ok(mut items)) = (&outcome, items.lock()) {
            *items = None;
        }
        outcome
    };
    try_map(threads, &vec![(); threads], run).map(drop)
}
