//! Work that is shared out inside a pool, and stays on the calling thread outside one.
//!
//! A small call skips [`Context::install`](super::Context::install), and so wakes no thread.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use rayon::prelude::*;

use super::Result;

/// The threads that [`for_each_task`] would use.
pub(crate) fn n_threads() -> usize {
    rayon::current_thread_index().map_or(1, |_| rayon::current_num_threads())
}

/// Runs `work` on each task, in any order, until one fails.
pub(crate) fn for_each_task<T: Send>(
    mut tasks: impl Iterator<Item = T>,
    work: impl Fn(T) -> Result<()> + Send + Sync,
) -> Result<()> {
    if n_threads() == 1 {
        return tasks.try_for_each(work);
    }
    let tasks: Vec<T> = tasks.collect();
    tasks.into_par_iter().with_max_len(8).try_for_each(work)
}

/// As [`for_each_task`], for work that cannot fail.
pub(crate) fn for_each<T: Send>(tasks: impl Iterator<Item = T>, work: impl Fn(T) + Send + Sync) {
    let _ = for_each_task(tasks, |task| {
        work(task);
        Ok(())
    });
}

/// Unlike `get_or_init`, this holds no lock while it builds. A rayon worker that waits for parallel
/// work takes other tasks meanwhile, and one of those might ask for the same value.
#[inline]
pub(crate) fn cached<T>(cell: &OnceLock<T>, build: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = build()?;
    Ok(cell.get_or_init(|| value))
}

/// The value, even if a thread has panicked while it held the lock. That panic ends the call anyway.
#[inline]
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
