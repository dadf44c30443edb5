//! The sizes beyond which input is refused at once.

use rayon::prelude::*;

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
    let mut items = Vec::new();
    items
        .try_reserve_exact(len)
        .map_err(|_| Error::OutOfMemory {
            what,
            bytes: len.saturating_mul(size_of::<T>()),
        })?;
    Ok(items)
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
    // Touching fresh pages is slow enough to share, but only within the call's own pool.
    if len >= 2 * FILLED_AT_ONCE && rayon::current_thread_index().is_some() {
        items.par_extend(rayon::iter::repeat_n(value, len).with_min_len(FILLED_AT_ONCE));
    } else {
        items.resize(len, value);
    }
    Ok(items)
}
