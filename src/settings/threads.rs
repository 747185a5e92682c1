//! Spreads the rendering or checking of one node over several threads. Settings are cached as they
//! are read, so each thread gets its own copy of the context.

use super::NodeContext;
use crate::sys::parallel;
use crate::template::BindingState;

/// Maps `items` on up to `wanted` threads. The settings and warnings from each thread are then
/// merged into `context`.
pub fn map_on_threads<'a, T: Sync, R: Send>(
    context: &NodeContext<'a>,
    wanted: usize,
    items: &[T],
    work: impl Fn(&NodeContext<'a>, &T) -> R + Sync,
) -> Vec<R> {
    let in_sequence = || items.iter().map(|item| work(context, item)).collect();
    let threads = parallel::threads(wanted);
    if threads == 1 {
        return in_sequence();
    }
    let mut forks: Vec<_> = (0..threads).map(|_| context.fork()).collect();
    let results = parallel::map(&mut forks, items, &work);
    // If the rules of two settings read each other, the order of reading decides which one is
    // reported as invalid. Starting again in sequence gives the same errors on every run.
    if forks.iter().any(|fork| invalid_settings(fork) > invalid_settings(context)) {
        return in_sequence();
    }
    for fork in forks {
        context.settings.resolved.borrow_mut().extend(fork.settings.resolved.into_inner());
        context.settings.warnings.borrow_mut().append(fork.settings.warnings.into_inner());
    }
    results
}

fn invalid_settings(context: &NodeContext) -> usize {
    let resolved = context.settings.resolved.borrow();
    resolved.values().filter(|it| matches!(it.binding.state, BindingState::Invalid(_))).count()
}
