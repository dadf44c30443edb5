//! Exact neighbour queries. [`Search`] is all that methods know of the data.

mod engine;
mod lists;
mod search;
mod subset;
mod vote;

pub use engine::Engine;
pub use lists::{Neighbor, Neighbors};
pub use search::{Admit, LocalCounts, Members, Search, Side};
pub(crate) use subset::Subset;
pub use vote::{is_correct, vote};
