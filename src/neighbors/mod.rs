//! Neighbour queries, which are exact unless the context asks for `approximate` ones.
//!
//! An `Index` holds rows in a sixteen-way tree, and either descends it for each query or scans its
//! leaves in tiles. Both only shortlist: exact distances decide, so the way taken never shows.
//! [`NeighborIndex`] is its public form, and [`Search`] is all that methods know of it.

mod across;
pub(crate) mod approximate;
mod central;
mod close_pairs;
mod collect;
mod counts;
mod dynamic_index;
mod engine;
mod found;
mod growth;
mod index;
mod join;
mod lists;
mod local;
mod locator;
mod near_duplicates;
mod neighbor_index;
mod outside;
mod query;
mod radius_counts;
mod route;
mod saved_index;
mod search;
mod slots;
mod static_index;
mod subset;
#[cfg(test)]
mod tests;
mod thinning;
mod tree;

pub(crate) use across::JoinSide;
pub use engine::Engine;
pub(crate) use found::shaped;
pub use found::{Found, Graph};
pub use join::Side;
pub use lists::{Neighbor, Neighbors};
pub(crate) use locator::Locator;
pub use near_duplicates::{Duplicate, find_duplicates, find_leaks};
pub(crate) use near_duplicates::{
    Finder, LocalFinder, check_threshold, needs_search, original_among, originals, repeats,
    searching,
};
pub use neighbor_index::NeighborIndex;
#[cfg(feature = "python")]
pub(crate) use query::index_for_one_call;
pub use query::{kneighbors, nearest_enemy, pairwise_distances};
#[cfg(feature = "python")]
pub(crate) use saved_index::SavedIndex;
pub use search::{Admit, LocalCounts, Members, Search};
pub(crate) use slots::Answers;
pub(crate) use subset::Subset;
