//! The sizes beyond which input is refused at once.

use rayon::prelude::*;

use super::memory::{spare_address_space, spare_memory};
use crate::{Error, Result};

/// The most rows in a table. Every class has a row, so this bounds the classes too.
pub const MAX_ROWS: usize = 1_000_000_000;
/// The most columns in a table.
pub const MAX_COLUMNS: usize = 1 << 24;
/// The most threads in a pool.
pub const MAX_THREADS: usize = 1024;
/// The most that the squares of the class sizes may add up to for Reconsistent: 2 GiB of groups.
pub const MAX_GROUP_PAIRS: usize = (1usize << 31).saturating_mul(8);
/// The most rows × classes for HMNEI and CCIS, whose network takes 4 bytes for each.
pub const MAX_ROWS_TIMES_CLASSES: usize = 250_000_000;
/// The most individuals in the population of GGA, CHC or SSMA.
pub const MAX_POPULATION: usize = 10_000;
/// The most individuals × rows, each of which takes a bit in a parent and one in a child.
pub const MAX_POPULATION_TIMES_ROWS: usize = 4_000_000_000;
/// The most categories × classes for HVDM, over all nominal columns: 1 GiB of shares.
pub const MAX_CATEGORIES_TIMES_CLASSES: usize = 1 << 27;

/// Tests and the fuzzer lower the sizes at which the paths for large inputs start, to reach them.
pub(crate) const SCALED_DOWN: bool = cfg!(any(test, fuzzing));

/// An allocation this large first asks the system for its free memory, which is cheap by comparison.
const ASK_SYSTEM_FROM: usize = 1 << 23;

/// What the indexes and a method's own lists take for each row, at most.
const WORKING_BYTES_PER_ROW: usize = 300;

/// A thread's stack and its own data.
const STACK_BYTES: usize = 3 << 20;

const FILLED_AT_ONCE: usize = 1 << 15;

pub(crate) fn at_most(what: &'static str, found: usize, limit: usize) -> Result<()> {
    if found <= limit {
        Ok(())
    } else {
        Err(Error::Limit { what, found, limit })
    }
}

/// An empty vector with room for `rows × columns` items, or an error where `Vec` would abort.
pub(crate) fn reserved<T>(what: &'static str, rows: usize, columns: usize) -> Result<Vec<T>> {
    let len = rows.saturating_mul(columns);
    let bytes = len.saturating_mul(size_of::<T>());
    let backed =
        bytes < ASK_SYSTEM_FROM || spare_memory().is_none_or(|spare| bytes as u64 <= spare);
    let mut items = Vec::new();
    if backed && items.try_reserve_exact(len).is_ok() {
        Ok(items)
    } else {
        Err(Error::OutOfMemory { what, bytes })
    }
}

/// Refuses at once a search that would run out of memory in one of its many small allocations.
pub(crate) fn room_to_search(rows: usize, copied: usize) -> Result<()> {
    ensure_room("the search", bytes_to_search(rows, copied))
}

/// What a search of so many rows takes, with `copied` bytes of their cells.
pub(crate) fn bytes_to_search(rows: usize, copied: usize) -> usize {
    // Scratch space for tiles and batches grows with the table, up to a cap.
    let scratch = (rows
        .saturating_mul(2000)
        .saturating_add(copied)
        .saturating_mul(2))
    .min(32 << 20);
    (rows
        .saturating_mul(WORKING_BYTES_PER_ROW)
        .saturating_add(scratch))
    .saturating_add(copied)
}

/// How many of `threads` can start. One that finds no room for its stack or its heap would abort
/// the process, and results do not depend on their number.
pub(crate) fn threads_with_room(threads: usize) -> Result<usize> {
    /// The address space that glibc sets aside for a thread's heap. It takes twice that to align it.
    const HEAP_BYTES: usize = 64 << 20;
    let out_of_memory = |bytes| Error::OutOfMemory {
        what: "the threads",
        bytes,
    };
    let least = 4 * (HEAP_BYTES + STACK_BYTES);
    let threads = match spare_address_space().map(|spare| spare as usize) {
        Some(spare) if spare < least => return Err(out_of_memory(least)),
        Some(spare) => threads.min(spare / 2 / (HEAP_BYTES + STACK_BYTES)),
        None => threads,
    };
    // Stacks are hardly touched, so the machine's free memory does not matter.
    let (bytes, mut room) = (threads * STACK_BYTES, Vec::<u8>::new());
    room.try_reserve_exact(bytes)
        .map_err(|_| out_of_memory(bytes))?;
    drop(std::hint::black_box(room));
    Ok(threads)
}

/// Fails unless so many bytes could be allocated now.
pub(crate) fn ensure_room(what: &'static str, bytes: usize) -> Result<()> {
    // An allocation that is never used could be optimised away.
    reserved::<u8>(what, bytes, 1).map(|room| drop(std::hint::black_box(room)))
}

/// `rows × columns` copies of `value`, or an error where `vec!` would abort.
pub(crate) fn filled<T: Clone + Send>(
    what: &'static str,
    rows: usize,
    columns: usize,
    value: T,
) -> Result<Vec<T>> {
    let mut items = reserved(what, rows, columns)?;
    let len = rows * columns;
    // Touching fresh pages is slow, so a call that is already in a pool does it in parallel.
    if len >= 2 * FILLED_AT_ONCE && rayon::current_thread_index().is_some() {
        items.par_extend(rayon::iter::repeat_n(value, len).with_min_len(FILLED_AT_ONCE));
    } else {
        items.resize(len, value);
    }
    Ok(items)
}
