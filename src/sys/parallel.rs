//! Work shared among threads, with results that do not show how it was shared.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// As many threads as are `wanted`, if there are cores for them.
pub fn threads(wanted: usize) -> usize {
    if wanted <= 1 { 1 } else { thread::available_parallelism().map_or(1, usize::from).min(wanted) }
}

/// A thread's result. Its panic becomes this thread's.
pub fn join<T>(thread: thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Maps `items`, in their order, on one thread for each of `workers`; the first is this thread.
pub fn map<W: Send, T: Sync, R: Send>(
    workers: &mut [W],
    items: &[T],
    work: impl Fn(&W, &T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let run = |worker: &mut W| {
        let claim =
            || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|index| *index < items.len());
        std::iter::from_fn(claim)
            .map(|index| (index, work(worker, &items[index])))
            .collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        let mut workers = workers.iter_mut().take(items.len());
        let own = workers.next();
        // If no thread can be had, this one does all the work.
        let spawn = |worker| thread::Builder::new().spawn_scoped(scope, || run(worker)).ok();
        let helpers: Vec<_> = workers.filter_map(spawn).collect();
        let mut results = own.map(run).unwrap_or_default();
        for helper in helpers {
            results.extend(join(helper));
        }
        results
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
