//! Spreads work across scoped threads. The results do not depend on the number of threads or on
//! their scheduling.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Returns the number of threads to use: `wanted`, capped at the number of cores, and at least 1.
pub fn threads(wanted: usize) -> usize {
    if wanted <= 1 { 1 } else { thread::available_parallelism().map_or(1, usize::from).min(wanted) }
}

/// Gives the calling thread about 2 MB of heap. The C library grows a new thread's heap by one page
/// at a time, and each of those system calls stalls the other threads.
pub fn grow_heap() {
    // A larger block would be mapped on its own, outside the heap.
    const BLOCK: usize = 120_000;
    drop(std::hint::black_box([BLOCK; 16].map(Vec::<u8>::with_capacity)));
}

/// Waits for a thread and returns its result. If the thread panicked, the panic resumes here.
pub fn join<T>(thread: thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Applies `work` to `items` in parallel, and returns the results in the order of `items`. Each
/// element of `workers` is the state for one thread. The first runs on the calling thread.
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
        // If no thread can be spawned, the calling thread does all the work.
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
