//! What the searches among subsets share: subsets as bits, and their fast evaluation.

mod bits;
mod columns;
mod fitness;
mod list_entry;
mod ranking;
mod removals;
mod scan;
mod swaps;

pub(crate) use bits::{BernoulliSampler, Bits, exchange, random_bits, rows_of};
pub(crate) use fitness::{Fitness, Individual, best, check_search, list_depth, sort_fittest_first};
pub(crate) use removals::Removals;
pub(crate) use swaps::Swaps;
